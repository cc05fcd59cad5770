"""What the table in comparisons/fourier.py cannot say: sizes, hard images and errors."""

import numpy as np
import pytest
from scipy import fft, ndimage
from skimage import registration

import voxmill as vm
from comparisons.fourier import (
    bell,
    close_spectra,
    convolved,
    lucy,
    lucy_by_sums,
    nan_in_overlaps,
    widened,
)
from support import assert_close, blobs, noise


def assert_exact_to_rounding(actual, expected):
    """Far tighter than the common bound, so that one poor twiddle shows."""
    assert actual.shape == expected.shape
    error = np.abs(actual.numpy() - expected).max() / np.abs(expected).max()
    assert error < 16 * np.finfo(actual.dtype).eps, expected.shape


def check_transforms(shape, axes, dtype):
    z = noise(shape, np.result_type(dtype, np.complex64), 1)
    x, sizes = z.real.copy(), [shape[axis] for axis in axes]
    assert_exact_to_rounding(vm.fftn(z, axes=axes), fft.fftn(widened(z), axes=axes))
    assert_exact_to_rounding(vm.ifftn(z, axes=axes), fft.ifftn(widened(z), axes=axes))
    assert_exact_to_rounding(vm.rfftn(x, axes=axes), fft.rfftn(widened(x), axes=axes))
    assert_exact_to_rounding(vm.irfftn(z, sizes, axes), fft.irfftn(widened(z), sizes, axes))


@pytest.fixture(params=["float32", "float64"])
def dtype(request, device):
    return request.param


def test_every_small_size(dtype):
    for size in range(1, 70):
        check_transforms((3, size), [1], dtype)
        check_transforms((2, size, 5), [1], dtype)


@pytest.mark.parametrize("size", [210, 1009, 2048, 3003, 4096, 8192, 10007, 30030, 65537, 2**17])
def test_lines_longer_than_local_memory_and_large_primes(dtype, size):
    check_transforms((2, size), [1], dtype)
    check_transforms((size, 5), [0], dtype)


@pytest.mark.parametrize(
    "size",
    [
        *(17 * 19, 8 * 3 * 29, 5 * 103, 127),  # Plain sums.
        *(401, 6 * 151, 17 * 181),  # Rader's algorithm.
        *(509, 2 * 263, 4099),  # Bluestein's, in one round or more.
        *(1024, 3000, 15 * 509),  # In steps, along a strided axis.
    ],
)
def test_each_method_on_many_rows_and_columns(device, size):
    dtype = "float64" if size % 3 == 0 else "float32"
    check_transforms((19, size), [0, 1], dtype)
    check_transforms((size, 18), [0], dtype)


@pytest.mark.parametrize("shape", [(3, 37, 33), (35, 26), (2, 5, 41, 43)], ids=str)
def test_real_arrays_whole_cut_and_padded(device, shape):
    x = noise(shape)
    for axes in (None, [-2, -1], [-1]):
        assert_exact_to_rounding(vm.fftn(x, axes=axes), fft.fftn(widened(x), axes=axes))
    half = fft.rfftn(x)
    for change in (-4, 6):
        sizes = [*shape[:-1], shape[-1] + change]
        assert_exact_to_rounding(vm.rfftn(x, sizes), fft.rfftn(widened(x), sizes))
        assert_exact_to_rounding(vm.irfftn(half, sizes), fft.irfftn(widened(half), sizes))


def test_rows_that_are_cut_off_do_not_count(device):
    x = noise((34, 17))
    x[33] = np.nan
    assert_exact_to_rounding(vm.rfftn(x, (33, 17)), fft.rfftn(widened(x), (33, 17)))


def test_five_axes_and_views(device):
    check_transforms((3, 4, 5, 6, 7), [3, 0, 2], "float32")
    z = noise((20, 30), "complex64")
    assert_exact_to_rounding(vm.fftn(vm.asarray(z)[::-2, 3:].T), fft.fftn(widened(z)[::-2, 3:].T))


def test_a_new_size_compiles_nothing(opencl):
    vm.fftn(noise((8, 8)))
    before = opencl.stats()
    for shape in [(30, 77), (19, 3, 101), (20011,), (9000, 4)]:
        vm.irfftn(vm.rfftn(noise(shape)), shape)
    for counter in ("programs_compiled", "programs_loaded"):
        assert opencl.stats()[counter] == before[counter]


@pytest.mark.parametrize("size", [16, 19, 5003])
def test_nan_stays_in_its_own_transform(device, size):
    x = noise((6, size + 1))
    x[2, 3] = x[4, size] = np.nan
    for name in ("fftn", "rfftn"):
        close_spectra(getattr(vm, name)(x, [size]), getattr(fft, name)(widened(x), [size]), x)


