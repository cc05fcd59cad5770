"""Check a host array of more than 2^32 voxels, whole and in tiles, and time tiled runs.

It needs a GPU and a host with 64 GB each. The exit status is 1 if a result is wrong, or a tiled run
takes over twice as long as moving its tiles does.
"""

import statistics
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import voxmill as vm
from harness import parser_with_device, seconds
from rows import make_inputs

LABELS = "gaussian_filter sigma=2 | threshold | label"
PROPERTIES = ["label", "area", "centroid", "intensity_max"]
MEASURED = f"{LABELS} save labels | regionprops_table input properties={','.join(PROPERTIES)}"


def is_right(block: np.ndarray, repeats: int) -> bool:
    """The block has a dark rim, so each of its repeats along z must give the same objects."""
    few = vm.Pipeline(MEASURED)(block, devices="cpu")
    one, saved = vm.Pipeline(MEASURED)(block, return_saved=True)
    count, own = len(one["label"]), saved["labels"].numpy()
    expected = {name: np.tile(column, repeats) for name, column in one.items()}
    for name, step in (("label", count), ("centroid-0", len(block))):
        expected[name] += np.repeat(np.arange(repeats) * step, count)
    volume, holds = np.tile(block, (repeats, 1, 1)), len(few["label"]) == count

    def whole() -> tuple[Any, Any]:
        pixels = vm.asarray(volume)
        labels = vm.label(vm.threshold(vm.gaussian_filter(pixels, 2)))
        return vm.regionprops_table(labels, pixels, PROPERTIES), {"labels": labels}

    def tiled() -> tuple[Any, Any]:
        return vm.Pipeline(MEASURED)(volume, memory="8G", return_saved=True)

    for run in (whole, tiled):
        table, saved = run()
        last = saved["labels"][-len(block) :].numpy()
        agrees = np.array_equal(last, np.where(own, own + count * (repeats - 1), 0)) and all(
            len(table[name]) == len(it) and np.allclose(table[name], it, 1e-12)
            for name, it in expected.items()
        )
        size = f"{volume.size:,} voxels and {len(table['label']):,} objects"
        print(f"{size} on {vm.current_device().name}, {run.__name__}: {agrees}", flush=True)
        holds &= agrees
        del saved
        vm.current_device().release_memory()
    return holds


def is_fast(volume: np.ndarray, memory: int) -> bool:
    device, out, holds = vm.current_device(), np.zeros_like(volume), True

    def timed(call: Callable[[], Any]) -> float:
        return statistics.median(seconds(call, device.synchronize) for _ in range(3))

    resident = vm.asarray(volume)
    push, pull = timed(lambda: vm.asarray(volume)), timed(resident.numpy)
    del resident
    print(
        "| Steps | Tiled, ms | Push and pull, ms | Ratio | All its pushes and a pull, ms | Ratio |"
    )
    print("|---" * 6 + "|")
    for steps, into in [
        ("gaussian_filter sigma=2", None),
        ("gaussian_filter sigma=2", out),
        (LABELS, None),
    ]:
        before = device.stats()["bytes_uploaded"]
        vm.Pipeline(steps)(volume, memory=memory, out=into)
        pushes = (device.stats()["bytes_uploaded"] - before) / volume.nbytes
        own = timed(lambda it=steps, out=into: vm.Pipeline(it)(volume, memory=memory, out=out))
        once, moved = push + pull, max(pushes, 1) * push + pull
        name = steps.replace("|", "\\|") + ", with `out=`" * (into is not None)
        against = " | ".join(f"{it * 1e3:.0f} | {own / it:.2f}" for it in (once, moved))
        print(f"| {name} | {own * 1e3:.0f} | {against} |", flush=True)
        holds &= own <= 2 * moved
    return holds


def main() -> int:
    options = parser_with_device(__doc__).parse_args()
    print(vm.use(options.device or vm.current_device()).name)
    inner = np.tile(make_inputs(tuple(it // options.shrink for it in (112, 256, 256))).a, (1, 4, 4))
    holds = is_fast(np.tile(inner, (9, 1, 1)), inner.nbytes * 4)
    block = np.pad((inner / 10).clip(0, 255).astype("uint8"), ((9, 9), (0, 0), (0, 0)))
    return 0 if is_right(block, 32) and holds else 1


if __name__ == "__main__":
    sys.exit(main())
