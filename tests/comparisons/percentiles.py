"""Percentiles and medians."""

import numpy as np

from . import Comparison, close, in_float64
from .reductions import AXES, exact, or_number

LINEAR = [
    *({"q": 37.7} | options for options in AXES if not callable(options)),
    {"q": [99.8, 0, 50, 50, 100]},
    {"q": [25], "axis": -1, "keepdims": True, "method": "midpoint"},
    lambda image: {"q": [10, 90], "axis": (-1, 0)} if image.ndim > 1 else None,
]
CHOSEN = [
    {"q": 62, "method": "nearest"},
    {"q": [5, 80], "axis": 0, "method": "lower"},
    {"q": 50, "axis": -1, "method": "higher"},
]


def beside_infinities(oracle):
    """NumPy's interpolation makes NaN of an infinity beside a number, so it gets huge numbers."""

    def finite(image, **options):
        result = oracle(np.clip(image.astype(float), -1e300, 1e300), **options)
        return np.where(np.abs(result) > 1e200, np.inf * result, result)

    return finite


def first_along_an_empty_axis(image):
    return {"q": 37.7, "axis": int(np.argmin(image.shape)) if image.size == 0 else 0}


def median(image, axis=None, keepdims=False):
    """NumPy's fails where the result is empty too."""
    return (np.median if image.size else np.mean)(image, axis, keepdims=keepdims)


COMPARISONS = [
    Comparison(
        "percentile",
        in_float64(np.percentile),
        [first_along_an_empty_axis, *LINEAR[1:]],
        or_number(close),
        non_finite=beside_infinities(np.percentile),
        empty=ValueError,
    ),
    Comparison("percentile", np.percentile, CHOSEN, or_number(exact), empty=ValueError),
    Comparison("median", in_float64(median), AXES, or_number(close)),
]
