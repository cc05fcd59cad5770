"""What the benchmarks share: their options, their inputs and the clock."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxmill as vm
from rows import CPU_SHAPES, GPU_SHAPES, Inputs, make_inputs

MAX_CALLS = 9
MIN_ROUNDS, MAX_ROUNDS = 7, 31
MAX_SECONDS = 2.0


def seconds(call: Callable[[], Any], wait: Callable[[], None]) -> float:
    """Of one call, without that of freeing its result."""
    wait()
    start = time.perf_counter()
    _result = call()
    wait()
    return time.perf_counter() - start


def milliseconds(call: Callable[[], Any], wait: Callable[[], None]) -> float:
    """The median of up to nine warm calls, each of which allocates its result and is waited for."""
    times: list[float] = []
    while len(times) < 3 or (len(times) < MAX_CALLS and sum(times) < MAX_SECONDS):
        times.append(seconds(call, wait))
    return 1000 * statistics.median(times)


def in_turns(*calls: Callable[[], Any]) -> NDArray[np.float64]:
    """Each call's time in each round. Its turn is a call that warms the caches and a timed one."""
    wait, rounds, deadline = vm.current_device().synchronize, [], time.perf_counter() + 3
    while len(rounds) < MIN_ROUNDS or (len(rounds) < MAX_ROUNDS and time.perf_counter() < deadline):
        rounds.append([[seconds(call, wait) for _ in range(2)][1] for call in calls])
    return np.transpose(rounds)


def inputs_for_options(description: str | None) -> Iterator[Inputs]:
    """For a benchmark with no options of its own. It chooses the device and prints its name."""
    options = parser_with_device(description).parse_args()
    device = vm.use(options.device or vm.current_device())
    print(device.name)
    return map(make_inputs, shapes_for(device, options.shrink))


def parser_with_device(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--device", help="as for voxmill.use; by default the best")
    parser.add_argument("--shrink", type=int, default=1, help="divide every axis by this")
    return parser


def shapes_for(device: vm.Device, shrink: int) -> list[tuple[int, ...]]:
    shapes = GPU_SHAPES if device.is_gpu else CPU_SHAPES
    return [tuple(length // shrink for length in shape) for shape in shapes]
