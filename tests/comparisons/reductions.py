"""Reductions and running sums."""

import math

import numpy as np

from support import assert_same, noise

from . import Comparison, close, in_float64


def or_number(check):
    """The same check for a whole array's result, which is a Python number."""

    def either(actual, expected, image):
        if not isinstance(actual, bool | int | float):
            return check(actual, expected, image)
        assert type(actual) is type(expected.item())
        scale = np.abs(np.nan_to_num(image.astype(float), posinf=0, neginf=0)).max(initial=0)
        tolerance = 1e-6 * max(scale, abs(np.nan_to_num(expected)))
        if check is exact or not isinstance(actual, float):
            assert actual == expected.item() or (math.isnan(actual) and math.isnan(expected))
        else:
            np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)

    return either


def exact(actual, expected, image):
    assert_same(actual, expected)


def exact_or_close(actual, expected, image):
    (close if expected.dtype.kind == "f" else exact)(actual, expected, image)


def floats_in_float64(oracle):
    def precise(image, **options):
        is_float = np.dtype(options.get("dtype", image.dtype)).kind == "f"
        return oracle(image, **options | {"dtype": np.float64} if is_float else options)

    return precise


def near_one(shape, dtype, seed):
    """Factors whose product neither vanishes nor overflows."""
    values = noise(shape, dtype, seed)
    if values.dtype.kind == "f":
        return np.sign(values) * np.exp(values / 2000)
    return values | (noise(shape, "uint8", seed) > 20 if dtype == "bool" else 1)


def mostly(truth):
    def image(shape, dtype, seed):
        is_rare = np.random.default_rng(seed).random(shape) < 0.03
        return (
            noise(shape, dtype, seed + 1) * (is_rare != truth)
            if dtype != "bool"
            else is_rare != truth
        )

    return image


def with_ties(shape, dtype, seed):
    values = noise(5, dtype, seed)
    return values[np.random.default_rng(seed).integers(0, 5, shape)]


ONE_AXIS = [
    {"axis": 0},
    {},
    {"axis": -1, "keepdims": True},
    {"keepdims": True},
    lambda image: {"axis": 1} if image.ndim == 3 else None,
]
AXES = [
    *ONE_AXIS,
    lambda image: {"axis": (-1, 0)} if image.ndim > 1 else None,
    lambda image: {"axis": (0, 1), "keepdims": True} if image.ndim == 3 else None,
    {"axis": ()},
]
DTYPE = [{"axis": -1, "dtype": "int16"}, {"dtype": "int8"}, {"axis": 0, "dtype": "float32"}]
MOMENTS = [*AXES, {"ddof": 1}, {"axis": 0, "ddof": 0.5, "dtype": "float32"}]


def without_dtype(oracle):
    return in_float64(lambda image, dtype=None, **options: oracle(image, **options))


def extreme(oracle, options):
    """The first call is along the first axis, or along an empty one, which has no extreme."""
    options = [lambda image: {"axis": int(np.argmin(image.shape) * (image.size == 0))}, *options]
    return Comparison(
        oracle.__name__, oracle, options, or_number(exact), with_ties, empty=ValueError
    )


COMPARISONS = [
    Comparison("sum", floats_in_float64(np.sum), AXES + DTYPE, or_number(exact_or_close)),
    Comparison(
        "prod", floats_in_float64(np.prod), AXES + DTYPE, or_number(exact_or_close), near_one
    ),
    Comparison("mean", without_dtype(np.mean), [*AXES, {"dtype": "float32"}], or_number(close)),
    Comparison("std", without_dtype(np.std), MOMENTS, or_number(close)),
    Comparison("var", without_dtype(np.var), MOMENTS, or_number(close)),
    extreme(np.min, AXES[1:]),
    extreme(np.max, AXES[1:]),
    extreme(np.argmin, ONE_AXIS[1:]),
    extreme(np.argmax, ONE_AXIS[1:]),
    Comparison("any", np.any, AXES, or_number(exact), mostly(False)),
    Comparison("all", np.all, AXES, or_number(exact), mostly(True)),
    Comparison(
        "cumsum",
        floats_in_float64(np.cumsum),
        [{"axis": 0}, {}, {"axis": -1}, *ONE_AXIS[4:], *DTYPE],
        exact_or_close,
    ),
]
