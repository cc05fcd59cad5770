"""Filters of a window's histogram, and of patches."""

import numpy as np
from scipy import ndimage as ndi
from skimage import restoration
from skimage.filters import rank

from support import assert_close, assert_same

from . import Comparison


def local_statistic(image, statistic, size, shares=(0.1, 0.9), near=(10, 10)):
    dtype = {"entropy": np.float32, "sum": np.uint32}.get(statistic, image.dtype)
    options = {"p0": shares[0], "p1": shares[1]} if "percentile" in statistic else {}
    options |= {"s0": near[1], "s1": near[0]} if "bilateral" in statistic else {}
    footprint = np.ones((size,) * image.ndim)
    plane, footprint = np.atleast_2d(image, footprint)
    out = np.zeros(plane.shape, float if statistic in ("entropy", "sum") else dtype)
    if image.size:
        getattr(rank, statistic)(plane, footprint, out=out, **options)
    return out.reshape(image.shape).astype(dtype)


def same_or_close(actual, expected, image):
    assert actual.dtype == expected.dtype
    if expected.dtype.kind == "f":
        assert_close(actual, expected, expected)
    else:
        assert_same(actual, expected)


def few_levels(shape, dtype, seed):
    return np.random.default_rng(seed).integers(90, 250, shape).astype(dtype)


def nl_means(image, patch_size=7, patch_distance=11, h=None, **options):
    if image.size == 0:
        return image
    h = h or restoration.estimate_sigma(image.astype(float))
    options |= {"preserve_range": True}
    found = restoration.denoise_nl_means(
        image.astype(float), patch_size, patch_distance, h, **options
    )
    return found.reshape(image.shape)


def nl_means_apart_from_faults(image, patch_size, patch_distance, **options):
    """NaN wherever a patch may hold something that is not finite."""
    is_near = ndi.maximum_filter(~np.isfinite(image), patch_size + 2 * patch_distance)
    clean = np.nan_to_num(image, posinf=0, neginf=0)
    return np.where(is_near, np.nan, nl_means(clean, patch_size, patch_distance, **options))


def close_where_known(actual, expected, image):
    """The original's quick exponential has 20 bits, and a weight may fall on its cut-off."""
    assert actual.dtype == (np.float64 if image.dtype == np.float64 else np.float32)
    errors = np.abs(actual.numpy() - expected)[~np.isnan(expected)]
    assert np.sum(~(errors <= 1e-5 * np.nanmax(np.abs(expected), initial=0))) <= 0.001 * errors.size


COMPARISONS = [
    Comparison(
        "local_statistic",
        local_statistic,
        [
            {"statistic": "entropy", "size": 3},
            {"statistic": "sum", "size": 4},
            {"statistic": "enhance_contrast", "size": 5},
            lambda it: (
                {"statistic": "mean_percentile", "size": 5, "shares": (0.3, 0.8)}
                if it.ndim < 3
                else None
            ),
            lambda it: (
                {"statistic": "mean_bilateral", "size": 5, "near": (40, 3)} if it.ndim < 3 else None
            ),
        ],
        same_or_close,
        few_levels,
        dtypes=("uint8", "uint16"),
        shapes=((301,), (37, 83), (4, 5, 7)),
    ),
    Comparison(
        "denoise_nl_means",
        nl_means,
        [
            {"patch_size": 3, "patch_distance": 1, "h": 80},
            {"patch_size": 4, "patch_distance": 2, "h": 70, "fast_mode": False, "sigma": 10},
            lambda it: {"patch_size": 3, "patch_distance": 1} if min(it.shape) > 4 else None,
        ],
        close_where_known,
        few_levels,
        dtypes=("float32", "uint8", "float64"),
        ndims=(2, 3),
        non_finite=nl_means_apart_from_faults,
    ),
]
