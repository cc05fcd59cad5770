"""Run one kernel on buffers and on images: `python examples/kernels.py [device]`."""

import sys
from pathlib import Path

import numpy as np

import voxmill as vm

print(vm.use(sys.argv[1] if len(sys.argv) > 1 else "opencl").name)
box_mean = vm.Kernel(Path(__file__).with_name("box_mean.cl"), "box_mean")
pixels = np.arange(300 * 400, dtype=np.uint16).reshape(300, 400) % 1000
windows = np.lib.stride_tricks.sliding_window_view(np.pad(pixels, 1, "edge"), (3, 3))
expected = 2 * windows.sum(axis=(2, 3), dtype=np.float32) / 9

for storage in ("buffer", "image"):
    src, dst = vm.asarray(pixels, storage=storage), vm.empty(pixels.shape, storage=storage)
    profile = box_mean.profile(src, dst, gain=2)
    np.testing.assert_allclose(dst, expected, rtol=1e-6)
    print(f"{profile.storages}: {profile.seconds * 1e6:.0f} microseconds, same result as NumPy")
