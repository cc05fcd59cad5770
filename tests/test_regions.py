"""Filling and removing regions: hard patterns and errors. See also comparisons/regions.py."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import morphology

import voxmill as vm
from comparisons.regions import serpentine, speckled, without_small_labels
from support import assert_same, noise


def test_a_winding_gap_is_a_hole_only_when_it_is_closed(device):
    walls = ~np.pad(serpentine((301, 203)), 1)
    assert vm.binary_fill_holes(walls).min()
    walls[0, 1] = False
    assert_same(vm.binary_fill_holes(walls), walls)
    assert_same(vm.binary_fill_holes(walls.T), walls.T)


@pytest.mark.parametrize("shape", [(700, 900), (40, 64, 96), (90, 70, 5)], ids=str)
def test_many_regions(device, shape):
    mask = speckled(shape, bool, 0)
    assert_same(vm.binary_fill_holes(mask), ndimage.binary_fill_holes(mask))
    for name in ("remove_small_objects", "remove_small_holes"):
        expected = getattr(morphology, name)(mask, max_size=200)
        assert_same(getattr(vm, name)(mask, max_size=200), expected)


def test_max_size_is_the_largest_that_goes(device):
    mask = np.pad(np.ones((300, 70), bool), 2)
    assert_same(vm.remove_small_objects(mask, max_size=20999), mask)
    assert vm.remove_small_objects(mask, max_size=21000).sum() == 0
    assert_same(vm.remove_small_holes(~mask, max_size=mask.size - 21000), ~mask)


def test_a_label_counts_all_its_parts_whatever_its_id(device):
    ids = np.uint64([2**63 + 1, 0, 2**63 + 1, 2**63, 2**24, 2**24 + 1, 2**24 + 1])
    assert_same(vm.remove_small_objects(ids, max_size=1), ids * np.uint64([1, 0, 1, 0, 0, 1, 1]))
    scattered = noise((200, 300), "uint32") % 20000 << 16
    assert_same(vm.remove_small_objects(scattered, max_size=3), without_small_labels(scattered, 3))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: vm.remove_small_objects(np.int8([1, -3])), ValueError, "ar holds -3"),
        (lambda: vm.remove_small_objects(np.float32([1])), TypeError, "ar is float32"),
        (lambda: vm.remove_small_holes(np.float32([1])), TypeError, "ar is float32"),
        (lambda: vm.remove_small_holes([True], connectivity=2), ValueError, "connectivity is 2"),
        (lambda: vm.remove_small_holes([True], max_size=-1), ValueError, "max_size is -1"),
        (lambda: vm.binary_fill_holes([True], np.ones((3, 3))), ValueError, "structure has shape"),
        (lambda: vm.binary_fill_holes([True], origin=2), ValueError, "origin is 2"),
        (lambda: vm.binary_fill_holes([True], axes=[]), ValueError, "axes is empty"),
        (lambda: vm.binary_fill_holes(np.ones((2,) * 4, bool)), ValueError, "1 to 3 axes"),
    ],
)
def test_errors(device, call, error, message):
    with pytest.raises(error, match=message):
        call()
