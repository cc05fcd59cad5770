"""Time the nuclei's network beside the same weights in PyTorch or ONNX Runtime, and segment_nuclei.

On a GPU the peer is PyTorch in half precision, and natively ONNX Runtime on the same cores. Only
voxmill's time includes making the network's input and packing its output. It needs voxmill[train],
and natively onnx and onnxruntime. The exit status is 1 if a target is missed by more than a tenth.
"""

import io
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage

import voxmill as vm
from harness import milliseconds, parser_with_device
from voxmill import _native
from voxmill.train._network import load

PLANES = [(2048, 2048), (520, 696)]
# Shape, diameter and spacing, with the milliseconds allowed on a GPU.
FIELDS = [
    ((2048, 2048), 20, None, 5),
    ((520, 696), 20, None, 1.5),
    ((2048, 2048), 10, None, None),
    ((2048, 2048), 7, None, None),
    ((2048, 2048), 70, None, None),
    ((6000, 7000), 20, None, None),
    ((6000, 7000), 7, None, None),
    ((60, 700, 700), 20, (3, 1, 1), None),
]
MOST_MEMORY, LARGE = 10, 2e7


def nuclei(shape: tuple[int, ...], diameter: float, spacing: Any) -> NDArray[np.uint16]:
    """Round nuclei on a grid whose pitch is twice their diameter, with photon noise."""
    pitch, random = 1.9 * diameter, np.random.default_rng(0)
    axes = np.ogrid[tuple(map(slice, shape))]
    places = [it * step for it, step in zip(axes, spacing or [1] * len(shape), strict=True)]
    squares = sum((it % pitch - pitch / 2).astype(np.float32) ** 2 for it in places)
    gains = random.uniform(400, 900, [int(it.max() // pitch) + 1 for it in places])
    gain = gains.astype(np.float32)[tuple((it // pitch).astype(int) for it in places)]
    light = ndimage.uniform_filter(gain * (squares < diameter**2 / 4), 2)
    return random.poisson(light + 100).astype(np.uint16)


def peer(shape: tuple[int, ...], is_gpu: bool) -> tuple[Callable[[], Any], Callable[[], None]]:
    """A call of the layers alone, and how to wait for it."""
    network = load(_native.built_in_model()).eval().requires_grad_(False)
    features = torch.randn(1, 16, *(-(-it // 16) * 8 for it in shape))
    if is_gpu:
        torch.backends.cudnn.benchmark = True
        form = {"device": "cuda", "dtype": torch.half, "memory_format": torch.channels_last}
        network, features = network.to(**form), features.to(**form)
        return lambda: network(features), torch.cuda.synchronize
    import onnxruntime

    file, options = io.BytesIO(), onnxruntime.SessionOptions()
    torch.onnx.export(network, features, file, input_names=["features"], dynamo=False)
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(file.getvalue(), options, ["CPUExecutionProvider"])
    return lambda: session.run(None, {"features": features.numpy()}), lambda: None


def main() -> int:
    options = parser_with_device(__doc__).parse_args()
    device, misses = vm.use(options.device or vm.current_device()), 0
    print(f"{device.name} ({device.driver})")
    for shape, diameter, spacing, allowed in FIELDS:
        image = vm.asarray(nuclei([it // options.shrink for it in shape], diameter, spacing))
        device.release_memory()
        count = vm.segment_nuclei(image, spacing=spacing).max()
        memory = device.stats()["peak_bytes"] / (4 * image.size)
        time = milliseconds(partial(vm.segment_nuclei, image, spacing=spacing), device.synchronize)
        found = f"{count} nuclei {diameter} wide in {image.shape}"
        print(f"segment_nuclei, {found}: {time:.2f} ms, {memory:.1f} times the float32 input")
        misses += bool(device.is_gpu and allowed and time > 1.1 * allowed)
        misses += image.size > LARGE and memory > MOST_MEMORY
    field = next(it for it in _native.internal_operations() if it.name == "network_field")
    for shape in PLANES:
        plane = vm.asarray(np.random.default_rng(0).standard_normal((1, *shape), np.float32))
        call = partial(field, [plane], None, [1, 1, 1], 0, 1, 0)
        call()
        ours = milliseconds(call, device.synchronize)
        call, wait = peer(shape, device.is_gpu)
        call()
        theirs, name = milliseconds(call, wait), "PyTorch" if device.is_gpu else "ONNX Runtime"
        print(f"network, {shape}: {ours:.2f} ms, {name} {theirs:.2f} ms, {theirs / ours:.1f} times")
        misses += 1.1 * theirs < (2 if device.is_gpu else 1) * ours
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
