"""Label operations on the cases that the table does not reach, and labelling on hard patterns."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

import voxmill as vm
from support import assert_same, blobs, noise


def test_one_pixel_grown_by_ten_is_a_disc(device):
    image = np.zeros((25, 25), np.uint8)
    image[12, 12] = 1
    disc = vm.expand_labels(image, 10)
    assert vm.sum(disc) == 317
    assert_same(vm.expand_labels(image, 1, spacing=0.1), disc.numpy())
    assert_same(vm.erode_labels(disc, 10), image)
    assert_same(vm.smooth_labels(disc, 10), disc.numpy())


def test_ids_that_float32_would_merge_stay_distinct(device):
    ids = np.arange(16777216, 16777220, dtype=np.uint32)
    seeds, grown = np.kron(ids, np.uint32([0, 1, 0])), ids.repeat(3)
    assert_same(vm.expand_labels(seeds), grown)
    assert_same(vm.watershed(np.zeros(12, np.uint8), seeds), grown)
    assert_same(vm.erode_labels(grown)[1:-1], seeds[1:-1])
    assert_same(vm.find_boundaries(grown)[1:-1], seeds[1:-1] == 0)
    assert_same(vm.clear_border(grown), grown * np.repeat([False, True, True, False], 3))


def test_a_tie_in_growth_goes_to_the_first_pixel_not_the_lowest_label(device):
    assert vm.expand_labels(np.uint8([9, 0, 2, 0, 5])).tolist() == [9, 9, 2, 2, 5]


def test_smoothing_removes_a_spur_and_keeps_neighbours_apart(device):
    image = np.zeros((9, 20), np.uint8)
    image[:, :6], image[:, 6:12] = 1, 2
    spurred = image.copy()
    spurred[4, 12:] = 2
    smooth = vm.smooth_labels(spurred, 2).numpy()
    np.testing.assert_array_equal(smooth[:, :12], image[:, :12])
    assert not smooth[:, 13:].any()


@pytest.mark.parametrize("shape", [(150, 131), (21, 18, 35)])
def test_labelling_joins_many_short_runs_across_all_slabs(device, shape):
    places = np.indices(shape)
    comb = (places[-1] % 2 == 0) | (places[0] == shape[0] - 1)
    for image in (places.sum(axis=0) % 2 == 0, comb, noise(shape, "uint8") % 3):
        for connectivity in range(1, len(shape) + 1):
            expected = measure.label(image, connectivity=connectivity).astype(np.uint32)
            assert_same(vm.label(image, connectivity=connectivity), expected)


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("expand_labels", {"distance": -1}, ValueError, "distance is -1"),
        ("erode_labels", {"spacing": (1, 2, 3)}, ValueError, "spacing has 3 values"),
        ("find_boundaries", {"mode": "thin"}, ValueError, "one of thick, inner"),
        ("find_boundaries", {"connectivity": 3}, ValueError, "connectivity is 3"),
        ("clear_border", {"buffer_size": 4}, ValueError, "buffer_size is 4"),
        ("clear_border", {"mask": np.ones(5, bool)}, ValueError, r"mask has shape \(5,\)"),
        ("clear_border", {"bgval": 256}, OverflowError, "256 does not fit uint8"),
    ],
)
def test_bad_arguments_are_named(device, name, options, error, message):
    with pytest.raises(error, match=f"^{name}: .*{message}"):
        getattr(vm, name)(np.ones((4, 5), np.uint8), **options)


@pytest.mark.parametrize(
    "name", ["expand_labels", "erode_labels", "smooth_labels", "find_boundaries", "clear_border"]
)
def test_floats_are_no_labels(device, name):
    with pytest.raises(TypeError, match=f"^{name}: .* is float32"):
        getattr(vm, name)(np.ones(4, np.float32))


@pytest.mark.parametrize("shape", [(90,), (41, 53), (9, 31, 29)])
def test_short_growth_is_the_start_of_long_growth(device, shape):
    """The two are found in different ways, which must break ties alike."""
    labels = noise(shape, "uint8") * (noise(shape, "uint8", seed=1) > 250)
    distances, far = ndimage.distance_transform_edt(labels == 0), vm.expand_labels(labels, 99)
    for distance in (0, 1, 1.5, 5, 12.9):
        assert_same(vm.expand_labels(labels, distance), far.numpy() * (distances <= distance))


@pytest.mark.parametrize("connectivity", [1, 2, 3])
def test_runs_that_cross_blocks_of_words_stay_whole(device, connectivity):
    for image in (blobs((13, 47, 59), 1.5) > 200, (blobs((3, 5, 3001)) // 400).astype("uint8")):
        expected = measure.label(image, connectivity=connectivity).astype("uint32")
        assert_same(vm.label(image, connectivity=connectivity), expected)


def test_an_image_too_large_to_keep_room_for_every_run(opencl):
    """Its runs are counted first, and its groups' totals are scanned."""
    mask = np.zeros((2053, 2051), bool)
    mask[::3] = noise(mask[::3].shape, "uint8") > 99
    mask[:, 5] = True
    assert_same(vm.label(mask), measure.label(mask).astype("uint32"))
