"""A skeleton's branches, on figures whose lengths are known."""

import numpy as np
import pytest
from skimage import draw

import voxmill as vm


def drawn(shape, *lines):
    mask = np.zeros(shape, bool)
    for start, end in lines:
        mask[draw.line_nd(start, end, endpoint=True)] = True
    return mask


def test_a_tree_in_a_stack_with_its_voxel_size(device):
    fork, tips = (10, 20, 20), [(0, 20, 20), (10, 35, 35), (16, 14, 26)]
    tree = drawn((20, 40, 40), *((fork, tip) for tip in tips))
    table = vm.Pipeline("skeleton_branches")(tree, spacing=(2, 0.5, 0.5), unit="um")
    lengths = np.linalg.norm(np.subtract(tips, fork) * (2, 0.5, 0.5), axis=1)
    for name in ("length", "smooth_length", "distance"):
        np.testing.assert_allclose(np.sort(table[name]), np.sort(lengths))
    ends = {
        tuple(table[f"{end}-{axis}"][row] for axis in range(3))
        for end in ("start", "end")
        for row in range(3)
    }
    assert ends == {tuple(np.multiply(it, (2, 0.5, 0.5))) for it in [fork, *tips]}


def test_junctions_rings_and_lone_pixels():
    mask = drawn((40, 90), ((0, 2), (20, 2)), ((0, 12), (20, 12)), ((10, 2), (10, 12)))
    mask[draw.circle_perimeter(20, 60, 15)] = mask[39, 0] = True
    table = vm.skeleton_branches(mask)
    kinds = sorted(zip(table["skeleton"].tolist(), table["free_ends"].tolist(), strict=True))
    assert kinds == [(1, 0), (1, 1), (1, 1), (1, 1), (1, 1), (2, 0), (3, 2)]
    assert table["length"][:5].tolist() == [10] * 5
    assert table["smooth_length"][5] == pytest.approx(2 * np.pi * 15, rel=0.02)
    assert (table["distance"][5], table["length"][6]) == (0, 0)


def test_an_even_crossing_is_one_junction():
    table = vm.skeleton_branches(np.eye(10, dtype=bool) | np.eye(10, dtype=bool)[::-1])
    np.testing.assert_allclose(table["length"], [4.5 * 2**0.5] * 4)


@pytest.mark.parametrize("rise", range(0, 61, 5))
def test_the_smooth_length_of_a_slanted_line(rise):
    table = vm.skeleton_branches(drawn((61, 61), ((0, 0), (rise, 60))))
    assert table["length"] == pytest.approx([60 + rise * (2**0.5 - 1)])
    assert table["smooth_length"] == pytest.approx([np.hypot(rise, 60)], rel=0.01)
