"""Times `voxmill.ndimage` and `voxmill.skimage` beside cuCIM on a GPU, or else the originals.

On a GPU each side has its arrays there. Natively both take and give NumPy arrays.
"""

import multiprocessing
import re
import statistics
import sys
import warnings
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import voxmill as vm
from harness import parser_with_device, seconds

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from drop_in import original, tables
from drop_in._calls import Samples

samples_for = cache(Samples)


def milliseconds(call: Callable[[], Any], wait: Callable[[], None]) -> float:
    """The median of up to seven warm calls. A call of over a second is its own measure."""
    times = [seconds(call, wait)]
    while len(times) < 2 or (len(times) < 8 and sum(times[1:]) < 0.2):
        if times[0] > 1 and not vm.current_device().is_gpu:
            return 1000 * times[0]
        times.append(seconds(call, wait))
    return 1000 * statistics.median(times[1:])


def run_whole(call: Any, function: Any, samples: Any) -> Any:
    result = call.run(function, samples)
    return list(result) if hasattr(result, "__next__") else result


def timed(device: str, shrink: int, row: tuple[str, str]) -> list[float | str]:
    """voxmill's time and the peer's, or for either why there is none."""
    warnings.simplefilter("ignore")
    (module, name), chosen = row, vm.use(device)
    call = next(it for it in tables()[module].CALLS if it.name == name)
    own: Any = import_module(f"voxmill.{module}")
    sides = [(own, np.array, chosen.synchronize), (original(module), np.array, lambda: None)]
    if chosen.is_gpu:
        cupy = import_module("cupy")
        peer = import_module("cupyx.scipy.ndimage" if module == "ndimage" else f"cucim.{module}")
        sides = [
            (own, vm.asarray, chosen.synchronize),
            (peer, cupy.asarray, cupy.cuda.Device().synchronize),
        ]
    times: list[float | str] = []
    for library, put, wait in sides:
        try:
            samples = samples_for(max(call.side // shrink, 45), call.dtypes[-1], put)
            times.append(
                milliseconds(partial(run_whole, call, getattr(library, name), samples), wait)
            )
        except Exception as error:
            times.append(f"{type(error).__name__}: {error}"[:70])
    return times


def main() -> None:
    parser = parser_with_device(__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for module.name")
    parser.add_argument("--warm", type=int, default=0, help="processes that compile kernels first")
    options = parser.parse_args()
    device = options.device or ("gpu" if vm.current_device().is_gpu else "cpu")
    firsts = {
        (module, it.name): it for module, table in tables().items() for it in table.CALLS[::-1]
    }
    rows = sorted(
        row for row, it in firsts.items() if it.side and re.search(options.only, ".".join(row))
    )
    print(vm.use(device).name, flush=True)
    if options.warm:
        with multiprocessing.get_context("spawn").Pool(options.warm) as pool:
            pool.map(partial(timed, device, 8), rows, chunksize=1)
    ratios: dict[str, list[float]] = {}
    for row in rows:
        own, peer = timed(device, options.shrink, row)
        if isinstance(own, str) or isinstance(peer, str):
            print(f"{'.'.join(row):62} {own!s:.70} | {peer!s:.70}", flush=True)
            continue
        ratios.setdefault(row[0], []).append(peer / own)
        print(f"{'.'.join(row):62} {own:9.3f} ms {peer:10.3f} ms {peer / own:7.2f}x", flush=True)
    ratios["all"] = [ratio for listed in ratios.values() for ratio in listed]
    for module, listed in ratios.items():
        mean, slower = statistics.geometric_mean(listed), sum(it < 0.9 for it in listed)
        print(f"{module}: {len(listed)} functions, geometric mean {mean:.1f}x, {slower} slower")


if __name__ == "__main__":
    main()
