"""What `voxmill.ndimage` and `voxmill.skimage` share: where arrays go, and in which types."""

import functools
import inspect
from collections.abc import Callable, Iterator
from importlib import import_module
from types import GeneratorType, SimpleNamespace
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._errors import MissingExtraError
from ._native import (
    Array,
    Device,
    asarray,
    borrowed,
    current_device,
    devices,
    internal_operations,
    released,
)

_Parameters = ParamSpec("_Parameters")
_Function = TypeVar("_Function", bound=Callable[..., Any])

# The operations that only these layers call. They take all their arguments by position.
internal: Any = SimpleNamespace(**{it.name: it for it in internal_operations()})


class _Deprecated:
    def __repr__(self) -> str:
        return "<DEPRECATED>"


# The default of a parameter that scikit-image has replaced by another.
DEPRECATED: Any = _Deprecated()


def plainly_signed(function: _Function) -> _Function:
    """Shows a function's signature as the original's is, without annotations."""
    signature = inspect.signature(function)
    parameters = [it.replace(annotation=it.empty) for it in signature.parameters.values()]
    vars(function)["__signature__"] = inspect.Signature(parameters)
    return function


def adapted(function: Callable[_Parameters, Any]) -> Callable[_Parameters, Any]:
    """Runs a function on the device of its Arrays. If it is given none, it returns none."""

    @functools.wraps(function)
    def call(*arguments: _Parameters.args, **named: _Parameters.kwargs) -> Any:
        given = list(_arrays_among([*arguments, *named.values()]))
        own = next((it.device for it in given if isinstance(it, Array)), None)
        with own or _device_for(given):
            result = function(*arguments, **named)
        return result if own else fetched(result, released)

    return plainly_signed(call)


def _arrays_among(values: list[Any]) -> Iterator[Any]:
    for value in values:
        for item in value[:8] if type(value) in (list, tuple) else [value]:
            if isinstance(item, Array | np.ndarray):
                yield item


def _device_for(arrays: list[NDArray[Any]]) -> Device:
    """The current one, unless the result needs float64 and only the native device has it."""
    device = current_device()
    if device.has_float64 or (arrays and arrays[0].dtype in (np.float32, np.complex64, np.bool_)):
        return device
    return next(it for it in devices() if not it.is_opencl)


def fetched(result: Any, fetch: Callable[[Array], Any] = Array.numpy) -> Any:
    """A result with NumPy arrays in place of its Arrays."""
    if isinstance(result, Array):
        return fetch(result)
    if type(result) in (tuple, list):
        return type(result)(fetched(it, fetch) for it in result)
    if type(result) is dict:
        return {key: fetched(value, fetch) for key, value in result.items()}
    # A generator may go on from what it has given, which is therefore copied.
    return (fetched(it) for it in result) if isinstance(result, GeneratorType) else result


def on_device(image: Any, dtype: DTypeLike | None = None) -> Array:
    """Anything that NumPy takes as an array, in the type that NumPy gives it or else `dtype`.

    The native device reads a NumPy array where it is, and copies it before any write.
    """
    if not isinstance(image, Array):
        host = np.asarray(image)
        is_usual = host.dtype.kind in "biu" or host.dtype.char in "efdFD"
        image = borrowed(host) if is_usual else asarray(host, supported(dtype or host.dtype))
    return asarray(image) if dtype is None else asarray(image, supported(dtype))


def on_host(values: Any, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """A small array, such as a footprint or a table, for NumPy."""
    return np.asarray(values.numpy() if isinstance(values, Array) else values, dtype)


def dtype_of(image: Any) -> np.dtype[Any]:
    """Its own type, which may be one that no device has."""
    return image.dtype if isinstance(image, Array) else np.asarray(image).dtype


def supported(dtype: DTypeLike) -> np.dtype[Any]:
    """The type, or the nearest that the current device has."""
    dtype = np.dtype(dtype)
    if dtype.kind not in "fc":
        return dtype
    is_wide = dtype.itemsize > (4 if dtype.kind == "f" else 8) and current_device().has_float64
    return np.dtype({"f": "fd", "c": "FD"}[dtype.kind][is_wide])


def float_type(*images: Any) -> np.dtype[Any]:
    """What scikit-image computes in: float64 or complex128, unless all are narrow floats."""
    dtypes = [dtype_of(it) for it in images]
    return supported(np.result_type(*(it if it.kind in "fc" else np.float64 for it in dtypes)))


def as_float(image: Any, preserve_range: bool = False, dtype: DTypeLike | None = None) -> Array:
    """In that type, with integers scaled to end at 1. It may be the image itself."""
    pixels, dtype = on_device(image), float_type(image) if dtype is None else supported(dtype)
    if preserve_range or pixels.dtype.kind in "fc":
        return pixels.astype(dtype, copy=False)
    scaled: Array = internal.unit_scaled(pixels, dtype)
    return scaled


def delivered(result: Array, out: Any) -> Any:
    """The result, or `out` with the result converted into it as `astype` would."""
    if out is None:
        return result
    if not isinstance(out, np.ndarray):
        out[...] = result.astype(out.dtype, copy=False)
    elif (out.dtype, out.shape) == (result.dtype, result.shape) and out.flags.c_contiguous:
        # Natively the result may be the input's own memory, which `out` may overlap.
        (result if result.device.is_opencl else result.copy()).numpy(out=out)
    else:
        out[...] = result.numpy()
    return out


def handed_over(module: str, name: str, *arguments: Any, **named: Any) -> Any:
    """Calls SciPy's or scikit-image's own function, for one that calls back into Python."""
    try:
        function = getattr(import_module(module), name)
    except ImportError:
        package = "SciPy" if module.startswith("scipy") else "scikit-image"
        raise MissingExtraError(
            f"{name} calls back into Python, for which it needs {package}"
        ) from None
    given = [*arguments, *named.values()]
    hosted = [fetched(it) if isinstance(it, Array) else it for it in given]
    count = len(arguments)
    result = function(*hosted[:count], **dict(zip(named, hosted[count:], strict=True)))
    for array, copy in zip(given, hosted, strict=True):
        if isinstance(array, Array) and copy is result:
            array[...] = result
            return array
    has_array = any(isinstance(it, Array) for it in given)
    return on_device(result) if has_array and isinstance(result, np.ndarray) else result
