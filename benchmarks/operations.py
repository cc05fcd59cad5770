"""Times every operation beside its peers, on a camera's frame and on large, awkward images.

On a GPU the peers are cuCIM and CuPy, and natively NumPy, SciPy, scikit-image and OpenCV. The
calls are listed by the worst gap to the fastest peer, and then by the worst gap to a copy.
"""

import math
import multiprocessing
import re
import statistics
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import scipy.fft

import cases
import voxmill as vm
from cases import Case
from harness import parser_with_device, seconds

SECONDS_FOR_A_CALL = 0.04
WORST = 25


@dataclass
class Timing:
    family: str
    name: str
    variant: str
    shape: tuple[int, ...]
    is_instant: bool
    own: float
    copy: float
    peers: dict[str, float]

    @property
    def speed_up(self) -> float:
        return min(self.peers.values(), default=math.inf) / self.own

    def __str__(self) -> str:
        size = "x".join(map(str, self.shape))
        text = f"{self.family + '.' + self.name + ' ' + self.variant:52} {size:>12}"
        text += f" {self.own * 1e3:9.3f} ms {self.own / self.copy:7.1f} copies"
        for name, time in sorted(self.peers.items(), key=lambda it: it[1])[:1]:
            text += f" {self.speed_up:8.2f}x {name} ({time * 1e3:.3f} ms)"
        return text


def median_seconds(call: Callable[[], object], wait: Callable[[], None]) -> float:
    """Of up to 25 warm calls. Natively a call of over half a second is its own measure."""
    first = seconds(call, wait)
    times = [seconds(call, wait)] if first < 0.5 or vm.current_device().is_gpu else [first]
    while len(times) < 25 and sum(times) < SECONDS_FOR_A_CALL * (4 if len(times) < 3 else 1):
        times.append(seconds(call, wait))
    return statistics.median_low(times)


@cache
def copy_seconds(shape: tuple[int, ...]) -> float:
    return median_seconds(vm.ones(shape, "float32").copy, vm.current_device().synchronize)


def timed(case: Case) -> Timing:
    times = {}
    with warnings.catch_warnings(action="ignore"), scipy.fft.set_workers(-1):
        for name, load in case.sides.items():
            try:
                times[name] = median_seconds(*load())
            except Exception as error:
                if name == "voxmill":
                    raise
                print(f"{name} has no {case.name}: {error!r:.90}", file=sys.stderr)
    own, copy = times.pop("voxmill"), copy_seconds(case.shape)
    return Timing(
        case.family, case.name, case.variant, case.shape, case.is_instant, own, copy, times
    )


def chosen_cases(device: str, shrink: int, drop_ins: bool, only: str) -> list[Case]:
    found = (cases.of_drop_ins if drop_ins else cases.of_operations)(vm.use(device), shrink)
    return [it for it in found if re.search(only, f"{it.family}.{it.name}")]


def compile_kernels(choose: Callable[[], list[Case]], workers: int, worker: int) -> None:
    """Fills every library's cache on disk with one worker's share of the kernels."""
    for case in choose()[worker::workers]:
        timed(case)


def mean_speed_up(timings: list[Timing]) -> float:
    """Each operation counts once, however many calls it has."""
    ratios: dict[str, list[float]] = {}
    for timing in timings:
        ratios.setdefault(f"{timing.family}.{timing.name}", []).append(timing.speed_up)
    return statistics.geometric_mean(map(statistics.geometric_mean, ratios.values()))


def print_summary(timings: list[Timing], least: float) -> None:
    compared = [it for it in timings if it.peers]
    print(f"\n| Family | Operations with a peer | Speed-up | Calls | Under {least:.2g} |")
    print("|---" * 5 + "|")
    working = [it for it in compared if not it.is_instant]
    groups = {it.family: [each for each in working if each.family == it.family] for it in working}
    groups["views and footprints"] = [it for it in compared if it.is_instant]
    for name, group in {**groups, "all": compared}.items():
        if group:
            count = len({(it.family, it.name) for it in group})
            slower = sum(it.speed_up < least for it in group)
            print(f"| {name} | {count} | {mean_speed_up(group):.1f} | {len(group)} | {slower} |")


def print_growth(timings: list[Timing]) -> None:
    """The time for each pixel of the large plane, over that for each pixel of the frame."""
    frames = {(it.name, it.variant): it for it in timings if it.shape == cases.FRAME}
    growth = [
        (it.own / frame.own / more, f"{it.name} {it.variant}, at {more:.0f} times the pixels")
        for it in timings
        if len(it.shape) == 2
        and (frame := frames.get((it.name, it.variant)))
        and (more := math.prod(it.shape) / math.prod(frame.shape)) > 2
    ]
    print("\nThe most growth in the time for each pixel")
    for ratio, text in sorted(growth, reverse=True)[:WORST]:
        print(f"{ratio:6.2f} {text}")


def report(timings: list[Timing], is_gpu: bool) -> None:
    print("\nBy the gap to the fastest peer")
    print(*sorted(timings, key=lambda it: it.speed_up), sep="\n")
    print("\nThe furthest from a copy")
    print(*sorted(timings, key=lambda it: it.copy / it.own)[:WORST], sep="\n")
    print_growth(timings)
    print_summary(timings, 0.9 if is_gpu else 1 / 1.5)


def main() -> None:
    parser = parser_with_device(__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for family.name")
    parser.add_argument("--drop-ins", action="store_true", help="time ndimage and skimage instead")
    parser.add_argument("--warm", type=int, default=0, help="processes that compile kernels first")
    options = parser.parse_args()
    name = options.device or ("gpu" if vm.current_device().is_gpu else "cpu")
    choose = partial(chosen_cases, name, drop_ins=options.drop_ins, only=options.only)
    print(vm.use(name).name, flush=True)
    if options.warm:
        with multiprocessing.get_context("spawn").Pool(options.warm) as pool:
            share = partial(compile_kernels, partial(choose, 4), options.warm)
            pool.map(share, range(options.warm))
    report([timed(case) for case in choose(options.shrink)], vm.current_device().is_gpu)


if __name__ == "__main__":
    main()
