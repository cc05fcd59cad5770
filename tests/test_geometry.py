"""Resampling at ties, at edges, far from the origin, and on shapes whose answer is known."""

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from support import ROOT, assert_close, assert_same, noise, output_of
from transforms import MODES, affine_transform, assert_ties_agree, tilted, turned_in_plane

IMAGE = noise((6, 7))


def test_rounding_decides_ties_and_edges_as_in_scipy(device):
    assert_ties_agree()


def test_it_does_so_without_float64_too(opencl):
    code = f"""import sys; sys.path.insert(0, {str(ROOT / "tests")!r})
import transforms, voxmill
print(voxmill.use({opencl.name!r}).has_float64)
transforms.assert_ties_agree()"""
    assert output_of(code, VOXMILL_OPENCL_DISABLE="float64") == "False"


def test_a_diagonal_rounds_as_scipys_does(device):
    ids = np.arange(1, 4000, dtype=np.uint32)
    for matrix in ([0.3], [[0.3]], [0.7], [[0.7]]):
        expected = ndimage.affine_transform(ids, matrix, 0.2, order=0)
        assert_same(vm.affine_transform(ids, matrix, 0.2, order=0), expected)
    assert vm.affine_transform(ids, [0], 5, order=0).numpy().tolist() == [6] * ids.size


@pytest.mark.parametrize("order", [1, 3])
def test_noise_far_from_the_origin(device, order):
    strip = noise((24, 20_000))
    options = {**turned_in_plane(strip, 1e-3), "order": order}
    assert_close(vm.affine_transform(strip, **options), affine_transform(strip, **options))
    options = {"matrix": [[0.3, 0.0011], [1.7, 0.9]], "offset": (-3e9, 7e8), "mode": "grid-wrap"}
    corner = strip[:, :300]
    expected = affine_transform(corner, order=order, **options)
    assert_close(vm.affine_transform(corner, order=order, **options), expected)
    line = strip.ravel()
    assert_close(vm.zoom(line, 1.1, order=order), ndimage.zoom(line, 1.1, float, order, "mirror"))


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("shape", [(131, 531), (2, 70, 259)])
def test_a_turn_leaves_no_seam_in_a_wide_image(device, shape, order):
    image = noise(shape)
    options = {**turned_in_plane(image, 0.5), "order": order, "mode": "mirror"}
    assert_close(vm.affine_transform(image, **options), affine_transform(image, **options))


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_native_patches_in_every_direction_and_result_shape(order, dtype):
    """Steps in eighths of a pixel give exact ties, and tenths give near ones."""
    random, image = np.random.default_rng(0), noise((150, 170), dtype)
    if dtype == "float32" and order < 3:
        image[random.random(image.shape) < 0.02] = np.nan
    for shape in [(1, 200), (2, 90), (3, 33), (150, 1), (140, 3), (70, 9), (17, 16), (83, 101)]:
        for parts in (8, 10, 997):
            matrix = random.integers(-parts, parts, (2, 2), endpoint=True) / parts
            options = {"matrix": matrix, "offset": 80 - matrix @ shape / 2, "output_shape": shape}
            result = vm.affine_transform(vm.asarray(image, device="cpu"), order=order, **options)
            assert_close(result, affine_transform(image, order=order, **options), image)


def test_float64_keeps_its_precision(device):
    image = noise((40, 50), "float64")
    options = {**tilted(image), "mode": "mirror"}
    if not device.has_float64:
        assert vm.affine_transform(image, **options).dtype == np.float32
        return
    error = vm.affine_transform(image, **options).numpy() - affine_transform(image, **options)
    assert np.abs(error).max() < 1e-13 * np.abs(image).max()


@pytest.mark.parametrize("quarters", [-1, 1, 2, 4])
def test_right_angles_lose_nothing(device, quarters):
    image = noise((3, 40, 71))
    for order in (0, 1, 3):
        for axes in [(1, 2), (0, 2)]:
            turned = vm.rotate(image, 90 * quarters, axes, order=order)
            assert_same(turned, np.rot90(image, quarters, axes))


def test_a_zoom_ends_on_the_last_pixel(device):
    ramp = np.arange(1, 9, dtype=np.float32)
    assert ndimage.zoom(ramp, 26 / 8, order=1)[-1] == 0, "where SciPy's rounding leaves the image"
    for length in (26, 42, 44):
        for order in (0, 1, 3):
            for mode in ("constant", "wrap"):
                ends = vm.zoom(ramp, length / 8, order=order, mode=mode).numpy()[[0, -1]]
                assert_close(ends, [1, 8])


def test_a_spline_passes_through_the_pixels_of_short_axes(device):
    for shape in [(2, 3), (1, 4)]:
        image = noise(shape)
        for mode in MODES:
            found = vm.map_coordinates(image, np.indices(shape, np.float32), mode=mode)
            assert_close(found, image)


