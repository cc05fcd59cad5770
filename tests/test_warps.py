"""Warps, optical flow and masked registration, beyond the comparisons with their oracles."""

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from support import assert_close, assert_same, noise
from transforms import MODES
from voxmill.skimage import transform

IMAGE = noise((6, 7), "float32", 0)


@pytest.fixture
def cpu():
    """For formulas that other tests run on OpenCL, or that take it long to compile."""
    with vm.use("cpu") as device:
        yield device


def texture(shape):
    return 3 * ndimage.gaussian_filter(np.random.default_rng(0).random(shape, np.float32), 2)


@pytest.mark.parametrize("mode", MODES)
def test_four_axes_break_ties_as_scipy_does(cpu, mode):
    image = noise((2, 1, 3, 4), "int16", 0)
    points = np.random.default_rng(0).integers(-20, 20, (4, 3000)) / 2
    points[:, ::2] = np.abs(points[:, ::2]) % np.c_[[1.5, 0.5, 2.5, 3.5]]
    found = vm.map_coordinates(image, points, order=0, mode=mode, cval=5)
    assert_same(found, ndimage.map_coordinates(image, points, order=0, mode=mode, cval=5))


@pytest.mark.parametrize("order", [2, 4, 5])
@pytest.mark.parametrize("mode", MODES)
def test_a_spline_passes_through_the_pixels(cpu, order, mode):
    image = noise((2, 3, 9), "float64", 0)
    found = vm.map_coordinates(image, np.indices(image.shape), order=order, mode=mode, cval=3)
    assert np.abs(found.numpy() - image).max() < 1e-12 * np.abs(image).max()


def test_a_position_that_is_not_finite_gives_the_constant(device):
    points = np.float32([[np.nan, 1, np.inf], [1, -np.inf, 1]])
    assert vm.map_coordinates(IMAGE, points, order=2, mode="mirror", cval=7).tolist() == [7] * 3


@pytest.mark.parametrize("order", [1, 3, 4])
def test_resizing_never_leaves_the_range(device, order):
    steps = np.float32(0.1) + (noise((30, 90)) > 0) * np.float32(0.6)
    found = vm.resize(steps, (41, 200), order=order).numpy()
    assert (found.min(), found.max()) == (steps.min(), steps.max())


def test_a_warp_is_clipped_to_the_range_beside_nan(device):
    step = np.float32([[1, 1, 1, 5, 5, 5, 5, 5, np.nan]])
    found = vm.warp(step, [[1, 0, 0.5], [0, 1, 0], [0, 0, 1]], order=3, mode="edge").numpy()
    assert (np.nanmin(found), np.nanmax(found)) == (1, 5)


@pytest.mark.parametrize("name", ["optical_flow_ilk", "optical_flow_tvl1"])
@pytest.mark.parametrize("by", [(1.5,), (2.5, -4)])
def test_optical_flow_finds_a_shift(cpu, name, by):
    reference = texture((90,) * len(by))
    flow = getattr(vm, name)(reference, ndimage.shift(reference, by, mode="mirror")).numpy()
    assert_close(np.median(flow.reshape(len(by), -1), axis=1).round(1), np.array(by))


def test_masked_pixels_do_not_count_in_a_registration(device):
    scene = texture((60, 70))
    reference, moving = scene[10:50, 5:55].copy(), scene[3:43, 16:66].copy()
    reference[5:25, 5:25], moving[5:25, 5:25] = 100, np.nan
    shift, error, phase = vm.phase_cross_correlation(reference, moving, moving_mask=reference < 99)
    assert shift.tolist() == [-7, 11]
    assert np.isnan([error, phase]).all()


def test_a_new_size_compiles_nothing(opencl):
    def programs():
        return opencl.stats()["programs_compiled"] + opencl.stats()["programs_loaded"]

    def run(shape):
        image = vm.asarray(texture(shape), device=opencl)
        vm.optical_flow_tvl1(image, image, num_warp=1, num_iter=2)
        vm.optical_flow_ilk(image, image, num_warp=1)
        vm.zoom(image, 1.3, order=5, mode="mirror", prefilter=False)

    run((18, 19, 21))
    before = programs()
    run((20, 23, 22))
    assert programs() == before


def test_a_subclass_that_maps_points_its_own_way_is_called():
    class Mirrored(transform.AffineTransform):
        def __call__(self, coords):
            return coords * (-1, 1) + (6, 0)

    assert_close(transform.warp(IMAGE, Mirrored()), IMAGE[:, ::-1])


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("resize", (IMAGE, (1, 2, 3)), {}, "at most the image's 2 axes"),
        ("resize", (IMAGE, (0, 2)), {}, "output_shape is"),
        ("rescale", (IMAGE, 1e30), {"order": 2}, "too large"),
        ("warp", (IMAGE[0], np.eye(3)), {}, "must have 2 axes"),
        ("warp", (IMAGE, np.eye(2)), {}, r"inverse_map has shape \(2, 2\)"),
        ("warp", (IMAGE, np.full((3, 3), np.nan)), {}, "inverse_map holds NaN"),
        ("warp_polar", (IMAGE[None],), {}, "beside any channel_axis"),
        ("warp_polar", (IMAGE,), {"radius": 1e30}, "too large"),
        ("optical_flow_ilk", (IMAGE, IMAGE.T), {}, "moving_image has shape"),
        ("optical_flow_tvl1", (IMAGE[:1], IMAGE[:1]), {}, "at least 2 pixels"),
        ("phase_cross_correlation", (IMAGE, IMAGE), {"moving_mask": IMAGE.T}, "mask has shape"),
    ],
)
def test_bad_arguments_are_named(cpu, name, arguments, options, message):
    with pytest.raises(vm.Error, match=f"^{name}: .*{message}"):
        getattr(vm, name)(*arguments, **options)
