"""Smoothing, sharpening and other filters of a window."""

import warnings
from importlib import import_module
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, delivered, dtype_of, internal, on_device, on_host
from ..._errors import BadValueError
from ._checks import listed


def _one_or_each(values: Any) -> Any:
    return listed(np.squeeze(listed(values)))


@adapted
def gaussian(
    image: Any,
    sigma: Any = 1.0,
    *,
    mode: str = "nearest",
    cval: float = 0,
    preserve_range: bool = False,
    truncate: float = 4.0,
    channel_axis: int | None = None,
    out: Any = None,
) -> Any:
    """Smooths with a Gaussian. Integers are scaled to end at 1, unless `preserve_range`."""
    image, sigma = as_float(image, preserve_range), listed(sigma)
    if out is not None and dtype_of(out).kind != "f":
        raise BadValueError(f"the dtype of `out` must be float, and is {dtype_of(out)}")
    axes = list(range(image.ndim))
    if channel_axis is not None and np.shape(sigma) != (image.ndim,):
        del axes[channel_axis]
    if np.shape(sigma) not in ((), (len(axes),)):
        raise RuntimeError(f"sigma is {sigma}, and must be a number or {len(axes)} numbers")
    smooth = ops.gaussian_filter(image, sigma, mode=mode, cval=cval, truncate=truncate, axes=axes)
    return delivered(smooth, out)


@adapted
def difference_of_gaussians(
    image: Any,
    low_sigma: Any,
    high_sigma: Any = None,
    *,
    mode: str = "nearest",
    cval: float = 0,
    channel_axis: int | None = None,
    truncate: float = 4.0,
) -> Any:
    """Keeps the features whose sizes lie between two sigmas."""
    return ops.difference_of_gaussians(
        as_float(image),
        _one_or_each(low_sigma),
        _one_or_each(high_sigma),
        mode=mode,
        cval=cval,
        channel_axis=channel_axis,
        truncate=truncate,
    )


@adapted
def unsharp_mask(
    image: Any,
    radius: Any = 1.0,
    amount: float = 1.0,
    preserve_range: bool = False,
    *,
    channel_axis: int | None = None,
) -> Any:
    """Sharpens by adding back the difference from a blurred copy."""
    image, radius = as_float(image, preserve_range), listed(radius)
    if preserve_range:
        return ops.unsharp_mask(image, radius, amount, channel_axis=channel_axis)
    return internal.clipped_unsharp_mask(image, radius, amount, channel_axis)


@adapted
def median(
    image: Any,
    footprint: Any = None,
    out: Any = None,
    mode: str = "nearest",
    cval: float = 0.0,
    behavior: str = "ndimage",
) -> Any:
    """The median of each pixel's neighbourhood, by default a box of three pixels an axis."""
    if behavior == "rank":
        if mode != "nearest" or not np.isclose(cval, 0):
            warnings.warn("Change 'behavior' to 'ndimage' to use mode or cval", stacklevel=3)
        return import_module(f"{__package__}.rank").median(image, footprint=footprint, out=out)
    image = on_device(image)
    size, footprint = (3, None) if footprint is None else (None, on_host(footprint, bool))
    return delivered(ops.median_filter(image, size, footprint, mode=mode, cval=cval), out)


@adapted
def correlate_sparse(image: Any, kernel: Any, mode: str = "reflect") -> Any:
    """Correlates with a kernel whose zeros cost no time. The mode `valid` leaves out the edges."""
    image, kernel = as_float(image, preserve_range=True), on_host(kernel, float)
    if mode != "valid":
        if any(length % 2 == 0 for length in kernel.shape):
            raise BadValueError(f"kernel has shape {kernel.shape}, and its lengths must be odd")
        return ops.correlate(image, kernel, mode=mode)
    result = ops.correlate(image, kernel)
    lengths = zip(image.shape, kernel.shape, strict=True)
    return result[tuple(slice(k // 2, max(n - (k - 1) // 2, 0)) for n, k in lengths)].copy()


@adapted
def rank_order(image: Any) -> Any:
    """Each pixel's place among the image's distinct values, and those values in rising order."""
    image = on_device(image)
    values, places = ops.unique(image, return_inverse=True)
    return places.astype(np.min_scalar_type(image.size)).reshape(image.shape), values
