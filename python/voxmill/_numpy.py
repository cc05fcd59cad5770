"""NumPy's protocols, through which its own functions run on an Array's device."""

import contextlib
import functools
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from . import _operations as ops
from ._errors import BadTypeError
from ._methods import method
from ._native import Array, Formula, asarray

# The operations that ufuncs' methods stand for.
_FOLDS = {
    ("add", "reduce"): "sum",
    ("multiply", "reduce"): "prod",
    ("minimum", "reduce"): "min",
    ("maximum", "reduce"): "max",
    ("logical_and", "reduce"): "all",
    ("logical_or", "reduce"): "any",
    ("add", "accumulate"): "cumsum",
}

# NumPy's functions that mean the same here. Its `correlate` and `convolve` do not, and libraries
# use the `_like` forms to get host memory for their compiled code.
_SAME = """all angle any argmax argmin astype broadcast_to clip concatenate cumsum expand_dims
flatnonzero flip histogram isclose max mean median min moveaxis nan_to_num nonzero pad percentile
prod ravel reshape roll round sort squeeze stack std sum swapaxes take transpose unique var"""
_OTHER_NAMES = {"amax": "max", "amin": "min", "around": "round"}


@functools.wraps(ops.where)
def where(condition: Any, *choices: Any, **options: Any) -> Any:
    return (
        ops.where(condition, *choices, **options) if choices or options else ops.nonzero(condition)
    )


_FUNCTIONS: dict[Any, Callable[..., Any]] = {np.where: where} | {
    getattr(np, theirs): getattr(ops, ours)
    for theirs, ours in ({name: name for name in _SAME.split()} | _OTHER_NAMES).items()
    if hasattr(np, theirs)
}


@method
def __array_function__(
    self: Array,
    function: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    """Runs voxmill's function if it has one that takes the call, and otherwise NumPy's own."""
    if function in _FUNCTIONS and all(kind in (Array, np.ndarray) for kind in types):
        with contextlib.suppress(TypeError, ValueError):
            return _FUNCTIONS[function](*arguments, **options)
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    numpys_own = functools.partial(np.empty(0).__array_function__, function, ())
    # Much of NumPy needs no elements, as `shape`, or fetches them itself.
    with contextlib.suppress(TypeError, ValueError, AttributeError):
        return numpys_own(arguments, options)
    return numpys_own(_on_host(arguments), {key: _on_host(it) for key, it in options.items()})


@method
def __array_ufunc__(self: Array, ufunc: np.ufunc, how: str, *inputs: Any, **options: Any) -> Any:
    """Runs the operation of the ufunc's name."""
    outs = options.pop("out", ())
    if any(map(_has_own_ufuncs, (*inputs, *outs))):
        return NotImplemented
    name = ufunc.__name__ if how == "__call__" else _FOLDS.get((ufunc.__name__, how), "")
    if name not in ops.__all__:
        called = ufunc.__name__ + ("" if how == "__call__" else f".{how}")
        raise BadTypeError(
            f"voxmill has no {called}: to run it on the host, give it the array's .numpy()"
        )
    operation, out = getattr(ops, name), outs[0] if outs else None
    if how != "__call__":
        if options.get("where") is True:
            del options["where"]
        given = {key: value for key, value in options.items() if value is not None}
        return operation(*inputs, **given | {"axis": options.get("axis", 0), "out": out})
    if isinstance(out, np.ndarray) and any(out is operand for operand in inputs):
        # `ndarray += a` is the host's own work, and needs only `a` to travel.
        options = {key: _on_host(value) for key, value in options.items()}
        return ufunc(*map(_on_host, inputs), out=out, **options)
    return _called(ufunc, operation, self.device, inputs, out, **options)


def _has_own_ufuncs(value: Any) -> bool:
    return hasattr(value, "__array_ufunc__") and not isinstance(value, Array | np.ndarray)


def _on_host(value: Any) -> Any:
    """Copies of any Arrays in `value`. They are read-only, since a write to one would be lost."""
    if type(value) in (list, tuple):
        return type(value)(map(_on_host, value))
    if isinstance(value, Array):
        value = value.numpy()
        value.flags.writeable = False
    return value


def _called(
    ufunc: np.ufunc,
    operation: Callable[..., Array],
    device: Any,
    inputs: tuple[Any, ...],
    out: Any,
    *,
    dtype: Any = None,
    casting: Any = "same_kind",
    where: Any = True,
    **others: Any,
) -> Any:
    def ensure_castable(source: Any, target: Any, what: str) -> None:
        if not np.can_cast(source, target, casting):
            raise BadTypeError(
                f"{ufunc.__name__}: {what} cannot go from {source} to {np.dtype(target)} "
                f"with casting={casting!r}"
            )

    def converted(operand: Any) -> Any:
        if not isinstance(operand, Array | np.ndarray):
            operand = np.asarray(operand, np.result_type(np.asarray(operand).item(), dtype))
        ensure_castable(operand.dtype, dtype, "an operand")
        return asarray(operand, dtype, device=device)

    if unknown := others.keys() - {"order", "subok"}:
        raise BadTypeError(f"{ufunc.__name__}: voxmill takes no {', '.join(sorted(unknown))}")
    # NumPy passes its scalars to comparisons as arrays, which would count as float64 ones.
    operands = [it[()] if isinstance(it, np.ndarray) and not it.ndim else it for it in inputs]
    is_test = all(types.endswith(("?", "O")) for types in ufunc.types)
    if dtype is not None and not is_test:
        operands = [
            converted(np.asarray(it) if isinstance(it, list | tuple) else it) for it in operands
        ]
    with device:
        result = operation(*operands)
    if dtype is not None and result.dtype != dtype:
        raise BadTypeError(f"{ufunc.__name__}: dtype is {dtype}, and must be {result.dtype}")
    if out is None:
        return result

    ensure_castable(result.dtype, out.dtype, "the result")
    result = ops.broadcast_to(result, out.shape)
    if isinstance(out, np.ndarray):
        np.copyto(out, result.numpy(), casting, _on_host(where))
    else:
        out[...] = result if where is True else ops.where(where, result.astype(out.dtype), out)
    return out


def _fused_ufunc(self: Formula, ufunc: np.ufunc, how: str, *inputs: Any, **options: Any) -> Any:
    if how != "__call__" or options or ufunc.__name__ not in ops.__all__:
        raise BadTypeError(f"this use of numpy.{ufunc.__name__} cannot be fused")
    return getattr(ops, ufunc.__name__)(*inputs)


def _fused_function(
    self: Formula,
    function: Callable[..., Any],
    _types: Collection[type],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    if function in (np.real, np.imag):
        return getattr(self, function.__name__)
    if function not in _FUNCTIONS:
        raise BadTypeError(f"numpy.{function.__name__} cannot be fused")
    return _FUNCTIONS[function](*arguments, **options)


setattr(Formula, "__array_ufunc__", _fused_ufunc)  # noqa: B010
setattr(Formula, "__array_function__", _fused_function)  # noqa: B010
