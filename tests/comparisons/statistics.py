"""Histograms and thresholds."""

import numpy as np
from skimage import filters

from support import DTYPES, assert_close, blobs, noise

from . import Comparison, same

NUMBERS = ("float32", *(it for it in DTYPES if it not in ("bool", "float32")))


def counts_and_edges(actual, expected, image):
    if expected.dtype.kind != "f":
        return same(actual, expected, image)
    assert actual.dtype == (np.float64 if image.dtype == np.float64 else np.float32)
    assert_close(actual, expected)


def weighted(dtype, **options):
    return lambda image: {"weights": noise(image.shape, dtype, 9), **options}


def histogram(image, weights=None, **options):
    """NumPy sums weights in their own type."""
    if weights is not None:
        weights = weights.astype(float if weights.dtype.kind == "f" else np.int64)
    return np.histogram(image, weights=weights, **options)


def equal(actual, expected, image):
    assert actual == expected


def dim_blobs(shape, dtype, seed):
    return (blobs(shape, seed=seed) / 10).astype(dtype)


COMPARISONS = [
    Comparison(
        "histogram",
        histogram,
        [
            {"bins": 37, "range": (-120.5, 250)},
            {},
            {"bins": [-300, -3, 0.5, 17, 400], "density": True},
            weighted("int16", bins=7),
            weighted("float32", bins=300, range=(-100, 100)),
        ],
        counts_and_edges,
        dtypes=NUMBERS,
    ),
    Comparison(
        "threshold_otsu",
        filters.threshold_otsu,
        [{}, {"nbins": 17}],
        equal,
        dim_blobs,
        # scikit-image needs a bin for each value of an integer type.
        dtypes=["float32", "uint8", "uint16", "int16", "float64"],
        non_finite=ValueError,
        empty=ValueError,
    ),
]
