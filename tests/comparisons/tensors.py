"""Hessians, structure tensors, their eigenvalues, and the ridge filters made of them."""

import itertools

import numpy as np
from scipy import ndimage
from skimage import feature, filters

from support import DTYPES, noise

from . import Comparison, close, in_float64
from .edges import BORDERS, close_to_own_size, close_where_finite, scene


def has_peer(image):
    """scikit-image needs 2 or 3 axes of several pixels, and spreads NaN far."""
    return image.ndim > 1 and min(image.shape) > 1 and np.isfinite(image).all()


def pairs(ndim, order="rc"):
    axes = range(ndim) if order == "rc" else reversed(range(ndim))
    return list(itertools.combinations_with_replacement(axes, 2))


def hessian(
    image, sigma=1, mode="constant", cval=0, order="rc", use_gaussian_derivatives=False, cut=5.5
):
    if has_peer(image):
        return np.array(
            feature.hessian_matrix(image, sigma, mode, cval, order, use_gaussian_derivatives)
        )
    half = np.broadcast_to(sigma, image.ndim) / np.sqrt(2)

    def derivative(values, axis):
        if use_gaussian_derivatives:
            orders, radii = np.eye(image.ndim, dtype=int)[axis], np.ceil(cut * half).astype(int)
            return ndimage.gaussian_filter(values, half, orders, None, mode, cval, radius=radii)
        return np.gradient(values, axis=axis) if values.shape[axis] > 1 else values - values

    if not use_gaussian_derivatives:
        image = ndimage.gaussian_filter(image, sigma, mode=mode, cval=cval)
    return np.array([derivative(derivative(image, a), b) for a, b in pairs(image.ndim, order)])


def structure_tensor(image, sigma=1, mode="constant", cval=0, order="rc"):
    if has_peer(image):
        return np.array(feature.structure_tensor(image, sigma, mode, cval, order))
    slopes = [ndimage.sobel(image, axis, mode=mode, cval=cval) for axis in range(image.ndim)]
    products = [slopes[a] * slopes[b] for a, b in pairs(image.ndim, order)]
    return np.array([ndimage.gaussian_filter(it, sigma, mode=mode, cval=cval) for it in products])


def eigenvalues(elements):
    rank, finite = int(np.sqrt(2 * len(elements))), np.isfinite(elements).all(axis=0)
    matrices = np.zeros((*elements.shape[1:], rank, rank))
    for (row, column), element in zip(pairs(rank), elements, strict=True):
        matrices[..., column, row] = np.where(finite, element, 0)
    return np.where(finite, np.moveaxis(np.linalg.eigvalsh(matrices), -1, 0)[::-1], np.nan)


def eigenvalues_by(peer):
    return in_float64(lambda it: peer(list(it)) if has_peer(it[0]) else eigenvalues(it))


def elements_of(image):
    shifts = range(len(pairs(image.ndim)))
    return (np.stack([np.roll(image, shift * shift) for shift in shifts]),)


def curvatures(image, sigmas=(1, 3, 5, 7, 9), black_ridges=True, mode="reflect", cval=0, cut=5.5):
    for sigma in sigmas:
        signed = image if black_ridges else -image
        yield sigma, eigenvalues(hessian(signed, sigma, mode, cval, "rc", True, cut))


def sato(image, **options):
    if has_peer(image):
        return filters.sato(image, **options)
    across = max(image.ndim - 1, 1)
    scales = [
        sigma**2 * np.maximum(values[:across], 0).prod(axis=0) ** (1 / across)
        for sigma, values in curvatures(image, **options, cut=8 if image.ndim == 3 else 5.5)
    ]
    return np.max(scales, axis=0)


