"""Whether `segment` and `run` stay within --memory, from reading the file to writing the results.

The exit status is 1 if a process holds over 100 MB more than its limit. The sizes lie on both sides
of where tiles begin, and grow with the limit.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray

from large_volume import measured

ALLOWANCE = 100e6
MEASURING = """gaussian_filter sigma=1 | threshold | label save labels
regionprops_table input properties=label,area,centroid,bbox,intensity_mean"""
SPLITTING = """threshold as mask | distance_transform_edt as distance
local_maxima | label as seeds | distance | negative | watershed markers=seeds mask=mask"""
SAVING = """gaussian_filter 1 save fine | gaussian_filter 2 save coarse
fine | subtract x2=coarse save detail | median_filter 3"""


@dataclass
class Job:
    name: str
    # For 512M. The last two axes grow with the limit.
    shape: tuple[int, ...]
    steps: str | None = None
    options: tuple[str, ...] = ()
    axes: str = ""
    dtype: str = "uint16"
    compression: str | None = None
    files: int = 1
    width: int = 18
    out: str = "out"


JOBS = [
    Job("segment, three planes", (1900, 1900), files=3),
    Job("segment, many planes", (400, 400), files=60),
    Job("segment, many planes of small nuclei", (250, 250), files=60, width=6),
    Job("segment, small nuclei", (1900, 1900), width=6),
    Job("segment, a large plane", (4000, 4000)),
    Job("segment, a colour plane", (3000, 3000, 3), axes="YXS", dtype="uint8"),
    Job("segment, a time series", (10, 1000, 1000), axes="TYX"),
    Job("segment, a stack", (48, 400, 400)),
    Job("segment, a large stack", (64, 560, 560)),
    Job("measure, three planes", (3600, 3600), MEASURING, files=3),
    Job("measure, many planes", (300, 300), MEASURING, files=200),
    Job("measure, a long time series", (200, 300, 300), MEASURING, axes="TYX"),
    Job("measure, a compressed plane", (8000, 8000), MEASURING, compression="zlib"),
    Job("measure, small objects", (6000, 6000), MEASURING, width=6),
    Job("measure, a stack", (100, 720, 720), MEASURING),
    Job("watershed, a plane", (3600, 3600), SPLITTING, ("--overlap", "24")),
    Job("watershed, a stack", (64, 560, 560), SPLITTING, ("--overlap", "24")),
    Job("four outputs, a plane", (3600, 3600), SAVING),
    Job("four outputs, a time series", (30, 1000, 1000), SAVING, axes="TYX", dtype="uint8"),
    Job("to Zarr, a stack", (100, 720, 720), "gaussian_filter 1", out="out.ome.zarr"),
]


def nuclei(shape: tuple[int, ...], axes: str, dtype: str, width: int) -> NDArray[np.generic]:
    """Noisy balls on a lattice."""
    cell = [width * 16 // 9 if axis in "ZYX" else 1 for axis in axes]
    squares = sum((it - it.max() / 2) ** 2 for it in np.indices(cell, sparse=True))
    repeats = [-(-length // side) for length, side in zip(shape, cell, strict=True)]
    image = np.tile(np.where(squares < width**2 / 4, 200, 20).astype(dtype), repeats)
    noise = np.random.default_rng(0).integers(0, 20, shape, np.uint8)
    return np.asarray(image[tuple(map(slice, shape))] + noise)


def peak_of(job: Job, megabytes: int, device: str) -> tuple[tuple[int, ...], float]:
    axes = job.axes or "ZYX"[-len(job.shape) :]
    growth = {axis: (megabytes / 512) ** 0.5 for axis in "YX"}
    shape = tuple(int(it * growth.get(axis, 1)) for it, axis in zip(job.shape, axes, strict=True))
    with tempfile.TemporaryDirectory() as folder:
        inputs = [Path(folder, f"{number}.tif") for number in range(job.files)]
        image = nuclei(shape, axes, job.dtype, job.width)
        for path in inputs:
            tifffile.imwrite(path, image, metadata={"axes": axes}, compression=job.compression)
        del image
        task = ["run", "--steps", job.steps] if job.steps else ["segment"]
        limits = ["--memory", f"{megabytes}M", "--device", device, *job.options]
        return shape, measured(*task, *inputs, "--out", Path(folder, job.out), *limits)[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=512, help="the limit, in MiB")
    parser.add_argument("--device", default="cpu", help="as for voxmill.use")
    parser.add_argument("--only", default="", help="the jobs with this in their names")
    options, failures = parser.parse_args(), 0
    print("| Job | Shape | Resident, MiB |\n|---|---|---|")
    for job in (it for it in JOBS if options.only in it.name):
        try:
            shape, peak = peak_of(job, options.megabytes, options.device)
        except subprocess.CalledProcessError:
            shape, peak = job.shape, float("inf")
        is_over = peak > (options.megabytes << 20) + ALLOWANCE
        sides = " by ".join(map(str, shape))
        print(f"| {job.name} | {sides} | {peak / 2**20:.0f}{', too much' * is_over} |", flush=True)
        failures += is_over
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
