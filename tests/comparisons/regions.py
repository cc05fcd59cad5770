"""Removing and filling regions."""

import numpy as np
from scipy import ndimage
from skimage import measure, morphology

from support import DTYPES, INTEGERS, blobs, noise

from . import Comparison


def serpentine(shape):
    mask = np.zeros(shape, bool)
    mask[::2] = mask[1::4, -1] = mask[3::4, 0] = True
    return mask


def speckled(shape, dtype, seed):
    """Blobs with holes, among specks."""
    is_flipped = noise(shape, seed=seed) > 110
    return ((blobs(shape, 2, seed) > 150) ^ is_flipped).astype(dtype)


def labelled(shape, dtype, seed):
    """Labels of many sizes, some of them in several parts."""
    return (measure.label(speckled(shape, bool, seed), connectivity=1) % 120).astype(dtype)


def without_small_labels(labels, max_size):
    """scikit-image needs memory for every id up to the largest, so they are numbered first."""
    ids = np.unique(np.append(labels, labels.dtype.type(0)))
    return ids[morphology.remove_small_objects(np.searchsorted(ids, labels), max_size=max_size)]


def structured(connectivity):
    return lambda image: {"structure": ndimage.generate_binary_structure(image.ndim, connectivity)}


SIZES = [
    {},
    {"max_size": 0},
    {"max_size": 1},
    {"max_size": 2**40},
    lambda image: {"max_size": 5, "connectivity": image.ndim},
    lambda image: {"max_size": 3, "connectivity": 2} if image.ndim == 3 else None,
]

COMPARISONS = [
    Comparison(
        "binary_fill_holes",
        ndimage.binary_fill_holes,
        [
            {},
            structured(2),
            structured(3),
            {"axes": [0]},
            {"axes": [-1]},
            lambda image: {"axes": [1, 2]} if image.ndim == 3 else None,
            lambda image: (
                {"axes": [0, 2], "structure": np.ones((3, 3), bool)} if image.ndim > 2 else None
            ),
            lambda image: {"structure": np.ones((3, 1, 5)[-image.ndim :], bool)},
            lambda image: {"structure": np.ones((2,) * image.ndim, bool)},
            lambda image: (
                {"axes": [-1, 0], "structure": np.ones((5, 3), bool), "origin": [1, 0]}
                if image.ndim == 3
                else None
            ),
            lambda image: {"origin": [1, 0, -1][: image.ndim]},
        ],
        image=speckled,
        dtypes=DTYPES,
    ),
    Comparison(
        "remove_small_objects",
        morphology.remove_small_objects,
        SIZES,
        image=speckled,
        dtypes=["bool"],
        empty=lambda image: image,
    ),
    Comparison(
        "remove_small_objects",
        without_small_labels,
        [{"max_size": 4}, {"max_size": 30}],
        image=labelled,
        arguments=lambda image: (np.maximum(image, 0),),
        dtypes=["uint32", *(it for it in INTEGERS if it != "uint32")],
        empty=lambda image, max_size: image,
    ),
    Comparison(
        "remove_small_holes",
        morphology.remove_small_holes,
        SIZES,
        image=speckled,
        dtypes=["bool", *INTEGERS],
        empty=lambda image: image,
    ),
]
