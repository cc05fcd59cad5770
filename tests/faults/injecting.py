"""Makes each driver call of some jobs fail in turn, and prints which did. See test_driver.py."""

import ctypes
import itertools
import json
import os
import tempfile
from unittest import mock

import numpy as np
from scipy import ndimage

import voxmill as vm
from support import assert_same, noise

OUT_OF_RESOURCES, INVALID_OPERATION = -5, -59
SOURCE = """
kernel void shift(read_only image2d_t source, sampler_t sampler, global float *target) {
    int x = get_global_id(0), y = get_global_id(1);
    target[y * get_global_size(0) + x] = read_imagef(source, sampler, (int2)(x + 1, y)).x;
}
"""
LIBRARY = ctypes.CDLL(os.environ["OPENCL_DYLIB_PATH"])
countdown, status, new_places, objects, events = (
    ctypes.c_long.in_dll(LIBRARY, name)
    for name in ("countdown", "status", "new_places", "objects", "events")
)
failed = (ctypes.c_char * 2**16).in_dll(LIBRARY, "failed")
SMALL, LARGE = noise((20, 30)), noise((300, 700))
MASK = SMALL > 50


def opening():
    vm.current_device().synchronize()


def filtering():
    assert_same(vm.maximum_filter(vm.asarray(SMALL), 3), ndimage.maximum_filter(SMALL, 3))


def transferring():
    assert_same(vm.asarray(LARGE), LARGE)


def labelling():
    labels, _ = ndimage.label(MASK)
    table = vm.regionprops_table(vm.label(MASK, connectivity=1), properties=["area"])
    assert table["area"].tolist() == np.bincount(labels.ravel())[1:].tolist()


def writing_to_a_view():
    array, expected = vm.asarray(SMALL), SMALL.copy()
    copy = array.copy()
    array[3], expected[3] = array[4], expected[4]
    assert_same(array, expected)
    assert_same(copy, SMALL)


def running_a_kernel():
    source, target = vm.asarray(SMALL, storage="image"), vm.empty(SMALL.shape)
    vm.Kernel(SOURCE, "shift").profile(source, vm.Sampler(), target)
    assert_same(target, np.c_[SMALL[:, 1:], SMALL[:, -1:]])
    assert_same(source, SMALL)


def building_a_wrong_kernel():
    try:
        vm.Kernel("kernel void wrong(global int *a) { a = b; }", "wrong")(vm.empty(1, "int32"))
    except vm.BuildError:
        return
    raise AssertionError("it was built")


JOBS = [
    opening,
    filtering,
    transferring,
    labelling,
    writing_to_a_view,
    running_a_kernel,
    building_a_wrong_kernel,
]


def injected(job, number):
    """The names of the job's calls that failed, if any did. It may still give its result."""
    failed.value, countdown.value = b"", number
    try:
        job()
    except vm.Error:
        if not failed.value:
            raise
    countdown.value = 0
    return failed.value.decode().split()


def in_turn(job):
    for number in itertools.count(1):
        if not (names := injected(job, number)):
            return
        yield from names
        if not new_places.value:
            kept_objects()


def kept_objects():
    vm.current_device().release_memory()
    assert vm.current_device().stats()["bytes_in_use"] == 0
    assert events.value <= 3, "a marker and a lane's two transfers are remembered"
    return objects.value


def in_child(work):
    """A process looks for devices, opens them and builds each program only once."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.write(writer, json.dumps(work()).encode())
        os._exit(0)
    assert os.wait()[1] == 0
    return json.loads(os.read(reader, 1000))


def finding(number):
    name = injected(vm.devices, number)
    return name, [(it.name, it.driver, it.total_memory, it.has_float64) for it in vm.devices()]


def without_faults():
    for job in JOBS:
        job()
    return kept_objects()


status.value, names = OUT_OF_RESOURCES, []
_, all_devices = in_child(lambda: finding(0))
for number in itertools.count(1):
    name, devices = in_child(lambda number=number: finding(number))
    assert all(it in all_devices for it in devices), (name, devices)
    if not name:
        break
    names += name

with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, VOXMILL_CACHE_DIR=cache):
    usual_objects = in_child(without_faults)

assert vm.current_device().is_opencl
# A first run sets up what later ones find ready, so it has no fixed order of calls.
new_places.value = True
for job in JOBS:
    names += in_turn(job)
new_places.value = False
for job, status.value in itertools.product(JOBS, [OUT_OF_RESOURCES, INVALID_OPERATION]):
    names += in_turn(job)
print(json.dumps({"failed": names, "objects": without_faults(), "usual objects": usual_objects}))
