"""Edges, tensors, ridges, denoising and contrast: what the table of comparisons cannot say."""

import inspect

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage import exposure, feature, filters, restoration

import voxmill as vm
from comparisons import denoising, edges, tensors
from comparisons.exposure import equalized_by_peer, on_line, within_truncation
from support import INTEGERS, assert_close, assert_same, blobs, noise

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
PLANE = blobs((40, 50))
PEERS = {
    ndimage: "sobel prewitt laplace gaussian_laplace gaussian_gradient_magnitude",
    filters: "difference_of_gaussians unsharp_mask frangi sato",
    restoration: "denoise_bilateral denoise_tv_chambolle",
    feature: "hessian_matrix hessian_matrix_eigvals structure_tensor "
    "structure_tensor_eigenvalues canny",
    exposure: "equalize_adapthist rescale_intensity",
}


@pytest.mark.parametrize(
    "peer",
    [getattr(module, name) for module, names in PEERS.items() for name in names.split()],
    ids=lambda peer: peer.__name__,
)
def test_parameters_are_the_peers(peer):
    theirs = inspect.signature(peer).parameters
    ours = inspect.signature(getattr(vm, peer.__name__)).parameters
    positional = [name for name, it in ours.items() if it.kind is it.POSITIONAL_OR_KEYWORD]
    assert [name.replace("output", "out") for name in theirs][: len(positional)] == positional
    for name in theirs.keys() - {"kwargs", "scale_range", "scale_step", "weight"}:
        assert np.array_equal(ours[name].default, theirs[name].default), name


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sobel", {"axis": 2}, "axis holds 2"),
        ("prewitt", {"mode": ["wrap"]}, "mode has 1 values"),
        ("laplace", {"axes": (0, -2)}, "axis 0 twice"),
        ("gaussian_laplace", {"sigma": -2}, "sigma is -2"),
        ("gaussian_gradient_magnitude", {"sigma": 1e30}, "sigma 1e30 has a radius"),
        ("difference_of_gaussians", {"low_sigma": 2, "high_sigma": (3, 1)}, "high_sigma is 1"),
        ("difference_of_gaussians", {"low_sigma": 2, "channel_axis": 2}, "channel_axis holds 2"),
        ("unsharp_mask", {"radius": (1, 2), "channel_axis": 0}, "radius has 2 values"),
        ("unsharp_mask", {"amount": np.nan}, "amount is NaN"),
        ("denoise_bilateral", {"mode": "nearest"}, "one of constant, edge"),
        ("denoise_bilateral", {"sigma_color": 0}, "sigma_color is 0"),
        ("denoise_bilateral", {"sigma_spatial": 1e300}, "win_size or sigma_spatial"),
        ("denoise_bilateral", {"channel_axis": 1}, "channel_axis has 50 channels"),
        ("denoise_tv_chambolle", {"weight": -1}, "weight is -1"),
        ("denoise_tv_chambolle", {"max_num_iter": 0}, "max_num_iter is 0"),
        ("hessian_matrix", {"order": "yx"}, "one of rc, xy"),
        ("hessian_matrix", {"sigma": (1, 0), "use_gaussian_derivatives": True}, "sigma is 0"),
        ("hessian_matrix_eigvals", {}, r"H_elems has shape \(40, 50\)"),
        ("structure_tensor", {"sigma": (1, 2, 3)}, "sigma has 3 values"),
        ("structure_tensor_eigenvalues", {}, "A_elems has shape"),
        ("frangi", {"sigmas": []}, "sigmas is empty"),
        ("frangi", {"gamma": 0}, "gamma is 0"),
        ("sato", {"sigmas": [1, -1]}, "sigmas is"),
        ("sato", {"sigmas": [1e30]}, "sigma 1e30 has a radius"),
        ("canny", {"low_threshold": 5, "high_threshold": 4}, "high_threshold is 4"),
        ("canny", {"high_threshold": 4, "use_quantiles": True}, "high_threshold is 4"),
        ("canny", {"mask": np.ones(50, bool)}, r"mask has shape \(50,\)"),
        ("equalize_adapthist", {"nbins": 10**6}, "nbins is 1000000"),
        ("equalize_adapthist", {"kernel_size": 10**12}, "kernel_size is"),
        ("equalize_adapthist", {"clip_limit": -1}, "clip_limit is -1"),
        ("rescale_intensity", {"in_range": (2, 1)}, r"in_range is \(2, 1\)"),
        ("rescale_intensity", {"in_range": (0, np.inf)}, "in_range is"),
        ("rescale_intensity", {"out_range": "uint9"}, "one of image, dtype"),
    ],
)
def test_an_error_names_the_argument(device, name, options, message):
    with pytest.raises(ValueError, match=f"^{name}: .*{message}"):
        getattr(vm, name)(PLANE, **options)


