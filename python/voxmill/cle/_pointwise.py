"""Operations on each pixel alone, each as one pass."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _native
from .. import _operations as ops
from ._arithmetic import exactly, in_floats, product
from ._declaring import Image, axis_of, common, last, operation, same, volume
from ._elements import FLOAT, LABELS, MASK, held, real, rust, traced, wide

_Rule = Callable[..., Any]
_LARGEST = np.finfo(float).max


def _of_one(name: str, result: Any, rule: _Rule, what: str) -> None:
    @operation(result, name, doc=f"{what}, for each pixel x.")
    def _(input_image: Image) -> Any:
        return rule(traced(input_image))


def _of_two(name: str, result: Any, rule: _Rule, what: str) -> None:
    @operation(result, name, doc=f"{what}, for the pixels a and b of two images.")
    def _(input_image0: Image, input_image1: Image) -> Any:
        return rule(traced(input_image0), traced(input_image1))


def _with_scalar(name: str, result: Any, rule: _Rule, what: str, default: float = 0) -> None:
    @operation(result, name, doc=f"{what}, for each pixel x.")
    def _(input_image: Image, scalar: float = default) -> Any:
        return rule(traced(input_image), number(scalar))


def number(scalar: Any) -> float:
    """A Python number. A whole one is an int, so that integers do not pass through floats."""
    value = float(scalar)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


for _name, _own in {
    "acos": "arccos",
    "asin": "arcsin",
    "atan": "arctan",
    "cubic_root": "cbrt",
    "exponential": "exp",
    "exponential2": "exp2",
    "invert": "negative",
    "logarithm": "log",
    "logarithm2": "log2",
    "logarithm10": "log10",
    "square_root": "sqrt",
    **{it: it for it in ["cos", "cosh", "reciprocal", "sin", "sinh", "square", "tan", "tanh"]},
}.items():
    _of_one(_name, FLOAT, in_floats(getattr(ops, _own)), f"{_own}(x)")
for _name in ["absolute", "ceil", "floor", "sign"]:
    _of_one(_name, same, exactly(getattr(ops, _name)), f"{_name}(x)")
_of_one("truncate", same, exactly(ops.trunc), "x rounded toward zero")
_of_one("round", same, exactly(rust.round_half_away), "x rounded, with halves away from zero")
_of_one("copy", same, lambda x: x, "x")
_of_one("binary_not", MASK, ops.logical_not, "1 if x is 0")
_of_one(
    "undefined_to_zero",
    same,
    lambda x: ops.where(ops.isfinite(x), x, 0),
    "x, or 0 if it is not finite",
)
_of_one("exponential10", FLOAT, in_floats(lambda x: 10.0**x), "10 to the power x")
_of_one("degrees_to_radians", FLOAT, in_floats(lambda x: x * (math.pi / 180)), "x in radians")
_of_one("radians_to_degrees", FLOAT, in_floats(lambda x: x * (180 / math.pi)), "x in degrees")

for _name, _own, _symbol in [
    ("equal", "equal", "=="),
    ("not_equal", "not_equal", "!="),
    ("greater", "greater", ">"),
    ("greater_or_equal", "greater_equal", ">="),
    ("smaller", "less", "<"),
    ("smaller_or_equal", "less_equal", "<="),
]:
    _of_two(_name, MASK, getattr(ops, _own), f"1 if a {_symbol} b")
    _with_scalar(f"{_name}_constant", MASK, getattr(ops, _own), f"1 if x {_symbol} scalar")
for _name in ("and", "or", "xor"):
    _of_two(f"binary_{_name}", MASK, getattr(ops, f"logical_{_name}"), f"1 if a {_name} b is not 0")
_of_two("binary_subtract", MASK, lambda a, b: (a != 0) & (b == 0), "1 if only a is not 0")

for _name in ("maximum", "minimum"):
    _rule = exactly(getattr(ops, _name))
    _of_two(f"{_name}_images", common, _rule, f"The {_name} of a and b")
    _with_scalar(f"{_name}_image_and_scalar", same, _rule, f"The {_name} of x and scalar")
_of_two("add_images", common, exactly(ops.add), "a + b")
_of_two("subtract_images", common, exactly(ops.subtract), "a - b")
_of_two("multiply_images", common, product, "a * b")
_of_two(
    "modulo_images",
    common,
    exactly(rust.truncated_remainder),
    "The remainder of a / b, with the sign of a",
)
_of_two("absolute_difference", common, exactly(lambda a, b: abs(a - b)), "|a - b|")
_of_two("divide_images", FLOAT, in_floats(ops.divide), "a / b")
_of_two("power_images", FLOAT, in_floats(ops.power), "a to the power b")
_of_two("squared_difference", FLOAT, exactly(lambda a, b: ops.square(real(a - b))), "(a - b)²")

_with_scalar("add_image_and_scalar", FLOAT, exactly(ops.add), "x + scalar", 1)
_with_scalar("subtract_image_from_scalar", FLOAT, exactly(lambda x, it: it - x), "scalar - x")
_with_scalar("multiply_image_and_scalar", FLOAT, product, "x * scalar")
_with_scalar("divide_scalar_by_image", FLOAT, in_floats(lambda x, it: it / x), "scalar / x")
_with_scalar("power", FLOAT, in_floats(ops.power), "x to the power scalar", 1)


@operation(common)
def add_images_weighted(
    input_image0: Image, input_image1: Image, factor1: float = 1, factor2: float = 1
) -> Any:
    """The sum of two images, each times a factor."""
    return wide(input_image0) * number(factor1) + wide(input_image1) * number(factor2)


@operation()
def clip(
    input_image: Image, min_intensity: float = math.nan, max_intensity: float = math.nan
) -> Any:
    """Limits the values to a range. NaN or None leaves that end open."""
    low, high = [
        None if it is None or math.isnan(it) else number(it)
        for it in (min_intensity, max_intensity)
    ]
    return ops.clip(wide(input_image), low, high)


@operation()
def gamma_correction(input_image: Image, gamma: float = 1) -> Any:
    """Raises each pixel's share of the greatest to a power."""
    greatest = float(ops.max(input_image))
    return (real(input_image) / greatest) ** float(gamma) * greatest


