"""Time the benchmark's rows away from where they were tuned, and on small and large images.

Each case is set against what the tuned rows suggest for it. That is the row's own time a pixel; for
a wider type, times its bytes; for another sigma, a line through the two Gaussians; and for a median
of 7, the power law through those of 3 and 5. A case and its rows take turns and are compared round
by round, so that a busy spell of the machine slows both. The exit status is 1 if a case misses
its limit.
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
from harness import in_turns, inputs_for_options
from rows import GPU_ONLY_ROWS, ROWS, Inputs, ball, make_inputs

LIMIT = 1.5
SMALL_MICROSECONDS = 50
# For ten times the pixels.
TIME_GROWTH, MEMORY_GROWTH = 12, 11
# The device memory that ten times the pixels need, in units of the benchmark's input.
ROOM_FOR_TEN_TIMES = 200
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


def ratio(call: Callable[[], Any], reference: Callable[[], Any]) -> float:
    own, other = in_turns(call, reference)
    return np.median(own / other)


def row_calls(inputs: Inputs) -> dict[str, Callable[[], Any]]:
    calls = libraries.voxmill(inputs).calls
    left_out = set() if vm.current_device().is_opencl else GPU_ONLY_ROWS
    return {row: calls[row] for row in ROWS if row in calls and row not in left_out}


def resized(inputs: Inputs, factor: float) -> Inputs:
    """With `factor` times the pixels."""
    shape = inputs.a.shape
    return make_inputs(tuple(round(length * factor ** (1 / len(shape))) for length in shape))


def times_a_pixel(inputs: Inputs, reference: Inputs, factor: float = 1) -> dict[str, float]:
    """Of each row, over those of `reference`, and times `factor`."""
    calls, others = row_calls(inputs), row_calls(reference)
    factor *= reference.a.size / inputs.a.size
    return {row: factor * ratio(call, others[row]) for row, call in calls.items()}


def neighbours(inputs: Inputs) -> Cases:
    a, u = vm.asarray(inputs.a), vm.asarray(inputs.u)
    images = {"float32": a, "uint16": u, "uint8": (u // 9).astype("uint8")}
    tuned = {
        row: partial(call, images[own], mode="nearest") for row, (own, call) in FILTERS.items()
    }

    for row, (own, call) in FILTERS.items():
        for mode in MODES:
            yield f"{row}, {mode}", ratio(partial(tuned[row], mode=mode), tuned[row])
        for dtype, image in images.items():
            if dtype != own:
                wider = max(image.itemsize / images[own].itemsize, 1)
                measured = ratio(partial(call, image, mode="nearest"), tuned[row])
                yield f"{row}, {dtype}", measured / wider
    own, two, ten = in_turns(partial(tuned["gauss2"], sigma=3.3), tuned["gauss2"], tuned["gauss10"])
    yield "sigma 3.3", np.median(own / (two + (ten - two) * (3.3 - 2) / (10 - 2)))
    yield "mean 15", ratio(partial(tuned["mean11"], size=15), tuned["mean11"])
    yield "tophat 15", ratio(partial(tuned["tophat21"], size=15), tuned["tophat21"])
    three, five, seven = in_turns(*(partial(tuned["median3"], size=size) for size in (3, 5, 7)))
    yield "median 7", np.median(seven / (five * (five / three) ** math.log(7 / 5, 5 / 3)))


def peak_bytes(call: Callable[[], Any]) -> int:
    device = vm.current_device()
    device.release_memory()
    before = device.stats()["peak_bytes"]
    call()
    return device.stats()["peak_bytes"] - before


def memory_growth(inputs: Inputs, tenth: Inputs) -> dict[str, float]:
    small, large = (
        {row: peak_bytes(call) / it.a.size for row, call in row_calls(it).items()}
        for it in (tenth, inputs)
    )
    return {row: 10 * large[row] / small[row] for row in small if small[row]}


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
        axes, tenth = f"{inputs.a.ndim}D", resized(inputs, 0.1)
        odd = make_inputs(tuple(length - 3 for length in inputs.a.shape))
        outcomes += [
            report(f"{axes}, odd sizes", times_a_pixel(odd, inputs), LIMIT),
            report(f"{axes}, other parameters", dict(neighbours(inputs)), LIMIT),
            report(f"{axes}, time from a tenth", times_a_pixel(inputs, tenth, 10), TIME_GROWTH),
            report(f"{axes}, memory from a tenth", memory_growth(inputs, tenth), MEMORY_GROWTH),
        ]
        # A tenth of these images fits a CPU's cache, and on a GPU its time is partly the launches.
        if (vm.current_device().total_memory or math.inf) >= ROOM_FOR_TEN_TIMES * inputs.a.nbytes:
            times = times_a_pixel(resized(inputs, 10), inputs, 10)
            outcomes.append(report(f"{axes}, time for ten times the pixels", times, TIME_GROWTH))
        else:
            print(f"{axes}, time for ten times the pixels: the device has too little memory.")
    small = {"gauss2": microseconds_of_a_small_image()}
    if vm.current_device().is_opencl:
        outcomes.append(report("Microseconds a queued call at 256x256", small, SMALL_MICROSECONDS))
    else:
        print(f"Microseconds a whole call at 256x256, with no queue: {small['gauss2']:.0f}.")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
