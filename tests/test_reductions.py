"""What the table of comparisons cannot say about reductions: precision, large shapes and errors."""

import itertools
import math

import numpy as np
import pytest

import voxmill as vm
from support import DTYPES, assert_close, assert_same, noise

# Shapes and axes that between them take every way of sharing lines out.
LINES = [
    ((300_007,), 0),
    ((3, 150_001), 1),
    ((50_001, 3), 1),
    ((150_001, 3), 0),
    ((2, 20_011, 37), 1),
    ((211, 2311), 0),
    ((211, 2311), 1),
    ((701, 67, 5), 1),
    ((3, 5, 4099), 1),
]


@pytest.mark.parametrize("dtype", DTYPES)
def test_whole_sums_and_extremes(device, dtype):
    for shape in [(), (1,), (37,), (700, 1001)]:
        image = noise(shape, dtype)
        array = vm.asarray(image)
        assert (vm.min(array), vm.max(array)) == (image.min().item(), image.max().item())
        assert type(vm.max(array)) is type(image.max().item())
        if image.dtype.kind == "f":
            exact, scale = math.fsum(image.ravel().tolist()), np.abs(image).sum(dtype=float)
            assert vm.sum(array) == pytest.approx(exact, abs=1e-13 * scale, rel=0)
        else:
            assert vm.sum(array) == image.sum().item()
            exact = sum(image.ravel().tolist()) / image.size
            assert vm.mean(array) == pytest.approx(exact, rel=1e-12)


@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_lines_of_every_proportion(device, shape, axis):
    integers, floats = noise(shape, "uint16"), noise(shape) + 300
    for name in ["sum", "max", "cumsum"]:
        assert_same(getattr(vm, name)(integers, axis), getattr(np, name)(integers, axis))
    assert_same(vm.argmin(np.rint(floats / 50), axis), np.rint(floats / 50).argmin(axis))
    for name in ["mean", "var", "cumsum"]:
        expected = getattr(np, name)(floats.astype(float), axis)
        assert_close(getattr(vm, name)(floats, axis), expected)


def test_every_choice_of_five_axes(device):
    image = noise((3, 2, 1, 5, 4), "uint16")
    for count in range(6):
        for axes in itertools.combinations(range(5), count):
            assert_same(vm.sum(image, axes), image.sum(axes))


def test_views_and_destinations(put):
    image = noise((6, 9, 11), "uint16")
    array = put(image)
    assert_same(vm.max(array[1:, ::-2], 2), image[1:, ::-2].max(2))
    vm.max(array, 0, array[2])
    assert_same(array[2], image.max(0))
    assert_same(vm.mean(put(np.uint16([[1, 900], [2, 900]])), 0, out="uint8"), np.uint8([2, 255]))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_a_sum_is_exact_past_the_integers_of_float32(device, dtype):
    assert vm.sum(np.ones((257, 257, 257), dtype)) == 16974593


def test_a_projection_of_bright_planes_is_exact(put):
    stack = put(np.full((300, 4, 5), 65535, np.uint16))
    assert_same(vm.sum(stack, 0), np.full((4, 5), 19660500, np.uint64))
    assert_same(vm.mean(stack, 0), np.full((4, 5), 65535, np.float32))


def test_float_sums_do_not_drift(device):
    tenths = np.full((1_000_003, 2), 0.1, np.float32)
    expected = np.cumsum(tenths, 0, float)
    np.testing.assert_allclose(vm.sum(tenths, 0), expected[-1], rtol=1e-7)
    np.testing.assert_allclose(vm.cumsum(tenths, 0), expected, rtol=1e-7)
    np.testing.assert_allclose(vm.cumsum(tenths[:, 0]), expected[:, 0], rtol=1e-7)


def test_a_mean_does_not_wrap(device):
    for image in (np.full((9, 2), -(2**63)), np.full((9, 2), 2**64 - 1, np.uint64)):
        assert_same(vm.mean(image, 0), image[0].astype(np.float32))


@pytest.mark.parametrize(("dtype", "offset"), [("float32", 2**23), ("int64", -(2**62))])
def test_a_variance_ignores_an_offset(device, dtype, offset):
    spread = noise((30_011, 3), "uint8") % 4
    image = spread.astype(dtype) + offset
    assert vm.var(image) == pytest.approx(spread.var(), rel=1e-6)
    np.testing.assert_allclose(vm.std(image, 0), spread.std(0), rtol=1e-6)
    assert vm.var(np.full(5000, offset, dtype)) == 0


def test_a_variance_with_a_hot_first_pixel(device):
    image = noise(2_000_003) / 1000
    image[0] = 1000.1
    assert vm.var(image) == pytest.approx(image.var(dtype=float), rel=1e-6)


def test_too_few_degrees_of_freedom(device):
    assert vm.var(np.float32([1, 2]), ddof=3) == math.inf
    assert math.isnan(vm.std(np.float32([1]), ddof=1))


def test_a_product_overflows_only_with_its_result(device):
    factors = np.tile(np.float32([2.0**100, 2.0**-100]), 3000)
    assert vm.prod(factors) == 1
    assert vm.prod(factors[::2]) == math.inf
    assert vm.prod(np.append(factors[::2], np.float32(0))) == 0


def test_nan_wins_wherever_it_sits(put):
    for position in (0, 1, 500, 4097):
        image = noise(4099)
        image[[position, -1]] = np.nan
        assert all(math.isnan(reduce(put(image))) for reduce in (vm.min, vm.max, vm.sum))
        assert vm.argmin(put(image)) == vm.argmax(put(image)) == position


def test_the_maximum_with_nan_is_that_of_the_mirror_image(put):
    image = np.float32([[np.nan, 1], [3, 100]])
    for mirrored in (image, image[::-1], image[:, ::-1], image[::-1, ::-1]):
        assert math.isnan(vm.max(put(mirrored)))
        assert_same(vm.max(put(mirrored), 0), mirrored.max(0))


def test_the_first_of_nothing_but_infinities(device):
    assert vm.argmax(np.full(5000, -np.inf, np.float32)) == 0
    assert vm.argmin(np.full(5000, np.inf, np.float32)) == 0


def test_infinities_survive_a_sum(put):
    assert vm.sum(put(np.float32([1, np.inf, 2]))) == math.inf
    assert math.isnan(vm.sum(put(np.float32([-np.inf, np.inf]))))


def test_reducing_nothing(put):
    nothing = put(np.zeros((3, 0), np.uint8))
    assert (vm.sum(nothing), vm.prod(nothing)) == (0, 1)
    assert (vm.any(nothing), vm.all(nothing)) == (False, True)
    assert math.isnan(vm.mean(nothing))
    assert vm.max(nothing, 0).shape == (0,)
    with pytest.raises(ValueError, match="max: the array is empty"):
        vm.max(nothing)


def test_errors(device):
    image = noise((3, 4))
    with pytest.raises(ValueError, match="sum: axis holds -3, and there are only 2 axes"):
        vm.sum(image, -3)
    with pytest.raises(ValueError, match="mean: axis holds axis 1 twice"):
        vm.mean(image, (1, -1))
    with pytest.raises(TypeError, match="argmax: axis"):
        vm.argmax(image, (0, 1))
    with pytest.raises(TypeError, match="std: dtype is int32"):
        vm.std(image, dtype="int32")
    with pytest.raises(ValueError, match="max: out has shape"):
        vm.max(image, 0, out=vm.empty(3))
