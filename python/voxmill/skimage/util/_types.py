"""Conversions that map one type's range to another's."""

import warnings
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..._adapting import adapted, as_float, dtype_of, internal, on_device, plainly_signed
from ..._errors import BadValueError
from ..._native import Array


@cache
def _integer_range(dtype: np.dtype[Any]) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def limits_of(dtype: DTypeLike, clip_negative: bool = False) -> tuple[Any, Any]:
    """The range that scikit-image takes a type to have."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return False, True
    if dtype.kind not in "iuf":
        raise BadValueError(f"images of {dtype} have no range of intensities")
    low, high = (-1, 1) if dtype.kind == "f" else _integer_range(dtype)
    return 0 if clip_negative else low, high


def has_negatives(image: Array) -> bool:
    """Looks at the pixels only if their type has a sign."""
    return image.dtype.kind in "if" and image.size > 0 and bool(image.min() < 0)


def narrowed(result: Array, dtype: DTypeLike) -> Any:
    """The result, or a NumPy array if it must be float16, which no device has."""
    return result.numpy().astype(dtype) if np.dtype(dtype) == np.float16 else result


@plainly_signed
def dtype_limits(image: Any, clip_negative: bool = False) -> tuple[Any, Any]:
    """The least and the greatest intensity of the image's type, which for floats are -1 and 1."""
    return limits_of(image.dtype, clip_negative)


def _converted(image: Any, dtype: DTypeLike, force_copy: bool) -> Any:
    own, dtype = dtype_of(image), np.dtype(dtype)
    if own == dtype:
        same = image if isinstance(image, Array) else np.asarray(image)
        return same.copy() if force_copy else same
    if own.kind not in "biuf":
        raise BadValueError(f"Cannot convert from {own} to {dtype}: an image holds real numbers")
    return _in_other_type(image, dtype)


@adapted
def _in_other_type(image: Any, dtype: np.dtype[Any]) -> Any:
    image = on_device(image)
    if dtype.kind == "f":
        return as_float(image, dtype=dtype)
    return internal.in_integer_range(image, dtype, _needs_rescaling(image, dtype))


def _needs_rescaling(image: Array, dtype: np.dtype[Any]) -> bool:
    """Integers that all fit a narrower type keep their values. Floats must lie within -1 to 1."""
    own, (least, most) = image.dtype, limits_of(dtype)
    if dtype.kind == "b" or image.size == 0 or (own.kind != "f" and limits_of(own)[1] <= most):
        return True
    low, high = internal.least_and_greatest(image)
    if own.kind == "f":
        if low < -1 or high > 1:
            raise BadValueError(f"a float image must be between -1 and 1, not {low} and {high}")
        return True
    if high > most or low < least < 0:
        return True
    warnings.warn(f"Downcasting {own} to {dtype} unscaled, since {high} fits", stacklevel=6)
    return False


@plainly_signed
def img_as_float(image: Any, force_copy: bool = False) -> Any:
    """Integers as float64, on a scale that ends at 1. Floats stay as they are."""
    dtype = dtype_of(image)
    return _converted(image, dtype if dtype.kind == "f" else np.float64, force_copy)


@plainly_signed
def img_as_float32(image: Any, force_copy: bool = False) -> Any:
    """The image as float32, with integers on a scale that ends at 1."""
    return _converted(image, np.float32, force_copy)


@plainly_signed
def img_as_float64(image: Any, force_copy: bool = False) -> Any:
    """The image as float64, with integers on a scale that ends at 1."""
    return _converted(image, np.float64, force_copy)


@plainly_signed
def img_as_ubyte(image: Any, force_copy: bool = False) -> Any:
    """The image as uint8, from 0 to 255. Negative values become 0."""
    return _converted(image, np.uint8, force_copy)


@plainly_signed
def img_as_uint(image: Any, force_copy: bool = False) -> Any:
    """The image as uint16, from 0 to 65535. Negative values become 0."""
    return _converted(image, np.uint16, force_copy)


@plainly_signed
def img_as_int(image: Any, force_copy: bool = False) -> Any:
    """The image as int16, from -32768 to 32767. An unsigned image stays positive."""
    return _converted(image, np.int16, force_copy)


@plainly_signed
def img_as_bool(image: Any, force_copy: bool = False) -> Any:
    """True where a pixel is above half of its type's greatest intensity."""
    return _converted(image, np.bool_, force_copy)