def test_empty_and_absent_axes(device):
    assert vm.rfftn(np.zeros((0, 6), np.float32), axes=[1]).shape == (0, 4)
    assert vm.fftn(np.zeros((2, 0), np.float32), s=[3]).tolist() == [[0] * 3] * 2
    assert vm.fftn(np.float32([1, 2]), axes=[]).tolist() == [1 + 0j, 2 + 0j]


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(
    ("first", "second", "axes"),
    [
        ((5000,), (20,), None),  # In blocks.
        ((20,), (5000,), None),
        ((1500, 70), (16, 5), None),
        ((3, 900, 2), (3, 9, 1), 1),
        ((9000,), (7001,), None),  # In several launches.
        ((2, 7000, 3), (2, 3000, 3), 1),
        ((4, 13001), (3, 8), None),
        ((5, 6), (31, 40), None),
        ((3, 40, 50), (1, 6, 7), (1, 2)),  # Broadcast.
        ((1, 40, 50), (3, 6, 7), (2, 1)),
        ((40, 3, 50), (6, 1, 7), (0, 2)),
        ((2, 3, 30), (1, 3, 4), 2),
        ((7, 1), (1, 9), None),
    ],
)
def test_convolution_shapes(device, first, second, axes, mode):
    a, b = noise(first, seed=1), noise(second, seed=2) / 100
    close_spectra(vm.fftconvolve(a, b, mode, axes), convolved(a, b, mode=mode, axes=axes), a)


def test_nan_in_either_array_reaches_only_its_overlaps(device):
    a, b = noise((30, 40)), noise((5, 4), seed=1) / 100
    a[20, 30], b[0, 1] = np.inf, np.nan
    expected = nan_in_overlaps(a, b)
    assert np.isfinite(expected).any()
    close_spectra(vm.fftconvolve(a, b), expected, a)
    close_spectra(vm.fftconvolve(b, a), expected, a)


@pytest.mark.parametrize("psf", [bell((9, 9)), bell((5, 5), 0.3), bell((21, 21), 0.3)], ids=len)
def test_deconvolving_points_on_black(device, psf):
    random = np.random.default_rng(0)
    points = ndimage.convolve((random.random((70, 90)) < 0.002) * 1e4, psf)
    hot = random.poisson(points + 0.05).astype(float)
    hot[30, 30] = 65535
    for image in (points, hot):
        found = vm.richardson_lucy(
            image.astype(np.float32), psf.astype(np.float32), 20, mode="constant"
        )
        assert_close(found, lucy_by_sums(image, psf, 20), image)


def test_pixels_that_the_psf_cannot_reach(device):
    image, psf = blobs((60, 70)), np.pad(noise((21, 21), "uint8") + 50.0, (0, 24))
    found = vm.richardson_lucy(image, psf.astype(np.float32), 3, mode="constant")
    assert_close(found, lucy_by_sums(widened(image), psf, 3), image)


@pytest.mark.parametrize("psf", [bell((7, 7)), bell((21, 21), 0.3)], ids=len)
def test_deconvolution_scales_with_the_image(device, psf):
    image, psf = blobs((40, 50)), psf.astype(np.float32)
    expected = lucy_by_sums(widened(image), psf, 8, "reflect")
    for scale in (1e-20, 1, 1e20):
        assert_close(vm.richardson_lucy(image * scale, psf * 7, 8) / scale, expected)
    assert not vm.richardson_lucy(image * 0, psf).any()


@pytest.mark.parametrize("mode", ["reflect", "mirror", "nearest", "wrap"])
def test_each_way_of_blurring_continues_the_image(device, mode):
    image = blobs((13, 40))
    # Separable, small, through transforms, and with even sides and taller than the image.
    for psf in (bell((5, 8)), bell((4, 5), 0.3), bell((13, 11), 0.3), bell((20, 12), 0.3)):
        found = vm.richardson_lucy(image, psf.astype(np.float32), 3, mode=mode)
        assert_close(found, lucy_by_sums(widened(image), psf, 3, mode))


