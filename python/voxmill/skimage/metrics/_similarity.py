"""Structural similarity."""

import warnings
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, float_type, internal, on_device
from ..._errors import BadValueError
from ..._native import Array
from ._errors import pair, type_range

_DEFAULTS = {"K1": 0.01, "K2": 0.03, "sigma": 1.5, "use_sample_covariance": True}


def _default_range(a: Array, b: Array) -> int:
    if "f" in (a.dtype.kind, b.dtype.kind):
        raise BadValueError("data_range is missing, and must be given for floating point images")
    if a.dtype != b.dtype:
        warnings.warn(
            "Inputs have mismatched dtypes. Setting data_range based on im1.dtype.", stacklevel=4
        )
    low, high = type_range(a.dtype)
    if a.dtype.kind in "iu" and a.dtype != np.uint8:
        warnings.warn(f"Setting data_range based on im1.dtype. It is {high - low}.", stacklevel=4)
    return high - low


def _gradient(a: Array, b: Array, options: dict[str, Any]) -> Array:
    sigma, size = options["sigma"], options["win_size"]
    if options["gaussian_weights"]:
        radius = int(3.5 * sigma + 0.5)
        weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    else:
        weights = np.ones(size or 7)
    count = (size or len(weights)) ** a.ndim
    correction = count / (count - 1) if options["use_sample_covariance"] else 1
    floors = ((options[it] * options["data_range"]) ** 2 for it in ("K1", "K2"))
    window = on_device(weights / weights.sum(), a.dtype)
    found: Array = internal.similarity_gradient(a, b, window, *floors, correction)
    return found


@adapted
def structural_similarity(
    im1: Any,
    im2: Any,
    *,
    win_size: int | None = None,
    gradient: bool = False,
    data_range: Any = None,
    channel_axis: int | None = None,
    gaussian_weights: bool = False,
    full: bool = False,
    **kwargs: Any,
) -> Any:
    """The mean structural similarity, and if asked its gradient by `im2` and each pixel's."""
    a, b = pair(im1, im2)
    options: dict[str, Any] = {name: kwargs.get(name, value) for name, value in _DEFAULTS.items()}
    options |= {"win_size": win_size, "gaussian_weights": bool(gaussian_weights)}
    options["data_range"] = _default_range(a, b) if data_range is None else float(data_range)
    dtype = float_type(a)
    a, b = as_float(a, True, dtype), as_float(b, True, dtype)
    found: Any = ops.structural_similarity(
        a, b, channel_axis=channel_axis, full=bool(full), **options
    )
    mean, *images = found if full else [found]
    if gradient and channel_axis is None:
        images.insert(0, _gradient(a, b, options))
    elif channel_axis is not None and gradient:
        x, y = (ops.moveaxis(it, channel_axis, 0) for it in (a, b))
        parts = [_gradient(x[it], y[it], options) for it in range(len(x))]
        images.insert(0, ops.stack(parts, channel_axis))
    mean = np.float64(mean) if channel_axis is None else dtype.type(mean)
    return (mean, *images) if images else mean
