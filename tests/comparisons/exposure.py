"""Contrast and sharpness."""

from fractions import Fraction

import numpy as np
from skimage import exposure, filters
from skimage.exposure._adapthist import clip_histogram

from support import assert_same

from . import Comparison, close, in_float64
from .edges import finite_range, scene

TOP = 16383


def unsharp_mask(image, channel_axis=None, preserve_range=False, **options):
    axis = None if channel_axis is None else channel_axis % image.ndim
    return filters.unsharp_mask(image, preserve_range=True, channel_axis=axis, **options)


def levels_of(image):
    low, high = finite_range(image)
    return np.rint(np.clip((image - low) / (high - low), 0, 1) * TOP)


def by_brightness(equalized):
    def apply(image, **options):
        if image.shape[2:] not in [(3,), (4,)]:
            return equalized(image, **options)
        brightness = image[..., :3].max(axis=-1, keepdims=True)
        return image[..., :3] / brightness * equalized(brightness[..., 0], **options)[..., None]

    return in_float64(apply)


def equalized_by_peer(image, **options):
    """scikit-image's, on the levels that it rounds an integer image to, in the image's range."""
    low, high = finite_range(image)
    if low == high:
        return image
    result = exposure.equalize_adapthist(levels_of(image).astype(np.uint16), **options)
    return low + result * (high - low) if np.ptp(result) else image


def equalized_in_float64(image, kernel_size=None, clip_limit=0.01, nbins=256):
    """A tile's table is its cumulative histogram as scikit-image clips it, weighted by a tent."""
    low, high = finite_range(image)
    if low == high:
        return image
    tile = np.broadcast_to(kernel_size or np.maximum(np.array(image.shape) // 8, 1), image.ndim)
    tiles, bins = -(-np.array(image.shape) // tile), levels_of(image) // (1 + (TOP + 1) // nbins)
    padded = np.pad(bins, [(0, it) for it in tiles * tile - image.shape], "reflect")
    places = [
        np.clip((np.arange(length) + size // 2) / size - 1, 0, count - 1)
        for length, size, count in zip(image.shape, tile, tiles, strict=True)
    ]
    result = 0 * bins
    for index in np.ndindex(*tiles):
        own = padded[tuple(map(slice, index * tile, np.add(index, 1) * tile))]
        counts = np.bincount(own[~np.isnan(own)].astype(int), minlength=nbins)
        whole = counts.sum()
        if clip_limit:
            counts = clip_histogram(counts, max(int(clip_limit * own.size), 1))
        tents = [
            np.maximum(1 - np.abs(place - at), 0) for place, at in zip(places, index, strict=True)
        ]
        near = np.ix_(*map(np.flatnonzero, tents))
        weight = np.prod(np.meshgrid(*(it[it > 0] for it in tents), indexing="ij"), axis=0)
        part = np.minimum(np.cumsum(counts), whole)[np.nan_to_num(bins[near]).astype(int)]
        result[near] += weight * (part * TOP // whole if whole else bins[near] * TOP // nbins)
    least, most = finite_range(result)
    return low + (result - least) / (most - least) * (high - low) if most > least else image


def within_truncation(actual, expected, image):
    """scikit-image truncates to one of 16383 levels, and then stretches the truncated extremes."""
    assert actual.dtype == (np.float64 if image.dtype == np.float64 else np.float32)
    tolerance = 2.5 / TOP * np.ptp(finite_range(image)) + 1e-7 * np.abs(finite_range(image)).max()
    np.testing.assert_allclose(actual.numpy(), expected, rtol=0, atol=tolerance)


def rescale_intensity(image, in_range="image", out_range="dtype"):
    """scikit-image's, or fractions where its float64 falls short of a whole number."""
    finite = image[np.isfinite(image)]
    own = (finite.min().item(), finite.max().item()) if finite.size else (0, 0)
    in_range = own if in_range == "image" else in_range
    if image.dtype.kind in "iu" and (in_range, out_range) == (own, "image"):
        return image
    if image.dtype.kind in "iu" and image.itemsize == 8 and out_range == "dtype":
        limits = np.iinfo(image.dtype)
        return on_line(
            image, in_range, (limits.min if in_range[0] < 0 else 0, limits.max), image.dtype
        )
    return exposure.rescale_intensity(image, in_range, out_range)


def on_line(image, in_range, out_range, dtype):
    (low, high), (bottom, top) = map(Fraction, in_range), out_range
    shares = [min(max((value - low) / (high - low), 0), 1) for value in image.ravel().tolist()]
    return np.array([int(bottom + it * (top - bottom)) for it in shares], dtype).reshape(
        image.shape
    )


def same_or_close(actual, expected, image):
    if expected.dtype.kind == "f":
        close(actual, expected, np.zeros(1, image.dtype))
    else:
        assert_same(actual, expected)


LIMITED_OPTIONS = [
    {"kernel_size": 9},
    {"kernel_size": 16, "clip_limit": 0.05, "nbins": 100},
    {"kernel_size": 40, "clip_limit": 0.002},
    {"kernel_size": 24, "nbins": 9000, "clip_limit": 0.02},
    {"kernel_size": 5, "clip_limit": 0.3, "nbins": 7},
    lambda image: {"kernel_size": (7, 30, 12)[: image.ndim]} if image.shape[-1] > 4 else None,
    lambda image: {} if min(image.shape) > 30 else None,
]

COMPARISONS = [
    Comparison(
        "unsharp_mask",
        in_float64(unsharp_mask),
        [
            {},
            {"radius": 3.3, "amount": -0.4, "preserve_range": True},
            lambda image: {"radius": (2, 0, 1)[: image.ndim], "amount": 2},
            lambda image: {"channel_axis": -1} if image.ndim > 1 else None,
        ],
        close,
    ),
    Comparison(
        "equalize_adapthist",
        by_brightness(equalized_by_peer),
        LIMITED_OPTIONS,
        within_truncation,
        scene,
        dtypes=["uint16", "bool", "uint8", "int8", "int16", "float64"],
    ),
    Comparison(
        "equalize_adapthist",
        by_brightness(equalized_in_float64),
        [
            {"kernel_size": 8, "clip_limit": 0},
            lambda image: {"clip_limit": 0, "nbins": 33} if image.ndim < 3 else None,
            *LIMITED_OPTIONS,
        ],
        close,
        scene,
    ),
    Comparison(
        "rescale_intensity",
        rescale_intensity,
        [
            {},
            {"in_range": (-50, 120.5)},
            {"in_range": (20, 90), "out_range": (7, -3.5)},
            {"in_range": "dtype", "out_range": "image"},
            {"in_range": (5, 5), "out_range": (0, 3)},
            {"out_range": "uint8"},
            {"in_range": "uint10", "out_range": "uint12"},
        ],
        same_or_close,
    ),
    Comparison(
        "rescale_intensity",
        rescale_intensity,
        [
            {"out_range": (-1, 2)},
            {"in_range": (-1000, 20000.25), "out_range": "int8"},
            {"in_range": (100, 610), "out_range": "uint8"},
            {"in_range": "dtype", "out_range": "uint14"},
            {"in_range": (7.2, 7.8), "out_range": "uint32"},
            {"in_range": (0, 300), "out_range": "bool"},
            {"out_range": "float32"},
            {"out_range": "image"},
        ],
        same_or_close,
        dtypes=["int16", "uint8", "uint32", "int64"],
    ),
]
