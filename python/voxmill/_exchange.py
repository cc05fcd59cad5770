"""Arrays to and from other processes and libraries: pickling and DLPack."""

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _cuda  # noqa: F401
from ._errors import BadTypeError, ExchangeError
from ._methods import method
from ._native import Array, Device, asarray, cuda_capsule, cuda_ordinal, current_device, devices

if TYPE_CHECKING:
    from ._native import _Storage

# DLPack's names for host memory and for CUDA's.
_HOST = (1, 0)
_CUDA = 2
# Ordinary host memory, and that which CUDA or ROCm has pinned.
_READ_BY_NUMPY = (1, 3, 11)
_NEVER_SHARED = "a voxmill array never shares memory with another library, so it must be copied"


def _namesakes(name: str) -> list[Device]:
    return [device for device in devices() if device.name == name]


@method
def __reduce__(self: Array) -> tuple[Any, ...]:
    device = self.device
    place = (device.name, _namesakes(device.name).index(device)) if device.is_opencl else None
    return _unpickled, (self.numpy(), self.storage, place)


def _unpickled(elements: Any, storage: "_Storage", place: tuple[str, int] | None) -> Array:
    """Saved files hold this function's name and arguments, so they must stay as they are."""
    if place is None:
        return asarray(elements, device="cpu", storage=storage)
    found = _namesakes(place[0])[place[1] :]
    return asarray(elements, device=found[0] if found else current_device(), storage=storage)


@method
def __dlpack_device__(self: Array) -> tuple[int, int]:
    """The host, since that is where the exported copy lies unless `dl_device` asks for CUDA."""
    return _HOST


@method
def __dlpack__(
    self: Array,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A DLPack capsule with a copy of the elements in host memory, or in CUDA's if asked.

    The copy is complete on return, so no `stream` has to wait for it.
    """
    if copy is False:
        raise ExchangeError(_NEVER_SHARED)
    if dl_device is not None and tuple(dl_device) != _HOST:
        own = (_CUDA, cuda_ordinal(self))
        if tuple(dl_device) == own:
            return cuda_capsule(self, max_version is not None and max_version[0] >= 1)
        other = "" if own[1] is None else f", or the array's own GPU, {own}"
        raise ExchangeError(f"dl_device is {dl_device}, and must be the host, {_HOST}{other}")
    # NumPy before 2.1 knows none of these.
    options = {"stream": stream, "max_version": max_version, "copy": copy}
    return self.numpy().__dlpack__(**{key: it for key, it in options.items() if it is not None})


def from_dlpack(
    x: Any,
    /,
    *,
    device: Device | str | None = None,
    copy: bool | None = None,
    storage: "_Storage | None" = None,
) -> Array:
    """An Array with a copy of a PyTorch, CuPy, NumPy or other array that speaks DLPack.

    It goes to the current device unless told otherwise. An array on the same NVIDIA GPU is copied
    there. One on any other GPU travels through the host, which needs NumPy 2.2.
    """
    if isinstance(x, Array):
        array = asarray(x, device=device, storage=storage)
        if copy is False and array is not x:
            raise ExchangeError("the array must be copied to reach that device or storage")
        return array.copy() if copy and array is x else array
    if not hasattr(x, "__dlpack__"):
        raise BadTypeError(f"from_dlpack: {type(x).__name__} has no __dlpack__: use asarray")
    if copy is False:
        raise ExchangeError(_NEVER_SHARED)
    is_on_host = x.__dlpack_device__()[0] in _READ_BY_NUMPY
    return asarray(np.from_dlpack(x) if is_on_host else x, device=device, storage=storage)
