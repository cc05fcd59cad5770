"""Distances to the background."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from support import DTYPES, assert_same, blobs

from . import Comparison


@dataclass
class Nearest:
    """SciPy breaks ties differently, so indices are judged by the distance to the pixel named."""

    distances: np.ndarray
    spacing: np.ndarray


def reference(image, spacing=1, return_distances=True, return_indices=False):
    """Without background SciPy measures to a pixel outside the image."""
    spacing = np.broadcast_to(spacing, image.ndim)
    has_background = not image.all()
    distances = np.full(image.shape, np.inf)
    if has_background:
        distances = ndimage.distance_transform_edt(image, spacing)
    indices = [Nearest(distances, spacing)] * return_indices
    return (*[distances] * return_distances, *indices)


def check(actual, expected, image):
    if not isinstance(expected, Nearest):
        assert (actual.dtype, actual.shape) == (np.float32, image.shape)
        np.testing.assert_allclose(actual.numpy(), expected, rtol=4e-7)
    elif image.all():
        assert_same(actual, np.full((image.ndim, *image.shape), -1, np.int32))
    else:
        assert actual.dtype == np.int32
        indices = actual.numpy()
        assert indices.min() >= 0
        assert not image[tuple(indices)].any()
        ways = (indices - np.indices(image.shape)).T * expected.spacing
        np.testing.assert_allclose(np.linalg.norm(ways, axis=-1).T, expected.distances, rtol=2e-7)


def objects(shape, dtype, seed):
    """Blobs, or for an odd seed the space between them."""
    return ((blobs(shape, 4, seed) > 300) ^ bool(seed % 2)).astype(dtype)


COMPARISONS = [
    Comparison(
        "distance_transform_edt",
        reference,
        [
            {"return_indices": True},
            {},
            {"spacing": 0.3},
            lambda image: {"spacing": (2, 0.65, 0.65)[: image.ndim]},
            lambda image: {"spacing": (0.1, 3, 1.3)[: image.ndim], "return_indices": True},
            lambda image: {
                "spacing": (np.pi, 1, 100 * np.e)[-image.ndim :],
                "return_indices": True,
            },
            {"return_distances": False, "return_indices": True},
        ],
        check,
        objects,
        dtypes=DTYPES,
    ),
]
