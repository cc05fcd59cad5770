"""Time `voxmill segment` from files to files, beside a plain copy and a pyclesperanto script.

Each time is that of a whole process, with the inputs in the system's cache, and the least of a few
runs. The exit status is 1 if a target is missed by more than a tenth, or if a batch's results
differ from those of one file at a time.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import voxmill as vm
from harness import parser_with_device

SCRIPT = """
import csv, pathlib, sys
import pyclesperanto as cle, tifffile
given, out = map(pathlib.Path, sys.argv[1:])
out.mkdir()
for path in sorted(given.iterdir()):
    image = cle.push(tifffile.imread(path))
    labels = cle.voronoi_otsu_labeling(image, spot_sigma=5, outline_sigma=1)
    table = cle.statistics_of_labelled_pixels(intensity=image, label=labels)
    tifffile.imwrite(out / path.name, cle.pull(labels))
    with open(out / f"{path.stem}.csv", "w") as file:
        csv.writer(file).writerows([list(table), *zip(*table.values())])
"""


class Case(NamedTuple):
    shape: tuple[int, ...]
    count: int
    seconds_on_gpu: float | None = None


CASES = {
    "field": Case((2048, 2048), 1, 1),
    "plate": Case((2048, 2048), 192, 5),
    "cells": Case((2048, 2048), 192),
    "stack": Case((120, 2048, 2048), 1, 2.5),
    "small": Case((256, 256), 2000, 4),
    "tenth": Case((256, 256), 200),
    "film": Case((96, 1024, 1024), 1),
}
COLD_SECONDS, TIMES_THE_SCRIPT, MOST_GROWTH = 3, 20, 11
NATIVE_OVERHEAD, NATIVE_SCALING = 1.25, 11 / 16
DIFFERENT_IMAGES = 16
WITH_CELLS, TIMES_NUCLEI_ALONE = ["--cells", "1", "--spots", "2"], 3


class Run(NamedTuple):
    seconds: float
    megabytes: float


def nuclei(shape: tuple[int, ...], seed: int, is_film: bool) -> NDArray[np.uint16]:
    """Round nuclei about 22 pixels wide, scattered on a noisy floor. Planes are 3 pixels apart."""
    random, (*depth, height, width) = np.random.default_rng(seed), shape
    cells, squares = (-(-height // 38), -(-width // 38)), np.arange(38, dtype=np.float32) - 19

    def layer() -> tuple[NDArray[np.float32], ...]:
        y, x, radius, gain = (
            random.uniform(*it, (cells[0], 1, cells[1], 1)).astype(np.float32)
            for it in [(-5, 5), (-5, 5), (9, 13), (400, 900)]
        )
        return radius**2 - (squares[:, None, None] - y) ** 2 - (squares - x) ** 2, gain

    layers = [layer() for _ in range(depth[0] // 12 + 1 if depth else 1)]

    def plane(z: int) -> NDArray[np.uint16]:
        inside, gain = layers[z // 12]
        inside = inside - (0 if is_film or not depth else (3 * (z % 12 - 6)) ** 2)
        light = (np.clip(inside / 30, 0, 1) * gain + 100).reshape(cells[0] * 38, -1)
        noise = np.random.default_rng([seed, z]).standard_normal((height, width), np.float32)
        return (light[:height, :width] + noise * light[:height, :width] ** 0.5).astype(np.uint16)

    with ThreadPoolExecutor() as pool:
        return np.reshape(list(pool.map(plane, range(depth[0] if depth else 1))), shape)


def with_cells(image: NDArray[np.uint16], seed: int) -> NDArray[np.uint16]:
    """A plane of `nuclei`, a channel with cells 34 pixels wide, and one with two foci in each."""
    y, x = (it % 38 - 19 for it in np.indices(image.shape, np.float32, sparse=True))
    foci = sum(np.exp(-((y - at) ** 2 + (x - at) ** 2) / 4) for at in (-3, 3))
    light = np.array([100 + 300 * (np.hypot(y, x) < 17), 100 + 300 * foci], np.float32)
    noise = np.random.default_rng(seed).standard_normal(light.shape, np.float32)
    return np.concatenate([image[None], (light + noise * light**0.5).astype(np.uint16)])


def write_inputs(folder: Path, name: str, case: Case) -> None:
    def write(index: int) -> None:
        axes = {"film": "TYX", "stack": "ZYX"}.get(name, "YX")
        spacing = [0.9, 0.3, 0.3][-len(axes.lstrip("T")) :]
        image = nuclei(case.shape, index, name == "film")
        if name == "cells":
            image, axes = with_cells(image, index), "CYX"
        vm.io.write(folder / f"{index}.tif", image, axes=axes, spacing=spacing, unit="um")

    folder.mkdir(parents=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(min(case.count, DIFFERENT_IMAGES))))
    for index in range(DIFFERENT_IMAGES, case.count):
        shutil.copy(folder / f"{index % DIFFERENT_IMAGES}.tif", folder / f"{index}.tif")


# A child's peak memory starts from its parent's, so a small process starts the command.
MEASURING = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def timed(words: list[str | Path], out: Path, runs: int, **environment: str) -> Run:
    found = []
    for _ in range(runs):
        shutil.rmtree(out, ignore_errors=True)
        command = [sys.executable, "-c", MEASURING, *words, out]
        printed = subprocess.check_output(command, env=os.environ | environment)
        found.append(Run(*map(float, printed.split())))
    return min(found)


def calls_alone(folder: Path) -> float:
    """The seconds that `segment_nuclei` takes for a folder's images once they are on the device."""
    paths = sorted(folder.iterdir())
    images = [vm.asarray(vm.io.read(it).data) for it in paths[:DIFFERENT_IMAGES]]
    vm.segment_nuclei(images[0])
    start = time.perf_counter()
    for image in images:
        vm.segment_nuclei(image)
    vm.current_device().synchronize()
    return (time.perf_counter() - start) * len(paths) / len(images)


