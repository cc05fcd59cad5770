"""Peaks and blobs."""

import numpy as np
from scipy import ndimage
from skimage import feature

from support import assert_close, blobs, noise

from . import Comparison


def hills(shape, dtype, seed):
    """A smooth field in steps, so that it has plateaus and equal peaks."""
    field = ndimage.gaussian_filter(noise(shape, "float64", seed), 3)
    field = (field / (field.std() or 1) * (20 if np.prod(shape) < 2**17 else 1000)).round()
    return field > 50 if dtype == "bool" else (field + 100).clip(0).astype(int).astype(dtype)


def peaks_by_peer(image, **options):
    """On ranks where scikit-image would round or overflow. NaN gets the least, and is no peak."""
    if image.dtype.kind != "f" or not np.isfinite(image).all():
        ranks = np.unique(image, return_inverse=True)[1].reshape(image.shape)
        image = np.where(image == image, ranks, 0).astype(float)
    return feature.peak_local_max(image, **options).astype(np.int64).reshape(-1, image.ndim)


def regions(image):
    first, second = (blobs(image.shape, 4, seed) > 120 for seed in (7, 8))
    return first * 5 + second * 2


def cross(image):
    return ndimage.iterate_structure(ndimage.generate_binary_structure(image.ndim, 1), 2)


def spots(shape, dtype, seed):
    """Gaussians of several sizes and heights, on a gentle slope that breaks ties."""
    random, grid = np.random.default_rng(seed), np.moveaxis(np.indices(shape), 0, -1)
    image = grid @ random.uniform(0.01, 0.02, len(shape))
    for _ in range(12):
        squares = ((grid - random.uniform(0, shape)) ** 2).sum(axis=-1)
        image += random.uniform(20, 50) * np.exp(-squares / (2 * random.uniform(1, 3) ** 2))
    return image.astype(dtype)


def blobs_by_peer(image, threshold=None, **options):
    if min(np.min(options.get(it, 1)) for it in ("min_sigma", "max_sigma")) < 0.7:
        raise ValueError("the peer cannot sample so narrow a filter, and finds spots in the ground")
    image = image.astype(np.float64)
    if threshold is None and "threshold_rel" not in options:
        threshold = 0.2 * np.ptp(image) or np.inf
    return feature.blob_log(image, threshold=threshold, **options)


def blobs_beside_non_finite(image, min_sigma, max_sigma, num_sigma):
    """The peaks of SciPy's responses whose whole neighbourhood is finite."""
    sigmas, image = np.linspace(min_sigma, max_sigma, num_sigma), image.astype(np.float64)
    space = np.stack([-ndimage.gaussian_laplace(image, it) * it**2 for it in sigmas], axis=-1)
    is_spoilt = ndimage.maximum_filter(np.isnan(space) | (space == np.inf), 3)
    is_peak = (space == ndimage.maximum_filter(np.nan_to_num(space, nan=-np.inf), 3)) & ~is_spoilt
    found = np.argwhere(is_peak & (space > 0.2 * np.ptp(image[np.isfinite(image)])))
    return np.column_stack([found[:, :-1], sigmas[found[:, -1]]])


def same_blobs(actual, expected, image):
    """In any order, since equal responses may round apart."""
    assert actual.dtype == (np.float64 if image.dtype == np.float64 else np.float32)
    assert_close(*(np.unique(it, axis=0) for it in (actual.numpy(), expected)))
    assert len(actual) == len(expected)


SCALES = {"min_sigma": 1, "max_sigma": 2.5, "num_sigma": 3}
COMPARISONS = [
    Comparison(
        "peak_local_max",
        peaks_by_peer,
        [
            {"min_distance": 2},
            {},
            {"min_distance": 4, "exclude_border": False, "p_norm": 2},
            {"min_distance": 3, "exclude_border": 1, "p_norm": 1, "num_peaks": 5},
            {"threshold_abs": 125, "num_peaks": np.inf},
            {"threshold_abs": 50, "threshold_rel": 0.8},
            lambda image: {"footprint": cross(image), "exclude_border": (0, 3, 2)[: image.ndim]},
            lambda image: {"footprint": np.ones((4,) * image.ndim), "min_distance": 5},
        ],
        image=hills,
        empty=lambda image, **options: np.zeros((0, image.ndim), np.int64),
    ),
    Comparison(
        "peak_local_max",
        peaks_by_peer,
        [
            lambda image: {"labels": regions(image), "min_distance": 3, "exclude_border": False},
            lambda image: {"labels": regions(image), "min_distance": 2, "num_peaks_per_label": 3},
            lambda image: {"labels": regions(image), "min_distance": 3, "num_peaks": 6},
            lambda image: {
                "labels": regions(image),
                "footprint": cross(image),
                "threshold_rel": 0.6,
            },
        ],
        image=hills,
        empty=lambda image, **options: np.zeros((0, image.ndim), np.int64),
    ),
    Comparison(
        "blob_log",
        blobs_by_peer,
        [
            SCALES,
            SCALES | {"threshold": 2, "overlap": 0.1, "exclude_border": 2},
            SCALES | {"threshold_rel": 0.6, "log_scale": True},
            SCALES | {"threshold": 9, "threshold_rel": 0.1, "overlap": 1},
            lambda image: SCALES | {"max_sigma": (1.5, 2.5, 2)[: image.ndim], "overlap": 0.2},
            {"min_sigma": 2, "num_sigma": 1},
        ],
        same_blobs,
        spots,
        dtypes=["float32", "float64", "uint8", "int16", "uint32", "int64"],
        ndims=(2, 3),
        shapes=((37, 83), (15, 31, 45)),
        non_finite=blobs_beside_non_finite,
        empty=lambda image, **options: np.zeros((0, image.ndim + 1)),
    ),
]
