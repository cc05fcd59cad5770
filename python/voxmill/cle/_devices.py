"""Devices and backends, which are voxmill's own under clEsperanto's names."""

from dataclasses import dataclass

from .. import _native
from .._errors import BadValueError

_BACKENDS = ("opencl", "cuda", "metal")
_chosen_backend = [_BACKENDS[0]]
_waiting: set[_native.Device] = set()


@dataclass(frozen=True)
class Device:
    """Where arrays live and operations run."""

    _own: _native.Device

    @property
    def name(self) -> str:
        return self._own.name

    @property
    def index(self) -> int:
        return _native.devices().index(self._own)

    @property
    def type(self) -> str:
        return "OpenCL" if self._own.is_opencl else "native"

    @property
    def info(self) -> str:
        memory = f", {self._own.total_memory >> 20} MiB" if self._own.total_memory else ""
        return f"({self.type}) {self.name} ({self._own.driver}{memory})"

    def set_wait_to_finish(self, wait: bool, /) -> None:
        """Make each operation on this device return only when it is done."""
        (_waiting.add if wait else _waiting.discard)(self._own)

    def __repr__(self) -> str:
        return self.info


def own_device(device: Device | _native.Device | None) -> _native.Device:
    return device._own if isinstance(device, Device) else device or _native.current_device()


def finish_if_asked(device: _native.Device) -> None:
    if device in _waiting:
        device.synchronize()


def _of_type(device_type: str) -> list[_native.Device]:
    if device_type not in ("all", "gpu", "cpu"):
        raise BadValueError(f"device_type is {device_type!r}, and must be all, gpu or cpu")
    return [it for it in _native.devices() if device_type in ("all", "gpu" if it.is_gpu else "cpu")]


def get_device() -> Device:
    """The device for new arrays."""
    return Device(_native.current_device())


def select_device(device_id: str | int = "", device_type: str = "all") -> Device:
    """Choose a device by its number or a part of its name. If there is none, take the best."""
    candidates = _of_type(device_type) or _native.devices()
    if not isinstance(device_id, str | int):
        raise BadValueError(f"device_id is {device_id!r}, and must be a string or an integer")
    chosen = (
        it
        for number, it in enumerate(candidates)
        if device_id == number
        or (isinstance(device_id, str) and device_id.lower() in it.name.lower())
    )
    return Device(_native.use(next(chosen, candidates[0])))


def list_available_devices(device_type: str = "all") -> list[str]:
    """The devices' names, the best first."""
    return [device.name for device in _of_type(device_type)]


def available_device_names(device_type: str = "all") -> list[str]:
    """The earlier name of `list_available_devices`."""
    return list_available_devices(device_type)


def wait_for_kernel_to_finish(wait: bool = True, device: Device | None = None) -> None:
    """Make each operation return only when it is done, as timing needs."""
    Device(own_device(device)).set_wait_to_finish(wait)


def set_wait_for_kernel_finish(wait: bool = True) -> None:
    """The earlier name of `wait_for_kernel_to_finish`."""
    wait_for_kernel_to_finish(wait)


def info() -> None:
    """Print a line about each device."""
    for number, device in enumerate(_native.devices()):
        print(f"{number} - {Device(device)}")


def cl_info() -> None:
    """The earlier name of `info`."""
    info()


def list_available_backends() -> list[str]:
    """One backend serves every device."""
    return [_BACKENDS[0]]


def select_backend(name: str) -> None:
    """Accept any of clEsperanto's backends. The devices stay the same."""
    if name.lower() not in _BACKENDS:
        raise BadValueError(f"Unknown backend {name!r}: it must be one of {', '.join(_BACKENDS)}")
    _chosen_backend[0] = name.lower()


def get_backend_name() -> str:
    """The backend that was last selected."""
    return _chosen_backend[0]


FUNCTIONS = [
    available_device_names,
    cl_info,
    get_backend_name,
    get_device,
    info,
    list_available_backends,
    list_available_devices,
    select_backend,
    select_device,
    set_wait_for_kernel_finish,
    wait_for_kernel_to_finish,
]
