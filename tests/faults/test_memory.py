"""Memory that is reused, and memory that runs out."""

import sys
from pathlib import Path

import numpy as np
import pytest

import voxmill as vm
from support import assert_same, noise, run_python


def test_memory_is_reused_and_can_be_given_back(device):
    image = vm.asarray(noise((300, 400)))
    device.release_memory()
    start = device.stats()
    for _ in range(10):
        image + 1
    assert image.size * 4 <= device.stats()["bytes_cached"] < image.size * 8
    assert device.stats()["bytes_in_use"] == start["bytes_in_use"]
    device.release_memory()
    assert device.stats()["bytes_cached"] == 0


def test_running_out_of_memory_names_the_size_and_the_next_call_works(device):
    with pytest.raises(MemoryError, match=r"1 PiB.* tiles"):
        vm.empty((2**25, 2**25), "uint8")
    assert vm.sum([1, 2]) == 3


def test_numpy_results_have_memory_of_their_own(device):
    image = noise((1100, 1000))
    array = vm.asarray(image)
    first, row = array.numpy(), array.numpy()[7]
    first[:] = 0
    del first
    later = [vm.zeros_like(array).numpy() for _ in range(3)]
    assert not any(it.any() for it in later)
    np.testing.assert_array_equal(row, image[7])
    assert_same(array, image)


def test_changing_sizes_leave_nothing_behind(device):
    image, random = vm.asarray(noise((200, 200))), np.random.default_rng(0)
    device.release_memory()
    before = device.stats()["bytes_in_use"]
    for rows, columns in random.integers(1, 200, (1000, 2)):
        vm.maximum_filter(image[:rows, :columns], 3)
    assert device.stats()["bytes_in_use"] == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
def test_under_a_limit_on_the_address_space_calls_fail_or_are_right():
    done = run_python(Path(__file__).with_name("confining.py"), RAYON_NUM_THREADS=2)
    assert done.returncode == 0, done.stdout[-300:] + done.stderr[-2000:]
