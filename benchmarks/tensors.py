"""Time arrays on their way to and from PyTorch and CuPy, on an NVIDIA GPU.

Each time includes waiting for both sides. The exit status is 1 if a contiguous array of 256 MiB
takes more than 1 ms, by more than a tenth.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cupy
import torch

import voxmill as vm
from harness import milliseconds, parser_with_device

TARGET_SHAPE, TARGET_MS = (8192, 8192), 1.0
SHAPES = [(520, 696), TARGET_SHAPE]


def passages(shape: tuple[int, ...]) -> Iterator[tuple[str, bool, Callable[[], Any]]]:
    """Each way's name, whether the target holds for it, and its call."""
    tensor = torch.rand(shape, device="cuda")
    theirs, array, place = cupy.asarray(tensor), vm.asarray(tensor), tensor.__dlpack_device__()
    yield "from PyTorch", True, partial(vm.asarray, tensor)
    yield "from CuPy", True, partial(vm.asarray, theirs)
    # A new view has no copy yet, as a new result has none.
    yield "to PyTorch", True, lambda: torch.as_tensor(array[...], device="cuda")
    yield "to CuPy", True, lambda: cupy.asarray(array[...])
    yield "to PyTorch by DLPack", True, lambda: torch.from_dlpack(array.__dlpack__(dl_device=place))
    yield "from PyTorch, transposed", False, partial(vm.asarray, tensor.T)
    yield "from PyTorch, one column", False, partial(vm.asarray, tensor[:, 0])
    yield "from PyTorch, as float16", False, partial(vm.asarray, tensor.half())
    yield "a copy within PyTorch", False, tensor.clone


def main() -> int:
    options = parser_with_device(__doc__).parse_args()
    device, is_missed = vm.use(options.device or "gpu"), False

    def wait() -> None:
        device.synchronize()
        torch.cuda.synchronize()

    print(f"{device.name}\n\n| Float32 array | Way | ms |\n|---|---|---|")
    for shape in SHAPES:
        shape = tuple(length // options.shrink for length in shape)
        for name, has_target, call in passages(shape):
            time = milliseconds(call, wait)
            is_missed |= has_target and shape == TARGET_SHAPE and time > 1.1 * TARGET_MS
            print(f"| {shape[0]}x{shape[1]} | {name} | {time:.3f} |")
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
