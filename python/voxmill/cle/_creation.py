"""Making arrays, and moving them between the host and a device."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _exchange, _native
from ._array import Array, pushed
from ._devices import Device, own_device
from ._elements import FLOAT, LABELS, supported

_Type = DTypeLike | None


def push(
    array: Any, dtype: _Type = None, mtype: str | None = None, device: Device | None = None
) -> Array:
    """Copy anything that NumPy takes to a device. Types get at most 32 bits, and bool is uint8."""
    return pushed(array, dtype, mtype, device)


def asarray(
    array: Any, dtype: _Type = None, mtype: str | None = None, device: Device | None = None
) -> Array:
    """The same as `push`."""
    return pushed(array, dtype, mtype, device)


def pull(array: Any) -> NDArray[Any]:
    """A NumPy array with an array's values."""
    return np.asarray(array)


def is_image(object: Any) -> bool:
    """Whether operations take this as an image."""
    return isinstance(object, list | tuple) or all(
        hasattr(object, it) for it in ("shape", "__len__", "__array__")
    )


def create(
    dim: Any, dtype: _Type = None, mtype: str | None = None, device: Device | None = None
) -> Array:
    """A new float32 array of a shape, or one of an array's shape and type, with any values."""
    if isinstance(dim, Array):
        return create(dim.shape, dtype or dim.dtype, mtype or dim.mtype, device or dim.device)
    if isinstance(dim, np.ndarray) and dim.ndim > 1:
        return create(dim.shape, dtype or dim.dtype, mtype, device)
    shape = dim if isinstance(dim, int) else tuple(map(int, dim))
    place: dict[str, Any] = {"device": own_device(device), "storage": mtype}
    return Array(_native.empty(shape, supported(dtype or FLOAT), **place))


def create_like(
    array: Any, dtype: _Type = None, mtype: str | None = None, device: Device | None = None
) -> Array:
    """A new float32 array of an array's shape."""
    return create(
        array if isinstance(array, Array) else np.shape(array), dtype or FLOAT, mtype, device
    )


def create_labels_like(array: Any, device: Device | None = None) -> Array:
    """A new uint32 array of an array's shape."""
    return create_like(array, LABELS, None, device)


def empty(
    shape: Any, dtype: _Type = None, *, mtype: str = "buffer", device: Device | None = None
) -> Array:
    """A new array whose values are unspecified."""
    return create(shape, dtype, mtype, device)


def full(
    shape: Any,
    fill_value: float,
    dtype: _Type = None,
    *,
    mtype: str = "buffer",
    device: Device | None = None,
) -> Array:
    """A new array of one value, by default of that value's type."""
    array = create(shape, dtype or np.asarray(fill_value).dtype, mtype, device)
    array.fill(fill_value)
    return array


def zeros(
    shape: Any, dtype: _Type = None, *, mtype: str = "buffer", device: Device | None = None
) -> Array:
    """A new array of 0."""
    return full(shape, 0.0, dtype, mtype=mtype, device=device)


def ones(
    shape: Any, dtype: _Type = None, *, mtype: str = "buffer", device: Device | None = None
) -> Array:
    """A new array of 1."""
    return full(shape, 1.0, dtype, mtype=mtype, device=device)


def empty_like(
    arr: Any, dtype: _Type = None, *, mtype: str = "buffer", device: Device | None = None
) -> Array:
    """A new array with another's shape and type."""
    return create_like(arr, dtype or getattr(arr, "dtype", None), mtype, device)


def full_like(
    arr: Any,
    fill_value: float,
    dtype: _Type = None,
    *,
    mtype: str = "buffer",
    device: Device | None = None,
) -> Array:
    """The same, of one value."""
    array = empty_like(arr, dtype, mtype=mtype, device=device)
    array.fill(fill_value)
    return array


def zeros_like(
    arr: Any, dtype: _Type = None, *, mtype: str = "buffer", device: Device | None = None
) -> Array:
    """The same, of 0."""
    return full_like(arr, 0, dtype, mtype=mtype, device=device)


def ones_like(
    arr: Any, dtype: _Type = None, *, mtype: str = "buffer", device: Device | None = None
) -> Array:
    """The same, of 1."""
    return full_like(arr, 1, dtype, mtype=mtype, device=device)


def from_array(
    arr: Any, dtype: _Type = None, *, mtype: str = "buffer", device: Device | None = None
) -> Array:
    """The same as `push`."""
    return pushed(arr, dtype, mtype, device)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1,
    dtype: _Type = None,
    *,
    mtype: str = "buffer",
    device: Device | None = None,
) -> Array:
    """Evenly spaced values, as NumPy's."""
    start, stop = (0, start) if stop is None else (start, stop)
    return pushed(_native.arange(start, stop, step, device="cpu"), dtype, mtype, own_device(device))


def linspace(
    start: float,
    stop: float,
    num: int = 50,
    endpoint: bool = True,
    dtype: _Type = None,
    *,
    mtype: str = "buffer",
    device: Device | None = None,
) -> Array:
    """So many evenly spaced values, as NumPy's."""
    steps = _native.arange(num, dtype="float64", device="cpu") / max(num - endpoint, 1)
    return pushed(steps * (stop - start) + start, dtype, mtype, own_device(device))


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: _Type = None,
    *,
    mtype: str = "buffer",
    device: Device | None = None,
) -> Array:
    """A matrix with 1 on a diagonal, as NumPy's."""
    rows, columns = (
        _native.arange(it, device=own_device(device)) for it in (N, N if M is None else M)
    )
    return pushed(rows[:, None] + k == columns, dtype or FLOAT, mtype)


def from_dlpack(object: Any, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """An array from any library that speaks DLPack. Only one of voxmill's shares its memory."""
    source = _native.asarray(object) if isinstance(object, Array) else object
    return Array(
        _exchange.from_dlpack(source, device=own_device(device) if device else None, copy=copy)
    )


def _from_dlpack(dltensor: Any, *, device: Device | None = None, copy: bool | None = None) -> Array:
    return from_dlpack(dltensor, device=device, copy=copy)


def _to_device(arr: Any, *args: Any, **kwargs: Any) -> Array:
    return from_array(arr, *args, **kwargs)


def _create(shape: Any, dtype: _Type, mtype: str, device: Device) -> Array:
    return create(shape, dtype, mtype, device)


_SHARED = [
    arange,
    empty,
    empty_like,
    eye,
    from_array,
    full,
    full_like,
    linspace,
    ones,
    ones_like,
    zeros,
    zeros_like,
]
FUNCTIONS = [
    *_SHARED,
    asarray,
    create,
    create_labels_like,
    create_like,
    from_dlpack,
    is_image,
    pull,
    push,
]

for _function in [*_SHARED, _from_dlpack, _to_device, _create]:
    setattr(Array, _function.__name__.lstrip("_"), staticmethod(_function))  # type: ignore[arg-type]
