"""Removing noise, and measuring it."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import (
    adapted,
    as_float,
    float_type,
    handed_over,
    internal,
    on_device,
    plainly_signed,
)
from ..._errors import BadValueError


@adapted
def denoise_tv_chambolle(
    image: Any,
    weight: float = 0.1,
    eps: float = 0.0002,
    max_num_iter: int = 200,
    *,
    channel_axis: int | None = None,
) -> Any:
    """Denoising that lowers the total variation."""
    return ops.denoise_tv_chambolle(
        as_float(image), weight, eps, max_num_iter, channel_axis=channel_axis
    )


@adapted
def denoise_nl_means(
    image: Any,
    patch_size: int = 7,
    patch_distance: int = 11,
    h: float = 0.1,
    fast_mode: bool = True,
    sigma: float = 0.0,
    *,
    preserve_range: bool = False,
    channel_axis: int | None = None,
) -> Any:
    """A mean of the nearby pixels whose surroundings are alike, in 2D or 3D."""
    image = as_float(image, preserve_range)
    if image.ndim - (channel_axis is not None) not in (2, 3):
        raise NotImplementedError(
            "non-local means takes 2D and 3D images, with or without channels"
        )
    options = patch_size, patch_distance, h, fast_mode, sigma
    return ops.denoise_nl_means(image, *options, channel_axis=channel_axis)


@adapted
def denoise_bilateral(
    image: Any,
    win_size: int | None = None,
    sigma_color: float | None = None,
    sigma_spatial: float = 1,
    bins: int = 10000,
    mode: str = "constant",
    cval: float = 0,
    *,
    channel_axis: int | None = None,
) -> Any:
    """A mean weighted by distance and likeness, for a 2D image.

    It has the original's tables, whose spatial weights are off centre. `voxmill.denoise_bilateral`
    has true Gaussians.
    """
    given = on_device(image)
    if given.ndim != 2 + (channel_axis is not None):
        raise BadValueError("the image must be 2D, with channel_axis if it has channels")
    if mode not in ("constant", "edge", "symmetric", "reflect", "wrap"):
        raise BadValueError(f"mode is {mode!r}, and must be one of numpy.pad's")
    low, high = float(given.min()), float(given.max())
    if low == high:
        return given.copy()
    image, offset = as_float(given), min(low, 0)
    channels = image[None] if channel_axis is None else ops.moveaxis(image, channel_axis, 0)
    if len(channels) > 4:
        warnings.warn(
            f"the image is taken as {len(channels)} channels, not as grayscale", stacklevel=3
        )
    side = win_size or max(5, 2 * math.ceil(3 * sigma_spatial) + 1)
    differences = np.linspace(0, high, bins, endpoint=False)
    table = np.exp(-0.5 * (differences / (sigma_color or float(image.std()))) ** 2)
    squares = np.arange(-side // 2, side // 2 + 1) ** 2
    weights = np.exp(-0.5 * (squares + squares[:, None]) / sigma_spatial**2).ravel()
    radius = (side - 1) // 2
    weights = weights[: side * side].reshape(side, side)[: 2 * radius + 1, : 2 * radius + 1]
    widths = [(0, 0), (radius, radius), (radius, radius)]
    padded = ops.pad(
        channels - offset, widths, mode, constant_values=cval if mode == "constant" else 0
    )
    scale = bins // len(channels) / (high - offset)
    result = internal.tabulated_bilateral(
        padded, weights.ravel(), on_device(table, image.dtype), scale
    )
    return (result[0] if channel_axis is None else ops.moveaxis(result, 0, channel_axis)) + offset


@adapted
def estimate_sigma(
    image: Any, average_sigmas: bool = False, *, channel_axis: int | None = None
) -> Any:
    """The deviation of Gaussian noise, from the finest wavelet details; one for each channel."""
    image, dtype = on_device(image), float_type(image)
    if channel_axis is not None:
        sigmas = [estimate_sigma(it) for it in ops.moveaxis(image, channel_axis, 0)]
        return np.mean(sigmas) if average_sigmas else sigmas
    if image.shape[-1] <= 4:
        doubt = "but channel_axis is None: give it if this is a color image"
        warnings.warn(f"image is size {image.shape[-1]} on the last axis, {doubt}", stacklevel=3)
    return np.float64(internal.noise_level(image, dtype, 0))


@plainly_signed
def denoise_invariant(
    image: Any,
    denoise_function: Callable[..., Any],
    *,
    stride: int = 4,
    masks: Any = None,
    denoiser_kwargs: dict[str, Any] | None = None,
) -> Any:
    """A denoiser's result where it has not seen the pixel itself. scikit-image runs this."""
    return handed_over("skimage.restoration", "denoise_invariant", **locals())


@plainly_signed
def calibrate_denoiser(
    image: Any,
    denoise_function: Callable[..., Any],
    denoise_parameters: dict[str, Any],
    *,
    stride: int = 4,
    approximate_loss: bool = True,
    extra_output: bool = False,
) -> Any:
    """A denoiser with the best of some parameters. scikit-image runs this."""
    return handed_over("skimage.restoration", "calibrate_denoiser", **locals())