@pytest.mark.parametrize("shear", [0, 0.2])
def test_deconvolution_keeps_brightness_up_to_the_edges(device, shear):
    z, y, x = np.ogrid[-7:8, -5:6, -5:6]
    psf = 900 * np.exp(-(z**2 / 8 + y**2 / 2 + x**2 / 2 + shear * z * x)).astype("float32")
    flat = np.full((25, 20, 24), 100, "float32")
    slope = flat + np.float32(8 * np.arange(25))[:, None, None]
    for sharpened in (
        lambda it: vm.richardson_lucy(it, psf, 10),
        lambda it: vm.wiener(it, psf, 0.01),
    ):
        np.testing.assert_allclose(sharpened(flat).numpy(), flat, rtol=1e-4)
        # The reflected slope has a kink at each end, which is sharpened by a few planes' steps.
        found = sharpened(slope).numpy()
        assert np.abs(found - slope).max() < 3 * 8
        assert found.mean() == pytest.approx(slope.mean(), rel=1e-3)


def test_wiener_is_close_to_filtering_the_reflected_image(device):
    image, psf = blobs((90, 121)), bell((13, 12), 0.3).astype(np.float32)
    reflected = np.pad(image, [(0, it) for it in image.shape], "symmetric")
    expected = vm.wiener(reflected, psf, 0.1, mode="wrap").numpy()[:90, :121]
    assert np.abs(vm.wiener(image, psf, 0.1).numpy() - expected).max() < 0.01 * image.max()


def test_negative_pixels_count_as_no_light(device):
    image, psf = blobs((30, 40)) - 100, (bell((7, 7)) - 0.002).astype(np.float32)
    expected = lucy_by_sums(widened(image).clip(0), psf.clip(0), 5, "reflect")
    assert_close(vm.richardson_lucy(image, psf, 5), expected)


def test_a_nearly_separable_psf_is_not_taken_for_one(device):
    image, psf = np.abs(noise((40, 50))), bell((9, 9), 2e-4).astype(np.float32)
    assert_close(vm.richardson_lucy(image, psf, 20, mode="constant"), lucy(image, psf, 20))


@pytest.mark.parametrize("is_real", [True, False])
def test_wiener_takes_spectra(device, is_real):
    image, transform = blobs((30, 41)), fft.rfftn if is_real else fft.fftn
    psf, reg = (transform(it, image.shape) for it in (bell((5, 5), 0.3), [[1, -1], [1, 0]]))
    found = vm.wiener(image, psf.astype("F"), 0.05, reg.astype("F"), is_real)
    # By the formula, since scikit-image drops both spectra's imaginary parts.
    sharp = transform(widened(image)) * psf.conj() / (np.abs(psf) ** 2 + 0.05 * np.abs(reg) ** 2)
    close_spectra(found, (fft.irfftn if is_real else fft.ifftn)(sharp, image.shape), image)