@pytest.mark.parametrize("shape", [(), (2, 2, 2, 2)])
def test_spatial_operations_need_one_to_three_axes(device, shape):
    names = "denoise_bilateral denoise_tv_chambolle hessian_matrix structure_tensor frangi sato"
    for name in [*names.split(), "canny", "equalize_adapthist"]:
        with pytest.raises(ValueError, match=f"^{name}: .*1 to 3 axes"):
            getattr(vm, name)(np.ones(shape, np.float32))
    with pytest.raises(ValueError, match='order is "xy"'):
        vm.structure_tensor(np.ones((2, 2, 2), np.float32), order="xy")


def test_linear_filters_take_more_axes(device):
    image = noise((3, 4, 5, 6))
    for name, options in [
        ("sobel", {"axis": 1}),
        ("laplace", {"axes": (3, 0), "mode": ["wrap", "mirror"]}),
        ("laplace", {"axes": ()}),
        ("gaussian_laplace", {"sigma": 1}),
        ("gaussian_gradient_magnitude", {"sigma": 1}),
    ]:
        expected = getattr(ndimage, name)(image.astype(float), **options)
        assert_close(getattr(vm, name)(image, **options), expected, image)


@pytest.mark.parametrize("shape", [(70_001,), (150, 700), (9, 90, 150)])
def test_images_of_many_jobs_and_groups(device, shape):
    image = blobs(shape)
    exact = image.astype(float)
    assert_close(vm.laplace(image), ndimage.laplace(exact), image)
    assert_close(vm.hessian_matrix(image), tensors.hessian(exact))
    assert_close(vm.denoise_bilateral(image, 3), denoising.bilateral(exact, 3))
    assert_close(vm.denoise_tv_chambolle(image, eps=0.002), denoising.chambolle(exact, eps=0.002))
    edges.same_edges(vm.canny(image), edges.canny(image), image)
    tile = {"kernel_size": [length // 2 + 7 for length in shape]}
    within_truncation(vm.equalize_adapthist(image, **tile), equalized_by_peer(exact, **tile), image)


@pytest.mark.parametrize(("dtype", "bound"), [("float32", 1e-6), ("float64", 1e-14)])
def test_eigenvalues_keep_their_digits_when_nearly_equal(device, dtype, bound):
    gaps = [0, *10.0 ** np.arange(-9, 1)]
    spectra = [(1, 1 + a, c + b) for a in gaps for b in gaps for c in (1, 0, -2, 5)]
    spectra = np.array([np.multiply(it, size) for it in spectra for size in (1, -1e30, 1e-28)])
    turns = Rotation.random(len(spectra), rng=0).as_matrix()
    turns[::5] = np.eye(3)
    matrices = np.einsum("nij,nj,nkj->ikn", turns, spectra, turns).astype(dtype)
    for rank in (2, 3):
        elements = matrices[np.triu_indices(rank)]
        expected = tensors.eigenvalues(elements.astype(float))
        found = vm.hessian_matrix_eigvals(elements).numpy()
        assert np.all(np.abs(found - expected) <= bound * np.abs(expected).max(axis=0))
        assert np.all(found[:-1] >= found[1:])
    assert_same(vm.hessian_matrix_eigvals(np.zeros((6, 2), dtype)), np.zeros((3, 2), dtype))


def test_elements_unpack_and_go_back_as_a_list(device):
    yy, yx, xx = stack = vm.hessian_matrix(PLANE)
    assert_same(vm.hessian_matrix_eigvals([yy, yx, xx]), vm.hessian_matrix_eigvals(stack).numpy())


@pytest.mark.parametrize("shape", [(30, 31), (9, 10, 11)])
def test_a_flat_image_has_no_features(device, shape):
    flat = np.full(shape, 1234.567, np.float32)
    assert not vm.frangi(flat, [1, 2.5]).numpy().any()
    assert not vm.canny(flat).numpy().any()
    assert not vm.canny(flat, 1, 1, 1).numpy().any()
    assert not vm.canny(flat, 1, 1, 1, cval=1234.567).numpy().any()
    for operation in (vm.denoise_bilateral, vm.denoise_tv_chambolle, vm.equalize_adapthist):
        assert_same(operation(flat), flat)


@pytest.mark.parametrize("constant_along", [(0,), (1,), (2,), (0, 1), (1, 2)])
def test_tubeness_where_an_eigenvalue_is_zero(device, constant_along):
    shape = (19, 30, 40)
    section = noise([1 if axis in constant_along else length for axis, length in enumerate(shape)])
    image = np.broadcast_to(section, shape).copy()
    assert_close(vm.sato(image, [1.1]), filters.sato(image.astype(float), [1.1]), image)


def test_tubeness_of_slanting_sheets(device):
    """Without float64 no direction's curvature is exactly 0 here, and the root shows it."""
    z, y, x = np.indices((19, 30, 40))
    image = np.sin(0.3 * z + 0.5 * y + 0.4 * x).astype(np.float32)
    error = np.abs(vm.sato(image, [1.1]).numpy() - filters.sato(image.astype(float), [1.1])).max()
    assert error < (1e-5 if device.has_float64 else 1e-3)


def test_a_scale_far_below_a_pixel_sees_nothing(device):
    assert not vm.frangi(PLANE, [1e-20]).numpy().any()


def test_a_tube_of_the_wrong_sign_is_no_vessel(device):
    y, x = np.mgrid[-10:11, -10:11]
    tube = np.tile(np.exp(-(x * x + y * y) / 8), (12, 1, 1)).astype(np.float32)
    assert vm.frangi(tube, [2], black_ridges=False).numpy()[:, 10, 10].min() > 0.7
    assert not vm.frangi(tube, [2]).numpy()[:, 10, 10].any()


@pytest.mark.parametrize("factor", [2.0**-70, 2.0**70])
def test_defaults_follow_the_datas_scale(device, factor):
    scaled = PLANE * np.float32(factor)
    assert_same(vm.canny(scaled), vm.canny(PLANE).numpy())
    assert_close(vm.frangi(scaled, [2]), vm.frangi(PLANE, [2]).numpy())
    for operation in (vm.denoise_bilateral, vm.denoise_tv_chambolle, vm.equalize_adapthist):
        assert_close(operation(scaled).numpy() / factor, operation(PLANE).numpy())


def test_both_sides_of_a_symmetric_step_are_edges(device):
    step = np.tile(np.repeat(np.float32([3, 10]), 12), (9, 1))
    for sigma in (0, 1, 1.7):
        found = vm.canny(step, sigma).numpy()
        assert found[1:-1, 11:13].all()
        assert found.sum() == 14


def test_equal_planes_have_the_edges_of_one(device):
    expected = feature.canny(PLANE.astype(float), 1, 200, 900)
    assert expected.sum() > 50
    assert_same(vm.canny(np.tile(PLANE, (5, 1, 1)), 1, 200, 900)[2], expected)


def test_quantiles_leave_out_nan(device):
    image = PLANE.copy()
    image[:12] = np.nan
    everywhere = np.ones(image.shape, bool)
    expected = edges.plain_canny(image.astype(float), 1, (0.7, 0.9), everywhere, True, "wrap", 0)
    assert expected.sum() > 20
    assert_same(vm.canny(image, 1, 0.7, 0.9, use_quantiles=True, mode="wrap"), expected)


@pytest.mark.parametrize("mode", ["constant", "edge", "symmetric", "reflect", "wrap"])
def test_bilateral_is_scikit_images_where_distance_does_not_count(device, mode):
    options = {"win_size": 5, "sigma_spatial": 1e5, "bins": 10**6, "mode": mode, "cval": 300}
    expected = restoration.denoise_bilateral(PLANE.astype(float), **options)
    assert_close(vm.denoise_bilateral(PLANE, **options), expected)


def test_bilateral_is_a_gaussian_where_values_do_not_count(device):
    expected = ndimage.gaussian_filter(PLANE.astype(float), 2, mode="mirror", truncate=3)
    assert_close(vm.denoise_bilateral(PLANE, None, 1e9, 2, mode="reflect"), expected)


def test_chambolle_stops_in_the_same_round_as_scikit_image(device):
    for options in [{"eps": 10.0**-it} for it in range(6)] + [
        {"max_num_iter": it} for it in (2, 12, 13)
    ]:
        expected = restoration.denoise_tv_chambolle(PLANE.astype(float), 300, **options)
        assert_close(vm.denoise_tv_chambolle(PLANE, 300, **options), expected)


def test_colours_are_equalised_as_by_scikit_image(device):
    colours = noise((48, 64, 4), "uint8")
    colours[0, :2] = [[0] * 4, [255] * 4]
    expected = exposure.equalize_adapthist(colours, 16) * 255
    within_truncation(vm.equalize_adapthist(colours, 16), expected, colours)


def test_a_tile_of_nan_spoils_no_other_pixel(device):
    image = PLANE.copy()
    image[8:26, 8:26] = np.nan
    assert np.array_equal(np.isnan(vm.equalize_adapthist(image, 8).numpy()), np.isnan(image))


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64"])
def test_integers_are_rescaled_exactly(device, dtype):
    random, top = np.random.default_rng(0), np.iinfo(dtype).max
    image = top - np.arange(200).astype(object)
    for target in INTEGERS if not device.is_opencl else [dtype]:
        limits = np.iinfo(target)
        for low in [top - int(it) for it in random.integers(3, 250, 8)]:
            ends = (limits.min if low < 0 else 0, limits.max)
            found = vm.rescale_intensity(image.astype(dtype), (low, top - 1), target)
            assert_same(found, on_line(image, (low, top - 1), ends, target))
    shares = vm.rescale_intensity(image.astype(dtype), out_range=(0, 199))
    assert_close(shares, np.arange(199, -1, -1))


def test_rescaling_at_the_ends_of_float32(device):
    image = np.float32([-3e38, 0, 3e38, np.nan, np.inf])
    assert_same(vm.rescale_intensity(image), np.float32([-1, 0, 1, np.nan, 1]))
    assert_same(vm.rescale_intensity(image, (0, 1e-50)), np.float32([0, 0, 1, np.nan, 1]))
    assert_same(
        vm.rescale_intensity(image[1:], out_range="uint32"),
        np.uint32([0, -1 % 2**32, 0, 2**32 - 1]),
    )


@pytest.mark.parametrize("dtype", ["float64"])
def test_rescaling_keeps_every_digit_of_float64(device, dtype):
    assert vm.rescale_intensity(np.array([0.1, 0.2, 0.3]), out_range="uint8").tolist()[-1] == 255
    spread = vm.rescale_intensity(1e9 + np.arange(4.0), out_range=(0, 1))
    assert_same(spread, np.arange(4, dtype=dtype) / 3)
    assert_same(vm.rescale_intensity(np.full(2, 0.1)), np.full(2, 0.1))


@pytest.mark.parametrize("dtype", ["uint32", "int32", "uint64", "int64", "float64"])
def test_rescaling_on_a_large_offset(dtype):
    offset = 10**9 if dtype.endswith("32") else 10**15
    offset *= -1 if dtype.startswith("int") else 1
    image = vm.asarray(offset + np.arange(4), dtype, device="cpu")
    for low, high in [(0, 3), (0.0, 3.0), (0.5, 2.5), (-1, 4.25)]:
        found = vm.rescale_intensity(image, (offset + low, offset + high), (0, 1))
        assert_close(found, ((np.arange(4) - low) / (high - low)).clip(0, 1))
    wide = vm.rescale_intensity(image, out_range="float64").numpy()
    np.testing.assert_allclose(wide, np.linspace(-1 * (offset < 0), 1, 4), rtol=0, atol=1e-15)
    assert_same(vm.rescale_intensity(image[:2], out_range="image"), image[:2].numpy())
