"""Operators and NumPy's ufuncs on an `Array`, each as one pass."""

import operator
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _operations as ops
from ._array import Array, method, pushed
from ._declaring import delivered
from ._elements import FLOAT, MASK, promoted, real, rust, traced, wide
from ._reductions import running

_Rule = Callable[..., Any]


def exactly(function: _Rule) -> _Rule:
    return lambda *values: function(*map(wide, values))


def in_floats(function: _Rule) -> _Rule:
    return lambda *values: function(*map(real, values))


def product(first: Any, second: Any) -> Any:
    return rust.product(wide(first), wide(second))


_COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
_LOGICAL = ["logical_and", "logical_or", "logical_xor", "logical_not"]
# These keep integers, and None stands for their operands' common type. All others give floats.
_UFUNCS: dict[str, tuple[_Rule, np.dtype[Any] | None]] = {
    **{name: (getattr(ops, name), MASK) for name in _COMPARISONS + _LOGICAL},
    **{f"bitwise_{it}": (getattr(ops, f"logical_{it}"), MASK) for it in ("and", "or", "xor")},
    "invert": (ops.logical_not, MASK),
    **{
        name: (exactly(getattr(ops, name)), None)
        for name in [
            "add",
            "subtract",
            "maximum",
            "minimum",
            "absolute",
            "sign",
            "floor",
            "ceil",
            "trunc",
        ]
    },
    "multiply": (product, None),
}
_OPERATORS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "power",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
}


def _is_operand(value: Any) -> bool:
    return isinstance(value, int | float | list | tuple) or hasattr(value, "__array__")


def applied(name: str, operands: tuple[Any, ...], out: Any = None) -> Any:
    """NumPy's ufunc of that name, with clEsperanto's types."""
    known = getattr(ops, name, None)
    if (name not in _UFUNCS and known is None) or not all(map(_is_operand, operands)):
        return NotImplemented
    rule, dtype = _UFUNCS.get(name) or (in_floats(getattr(ops, name)), FLOAT)
    device = next(it.device for it in (*operands, out) if isinstance(it, Array))
    values = [
        it
        if isinstance(it, Array)
        else np.asarray(it).item()
        if np.ndim(it) == 0
        else pushed(it, device=device)
        for it in operands
    ]
    arrays = [it for it in values if isinstance(it, Array)]
    if not arrays:
        values[0] = pushed(np.broadcast_to(values[0], out.shape), device=device)
    elif dtype is None:
        dtype = promoted(*(it.dtype for it in arrays)) if len(arrays) == len(values) else FLOAT
    result = rule(*(traced(it._voxmill_array) if isinstance(it, Array) else it for it in values))
    # Only here, with a number and an integer output, does clEsperanto round.
    is_fractional = name not in _UFUNCS or any(isinstance(it, float) for it in values)
    if is_fractional and len(arrays) < len(values) and out is not None and out.dtype.kind != "f":
        result = ops.rint(result)
    return delivered(result, dtype, out)


def _add_operator(symbol: str, name: str) -> None:
    def reflected(x1: Array, x2: Any) -> Any:
        return applied(name, (x2, x1))

    def in_place(x1: Array, x2: Any) -> Any:
        return applied(name, (x1, x2), x1)

    setattr(Array, f"__r{symbol}__", reflected)
    setattr(Array, f"__i{symbol}__", in_place)
    _add_binary(symbol, name)


def _add_binary(symbol: str, name: str) -> None:
    setattr(Array, f"__{symbol}__", lambda x1, x2: applied(name, (x1, x2)))


def _add_unary(symbol: str, name: str) -> None:
    setattr(Array, f"__{symbol}__", lambda x1: applied(name, (x1,)))


for _symbol, _name in _OPERATORS.items():
    _add_operator(_symbol, _name)
for _symbol, _name in zip(["eq", "ne", "lt", "le", "gt", "ge"], _COMPARISONS, strict=True):
    _add_binary(_symbol, _name)
for _symbol, _name in {
    "abs": "absolute",
    "neg": "negative",
    "pos": "positive",
    "invert": "invert",
}.items():
    _add_unary(_symbol, _name)


def _add_earlier_division(prefix: str) -> None:
    def divide(x1: Array, x2: Any) -> Any:
        warnings.warn(f"__{prefix}div__ is now __{prefix}truediv__", DeprecationWarning, 2)
        return getattr(x1, f"__{prefix}truediv__")(x2)

    setattr(Array, f"__{prefix}div__", divide)


for _prefix in ("", "r", "i"):
    _add_earlier_division(_prefix)

_FOLDS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
_FOLDS |= {"logical_and": "all", "logical_or": "any"}


@method
def __array_ufunc__(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    out, *_ = kwargs.pop("out", (None,))
    result = _ufunc(ufunc.__name__, method, inputs, out, kwargs)
    return result if out is None or result is NotImplemented else out


def _ufunc(
    name: str, method: str, inputs: tuple[Any, ...], out: Any, kwargs: dict[str, Any]
) -> Any:
    if method == "__call__" and not kwargs:
        return applied("absolute" if name == "fabs" else name, inputs, out)
    if method == "reduce" and name in _FOLDS:
        options = {"axis": 0} | {
            key: it for key, it in kwargs.items() if it is not None or key == "axis"
        }
        return operator.methodcaller(_FOLDS[name], out=out, **options)(pushed(inputs[0]))
    if method == "accumulate" and name in _FOLDS and not name.startswith("logical"):
        array = pushed(inputs[0])._voxmill_array
        return delivered(running(array, kwargs.get("axis", 0), _FOLDS[name]), None, out)
    return NotImplemented


@method
def clip(self: Array, min: Any = None, max: Any = None, out: Any = None) -> Any:
    bounds = [
        it if it is None or np.ndim(it) == 0 else pushed(it, device=self.device)
        for it in (min, max)
    ]
    return delivered(ops.clip(wide(self._voxmill_array), *bounds), self.dtype, out)


@method
def round(self: Array, out: Any = None) -> Any:
    """Halves go away from zero."""
    if isinstance(out, int):
        raise TypeError("round takes no decimals")
    return delivered(rust.round_half_away(wide(self._voxmill_array)), self.dtype, out)
