"""Filters whose method depends on the window's size, or on whether the device is a GPU."""

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from support import MODES, assert_close, assert_same, blobs, noise, run_python
from windows import ragged, values_under


def ball(radius, ndim):
    return ((np.indices((2 * radius + 1,) * ndim) - radius) ** 2).sum(0) <= radius**2


def spoiled(image):
    """A copy with NaN and both infinities, if it is of floats."""
    image = image.copy()
    if image.dtype.kind == "f":
        image.flat[[3, image.size // 2, image.size - 9]] = np.nan, np.inf, -np.inf
    return image


@pytest.mark.parametrize("dtype", ["float32", "uint16", "int8"])
def test_a_large_element_with_heights_skips_nothing_that_counts(device, dtype):
    elements = {(23, 70): (67, 68), (3, 18, 21): (4, 35, 33)}
    for mode, (shape, sides) in zip(MODES, [*elements.items()] * 3, strict=False):
        image = spoiled(blobs(shape).astype(dtype))
        footprint = noise(sides, "uint8") < 200
        heights = -(((np.indices(sides)[-2:] - 17) ** 2).sum(0) // 9) - noise(sides, "uint8") % 9
        options = {"footprint": footprint, "mode": mode, "cval": 90}
        lowered = values_under(image, **options) - heights[footprint].astype(float)
        top = np.iinfo(dtype).max if image.dtype.kind != "f" else np.inf
        expected = np.minimum(lowered.min(-1), top).astype(dtype)
        assert_same(vm.grey_erosion(image, structure=heights, **options), expected)


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_ranks_over_large_footprints(device, dtype):
    windows = [((60, 75), ball(9, 2)), ((14, 15, 19), ball(4, 3)), ((4300,), noise(300, "bool"))]
    for mode, (shape, footprint) in zip(MODES, windows * 2, strict=False):
        image, options = spoiled(noise(shape, dtype)), {"footprint": footprint, "mode": mode}
        ordered = np.sort(values_under(image, **options, cval=5))
        for rank in (1, footprint.sum() // 2, -2):
            expected = np.where(np.isnan(ordered[..., -1]), ordered[..., -1], ordered[..., rank])
            assert_same(vm.rank_filter(image, rank, **options, cval=5), expected)


@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32", "bool"])
def test_differences_that_a_pass_takes_on(device, dtype):
    image = noise((37, 271), dtype)
    wide, top = image.astype(float), np.iinfo(dtype).max if "int" in dtype else np.inf
    for name in ("white_tophat", "black_tophat", "morphological_gradient"):
        expected = np.minimum(getattr(ndimage, name)(wide, (5, 21)), top).astype(dtype)
        assert_same(getattr(vm, name)(image, (5, 21)), expected)


def test_gpu_kernels_for_a_small_footprint(opencl):
    """A CPU's driver gets the kernels for a GPU only in the last test."""
    for shape, dtype, footprint, mode in [
        ((9, 71, 37), "uint16", ball(3, 3), "reflect"),
        ((2, 70, 40), "float32", ragged(3), "constant"),
        ((1100,), "int8", ragged(1), "wrap"),
    ]:
        image, options = spoiled(noise(shape, dtype)), {"footprint": footprint, "mode": mode}
        values, image = values_under(image, **options), vm.asarray(image, device=opencl)
        assert_same(vm.minimum_filter(image, **options), values.min(-1))
    image, weights = noise((6, 35, 40), "uint8"), noise((4, 3, 5)) * ragged(3)
    on_device, heights = vm.asarray(image, device=opencl), noise(weights.shape, "uint8") % 50
    assert_close(vm.correlate(on_device, weights), ndimage.correlate(image * 1.0, weights))
    expected = ndimage.grey_erosion(image * 1.0, structure=heights).clip(0).astype("uint8")
    assert_same(vm.grey_erosion(on_device, structure=heights), expected)


def test_gpu_kernels_for_windows_of_a_plane(opencl):
    image = noise((40, 150), "uint16")
    on_device = vm.asarray(image, device=opencl)
    for radius in [(5, 1), (8, 4)]:
        expected = ndimage.gaussian_filter(image * 1.0, 3, radius=radius)
        assert_close(vm.gaussian_filter(on_device, 3, radius=radius), expected)
    for size in [(10, 18), (17, 25)]:
        assert_same(vm.maximum_filter(on_device, size), ndimage.maximum_filter(image, size))
    assert_same(vm.median_filter(on_device, 3), ndimage.median_filter(image, 3))
    assert_same(vm.white_tophat(on_device[:, 1:], 4), ndimage.white_tophat(image[:, 1:], 4))
    levels = image % 3 * 30_000
    counts = [(values_under(levels, (3, 2)) == level).sum(-1) for level in (0, 30_000, 60_000)]
    expected = (np.argmax(counts, 0) * 30_000).astype("uint16")
    assert_same(vm.mode_filter(vm.asarray(levels, device=opencl), (3, 2)), expected)


def test_gpu_kernels_for_short_windows_of_a_volume(opencl):
    image = noise((2, 9, 67, 35), "uint16")
    on_device, options = vm.asarray(image, device=opencl), {"size": (1, 4, 3, 2), "cval": 7}
    expected = ndimage.minimum_filter(image, **options, mode="constant")
    assert_same(vm.minimum_filter(on_device, **options, mode="constant"), expected)
    expected = ndimage.uniform_filter(image * 1.0, **options)
    assert_close(vm.uniform_filter(on_device, **options), expected)
    assert_close(vm.sobel(on_device[0], 1), ndimage.sobel(image[0] * 1.0, 1))


def test_a_driver_for_a_cpu_runs_them_too(opencl):
    options = {"VOXMILL_TEST_DEVICES": opencl.name, "VOXMILL_OPENCL_DISABLE": "cpu_kernels"}
    done = run_python("-m", "pytest", "-q", __file__, "-k", "test_gpu_kernels", **options)
    assert "3 passed" in done.stdout, done.stdout


def test_rounding_makes_no_ridges_where_derivatives_cancel(device):
    for seed in range(4):
        assert not vm.frangi(noise((3, 2), seed=seed), [1.1], mode="mirror").numpy().any()
