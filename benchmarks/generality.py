"""Time the benchmark's rows away from where they were tuned, and on small and large images.

Each case is set against what the tuned rows suggest for it. That is the row's own time a pixel; for
a wider type, times its bytes; for another sigma, a line through the two Gaussians; and for a median
of 7, the power law through those of 3 and 5. The exit status is 1 if a case misses its limit.
"""

import math
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import libraries
import voxmill as vm
from harness import inputs_for_options, milliseconds
from rows import GPU_ONLY_ROWS, ROWS, Inputs, ball, make_inputs

LIMIT = 1.5
SMALL_MICROSECONDS = 50
# For ten times the pixels.
TIME_GROWTH, MEMORY_GROWTH = 12, 11
MODES = ["reflect", "mirror", "wrap", "constant"]

# The rows that filter, each with the type that it was tuned on.
FILTERS: dict[str, tuple[str, Callable[..., vm.Array]]] = {
    "gauss2": ("float32", partial(vm.gaussian_filter, sigma=2)),
    "gauss10": ("float32", partial(vm.gaussian_filter, sigma=10)),
    "mean11": ("float32", partial(vm.uniform_filter, size=11)),
    "tophat21": ("uint16", partial(vm.white_tophat, size=21)),
    "ball5": ("uint16", lambda it, mode: vm.maximum_filter(it, None, ball(it.ndim, 5), mode=mode)),
    "median3": ("uint16", partial(vm.median_filter, size=3)),
    "median5": ("uint16", partial(vm.median_filter, size=5)),
}
# A name, and its measure as a multiple of what it should be.
Cases = Iterator[tuple[str, float]]


def timed(call: Callable[[], Any]) -> float:
    call()
    return milliseconds(call, vm.current_device().synchronize)


def row_calls(inputs: Inputs) -> dict[str, Callable[[], Any]]:
    calls = libraries.voxmill(inputs).calls
    left_out = set() if vm.current_device().is_opencl else GPU_ONLY_ROWS
    return {row: calls[row] for row in ROWS if row in calls and row not in left_out}


def row_times(inputs: Inputs) -> dict[str, float]:
    """A pixel's share of each."""
    return {row: timed(call) / inputs.a.size for row, call in row_calls(inputs).items()}


def neighbours(inputs: Inputs, tuned: dict[str, float]) -> Cases:
    a, u = vm.asarray(inputs.a), vm.asarray(inputs.u)
    images = {"float32": a, "uint16": u, "uint8": (u // 9).astype("uint8")}

    def time_of(call: Callable[..., vm.Array], image: vm.Array, mode: str = "nearest") -> float:
        return timed(lambda: call(image, mode=mode)) / image.size

    for row, (own, call) in FILTERS.items():
        for mode in MODES:
            yield f"{row}, {mode}", time_of(call, images[own], mode) / tuned[row]
        for dtype, image in images.items():
            if dtype != own:
                wider = max(image.itemsize / images[own].itemsize, 1)
                yield f"{row}, {dtype}", time_of(call, image) / (wider * tuned[row])
    gaussian = np.interp(3.3, [2, 10], [tuned["gauss2"], tuned["gauss10"]])
    yield "sigma 3.3", time_of(partial(vm.gaussian_filter, sigma=3.3), a) / gaussian
    yield "mean 15", time_of(partial(vm.uniform_filter, size=15), a) / tuned["mean11"]
    yield "tophat 15", time_of(partial(vm.white_tophat, size=15), u) / tuned["tophat21"]
    median = tuned["median5"] * (tuned["median5"] / tuned["median3"]) ** math.log(7 / 5, 5 / 3)
    yield "median 7", time_of(partial(vm.median_filter, size=7), u) / median


def peak_bytes(call: Callable[[], Any]) -> int:
    device = vm.current_device()
    device.release_memory()
    before = device.stats()["peak_bytes"]
    call()
    return device.stats()["peak_bytes"] - before


def growth(inputs: Inputs, tuned: dict[str, float]) -> tuple[dict[str, float], dict[str, float]]:
    """Of time and of memory, from a tenth of the pixels to all."""
    shape = inputs.a.shape
    tenth = make_inputs(tuple(round(length / 10 ** (1 / len(shape))) for length in shape))
    times = {row: 10 * tuned[row] / own for row, own in row_times(tenth).items()}
    small, large = (
        {row: peak_bytes(call) / it.a.size for row, call in row_calls(it).items()}
        for it in (tenth, inputs)
    )
    return times, {row: 10 * large[row] / small[row] for row in small if small[row]}


def microseconds_of_a_small_image() -> float:
    image, calls, times = vm.ones((256, 256)), 2000, []
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(calls):
            vm.gaussian_filter(image, 2)
        image.device.synchronize()
        times.append(1e6 * (time.perf_counter() - start) / calls)
    return float(np.median(times))


def report(name: str, cases: dict[str, float], limit: float) -> bool:
    misses = [f"{case} {ratio:.2f}" for case, ratio in cases.items() if ratio > limit]
    worst = max(cases, key=cases.__getitem__)
    print(f"{name}: {len(cases)} cases, at most {cases[worst]:.2f} ({worst}).", end=" ")
    print(f"Above {limit}: {'; '.join(misses) or 'none'}.", flush=True)
    return not misses


def main() -> int:
    outcomes = []
    for inputs in inputs_for_options(__doc__):
        tuned, axes = row_times(inputs), f"{inputs.a.ndim}D"
        odd = row_times(make_inputs(tuple(length - 3 for length in inputs.a.shape)))
        times, memory = growth(inputs, tuned)
        outcomes += [
            report(f"{axes}, odd sizes", {row: odd[row] / tuned[row] for row in odd}, LIMIT),
            report(f"{axes}, other parameters", dict(neighbours(inputs, tuned)), LIMIT),
            report(f"{axes}, time for ten times the pixels", times, TIME_GROWTH),
            report(f"{axes}, memory for them", memory, MEMORY_GROWTH),
        ]
    small = {"gauss2": microseconds_of_a_small_image()}
    outcomes.append(report("Microseconds a queued call at 256x256", small, SMALL_MICROSECONDS))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
