"""`Array`: its properties, conversions, shapes and indexing."""

import math
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native
from .._errors import BadIndexError, BadTypeError, BadValueError, IntegerOverflowError
from ._devices import Device, own_device
from ._elements import FLOAT, MASK, converted, store, supported

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Array:
    """An image of 1 to 3 axes on a device.

    `Array(a)` wraps a voxmill array and `voxmill.asarray(b)` unwraps one, without a copy. Every
    voxmill operation takes it as it is.
    """

    __module__ = "voxmill.cle"
    __slots__ = ("__weakref__", "_voxmill_array")

    def __init__(self, array: _native.Array) -> None:
        if not isinstance(array, _native.Array):
            raise BadTypeError("Array wraps a voxmill array: use push for anything else")
        if array.ndim > 3:
            raise BadValueError(f"the shape is {array.shape}, and must have at most 3 axes")
        dtype = supported(array.dtype)
        array = array if array.dtype == dtype else converted(array, dtype)
        self._voxmill_array = array if array.ndim else array.reshape(1)

    if TYPE_CHECKING:
        # Other modules add the arithmetic, the reductions and the ways to create one.
        def __getattr__(self, name: str) -> Any: ...

    shape = property(lambda self: self._voxmill_array.shape)
    ndim = property(lambda self: self._voxmill_array.ndim)
    size = property(lambda self: self._voxmill_array.size)
    dtype = property(lambda self: self._voxmill_array.dtype)
    itemsize = property(lambda self: self._voxmill_array.itemsize)
    nbytes = property(lambda self: self._voxmill_array.nbytes)
    width = property(lambda self: self.shape[-1])
    height = property(lambda self: (1, *self.shape)[-2])
    depth = property(lambda self: (1, 1, *self.shape)[-3])
    device = property(lambda self: Device(self._voxmill_array.device))
    mtype = property(lambda self: "buffer" if self._voxmill_array.storage == "buffer" else "image")
    T = property(lambda self: Array(self._voxmill_array.T.copy()))
    real = property(lambda self: self)
    imag = property(lambda self: Array(filled_like(self._voxmill_array, 0, FLOAT)))

    @property
    def mT(self) -> "Array":
        """A copy with the last two axes swapped."""
        return Array(self._voxmill_array.swapaxes(-1, -2).copy())

    @property
    def flags(self) -> SimpleNamespace:
        is_line = sum(length > 1 for length in self.shape) <= 1
        return _Flags(c_contiguous=True, f_contiguous=is_line, writeable=True, owndata=True)

    def get(self, origin: Any = None, region: Any = None) -> NDArray[Any]:
        """A NumPy copy of the array, or of the box of the shape `region` at `origin`."""
        return self._box(origin, region).numpy()

    def set(self, arr: Any, origin: Any = None, region: Any = None) -> "Array":
        """Overwrite the array, or such a box, with as many values."""
        box = self._box(origin, region)
        values = arr if isinstance(arr, Array) else np.asanyarray(arr)
        if values.size != box.size:
            raise BadIndexError(f"{values.size} values do not fill the shape {box.shape}")
        _assign(box, ..., values.reshape(box.shape))
        return self

    def _box(self, origin: Any, region: Any) -> _native.Array:
        if origin is None and region is None:
            return self._voxmill_array
        starts = (0, 0, 0, *(() if origin is None else origin))[-self.ndim :]
        sides = self.shape if region is None else (1, 1, 1, *region)[-self.ndim :]
        ranges = [slice(start, start + side) for start, side in zip(starts, sides, strict=True)]
        if any(
            not 0 <= it.start <= it.stop <= end for it, end in zip(ranges, self.shape, strict=True)
        ):
            raise BadIndexError(f"the box {sides} at {starts} does not lie in {self.shape}")
        return self._voxmill_array[tuple(ranges)]

    def fill(self, value: float) -> None:
        store(self._voxmill_array, value)

    def astype(self, dtype: DTypeLike, casting: Any = "unsafe", copy: bool = True) -> "Array":
        """The values in another type, clamped to its range and truncated, whatever `casting`."""
        if np.dtype(dtype).kind not in "biuf":
            raise BadValueError(f"the type {np.dtype(dtype)} is not supported")
        target = supported(dtype)
        return (
            self
            if target == self.dtype and not copy
            else Array(converted(self._voxmill_array, target))
        )

    def copy(self, *args: Any, **kwargs: Any) -> "Array":
        """A copy; or, given another array, that one filled with these values."""
        target = args[0] if args else kwargs.get("dst")
        return target.set(self) if isinstance(target, Array) else Array(self._voxmill_array.copy())

    def reshape(self, *shape: Any) -> "Array":
        """The same memory in another shape."""
        return Array(self._voxmill_array.reshape(*shape))

    def ravel(self) -> "Array":
        return self.reshape(-1)

    def flatten(self) -> "Array":
        return self.copy().reshape(-1)

    def squeeze(self, axis: Any = None) -> "Array":
        squeezed = Array(self._voxmill_array.squeeze(axis))
        return self if squeezed.shape == self.shape else squeezed

    def item(self, *args: Any) -> Any:
        return self.get().item(*args)

    def tolist(self) -> Any:
        return self.get().tolist()

    def __getitem__(self, index: Any) -> Any:
        """A copy of a part, by NumPy's rules, or a number if that is one element."""
        part = self._voxmill_array[self._key(index)]
        return part.item() if part.size == 1 else Array(part.copy())

    def __setitem__(self, index: Any, value: Any) -> None:
        _assign(self._voxmill_array, self._key(index), value)

    def _key(self, index: Any) -> Any:
        """Comparisons give uint8, so an index of that type on a device is a mask."""

        def own(entry: Any) -> Any:
            if isinstance(entry, Array):
                return entry._voxmill_array != 0 if entry.dtype == MASK else entry._voxmill_array
            return list(entry) if isinstance(entry, tuple) else entry

        # A list with a list of positions for each axis names points.
        if isinstance(index, list) and len(index) == self.ndim > 1 and np.ndim(index[0]) == 1:
            index = tuple(index)
        return tuple(map(own, index)) if isinstance(index, tuple) else own(index)

    def __len__(self) -> int:
        return len(self._voxmill_array)

    def __iter__(self) -> Iterator[Any]:
        return (
            iter(self.tolist()) if self.ndim == 1 else (self[index] for index in range(len(self)))
        )

    def __bool__(self) -> bool:
        return bool(self._voxmill_array)

    def __float__(self) -> float:
        return float(self._only_element())

    def __int__(self) -> int:
        return int(self._only_element())

    def _only_element(self) -> float:
        if self.size != 1:
            raise BadTypeError(f"an array of {self.size} elements is not one number")
        return self._voxmill_array.item()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self._voxmill_array.__array__(dtype, copy)

    def __dlpack__(self, stream: Any = None, version: Any = (1, 0), **options: Any) -> Any:
        """A capsule with a copy on the host."""
        return self._voxmill_array.__dlpack__(stream=stream, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._voxmill_array.__dlpack_device__()

    def __reduce__(self) -> tuple[Any, ...]:
        return Array, (self._voxmill_array,)

    def __copy__(self) -> "Array":
        return self.copy()

    def __str__(self) -> str:
        return str(self._voxmill_array)

    def __repr__(self) -> str:
        values = np.array2string(self.get(), separator=", ", prefix="array(")
        return f"array({values}, dtype={self.dtype}, mtype={self.mtype})"

    def _repr_html_(self) -> str:
        picture: str | None = self._voxmill_array._repr_html_()  # type: ignore[attr-defined]
        return picture or f"<pre>{self!r}</pre>"


class _Flags(SimpleNamespace):
    def __getitem__(self, name: str) -> Any:
        return getattr(self, name.lower())


def method(function: _Function) -> _Function:
    """Makes a function a method of `Array`."""
    setattr(Array, function.__name__, function)
    return function


def filled_like(
    array: _native.Array, value: float, dtype: DTypeLike, shape: Any = None
) -> _native.Array:
    return _native.full(array.shape if shape is None else shape, value, dtype, device=array.device)


def _assign(target: _native.Array, key: Any, value: Any) -> None:
    if isinstance(value, Array | _native.Array):
        values = converted(_native.asarray(value, device=target.device), target.dtype)
    else:
        values = _native.asarray(np.asanyarray(value).astype(target.dtype), device=target.device)
    if values.size > 1:
        shape = target[key].shape
        if values.size == math.prod(shape):
            values = values.reshape(shape)
        elif values.ndim > len(shape) or any(
            it not in (1, side) for it, side in zip(values.shape[::-1], shape[::-1], strict=False)
        ):
            raise BadIndexError(f"values of shape {values.shape} do not fill the shape {shape}")
    target[key] = values


def pushed(
    array: Any, dtype: DTypeLike | None = None, mtype: Any = None, device: Any = None
) -> Array:
    """Anything as an `Array`, which is itself if it is already all that is asked for."""
    if isinstance(array, Array | _native.Array):
        given = array if isinstance(array, Array) else Array(array)
        given = given if dtype is None else given.astype(dtype, copy=False)
        if mtype is None and device is None:
            return given
        own = _native.asarray(given, device=device and own_device(device), storage=mtype)
        return given if own is given._voxmill_array else Array(own)
    host = np.asanyarray(array)
    target = supported(host.dtype if dtype is None else dtype)
    if dtype is None and host.dtype.kind in "iu" and host.itemsize == 8 and host.size:
        limits = np.iinfo(target)
        if host.min() < limits.min or host.max() > limits.max:
            raise IntegerOverflowError(f"the {host.dtype} values do not fit {target}")
    return Array(_native.asarray(host, target, device=own_device(device), storage=mtype))
