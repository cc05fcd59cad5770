"""`evaluate`: an expression in C's syntax as one pass in float32."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .. import _operations as ops
from .._errors import BadValueError
from ._arithmetic import rounded
from ._array import Array, pushed
from ._declaring import delivered
from ._elements import FLOAT, real
from ._pointwise import remainder

_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[fF]?|\w+|&&|\|\||[<>=!]=|\S")
# From the loosest binding on.
_LEVELS: list[dict[str, Any]] = [
    {"||": ops.logical_or},
    {"&&": ops.logical_and},
    {"==": ops.equal, "!=": ops.not_equal},
    {"<": ops.less, "<=": ops.less_equal, ">": ops.greater, ">=": ops.greater_equal},
    {"+": ops.add, "-": ops.subtract},
    {"*": ops.multiply, "/": ops.divide, "%": remainder},
]
_PREFIXES: dict[str, Callable[..., Any]] = {
    "-": ops.negative,
    "+": ops.positive,
    "!": ops.logical_not,
}
_FUNCTIONS: dict[str, Any] = {
    **{
        it: getattr(ops, it)
        for it in ["sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "hypot"]
    },
    **{
        it: getattr(ops, it)
        for it in [
            "sin",
            "cos",
            "tan",
            "sinh",
            "cosh",
            "tanh",
            "floor",
            "ceil",
            "trunc",
            "rint",
            "sign",
        ]
    },
    **{it: getattr(ops, it) for it in ("isnan", "isinf", "isfinite")},
    **{f"a{it}": getattr(ops, f"arc{it}") for it in ("sin", "cos", "tan", "tan2")},
    **dict.fromkeys(("abs", "fabs"), ops.absolute),
    **dict.fromkeys(("max", "fmax"), ops.maximum),
    **dict.fromkeys(("min", "fmin"), ops.minimum),
    **dict.fromkeys(("pow", "powr", "pown"), ops.power),
    "clamp": ops.clip,
    "exp10": lambda x: 10.0**x,
    "fmod": remainder,
    "round": rounded,
    "rsqrt": lambda x: 1 / ops.sqrt(x),
}
_CONSTANTS = {
    "M_PI": np.pi,
    "M_PI_F": np.pi,
    "M_E": np.e,
    "M_E_F": np.e,
    "INFINITY": np.inf,
    "NAN": np.nan,
}


def evaluate(expression: str, parameters: Mapping[str, Any]) -> Array:
    """Compute an expression such as "a > pow(b, 3) ? a : 0" for each pixel, as float32."""
    arrays = {name: pushed(it) for name, it in parameters.items() if np.ndim(it) > 0}
    if not arrays:
        raise BadValueError("evaluate needs at least one array among its parameters")
    values = {
        name: real(arrays[name]._voxmill_array if name in arrays else it)
        for name, it in parameters.items()
    }
    parser = _Parser(expression, _CONSTANTS | values, values[next(iter(arrays))])
    try:
        result = parser.choice()
    except RecursionError:
        raise BadValueError("the expression is nested too deeply") from None
    parser.expect("")
    return delivered(result, FLOAT, None)


class _Parser:
    def __init__(self, text: str, values: Mapping[str, Any], first: Any) -> None:
        self.text, self.values, self.first = text, values, first
        self.tokens = ["", *reversed(_TOKEN.findall(text))]

    def accept(self, token: str) -> bool:
        is_next = self.tokens[-1] == token
        if is_next and token:
            self.tokens.pop()
        return is_next

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise BadValueError(f"unexpected {self.tokens[-1] or 'end'!r} in {self.text!r}")

    def choice(self) -> Any:
        condition = self.binary(0)
        if not self.accept("?"):
            return condition
        chosen = self.choice()
        self.expect(":")
        return ops.where(condition, chosen, self.choice())

    def binary(self, level: int) -> Any:
        if level == len(_LEVELS):
            return self.term()
        value = self.binary(level + 1)
        while rule := _LEVELS[level].get(self.tokens[-1]):
            self.tokens.pop()
            value = real(rule(value, self.binary(level + 1)))
        return value

    def term(self) -> Any:
        if self.tokens[-3:] == [")", "float", "("]:
            del self.tokens[-3:]
        token = self.tokens.pop() if self.tokens[-1] else ""
        if token in _PREFIXES:
            return real(_PREFIXES[token](self.term()))
        if token == "(" or (token in _FUNCTIONS and self.accept("(")):
            arguments = [self.choice()]
            while token != "(" and self.accept(","):
                arguments.append(self.choice())
            self.expect(")")
            return arguments[0] if token == "(" else real(_FUNCTIONS[token](*arguments))
        if token not in self.values and not re.match(r"\.?\d", token):
            raise BadValueError(
                f"{token or 'the end'!r} is no number or parameter, in {self.text!r}"
            )
        value = self.values[token] if token in self.values else float(token.rstrip("fF"))
        # A number becomes a formula too, so that every operation has an array.
        return (
            ops.where(self.first == self.first, value, value) if isinstance(value, float) else value
        )
