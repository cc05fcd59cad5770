"""Distances: far backgrounds, long axes and ties. See also comparisons/distances.py."""

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from comparisons.distances import check, reference
from support import assert_same, noise


def with_background_at(shape, count, seed=0):
    mask = np.ones(shape, bool)
    mask.flat[np.random.default_rng(seed).choice(mask.size, count)] = False
    return mask


def ball(shape):
    squares = sum(
        np.linspace(-1, 1, len(it.flat))[it] ** 2 for it in np.indices(shape, sparse=True)
    )
    return squares < 0.95


def test_one_pixel_grown_by_radius_10_is_317_pixels(put):
    mask = np.ones((41, 41), bool)
    mask[20, 20] = False
    assert (vm.distance_transform_edt(put(mask)) <= 10).sum() == 317


@pytest.mark.parametrize("shape", [(601, 333), (2100, 37), (150, 139, 21), (3, 530, 70)], ids=str)
def test_far_backgrounds_give_scipys_distances_exactly(device, shape):
    masks = [with_background_at(shape, count) for count in (1, 2, 40)]
    for mask in [*masks, ball(shape), ~ball(shape), noise(shape) < 230]:
        expected = ndimage.distance_transform_edt(mask).astype(np.float32)
        assert_same(vm.distance_transform_edt(mask), expected)


@pytest.mark.parametrize("shape", [(200_000,), (70_000, 3), (3, 70_000), (5000, 2, 3)], ids=str)
def test_long_axes(device, shape):
    for count in (1, 5):
        mask = with_background_at(shape, count)
        found = vm.distance_transform_edt(mask, return_indices=True)
        for actual, expected in zip(found, reference(mask, return_indices=True), strict=True):
            check(actual, expected, mask)
        assert_same(vm.distance_transform_edt(mask), found[0])


@pytest.mark.parametrize("rows", [[0], [1], [98], [99], [15, 16, 18, 64], [0, 31, 33, 99]], ids=str)
def test_rows_of_background_anywhere(device, rows):
    mask = with_background_at((100, 150), 9)
    mask[rows, 20:] = False
    found = vm.distance_transform_edt(mask, return_indices=True)
    for actual, expected in zip(found, reference(mask, return_indices=True), strict=True):
        check(actual, expected, mask)
    assert_same(vm.distance_transform_edt(mask), found[0])


def test_squares_that_float32_cannot_tell_apart(device):
    mask = np.ones((2, 140_001), bool)
    mask[1, 0] = mask[0, -1] = False
    nearest = vm.distance_transform_edt(mask, return_distances=False, return_indices=True)
    assert nearest.numpy()[:, :, 70_000].tolist() == [[0, 1], [140_000, 0]]


@pytest.mark.parametrize("shape", [(90,), (150, 41), (35, 18, 19)], ids=str)
def test_of_equally_near_pixels_the_first_is_named(device, shape):
    lattice = (np.indices(shape) % 6 != 1).any(axis=0)
    for mask in (lattice, with_background_at(shape, 30)):
        for steps in ([1] * len(shape), [3, 1, 2][: len(shape)]):
            pixels, background = np.argwhere(np.ones(shape)), np.argwhere(~mask)
            squares = (((pixels[:, None] - background) * steps) ** 2).sum(axis=-1)
            expected = background[squares.argmin(axis=1)].T.reshape(-1, *shape).astype(np.int32)
            spacing = np.multiply(steps, 0.13)
            assert_same(vm.distance_transform_edt(mask, spacing, False, True), expected)


def test_no_background_gives_infinity(device):
    for shape in [(1,), (70,), (1, 1), (200, 33), (5, 1, 9), (20, 21, 22)]:
        distances, indices = vm.distance_transform_edt(np.ones(shape, bool), return_indices=True)
        assert_same(distances, np.full(shape, np.inf, np.float32))
        assert_same(indices, np.full((len(shape), *shape), -1, np.int32))


def test_both_devices_give_the_same_bits(opencl):
    mask, spacing = with_background_at((30, 50, 70), 20), (np.pi, 0.3, np.e)
    native = vm.distance_transform_edt(vm.asarray(mask, device="cpu"), spacing, return_indices=True)
    found = vm.distance_transform_edt(mask, sampling=spacing, return_indices=True)
    for actual, expected in zip(found, native, strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"return_distances": False}, "one must be true"),
        ({"spacing": (1, 0)}, "spacing is"),
        ({"spacing": (1, 2, 3)}, "spacing has 3 values"),
        ({"spacing": (1e-9, 1e9)}, "spacing differs too much"),
        ({"spacing": (1e-300, 1e300)}, "spacing differs too much"),
    ],
)
def test_errors(device, options, message):
    with pytest.raises(ValueError, match=message):
        vm.distance_transform_edt(np.eye(4, dtype=bool), **options)


@pytest.mark.parametrize("shape", [(67, 101), (35, 70, 3), (3, 69, 71)])
def test_distances_on_both_sides_of_the_short_ones_limit(device, shape):
    """A device first looks 32 pixels around, and must tell when that is not enough."""
    for axis, gap in [(axis, gap) for axis in range(len(shape)) for gap in (31, 32, 33)]:
        mask = np.ones(shape, bool)
        mask.swapaxes(0, axis)[min(gap, shape[axis] - 1) :: 60] = False
        for each in (mask, np.flip(mask)):
            expected = ndimage.distance_transform_edt(each).astype("float32")
            assert_same(vm.distance_transform_edt(each), expected)
