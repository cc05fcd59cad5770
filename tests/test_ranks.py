"""What the table of comparisons cannot say about rank filters."""

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from support import assert_same, blobs, noise
from windows import nan_wins, values_under


@pytest.mark.parametrize(("shape", "size"), [((70, 150), 31), ((12, 19, 35), 9), ((40, 150), 40)])
@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_large_medians(device, shape, size, dtype):
    image = (blobs(shape) - (300 if dtype == "float32" else 0)).astype(dtype)
    assert_same(vm.median_filter(image, size), ndimage.median_filter(image, size))


@pytest.mark.parametrize(
    ("size", "dtype"), [(3, "int8"), (3, "float32"), (5, "int16"), (5, "float32"), (7, "uint16")]
)
def test_the_usual_medians(device, size, dtype):
    image = noise((75, 301), dtype)
    assert_same(vm.median_filter(image, size), ndimage.median_filter(image, size))


@pytest.mark.parametrize("size", [(3, 3), (5, 5), (7, 7), (3, 3, 3)])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_native_medians_slide_across_steps_blocks_and_tiles(size, dtype):
    """What a step keeps for the next must not reach another column, plane or tile."""
    wide = [(9, 4200), (5, 16_500)]
    for plane in [(1, 1), (3, 65), (5, 257), (32, 128), (33, 31), (70, 300), *wide]:
        image = noise((3, *plane)[-len(size) :], dtype)
        result = vm.median_filter(vm.asarray(image, device="cpu"), size, mode="nearest")
        assert_same(result, ndimage.median_filter(image, size, mode="nearest"))


@pytest.mark.parametrize("size", [(1, 3, 3), (1, 5, 5), (1, 7, 7), (3, 3, 3)])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32"])
def test_native_medians_join_what_they_read_in_place_to_the_edges(size, dtype):
    """Only wide tiles of unsigned integers, away from the top and the bottom, are read so."""
    line, reach, random = 64 // np.dtype(dtype).itemsize, size[2] // 2, np.random.default_rng(0)
    planes = 17 if size[0] > 1 else 2
    shapes = [(planes, 67, 18 * line + extra) for extra in (0, reach, line - 1)]
    # The longest rows are cut into several tiles.
    shapes += [(1, 70, 260 * line + 1), (2, 96, 17 * line + 2 * reach), (1, 64, 19 * line)]
    modes = ["reflect", "constant", "wrap", "mirror", "nearest", "constant"]
    for shape, mode in zip(shapes, modes, strict=True):
        image = noise(shape, dtype)
        origin = [0, *map(int, random.integers(-reach, reach + 1, 2))]
        options = {"mode": mode, "cval": 9, "origin": origin}
        result = vm.median_filter(vm.asarray(image, device="cpu"), size, **options)
        assert_same(result, ndimage.median_filter(image, size, **options))


