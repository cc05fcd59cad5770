"""Growing, shrinking and outlining labels."""

import numpy as np
from scipy import ndimage, spatial
from skimage import segmentation

from support import INTEGERS, blobs

from . import Comparison

DTYPES = ["uint32", "bool", *(it for it in INTEGERS if it != "uint32")]


def objects(shape, dtype, seed):
    """Objects that touch, with ids at the top of the type, where floats cannot tell them apart."""
    mask = blobs(shape, 3, seed) > 130
    if dtype == "bool":
        return mask
    parts = (blobs(shape, 4, seed + 1) > 130) + 2 * (blobs(shape, 4, seed + 2) > 130)
    return (np.iinfo(dtype).max - 1 - parts.astype(dtype)) * mask


def on_small_ids(oracle):
    """SciPy's filters round large ids. The background gets the least, as scikit-image assumes."""

    def call(image, background=0, **options):
        ids = np.unique(image, return_inverse=True)[1].reshape(image.shape) + 1
        return oracle(np.where(image == background, 0, ids).astype(np.int32), **options)

    return call


def expanded(image, distance=1, spacing=1):
    """scikit-image's, in which the first in raster order wins each tie."""
    if not image.any():
        return image
    result = segmentation.expand_labels(image, distance, spacing)
    sources, grown = np.argwhere(image) * spacing, (result != 0) & (image == 0)
    tree, targets = spatial.KDTree(sources), np.argwhere(grown) * spacing
    nearest = tree.query_ball_point(targets, tree.query(targets)[0] * (1 + 1e-9))
    is_tied = np.array([len(it) > 1 for it in nearest], bool)
    firsts = image[image != 0][np.array([min(it) for it in nearest], int)]
    result[grown] = np.where(is_tied, firsts, result[grown])
    return result


def within(mask, distance, spacing):
    return mask.any() and ndimage.distance_transform_edt(~mask, spacing) <= distance


def eroded(image, distance=1, spacing=1):
    result = np.zeros_like(image)
    for label in np.unique(image):
        result[(image == label) & ~np.asarray(within(image != label, distance, spacing))] = label
    return result


def smoothed(image, distance=1, spacing=1):
    result, cores = np.zeros_like(image), eroded(image, distance, spacing)
    for label in np.unique(cores[cores != 0]):
        result[within(cores == label, distance, spacing)] = label
    return result


DISTANCES = [
    {"distance": 2},
    {},
    {"distance": 0},
    {"distance": 2**0.5},
    {"distance": 4.5},
    lambda image: {"distance": 2.5, "spacing": (2, 0.5, 0.75)[: image.ndim]},
]
COMPARISONS = [
    Comparison(
        "expand_labels", expanded, [*DISTANCES, {"distance": 1e9}], image=objects, dtypes=DTYPES
    ),
    Comparison("erode_labels", eroded, DISTANCES, image=objects, dtypes=DTYPES),
    Comparison("smooth_labels", smoothed, DISTANCES, image=objects, dtypes=DTYPES),
    Comparison(
        "find_boundaries",
        on_small_ids(segmentation.find_boundaries),
        [
            {"mode": "outer"},
            {},
            {"mode": "inner"},
            {"mode": "subpixel"},
            lambda image: {"connectivity": image.ndim},
            lambda image: {"mode": "inner", "background": 2**32 - 2},
            lambda image: {"mode": "outer", "connectivity": image.ndim, "background": 2**32 - 3},
        ],
        image=objects,
        dtypes=DTYPES,
        shapes=((301,), (37, 83), (7, 12, 19)),
        empty=lambda image, **options: image.astype(bool),
    ),
    Comparison(
        "clear_border",
        segmentation.clear_border,
        [
            {},
            {"bgval": 7},
            lambda image: {"buffer_size": 2} if min(image.shape) > 2 else None,
            lambda image: {"mask": blobs(image.shape, 1, 9) < 1800},
            lambda image: {"mask": image != image.max(initial=0), "bgval": 2**32 - 1},
        ],
        image=objects,
        dtypes=DTYPES,
        empty=lambda image: image,
    ),
]
