"""What the tables of calls leave out of colour, exposure and noise."""

import numpy as np
import pytest
from scipy import stats
from skimage import color as peer

import voxmill as vm
from support import noise
from voxmill.skimage import color, exposure, util

RGB = noise((3, 20, 30), "uint8")


@pytest.fixture(autouse=True)
def native_unless_a_device_is_asked_for():
    with vm.use("cpu"):
        yield


@pytest.mark.parametrize("name", [it for it in peer.__all__ if "_from_" in it])
def test_a_stain_matrix_is_the_originals(name):
    np.testing.assert_allclose(getattr(color, name), getattr(peer, name), atol=1e-14, strict=True)


def test_a_pipeline_takes_one_stain_from_a_files_channels_and_keeps_the_voxel_size():
    steps = "stack [channel0, channel1, channel2] | separate_stains hdx stain=1"
    pipeline = vm.Pipeline(f"{steps} | gaussian_filter 1um")
    found = pipeline(RGB, axes="CYX", spacing=(0.5, 0.5), unit="um")
    dab = peer.separate_stains(RGB, peer.hdx_from_rgb, channel_axis=0)[1].astype(np.float32)
    np.testing.assert_allclose(found, vm.gaussian_filter(dab, 2), atol=1e-6)


def test_ycbcr_as_bytes_keeps_its_units():
    stored = peer.rgb2ycbcr(RGB, channel_axis=0).round().astype(np.uint8)
    np.testing.assert_allclose(vm.convert_colorspace(stored, "ycbcr", "rgb"), RGB / 255, atol=0.007)


def test_ciede2000_of_opposite_hues_is_as_published(device):
    """Pairs 13 to 15 of Sharma, Wu and Dalal (2005), where the mean hue jumps."""
    others = np.float32([[50, a, -2.49] for a in (0.0009, 0.0010, 0.0011)])
    found = color.deltaE_ciede2000(np.float32([50, -0.001, 2.49]), others)
    np.testing.assert_allclose(found, [4.8045, 4.8045, 4.7461], atol=1e-4)


def test_impossible_lab_colours_are_counted():
    with pytest.warns(UserWarning, match="2 negative Z"):
        color.lab2rgb([[5, 0, 100.0], [50, 0, 0], [0, 0, 90]])


def test_noise_from_the_device_is_normal_and_independent(device, monkeypatch):
    random = np.random.default_rng(0)
    monkeypatch.setattr("secrets.randbits", lambda bits: int(random.integers(2**bits)))
    grey = np.full((200, 256), 0.5, np.float32)
    first, second = (util.random_noise(grey, clip=False, mean=0.1, var=0.04) for _ in range(2))
    assert stats.kstest(first.ravel(), stats.norm(0.6, 0.2).cdf).pvalue > 0.001
    for other in (second, np.roll(first, 1, 0), np.roll(first, 1, 1)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.02
    grains = util.random_noise(grey, "s&p", amount=0.2, salt_vs_pepper=0.75)
    shares = [np.mean(grains == it) for it in (0, 0.5, 1)]
    np.testing.assert_allclose(shares, [0.05, 0.8, 0.15], atol=0.007)


def test_integers_stop_at_their_ends_where_the_original_wraps_around():
    assert exposure.adjust_log(np.uint8([100, 255]), 1.1).tolist() == [133, 255]
    assert util.img_as_int(np.int32([-(2**20) - 1, 2])).tolist() == [-17, 0]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: vm.rgb2gray(RGB[0]), "needs 3 channels"),
        (lambda: vm.rgb2gray(RGB, channel_axis=1), "3 channels on axis 1"),
        (lambda: vm.separate_stains(RGB, "he"), "hed"),
        (lambda: vm.separate_stains(RGB, np.eye(2)), "conv_matrix"),
        (lambda: vm.separate_stains(RGB, stain=3), "stain"),
        (lambda: vm.combine_stains(RGB, np.full((3, 3), np.nan)), "finite"),
        (lambda: vm.equalize_hist(RGB, mask=RGB > 255), "no true pixel"),
        (lambda: vm.match_histograms(RGB, RGB[0]), "2 axes"),
        (lambda: vm.match_histograms(RGB, RGB[:2], channel_axis=0), "2 channels"),
        (lambda: vm.match_histograms([1.0], [np.nan]), "no values"),
        (lambda: exposure.histogram(np.int64([0, 2**40])), "number of integers"),
        (lambda: exposure.equalize_adapthist(RGB[0], 0), "kernel_size"),
        (lambda: color.deltaE_cie76([1, 2], [1, 2]), "3 channels"),
        (lambda: util.img_as_ubyte([1.5]), "between -1 and 1"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises((ValueError, TypeError), match=words):
        call()
