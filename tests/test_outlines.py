"""Perimeters and surface areas against those of true shapes, within the documented errors."""

import numpy as np
import pytest
from scipy import special

import voxmill as vm

FLAT = [(1, 1), (1.45, 1), (1, 2), (3.3, 1), (5, 1), (1, 10)]
SOLID = [(1, 1, 1), (1.45, 1, 1), (2, 1, 1), (3.3, 1, 1), (5, 1, 1), (10, 1, 1), (1.3, 3, 1)]


def true_size(semi_axes, is_box):
    a, b, *rest = semi_axes
    if is_box:
        return 8 * (a * b + (a + b) * rest[0]) if rest else 4 * (a + b)
    if rest:
        return 4 * np.pi * a * b * rest[0] * special.elliprg(*np.power(semi_axes, -2.0))
    return 8 * special.elliprg(0, a * a, b * b)


def error(semi_axes, spacing, seed, is_box=False, is_tilted=True):
    """The relative error on an ellipsoid or a box, whose size is given in the coarsest steps."""
    random, ndim, spacing = np.random.default_rng(seed), len(spacing), 0.3 * np.array(spacing)
    semi_axes = np.array(semi_axes[:ndim]) * spacing.max()
    turn = np.linalg.qr(random.normal(size=(ndim, ndim)))[0] if is_tilted else np.eye(ndim)
    reach = np.linalg.norm(turn * semi_axes[:, None], 1 if is_box else 2, axis=0) // spacing + 2
    lines = [
        (np.arange(-n, n) + random.random()) * it for n, it in zip(reach, spacing, strict=True)
    ]
    grid = np.ix_(*lines)
    along = [sum(map(np.multiply, row, grid)) for row in turn / semi_axes[:, None]]
    inside = np.abs(along).max(axis=0) < 1 if is_box else np.square(along).sum(axis=0) < 1
    name = "surface_area" if ndim == 3 else "perimeter_crofton"
    labels = vm.asarray(inside.astype(np.uint32), device="cpu")
    table = vm.regionprops_table(labels, properties=[name], spacing=spacing)
    return table[name].item() / true_size(semi_axes, is_box) - 1


@pytest.mark.parametrize("spacing", FLAT + SOLID, ids=str)
def test_true_shapes(spacing):
    """On the native device only. The table of comparisons shows that all devices count alike."""
    for seed in range(3):
        assert -0.06 < error((3, 3, 3), spacing, seed) < 0.035
        assert abs(error((6, 6, 6), spacing, seed)) < 0.025
        assert abs(error((6, 12, 9), spacing, seed)) < 0.025
        assert -0.08 < error((6, 9, 7), spacing, seed, is_box=True) < 0.03
    assert abs(error((6, 12, 9), spacing, 0, is_tilted=False)) < 0.025
    lowest = -0.08 if len(spacing) == 2 else -0.12
    assert lowest < error((6, 9, 7), spacing, 0, is_box=True, is_tilted=False) < 0
