"""Time large windows: boxes of size 11 and 101, and large medians against SciPy.

The exit status is 1 if a box's cost triples, or a median is slower than SciPy's or differs.
"""

import sys
import time
from functools import partial

import numpy as np
from scipy import ndimage

import voxmill as vm
from harness import inputs_for_options, milliseconds

BOXES = [vm.uniform_filter, vm.minimum_filter, vm.maximum_filter]
# For each number of axes: the median's size, and a part of the image that SciPy does in seconds.
MEDIANS = {2: (31, np.s_[:512, :512]), 3: (9, np.s_[:32, :96, :96])}


def report_boxes(image: vm.Array) -> bool:
    growths = []
    for box in BOXES:
        small, large = (
            milliseconds(partial(box, image, size), image.device.synchronize) for size in (11, 101)
        )
        growths.append(large / small)
        print(f"{box.__name__} {image.ndim}D {image.dtype}: {small:.3g} ms at size 11", end=", ")
        print(f"{large:.3g} ms at 101, {large / small:.2f} times")
    return max(growths) < 3


def report_median(image: vm.Array) -> bool:
    size, part = MEDIANS[image.ndim]
    ours = (
        milliseconds(partial(vm.median_filter, image, size), image.device.synchronize)
        * 1e6
        / image.size
    )
    piece = image[part].numpy()
    start = time.perf_counter()
    expected = ndimage.median_filter(piece, size)
    theirs = (time.perf_counter() - start) * 1e9 / piece.size
    agrees = np.array_equal(vm.median_filter(piece, size), expected)
    print(f"median_filter {size} {image.ndim}D {image.dtype}: {ours:.3g} ns a pixel", end=", ")
    print(f"SciPy {theirs:.0f}, {theirs / ours:.1f} times" + ("" if agrees else ", DIFFERENT"))
    return agrees and ours < theirs


def main() -> int:
    outcomes = []
    for inputs in inputs_for_options(__doc__):
        for image in map(vm.asarray, (inputs.a, inputs.u)):
            outcomes += [report_boxes(image), report_median(image)]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