@operation()
def mask(input_image: Image, mask: Image) -> Any:
    """The image where the mask is not 0, and 0 elsewhere."""
    return ops.where(traced(mask) != 0, input_image, 0)


@operation()
def mask_label(input_image0: Image, input_image1: Image, label: float = 1) -> Any:
    """The first image where the second has a label, and 0 elsewhere."""
    return ops.where(traced(input_image1) == number(label), input_image0, 0)


def index_along(image: Image, axis: int) -> Any:
    """Each pixel's index along an axis of the image as a volume."""
    shape = [length if at == axis else 1 for at, length in enumerate(volume(image).shape)]
    indices = _native.arange(shape[axis], device=image.device).reshape(shape[3 - image.ndim :])
    return traced(ops.broadcast_to(indices, image.shape))


@operation(FLOAT)
def multiply_image_and_position(input_image: Image, dimension: int = 0) -> Any:
    """Each pixel times its x (0), y (1) or z (2)."""
    return real(input_image) * real(index_along(input_image, axis_of(dimension)))


@operation()
def nan_to_num(
    input_image: Image, nan: float = 0, posinf: float = _LARGEST, neginf: float = -_LARGEST
) -> Any:
    """Replaces NaN and the infinities by finite numbers."""
    limit = float(np.finfo(FLOAT).max)
    high, low = (min(max(float(it), -limit), limit) for it in (posinf, neginf))
    return ops.nan_to_num(traced(input_image), nan=nan, posinf=high, neginf=low)


@operation(FLOAT)
def normalize(input_image: Image, low_percentile: float = -1, high_percentile: float = -1) -> Any:
    """Maps the values between two percentiles, by default all, to 0 to 1."""
    low = (
        ops.min(input_image) if low_percentile < 0 else ops.percentile(input_image, low_percentile)
    )
    high = (
        ops.max(input_image)
        if high_percentile < 0
        else ops.percentile(input_image, high_percentile)
    )
    return ops.clip((real(input_image) - float(low)) / (float(high) - float(low) or 1), 0, 1)


@operation()
def replace_value(
    input_image: Image, value_to_replace: float = 0, value_replacement: float = 1
) -> Any:
    """Replaces one value by another."""
    image = traced(input_image)
    return ops.where(
        image == number(value_to_replace), held(value_replacement, input_image.dtype), image
    )


@operation(last)
def replace_values(input_image0: Image, input_image1: Image) -> Any:
    """Each pixel's entry in a vector of new values."""
    return ops.take(input_image1.ravel(), input_image0.astype("int64"), mode="clip")


@operation(LABELS)
def set_nonzero_pixels_to_pixelindex(input_image: Image, offset: int = 1) -> Any:
    """Numbers the pixels that are not 0 by their place among all."""
    places = _native.arange(input_image.size, device=input_image.device)
    return ops.where(
        traced(input_image) != 0, traced(places.reshape(input_image.shape)) + offset, 0
    )
