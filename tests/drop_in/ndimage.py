"""Calls of `voxmill.ndimage`."""

from importlib import import_module

import numpy as np
from scipy import ndimage as ndi

from . import _ndimage_interpolation
from ._calls import Call

NAMES = """
binary_closing binary_dilation binary_erosion binary_fill_holes binary_hit_or_miss binary_opening
binary_propagation black_tophat center_of_mass convolve convolve1d correlate correlate1d
distance_transform_bf distance_transform_cdt distance_transform_edt extrema find_objects
fourier_ellipsoid fourier_gaussian fourier_shift fourier_uniform gaussian_filter gaussian_filter1d
gaussian_gradient_magnitude gaussian_laplace generate_binary_structure generic_filter
generic_filter1d generic_gradient_magnitude generic_laplace grey_closing grey_dilation grey_erosion
grey_opening histogram iterate_structure label labeled_comprehension laplace maximum maximum_filter
maximum_filter1d maximum_position mean median median_filter minimum minimum_filter minimum_filter1d
minimum_position morphological_gradient morphological_laplace percentile_filter prewitt rank_filter
sobel standard_deviation sum sum_labels uniform_filter uniform_filter1d value_indices variance
vectorized_filter watershed_ift white_tophat
"""
NAMES += _ndimage_interpolation.NAMES

MASKS = ("uint8",)
INTEGERS = ("int16", "uint16", "uint8")
# SciPy chooses among equal values by an unstable sort.
WITHOUT_TIES = ("float64", "float32")
RAGGED = np.array([[1, 0, 1, 1], [0, 1, 1, 0], [1, 1, 0, 0]], bool)
SLANTED = np.array([[1, 0, 0], [1, 1, 1], [0, 0, 1]], bool)


def weights(s):
    return s.made(lambda _: np.random.default_rng(0).dirichlet(np.ones(25)).reshape(5, 5))


def taps(s):
    return s.made(lambda _: np.random.default_rng(0).dirichlet(np.ones(9)))


def disk(s):
    return s.made(lambda _: np.hypot(*np.ogrid[-3:4, -3:4]) <= 3)


def ids(s):
    return s.made(lambda host: np.arange(1, host.labels.max() + 1))


def spectrum(s):
    return s.made(lambda host: np.fft.fft2(host.image))


def terraces(s):
    """Flat areas, where a truncated sum shows its last bit."""
    return s.made(lambda host: (host.labels * 37 % 128).astype(host.dtype))


def seeds(s):
    return s.made(lambda host: ndi.binary_erosion(host.mask, iterations=3))


def framed(s):
    """Markers within a frame of one more, since SciPy floods from a row's end into the next."""
    return s.made(lambda host: np.pad(host.labels[1:-1, 1:-1], 1, constant_values=999))


def sobel_beside(function):
    """That of the function's own library."""
    return import_module(function.__module__.split("._")[0]).sobel


def differences(line, result):
    result[:] = line[2:] - line[:-2]


def each(names, run, **options):
    return [Call(name, run, **options) for name in names.split()]


GREY = """grey_erosion grey_dilation grey_opening grey_closing white_tophat black_tophat
morphological_gradient morphological_laplace"""
BINARY = "binary_erosion binary_dilation binary_opening binary_closing"
GAUSSIAN = "gaussian_filter gaussian_filter1d gaussian_laplace gaussian_gradient_magnitude"
FOURIER = "fourier_gaussian fourier_uniform fourier_ellipsoid fourier_shift"
STATISTICS = "sum sum_labels mean variance standard_deviation minimum maximum median center_of_mass"
POSITIONS = "minimum_position maximum_position extrema"

