"""Tables of touching, near and overlapping labels."""

import numpy as np
import pytest

import voxmill as vm
from comparisons.measurement import (
    reference_contacts,
    reference_matches,
    reference_nearest,
    reference_overlaps,
    same_table,
)
from support import noise


def rows(table):
    return list(zip(*(column.tolist() for column in table.values()), strict=True))


def test_only_faces_touch_and_each_has_its_own_size(device):
    labels = np.uint32([[[1, 1, 2], [3, 0, 0]], [[4_000_000_000, 0, 0], [0, 5, 0]]])
    expected = [(1, 2, 2 * 3), (1, 3, 2 * 7), (1, 4_000_000_000, 3 * 7)]
    assert rows(vm.contact_table(labels, spacing=(2, 3, 7))) == expected


@pytest.mark.parametrize("shape", [(9001,), (130, 150), (7, 35, 70)])
def test_more_pairs_than_the_first_table_holds(device, shape):
    labels, other = (noise(shape, "uint32", seed) % 200 * 21_000_003 for seed in (0, 1))
    same_table(vm.contact_table(labels), reference_contacts(labels))
    same_table(vm.overlap_table(labels, other), reference_overlaps(labels, other))
    same_table(vm.match_table(labels, other, 0), reference_matches(labels, other, 0))


def test_one_pair_that_fills_the_image(device):
    board = (np.indices((300, 500)).sum(axis=0) % 2 + 1).astype(np.uint32)
    assert rows(vm.contact_table(board)) == [(1, 2, 299 * 500 + 300 * 499)]
    whole = np.full(board.shape, 9, np.uint32)
    assert rows(vm.contact_table(whole)) == rows(vm.nearest_table(whole)) == []
    assert rows(vm.overlap_table(whole, whole)) == [(9, 9, whole.size, 1)]
    assert rows(vm.match_table(whole, board)) == [(9, 1, whole.size // 2, 0.5)]


def test_a_million_labels(device):
    ids = np.arange(1, 1_000_001, dtype=np.uint32)
    labels = vm.asarray(ids.reshape(1000, 1000))
    contacts = vm.contact_table(labels, spacing=(2, 3))
    steps = contacts["neighbor"] - contacts["label"]
    assert len(steps) == 2 * 999_000
    assert (np.diff(contacts["label"] << 32 | contacts["neighbor"]) > 0).all()
    np.testing.assert_array_equal(np.where(contacts["contact_area"] == 2, 1, 1000), steps)
    nearest = vm.nearest_table(labels, spacing=(0.3, 0.7))
    np.testing.assert_array_equal(nearest["neighbor"], np.where(ids > 1000, ids - 1000, ids + 1000))
    np.testing.assert_allclose(nearest["distance"], 0.3, rtol=1e-12)
    matches = vm.match_table(labels, ids[::-1].reshape(1000, 1000))
    np.testing.assert_array_equal([matches["label"], matches["other"]], [ids, ids[::-1]])


@pytest.mark.parametrize("count", [1, 5, 30])
def test_of_equally_near_labels_the_lower_id_comes_first(device, count):
    lattice = np.random.default_rng(0).permutation(240).reshape(5, 6, 8).astype(np.uint32)
    rings = np.abs(np.indices((41, 41)) - 20).max(axis=0).astype(np.uint32)
    for labels in (lattice, rings):
        same_table(vm.nearest_table(labels, count), reference_nearest(labels, count))


def test_the_best_match_is_taken_first(device):
    labels, other = np.uint32([1, 1, 1, 1, 1, 2, 2, 2]), np.uint32([7, 8, 8, 8, 8, 8, 8, 0])
    assert rows(vm.match_table(labels, other, 0.1)) == [(1, 8, 4, 4 / 7)]
    assert rows(vm.match_table(labels, other, 0.6)) == []


def test_wrong_arguments_are_refused(device):
    labels = np.ones((2, 3), np.uint32)
    for call, error, message in [
        (lambda: vm.overlap_table(labels, labels.T), ValueError, r"other has shape \(3, 2\)"),
        (lambda: vm.overlap_table(labels, labels > 0), TypeError, "must hold integers"),
        (lambda: vm.match_table(labels, labels, 1.5), ValueError, "min_iou is 1.5"),
        (lambda: vm.nearest_table(labels, 0), ValueError, "count is 0"),
        (lambda: vm.contact_table(labels[None, None]), ValueError, "1 to 3 axes"),
        (lambda: vm.contact_table(np.int64([1, 2**32])), ValueError, "ids go up to"),
    ]:
        with pytest.raises(error, match=message):
            call()
