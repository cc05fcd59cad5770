"""Label and measure a 4 GB volume from file to file with --memory 512M, and one a tenth its size.

The exit status is 1 if a run holds 1 GB, or the larger takes over 12 times as long.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile

import voxmill as vm
from harness import parser_with_device
from rows import make_inputs

STEPS = """gaussian_filter sigma=2 | threshold | label save labels
regionprops_table input properties=label,area,centroid,bbox,intensity_mean"""
BLOCK = (50, 512, 512)


def write_volume(path: Path, block: np.ndarray, blocks_deep: int) -> None:
    planes = (np.tile(plane, (4, 4)) for _ in range(blocks_deep) for plane in block)
    shape = (len(block) * blocks_deep, *(4 * it for it in block.shape[1:]))
    tifffile.imwrite(path, planes, shape=shape, dtype=block.dtype, bigtiff=True)


def measured(*arguments: object) -> tuple[float, float]:
    """The seconds and the most resident bytes of a command. A small process starts it, since a
    child's peak begins at its parent's."""
    starter = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", starter, sys.executable, "-m", "voxmill", *map(str, arguments)]
    start = time.perf_counter()
    peak = int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024)


def main() -> int:
    options = parser_with_device(__doc__).parse_args()
    device = vm.use(options.device or vm.current_device())
    block, runs = make_inputs(tuple(it // options.shrink for it in BLOCK)).u, []
    print("| File, GB | Objects | Seconds | Resident, MB |\n|---|---|---|---|")
    for blocks_deep in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            given, out = Path(folder, "in.tif"), Path(folder, "out")
            write_volume(given, block, blocks_deep)
            os.sync()
            limits = ["--memory", "512M", "--device", device.name]
            seconds, peak = measured("run", given, "--steps", STEPS, "--out", out, *limits)
            objects = len((out / "in.csv").read_bytes().splitlines()) - 1
            size = given.stat().st_size / 1e9
        print(f"| {size:.2f} | {objects:,} | {seconds:.1f} | {peak / 1e6:.0f} |", flush=True)
        runs.append((seconds, peak))
    print(f"{runs[1][0] / runs[0][0]:.1f} times as long")
    return 0 if runs[1][0] <= 12 * runs[0][0] and max(it[1] for it in runs) < 1e9 else 1


if __name__ == "__main__":
    sys.exit(main())
