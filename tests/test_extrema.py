"""Reconstruction and peaks: long paths, types and errors. See also comparisons/extrema.py."""

import numpy as np
import pytest
from skimage import morphology

import voxmill as vm
from comparisons.extrema import reconstruction
from comparisons.regions import serpentine
from support import assert_same, blobs, noise


@pytest.mark.parametrize("shape", [(310, 420), (37, 45, 61)], ids=str)
@pytest.mark.parametrize("dtype", ["float32", "uint16", "int64"])
def test_filling_noise_from_one_corner(device, shape, dtype):
    mask = noise(shape, dtype)
    seed = np.full_like(mask, mask.max())
    seed.flat[0] = mask.flat[0]
    assert_same(vm.reconstruction(seed, mask, "erosion"), reconstruction(seed, mask, "erosion"))


def test_keys_that_differ_only_in_their_low_word(device):
    mask = noise((50, 60), "uint32").astype(np.uint64) + (noise((50, 60), "uint64") % 2 << 40)
    seed = mask * (noise(mask.shape) > 250)
    assert_same(vm.reconstruction(seed, mask), reconstruction(seed, mask))


@pytest.mark.parametrize("is_symmetric", [True, False])
def test_a_long_winding_path(device, is_symmetric):
    path = serpentine((401, 403) if is_symmetric else (101, 103))
    mask = np.where(path, 1000 + noise(path.shape), 0)
    seed = np.zeros_like(mask)
    seed[0, 0] = mask[0, 0]
    footprint = np.array([[0, is_symmetric, 0], [1, 1, 1], [0, 1, 0]])
    expected = reconstruction(seed, mask, footprint=footprint)
    assert expected[path].min() > 0
    assert_same(vm.reconstruction(seed, mask, footprint=footprint), expected)
    assert_same(vm.reconstruction(seed > 0, path, footprint=footprint), path)


def test_steps_longer_than_a_tile(device):
    mask, footprint = noise((90, 150)), np.zeros((41, 81), bool)
    seed, footprint[[0, 20, 40], [3, 41, 80]] = mask - 250, True
    for steps in (footprint, footprint | footprint[::-1, ::-1]):
        expected = reconstruction(seed, mask, footprint=steps)
        assert_same(vm.reconstruction(seed, mask, footprint=steps), expected)


def test_the_result_has_the_common_type(device):
    found = vm.reconstruction(np.int8([-5, 100, -5, -5]), np.uint8([200, 200, 7, 90]))
    assert_same(found, np.int16([100, 100, 7, 7]))


def test_the_two_zeros_are_equal(device):
    seed, mask = np.float32([0, -1, -1]), np.float32([-0.0, 0, -0.0])
    assert_same(vm.reconstruction(seed, mask), np.zeros(3, np.float32))
    assert_same(vm.local_maxima(np.float32([-1, 0, -0.0, -1])), [False, True, True, False])


@pytest.mark.parametrize("shape", [(211, 307), (29, 61, 83)], ids=str)
def test_peaks_of_a_noisy_image(device, shape):
    image = blobs(shape).astype(np.uint16)
    for name in ("h_maxima", "h_minima"):
        assert_same(getattr(vm, name)(image, 40), getattr(morphology, name)(image, 40))
    for name in ("local_maxima", "local_minima"):
        assert_same(getattr(vm, name)(image // 20), getattr(morphology, name)(image // 20))


def test_heights_at_the_ends_of_a_type(device):
    assert_same(vm.h_maxima(np.int8([127, -128, 100, 99]), 228), np.uint8([1, 0, 1, 0]))
    assert_same(vm.h_maxima(np.int8([127, -128, 100, 99]), 229), np.uint8([1, 0, 0, 0]))
    top = np.uint64([2**64 - 1, 2**64 - 4, 2**64 - 2, 0])
    assert_same(vm.h_maxima(top, 2), np.uint8([1, 0, 1, 0]))
    assert_same(vm.h_maxima(top, 3), np.uint8([1, 0, 0, 0]))
    assert_same(vm.h_maxima(np.float32([1e9, 2e9, 1e9, 3e9]), 1e-3), np.uint8([0, 1, 0, 1]))


def test_a_footprint_may_reach_past_the_nearest_neighbours(device):
    image, expected = np.uint8([0, 5, 0, 6, 0, 0, 4, 0, 4, 0]), np.zeros(10, bool)
    expected[[3, 6, 8]] = True
    assert_same(vm.local_maxima(image, np.ones(5)), expected)
    image[-1], expected[6:] = 9, [0, 0, 0, 1]
    assert_same(vm.local_maxima(image, np.ones(5)), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: vm.reconstruction(a + 1, a), "seed is past the mask at 3 pixels"),
        (lambda a: vm.reconstruction(a - 1, a, "erosion"), "must be at least the mask"),
        (lambda a: vm.reconstruction(a[:2], a), "seed has shape"),
        (lambda a: vm.reconstruction(a, a, "opening"), "method is"),
        (lambda a: vm.reconstruction(a, a, footprint=[1, 1]), "must be odd"),
        (lambda a: vm.reconstruction(a, a, footprint=[1, 1], offset=2), "offset holds 2"),
        (lambda a: vm.h_maxima(a, 0), "h is 0"),
        (lambda a: vm.h_minima(a, 1, np.ones((3, 3))), "footprint has shape"),
        (lambda a: vm.local_maxima(a, [0, 1, 1]), "must be symmetric"),
        (lambda a: vm.local_minima(a, connectivity=2), "connectivity is 2"),
    ],
)
def test_errors(device, call, message):
    with pytest.raises(ValueError, match=message):
        call(np.float32([1, 2, 3]))
