"""Regions that grow or settle: flooding, level sets, random walks and superpixels."""

import numpy as np
from scipy import ndimage as ndi
from skimage import segmentation
from skimage.segmentation import morphsnakes

from . import Comparison

NUMBERS = ("float32", "uint8", "int16", "uint16", "float64")
SHAPES = ((41,), (23, 37), (6, 11, 13))


def smooth(shape, dtype, seed):
    noise = ndi.gaussian_filter(np.random.default_rng(seed).random(shape), 1.5, mode="wrap")
    return ((noise - noise.min()) / (np.ptp(noise) or 1) * 100).astype(dtype)


def nearly_same(actual, expected, image):
    """For labels that come from floats."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert np.sum(actual.numpy() != expected) <= 0.001 * expected.size + 1


def scaled(image):
    finite = image[np.isfinite(image)].astype(float)
    low, span = (finite.min(), np.ptp(finite) or 1) if finite.size else (0, 1)
    return np.where(np.isfinite(image), (image.astype(float) - low) / span, 0)


def flood(image, point, tolerance=0, connectivity=None):
    value, seed = float(image[point]), np.zeros(image.shape, bool)
    seed[point] = True
    near = (image >= value - tolerance) & (image <= value + tolerance)
    steps = ndi.generate_binary_structure(image.ndim, connectivity or image.ndim)
    return ndi.binary_propagation(seed, steps, near)


def flood_fill(image, point, value, **options):
    return np.where(flood(image, point, **options), image.dtype.type(value), image)


def chan_vese(image, **options):
    if image.size == 0:
        return image.astype(bool)
    # The signs of the checkerboard's zeros depend on the type.
    dtype = np.float64 if image.dtype == np.float64 else np.float32
    return segmentation.chan_vese(scaled(image).astype(dtype), **options)


def snake(name):
    def oracle(image, rounds, start, **options):
        if min(image.shape) < 2:
            # A repeated row has no gradient across it either, and nothing here is smoothed.
            twice = [
                np.pad(it, [(0, side == 1) for side in it.shape], "edge") for it in (image, start)
            ]
            if image.size == 0:
                return start
            return oracle(twice[0], rounds, twice[1], **options)[tuple(map(slice, image.shape))]
        options = {"smoothing": 2} | options
        return getattr(morphsnakes, name)(image.astype(float), rounds, start, **options) > 0

    return oracle


def wide(**options):
    """Options for images that the original can take the gradient of."""
    return lambda image: options if min(image.shape, default=0) != 1 else {"smoothing": 0}


def seeds(image):
    labels = np.zeros(image.shape, np.int16)
    labels.flat[::7], labels.flat[3::11] = 9, 4
    return labels


def random_walker(image, labels, beta=130, tol=None, spacing=None):
    if labels.all() or image.size == 0:
        return labels.astype(np.uint32)
    spacing = spacing and np.divide(spacing, min(spacing))
    found = segmentation.random_walker(scaled(image), labels, beta, "bf", spacing=spacing)
    return np.unique(labels)[found].astype(np.uint32).reshape(labels.shape)


def slic(image, compactness=10, **options):
    if image.size == 0:
        return image.astype(np.uint32)
    plane = np.atleast_2d(scaled(image))
    found = segmentation.slic(plane, compactness=compactness / 100, channel_axis=None, **options)
    return found.reshape(image.shape).astype(np.uint32)


def watershed(image, markers, **options):
    inside = ~np.isnan(image)
    if image.size == 0:
        return markers.astype(np.uint32)
    return segmentation.watershed(image, markers, mask=inside, **options).astype(np.uint32)


COMPARISONS = [
    Comparison(
        "flood",
        flood,
        [{"tolerance": 25}, {}, {"tolerance": 9.5, "connectivity": 1}],
        image=smooth,
        arguments=lambda image: (image, (-1,) * image.ndim),
        dtypes=NUMBERS,
        empty=IndexError,
    ),
    Comparison(
        "flood_fill",
        flood_fill,
        [{"tolerance": 25}],
        image=smooth,
        arguments=lambda image: (image, (0,) * image.ndim, 3),
        dtypes=NUMBERS,
        empty=IndexError,
    ),
    Comparison(
        "chan_vese",
        chan_vese,
        [{"max_num_iter": 4}, {"mu": 0.05, "lambda1": 2, "tol": 0.1, "dt": 1}],
        nearly_same,
        smooth,
        dtypes=NUMBERS,
        ndims=(2,),
        shapes=SHAPES,
    ),
    Comparison(
        "morphological_chan_vese",
        snake("morphological_chan_vese"),
        [wide(smoothing=2), wide(smoothing=0, lambda2=2)],
        nearly_same,
        smooth,
        lambda image: (image, 3, smooth(image.shape, "uint8", 9) > 50 if image.size else image > 0),
        NUMBERS,
        (2, 3),
        SHAPES,
    ),
    Comparison(
        "morphological_geodesic_active_contour",
        snake("morphological_geodesic_active_contour"),
        [wide(smoothing=2, balloon=1, threshold=40), wide(smoothing=0, balloon=-2)],
        nearly_same,
        smooth,
        lambda image: (image, 3, smooth(image.shape, "uint8", 9) > 50 if image.size else image > 0),
        NUMBERS,
        (2, 3),
        SHAPES,
    ),
    Comparison(
        "random_walker",
        random_walker,
        [
            {"beta": 20, "tol": 1e-6},
            lambda it: {"beta": 5, "tol": 1e-6, "spacing": [4, 2, 2][: it.ndim]},
        ],
        nearly_same,
        smooth,
        lambda image: (image, seeds(image)),
        NUMBERS,
        (2, 3),
        SHAPES,
        non_finite=ValueError,
    ),
    Comparison(
        "slic",
        slic,
        [{"n_segments": 9}, {"n_segments": 4, "compactness": 30, "max_num_iter": 2}],
        nearly_same,
        smooth,
        dtypes=NUMBERS,
        shapes=SHAPES,
        is_sequential=True,
    ),
    Comparison(
        "watershed",
        watershed,
        [{"compactness": 0.5}, {"watershed_line": True}],
        image=smooth,
        arguments=lambda image: (image, seeds(image)),
        dtypes=NUMBERS,
        is_sequential=True,
    ),
]
