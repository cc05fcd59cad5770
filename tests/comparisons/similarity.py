"""Measures of two images."""

import numpy as np
from skimage import measure, metrics

from support import assert_close, noise

from . import Comparison


def with_other(image):
    """A second image with two thirds of the first one's pixels."""
    other = image.copy()
    other.flat[1::3] = noise(image.shape, image.dtype, 5).flat[1::3]
    return image, other


def at_least(length):
    """Makes images with axes that are long enough for a window."""
    return lambda shape, dtype, seed: noise(np.maximum(shape, length), dtype, seed)


def in_doubles(oracle):
    return lambda a, b, **options: oracle(a.astype(float), b.astype(float), **options)


def near(actual, expected, image):
    """A measure to 1e-5 of itself, whatever the images' magnitude."""
    assert isinstance(actual, float)
    assert_close(actual, expected)


def near_in_unit(actual, expected, image):
    """A measure from -1 to 1, or a map of them."""
    assert isinstance(actual, float) == (np.ndim(expected) == 0)
    if np.ndim(expected):
        assert actual.dtype == (np.float64 if image.dtype == np.float64 else np.float32)
    assert_close(actual, expected, 1)


def type_span(image):
    return 1 if image.dtype == bool else 2.0 ** (8 * image.itemsize) - 1


def psnr(true, test, data_range=None):
    if data_range is None and true.dtype.kind == "f":
        data_range = np.ptp(true[np.isfinite(true)].astype(float))
    elif data_range is None:
        is_half = true.dtype.kind == "i" and true.min() >= 0
        data_range = np.iinfo(true.dtype).max if is_half else type_span(true)
    if np.array_equal(true, test):
        return np.inf
    return in_doubles(metrics.peak_signal_noise_ratio)(true, test, data_range=data_range)


def ssim(a, b, **options):
    options = {"data_range": type_span(a)} | options
    return in_doubles(metrics.structural_similarity)(a, b, **options)


def ssim_by_windows(a, b, data_range, win_size=7, full=False):
    """Each window by itself, since scikit-image's running sums cancel, and spread NaN."""
    radius, axes = win_size // 2, tuple(range(a.ndim, 2 * a.ndim))
    x, y = (
        np.lib.stride_tricks.sliding_window_view(
            np.pad(it.astype(float), radius, "symmetric"), (win_size,) * a.ndim
        )
        for it in (a, b)
    )
    mx, my = x.mean(axes), y.mean(axes)
    dx, dy = x - x.mean(axes, keepdims=True), y - y.mean(axes, keepdims=True)
    c1, c2 = (0.01 * data_range) ** 2, (0.03 * data_range) ** 2 * (win_size**a.ndim - 1)
    structure = (2 * (dx * dy).sum(axes) + c2) / ((dx * dx + dy * dy).sum(axes) + c2)
    each = (2 * mx * my + c1) / (mx * mx + my * my + c1) * structure
    mean = each[(slice(radius, -radius),) * a.ndim].mean()
    return (mean, each) if full else mean


def ranged(**options):
    return lambda image: options | ({"data_range": 600} if image.dtype.kind == "f" else {})


def masked(image):
    mask = noise(image.shape, "bool", 9)
    mask.flat[:3] = True
    return {"mask": mask}


def intensities(shape, dtype, seed):
    image = noise(shape, dtype, seed)
    return np.abs(image) if image.dtype.kind == "f" else np.maximum(image, image.dtype.type(0))


def manders(image, objects, mask=None):
    return measure.manders_coloc_coeff(image.astype(float), objects, mask)


def with_objects(image):
    """A type's least value and negative infinity are no intensities."""
    return np.where(image < 0, 0, image).astype(image.dtype), noise(image.shape, "bool", 3)


def nan(*images, **options):
    return np.nan


COMPARISONS = [
    Comparison(
        "mean_squared_error",
        in_doubles(metrics.mean_squared_error),
        check=near,
        arguments=with_other,
    ),
    Comparison(
        "peak_signal_noise_ratio",
        psnr,
        [{}, {"data_range": 1000}],
        near,
        arguments=with_other,
        empty=nan,
    ),
    Comparison(
        "structural_similarity",
        ssim,
        [
            ranged(full=True),
            ranged(win_size=3, K1=0.05, K2=0.001),
            ranged(gaussian_weights=True, use_sample_covariance=False, full=True),
            ranged(gaussian_weights=True, sigma=0.8, win_size=5),
            lambda image: ranged(channel_axis=-1, full=True)(image) if image.ndim > 1 else None,
        ],
        near_in_unit,
        at_least(11),
        with_other,
        non_finite=ssim_by_windows,
        empty=ValueError,
    ),
    Comparison(
        "pearson_corr_coeff",
        in_doubles(measure.pearson_corr_coeff),
        [{}, masked],
        near_in_unit,
        at_least(2),
        with_other,
        empty=ValueError,
    ),
    Comparison(
        "manders_coloc_coeff",
        manders,
        [{}, masked],
        near,
        intensities,
        with_objects,
        non_finite=nan,
        empty=lambda *images: 0.0,
    ),
]
