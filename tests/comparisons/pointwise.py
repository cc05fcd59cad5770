"""Operators and math functions."""

import numpy as np

from support import INTEGERS, assert_same, noise

from . import Comparison

NUMBERS = ["float32", *INTEGERS, "float64"]
BITS = ["int16", *(it for it in [*INTEGERS, "bool"] if it != "int16")]


def small(shape, dtype, seed):
    """Floats mostly within the functions' domains, with some zeros and halves."""
    image = noise(shape, dtype, seed)
    if image.dtype.kind != "f":
        return image
    return np.where(noise(shape, "uint8", seed) < 40, (image / 35).round() / 2, image / 70)


def pair(image):
    """A second operand that equals the first in every third pixel."""
    other = image.ravel()[::-1].copy()
    other[::3] = image.ravel()[::3]
    return image, other.reshape(image.shape)


def with_counts(low, high):
    """A second operand of small whole numbers, for exponents and shifts."""
    return lambda image: (
        image,
        np.random.default_rng(0).integers(low, high, image.shape).astype(image.dtype),
    )


def nearby(image):
    """A second operand at distances on both sides of the tolerances, but none within rounding."""
    steps = np.random.default_rng(0).choice([0, 1e-6, 1e-4, 0.3], image.shape)
    if image.dtype.kind == "f":
        return image, (image * (1 + steps)).astype(image.dtype)
    return image, image ^ (steps > 1e-5).astype(image.dtype)


def in_floats(function):
    """A float function of operands that are first made float32, unless they are float64."""

    def oracle(*operands):
        real = np.float64 if operands[0].dtype == np.float64 else np.float32
        return function(*(it.astype(real).astype(np.float64) for it in operands)).astype(real)

    return oracle


def within_rounding(actual, expected, image):
    """Each value on its own, to the 16 units in the last place that OpenCL allows."""
    assert actual.dtype == expected.dtype
    if expected.dtype.kind != "f":
        return assert_same(actual, expected)
    real = np.finfo(expected.dtype)
    np.testing.assert_allclose(actual, expected, rtol=16 * real.eps, atol=real.tiny, strict=True)


def row(name, oracle=None, **options):
    is_binary = getattr(getattr(np, name), "nin", 1) == 2
    usual = {"image": small} | ({"arguments": pair} if is_binary else {})
    return Comparison(name, oracle or getattr(np, name), **usual | options)


def exact_round(a, decimals=0):
    """NumPy rounds integers through float64. Python's are exact."""
    if a.dtype.kind == "f":
        return np.round(a, decimals)
    wrapped = [round(it, decimals) % 2**64 for it in a.ravel().tolist()]
    return np.array(wrapped, np.uint64).astype(a.dtype).reshape(a.shape)


def reciprocal(x):
    """NumPy's result for an integer 0 depends on the processor."""
    return np.reciprocal(x) if x.dtype.kind == "f" else np.reciprocal(x) * (x != 0)


def astype(x, dtype):
    """NumPy leaves a float outside the integer's range undefined."""
    if x.dtype.kind == "f" and np.dtype(dtype).kind in "iu":
        x = x.astype(np.int64)
    return x.astype(dtype)


EXACT = """add multiply floor_divide remainder equal not_equal less less_equal greater greater_equal
minimum maximum absolute square logical_and logical_or logical_xor logical_not floor ceil trunc
isnan isinf isfinite"""
ROUNDED = """cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan arctan2
sinh cosh tanh hypot"""

COMPARISONS = [
    *map(row, EXACT.split()),
    *(row(name, dtypes=NUMBERS) for name in ("subtract", "negative", "positive", "sign")),
    *(row(name, dtypes=BITS) for name in ("bitwise_and", "bitwise_or", "bitwise_xor", "invert")),
    *(row(it, arguments=with_counts(-2, 67), dtypes=BITS) for it in ("left_shift", "right_shift")),
    *(row(name, in_floats(getattr(np, name))) for name in ("divide", "sqrt", "rint")),
    *(row(name, in_floats(getattr(np, name)), check=within_rounding) for name in ROUNDED.split()),
    row("power", arguments=with_counts(0, 9), check=within_rounding),
    row("reciprocal", reciprocal),
    row("where", arguments=lambda image: (noise(image.shape, "bool", 7), *pair(image))),
    row("astype", astype, options=[{"dtype": it} for it in ("float32", "uint8", "bool")]),
    row(
        "clip",
        options=[
            {"a_min": -1, "a_max": 300},
            {"a_min": 0.5, "a_max": None},
            {"max": -0.25},
            {"a_min": 1, "a_max": -1},
            lambda image: {"a_min": pair(image)[1], "a_max": 1},
        ],
    ),
    row("round", exact_round, options=[{"decimals": -1}, {}, {"decimals": 2}], dtypes=NUMBERS),
    row("nan_to_num", options=[{}, {"nan": 1.5, "posinf": 2, "neginf": -3}]),
    row(
        "isclose",
        arguments=nearby,
        options=[{"equal_nan": True}, {}, {"rtol": 1e-3, "atol": 0}, {"rtol": 0, "atol": 0.0123}],
    ),
]
