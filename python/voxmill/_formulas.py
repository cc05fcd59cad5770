"""Pointwise formulas that run as one pass, on any device."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from numpy.typing import ArrayLike

from ._errors import BadTypeError
from ._native import Array, Formula, parse_formula, run_formula, trace

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def evaluate(
    expression: str,
    variables: Mapping[str, ArrayLike] | None = None,
    /,
    *,
    out: Array | None = None,
    **named: ArrayLike,
) -> Array:
    """Compute a formula such as "sqrt(a*a + b*b)" in one pass.

    It has Python's syntax, NumPy's broadcasting and types, and voxmill's pointwise functions. Its
    names take arrays or numbers from `variables` and from keywords.
    """
    if out is not None and not isinstance(out, Array):
        raise BadTypeError(f"evaluate: out must be a voxmill Array, not {type(out).__name__}")
    result = run_formula(parse_formula(expression, {**(variables or {}), **named}), out)
    return result if out is None else out


def fuse(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Make a function of arrays and numbers run as one pass for each array that it returns.

    It may use operators, `astype`, and voxmill's pointwise functions or NumPy's of the same names.
    """

    @functools.wraps(function)
    def fused(*arguments: _Parameters.args, **named: _Parameters.kwargs) -> Any:
        given = [*arguments, *named.values()]
        traced = trace(given)
        call: Callable[..., Any] = function
        count = len(arguments)
        result = call(*traced[:count], **dict(zip(named, traced[count:], strict=True)))
        is_inside_another = any(isinstance(value, Formula) for value in given)
        return result if is_inside_another else _computed(result)

    return fused


def _computed(result: Any) -> Any:
    if isinstance(result, tuple | list):
        return (tuple if isinstance(result, tuple) else list)(map(_computed, result))
    return run_formula(result, None) if isinstance(result, Formula) else result
