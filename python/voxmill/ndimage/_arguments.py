"""SciPy's conventions for `axes`, `output`, modes and values that are given for each axis."""

import operator
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _operations
from .._adapting import delivered, on_host, supported
from .._errors import BadValueError
from .._native import Array

# The layer has already checked what it passes on, in forms that vary with SciPy's arguments.
ops: Any = _operations

_MODES = {"reflect", "constant", "nearest", "mirror", "wrap"}
_MODES |= {"grid-mirror", "grid-constant", "grid-wrap"}


def per_axis(value: Any, count: int) -> list[Any]:
    """One value for all axes, or one for each, as a list."""
    if isinstance(value, Array | np.ndarray):
        value = value.tolist()
    if isinstance(value, int | float | str) or not np.iterable(value):
        return [value] * count
    values = list(value)
    if len(values) != count:
        raise RuntimeError(
            f"a sequence argument must have length equal to input rank or to the number of axes, "
            f"which is {count}, and {value} does not"
        )
    return values


def one_axis(axis: Any, ndim: int) -> int:
    """Counted from 0."""
    if not -ndim <= operator.index(axis) < ndim:
        raise np.exceptions.AxisError(f"axis {axis} is out of range for an image of {ndim} axes")
    return operator.index(axis) % ndim


def chosen_axes(axes: Any, ndim: int) -> list[int]:
    """The axes to filter, counted from 0 and in the order given."""
    if axes is None:
        return list(range(ndim))
    chosen = [one_axis(it, ndim) for it in (axes if np.iterable(axes) else [axes])]
    if len(set(chosen)) < len(chosen):
        raise BadValueError(f"axes must be unique, and are {axes}")
    return chosen


def one_mode(mode: Any) -> str:
    """For a window that is not filtered axis by axis."""
    if not isinstance(mode, str) or mode not in _MODES:
        raise RuntimeError(f"mode is {mode!r}, and must be a single one of {sorted(_MODES)}")
    return mode


def modes_for(mode: Any, count: int) -> list[str]:
    """One for each filtered axis."""
    return [one_mode(it) for it in per_axis(mode, count)]


def window_for(name: str, window: Any, count: int, dtype: Any = None) -> NDArray[Any]:
    """Weights or a footprint on the host, with `count` axes."""
    array = on_host(window, dtype)
    ndim = sum(length > 0 for length in array.shape)
    if ndim != count or array.size == 0:
        raise RuntimeError(f"{name}.ndim ({ndim}) must match len(axes) ({count}), none being empty")
    return array


def on_all_axes(
    window: NDArray[Any], origin: Any, axes: list[int], ndim: int
) -> tuple[NDArray[Any], list[int]]:
    """The window and its origins, with a length of 1 along the axes that are not filtered."""
    origins = [0] * ndim
    for axis, moved in zip(axes, per_axis(origin, len(axes)), strict=True):
        origins[axis] = moved
    lengths = iter(window.shape)
    return window.reshape([next(lengths) if it in axes else 1 for it in range(ndim)]), origins


def output_type(output: Any, input: Array, is_complex: bool = False) -> np.dtype[Any]:
    """The result's type, where `output` is an array of the input's shape, a type or None."""
    if output is None:
        return supported(np.promote_types(input.dtype, np.complex64)) if is_complex else input.dtype
    is_array = isinstance(output, Array | np.ndarray)
    dtype: np.dtype[Any] = output.dtype if is_array else np.dtype(output)
    if is_array and output.shape != input.shape:
        raise RuntimeError(f"output has shape {output.shape}, and must have {input.shape}")
    if dtype.kind not in "biufc":
        raise RuntimeError(f"output holds {dtype}, and must hold numbers")
    if is_complex and dtype.kind != "c":
        if is_array or isinstance(output, str):
            raise RuntimeError(f"output holds {dtype}, and must be complex as the result is")
        warnings.warn("promoting specified output dtype to complex", stacklevel=4)
        dtype = np.promote_types(dtype, np.complex64)
    return supported(dtype.newbyteorder("="))


def finished(result: Array, output: Any, dtype: np.dtype[Any]) -> Any:
    """The result as `dtype`, or in `output` if that is an array."""
    result = result if result.dtype == dtype else result.astype(dtype)
    return delivered(result, output) if isinstance(output, Array | np.ndarray) else result