CALLS = [
    *_ndimage_interpolation.CALLS,
    *each("correlate convolve", lambda f, s: f(s.image, weights(s))),
    *each("correlate1d convolve1d", lambda f, s: f(s.image, taps(s))),
    *each(GAUSSIAN, lambda f, s: f(s.image, 2)),
    *each("uniform_filter uniform_filter1d", lambda f, s: f(s.image, 9)),
    *each("sobel prewitt laplace", lambda f, s: f(s.image)),
    *each("generic_laplace generic_gradient_magnitude", lambda f, s: f(s.image, sobel_beside(f))),
    Call(
        "convolve",
        lambda f, s: f(terraces(s), np.full((4, 3), 1 / 12), None, "wrap", origin=1),
        dtypes=INTEGERS,
    ),
    Call("correlate", lambda f, s: f(s.volume, RAGGED, np.float64, "constant", 3, axes=(0, 2))),
    Call("correlate", lambda f, s: f(spectrum(s), RAGGED * (1 - 2j), mode="constant", cval=1j)),
    Call(
        "correlate1d",
        lambda f, s: f(terraces(s), [0.1, 0.2, 0.4, 0.2, 0.1], 0, origin=-1),
        dtypes=INTEGERS,
    ),
    Call(
        "gaussian_filter", lambda f, s: f(terraces(s), (0.5, 0.8), mode="mirror"), dtypes=INTEGERS
    ),
    Call("gaussian_filter", lambda f, s: f(s.rgb, (2, 1, 0), (0, 2, 0), np.int16), dtypes=INTEGERS),
    Call("gaussian_filter", lambda f, s: f(s.volume.reshape(3, 3, 14, 17), 1), dtypes=INTEGERS),
    Call("uniform_filter", lambda f, s: f(terraces(s), (7, 6), origin=(2, -3)), dtypes=INTEGERS),
    *each(
        "minimum_filter maximum_filter minimum_filter1d maximum_filter1d",
        lambda f, s: f(s.image, 9),
    ),
    Call("median_filter", lambda f, s: f(s.image, 5)),
    Call("rank_filter", lambda f, s: f(s.image, -7, 5)),
    Call("percentile_filter", lambda f, s: f(s.image, 30, 5)),
    Call("minimum_filter", lambda f, s: f(s.volume, footprint=RAGGED, origin=(1, -2), axes=(0, 2))),
    *each(GREY, lambda f, s: f(s.image, footprint=disk(s))),
    Call("grey_dilation", lambda f, s: f(terraces(s), structure=RAGGED * 3, origin=(0, 1))),
    *each(BINARY, lambda f, s: f(s.mask, disk(s)), dtypes=MASKS),
    *each(
        BINARY,
        lambda f, s: f(s.mask, RAGGED, 2, mask=terraces(s), border_value=1, origin=-1),
        dtypes=MASKS,
    ),
    Call(
        "binary_erosion",
        lambda f, s: f(s.mask, [[0, 1], [1, 1]], 0, terraces(s) > 40),
        dtypes=MASKS,
    ),
    Call("binary_propagation", lambda f, s: f(seeds(s), mask=s.mask), dtypes=MASKS),
    Call(
        "binary_propagation",
        lambda f, s: f(seeds(s), RAGGED, s.mask, None, 1, (0, -1)),
        dtypes=MASKS,
    ),
    *each("binary_fill_holes binary_hit_or_miss", lambda f, s: f(s.mask), dtypes=MASKS),
    Call(
        "binary_hit_or_miss",
        lambda f, s: f(s.mask, [[0, 0], [1, 1]], origin1=(0, -1)),
        dtypes=MASKS,
    ),
    Call("generate_binary_structure", lambda f, s: f(3, 2), dtypes=MASKS, side=None),
    Call("iterate_structure", lambda f, s: f(RAGGED, 3, 1), dtypes=MASKS, side=None),
    *each("distance_transform_edt distance_transform_cdt", lambda f, s: f(s.mask), dtypes=MASKS),
    Call("distance_transform_bf", lambda f, s: f(s.mask), dtypes=MASKS, side=256),
    Call("distance_transform_edt", lambda f, s: f(s.mask3d, (2, 1, 0.5), True, True), dtypes=MASKS),
    Call("distance_transform_cdt", lambda f, s: f(~s.mask3d, "taxicab"), dtypes=MASKS),
    Call("distance_transform_cdt", lambda f, s: f(s.mask, return_indices=True), dtypes=MASKS),
    Call("distance_transform_edt", lambda f, s: f(s.labels >= 0), dtypes=MASKS),
    Call("distance_transform_cdt", lambda f, s: f(~s.mask, SLANTED), dtypes=MASKS),
    Call(
        "distance_transform_cdt",
        lambda f, s: f(~s.mask3d, "taxicab", True, True),
        dtypes=MASKS,
    ),
    Call("distance_transform_bf", lambda f, s: f(s.mask, return_indices=True), dtypes=MASKS),
    Call(
        "distance_transform_bf",
        lambda f, s: f(~s.mask, "chessboard", None, True, True),
        dtypes=MASKS,
    ),
    *each(FOURIER, lambda f, s: f(spectrum(s), 3.3)),
    Call("fourier_ellipsoid", lambda f, s: f(s.volume, (2, 5, 9), 26, 1)),
    Call("fourier_ellipsoid", lambda f, s: f(s.image, (70, 30))),
    Call("label", lambda f, s: f(s.mask), dtypes=MASKS),
    Call("label", lambda f, s: f(s.image % 3, SLANTED, np.uint16), dtypes=MASKS),
    Call("find_objects", lambda f, s: f(s.labels), dtypes=MASKS),
    Call("find_objects", lambda f, s: f((2 * s.labels3d).reshape(3, 3, 14, 17), 9), dtypes=MASKS),
    Call("value_indices", lambda f, s: f(s.labels, ignore_value=0), dtypes=MASKS),
    Call("watershed_ift", lambda f, s: f(s.image, framed(s)), dtypes=INTEGERS[1:], side=1024),
    Call("watershed_ift", lambda f, s: f(terraces(s), framed(s), np.ones((3, 3))), dtypes=MASKS),
    *each(STATISTICS, lambda f, s: f(s.image, s.labels, ids(s))),
    *each(POSITIONS, lambda f, s: f(s.image, s.labels, ids(s)), dtypes=WITHOUT_TIES),
    *each(f"{STATISTICS} {POSITIONS}", lambda f, s: f(s.image, s.labels, 2)),
    *each("sum mean minimum center_of_mass", lambda f, s: f(s.volume, s.labels3d, [1, 0, 99, 1])),
    Call(
        "extrema", lambda f, s: f(s.put(2**62 + np.arange(4)), [2, 1, 1, 2], [1, 2]), dtypes=MASKS
    ),
    *each("sum variance median extrema", lambda f, s: f(s.image)),
    Call(
        "histogram",
        lambda f, s: f(s.image, 0, 1 if s.dtype.kind == "f" else 200, 8, s.labels, ids(s)),
    ),
    Call("histogram", lambda f, s: f(s.image, 90, 150, 6, s.labels, [0, 99, 2])),
    Call("generic_filter", lambda f, s: f(s.image, np.ptp, 2), side=None),
    Call("generic_filter1d", lambda f, s: f(s.image, differences, 3), side=None),
    Call("vectorized_filter", lambda f, s: f(s.image, np.ptp, size=3), side=None),
    Call(
        "labeled_comprehension",
        lambda f, s: f(s.image, s.labels, [1, 2], np.ptp, float, 0),
        side=None,
    ),
]
