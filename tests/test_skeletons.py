"""Skeletons keep the topology. See also comparisons/skeletons.py."""

import numpy as np
import pytest

import voxmill as vm
from comparisons.skeletons import assert_is_skeleton, topology
from support import assert_same, blobs, noise


def every_pattern(shape):
    """All masks of a small shape, side by side with gaps."""
    size = np.prod(shape)
    patterns = (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(bool).reshape(-1, *shape)
    patterns = np.pad(patterns, [(0, 0)] + [(0, 1)] * len(shape))
    return np.concatenate(np.split(np.concatenate(patterns, axis=-2), 64, axis=-2), axis=-1)


@pytest.mark.parametrize(
    ("shape", "method"), [((4, 4), "zhang"), ((4, 4), "lee"), ((2, 2, 3), "lee")], ids=str
)
def test_every_small_pattern(device, shape, method):
    mask = every_pattern(shape)
    assert_is_skeleton(vm.skeletonize(mask, method=method).numpy(), mask)


@pytest.mark.parametrize("shape", [(150, 260), (13, 15, 135)], ids=str)
def test_noise_keeps_its_topology(device, shape):
    for level in (-120, -50, 0, 70):
        mask = noise(shape) > level
        assert_is_skeleton(vm.skeletonize(mask).numpy(), mask)


def test_a_bar_a_ring_and_a_hollow_ball(device):
    for thickness in (2, 3, 4):
        line = vm.skeletonize(np.pad(np.ones((thickness, thickness, 40), bool), 1)).numpy()
        assert 34 <= line.sum() == line.any(axis=(0, 1)).sum() <= 40
    z, y, x = np.indices((31, 31, 31)) - 15
    from_ring, from_centre = np.hypot(np.hypot(y, x) - 10, z), np.hypot(np.hypot(y, x), z)
    ring = vm.skeletonize(from_ring < 4).numpy()
    assert topology(ring) == (1, 1, 0)
    assert from_ring[ring].max() < 1.5
    assert topology(vm.skeletonize(abs(from_centre - 10) < 3).numpy()) == (1, 2, 2)


def test_both_devices_clear_the_same_pixels(opencl):
    for shape in [(200, 300), (30, 41, 150)]:
        mask = blobs(shape, 4) > 150
        assert_same(vm.skeletonize(mask), vm.skeletonize(vm.asarray(mask, device="cpu")))


def test_zhang_is_refused_in_3d(device):
    with pytest.raises(ValueError, match='must be "lee"'):
        vm.skeletonize(np.ones((3, 3, 3), bool), method="zhang")
