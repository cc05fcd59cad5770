"""Matrix products: NumPy's rules for shapes, long sums and exact integers."""

import numpy as np
import pytest

import voxmill as vm
from support import assert_close, assert_same, noise

SHAPES = [
    ((7,), (7,)),
    ((7,), (2, 7, 3)),
    ((2, 3, 7), (7,)),
    ((2, 1, 3, 17, 9), (4, 1, 9, 20)),
    ((5, 4), (3, 1, 4, 2)),
    ((131, 1100), (1100, 261)),
    ((300, 9), (9, 132)),
    ((17, 70_001), (70_001, 16)),
    ((3, 20_001), (20_001, 2)),
    ((900, 3, 3), (900, 3, 1)),
    ((4, 0), (0, 5)),
]


@pytest.mark.parametrize(("left", "right"), SHAPES)
def test_shapes(device, left, right):
    a, b = noise(left), noise(right, seed=1)
    assert_close(vm.matmul(a, b), a.astype(float) @ b)
    a, b = noise(left, "int64"), noise(right, "int64", 1)
    assert_same(vm.matmul(a, b), a @ b)


def test_types_meet_as_in_a_product(device):
    a, b = noise((5, 300), "uint8"), noise((300, 4), "int8")
    assert_same(vm.matmul(a, b), a @ b)
    assert_same(vm.matmul(a > 250, b > 100), (a > 250) @ (b > 100))


@pytest.mark.parametrize(("side", "depth"), [(1, 3_000_000), (2, 500_000), (16, 200_000)])
def test_a_long_sum_does_not_drift(device, side, depth):
    tenths = np.full((side, depth), 0.1, np.float32)
    assert_close(
        vm.matmul(tenths, np.ones((depth, side), np.float32)), np.full((side, side), depth / 10)
    )


def test_errors(device):
    for left, right in [((3, 4), (3, 4)), ((), (1,)), ((1,), ()), ((), ()), ((3,), (4,))]:
        with pytest.raises(ValueError, match="matmul: x1 has shape"):
            vm.matmul(noise(left), noise(right))
    with pytest.raises(ValueError, match=r"matmul: .* cannot be broadcast"):
        vm.matmul(noise((2, 3, 4)), noise((3, 4, 5)))
