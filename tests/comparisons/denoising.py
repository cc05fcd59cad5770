"""Smoothing that keeps edges."""

import itertools

import numpy as np
from skimage import restoration

from . import Comparison, close, in_float64
from .edges import finite_range, scene


def bilateral(
    image,
    win_size=None,
    sigma_color=None,
    sigma_spatial=1,
    bins=None,
    mode="constant",
    cval=0,
    channel_axis=None,
):
    """From the definition, since scikit-image's spatial weights are off centre."""
    sigma_color = sigma_color or (image[np.isfinite(image)].std() if image.size else 0)
    if sigma_color == 0:
        return image
    channels = image[None] if channel_axis is None else np.moveaxis(image, channel_axis, 0)
    shape = channels.shape[1:]
    radius = (win_size - 1) // 2 if win_size else max(2, int(np.ceil(3 * sigma_spatial)))
    constant = {"constant_values": cval} if mode == "constant" else {}
    padded = np.pad(channels, [(0, 0)] + [(radius, radius)] * len(shape), mode, **constant)
    sums = weights = 0
    for corner in itertools.product(range(2 * radius + 1), repeat=len(shape)):
        values = padded[(..., *map(slice, corner, np.add(corner, shape)))]
        distance = np.sum(np.subtract(corner, radius) ** 2) / sigma_spatial**2
        weight = np.exp(-(distance + np.sum((values - channels) ** 2, axis=0) / sigma_color**2) / 2)
        sums, weights = sums + weight * values, weights + weight
    mean = sums / weights
    return mean[0] if channel_axis is None else np.moveaxis(mean, 0, channel_axis)


def chambolle(image, weight=None, **options):
    weight = 0.1 * np.ptp(finite_range(image)) if weight is None else weight
    return restoration.denoise_tv_chambolle(image, weight, **options) if weight else image


def chambolle_with_holes(image):
    """The paper's iteration, with no flow across a difference that is not finite."""
    weight, axes = 0.1 * np.ptp(finite_range(image)), range(image.ndim)
    field, energies = np.zeros((image.ndim, *image.shape)), []
    while len(energies) < 2 or abs(energies[-1] - energies[-2]) >= 2e-4 * energies[0]:
        change = -sum(np.diff(field[axis], axis=axis, prepend=0) for axis in axes)
        result = image + weight * change
        slopes = [np.diff(result, axis=it, append=np.nan) / weight for it in axes]
        slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
        norm, step = np.linalg.norm(slopes, axis=0), 0.5 / image.ndim
        field = (field - step * slopes) / (1 + step * norm)
        energies.append(np.sum(change**2 + norm))
    return result


def few_channels(**options):
    def made(image):
        fits = image.ndim > 1 and min(image.shape) in (2, 3, 11)
        return {"channel_axis": int(np.argmin(image.shape)), **options} if fits else None

    return made


COMPARISONS = [
    Comparison(
        "denoise_bilateral",
        in_float64(bilateral),
        [
            {"win_size": 5},
            {"sigma_spatial": 0.8, "sigma_color": 40, "bins": 7},
            {"sigma_spatial": 0.2, "cval": 150},
            *({"win_size": 4, "mode": it} for it in ["edge", "symmetric", "reflect", "wrap"]),
            lambda image: {"sigma_spatial": 3.1, "mode": "reflect"} if image.ndim < 3 else None,
            {"win_size": 1},
            few_channels(sigma_color=900, mode="wrap"),
        ],
        close,
        scene,
    ),
    Comparison(
        "denoise_tv_chambolle",
        in_float64(chambolle),
        [
            {},
            {"weight": 30, "eps": 0.01},
            {"weight": 500, "eps": 0, "max_num_iter": 14},
            {"max_num_iter": 1},
            {"weight": 0},
            few_channels(),
        ],
        close,
        scene,
        non_finite=in_float64(chambolle_with_holes),
    ),
]
