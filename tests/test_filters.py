"""Filters against SciPy."""

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from support import DTYPES, MODES, SHAPES, assert_close, assert_same, noise


def check_gaussian(put, image, *arguments, **options):
    result = vm.gaussian_filter(put(image), *arguments, **options)
    assert result.dtype == (np.float64 if image.dtype == np.float64 else np.float32)
    expected = ndimage.gaussian_filter(image.astype(np.float64), *arguments, **options)
    assert_close(result, expected, image)


def check_maximum(put, image, **options):
    assert_same(vm.maximum_filter(put(image), **options), ndimage.maximum_filter(image, **options))


@pytest.mark.parametrize("mode", MODES)
def test_gaussian_filter_on_every_shape(put, mode):
    for shape in SHAPES:
        for sigma in (0.6, 2, 7.3):
            check_gaussian(put, noise(shape), sigma, mode=mode, cval=30)


@pytest.mark.parametrize("dtype", DTYPES)
def test_gaussian_filter_on_every_type(put, dtype):
    check_gaussian(put, noise((9, 21, 35), dtype), 1.5)


@pytest.mark.parametrize(
    "options",
    [
        {"sigma": 0},
        {"sigma": (0, 2, 0)},
        {"sigma": (3, 0, 1)},
        {"sigma": (0, 0, 25)},
        {"sigma": 300},
        {"sigma": 2, "order": 1},
        {"sigma": (1, 2, 3), "order": (0, 2, 3), "mode": "nearest"},
        {"sigma": 2, "truncate": 1.2},
        {"sigma": 2, "radius": (0, 3, 70)},
        {"sigma": (1, 4), "axes": (-1, 0)},
        {"sigma": 2, "axes": 1},
        {"sigma": 2, "mode": ("wrap", "constant", "mirror"), "cval": -50},
        {"sigma": 2, "order": (0, 1, 0), "mode": "constant", "cval": 80},
    ],
    ids=str,
)
def test_gaussian_filter_options(put, options):
    check_gaussian(put, noise((11, 23, 301)), **options)


def test_filters_take_channel_and_time_axes(put):
    image = noise((2, 3, 17, 19, 3))
    check_gaussian(put, image, 1.5, axes=(2, 3))
    check_maximum(put, image, size=3)


def test_gaussian_filter_keeps_a_constant_exactly_constant(put):
    result = vm.gaussian_filter(put(np.full((20, 40, 300), 1000, np.uint16)), 3).numpy()
    assert np.ptp(result) == 0
    assert result[0, 0, 0] == pytest.approx(1000, rel=1e-6)


def test_a_filter_does_not_depend_on_where_a_tile_starts(put):
    image = noise((30, 70, 400))
    whole = vm.gaussian_filter(put(image), 1.5).numpy()
    part = vm.gaussian_filter(put(image[3:, 5:, 37:]), 1.5).numpy()
    np.testing.assert_array_equal(part[6:, 6:, 6:], whole[9:, 11:, 43:])


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_non_finite_pixel_reaches_only_its_windows(put, value):
    image = noise((21, 40, 50))
    image[10, 20, 30] = image[0, 0, 0] = value
    check_gaussian(put, image, 1.2)
    ring = np.ones((3, 3, 5), bool)
    ring[1, 1, 1:4] = False
    for window in ({"size": 4}, {"footprint": ring}):
        expected = ndimage.maximum_filter(np.nan_to_num(image), **window)
        expected[ndimage.maximum_filter(~np.isfinite(image), **window)] = value
        assert_same(vm.maximum_filter(put(image), **window), expected)


@pytest.mark.parametrize("mode", MODES)
def test_maximum_filter_on_every_shape(put, mode):
    for shape in SHAPES:
        for size in (1, 2, 3, 12, 150):
            check_maximum(put, noise(shape), size=size, mode=mode, cval=120)


@pytest.mark.parametrize("dtype", DTYPES)
def test_maximum_filter_on_every_type(put, dtype):
    image = noise((9, 21, 35), dtype)
    if dtype == "bool":
        image = noise(image.shape) > 200
    # SciPy passes 64-bit integers through float64, so NumPy is the oracle here.
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "symmetric"), (3, 3, 3))
    assert_same(vm.maximum_filter(put(image), 3), windows.max(axis=(3, 4, 5)))


@pytest.mark.parametrize("mode", MODES)
def test_maximum_filter_with_every_origin_of_windows_around_the_image_size(device, mode):
    for length in (1, 2, 3, 6):
        image = noise((length, length + 1), seed=length)
        for size in range(1, 2 * length + 4):
            for origin in range(-(size // 2), (size - 1) // 2 + 1):
                check_maximum(vm.asarray, image, size=size, origin=origin, mode=mode, cval=-500)


@pytest.mark.parametrize("mode", MODES)
def test_maximum_filter_with_a_footprint(put, mode):
    for shape in SHAPES:
        image = noise(shape, "int16")
        footprint = noise((4, 3, 5)[-len(shape) :], "bool", seed=3)
        footprint.flat[0], footprint.flat[1] = True, False
        check_maximum(put, image, footprint=footprint, mode=mode, cval=9000)
        check_maximum(put, image, footprint=footprint, mode=mode, origin=-1)


def test_maximum_filter_options(put):
    image = noise((11, 23, 45), "uint16")
    check_maximum(put, image, size=(1, 4, 7), origin=(0, -2, 3))
    check_maximum(put, image, size=(3, 6), axes=(0, 2), mode=("wrap", "constant"), cval=60000)
    check_maximum(put, image, footprint=np.ones((2, 3, 4)))
    check_maximum(put, image, footprint=np.eye(3, 4), axes=(0, 2))


def test_filters_of_an_empty_image_are_empty(put):
    image = np.zeros((0, 5), np.float32)
    assert_same(vm.gaussian_filter(put(image), 2), image)
    assert_same(vm.maximum_filter(put(image), 3), image)
    assert_same(vm.maximum_filter(put(image), footprint=np.eye(2)), image)
