"""Derivatives, band passes and Canny's edges."""

import itertools

import numpy as np
from scipy import ndimage
from skimage import feature, filters

from support import MODES, blobs, noise

from . import Comparison, close, in_float64

BORDERS = [{"mode": mode} for mode in MODES[1:]] + [{"mode": "constant", "cval": 30}]


def mixed_modes(image):
    return {"mode": ["constant", "wrap", "mirror"][: image.ndim], "cval": -70}


def two_axes(**options):
    return lambda image: {"axes": (2, 0), **options} if image.ndim == 3 else None


def close_where_finite(actual, expected, image):
    """Whether infinities cancel to NaN depends on the order of a sum, so all count as one."""
    actual, expected = (np.where(np.isfinite(it), it, np.nan) for it in (actual.numpy(), expected))
    close(actual, expected, image)


def close_to_own_size(actual, expected, image):
    """For a result that is not of the image's magnitude."""
    close_where_finite(actual, expected, np.zeros(1, image.dtype))


def scene(shape, dtype="float32", seed=0):
    """Blobs, over most of an integer type."""
    image = blobs(shape, 2, seed).astype(np.float64)
    if np.dtype(dtype).kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        image = low + np.clip(image / 2300, 0, 0.99) * (high - low)
    return image > 400 if dtype == "bool" else image.astype(dtype)


def finite_range(image):
    finite = image[np.isfinite(image)].astype(np.float64)
    return (finite.min(), finite.max()) if finite.size else (0.0, 0.0)


def over_axes_alone(oracle):
    """SciPy's on each part that `axes` spans, since its own `axes` smooths or pairs others."""

    def apply(image, axes=None, **options):
        if axes is None:
            return oracle(image, **options)
        places = range(-len(axes), 0)
        parts = np.moveaxis(image, axes, places)
        signature = "({0})->({0})".format(",".join("abcde"[: len(axes)]))
        parts = np.vectorize(lambda part: oracle(part, **options), signature=signature)(parts)
        return np.moveaxis(parts, places, axes)

    return in_float64(apply)


def crests(gradient, magnitude):
    """Where the magnitude is no less than at both places where the gradient leaves the 3-box."""
    with np.errstate(invalid="ignore"):
        step = np.nan_to_num(gradient / np.abs(gradient).max(axis=0))
    places = np.indices(magnitude.shape)

    def beside(way):
        total = 0
        for corner in itertools.product([0, 1], repeat=magnitude.ndim):
            corner = np.reshape(corner, (-1,) + (1,) * magnitude.ndim)
            weight = np.where(corner, np.abs(step), 1 - np.abs(step)).prod(axis=0)
            at = places + way * corner * np.sign(step).astype(int)
            value = magnitude.flat[np.ravel_multi_index(tuple(at), magnitude.shape, mode="clip")]
            total = total + np.where(weight > 0, weight * value, 0)
        return total

    return np.maximum(beside(1), beside(-1)) <= magnitude * (1 + 1e-12)


def plain_canny(image, sigma, thresholds, mask, use_quantiles, mode, cval):
    sums = ndimage.gaussian_filter(np.where(mask, image, 0), sigma, mode=mode, cval=cval)
    weights = ndimage.gaussian_filter(mask * 1.0, sigma, mode=mode, cval=cval != 0)
    smooth = np.divide(sums, weights, out=np.zeros_like(sums), where=weights > 0)
    smooth[np.isinf(smooth)] = np.nan
    gradient = np.array([ndimage.sobel(smooth, axis) for axis in range(image.ndim)])
    magnitude = np.linalg.norm(gradient, axis=0) * 4.0 ** (2 - image.ndim)
    low, high = np.nanquantile(magnitude, thresholds) if use_quantiles else thresholds
    box = np.ones((3,) * image.ndim)
    thin = crests(gradient, magnitude) & ndimage.binary_erosion(mask, box) & (magnitude > 0)
    return ndimage.binary_propagation(thin & (magnitude >= high), box, thin & (magnitude >= low))


def canny(image, sigma=1, mask=None, use_quantiles=False, mode="constant", cval=0, **thresholds):
    """scikit-image's where it has an answer and takes `cval` as documented."""
    image, mask = (
        image.astype(np.float64),
        np.ones(image.shape, bool) if mask is None else mask != 0,
    )
    unit = 1 if use_quantiles else np.ptp(finite_range(image[mask]))
    low = thresholds.get("low_threshold", 0.1 * unit)
    high = thresholds.get("high_threshold", 0.2 * unit)
    if unit == 0 or image.size == 0:
        return np.zeros(image.shape, bool)
    if image.ndim == 2 and cval == 0:
        return feature.canny(image, sigma, low, high, mask, use_quantiles, mode=mode)
    return plain_canny(image, sigma, (low, high), mask, use_quantiles, mode, cval)


def same_edges(actual, expected, image):
    """On 99.9% of all pixels, and of the edge pixels too where there are that many."""
    assert (actual.dtype, actual.shape) == (bool, expected.shape)
    assert np.sum(actual.numpy() != expected) <= expected.sum() // 1000


GAUSSIAN_OPTIONS = [
    {"sigma": 1.2},
    *({"sigma": 2.1, **border} for border in BORDERS),
    {"sigma": 3, "truncate": 1.5},
    lambda image: {"sigma": (0.7, 2, 1.4)[: image.ndim], **mixed_modes(image)},
    lambda image: {"sigma": (1, 0, 2)[: image.ndim], "radius": (2, 9, 4)[: image.ndim]},
    two_axes(sigma=(1, 2), mode=["wrap", "nearest"], radius=(2, 5)),
]

COMPARISONS = [
    *(
        Comparison(
            oracle.__name__,
            in_float64(oracle),
            [
                {},
                {"axis": 0},
                *BORDERS,
                mixed_modes,
                lambda image: {"axis": image.ndim // 2, "mode": "constant", "cval": 9},
            ],
            close,
        )
        for oracle in (ndimage.sobel, ndimage.prewitt)
    ),
    Comparison(
        "laplace",
        in_float64(ndimage.laplace),
        [{}, *BORDERS, mixed_modes, {"axes": (-1,)}, two_axes(mode=["wrap", "constant"], cval=4)],
        close_where_finite,
    ),
    *(
        Comparison(oracle.__name__, over_axes_alone(oracle), GAUSSIAN_OPTIONS, close_where_finite)
        for oracle in (ndimage.gaussian_laplace, ndimage.gaussian_gradient_magnitude)
    ),
    Comparison(
        "difference_of_gaussians",
        in_float64(filters.difference_of_gaussians),
        [
            {"low_sigma": 0.8},
            *({"low_sigma": 1, "high_sigma": 3, **border} for border in BORDERS),
            lambda image: {"low_sigma": (0, 2, 1)[: image.ndim], "high_sigma": 2, "truncate": 2},
            lambda image: {"low_sigma": 1, "channel_axis": -2} if image.ndim > 1 else None,
        ],
        close,
    ),
    Comparison(
        "canny",
        canny,
        [
            {},
            *({"sigma": 1.5, **border} for border in BORDERS),
            {"sigma": 0, "low_threshold": 30, "high_threshold": 1500},
            {"low_threshold": 0.6, "high_threshold": 0.9, "use_quantiles": True},
            {"use_quantiles": True, "mode": "nearest"},
            lambda image: {"sigma": (2, 0.7, 1)[: image.ndim]},
            lambda image: {"mask": blobs(image.shape, 4, 9) < 300},
            lambda image: {"mask": noise(image.shape, "uint8"), "mode": "constant", "cval": 900},
        ],
        same_edges,
        scene,
    ),
]
