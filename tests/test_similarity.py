"""What the table in comparisons/similarity.py cannot say."""

import inspect

import numpy as np
import pytest
from scipy import stats
from skimage import metrics

import voxmill as vm
from comparisons.similarity import ssim_by_windows
from support import assert_close, blobs, noise

OFFSETS = [("float32", 1e7), ("int32", 2e9)]


def faint_pair(dtype, offset, shape=(40, 70)):
    signal, other = (noise(shape, "float64", seed) / 30 for seed in (0, 1))
    return (signal + offset).astype(dtype), (signal + other + offset).astype(dtype)


@pytest.mark.parametrize(("dtype", "offset"), OFFSETS)
def test_nothing_cancels_on_a_large_offset(device, dtype, offset):
    a, b = faint_pair(dtype, offset)
    a[:, 35:] -= 5000
    b[:, 35:] -= 5000
    actual = vm.structural_similarity(a, b, data_range=20, full=True)
    for pair in zip(actual, ssim_by_windows(a, b, 20, full=True), strict=True):
        assert_close(*pair, 1)
    a, b = faint_pair(dtype, offset)
    x, y = (it.astype(float).ravel() - offset for it in (a, b))
    assert_close(vm.pearson_corr_coeff(a, b)[0], stats.pearsonr(x, y).statistic)
    assert_close(vm.mean_squared_error(a, b), np.mean((x - y) ** 2))


@pytest.mark.parametrize("scale", [2.0**-90, 2.0**90])
def test_squares_outside_float32s_range(device, scale):
    a, b = faint_pair("float32", 0)
    x, y = a * np.float32(scale), b * np.float32(scale)
    assert_close(vm.mean_squared_error(x, y), vm.mean_squared_error(a, b) * scale**2)
    assert_close(vm.peak_signal_noise_ratio(x, y), vm.peak_signal_noise_ratio(a, b))
    assert_close(vm.pearson_corr_coeff(x, y), vm.pearson_corr_coeff(a, b))
    expected = vm.structural_similarity(a, b, data_range=20)
    assert_close(vm.structural_similarity(x, y, data_range=20 * scale), expected)


def test_equal_images(device):
    image = blobs((30, 40))
    assert vm.structural_similarity(image, image, data_range=2000, gaussian_weights=True) == 1
    assert vm.pearson_corr_coeff(image, image) == (1, 0)
    assert vm.pearson_corr_coeff(image, -image) == (-1, 0)
    assert vm.mean_squared_error(image, image) == 0
    assert vm.peak_signal_noise_ratio(image, image) == np.inf


def test_hot_pixels_in_a_wide_window(device):
    a, b = faint_pair("float32", 100, (60, 70))
    a[30, 30], b[30, 30], a[5, 60] = 65535, 40000, 65535
    actual = vm.structural_similarity(a, b, data_range=50, win_size=21, full=True)[1]
    assert_close(actual, ssim_by_windows(a, b, 50, 21, full=True)[1], 1)


@pytest.mark.parametrize("count", [2, 3, 10, 1000, 2_000_000])
def test_p_values_from_near_1_to_tiny(count):
    x, other = noise(count, "float64"), noise(count, "float64", 1)
    for share in (0, 2, 20):
        y = other + x * share / np.sqrt(count)
        with vm.use("cpu"):
            np.testing.assert_allclose(vm.pearson_corr_coeff(x, y), stats.pearsonr(x, y), rtol=1e-6)


def test_only_pixels_in_the_mask_count(device):
    a, b, mask = (
        np.float32([np.nan, 1, 2, 4, -1]),
        np.float32([1, 5, 5, 5, 0]),
        np.uint8([0, 1, 1, 1, 0]),
    )
    assert vm.pearson_corr_coeff(a, a, mask) == (1, 0)
    assert np.isnan(vm.pearson_corr_coeff(a, b, mask)).all()
    assert vm.manders_coloc_coeff(a, a > 1, mask) == 6 / 7
    assert vm.manders_coloc_coeff(a, a > 1, mask * 0) == 0


def test_images_of_different_types(device):
    a = noise((20, 30), "uint8")
    for b in (noise(a.shape, "int8"), noise(a.shape, "int32"), noise(a.shape)):
        x, y = a.astype(float), b.astype(float)
        assert_close(vm.mean_squared_error(a, b), metrics.mean_squared_error(x, y))
        expected = metrics.structural_similarity(x, y, data_range=255)
        assert_close(vm.structural_similarity(a, b, data_range=255), expected, 1)


@pytest.mark.parametrize(
    "name", ["mean_squared_error", "peak_signal_noise_ratio", "structural_similarity"]
)
def test_parameters_are_scikit_images(name):
    ours, theirs = (inspect.signature(getattr(it, name)).parameters for it in (vm, metrics))
    for shared in theirs.keys() - {"gradient", "kwargs"}:
        assert ours[shared].replace(annotation=inspect.Parameter.empty) == theirs[shared]


IMAGE = np.arange(-1, 71, dtype="int16").reshape(8, 9)


@pytest.mark.parametrize(
    ("name", "other", "options", "message"),
    [
        ("mean_squared_error", IMAGE[0], {}, r"image1 has shape \(9,\)"),
        ("peak_signal_noise_ratio", IMAGE.T, {}, "image_test has shape"),
        ("structural_similarity", IMAGE.T, {}, "im2 has shape"),
        ("structural_similarity", IMAGE / 2, {}, "data_range is missing"),
        ("structural_similarity", IMAGE, {"win_size": 4}, "win_size is 4, and must be odd"),
        ("structural_similarity", IMAGE, {"gaussian_weights": True}, "is 11, .* at most 8"),
        ("structural_similarity", IMAGE, {"gaussian_weights": True, "sigma": 1e30}, "sigma is"),
        ("structural_similarity", IMAGE, {"win_size": 1}, "more than one pixel"),
        ("structural_similarity", IMAGE, {"K1": -1}, "K1 is -1"),
        ("pearson_corr_coeff", IMAGE, {"mask": IMAGE}, "mask holds values other than 0 and 1"),
        ("pearson_corr_coeff", IMAGE, {"mask": IMAGE == 3}, "needs at least 2"),
        ("manders_coloc_coeff", IMAGE > 9, {}, "image0 holds -1"),
        ("manders_coloc_coeff", IMAGE.T > 9, {}, "image1_mask has shape"),
    ],
)
def test_errors(name, other, options, message):
    with vm.use("cpu"), pytest.raises(ValueError, match=f"^{name}: .*{message}"):
        getattr(vm, name)(IMAGE, other, **options)
