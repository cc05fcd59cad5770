"""Histograms and thresholds against NumPy and scikit-image."""

import numpy as np
import pytest
from skimage import filters

import voxmill as vm
from support import DTYPES, SHAPES, assert_same, blobs, noise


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


@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_histogram_keeps_small_weights_beside_a_large_one(device, scale):
    image, weights = np.rint(noise(50_001)), np.abs(noise(50_001, seed=1)) * np.float32(scale / 1e5)
    image[0], weights[0] = 999, 1e7 * scale
    expected, _ = np.histogram(image, 5000, (-1000, 1000), weights=weights.astype(float))
    found, _ = vm.histogram(image, 5000, (-1000, 1000), weights=weights)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_histogram_refuses_bad_weights(device):
    with pytest.raises(ValueError, match="weights has shape"):
        vm.histogram(noise(3), weights=noise(4))
    with pytest.raises(ValueError, match="weights holds NaN"):
        vm.histogram(noise(2), weights=np.float32([1, np.inf]))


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
