"""Giving a function of voxmill arrays the form of a clEsperanto operation."""

import inspect
from collections.abc import Callable, Mapping
from inspect import Parameter
from operator import itemgetter
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .. import _native
from .._errors import BadTypeError, BadValueError
from ._array import Array, pushed
from ._devices import Device, finish_if_asked
from ._elements import converted, promoted, store, supported

Image: TypeAlias = _native.Array
# Declares the three parameters `name_x`, `name_y` and `name_z`, whose values come as (z, y, x).
Triple: TypeAlias = Any
Operation: TypeAlias = Callable[..., Any]
_Function = TypeVar("_Function", bound=Operation)
_ResultType: TypeAlias = np.dtype[Any] | Callable[..., np.dtype[Any]] | None

OPERATIONS: dict[str, Operation] = {}
_IMAGE = np.ndarray | Array


def same(first: np.dtype[Any], *_: np.dtype[Any]) -> np.dtype[Any]:
    return first


common = promoted


def last(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    return dtypes[-1]


def operation(
    result: _ResultType = same,
    name: str | None = None,
    *,
    out: str | None = "output_image",
    doc: str | None = None,
    is_view: bool = False,
    into: dict[str, Operation] = OPERATIONS,
) -> Callable[[_Function], _Function]:
    """Registers a function, which stays as it is, as an operation.

    The operation pushes the parameters that are an `Image`, and gets `out` after them unless the
    function has it, and `device` at the end. `result` is the type of a new output, or a function
    of the images' types, or None for the function's own. With `is_view`, the result is copied.
    """

    def register(function: _Function) -> _Function:
        own = list(inspect.signature(function).parameters.values())
        images = [it.name for it in own if it.annotation in (Image, Image | None)]
        parameters = [public for it in own for public in _public_forms(it, it.name in images)]
        if out and out not in images:
            place = (
                [it.name for it in parameters].index(images[-1].rstrip("_")) + 1 if images else 0
            )
            place = max(place, sum(it.default is it.empty for it in parameters))
            parameters.insert(place, _optional(out, _IMAGE))

        readers = {
            it.name: itemgetter(*(public.name for public in reversed(_public_forms(it, False))))
            for it in own
        }

        def call(given: dict[str, Any]) -> Any:
            values = {key: read(given) for key, read in readers.items()}
            arrays, device = {it: values[it] for it in images}, given["device"]
            if device is None and len(arrays) + bool(out and given[out] is not None) > 1:
                device = next((it.device for it in given.values() if isinstance(it, Array)), None)
            wrappers = {
                key: pushed(it, device=device) for key, it in arrays.items() if it is not None
            }
            value = function(**values | {key: it._voxmill_array for key, it in wrappers.items()})
            if not isinstance(value, _native.Array | _native.Formula):
                return value
            for key, wrapper in wrappers.items():
                if value is wrapper._voxmill_array and (key == out or not out):
                    return _written_back(wrapper, arrays[key])
            dtypes = [it.dtype for key, it in wrappers.items() if key != out]
            dtype = result(*dtypes) if callable(result) else result
            return delivered(value, dtype, given[out] if out else None, is_view)

        public = name or function.__name__.rstrip("_")
        parameters.append(_optional("device", Device))
        into[public] = _defined(public, doc or function.__doc__, parameters, call)
        return function

    return register


def variant(
    name: str,
    of: str,
    fixed: Mapping[str, Any] = {},
    *,
    renamed: Mapping[str, str] = {},
    defaults: Mapping[str, Any] = {},
    swapped: bool = False,
) -> None:
    """Registers another name for an operation, with some parameters fixed, renamed or given other
    defaults, and perhaps with the first two `swapped`."""
    target = OPERATIONS[of]
    kept = [it for it in inspect.signature(target).parameters.values() if it.name not in fixed]
    kept = [kept[1], kept[0], *kept[2:]] if swapped else kept
    parameters = [
        it.replace(name=renamed.get(it.name, it.name), default=defaults.get(it.name, it.default))
        for it in kept
    ]
    names = [(old.name, new.name) for old, new in zip(kept, parameters, strict=True)]

    def call(given: dict[str, Any]) -> Any:
        return target(**fixed, **{old: given[new] for old, new in names})

    settings = ", ".join(f"{key}={value!r}" for key, value in fixed.items())
    OPERATIONS[name] = _defined(name, f"`{of}`{settings and ' with '}{settings}.", parameters, call)


def delivered(value: Any, dtype: np.dtype[Any] | None, out: Any, is_view: bool = False) -> Array:
    """An array or a formula as a new `Array`, or in `out`, whose axes of length 1 may differ."""
    if out is not None and not isinstance(out, Array | _native.Array | np.ndarray):
        raise BadTypeError(f"the output must be an array, not {type(out).__name__}")
    dtype = supported(out.dtype if out is not None else dtype or value.dtype)
    is_ready = isinstance(value, _native.Array) and value.dtype == dtype and not is_view
    array = value if is_ready else converted(value, dtype)
    finish_if_asked(array.device)
    if out is None:
        return Array(array)
    if [it for it in out.shape if it != 1] != [it for it in array.shape if it != 1]:
        raise BadValueError(f"the output has shape {out.shape}, and must have {array.shape}")
    if isinstance(out, np.ndarray):
        return _written_back(Array(array.reshape(out.shape)), out)
    target = pushed(out)
    store(target._voxmill_array, array.reshape(out.shape).to(device=target._voxmill_array.device))
    return target


def _written_back(result: Array, given: Any) -> Array:
    if isinstance(given, np.ndarray):
        given[...] = result.get()
    return result


def _optional(name: str, annotation: Any) -> Parameter:
    return Parameter(
        name, Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=annotation | None
    )


def _public_forms(own: Parameter, is_image: bool) -> list[Parameter]:
    if own.annotation is not Triple:
        annotation = (
            (_IMAGE | None if own.default is None else _IMAGE) if is_image else own.annotation
        )
        return [own.replace(name=own.name.rstrip("_"), annotation=annotation)]
    defaults = own.default if isinstance(own.default, tuple) else (own.default,) * 3
    return [
        own.replace(name=f"{own.name}_{axis}", default=default, annotation=float)
        for axis, default in zip("xyz", reversed(defaults), strict=True)
    ]


def _defined(
    name: str, doc: str | None, parameters: list[Parameter], call: Callable[[dict[str, Any]], Any]
) -> Operation:
    signature = inspect.Signature(parameters)
    defaults = {it.name: it.default for it in parameters}
    required = {it.name for it in parameters if it.default is it.empty}

    def function(*arguments: Any, **named: Any) -> Any:
        given = dict(zip(defaults, arguments, strict=False), **named)
        # Binding takes a tenth of a short kernel's time, so it only serves to word the error.
        if (
            len(given) < len(arguments) + len(named)
            or not required <= given.keys() <= defaults.keys()
        ):
            signature.bind(*arguments, **named)
        return call(defaults | given)

    function.__name__ = function.__qualname__ = name
    function.__doc__, function.__module__ = doc, "voxmill.cle"
    function.__dict__["__signature__"] = signature
    return function


def for_axes(values: Triple, image: Image) -> tuple[Any, ...]:
    """The values for the axes that the image has."""
    return tuple(values[3 - image.ndim :])


def volume(image: Image) -> Image:
    """A view with three axes."""
    return image[(None,) * (3 - image.ndim)]


def trimmed(image: Image) -> Image:
    """A view without leading axes of length 1."""
    while image.ndim > 1 and image.shape[0] == 1:
        image = image[0]
    return image


def axis_of(number: int) -> int:
    """The axis of a volume that clEsperanto counts from x."""
    if number not in (0, 1, 2):
        raise BadValueError(f"the axis is {number}, and must be 0 (x), 1 (y) or 2 (z)")
    return 2 - number


def is_box(connectivity: str) -> bool:
    if connectivity not in ("box", "sphere"):
        raise BadValueError(f"connectivity is {connectivity!r}, and must be 'box' or 'sphere'")
    return connectivity == "box"


def for_image(kernel: Image, image: Image) -> Image:
    """A kernel with as many axes as the image."""
    kernel = trimmed(kernel)
    return kernel[(None,) * max(image.ndim - kernel.ndim, 0)]
