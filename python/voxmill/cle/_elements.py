"""clEsperanto's element types, and conversions that saturate."""

from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _native
from .._errors import BadTypeError

# What Rust has for this package alone. Each takes all of its arguments by position.
rust: Any = SimpleNamespace(**{it.name: it for it in _native.internal_operations()})

FLOAT, MASK, LABELS = np.dtype("float32"), np.dtype("uint8"), np.dtype("uint32")
_STAND_INS = {"bool": "uint8", "int64": "int32", "uint64": "uint32"}


def supported(dtype: DTypeLike) -> np.dtype[Any]:
    """The type that holds such elements: one of at most 32 bits, and uint8 for bool."""
    return _holder(np.dtype(dtype))


@cache
def _holder(given: np.dtype[Any]) -> np.dtype[Any]:
    if given.kind not in "biuf":
        raise BadTypeError(f"the type is {given}, and must be bool, an integer or a real")
    return FLOAT if given.kind == "f" else np.dtype(_STAND_INS.get(given.name, given.name))


def promoted(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    common = np.result_type(*dtypes)
    return FLOAT if common.itemsize == 8 else common


def total_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type of a sum or a product."""
    return np.dtype(f"{dtype.kind}4")


def traced(array: _native.Array) -> Any:
    """A stand-in with which pointwise operations become one pass."""
    return _native.trace([array])[0]


def real(value: Any) -> Any:
    """An array, a formula or a number as float32."""
    is_array = isinstance(value, _native.Array | _native.Formula)
    return _as_formula(value).astype(FLOAT) if is_array else float(value)


def wide(value: Any) -> Any:
    """An array, a formula or a number in a type where sums do not wrap."""
    is_array = isinstance(value, _native.Array | _native.Formula)
    return rust.widened(_as_formula(value)) if is_array else value


def converted(value: Any, dtype: np.dtype[Any]) -> _native.Array:
    """A new array from an array or a formula, clamped to the type's range and truncated."""
    return _native.run_formula(rust.saturated(_as_formula(value), dtype), None)


def store(target: _native.Array, value: Any) -> None:
    """Fills an array or a view with a number, an array or a formula, converted likewise."""
    if isinstance(value, _native.Array | _native.Formula):
        is_ready = isinstance(value, _native.Array) and value.dtype == target.dtype
        target[...] = value if is_ready else converted(value, target.dtype)  # type: ignore[assignment]
    else:
        target.fill(held(value, target.dtype))


def held(number: float, dtype: np.dtype[Any]) -> float:
    """The number as an element of that type holds it."""
    if dtype.kind == "f":
        return float(number)
    limits = np.iinfo(dtype)
    return 0 if number != number else int(min(max(number, limits.min), limits.max))


def _as_formula(value: Any) -> Any:
    return traced(value) if isinstance(value, _native.Array) else value
