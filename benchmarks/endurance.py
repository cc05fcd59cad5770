"""Watch the memory over 100,000 calls on changing sizes, and time Ctrl-C in long calls.

It needs Linux. The exit status is 1 if the memory grows or a call takes too long to stop.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import libraries
import voxmill as vm
from harness import inputs_for_options
from rows import ROWS, Inputs

CALLS, STRETCHES = 100_000, 10
MOST_GROWTH_MB = 10
MOST_SECONDS = 2


def megabytes(device: vm.Device) -> tuple[float, float]:
    """Resident on the host, and held on the device."""
    pages, stats = int(Path("/proc/self/statm").read_text().split()[1]), device.stats()
    held = stats["bytes_in_use"] + stats["bytes_cached"]
    return pages * os.sysconf("SC_PAGESIZE") / 1e6, held / 1e6


def stays_flat() -> bool:
    random, device = np.random.default_rng(0), vm.current_device()
    pixels = random.random((200, 200), np.float32)
    jobs: list[Callable[[vm.Array], object]] = [
        lambda it: vm.gaussian_filter(it, 1 + random.random()),
        lambda it: vm.median_filter(it, 3).numpy(),
        lambda it: vm.regionprops_table(vm.label(it > 0.8), it),
        lambda it: vm.distance_transform_edt(it.to(storage="image") > 0.1),
        vm.rfftn,
    ]
    levels = []
    for _ in range(STRETCHES):
        for number, (rows, columns) in enumerate(random.integers(1, 200, (CALLS // STRETCHES, 2))):
            jobs[number % len(jobs)](vm.asarray(pixels[:rows, :columns]))
        levels.append(megabytes(device))
    for name, series in zip(("Resident", "On the device"), np.transpose(levels), strict=True):
        print(f"{name}, MB, after each tenth:", " ".join(f"{it:.0f}" for it in series), flush=True)
    # Pools and caches fill during the first tenths.
    return bool((np.subtract(levels[-1], levels[1]) <= MOST_GROWTH_MB).all())


def seconds_to_stop(call: Callable[[], object], after: float = 0.3) -> float:
    """Of a call that is repeated until the signal comes, with the wait for its queued work."""
    start = time.perf_counter()
    threading.Timer(after, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        while True:
            call()
    except KeyboardInterrupt:
        vm.current_device().synchronize()
        return time.perf_counter() - start - after


def stops_in_time(inputs: Inputs) -> bool:
    image, own = vm.asarray(inputs.a), libraries.voxmill(inputs).calls
    calls = {row: own[row] for row in ROWS if row in own}
    calls["watershed"] = lambda: vm.watershed(image)
    calls["segment_nuclei"] = lambda: vm.segment_nuclei(image)
    calls["large median"] = lambda: vm.median_filter(image, 31 if image.ndim == 2 else 9)
    for call in calls.values():
        call()
    vm.current_device().synchronize()
    times = {name: seconds_to_stop(call) for name, call in calls.items()}
    slowest = max(times, key=times.__getitem__)
    print(f"{image.ndim}D: {len(times)} calls stop within {times[slowest]:.2f} s ({slowest})")
    return times[slowest] <= MOST_SECONDS


def main() -> int:
    all_inputs = inputs_for_options(__doc__)
    return 0 if all([stays_flat(), *map(stops_in_time, all_inputs)]) else 1


if __name__ == "__main__":
    sys.exit(main())
