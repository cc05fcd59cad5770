"""Gives calls ever more address space, until they succeed. See test_memory.py."""

import itertools
import resource
from pathlib import Path

import numpy as np

import voxmill as vm
from support import noise

device = vm.use("cpu")
pixels = noise((1200, 1200))
image, line = vm.asarray(pixels), vm.asarray(pixels.ravel()[:1_000_003])
specks = vm.label(image > 50, connectivity=1)
# Those that keep lists beside their arrays, and a plain one.
CALLS = [
    lambda: vm.gaussian_filter(pixels, 2),
    lambda: vm.fftn(line),
    lambda: vm.watershed(vm.round(image / 200), specks),
    lambda: vm.reconstruction(image - 300, image),
    lambda: vm.remove_small_objects(specks, max_size=2),
    lambda: vm.peak_local_max(image),
    lambda: vm.regionprops_table(specks, image, ["perimeter"])["perimeter"],
]


def within(spare_bytes, call):
    device.release_memory()
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    unlimited = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (in_use + spare_bytes, unlimited[1]))
    try:
        return call()
    except MemoryError as error:
        return str(error)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, unlimited)


for number, call in enumerate(CALLS):
    print("call", number, flush=True)
    for step in itertools.count():
        outcome = within(int(1.3**step * 8e6), call)
        if not isinstance(outcome, str):
            break
        assert "cannot allocate" in outcome, outcome
        assert "tiles" in outcome, outcome
    assert step > 0, "the first limit must be too low"
    np.testing.assert_array_equal(outcome, call())
