"""Fourier transforms, and the convolution, deconvolution and registration that use them."""

import numpy as np
from scipy import ndimage, signal
from skimage import registration, restoration

from support import DTYPES, assert_close, noise

from . import Comparison

REAL = ["float32", *(it for it in DTYPES if it != "float32")]
ANY = [*REAL, "complex64"]


def widened(array):
    return array.astype(np.result_type(array, np.float64))


def close_spectra(actual, expected, image):
    """Real or complex as the oracle's is. What is not finite may be so in any way."""
    is_double = image.dtype in (np.float64, np.complex128)
    assert actual.dtype == {"f": "fd", "c": "FD"}[expected.dtype.kind][is_double]
    actual, expected = (np.where(np.isfinite(it), it, np.nan) for it in (actual.numpy(), expected))
    assert_close(actual, expected, np.abs(widened(image)))


def transform(name, dtypes):
    def oracle(a, s=None, axes=None, norm=None):
        if s is not None and axes is None:
            axes = range(-len(s), 0)
        return getattr(np.fft, name)(widened(a), s, axes, norm)

    def if_possible(**options):
        """One frequency leaves no points for the default size of a real inverse."""
        last = options.get("axes", [-1])[-1]
        return lambda image: options if name != "irfftn" or image.shape[last] != 1 else None

    options = [
        if_possible(),
        if_possible(norm="ortho", axes=[0]),
        lambda image: {"s": [2 * n + 1 for n in image.shape], "norm": "forward"},
        lambda image: {"s": [(n + 1) // 2 for n in image.shape], "norm": "backward"},
        lambda image: {"s": [-1, 48], "axes": (-1, 0)} if image.ndim > 1 else None,
        {"s": [60]},
    ]
    return Comparison(name, oracle, options, close_spectra, dtypes=dtypes, empty=ValueError)


def shift(name):
    return Comparison(name, getattr(np.fft, name), [{}, {"axes": -1}], dtypes=ANY)


def convolved(in1, in2, **options):
    result = signal.fftconvolve(widened(in1), widened(in2), **options)
    # SciPy's empty result is always real.
    return result.astype(np.result_type(widened(in1), in2))


def nan_in_overlaps(in1, in2):
    pairs = convolved(np.ones(in1.shape), np.ones(in2.shape))
    is_spoiled = convolved(np.isfinite(in1), np.isfinite(in2)) < pairs - 0.5
    finite = (np.where(np.isfinite(it), it, 0) for it in (in1, in2))
    return np.where(is_spoiled, np.nan, convolved(*finite))


def with_kernel(image):
    shape = [min(max(n, 1), size) for n, size in zip(image.shape, (4, 7, 6), strict=False)]
    return image, noise(shape, "float32", 7) / 100


def with_own_flip(image):
    return image, np.flip(image) / np.float32(100)


def convolution(arguments, dtypes, *options):
    options = [{}, {"mode": "same"}, {"mode": "valid"}, *options]
    return Comparison(
        "fftconvolve",
        convolved,
        options,
        close_spectra,
        arguments=arguments,
        dtypes=dtypes,
        non_finite=nan_in_overlaps,
    )


def counts(shape, dtype, seed):
    """Noise with no negative values."""
    image = noise(shape, dtype, seed)
    return np.abs(image) if image.dtype.kind == "f" else np.maximum(image, image.dtype.type(0))


def bell(shape, skew=0.0):
    """Off its centre, so that a mirror image differs. It is separable only without `skew`."""
    places = np.meshgrid(*(np.linspace(-1.5, 2, n) for n in shape), indexing="ij")
    values = np.exp(-sum(it**2 for it in places) - skew * sum(places) ** 2)
    return values / values.sum()


def lucy_by_sums(image, psf, rounds, mode="constant"):
    """Without transforms, whose rounding scikit-image divides by where the image is dark."""
    estimate = np.full(image.shape, image.max() / 2)
    for _ in range(rounds):
        blurred = ndimage.convolve(estimate, psf, mode=mode) + (1e-12 * image.max() or 1)
        estimate *= ndimage.correlate(image / blurred, psf, mode=mode)
    return estimate


def lucy(image, psf, num_iter=50, clip=False, filter_epsilon=None, mode="constant"):
    """scikit-image's constants assume values of up to 1, and negative ones make it diverge."""
    if image.size == 0:
        return image
    image = widened(image).clip(0)
    peak = np.abs(widened(image)).max() or 1
    least = filter_epsilon and filter_epsilon / peak
    result = peak * restoration.richardson_lucy(widened(image) / peak, psf, num_iter, False, least)
    return result.clip(-1, 1) if clip else result


def richardson_lucy(shapes, skew, dtypes):
    return Comparison(
        "richardson_lucy",
        lucy,
        [
            {"num_iter": 4, "mode": "constant"},
            {"num_iter": 1, "clip": True, "mode": "constant"},
            {"num_iter": 2, "filter_epsilon": 30, "mode": "constant"},
        ],
        close_spectra,
        counts,
        lambda image: (image, bell(shapes[image.ndim - 1], skew).astype(np.float32)),
        dtypes,
        non_finite=ValueError,
    )


def wiener_hunt(image, psf, balance, reg=None, is_real=True, clip=False, mode="wrap"):
    """scikit-image's Laplacian needs three pixels a side. Repeating the image changes nothing."""
    if image.size == 0:
        return image
    tiled = np.tile(widened(image), [3 if n < 3 else 1 for n in image.shape])
    reg = None if reg is None else widened(reg)
    result = restoration.wiener(tiled, widened(psf), balance, reg, is_real, clip)
    return result[tuple(map(slice, image.shape))]


def close_or_documented(actual, expected, image):
    """Without float64, the filter's own spectra are rounded, and its gain magnifies that."""
    if actual.device.has_float64:
        return close_spectra(actual, expected, image)
    finite = np.nan_to_num(np.abs([widened(image), expected]), posinf=0)
    close_spectra(actual, expected, 10 * finite.astype(np.float32))


def with_psf(image):
    return image, bell(np.minimum(image.shape, (4, 7, 6)[: image.ndim]), 0.3).astype(np.float32)


def symmetric(image):
    """scikit-image drops the imaginary part of a regulariser's spectrum, and this has none."""
    values = noise([3 if n > 2 else 1 for n in image.shape], "float32", 4) / 100
    return values + np.flip(values)


def with_moved_copy(image):
    moved = np.roll(image, (3, -5, 7)[: image.ndim], range(image.ndim))
    return image, np.where(noise(image.shape, "uint8", 9) < 230, moved, np.roll(moved, 1, -1))


def registered(*images, **options):
    return registration.phase_cross_correlation(*map(widened, images), **options)


def same_registration(actual, expected, image):
    if np.ndim(expected):
        assert actual.dtype == (np.float64 if image.dtype == np.float64 else np.float32)
        return assert_close(actual, expected)
    # The error is the root of a difference, and the phase matters up to whole turns.
    assert (
        min(abs(actual**2 - expected**2), abs(np.exp(1j * actual) - np.exp(1j * expected))) < 1e-5
    )


COMPARISONS = [
    transform("fftn", ANY),
    transform("ifftn", ["complex64", *REAL]),
    transform("rfftn", REAL),
    transform("irfftn", ["complex64", *REAL]),
    shift("fftshift"),
    shift("ifftshift"),
    convolution(with_kernel, ANY),
    convolution(with_own_flip, ["complex64"], {"axes": 0}, {"axes": [-1], "mode": "same"}),
    # Separable, small, and through transforms.
    richardson_lucy([(9,), (5, 8), (3, 4, 7)], 0, REAL),
    richardson_lucy([(4,), (4, 5), (3, 2, 3)], 0.3, ["float32", "float64"]),
    richardson_lucy([(401,), (21, 24), (9, 10, 11)], 0.3, ["float32", "float64"]),
    Comparison(
        "wiener",
        wiener_hunt,
        [
            {"balance": 0.1, "mode": "wrap"},
            {"balance": 2, "clip": True, "mode": "wrap"},
            {"balance": 0.01, "is_real": False, "mode": "wrap"},
            lambda image: {"balance": 0.5, "reg": symmetric(image), "mode": "wrap"},
        ],
        close_or_documented,
        arguments=with_psf,
    ),
    Comparison(
        "phase_cross_correlation",
        registered,
        [
            {},
            {"normalization": None},
            lambda image: {"upsample_factor": 20} if min(image.shape) > 2 else None,
            {"upsample_factor": 3, "normalization": None},
        ],
        same_registration,
        arguments=with_moved_copy,
        dtypes=ANY,
        non_finite=ValueError,
        empty=ValueError,
    ),
]
