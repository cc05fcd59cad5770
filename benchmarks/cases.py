"""Each call to be timed, as functions of no arguments for voxmill and for its peers."""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import calls
import voxmill as vm
from calls.call import Call, Samples
from voxmill._native import operations

FRAME = (520, 696)
# Sides are prime or have a large prime factor. The native plane has ten times the frame's pixels.
LARGE = {True: [(5003, 6007), (117, 509, 515)], False: [(1801, 2011), (59, 251, 245)]}
ON_GPU = {"numpy": "cupy", "scipy": "cupyx.scipy", "skimage": "cucim.skimage"}

Side = tuple[Callable[[], Any], Callable[[], None]]  # A call, and how to wait for it.
samples_for = cache(Samples)


@dataclass
class Case:
    family: str
    name: str
    variant: str
    shape: tuple[int, ...]
    # By library, voxmill first. A missing peer raises ImportError or AttributeError.
    sides: dict[str, Callable[[], Side]]
    is_instant: bool = False


def _peer(module: str, name: str, is_gpu: bool) -> tuple[Any, Any, Callable[[], None]]:
    """A peer's function, how it gets its arrays, and how to wait for it."""
    if not is_gpu:
        return getattr(import_module(module), name), np.asarray, lambda: None
    cupy, (package, dot, rest) = import_module("cupy"), module.partition(".")
    function = getattr(import_module(ON_GPU[package] + dot + rest), name)
    return function, cupy.asarray, cupy.cuda.Device().synchronize


def _peer_name(module: str, is_gpu: bool) -> str:
    names = {"numpy": "NumPy", "scipy": "SciPy", "skimage": "scikit-image"}
    name = names[module.partition(".")[0]]
    return ("cuCIM" if name == "scikit-image" else "CuPy") if is_gpu else name


def _sides(call: Call, shape: tuple[int, ...], device: vm.Device) -> dict[str, Callable[[], Side]]:
    def own() -> Side:
        samples = samples_for(shape, vm.asarray)
        return partial(call.run, getattr(vm, call.name), samples), device.synchronize

    def peer() -> Side:
        function, put, wait = _peer(module, name or call.name, device.is_gpu)
        return partial(call.theirs or call.run, function, samples_for(shape, put)), wait

    def opencv() -> Side:
        samples = samples_for(shape, np.asarray)
        return partial(call.opencv, import_module("cv2"), samples), lambda: None

    sides = {"voxmill": own}
    if call.peer:
        module, _, name = call.peer.partition(":")
        sides[_peer_name(module, device.is_gpu)] = peer
    if call.opencv and len(shape) == 2 and not device.is_gpu:
        sides["OpenCV"] = opencv
    return sides


def _fewer(shape: tuple[int, ...], times: float) -> tuple[int, ...]:
    scale = times ** (1 / len(shape))
    return shape if times == 1 else tuple(max(math.ceil(it / scale), 17) | 1 for it in shape)


def of_operations(device: vm.Device, shrink: int) -> Iterator[Case]:
    families = {it.name: it.family for it in operations()}
    for call in calls.table():
        shapes = [_fewer(FRAME, shrink**2)]
        if not call.is_instant:
            shapes += [_fewer(it, call.fewer * shrink ** len(it)) for it in LARGE[device.is_gpu]]
        for shape in (it for it in shapes if len(it) in call.ndims):
            sides = _sides(call, shape, device)
            yield Case(families[call.name], call.name, call.variant, shape, sides, call.is_instant)


def of_drop_ins(device: vm.Device, shrink: int) -> Iterator[Case]:
    """The first call that the tests make of each function. Natively it gets NumPy arrays."""
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    tables, samples = import_module("drop_in").tables(), import_module("drop_in._calls").Samples
    samples = cache(samples)

    def side(call: Any, length: int, function: Any, put: Any, wait: Any) -> Side:
        put = np.array if put is np.asarray else put

        def run() -> Any:
            result = call.run(function, samples(length, call.dtypes[-1], put))
            return list(result) if hasattr(result, "__next__") else result

        return run, wait

    def own(module: str, call: Any, length: int) -> Side:
        function = getattr(import_module(f"voxmill.{module}"), call.name)
        put = vm.asarray if device.is_gpu else np.asarray
        return side(call, length, function, put, device.synchronize)

    def peer(module: str, call: Any, length: int) -> Side:
        return side(call, length, *_peer(module, call.name, device.is_gpu))

    for module, table in tables.items():
        original = "scipy.ndimage" if module == "ndimage" else module
        for name, call in sorted({it.name: it for it in table.CALLS[::-1]}.items()):
            if call.side:
                length = max(call.side // shrink // (1 if device.is_gpu else 2), 45)
                sides = {
                    "voxmill": partial(own, module, call, length),
                    _peer_name(original, device.is_gpu): partial(peer, original, call, length),
                }
                yield Case(module, name, "", (length, length + 7), sides)
