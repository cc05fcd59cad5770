"""The properties of regions that come from their runs, and the topology of meshes."""

from collections import Counter

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

import voxmill as vm
from comparisons.shapes import hull_of
from support import blobs, noise

MOMENTS = ["centroid_local", "moments", "moments_central", "moments_normalized"]
WEIGHTED = ["centroid_weighted_local", "moments_weighted", "moments_weighted_central"]


def speckled(shape, seed, density):
    """Labels that are in pieces, have holes, touch each other and have sparse ids."""
    random = np.random.default_rng(seed)
    ids = np.array([3, 7, 4_000_000_000, 0], np.uint32)
    zones = np.digitize(ndimage.gaussian_filter(random.normal(size=shape), 4), [-0.02, 0.03])
    return ids[np.where(random.random(shape) < density, zones, 3)]


def masks(labels):
    return [labels == it for it in np.unique(labels[labels > 0])]


@pytest.mark.parametrize("shape", [(31, 40), (1, 9), (9, 1), (9, 12, 14), (1, 8, 8)])
@pytest.mark.parametrize("density", [0.2, 0.6, 0.85, 0.96, 1])
def test_holes_in_speckled_regions(put, shape, density):
    labels, cube = speckled(shape, 0, density), np.ones((3,) * len(shape))
    table = vm.regionprops_table(put(labels), None, ["euler_number", "area_filled"], spacing=2)
    assert list(table["euler_number"]) == [measure.euler_number(it) for it in masks(labels)]
    filled = [ndimage.binary_fill_holes(it, cube).sum() * 2 ** len(shape) for it in masks(labels)]
    assert list(table["area_filled"]) == filled


def test_a_line_has_pieces_and_gaps():
    table = vm.regionprops_table([1, 0, 1, 1, 2], None, ["euler_number", "area_filled", "moments"])
    assert (list(table["euler_number"]), list(table["area_filled"])) == ([2, 1], [4, 1])
    assert list(table["moments-2"]) == [13, 0]


def test_hulls_of_volumes(put):
    labels = measure.label(blobs((14, 25, 30), 1.5) > 400)
    spacing, names = np.array([2, 1, 0.5]), ["area_convex", "solidity", "feret_diameter_max"]
    table = vm.regionprops_table(put(labels), None, names, spacing=spacing.tolist())
    for row, box in enumerate(ndimage.find_objects(labels)):
        hull = hull_of(mask := labels[box] == row + 1)
        rim = measure.marching_cubes(np.pad(hull, 1), 0.5)[0] * spacing
        feret = max(np.linalg.norm(rim - it, axis=1).max() for it in rim)
        expected = [hull.sum(), mask.sum() / hull.sum(), feret]
        assert [table[name][row] for name in names] == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(40, 70), (9, 12, 30)])
def test_moments_of_regions(put, shape):
    labels, image = speckled(shape, 1, 0.9) % 11, blobs(shape).astype(np.uint16)
    spacing = (2, 1, 0.5)[: len(shape)]
    for name in MOMENTS + WEIGHTED:
        found = vm.regionprops_table(put(labels), put(image), [name], spacing=spacing)
        expected = measure.regionprops_table(labels, image, [name], spacing=spacing)
        assert list(found) == list(expected)
        found, expected = (np.array(list(it.values())) for it in (found, expected))
        np.testing.assert_allclose(found, expected, 1e-6, 1e-7 * np.nanmax(abs(expected)))


def test_no_regions_give_empty_columns(put):
    names = [*MOMENTS, *WEIGHTED, "euler_number", "area_filled", "area_convex"]
    for shape in [(2, 3, 4), (0, 3, 4)]:
        labels = put(np.zeros(shape, np.int32))
        assert {len(it) for it in vm.regionprops_table(labels, labels, names).values()} == {0}


def test_weighted_moments_need_intensities():
    with pytest.raises(ValueError, match="need an intensity image"):
        vm.regionprops_table([[1]], None, ["moments_weighted"])


@pytest.mark.parametrize("allow_degenerate", [True, False])
def test_a_mesh_of_noise_is_closed(put, allow_degenerate):
    """Noise has every kind of cube, and whole numbers equal the level."""
    volume = np.pad(np.random.default_rng(0).integers(0, 9, (13, 12, 14), np.uint8), 1)
    mesh = vm.marching_cubes(put(volume), 4, allow_degenerate=allow_degenerate)
    vertices, faces = mesh[0].numpy(), mesh[1].numpy()
    edges = Counter(map(tuple, faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()))
    assert all(edges[b, a] == count for (a, b), count in edges.items())
    if allow_degenerate:
        assert set(edges.values()) == {1}
        np.testing.assert_array_equal(np.unique(faces), np.arange(len(vertices)))
    else:
        assert len(np.unique(vertices, axis=0)) == len(vertices)


def test_a_ball_has_outward_normals_and_its_volume(put):
    spacing = np.array([2, 1, 1])
    offsets = np.moveaxis(np.indices((13, 25, 25)), 0, -1) * spacing - 12.2
    volume = -np.linalg.norm(offsets, axis=-1).astype(np.float32)
    mesh = vm.marching_cubes(put(volume), -10, spacing=spacing.tolist())
    vertices, faces, normals, _ = (it.numpy() for it in mesh)
    # A slope along an edge is that of its middle, up to half a step away.
    assert (abs(normals - (vertices - 12.2) / 10) < spacing / 2 / 10).all()
    assert -np.linalg.det(vertices[faces]).sum() / 6 == pytest.approx(4000 / 3 * np.pi, rel=0.02)


def test_a_level_is_not_rounded_to_the_images_type(put):
    image = put(np.array([[0, 0.1], [0, 0.1]], np.float32))
    below, above = (float(np.float32(0.1)) + by for by in (-1e-12, 1e-12))
    assert [len(vm.find_contours(image, it)["row"]) for it in (below, above)] == [2, 0]


def test_central_moments_of_a_speck_in_a_corner_do_not_cancel(put):
    image = np.zeros((700, 900), np.float32)
    image[690:693, 2:6] = np.arange(12).reshape(3, 4)
    expected = vm.moments_central(image[690:693, 2:6].astype(np.float64).tolist()).numpy()
    np.testing.assert_allclose(vm.moments_central(put(image)).numpy(), expected, 1e-5, 1e-3)


@pytest.mark.parametrize("shape", [(131, 300), (3, 290, 67)])
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_low_moments_of_large_planes(device, shape, dtype):
    image, spacing = np.abs(noise(shape, dtype)), np.linspace(0.5, 2, len(shape))
    for order, center in [(3, [7.3] * len(shape)), (1, [-40.0] * len(shape))]:
        expected = image.astype(float)
        for length, step, at in zip(shape, spacing, center, strict=True):
            powers = np.vander(np.arange(length) * step - at, order + 1, increasing=True)
            expected = np.tensordot(expected, powers, (0, 0))
        actual = vm.moments_central(image, center, order, spacing=spacing.tolist())
        np.testing.assert_allclose(actual, expected, rtol=1e-5)
