"""Sorting, percentiles and distinct elements on long lines and hard values."""

import math

import numpy as np
import pytest

import voxmill as vm
from support import assert_close, assert_same, noise

# Lines on both sides of every change of method.
LINES = [
    ((140_003,), 0),
    ((3, 4097), 1),
    ((5000, 3), 0),
    ((2, 1025, 19), 1),
    ((256, 4100), 0),
    ((9001, 3), 1),
    ((70, 33, 5), 1),
]
HARD = np.float32([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-38, -1e-38, 3e38, -3e38])


@pytest.mark.parametrize("dtype", ["int16", "float32", "uint64"])
@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_lines_of_every_length(device, shape, axis, dtype):
    image = noise(shape, dtype)
    assert_same(vm.sort(image, axis), np.sort(image, axis))
    assert_same(vm.argsort(image, axis), np.argsort(image, axis, "stable"))
    for q in ([0, 0.01, 0.02, 50, 99, 100], np.linspace(0, 100, 21)):
        expected = np.percentile(image, q, axis, method="lower")
        assert_same(vm.percentile(image, q, axis, method="lower"), expected)


def test_every_short_length(device):
    for length in range(1, 70):
        image = noise((length, 37), seed=length)
        assert_same(vm.sort(image, 0), np.sort(image, 0))
        assert_close(vm.median(image, 0), np.median(image, 0))


@pytest.mark.parametrize("size", [30, 9000])
def test_nan_sorts_last_and_zeros_tie(device, size):
    image = np.random.default_rng(0).choice(HARD, size)
    found = vm.sort(image).numpy()
    np.testing.assert_array_equal(found, np.sort(image))
    assert np.signbit(found[found == 0]).sum() == np.signbit(image[image == 0]).sum()
    assert_same(vm.argsort(image), np.argsort(image, kind="stable"))
    for pair in zip(
        vm.unique(image, True, True, True), np.unique(image, True, True, True), strict=True
    ):
        assert_same(*pair)


@pytest.mark.parametrize("low", [0, -70, 2**40 - 3])
def test_wide_integers_in_a_short_range(device, low):
    image = noise(9000, "uint8").astype(np.int64) * 3 + low
    assert_same(vm.sort(image), np.sort(image))
    assert_same(vm.argsort(image), np.argsort(image, kind="stable"))


def test_percentiles_beside_a_hot_pixel(put):
    image = np.random.default_rng(0).poisson(100, (400, 500)).astype(np.uint16)
    image[7, 7] = 65535
    expected = np.percentile(image, [1, 50, 99.8])
    assert [vm.percentile(put(image), q) for q in (1, 50, 99.8)] == expected.tolist()
    assert_same(vm.percentile(put(image), [1, 50, 99.8]), expected.astype(np.float32))


def test_percentiles_of_ids_are_exact(device):
    ids = np.random.default_rng(0).permutation(5001).astype(np.uint64) + 2**63
    assert vm.percentile(ids, 50, method="nearest") == 2**63 + 2500


def test_percentiles_of_constants_and_infinities(device):
    assert vm.percentile(np.full(200_000, 0.1, np.float32), 33) == np.float32(0.1)
    image = np.float32([[-np.inf, 1, 0.1], [2, np.inf, 0.1]])
    assert_same(vm.percentile(image, 30, 0), np.float32([-np.inf, np.inf, 0.1]))
    assert [vm.percentile(image, q) for q in (0, 10, 100)] == [-math.inf, -math.inf, math.inf]


@pytest.mark.parametrize(
    ("dtype", "low"), [("uint32", 0), ("int8", -128), ("uint64", 2**64 - 9000)]
)
def test_unique_labels(put, dtype, low):
    span = 256 if dtype == "int8" else 9000
    labels = np.random.default_rng(0).integers(low, low + span, (150, 60), dtype).repeat(5, 1)
    extras = {"return_inverse": True, "return_counts": True}
    for pair in zip(vm.unique(put(labels), **extras), np.unique(labels, **extras), strict=True):
        assert_same(*pair)


def test_errors(device):
    image = noise((3, 4))
    for q in (-1, [50, 100.5], math.nan):
        with pytest.raises(ValueError, match=r"percentile: q is .* from 0 to 100"):
            vm.percentile(image, q)
    with pytest.raises(ValueError, match="percentile: method"):
        vm.percentile(image, 5, method="cubic")
    with pytest.raises(ValueError, match="sort: axis holds 2"):
        vm.sort(image, 2)
    with pytest.raises(ValueError, match="sort: axis holds -1"):
        vm.sort(np.float32(1))
