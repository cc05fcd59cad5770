"""segment_nuclei on balls that lie apart, which a threshold finds too."""

import numpy as np
from scipy import ndimage

from support import noise
from voxmill.train.scores import f1_score

from . import Comparison
from .segmentation import no_labels, reference_label, spaced

PITCH = 27


def balls(shape, dtype, seed):
    """Whole ones, 13 pixels wide. An image that is too small for one is flat."""
    lengths = [it for it in shape if it > 1]
    places = np.indices(lengths, sparse=True)
    squares = sum(
        np.where(at // PITCH * PITCH + 18 < length, at % PITCH - 9, 99) ** 2
        for at, length in zip(places, lengths, strict=True)
    )
    inside = np.reshape(squares <= 42 if lengths else False, shape)
    if dtype == "bool" or not inside.any():
        return inside.astype(dtype)
    return (20 + 90 * inside + noise(shape, seed=seed) / 50).astype(dtype)


def segment_nuclei(image, **_):
    inside = image if image.dtype == bool else image > 65
    ground = ndimage.median_filter(inside.squeeze(), 3) if inside.size > 1 else inside & False
    return reference_label(ground.reshape(image.shape)).astype(np.uint32)


def same_nuclei(actual, expected, image):
    assert (actual.dtype, actual.shape) == (np.uint32, image.shape)
    assert actual.size == 0 or f1_score(actual.numpy(), expected) == 1
    assert set(np.unique(actual)) - {0} == set(np.unique(expected)) - {0}


COMPARISONS = [
    Comparison(
        "segment_nuclei",
        segment_nuclei,
        [{}, {"diameter": 13}, spaced(diameter=9), spaced()],
        same_nuclei,
        balls,
        non_finite=ValueError,
        empty=no_labels,
    )
]
