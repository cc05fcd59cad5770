"""The array primitives on both sides of their changes of method."""

import numpy as np
import pytest

import voxmill as vm
from support import assert_close, assert_same, noise


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int32", "uint32"])
def test_integer_division_is_exact_at_the_ends(device, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    ends = np.array([low, low + 1, 0, 1, 2, 3, 7, high // 3, high - 1, high], dtype)
    values = np.concatenate([ends, -ends, noise(200, dtype)])
    a, b = vm.asarray(values[:, None]), vm.asarray(values)
    with np.errstate(all="ignore"):
        assert_same(a // b, values[:, None] // values)
        assert_same(a % b, values[:, None] % values)


@pytest.mark.parametrize(
    ("dtype", "stray"), [("int64", 9000), ("int64", -9001), ("uint64", 2**64 - 1)]
)
def test_one_stray_index_among_many_is_named(device, dtype, stray):
    table, indices = noise(9000), np.arange(70_000, dtype=dtype) % 9000
    assert_same(vm.take(table, indices), table[indices])
    indices[45_678] = stray
    with pytest.raises(IndexError, match=f"index {stray} is outside"):
        vm.take(table, indices)


@pytest.mark.parametrize("size", [63, 8193, 600_001])
def test_extremes_wherever_they_lie(device, size):
    for place in (0, size // 2, size - 2):
        image, mask = np.zeros(size, "float32"), np.zeros(size * 4, bool)
        image[[place, -1]] = mask[place * 4] = 1
        assert (vm.argmax(image), vm.argmin(-image), vm.max(image)) == (place, place, 1)
        assert vm.any(mask)
        assert not vm.all(~mask)
        image[place] = np.nan
        assert vm.argmax(image) == vm.argmin(image) == place
        assert np.isnan(vm.min(image))
        assert np.isnan(vm.max(image))
    assert not vm.any(mask & False)
    assert vm.all(mask | True)


@pytest.mark.parametrize("span", [1, 272, 273, 4095, 4096, 65_535, 65_536])
def test_integers_are_counted_over_any_span(device, span):
    image = (noise(70_000, "uint32") % (span + 1)).astype("int32") - 77
    image[:2] = -77, span - 77
    found, expected = vm.unique(image, return_counts=True), np.unique(image, return_counts=True)
    assert_same(found[0], expected[0])
    assert_same(found[1], expected[1])
    assert vm.threshold_otsu(image) == vm.threshold_otsu(vm.asarray(image, device="cpu"))


@pytest.mark.parametrize(("low", "high"), [(0, 1), (-3.7, 1e3), (1e4, 10_007), (0, 1e-33)])
def test_values_on_the_edges_of_equal_bins(device, low, high):
    edges = np.histogram_bin_edges(np.float32([low, high]), 255)
    image = np.concatenate([edges, np.nextafter(edges[1:], np.float32(-np.inf))])
    assert_same(vm.histogram(image, 255)[0], np.histogram(image, 255)[0])


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("shape", [(9, 128, 2), (70, 1031, 3), (11, 9001, 4)])
def test_products_with_few_columns(device, shape, dtype):
    a, b = noise(shape[:2], dtype), noise(shape[1:], dtype, seed=1)
    if dtype == "int32":
        assert_same(vm.matmul(a, b), a @ b)
    else:
        assert_close(vm.matmul(a, b), a.astype(float) @ b)


def test_whole_answers_of_functions_are_exact_natively():
    whole = np.arange(11)
    for dtype in ("float32", "float64"):
        for function, given in [(vm.log10, 10**whole), (vm.log2, 2**whole), (vm.cbrt, whole**3)]:
            assert_same(function(vm.asarray(given, dtype, device="cpu")), whole.astype(dtype))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_colours_do_not_depend_on_where_their_channels_lie(dtype):
    image = noise((41, 37, 3), dtype)
    image[0], image[1, :, 1], image[2, :, 2] = image[0, :, :1], image[1, :, 0], image[2, :, 1]
    if dtype == "float32":
        image[3, :3] = [[np.nan, 1, 2], [1, np.inf, 2], [1, 2, -np.inf]]
    last = vm.asarray(image, device="cpu")
    first = vm.moveaxis(last, -1, 0).copy()
    assert_same(vm.rgb2gray(last), vm.rgb2gray(first).numpy())
    expected = np.moveaxis(vm.convert_colorspace(first, "rgb", "hsv").numpy(), 0, -1)
    assert_same(vm.convert_colorspace(last, "rgb", "hsv"), expected)