def main() -> int:
    parser = parser_with_device(__doc__)
    parser.add_argument("cases", nargs="*", help=f"some of {', '.join(CASES)}; by default all")
    parser.add_argument("--folder", type=Path, help="keep the inputs here, for the next run")
    parser.add_argument("--runs", type=int, default=3, help="of each command")
    parser.add_argument("--fields", type=int, default=192, help="in the plate")
    parser.add_argument("--no-script", action="store_true", help="leave out pyclesperanto")
    options = parser.parse_args()
    device, misses = vm.use(options.device or vm.current_device()), []
    print(f"{device.name} ({device.driver})")

    def judge(what: str, value: float, most: float | None) -> None:
        misses.append(most is not None and value > 1.1 * most)
        print(
            f"  {what}: {value:.2f}" + (f", where {most:.3g} is the target" if misses[-1] else "")
        )

    with tempfile.TemporaryDirectory() as scratch:
        root, found = options.folder or Path(scratch), {}
        out, other = root / "out", root / "other"
        segment = [sys.executable, "-m", "voxmill", "segment", "--device", device.name]
        for name in options.cases or CASES:
            case = CASES[name]._replace(shape=tuple(n // options.shrink for n in CASES[name].shape))
            case = case._replace(count=options.fields) if name in ("plate", "cells") else case
            given = root / f"{name}-{case.count}-{options.shrink}"
            if not given.exists():
                write_inputs(given, name, case)
            print(f"{name}: {case.count} of {case.shape}")
            judge("copy, s", timed(["cp", "-r", given], out, 1).seconds, None)
            run = found[name] = timed([*segment, given, "--out"], out, options.runs)
            judge("segment, s", run.seconds, case.seconds_on_gpu if device.is_gpu else None)
            judge("its memory, MiB", run.megabytes, None)
            judge("written, MiB", sum(it.stat().st_size for it in out.iterdir()) / 2**20, None)
            if case.count > 1:
                timed([*segment, given / f"{case.count - 1}.tif", "--out"], other, 1)
                pairs = [(it, out / it.name) for it in other.glob(f"{case.count - 1}.*")]
                judge(
                    "files unlike alone", sum(a.read_bytes() != b.read_bytes() for a, b in pairs), 0
                )
            if name == "cells":
                full = timed([*segment, given, *WITH_CELLS, "--out"], out, options.runs)
                judge("with cells and spots, s", full.seconds, None)
                judge("over nuclei alone", full.seconds / run.seconds, TIMES_NUCLEI_ALONE)
                continue
            if name == "field" and device.is_gpu:
                caches = {it: f"{scratch}/{it}" for it in ("VOXMILL_CACHE_DIR", "CUDA_CACHE_PATH")}
                cold = timed([*segment, given, "--out"], out, 1, **caches)
                judge("with empty caches, s", cold.seconds, COLD_SECONDS)
            if device.is_gpu and name != "film" and not options.no_script:
                script = timed([sys.executable, "-c", SCRIPT, given], out, 1 + (name == "field"))
                judge("the script, s", script.seconds, None)
                most = 100 / TIMES_THE_SCRIPT if name == "plate" else None
                judge("segment over the script, %", 100 * run.seconds / script.seconds, most)
            if name == "plate" and not device.is_gpu:
                judge("over its calls alone", run.seconds / calls_alone(given), NATIVE_OVERHEAD)
                cores, few = os.sched_getaffinity(0), [given / f"{it}.tif" for it in range(8)]
                one = timed(["taskset", "-c", str(min(cores)), *segment, *few, "--out"], out, 1)
                gain = one.seconds / len(few) * case.count / run.seconds
                judge(f"gain from {len(cores)} cores", gain, None)
                judge("cores over that gain", len(cores) / gain, 1 / NATIVE_SCALING)
        if found.keys() >= {"small", "tenth"}:
            print("ten times the files")
            judge("time", found["small"].seconds / found["tenth"].seconds, MOST_GROWTH)
            judge("memory", found["small"].megabytes / found["tenth"].megabytes, 1)
    return int(any(misses))


if __name__ == "__main__":
    sys.exit(main())
