"""Labelling and segmentation against scikit-image and SciPy."""

import runpy

import numpy as np
import pytest
from scipy import ndimage
from skimage import graph, measure

import voxmill as vm
from comparisons.regions import serpentine
from comparisons.segmentation import reference_label, reference_voronoi_otsu
from support import DTYPES, EXAMPLE, ROOT, SHAPES, assert_same, blobs, f1_score, noise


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


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(ROOT / "examples" / "make_nuclei.py")["make_nuclei"]()


def test_the_example_is_what_its_generator_makes(example):
    scan = vm.io.read(EXAMPLE)
    np.testing.assert_array_equal(scan.data, example[0], strict=True)
    assert (scan.axes, scan.unit) == ("ZYX", "um")
    assert scan.spacing == pytest.approx((1.2, 0.4, 0.4))


@pytest.mark.parametrize("diameter", [None, 8])
def test_segment_nuclei_finds_every_nucleus_of_the_example(put, example, diameter):
    image, truth = example
    found = vm.segment_nuclei(put(image), diameter, spacing=(1.2, 0.4, 0.4))
    assert f1_score(found.numpy(), truth) == 1


def test_segment_nuclei_in_one_and_two_dimensions(put):
    y, x = np.indices((90, 130))
    distances = np.hypot(y[..., None] - [30, 30, 65], x[..., None] - [30, 53, 95])
    truth = np.where(distances.min(axis=-1) < 12, distances.argmin(axis=-1) + 1, 0)
    image = np.where(truth, 1000 - 3 * distances.min(axis=-1) ** 2, 0) + noise(truth.shape) / 5
    assert f1_score(vm.segment_nuclei(put(image.astype(np.float32))).numpy(), truth) == 1
    assert vm.segment_nuclei(put(image[65].astype(np.float32))).max() == 1


def test_segment_nuclei_does_not_depend_on_the_unit(device, example):
    in_micrometres = vm.segment_nuclei(example[0], spacing=(1.2, 0.4, 0.4)).numpy()
    in_pixels = vm.segment_nuclei(example[0], spacing=(3, 1, 1)).numpy()
    assert np.mean(in_micrometres == in_pixels) >= 0.999


def test_a_blank_image_has_no_objects(put):
    for shape in [(0, 3), *SHAPES]:
        nothing = np.zeros(shape, np.uint32)
        assert_same(vm.voronoi_otsu(put(np.full(shape, 7, np.uint8))), nothing)
        assert_same(vm.segment_nuclei(put(np.full(shape, 1234.5, np.float32))), nothing)
    for shape in [(20000,), (200, 300), (20, 64, 64)]:
        assert vm.segment_nuclei(put(noise(shape) + 1000)).max() == 0
