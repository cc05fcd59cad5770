"""Curves from each intensity to another."""

import math
import warnings
from typing import Any

import numpy as np

from ..._adapting import adapted, dtype_of, float_type, internal, on_device, supported
from ..._errors import BadValueError
from ..._native import Array
from ..util._types import has_negatives, limits_of, narrowed

_BITS = {"uint10": 10, "uint12": 12, "uint14": 14}


def _curved(image: Any, curve: str, shape: float, gain: float) -> Any:
    dtype, image = dtype_of(image), on_device(image)
    if has_negatives(image):
        raise BadValueError("the image must be non-negative: rescale_intensity can make it so")
    return narrowed(internal.tone_curve(image, curve, shape, gain), dtype)


@adapted
def adjust_gamma(image: Any, gamma: float = 1, gain: float = 1) -> Any:
    """Raises intensities, on a scale that ends at 1, to a power. Integers do not wrap around."""
    if gamma < 0:
        raise BadValueError(f"gamma is {gamma}, and must be non-negative")
    return _curved(image, "gamma", gamma, gain)


@adapted
def adjust_log(image: Any, gain: float = 1, inv: bool = False) -> Any:
    """Takes log2(1 + I), or 2^I - 1, on a scale that ends at 1. Integers do not wrap around."""
    return _curved(image, "inverse log" if inv else "log", 0, gain)


@adapted
def adjust_sigmoid(image: Any, cutoff: float = 0.5, gain: float = 10, inv: bool = False) -> Any:
    """Raises contrast around `cutoff` with an S-shaped curve, on a scale that ends at 1."""
    return _curved(image, "inverse sigmoid" if inv else "sigmoid", cutoff, gain)


def _named_type(name: Any) -> np.dtype[Any]:
    try:
        return np.dtype(np.uint16 if name in _BITS else name)
    except TypeError:
        raise BadValueError(f"{name!r} is no range: give image, dtype, a type or a pair") from None


def _is_pair(given: Any) -> bool:
    return isinstance(given, tuple | list | np.ndarray | Array)


def _bounds(image: Array, given: Any, clip_negative: bool) -> tuple[float, float]:
    if _is_pair(given):
        low, high = given
    elif given == "image":
        low, high = internal.least_and_greatest(image)
    elif given in _BITS:
        low, high = 0, 2 ** _BITS[given] - 1
    else:
        low, high = limits_of(
            image.dtype if given == "dtype" else _named_type(given), clip_negative
        )
    return float(low), float(high)


@adapted
def rescale_intensity(image: Any, in_range: Any = "image", out_range: Any = "dtype") -> Any:
    """Maps one range to another, and clips. Each is a pair, `image`, `dtype` or a type's name."""
    dtype, image = dtype_of(image), on_device(image)
    if _is_pair(out_range):
        dtype = float_type(image)
    elif out_range not in ("image", "dtype"):
        dtype = _named_type(out_range)
    source = _bounds(image, in_range, False)
    target = _bounds(image, out_range, source[0] >= 0)
    if any(map(math.isnan, source + target)):
        warnings.warn("One or more intensity levels are NaN, and so is the result", stacklevel=3)
    return narrowed(internal.linear_curve(image, source, target, supported(dtype)), dtype)
