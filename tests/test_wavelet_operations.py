"""How well denoise_dtcwt and fuse_focus do their jobs."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, restoration

import voxmill as vm
from denoising import PHOTOGRAPHS, SIGMAS, photograph_called, psnr, psnrs
from support import assert_close, blobs, noise


@pytest.mark.parametrize("name", PHOTOGRAPHS)
def test_denoising_beats_scikit_image(name):
    """Natively, since the table of comparisons shows that every device gives the same."""
    with vm.use("cpu"):
        for sigma in SIGMAS:
            ours, theirs = psnrs(photograph_called(name)[:384, :384], sigma, ["db1"])
            assert ours > theirs, sigma


@pytest.mark.parametrize("shape", [(5001,), (33, 47, 60)])
def test_it_does_so_on_signals_and_volumes(device, shape):
    clean = ndimage.gaussian_filter(blobs(shape), 1) / 8
    noisy = clean + noise(shape, seed=1) / 5
    theirs = max(
        psnr(restoration.denoise_wavelet(noisy, wavelet=it), clean) for it in ("db1", "sym4")
    )
    assert psnr(vm.denoise_dtcwt(noisy).numpy(), clean) > theirs


def test_a_flat_area_does_not_hide_the_noise(device):
    image = np.pad(noise((64, 64)) + 500, ((0, 0), (0, 128)))
    assert vm.denoise_dtcwt(image)[:, :48].std() < 0.15 * image[:, :48].std()


@pytest.mark.parametrize("operation", [vm.denoise_dtcwt, vm.fuse_focus])
def test_scale_and_offset_do_not_matter(device, operation):
    image = np.rint(blobs((6, 30, 40)))
    expected = operation(image).numpy()
    for factor in (1e-30, 1e30):
        assert_close(operation(image * np.float32(factor)) / factor, expected)
    np.testing.assert_allclose(operation(image + 1e6).numpy() - 1e6, expected, rtol=0, atol=1 / 16)


def test_a_fused_stack_is_sharp_everywhere(device):
    sharp = data.camera()[100:356, 150:406].astype(np.float32)
    blurred = np.array([ndimage.gaussian_filter(sharp, sigma) for sigma in range(5)])
    depth = np.indices(sharp.shape).sum(axis=0) * 5 // 512
    stack = np.take_along_axis(blurred, abs(np.arange(5)[:, None, None] - depth), 0)
    assert psnr(vm.fuse_focus(stack).numpy(), sharp) > max(psnr(it, sharp) for it in stack) + 12
    assert_close(vm.fuse_focus(stack[:1]), stack[0])
    assert_close(vm.fuse_focus(stack[::-1]), vm.fuse_focus(stack).numpy())


def test_equally_sharp_planes_share_their_noise(device):
    sharp = blobs((64, 64), 1)
    stack = sharp + noise((8, 64, 64), seed=1) / 20
    assert (vm.fuse_focus(stack) - sharp).std() < 0.6 * (stack - sharp).std()


@pytest.mark.parametrize(
    ("name", "shape", "options", "message"),
    [
        ("denoise_dtcwt", (8, 8), {"nlevels": 7}, "nlevels is 7, and must be at most 6"),
        ("denoise_dtcwt", (8, 8), {"sigma": -1}, "sigma is -1"),
        ("denoise_dtcwt", (2, 2, 2, 2), {}, "1 to 3 axes"),
        ("fuse_focus", (8, 8), {}, "must have 3 axes"),
        ("fuse_focus", (2, 8, 8), {"axis": 3}, "axis holds 3"),
        ("fuse_focus", (2, 8, 8), {"nlevels": 40}, "nlevels is 40"),
        ("fuse_focus", (2, 8, 8, 3), {"channel_axis": 0}, "must differ"),
    ],
)
def test_errors(device, name, shape, options, message):
    with pytest.raises(ValueError, match=f"^{name}: .*{message}"):
        getattr(vm, name)(noise(shape), **options)
