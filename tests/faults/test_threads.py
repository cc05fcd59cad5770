"""Threads and forks."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from support import assert_same, blobs, noise, output_of


def test_sixteen_threads_do_different_work_on_one_array(put):
    image = put(blobs((6, 60, 70)))
    jobs = [
        lambda: vm.gaussian_filter(image, 2),
        lambda: vm.segment_nuclei(image),
        lambda: vm.regionprops_table(vm.label(image > 300), image, ["area"])["area"],
        lambda: image[image > 300],
    ]
    with ThreadPoolExecutor(16) as pool:
        results = [*pool.map(lambda job: np.asarray(job()), jobs * 12)]
    for result, expected in zip(results, [np.asarray(job()) for job in jobs] * 12, strict=True):
        np.testing.assert_array_equal(result, expected)


def test_threads_share_a_device_and_an_array(put):
    image = noise((16, 90, 110))
    source, target = put(image), put(np.zeros_like(image))

    def work(z):
        for _ in range(5):
            vm.maximum_filter(source[z], 3, out=target[z])
            assert_same(target[z], ndimage.maximum_filter(image[z], 3))

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))
    assert_same(target, ndimage.maximum_filter(image, (1, 3, 3)))


def test_threads_allocate_while_others_have_work_queued(device):
    image = vm.asarray(noise((600, 700)))

    def work(thread):
        sizes = range(thread + 1, 600, 8)
        return [vm.maximum_filter(image[:rows], 1).max() for rows in sizes], sizes

    device.release_memory()
    with ThreadPoolExecutor(8) as pool:
        for maxima, sizes in pool.map(work, range(8)):
            assert maxima == [image.numpy()[:rows].max() for rows in sizes]


def test_other_threads_run_during_a_call():
    # A thread can only see the call's temporary memory if the call has let go of the GIL.
    image = vm.asarray(noise((64, 256, 256)), device="cpu")
    idle, busiest = image.device.stats()["bytes_in_use"], 0
    # A busy machine may not run this thread during one call.
    for _ in range(5):
        worker = threading.Thread(target=vm.gaussian_filter, args=(image, 20))
        worker.start()
        while worker.is_alive():
            busiest = max(busiest, image.device.stats()["bytes_in_use"])
    assert busiest >= idle + 2 * image.size * 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_works_or_is_told_to_spawn(device):
    code = """
import os, numpy as np, voxmill as vm
ones = np.ones(1 << 20, np.uint8)
vm.sum(ones)
if os.fork() == 0:
    try:
        print(vm.sum(ones), flush=True)
    except vm.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    expected = '"spawn"' if device.is_opencl else str(1 << 20)
    assert expected in output_of(code, VOXMILL_DEVICE=device.name)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_beside_a_busy_thread_never_hangs():
    code = """
import os, signal, threading, time, voxmill as vm
vm.use("cpu")
ones = vm.ones((300, 300))

def churn():
    while True:
        ones[0] = vm.maximum_filter(ones, 3)[1]
        ones.device.release_memory()

threading.Thread(target=churn, daemon=True).start()
outcomes = set()
for _ in range(100):
    time.sleep(0.001)
    if os.fork() == 0:
        signal.alarm(60)
        try:
            status = 0 if vm.sum(ones + 1) == 180000 else 9
        except vm.Error as error:
            status = 1 if '"spawn"' in str(error) else 9
        del ones
        os._exit(status)
    outcomes.add(os.waitstatus_to_exitcode(os.wait()[1]))
print(sorted(outcomes), flush=True)
os._exit(0)
"""
    assert output_of(code) in ("[0, 1]", "[1]")
