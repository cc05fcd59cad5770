"""Adding and removing channels."""

import warnings
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, dtype_of, float_type, internal, on_device, on_host
from ..._errors import BadValueError
from ..._native import Array
from ..util._types import limits_of, narrowed
from ._channels import as_result, axis_among, with_channels


@adapted
def rgb2gray(rgb: Any, *, channel_axis: int = -1) -> Any:
    """The luminance of an RGB image, on a scale that ends at 1."""
    image, axis = with_channels(rgb, channel_axis)
    return as_result(internal.unit_gray(image, axis, float_type(image)))


@adapted
def rgba2rgb(rgba: Any, background: Any = (1, 1, 1), *, channel_axis: int = -1) -> Any:
    """Blends an RGBA image with a plain background."""
    image, axis = with_channels(rgba, channel_axis, 4)
    behind = on_host(background, float).ravel().tolist()
    if len(behind) != 3 or not all(0 <= it <= 1 for it in behind):
        raise BadValueError(f"background is {background}, and must be 3 values between 0 and 1")
    return internal.alpha_blended(image, axis, behind, float_type(image))


@adapted
def gray2rgb(image: Any, *, channel_axis: int = -1) -> Any:
    """The image three times along a new axis."""
    dtype, image = dtype_of(image), on_device(image)
    axis = axis_among(image.ndim + 1, channel_axis)
    return narrowed(internal.gray_as_color(image, None, axis), dtype)


@adapted
def gray2rgba(image: Any, alpha: Any = None, *, channel_axis: int = -1) -> Any:
    """The image three times along a new axis, and then an alpha that by default is opaque."""
    dtype, image = dtype_of(image), on_device(image)
    axis = axis_among(image.ndim + 1, channel_axis)
    if alpha is None:
        alpha, is_kept = limits_of(dtype)[1], True
    elif isinstance(alpha, Array):
        is_kept = alpha.dtype == dtype or (alpha.astype(dtype) == alpha).all()
    else:
        with np.errstate(all="ignore"):
            given, alpha = alpha, np.asarray(alpha).astype(dtype)
        is_kept = np.array_equal(given, alpha)
        alpha = on_device(alpha)
    if not is_kept:
        warnings.warn(f"alpha cannot be safely cast to image dtype {dtype}", stacklevel=3)
    if isinstance(alpha, Array):
        alpha = ops.broadcast_to(alpha, image.shape)
    return narrowed(internal.gray_as_color(image, alpha, axis), dtype)
