"""The watershed: against scikit-image where there are no ties, and else against its own rules."""

import numpy as np
from scipy import ndimage
from skimage import measure, morphology, segmentation

from flooding import flooded
from support import blobs, noise

from . import Comparison


def scattered(shape, share, seed=0):
    """Markers of one pixel, whose ids float32 cannot tell apart. Some ids come twice."""
    random = np.random.default_rng(seed)
    ids = random.integers(0, 1 + 2 * share * np.prod(shape), shape) + 2**32 - 2**20
    return np.where(random.random(shape) < share, ids, 0).astype(np.uint32)


def without_ties(shape, dtype, seed):
    """The ranks of noise, or for an even seed of a smooth field."""
    field = ndimage.gaussian_filter(noise(shape, "float64", seed), 2 * (1 - seed % 2))
    return field.ravel().argsort().argsort().reshape(shape).astype(dtype)


def terraces(shape, dtype, seed):
    heights = ndimage.gaussian_filter(noise(shape, "float64", seed), 2)
    return (heights / (heights.std() or 1) * 1.5).round().astype(int).astype(dtype)


def by_peer(image, markers=None, connectivity=1, mask=None):
    mask = None if mask is None else mask != 0
    markers = None if markers is None else markers.astype(np.int64)
    return segmentation.watershed(image, markers, connectivity, mask=mask).astype(np.uint32)


def by_rules(image, markers=None, connectivity=1, mask=True, spacing=1):
    if image.size == 0:
        return np.zeros(image.shape, np.uint32)
    if markers is None:
        ranks = np.unique(np.where(image == image, image, image.dtype.type(0)), return_inverse=True)
        ranks = np.where(image == image, ranks[1].reshape(image.shape), image.size)
        structure = ndimage.generate_binary_structure(image.ndim, connectivity)
        minima = morphology.local_minima(np.pad(ranks, 1, constant_values=image.size), structure)
        minima = minima[(slice(1, -1),) * image.ndim] & (ranks.min() < ranks.max())
        markers = measure.label(minima & mask, connectivity=connectivity)
    return flooded(image, markers, connectivity, mask, spacing)


def holes(image):
    return blobs(image.shape, 1.5, 5) < 400


def each_connectivity(*options):
    """Every one of these functions of an image, with every connectivity that the image has."""

    def call(option, connectivity):
        return lambda image: (
            option(image) | {"connectivity": connectivity} if connectivity <= image.ndim else None
        )

    return [call(option, connectivity) for option in options for connectivity in (1, 2, 3)]


HALF = np.float32(0.5)
COMPARISONS = [
    Comparison(
        "watershed",
        by_peer,
        each_connectivity(
            lambda image: {"markers": scattered(image.shape, 0.01)},
            lambda image: {
                "markers": scattered(image.shape, 0.2),
                "mask": holes(image) * HALF,
            },
        ),
        image=without_ties,
        dtypes=["float32", "float64"],
        non_finite=by_rules,
        empty=by_rules,
    ),
    Comparison(
        "watershed",
        by_rules,
        each_connectivity(
            lambda image: {"markers": scattered(image.shape, 0.01), "mask": holes(image)},
            lambda image: {
                "markers": scattered(image.shape, 0.02).astype(np.int64),
                "spacing": (2.5, 0.65, 1)[: image.ndim],
            },
            lambda image: {"mask": holes(image)},
            lambda image: {},
        ),
        image=terraces,
    ),
]
