"""Labelling and segmentation against scikit-image and SciPy."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import graph, measure

import voxmill as vm
from comparisons.regions import serpentine
from comparisons.segmentation import reference_label, reference_voronoi_otsu
from support import DTYPES, SHAPES, assert_same, blobs, noise


def check_label(put, image, **options):
    assert_same(vm.label(put(image), **options), reference_label(image, **options))


def test_label_on_every_shape_and_connectivity(put):
    for shape in [*SHAPES, (64, 64), (4, 8, 32), (333, 5)]:
        masks = [noise(shape) > level for level in (-50, 10, 110)]
        for image in [*masks, blobs(shape) > 300, noise(shape, "uint8") % 3]:
            for connectivity in range(1, len(shape) + 1):
                check_label(put, image, connectivity=connectivity)


@pytest.mark.parametrize("dtype", DTYPES)
def test_label_on_every_type(put, dtype):
    image = (noise((7, 20, 45), "uint8") % 3).astype(dtype)
    check_label(put, image)
    # scikit-image's shortcut for bool ignores `background`.
    for background in (1, -1, 1000):
        expected = measure.label(image.astype(int), background=background).astype(np.uint32)
        assert_same(vm.label(put(image), background), expected)


def test_label_on_hard_patterns(put):
    checkerboard = np.indices((21, 45, 67)).sum(axis=0) % 2 == 0
    check_label(put, checkerboard, connectivity=1)
    check_label(put, checkerboard)
    check_label(put, serpentine((301, 203)))
    check_label(put, serpentine((301, 203)).T)
    check_label(put, np.ones((40, 50, 60), bool))
    check_label(put, np.zeros((40, 50), bool))
    check_label(put, noise((1200, 1500)) > 20)
    assert_same(vm.label(put(np.zeros((0, 4), bool))), np.zeros((0, 4), np.uint32))


def test_label_keeps_large_neighbouring_values_apart(put):
    assert_same(vm.label(put(np.uint32([16777216, 16777217, 16777217]))), np.uint32([1, 2, 2]))


def test_voronoi_otsu_is_exact_where_nothing_is_smoothed(put):
    for shape in SHAPES:
        image = ndimage.gaussian_filter(blobs(shape), 1.5)
        for spacing in ([1] * len(shape), [2.5, 0.7, 1][-len(shape) :]):
            expected = reference_voronoi_otsu(image, 0, 0, spacing)
            assert_same(vm.voronoi_otsu(put(image), 0, 0, spacing=spacing), expected)


@pytest.mark.parametrize("shape", [(3001,), (211, 307), (29, 61, 83)], ids=str)
def test_voronoi_otsu(put, shape):
    image, spacing = blobs(shape, 4), [1.5, 0.5, 0.5][-len(shape) :]
    expected = reference_voronoi_otsu(image, 1.5, 0.5, spacing)
    found = vm.voronoi_otsu(put(image), spot_sigma=1.5, outline_sigma=0.5, spacing=spacing)
    assert expected.max() > 10
    assert np.mean(found.numpy() == expected) >= 0.999


def test_growth_follows_a_long_winding_mask(put):
    mask = serpentine((71, 75))
    # Brightness rises toward both ends of the path, which leaves a seed at each.
    from_middle, _ = graph.MCP_Geometric(np.where(mask, 1, np.inf)).find_costs([(36, 30)])
    image = np.where(mask, 20000 + from_middle, 0).astype(np.float32)
    expected = reference_voronoi_otsu(image, 0, 0, [1, 1])
    assert expected.max() == 2
    assert (expected[mask] > 0).all()
    assert_same(vm.voronoi_otsu(put(image), 0, 0), expected)


def test_a_blank_image_has_no_objects(put):
    for shape in [(0, 3), *SHAPES]:
        assert_same(vm.voronoi_otsu(put(np.full(shape, 7, np.uint8))), np.zeros(shape, np.uint32))
