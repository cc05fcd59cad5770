"""The rows that NVIDIA's NPP has, called through ctypes on CuPy's arrays. NPP is 2D only."""

import ctypes
from collections.abc import Callable
from ctypes import Structure, byref, c_int, c_size_t, c_uint, c_void_p
from functools import cache, partial
from typing import Any

import numpy as np

from rows import Inputs, ball, rotation

REPLICATE = LINEAR = 2


class Pair(Structure):
    """A size or a point, x first."""

    _fields_ = (("x", c_int), ("y", c_int))


class Rectangle(Structure):
    _fields_ = (("start", Pair), ("size", Pair))


class StreamContext(Structure):
    _fields_ = (
        ("stream", c_void_p),
        *((name, c_int) for name in ("device", "processors", "threads", "block_threads")),
        ("shared_bytes", c_size_t),
        *((name, c_int) for name in ("major", "minor", "flags", "reserved")),
    )


@cache
def _library(name: str) -> Any:
    from cuda.pathfinder import load_nvidia_dynamic_lib

    return ctypes.CDLL(load_nvidia_dynamic_lib(name).abs_path)


def version() -> str:
    function = _library("nppc").nppGetLibVersion
    function.restype = ctypes.POINTER(c_int * 3)
    return ".".join(map(str, function().contents))


def calls(cupy: Any, data: Inputs) -> dict[str, Callable[[], Any]]:
    gpu = cupy.cuda.runtime.getDeviceProperties(0)
    limits = "multiProcessorCount maxThreadsPerMultiProcessor maxThreadsPerBlock sharedMemPerBlock"
    context = StreamContext(None, 0, *(gpu[it] for it in [*limits.split(), "major", "minor"]))
    size, origin = Pair(*data.a.shape[::-1]), Pair(0, 0)

    def run(library: str, name: str, *arguments: Any) -> None:
        raw = (c_void_p(it.data.ptr) if isinstance(it, cupy.ndarray) else it for it in arguments)
        if (status := getattr(_library(library), f"nppi{name}")(*raw, context)) < 0:
            raise RuntimeError(f"nppi{name} failed with {status}")

    def filtered(library: str, name: str, image: Any, *parameters: Any) -> Any:
        result, step = cupy.empty_like(image), image.strides[0]
        name += f"Border_{'32f' if image.dtype == np.float32 else '16u'}_C1R_Ctx"
        run(library, name, image, step, size, origin, result, step, size, *parameters, REPLICATE)
        return result

    def box(side: int) -> tuple[Pair, Pair]:
        return Pair(side, side), Pair(side // 2, side // 2)

    def gaussian(sigma: int) -> Callable[[], Any]:
        taps = np.exp(-((np.arange(-4 * sigma, 4 * sigma + 1) / sigma) ** 2) / 2)
        weights = cupy.asarray(taps / taps.sum(), np.float32)
        return partial(filtered, "nppif", "FilterGaussAdvanced", data.a, len(taps), weights)

    def median(side: int) -> Any:
        needed, name = c_uint(), "FilterMedianBorderGetBufferSize_16u_C1R_Ctx"
        run("nppif", name, size, box(side)[0], byref(needed), REPLICATE)
        scratch = cupy.empty(max(needed.value, 1), np.uint8)
        return filtered("nppif", "FilterMedian", data.u, *box(side), scratch)

    def rotated() -> Any:
        # NPP leaves alone the pixels that come from outside.
        result, step, whole = cupy.zeros_like(data.a), data.a.strides[0], Rectangle(origin, size)
        arguments = data.a, size, step, whole, result, step, whole, c_void_p(turn.ctypes.data)
        run("nppig", "WarpAffineBack_32f_C1R_Ctx", *arguments, LINEAR)
        return result

    def distances() -> Any:
        needed, result = c_size_t(), cupy.empty_like(data.a)
        _library("nppif").nppiDistanceTransformPBAGetBufferSize(size, byref(needed))
        source = data.m, data.m.strides[0], 0, 0, *(None, 0) * 3
        target = result, result.strides[0], size, cupy.empty(needed.value, np.uint8)
        run("nppif", "DistanceTransformPBA_8u32f_C1R_Ctx", *source, *target)
        return result

    turn = np.ascontiguousarray(rotation(data.a.shape)[[1, 0]][:, [1, 0, 2]])
    disk = cupy.asarray(ball(2, 5), np.uint8)
    return {
        "gauss2": gaussian(2),
        "gauss10": gaussian(10),
        "mean11": partial(filtered, "nppif", "FilterBox", data.a, *box(11)),
        "ball5": partial(filtered, "nppim", "Dilate", data.u, disk, *box(11)),
        "median3": partial(median, 3),
        "median5": partial(median, 5),
        "rotate": rotated,
        "edt": distances,
    }