@pytest.mark.parametrize("shape", [(1, 37, 4096), (1, 71, 16_701), (3, 33, 4099)])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "int16", "float32"])
def test_a_native_median_that_outgrows_the_cache_is_the_same(shape, dtype):
    """From 32 MiB, long rows are streamed. The image repeats a block, and so must its median."""
    block, size = noise(shape, dtype), (1, 3, 3)
    repeats = (1, (32 << 20) // block.nbytes + 1, 1)
    result = vm.median_filter(vm.asarray(np.tile(block, repeats), device="cpu"), size, mode="wrap")
    assert_same(result, np.tile(ndimage.median_filter(block, size, mode="wrap"), repeats))


@pytest.mark.parametrize(
    ("size", "dtype", "mode"),
    [
        ((7, 7, 7), "uint16", "reflect"),
        ((4, 6, 6), "float32", "constant"),
        ((1, 32, 5), "int8", "wrap"),
        ((9, 2, 9), "int32", "mirror"),
    ],
)
def test_every_rank_of_a_large_box_on_noise_ties_and_steps(device, size, dtype, mode):
    """On OpenCL these slide sorted lists, in more than one strip."""
    random, count = np.random.default_rng(0), np.prod(size)
    ends = np.iinfo(dtype) if dtype != "float32" else np.finfo(dtype)
    plain = noise((3, 70, 37), dtype)
    ties = random.choice(np.array([ends.min, 0, 1, ends.max], dtype), plain.shape)
    for image in (plain, ties, np.sort(plain, axis=1), np.sort(ties, axis=1)[:, ::-1]):
        for rank in (1, count // 2, count - 2, random.integers(1, count - 1)):
            options = {"size": size, "mode": mode, "cval": 1}
            expected = ndimage.rank_filter(image, rank, **options)
            assert_same(vm.rank_filter(image, rank, **options), expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_a_native_network_fills_rows_that_end_anywhere_in_a_block(dtype):
    half = 128 // np.dtype(dtype).itemsize
    for width in [count * half + extra for count in range(1, 6) for extra in (0, 1)]:
        image = noise((18, width), dtype)
        result = vm.rank_filter(vm.asarray(image, device="cpu"), 2, 3)
        assert_same(result, ndimage.rank_filter(image, 2, 3))


def test_networks_select_every_rank_of_random_footprints():
    """Both devices run the same networks, and the native one needs no compiler for them."""
    random = np.random.default_rng(0)
    for seed in range(60):
        ndim = 1 + seed % 3
        footprint = random.random(random.integers(1, 7, ndim)) < random.choice([0.4, 0.8, 1])
        footprint.flat[0] = True
        image = noise((2, random.integers(1, 40), 130)[-ndim:], "int16", seed)
        expected = np.sort(values_under(image, footprint=footprint))
        for rank in range(footprint.sum()):
            result = vm.rank_filter(vm.asarray(image, device="cpu"), rank, footprint=footprint)
            assert_same(result, expected[..., rank])


@pytest.mark.parametrize("size", [3, 35])
def test_nan_reaches_only_its_windows(device, size):
    image = noise((60, 90))
    image[3, 4], image[50, 80], image[30, 40:50] = np.nan, -np.nan, -np.inf
    assert_same(vm.median_filter(image, size), nan_wins(ndimage.median_filter)(image, size=size))
    result = vm.median_filter(noise((60, 90)), size, mode="constant", cval=np.nan).numpy()
    assert np.count_nonzero(~np.isnan(result)) == (61 - size) * (91 - size)


@pytest.mark.parametrize("name", ["median_filter", "maximum_filter", "mode_filter"])
def test_the_input_may_be_the_output(put, name):
    image, operation = noise((40, 50), "uint16") // 9000, getattr(vm, name)
    array = put(image)
    assert operation(array, 3, out=array) is array
    assert_same(array, operation(image, 3).numpy())


def test_a_median_fills_a_numpy_output_of_the_right_shape_only(device):
    image, out = noise((40, 50), "uint16"), np.zeros((40, 50), np.uint16)
    vm.median_filter(image, 3, output=out)
    np.testing.assert_array_equal(out, ndimage.median_filter(image, 3))
    with pytest.raises(ValueError, match="out has shape"):
        vm.median_filter(image, 3, output=out.T)


def test_the_mode_of_thousands_is_a_thousand(put):
    image = np.full((9, 20, 30), 1000, np.uint16)
    assert_same(vm.mode_filter(put(image), 3), image)


def test_the_mode_counts_both_zeros_together_and_takes_the_least_of_equals(device):
    assert vm.mode_filter(np.float32([0, -0.0, 0, -0.0, -5, -5, -5]), 7)[3].item() == 0
    assert vm.mode_filter(np.int8([127, 127, -3, 4, -3]), 5)[2].item() == -3


@pytest.mark.parametrize("name", ["minimum_filter", "maximum_filter", "median_filter"])
def test_large_ids_stay_distinct(put, name):
    ids = np.uint32(16777216 + np.arange(4).repeat(3))
    assert_same(getattr(vm, name)(put(ids), 3), getattr(ndimage, name)(ids, 3))
