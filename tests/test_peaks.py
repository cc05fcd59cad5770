"""Peaks and blobs on plateaus, in order, and on bad input."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import feature

import voxmill as vm
from comparisons.peaks import blobs_by_peer, spots
from support import assert_close, assert_same, blobs, noise


def test_peaks_of_a_distance_map_are_those_of_scikit_image(device):
    mask = blobs((150, 170), 4) > 200
    mask[3, 5:40] = True
    depths, labels = ndimage.distance_transform_edt(mask).astype(np.float32), ndimage.label(mask)[0]
    for options in ({}, {"labels": labels}, {"labels": labels, "num_peaks_per_label": 1}):
        for min_distance in (1, 5):
            expected = feature.peak_local_max(depths, min_distance, **options)
            assert_same(vm.peak_local_max(depths, min_distance, **options), expected)
    expected = feature.peak_local_max(depths, labels=mask.astype(int))
    assert_same(vm.peak_local_max(depths, labels=mask), expected)


def test_constant_images_and_labels(device):
    image, labels = np.full((12, 14), 5, np.float32), np.zeros((12, 14), np.int32)
    labels[2:7, 2:8], labels[9, 9] = 1, 2
    assert vm.peak_local_max(image, threshold_abs=0).shape == (0, 2)
    assert vm.blob_log(image, 1, 2, 2).shape == (0, 3)
    expected = feature.peak_local_max(image, threshold_abs=0, labels=labels)
    assert len(expected) == 5
    assert_same(vm.peak_local_max(image, threshold_abs=0, labels=labels), expected)


def test_large_values_and_ids_are_told_apart(device):
    image = np.int64([0, 2, 1, 3, 0, 0]) + 2**60
    assert vm.peak_local_max(image).tolist() == [[3], [1]]
    labels = np.uint32([0, 0, 1, 0, 0, 0]) + 2**24
    assert vm.peak_local_max(image, labels=labels).tolist() == [[3], [1], [2]]


def test_blobs_go_from_strong_to_weak_whatever_the_unit(device):
    image, scales = (
        spots((60, 70), "float32", 5),
        {"min_sigma": 1, "max_sigma": 2.5, "num_sigma": 3},
    )
    expected = blobs_by_peer(image, **scales)
    assert len(expected) > 5
    for factor in (1, 1e-3, 1e4):
        assert_close(vm.blob_log(image * np.float32(factor), **scales), expected)


def test_blobs_along_a_line(device):
    line = np.arange(100, dtype=np.float32)
    image = np.exp(-((line - 30) ** 2) / 4) + 2 * np.exp(-((line - 70) ** 2) / 9)
    assert_close(
        vm.blob_log(image, 1, 3, 3), blobs_by_peer(image, min_sigma=1, max_sigma=3, num_sigma=3)
    )
    assert vm.blob_log(image, 1, 3, 3, threshold=0.2)[:, 0].tolist() == [70, 30]


def test_memory_does_not_grow_with_the_scales(opencl):
    image, peaks = vm.asarray(spots((200, 300), "float32", 1)), []
    for count in (4, 40):
        opencl.release_memory()
        vm.blob_log(image, 1, 2, count)
        peaks.append(opencl.stats()["peak_bytes"])
    assert peaks[1] < peaks[0] + 2 * image.nbytes


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("peak_local_max", {"min_distance": -1}, ValueError, "min_distance is -1"),
        ("peak_local_max", {"num_peaks": 1.5}, ValueError, "num_peaks is 1.5"),
        ("peak_local_max", {"p_norm": 0.5}, ValueError, "p_norm is 0.5"),
        ("peak_local_max", {"exclude_border": 1.5}, TypeError, "exclude_border holds 1.5"),
        ("peak_local_max", {"exclude_border": (1,)}, ValueError, "exclude_border has 1 values"),
        ("peak_local_max", {"labels": np.ones(5, int)}, ValueError, r"labels has shape \(5,\)"),
        ("peak_local_max", {"labels": np.full((4, 5), -1)}, ValueError, "labels holds -1"),
        ("peak_local_max", {"footprint": np.ones(3)}, ValueError, "footprint has shape"),
        ("blob_log", {"min_sigma": 0}, ValueError, "min_sigma is 0"),
        ("blob_log", {"max_sigma": (1, 2, 3)}, ValueError, "max_sigma has 3 values"),
        ("blob_log", {"num_sigma": 10**9}, ValueError, "num_sigma is 1000000000"),
    ],
)
def test_bad_arguments_are_named(device, name, options, error, message):
    with pytest.raises(error, match=f"^{name}: .*{message}"):
        getattr(vm, name)(np.ones((4, 5), np.float32), **options)


@pytest.mark.parametrize("step", [0.3, 1, 2])
@pytest.mark.parametrize("depth", [0.3, 0.7])
def test_spots_in_a_stack_with_coarse_planes(step, depth):
    """In pixels, the sigmas along z go down to a thirteenth."""
    z, y, x = np.indices((16, 64, 64))
    centres = [(k, j, i) for k in (4, 11) for j in (15, 45) for i in (15, 45)]
    squares = (
        ((z - k) * step / depth) ** 2 + ((y - j) ** 2 + (x - i) ** 2) / 9 for k, j, i in centres
    )
    image = np.random.default_rng(0).poisson(500 + sum(400 * np.exp(-it / 2) for it in squares))
    steps, spacing = vm.Pipeline("blob_log 0.15um 0.6um num_sigma=4"), (step, 0.1, 0.1)
    table = steps(image.astype("uint16"), spacing=spacing, unit="um", devices="cpu")
    found = np.column_stack([table[f"position-{it}"] for it in range(3)]) / spacing
    assert len(found) == 8
    assert np.abs(found[:, None] - centres).max(axis=2).min(axis=0).max() < 1.5
    assert table["sigma-2"] == pytest.approx(np.full(8, 0.3))


def test_a_sigma_too_narrow_for_any_axis_does_not_find_the_background():
    image = vm.asarray(1000 + noise((40, 40)) / 100, device="cpu")
    image[20, 20] += 300
    assert vm.blob_log(image, 0.2, 2)[:, :2].tolist() == [[20, 20]]


@pytest.mark.parametrize(("shape", "p_norm"), [((150, 190), np.inf), ((21, 33, 47), 2)])
def test_many_peaks_of_which_some_tie_are_thinned_in_order(device, shape, p_norm):
    image = noise(shape, "uint8") // 8
    is_peak = (image == ndimage.maximum_filter(image, 5, mode="nearest")) & (image > image.min())
    ranked = np.argwhere(is_peak)[np.argsort(-image[is_peak].astype(int), kind="stable")]
    stays = np.ones(len(ranked), bool)
    for rank, peak in enumerate(ranked):
        if stays[rank]:
            stays[rank + 1 :] &= np.linalg.norm(ranked[rank + 1 :] - peak, p_norm, axis=1) >= 2
    assert max(1024, stays.sum()) < len(ranked)
    assert_same(vm.peak_local_max(image, 2, exclude_border=False, p_norm=p_norm), ranked[stays])


def test_more_blobs_than_the_first_list_holds(device):
    image = np.zeros((161, 203), "float32")
    image[2:-2:4, 2:-2:4] = 1
    found = vm.blob_log(image, 1, 1, 1, threshold=0.1).numpy()
    assert sorted(found[:, :2].tolist()) == np.argwhere(image).tolist()
