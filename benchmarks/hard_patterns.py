"""Time labelling and the watershed on patterns that are hard for them, against their usual time.

The usual time is that on the benchmark's blobs, with the same size and connectivity: labelling
their mask, and splitting it by a watershed of its distance map. The exit status is 1 if a pattern
takes more than ten times as long.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

import voxmill as vm
from harness import inputs_for_options, milliseconds

LIMIT = 10
Shape = tuple[int, ...]
Mask = NDArray[np.bool_]
# A name, and a call that still takes the connectivity.
Cases = Iterator[tuple[str, Callable[..., vm.Array]]]


def serpentine(shape: Shape, width: int = 1) -> tuple[Mask, list[Shape]]:
    """One corridor that winds through the whole image between walls as thick, and its two ends."""
    if len(shape) == 1:
        return np.ones(shape, bool), [(width // 2,), (shape[0] - 1 - width // 2,)]
    layer, ends = serpentine(shape[1:], width)
    mask, starts = np.zeros(shape, bool), range(0, shape[0] - width + 1, 2 * width)
    for count, start in enumerate(starts):
        mask[start : start + width] = layer
        turn = (slice(at - width // 2, at - width // 2 + width) for at in ends[count % 2])
        mask[(slice(max(start - width, 0), start), *turn)] = True
    return mask, [(width // 2, *ends[0]), (starts[-1] + width // 2, *ends[len(starts) % 2])]


def checkerboard(shape: Shape) -> Mask:
    board = np.ones(shape, bool)
    for position in np.indices(shape, sparse=True):
        board ^= position % 2 == 1
    return board


def markers_at(shape: Shape, positions: list[Shape]) -> vm.Array:
    markers = vm.zeros(shape, "uint32")
    for label, position in enumerate(positions, 1):
        markers[position] = label
    return markers


def labellings(blobs: vm.Array) -> Cases:
    shape = blobs.shape
    yield "blobs", partial(vm.label, blobs)
    yield "serpentine", partial(vm.label, vm.asarray(serpentine(shape)[0]))
    yield "serpentine across rows", partial(vm.label, vm.asarray(serpentine(shape[::-1])[0].T))
    yield "checkerboard", partial(vm.label, vm.asarray(checkerboard(shape)))
    yield "one object", partial(vm.label, vm.ones(shape, "bool"))


def watersheds(blobs: vm.Array) -> Cases:
    shape, depths = blobs.shape, vm.distance_transform_edt(blobs)
    peaks = vm.label(vm.h_maxima(depths, 1))
    yield "blobs", partial(vm.watershed, -depths, peaks, mask=blobs)
    flat = vm.zeros(shape, "float32")
    for width in (1, 3, 9):
        corridor, ends = serpentine(shape, width)
        mask, name = vm.asarray(corridor), f"serpentine {width} wide"
        images = {"flat": flat, "distance map": -vm.distance_transform_edt(mask)}
        for count in (1, 2):
            markers = markers_at(shape, ends[:count])
            for kind, image in images.items():
                if width > 1 or kind == "flat":  # The thinnest one's distance map is flat.
                    call = partial(vm.watershed, image, markers, mask=mask)
                    yield f"{name}, {kind}, {count} marked", call
        if width == 1:
            yield f"{name}, as a valley, 2 marked", partial(vm.watershed, flat - mask, markers)
    random = np.random.default_rng(0)
    few = markers_at(shape, [tuple(2 * random.integers(np.array(shape) // 2)) for _ in range(5)])
    board = vm.asarray(checkerboard(shape))
    yield "checkerboard as the mask, 5 marked", partial(vm.watershed, flat, few, mask=board)
    yield "checkerboard as the image, 5 marked", partial(vm.watershed, flat - board, few)
    yield (
        "checkerboard, all marked",
        partial(vm.watershed, flat - board, vm.label(board, connectivity=1)),
    )
    yield "one flat object, 5 marked", partial(vm.watershed, flat, few)


def report(name: str, cases: Cases, ndim: int) -> bool:
    """The first case is the usual one."""
    usual, worst = None, 0.0
    for case, call in cases:
        calls = (partial(call, connectivity=connectivity) for connectivity in (1, ndim))
        times = np.array([milliseconds(it, vm.current_device().synchronize) for it in calls])
        usual = times if usual is None else usual
        worst = max(worst, *(times / usual))
        results = (
            f"{time:.3g} ms, {ratio:.1f} times"
            for time, ratio in zip(times, times / usual, strict=True)
        )
        print(f"{name} {ndim}D, {case}: {'; with corners '.join(results)}", flush=True)
    return worst <= LIMIT


def main() -> int:
    outcomes = []
    for inputs in inputs_for_options(__doc__):
        blobs = vm.asarray(inputs.m)
        outcomes.append(report("label", labellings(blobs), blobs.ndim))
        outcomes.append(report("watershed", watersheds(blobs), blobs.ndim))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