@pytest.mark.parametrize(("dtype", "first"), [("uint32", 2**24), ("uint64", 2**64 - 4)])
def test_ids_stay_exact(put, dtype, first):
    ids = np.array([first + it for it in range(4)], dtype)
    assert vm.shift(put(ids), 1, order=0, cval=first + 3).tolist() == np.roll(ids, 1).tolist()
    assert vm.shift(put(ids), -1, order=0, mode="grid-wrap").tolist() == np.roll(ids, -1).tolist()


def test_the_constant_is_exact_or_the_nearest_that_fits(device):
    for cval, expected in [(2.5, 3), (-2.5, -3), (1e9, 127)]:
        assert vm.shift(np.int8([1, 2]), 1, order=0, cval=cval).tolist() == [expected, 1]
    stack = noise((9, 20, 21))
    outside = ndimage.shift(np.ones(stack.shape), 3.3, order=0) == 0
    for order in (1, 3):
        for cval in (0.1, np.nan, -np.inf):
            found = vm.shift(stack, 3.3, order=order, cval=cval).numpy()
            np.testing.assert_array_equal(found[outside], np.float32(cval))
            assert np.isfinite(found[~outside]).all()


def test_nan_stays_near(device):
    image = noise((3, 80, 90))
    clean = vm.shift(image, (0, 0.5, 0.5)).numpy()
    image[1, 40, 40] = np.nan
    found = vm.shift(image, (0, 0.5, 0.5)).numpy()
    clean[1, 27:55, 27:55] = np.nan
    np.testing.assert_array_equal(found, clean)


@pytest.mark.parametrize("mode", MODES)
def test_nan_spoils_scipys_windows_on_pixels_too(device, mode):
    image = np.where(noise((9, 11)) > 150, np.float32(np.nan), np.float32(1))
    matrix, options = [[0.5, 0.1], [-0.3, 1.0]], {"mode": mode, "prefilter": False}
    for order in (1, 3):
        arguments = (image, matrix, -4, (60, 40), None, order)
        found = vm.affine_transform(*arguments, **options)
        assert_close(found, ndimage.affine_transform(*arguments, **options))


def test_points_of_any_type_and_shape(device):
    points = np.abs(noise((2, 3, 2, 1, 5), "int8") % 6)
    expected = IMAGE[tuple(points)]
    for dtype in ["uint8", "uint64", *["float64"] * device.has_float64]:
        assert_same(vm.map_coordinates(IMAGE, points.astype(dtype), order=0), expected)
    odd = np.float32([[np.nan, np.inf, 1, 1e30, -1e30], [1, 1, -np.inf, 0, 0]])
    found = vm.map_coordinates(IMAGE, odd, order=1, mode="nearest", cval=5)
    assert_same(found, np.float32([5, 5, 5, IMAGE[-1, 0], IMAGE[0, 0]]))


@pytest.mark.parametrize("shape", [(40, 50), (9, 20, 21)], ids=len)
def test_many_points_inside_at_the_edges_and_beyond(device, shape):
    image = noise(shape)
    spread = np.random.default_rng(0).uniform(-0.1, 1.1, (len(shape), 3001))
    points = (spread * np.array(shape)[:, None]).astype("float32")
    for order in (0, 1, 3):
        for mode in ("constant", "grid-constant", "mirror"):
            options = {"order": order, "mode": mode, "cval": 7}
            expected = ndimage.map_coordinates(image.astype(float), points, **options)
            assert_close(vm.map_coordinates(image, points, **options), expected, image)


@pytest.mark.parametrize("order", [1, 3])
def test_long_rows_enlarged_and_shrunk(device, order):
    image = noise((17, 301))
    for factor in (0.9, 1.01, 1.3, 4):
        expected = ndimage.zoom(image.astype(float), factor, order=order, mode="mirror")
        assert_close(vm.zoom(image, factor, order=order, mode="mirror"), expected, image)


def test_a_result_may_have_other_axes_than_the_image(device):
    stack, plane = noise((11, 19, 37)), noise((19, 37))
    for image, matrix, shape in [
        (stack, [[0.3, 0.1], [0.9, 0], [0.1, 1.1]], (20, 30)),
        (plane, [[0.3], [0.9]], (70_001,)),
    ]:
        expected = affine_transform(image, matrix, 0.4, shape, order=1, mode="mirror")
        assert_close(
            vm.affine_transform(image, matrix, 0.4, shape, order=1, mode="mirror"), expected
        )


def test_a_constant_stays_constant_when_z_gets_finer(put):
    stack = put(np.full((5, 6, 7), 1000, np.uint16))
    assert_same(vm.resample_isotropic(stack, (4, 1, 1)), np.full((20, 6, 7), 1000, np.float32))
    assert_close(vm.resample_isotropic(stack, (4, 1, 1), order=3), np.full((20, 6, 7), 1000))


