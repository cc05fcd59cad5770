"""Which operation gives a weighted sum in which type."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._adapting import internal
from .._errors import BadValueError
from .._native import Array
from ._arguments import one_mode, ops

Type = np.dtype[Any]


def widened(image: Array, dtype: Type) -> Array:
    """The image such that a filter of it is as precise as the float type `dtype`."""
    return image.astype(dtype) if dtype.itemsize == 8 and image.dtype != dtype else image


def check_cval(image: Array, cval: Any) -> None:
    """Only a complex image continues with a complex value."""
    if isinstance(cval, complex | np.complexfloating) and image.dtype.kind != "c":
        raise BadValueError(f"cval is {cval}, and must be real as the input is")


def by_parts(
    image: Array, cval: Any, dtype: Type, filter: Callable[[Array, float, Type], Array]
) -> Array:
    """A real linear filter as `dtype`, of the real and the imaginary part in turn if need be."""
    if image.dtype.kind != "c":
        check_cval(image, cval)
        real = np.finfo(dtype).dtype if dtype.kind == "c" else dtype
        return filter(image, cval, real).astype(dtype, copy=False)
    real, cval = np.finfo(dtype).dtype, complex(cval)
    parts = [filter(image.real, cval.real, real), filter(image.imag, cval.imag, real)]
    return (parts[0] + parts[1] * 1j).astype(dtype, copy=False)


def correlated(
    image: Array,
    weights: NDArray[Any],
    origins: list[int],
    mode: str,
    cval: Any,
    dtype: Type,
    axis: int | None = None,
) -> Array:
    """Weights and origins cover all axes. With an `axis` they are those of a 1D filter."""
    if weights.dtype.kind == "c":
        real, imaginary = (
            correlated(image, it, origins, mode, cval, dtype, axis)
            for it in (weights.real, weights.imag)
        )
        return real + imaginary * 1j

    def filter(part: Array, cval: float, dtype: Type) -> Any:
        if dtype.kind != "f":
            is_line = axis is not None
            return internal.truncated_correlation(
                part, weights, origins, mode, cval, dtype, is_line
            )
        part = widened(part, dtype)
        if axis is None:
            return ops.correlate(part, weights, None, mode, cval, origins)
        return ops.correlate1d(part, weights.ravel(), axis, None, mode, cval, origins[axis])

    weights, mode = weights.astype(np.float64, copy=False), one_mode(mode)
    return by_parts(image, cval, dtype, filter)


def along(
    image: Array, weights: Any, axis: int, mode: str, cval: Any, dtype: Type, origin: int = 0
) -> Array:
    """Correlates with 1D weights."""
    shape, origins = [1] * image.ndim, [0] * image.ndim
    shape[axis], origins[axis] = -1, origin
    return correlated(image, np.reshape(weights, shape), origins, mode, cval, dtype, axis)


def in_turn(image: Array, lines: list[tuple[int, Any, str]], cval: Any, dtype: Type) -> Array:
    """Correlates along each axis with its weights and mode, and converts after each."""
    for axis, weights, mode in lines:
        image = along(image, weights, axis, mode, cval, dtype)
    return image if lines else image.astype(dtype)