@pytest.mark.parametrize("taps", [(3, 4), (30, 35)], ids=["by sums", "by transforms"])
def test_wiener_centres_a_psf_of_any_size(device, taps):
    image, psf = blobs((37, 42)), np.zeros(taps, "float32")
    psf[taps[0] // 2 - 1, taps[1] // 2 + 1] = 1
    assert_close(vm.wiener(image, psf, 0, mode="wrap"), np.roll(image, (1, -1), (0, 1)))


def test_wiener_drops_frequencies_that_nothing_determines(device):
    found = vm.wiener(np.float32([1, 3, 1, 3]), np.float32([0.5, 0.5]), 0, mode="wrap")
    assert_close(found, [2, 2, 2, 2])


def moved(image, shift):
    return fft.ifftn(ndimage.fourier_shift(fft.fftn(widened(image)), shift)).real.astype("f")


@pytest.mark.parametrize("normalization", ["phase", None])
@pytest.mark.parametrize("shift", [(-1234.56,), (12.34, -20.07), (1.5, -7.25, 9.99)], ids=len)
def test_fractions_of_a_pixel_at_any_scale_and_offset(device, shift, normalization):
    image = blobs([(4001,), (61, 75), (15, 21, 33)][len(shift) - 1], 1.5)
    for scale, offset in [(1, 0), (1e25, 0), (1e-25, 0), (1, 1e6)]:
        pair = [it * np.float32(scale) + offset for it in (moved(image, shift), image)]
        found = vm.phase_cross_correlation(*pair, upsample_factor=100, normalization=normalization)
        assert_close(found[0], shift)


@pytest.mark.parametrize("shape", [(16, 18), (15, 18), (16, 17), (6, 8, 10), (24,)], ids=str)
def test_half_spectra_register_as_whole_ones_do(device, shape):
    pair = noise(shape, "float64"), noise(shape, "float64", seed=1)
    options = {"upsample_factor": 7, "normalization": None}
    found = vm.phase_cross_correlation(*pair, **options)
    expected = registration.phase_cross_correlation(*pair, **options)
    assert_close(found[0], expected[0])
    assert found[1] == pytest.approx(expected[1], abs=1e-9)
    assert np.exp(1j * found[2]) == pytest.approx(np.exp(1j * expected[2]), abs=1e-9)


def test_registering_spectra_with_a_phase_between_them(device):
    image = blobs((40, 51))
    spectra = fft.fftn(moved(image, (3.3, -8.1))) * np.complex64(2j), fft.fftn(image)
    options = {"space": "fourier", "upsample_factor": 10, "normalization": None}
    shift, error, phase = vm.phase_cross_correlation(*spectra, **options)
    expected = registration.phase_cross_correlation(*map(widened, spectra), **options)
    assert_close(shift, expected[0])
    assert (error**2, phase) == pytest.approx((expected[1] ** 2, expected[2]), abs=1e-5)


@pytest.mark.parametrize("shift", [(20, 25), (-26, 7), (0, 0), (3, -33), (-4, -5)])
def test_shifts_beyond_half_the_shape(device, shift):
    scene = noise((140, 150))
    pair = [scene[50 + y : 90 + y, 50 + x : 100 + x] for y, x in [(0, 0), shift]]
    assert registration.phase_cross_correlation(*pair, disambiguate=True)[0].tolist() == [*shift]
    assert vm.phase_cross_correlation(*pair, disambiguate=True)[0].tolist() == [*shift]
    options = {"space": "fourier", "disambiguate": True, "upsample_factor": 2}
    assert vm.phase_cross_correlation(*map(vm.fftn, pair), **options)[0].tolist() == [*shift]


def test_ties_give_the_least_shift(device):
    flat, image = np.full((12, 13), 5, np.uint8), noise((12, 13))
    options = {"upsample_factor": 10, "disambiguate": True}
    assert vm.phase_cross_correlation(flat, flat, **options)[0].tolist() == [0, 0]
    rolled = np.roll(image, (-4, 5), (0, 1))
    assert vm.phase_cross_correlation(rolled, image, **options)[0].tolist() == [-4, 5]


IMAGE = np.ones((6, 7), np.float32)


@pytest.mark.parametrize(
    ("name", "arguments", "options", "error", "message"),
    [
        ("fftn", [], {"s": [4, 0]}, ValueError, "s holds 0"),
        ("fftn", [], {"s": [4, 4, 4]}, ValueError, "s has 3 values"),
        ("fftn", [], {"s": [2**45]}, MemoryError, ""),
        ("fftn", [], {"axes": [0, -2]}, ValueError, "axis 0 twice"),
        ("ifftn", [], {"norm": "unit"}, ValueError, "one of backward, ortho, forward"),
        ("rfftn", [], {"axes": []}, ValueError, "no axis"),
        ("fftconvolve", [IMAGE[0]], {}, ValueError, "as many axes"),
        ("fftconvolve", [IMAGE.T], {"mode": "valid"}, ValueError, "one must fit in the other"),
        ("fftconvolve", [IMAGE.T], {"axes": 0}, ValueError, "broadcast along axis 1"),
        ("fftconvolve", [IMAGE], {"axes": []}, ValueError, "axes is empty"),
        ("richardson_lucy", [IMAGE[0]], {}, ValueError, r"psf has shape \(7,\)"),
        ("richardson_lucy", [IMAGE[:0]], {}, ValueError, "at least one pixel"),
        ("richardson_lucy", [IMAGE * 0], {}, ValueError, "not all 0"),
        ("richardson_lucy", [IMAGE * np.nan], {}, ValueError, "psf must be finite"),
        ("richardson_lucy", [IMAGE, -1], {}, ValueError, "num_iter is -1"),
        ("wiener", [IMAGE.T, 1], {"mode": "wrap"}, ValueError, "must fit in the image's"),
        ("wiener", [IMAGE * 1j, 1], {}, ValueError, r"must have shape \(6, 4\)"),
        ("wiener", [IMAGE * 1j, 1], {"mode": "reflect"}, ValueError, "mode must be wrap"),
        ("wiener", [IMAGE * 0, 1], {}, ValueError, "psf adds up to 0"),
        ("wiener", [IMAGE, -1], {}, ValueError, "balance is -1"),
        ("wiener", [IMAGE, 1], {"is_real": False, "clip": True}, ValueError, "clip needs"),
        ("phase_cross_correlation", [IMAGE.T], {}, ValueError, "must be equal"),
        (
            "phase_cross_correlation",
            [IMAGE],
            {"upsample_factor": 10**9},
            ValueError,
            "from 1 to 100000",
        ),
    ],
)
def test_errors(device, name, arguments, options, error, message):
    with pytest.raises(error, match=f"^{name}: .*{message}"):
        getattr(vm, name)(IMAGE, *arguments, **options)