def test_cubic_voxels_keep_labels_and_do_not_alias(device):
    labels = noise((5, 6, 7), "uint32")
    assert_same(vm.resample_isotropic(labels, (0.9, 0.3, 0.3), order=0), labels.repeat(3, 0))
    stripes = np.float32([0, 100] * 50)
    coarse = vm.resample_isotropic(stripes, 1, voxel_size=5).numpy()
    assert coarse.shape == (20,)
    assert np.abs(coarse[2:-2] - 50).max() < 0.1


def test_large_blocks_do_not_drift(device):
    image = np.full((32, 64, 4000), 0.1, np.float32)
    for factors in (32, (1, 1, 4000)):
        found = vm.downscale_local_mean(image, factors)
        assert_close(found, np.full(found.shape, 0.1))


@pytest.mark.parametrize("rotate", [False, True])
@pytest.mark.parametrize("angle", [31.8, -45, 90])
def test_deskew_makes_a_ball_round(device, angle, rotate):
    step, pixel, radius, shape = 0.15, 0.1, 1.2, (70, 80, 36)
    sine, cosine = np.sin(np.radians(angle)), np.cos(np.radians(angle))

    def ball(*lengths):
        distance = np.sqrt(sum((it - (it.min() + it.max()) / 2) ** 2 for it in lengths))
        return (1 + np.tanh((radius - distance) / 0.3)) / 2

    # Each pixel's height above the coverslip, and its place along the scan.
    plane, row, column = np.indices(shape)
    height, along = -row * pixel * sine, row * pixel * cosine + plane * step * np.sign(angle)
    stack = ball(height, along, column * pixel).astype(np.float32)

    found = vm.deskew(stack, angle, (step, pixel, pixel), rotate=rotate, order=3).numpy()
    voxel = np.array([pixel if rotate else step * abs(sine), pixel, pixel])
    sheared = row * pixel + plane * step * cosine * np.sign(angle)
    spans = (
        [np.ptp(height), np.ptp(along)] if rotate else [np.ptp(plane) * voxel[0], np.ptp(sheared)]
    )
    centre = np.array([*spans, np.ptp(column) * pixel]) / 2
    distance = np.linalg.norm(np.indices(found.shape).T * voxel - centre, axis=-1).T
    assert np.abs(found - (1 + np.tanh((radius - distance) / 0.3)) / 2).max() < 0.01


def test_deskew_moves_later_planes_to_later_rows(device):
    stack = np.uint8([[[1], [2]], [[3], [4]]])
    assert vm.deskew(stack, 60, (2, 1, 1), order=0)[..., 0].tolist() == [[1, 2, 0], [0, 3, 4]]
    assert vm.deskew(stack, -60, (2, 1, 1), order=0)[..., 0].tolist() == [[0, 1, 2], [3, 4, 0]]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("shift", (IMAGE, 1, None, 6), "order is 6, and must be from 0 to 5"),
        ("shift", (IMAGE, 1, None, 1, "edge"), "one of reflect, grid-mirror"),
        ("shift", (IMAGE, np.nan), "shift is NaN"),
        ("shift", (IMAGE, (1, 2, 3)), "shift has 3 values"),
        ("shift", (np.ones((), bool), 1), "at least one axis"),
        ("zoom", (IMAGE, -1), "zoom is -1"),
        ("zoom", (IMAGE, 1e30), "too large"),
        ("rotate", (IMAGE[0], 1), "at least 2 axes"),
        ("rotate", (IMAGE, 1, (1, -1)), "axis 1 twice"),
        ("affine_transform", (IMAGE, np.eye(4)), r"matrix has shape \(4, 4\)"),
        ("affine_transform", (IMAGE, np.eye(2), 0, (3,)), r"must have shape \(2, 1\)"),
        ("affine_transform", (IMAGE, np.ones((3, 3))), "the last row"),
        ("affine_transform", (IMAGE, [1, np.inf]), "matrix holds inf"),
        ("affine_transform", (IMAGE, [1, 1e308]), "too large for float64"),
        ("affine_transform", (IMAGE, [1, 1], 0, ()), "output_shape is"),
        ("map_coordinates", (IMAGE, IMAGE), r"coordinates has shape \(6, 7\)"),
        ("downscale_local_mean", (IMAGE, 0), "factors is 0"),
        ("resample_isotropic", (IMAGE, None), "spacing is missing"),
        ("resample_isotropic", (IMAGE, (1, 0)), "spacing is"),
        ("deskew", (IMAGE, 30, 1), "must have 3 axes"),
        ("deskew", (IMAGE[None], 0, 1), "angle is 0"),
        ("deskew", (IMAGE[None], 120, 1), "angle is 120"),
    ],
)
def test_bad_arguments_are_named(device, name, arguments, message):
    with pytest.raises(vm.Error, match=f"^{name}: .*{message}"):
        getattr(vm, name)(*arguments)
