"""Measures of the differences between two images' pixels."""

import warnings
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, on_device
from ..._errors import BadValueError
from ..._native import Array


def pair(first: Any, second: Any) -> tuple[Array, Array]:
    """Two images that have one shape."""
    a, b = on_device(first), on_device(second)
    if a.shape != b.shape:
        raise BadValueError(
            f"the images must have the same dimensions, not {a.shape} and {b.shape}"
        )
    return a, b


def _squared_error(a: Array, b: Array) -> np.float64:
    # The squares of differences of bytes are exact in float32.
    if a.dtype.kind in "iu" and (a.dtype.itemsize > 1 or a.dtype != b.dtype):
        a = as_float(a, preserve_range=True)
    return np.float64(ops.mean_squared_error(a, b))


@adapted
def mean_squared_error(image0: Any, image1: Any) -> Any:
    """The mean of the squared differences."""
    return _squared_error(*pair(image0, image1))


@adapted
def normalized_root_mse(
    image_true: Any, image_test: Any, *, normalization: str = "euclidean"
) -> Any:
    """The root of the mean squared error, over the reference's root mean square, range or mean."""
    true, test = pair(image_true, image_test)
    kind = normalization.lower()
    scale: Any
    if kind == "euclidean":
        zeros = ops.broadcast_to(on_device(np.zeros((), true.dtype)), true.shape)
        scale = np.sqrt(_squared_error(true, zeros))
    elif kind == "min-max":
        scale = float(true.max()) - float(true.min())
    elif kind == "mean":
        scale = float(true.mean())
    else:
        raise BadValueError(
            f"normalization is {normalization!r}, and must be 'euclidean', 'min-max' or 'mean'"
        )
    return np.sqrt(_squared_error(true, test)) / scale


def type_range(dtype: np.dtype[Any]) -> tuple[int, int]:
    """The values that scikit-image expects of a type."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (0, 1) if dtype.kind == "b" else (-1, 1)


@adapted
def peak_signal_noise_ratio(image_true: Any, image_test: Any, *, data_range: Any = None) -> Any:
    """The squared range, by default the type's, over the mean squared error, in decibels."""
    true, test = pair(image_true, image_test)
    if data_range is None:
        if true.dtype != test.dtype:
            warnings.warn(
                "Inputs have mismatched dtypes, so the range is image_true's", stacklevel=3
            )
        low, high = type_range(true.dtype)
        least = true.min() if low < 0 else 0
        if least < low or (true.dtype.kind == "f" and true.max() > high):
            raise BadValueError("image_true has values beyond -1 to 1, so it needs a data_range")
        data_range = high if least >= 0 else high - low
    return 10 * np.log10(float(data_range) ** 2 / _squared_error(true, test))
