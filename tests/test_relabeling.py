"""What the table of comparisons cannot say about giving labels new values."""

import numpy as np
import pytest
from skimage import segmentation

import voxmill as vm
from support import DTYPES, INTEGERS, assert_same, noise


@pytest.mark.parametrize(("keys", "values"), [*zip(INTEGERS * 2, DTYPES, strict=False)])
def test_keys_from_the_whole_of_a_type(device, keys, values):
    if values == "float64" and not device.has_float64:
        values = "float32"
    ids, new = noise(300, keys), noise(250, values)
    labels = ids[noise((50, 41), "uint16") % 300].repeat(3, axis=1)
    last = dict(zip(ids[:250].tolist(), new.tolist(), strict=True))
    expected = np.array([last.get(it, 0) for it in labels.ravel().tolist()], values)
    assert_same(vm.map_array(labels, ids[:250], new), expected.reshape(labels.shape))
    on_the_device = map(vm.asarray, (labels, ids[:250], new))
    assert_same(vm.map_array(*on_the_device), expected.reshape(labels.shape))


def test_a_key_outside_the_type_matches_nothing(device):
    painted = vm.map_array(np.uint8([44, 2, 255]), [300, 2, -1], np.int16([5, 6, 7]))
    assert_same(painted, np.int16([0, 6, 0]))


def test_a_huge_id_takes_little_memory(device):
    labels = np.uint32([[0, 4_000_000_000, 4_000_000_000, 16_777_217, 16_777_216]])
    device.release_memory()
    before = device.stats()["peak_bytes"]
    assert vm.relabel_sequential(labels).tolist() == [[0, 3, 3, 2, 1]]
    assert vm.keep_labels(labels, "label", min=16_777_217).tolist() == [[*labels[0, :4], 0]]
    assert_same(vm.property_map(labels, "num_pixels"), np.int64([[0, 2, 2, 1, 1]]))
    assert device.stats()["peak_bytes"] - before < 1 << 20


@pytest.mark.parametrize("offset", [124, 126, 300, 2**32])
def test_new_ids_widen_the_type_and_unique_gives_the_maps(offset):
    labels = vm.asarray(np.int8([9, 3, 0, 5, 3]), device="cpu")
    expected = segmentation.relabel_sequential(labels.numpy(), offset)[0]
    found = vm.relabel_sequential(labels, offset)
    assert_same(found, expected)
    old, new = vm.unique(labels), vm.unique(found)
    assert_same(vm.map_array(labels, old, new), expected)
    assert_same(vm.map_array(found, new, old), labels.numpy())


def test_the_type_is_kept_up_to_its_very_end():
    """scikit-image widens it one id sooner."""
    labels = vm.asarray(np.int8([9, 3]), device="cpu")
    assert_same(vm.relabel_sequential(labels, 126), np.int8([127, 126]))


def test_limits_are_included_and_nan_fails_them(device):
    labels, image = np.int16([1, 2, 3, 4, -5]), np.float32([1, 2, np.nan, 3, 2])

    def kept(**limits):
        return vm.keep_labels(labels, "intensity_mean", intensity_image=image, **limits)

    assert_same(kept(min=2), np.int16([0, 2, 0, 4, 0]))
    assert_same(kept(max=2), np.int16([1, 2, 0, 0, 0]))
    assert_same(kept(min=2, max=2, relabel=True), np.int16([0, 1, 0, 0, 0]))
    assert_same(kept(min=9), np.zeros(5, np.int16))


def test_wrong_arguments_are_refused(device):
    labels = np.ones((2, 3), np.int32)
    for call, error, message in [
        (
            lambda: vm.map_array(np.float32(labels / 2), [1], [2]),
            TypeError,
            "input_arr holds float",
        ),
        (lambda: vm.map_array(labels, [1.5], [2]), TypeError, "input_vals holds float"),
        (lambda: vm.map_array(labels, [1, 2], [2]), ValueError, "rows of one length"),
        (lambda: vm.relabel_sequential(-labels), ValueError, "label_field holds -1"),
        (lambda: vm.relabel_sequential(labels, 0), ValueError, "offset is 0"),
        (lambda: vm.keep_labels(labels, "area", min=2, max=1), ValueError, "min is 2 and max is 1"),
        (lambda: vm.keep_labels(labels, "area", max=np.nan), ValueError, "max is NaN"),
        (lambda: vm.keep_labels(labels, "centroid", min=1), ValueError, "must have one value"),
        (lambda: vm.property_map(labels, "intensity_sum"), ValueError, "^property_map: .* image"),
    ]:
        with pytest.raises(error, match=message):
            call()
