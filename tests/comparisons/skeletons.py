"""Skeletons. scikit-image's lie on other pixels, and in 3D it erases some objects. So ours are
judged by their topology, their thinness and their distance from its skeletons."""

import functools

import numpy as np
from scipy import ndimage
from skimage import measure, morphology

from support import DTYPES, blobs

from . import Comparison


def topology(mask):
    """Objects, parts of the background, and the Euler number, which then gives the tunnels."""
    mask = np.pad(np.atleast_2d(mask), 1)
    objects = ndimage.label(mask, np.ones((3,) * mask.ndim))[1]
    return objects, ndimage.label(~mask)[1], measure.euler_number(mask, mask.ndim)


@functools.cache
def is_spare(cube):
    """Whether a cube's middle is simple (Bertrand and Malandain, 1994) and ends no line."""
    around = np.frombuffer(cube, bool).reshape(3, 3, 3).copy()
    around[1, 1, 1] = False
    steps = np.abs(np.indices(around.shape) - 1).sum(axis=0)
    gaps = ndimage.label(~around & (steps > 0) & (steps < 3))[0]
    objects = ndimage.label(around, np.ones(around.shape))[1]
    return around.sum() > 1 and objects == 1 and len(set(gaps[steps == 1]) - {0}) == 1


def assert_is_skeleton(skeleton, mask):
    assert (skeleton.dtype, skeleton.shape) == (bool, mask.shape)
    assert not (skeleton & ~mask).any()
    assert topology(skeleton) == topology(mask)
    volume = skeleton.reshape((1,) * (3 - mask.ndim) + mask.shape)
    cubes = np.lib.stride_tricks.sliding_window_view(np.pad(volume, 1), (3, 3, 3))[volume]
    assert not any(is_spare(cube.tobytes()) for cube in cubes)


def reference(image, **options):
    return morphology.skeletonize(np.atleast_2d(image != 0), **options).reshape(image.shape)


def check(actual, expected, image):
    skeleton, mask = actual.numpy(), image != 0
    if not mask.size:
        assert (skeleton.dtype, skeleton.shape) == (bool, mask.shape)
        return
    assert_is_skeleton(skeleton, mask)
    objects = measure.label(mask)
    survives = np.isin(objects, objects[expected])
    # A short skeleton's mean says little.
    if expected.sum() >= 50:
        assert ndimage.distance_transform_edt(~skeleton)[expected].mean() < 1
        assert ndimage.distance_transform_edt(~expected)[skeleton & survives].mean() < 1


COMPARISONS = [
    Comparison(
        "skeletonize",
        reference,
        [{}, {"method": "lee"}, lambda image: {"method": "zhang"} if image.ndim < 3 else None],
        check,
        lambda shape, dtype, seed: (blobs(shape, 2.5, seed) > 200).astype(dtype),
        dtypes=DTYPES,
        shapes=[(301,), (97, 183), (31, 39, 77)],
        empty=lambda image: image,
    ),
]
