"""Reductions, histograms and thresholds against NumPy and scikit-image."""

import math

import numpy as np
import pytest
from skimage import filters

import voxmill as vm
from support import DTYPES, SHAPES, assert_same, blobs, noise


@pytest.mark.parametrize("dtype", DTYPES)
def test_sum_min_max(put, dtype):
    for shape in [(), *SHAPES, (700, 1001)]:
        image = noise(shape, dtype)
        array = put(image)
        assert (vm.min(array), vm.max(array)) == (image.min().item(), image.max().item())
        assert type(vm.max(array)) is type(image.max().item())
        if image.dtype.kind == "f":
            exact, scale = math.fsum(image.ravel().tolist()), np.abs(image).sum(dtype=float)
            assert vm.sum(array) == pytest.approx(exact, abs=1e-13 * scale, rel=0)
        else:
            assert vm.sum(array) == image.sum().item()


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_a_sum_is_exact_past_the_integers_of_float32(device, dtype):
    assert vm.sum(np.ones((257, 257, 257), dtype)) == 16974593


def test_nan_wins_wherever_it_sits(put):
    for position in (0, 1, 500, 4098):
        image = noise(4099)
        image[position] = np.nan
        assert all(math.isnan(reduce(put(image))) for reduce in (vm.min, vm.max, vm.sum))


def test_infinities_survive_a_sum(put):
    assert vm.sum(put(np.float32([1, np.inf, 2]))) == math.inf
    assert math.isnan(vm.sum(put(np.float32([-np.inf, np.inf]))))


def test_reducing_nothing(put):
    nothing = put(np.zeros((3, 0), np.uint8))
    assert vm.sum(nothing) == 0
    with pytest.raises(ValueError, match="max: the array is empty"):
        vm.max(nothing)


def check_histogram(put, image, **options):
    counts, edges = vm.histogram(put(image), **options)
    expected_counts, expected_edges = np.histogram(image, **options)
    assert_same(counts, expected_counts)
    assert_same(edges, expected_edges.astype("float64" if image.dtype == "float64" else "float32"))


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_histogram_on_every_type(put, dtype):
    image = noise((31, 67), dtype)
    for bins in (1, 10, 256, 5000):
        check_histogram(put, image, bins=bins)
    check_histogram(put, image, bins=7, range=(-20.5, 100))
    check_histogram(put, image, bins=300, range=(-1e6, 1e6))
    check_histogram(put, image, bins=[-1e30, -3, 0.1, 0.1, 17, 100, 1e4])
    check_histogram(put, image, bins=3, range=(1e25, 2e25))


def test_histogram_on_every_shape(put):
    for shape in [(0,), *SHAPES, (700, 1001)]:
        check_histogram(put, noise(shape), bins=33)


def test_histogram_of_values_on_and_beside_the_edges(put):
    edges = np.linspace(0.1, 7.3, 101).astype(np.float32)
    image = np.concatenate([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)])
    check_histogram(put, image, bins=100)
    check_histogram(put, image, bins=100, range=(0.1, 7.3))
    check_histogram(put, image, bins=np.linspace(0.1, 7.3, 101))


def test_histogram_with_nan_needs_a_range(put):
    image = np.float32([1, np.nan, 2, np.inf])
    check_histogram(put, image, bins=2, range=(0, 4))
    with pytest.raises(ValueError, match="NaN"):
        vm.histogram(put(image))


def test_histogram_counts_the_ends_of_a_64_bit_range(put):
    counts, _ = vm.histogram(put(np.int64([2**62 + 2**9 + 1, 2**63 - 2**9 - 1])), 2)
    assert_same(counts, np.int64([1, 1]))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "int32", "float32", "float64"])
def test_threshold_otsu(put, dtype):
    for shape in SHAPES:
        image = blobs(shape) / (10 if dtype == "uint8" else 1) - (500 if dtype[0] == "i" else 0)
        image = image.astype(dtype)
        assert vm.threshold_otsu(put(image)) == filters.threshold_otsu(image)


def test_threshold_otsu_options(put):
    image = blobs((60, 70))
    assert vm.threshold_otsu(put(image), nbins=17) == filters.threshold_otsu(image, nbins=17)
    wide = (image * 25).astype(np.uint16)
    assert vm.threshold_otsu(put(wide)) == filters.threshold_otsu(wide)
    assert vm.threshold_otsu(put(image > 400)) == 0


def test_threshold_otsu_of_integers_too_wide_for_a_bin_each(put):
    image = np.uint32([5, 6, 7, 4_000_000_000, 4_000_000_001])
    assert 7 <= vm.threshold_otsu(put(image)) < 4_000_000_000
