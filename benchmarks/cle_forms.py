"""Time the benchmark's rows as `voxmill.cle` calls, against voxmill's own forms and pyclesperanto.

The exit status is 1 if a row is more than 1.3 times as slow as its native form, or slower than
pyclesperanto.
"""

import contextlib
import math
import sys

import numpy as np

import libraries
import voxmill as vm
from harness import in_turns, inputs_for_options, milliseconds
from rows import ROWS, psf
from voxmill import cle

LIMIT = 1.3


def main() -> int:
    holds = True
    for inputs in inputs_for_options(__doc__):
        wait, image, blur = vm.current_device().synchronize, cle.push(inputs.a), psf(inputs.a.ndim)
        native = libraries.voxmill(inputs).calls
        ours = libraries.pyclesperanto("opencl", inputs, "voxmill.cle").calls
        ours["deconvolve"] = lambda image=image, blur=blur: cle.fft.deconvolve(
            image, blur, iteration=10
        )
        rows = [row for row in ROWS if row in ours]
        times = {row: 1000 * np.median(in_turns(native[row], ours[row]), axis=1) for row in rows}
        peers = dict.fromkeys(rows, math.inf)
        for backend in ("opencl", "cuda") * vm.current_device().is_gpu:
            with contextlib.suppress(ImportError):
                for row, call in libraries.pyclesperanto(backend, inputs).calls.items():
                    peers[row] = min(peers[row], milliseconds(call, wait))
        print("| Row | native, ms | voxmill.cle, ms | Ratio | pyclesperanto, ms |")
        print("|---" * 5 + "|")
        for row, (own, adapted) in times.items():
            peer = f"{peers[row]:.3g}" if peers[row] < math.inf else ""
            name = f"{row} {inputs.a.ndim}D"
            print(f"| {name} | {own:.3g} | {adapted:.3g} | {adapted / own:.2f} | {peer} |")
            holds &= adapted <= min(LIMIT * own, peers[row])
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