def frangi(image, alpha=0.5, beta=0.5, gamma=None, **options):
    """Masked where eigenvalues of opposite signs tie in size: there rounding decides a jump."""
    best, (jumps, is_straight) = np.zeros(image.shape), np.zeros((2, *image.shape), bool)
    given = gamma
    for _, values in curvatures(image, **options):
        if image.ndim > 1:
            jumps |= np.abs(values[-2] + values[-1]) < 1e-6 * np.nanmax(np.abs(values), initial=0)
        values = np.take_along_axis(values, np.abs(values).argsort(axis=0), axis=0)
        along, across = (values[0], values[1:]) if image.ndim > 1 else (0, values)
        norm = np.linalg.norm(values, axis=0)
        is_straight |= np.abs(along) < np.sqrt(1e-8 * np.maximum(norm, 1e-8))
        gamma = gamma or np.nanmax(norm, initial=0) / 2 or 1
        blobness = along / across.prod(axis=0) ** (1 / len(across))
        found = np.exp(-0.5 * (blobness / beta) ** 2) * -np.expm1(-0.5 * (norm / gamma) ** 2)
        if image.ndim == 3:
            found *= -np.expm1(-0.5 * (across[0] / across[1] / alpha) ** 2)
        best = np.maximum(best, np.where((across > 0).all(axis=0), found, 0 * norm))
    if has_peer(image):
        # With no curvature along it, scikit-image takes a ridge of either sign.
        theirs = filters.frangi(image, alpha=alpha, beta=beta, gamma=given, **options)
        best = np.where(is_straight, best, theirs)
    return np.ma.array(best, mask=jumps)


def close_vesselness(actual, expected, image):
    assert expected.mask.sum() <= 8 + expected.size // 100 or min(expected.shape) < 6
    close_to_own_size(actual, np.where(expected.mask, actual.numpy(), expected.data), image)


TENSOR_OPTIONS = [
    {},
    *({"sigma": 1.7, **border} for border in [{"mode": "reflect"}, *BORDERS]),
    lambda image: {"sigma": (2, 0.6, 1.1)[: image.ndim]},
    lambda image: {"order": "xy", "mode": "reflect"} if image.ndim == 2 else None,
]


def with_gaussian_derivatives(options):
    def made(image):
        found = options(image) if callable(options) else options
        return found if found is None else {**found, "use_gaussian_derivatives": True}

    return made


RIDGE_OPTIONS = [
    {"sigmas": [1.2]},
    lambda image: {} if image.ndim < 3 and min(image.shape) > 30 else None,
    {"sigmas": [2, 1.1], "black_ridges": False},
    {"sigmas": [1.3], "black_ridges": False, "mode": "constant", "cval": 200},
    *({"sigmas": [1.1], "mode": mode} for mode in ["nearest", "mirror", "wrap"]),
]

COMPARISONS = [
    Comparison("hessian_matrix", in_float64(hessian), TENSOR_OPTIONS, close_where_finite),
    Comparison(
        "hessian_matrix",
        in_float64(hessian),
        [with_gaussian_derivatives(it) for it in [{"sigma": 1.1}, *TENSOR_OPTIONS[1:]]],
        close_where_finite,
    ),
    Comparison(
        "structure_tensor",
        in_float64(structure_tensor),
        TENSOR_OPTIONS,
        close_to_own_size,
        # The squares of the ends of 64 bits are beyond float32.
        dtypes=["float32", *(it for it in DTYPES if it not in ("float32", "int64", "uint64"))],
    ),
    *(
        Comparison(peer.__name__, eigenvalues_by(peer), check=close, arguments=elements_of)
        for peer in (feature.hessian_matrix_eigvals, feature.structure_tensor_eigenvalues)
    ),
    Comparison(
        "frangi",
        in_float64(frangi),
        [
            *RIDGE_OPTIONS,
            {"sigmas": [1.1, 2], "alpha": 0.3, "beta": 0.9, "gamma": 20},
            {"sigmas": [1.1], "gamma": 1e6},
        ],
        close_vesselness,
        noise,
    ),
    Comparison("sato", in_float64(sato), RIDGE_OPTIONS, close, scene),
]
