"""Running users' own kernels."""

import functools
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import _native
from .._errors import DeviceError
from ._array import Array, pushed
from ._devices import Device, finish_if_asked, own_device

_Size = Sequence[int] | int


def execute(
    anchor: str | None = None,
    kernel_source: str = "",
    kernel_name: str = "",
    global_size: _Size = (1, 1, 1),
    local_size: _Size = (0, 0, 0),
    parameters: Mapping[str, Any] = {},
    constants: Mapping[str, Any] = {},
    device: Device | None = None,
) -> None:
    """Run a kernel in the CLIJ dialect, from its text or from a .cl file beside `anchor`."""
    kernel = _kernel(_text(anchor, kernel_source), kernel_name, tuple(constants.items()))
    _run(kernel, global_size, local_size, parameters, device)


def native_execute(
    anchor: str | None = None,
    kernel_source: str = "",
    kernel_name: str = "",
    global_size: _Size = (1, 1, 1),
    local_size: _Size = (0, 0, 0),
    parameters: Mapping[str, Any] = {},
    device: Device | None = None,
) -> None:
    """The same for plain OpenCL C."""
    _run(
        _kernel(_text(anchor, kernel_source), kernel_name, ()),
        global_size,
        local_size,
        parameters,
        device,
    )


def _text(anchor: str | None, source: str) -> str:
    if not str(source).endswith(".cl") or "\n" in str(source):
        return source
    beside = anchor or sys._getframe(2).f_globals.get("__file__")
    path = Path(beside).parent / source if beside else Path(source)
    return (path if anchor or path.exists() else Path(source)).read_text(encoding="utf-8")


@functools.lru_cache(64)
def _kernel(text: str, name: str, constants: tuple[tuple[str, Any], ...]) -> _native.Kernel:
    return _native.Kernel(text, name, dict(constants))


def _run(
    kernel: _native.Kernel,
    size: _Size,
    group: _Size,
    parameters: Mapping[str, Any],
    device: Device | None,
) -> None:
    """Arrays on the native device visit an OpenCL one."""
    own = own_device(
        device or next((it.device for it in parameters.values() if isinstance(it, Array)), None)
    )
    runner = next((it for it in (own, *_native.devices()) if it.is_opencl), None)
    if runner is None:
        raise DeviceError(
            "your own kernels need an OpenCL device: `voxmill devices` says why there is none"
        )
    arrays = {name: pushed(it, device=runner) for name, it in parameters.items() if np.ndim(it) > 0}
    sides, group_sides = ((1, 1, *np.ravel(it).tolist())[-3:] for it in (size, group))
    kernel(
        *(dict(parameters) | arrays).values(),
        global_size=sides,
        local_size=group_sides if all(group_sides) else None,
    )
    for name, array in arrays.items():
        if isinstance(given := parameters[name], Array) and given is not array:
            given.set(array)
    finish_if_asked(runner)
