"""Reconstruction, peaks and pits."""

import numpy as np
from scipy import ndimage
from skimage import morphology

from support import noise

from . import Comparison


def terraces(shape, dtype, seed):
    """A rough surface with plateaus, which every type can hold."""
    field = ndimage.gaussian_filter(noise(shape, seed=seed), 1, mode="wrap")
    field = np.clip(np.round(field / (field.std() or 1) * 4), -9, 9)
    kind = np.dtype(dtype).kind
    return (field > 0 if kind == "b" else field + 9 * (kind == "u")).astype(dtype)


def ranked(*images):
    """The images as ranks from 1, with 0 for NaN, and each rank's value. scikit-image computes in
    floats, which would round large integers."""
    values = np.unique(images)
    values = np.concatenate([values[-1:], values[values == values]])
    ranks = [np.where(it == it, np.searchsorted(values[1:], it) + 1, 0) for it in images]
    return *ranks, values


def reconstruction(seed, mask, method="dilation", footprint=None, offset=None):
    if offset is not None:
        # scikit-image takes an offset only in 1D.
        padding = [
            (length - 1 - at, at) for length, at in zip(footprint.shape, offset, strict=True)
        ]
        footprint = np.pad(footprint, padding)
    is_wall = (seed != seed) | (mask != mask)
    seed, mask, values = ranked(seed, mask)
    seed[is_wall] = mask[is_wall] = 0 if method == "dilation" else len(values)
    ranks = morphology.reconstruction(seed, mask, method, footprint).astype(int)
    return values[np.where(is_wall, 0, ranks)]


def seed_and_mask(choose):
    """Seeds that meet the mask at a few pixels, and are far from it at most."""

    def arguments(image):
        others = [np.roll(image, shift) for shift in (11, 37, 101)]
        return choose.reduce([image, *others]), image

    return arguments


def high_peaks(sign):
    """In Python's integers where float64 would round, and with NaN as a deep wall."""

    def oracle(image, h, footprint=None):
        is_float = image.dtype.kind == "f"
        heights = sign * (image.astype(float) if is_float else image.astype(object))
        if is_float:
            heights = np.nan_to_num(heights, nan=-1e5, posinf=1e4, neginf=-1e4)
        elif heights.max() - heights.min() > 1e6:
            heights = np.clip(heights - heights.flat[1], -1000, 1000)
        heights = heights.astype(float if is_float else int)
        if sign < 0:
            return morphology.h_minima(-heights, h, footprint)
        return morphology.h_maxima(heights, h, footprint)

    return oracle


def plateau_peaks(oracle, nan_rank):
    def on_ranks(image, **options):
        ranks, _ = ranked(image)
        return oracle(np.where(ranks, ranks, nan_rank), **options)

    return on_ranks


def cross(image):
    return ndimage.generate_binary_structure(image.ndim, 1)


def wide(image):
    return np.ones((3, 1, 5)[-image.ndim :], bool)


def lopsided(image):
    footprint = np.zeros((3, 3, 5)[-image.ndim :], bool)
    footprint.flat[[0, footprint.size // 2 + 1, footprint.size // 3]] = True
    return footprint


def reconstructions(method):
    return [
        {"method": method},
        lambda image: {"method": method, "footprint": cross(image)},
        lambda image: {"method": method, "footprint": wide(image)},
        lambda image: {"method": method, "footprint": lopsided(image)},
        lambda image: {
            "method": method,
            "footprint": np.ones((2, 3, 4)[-image.ndim :], bool),
            "offset": (1, 0, 2)[-image.ndim :],
        },
    ]


HEIGHTS = [
    {"h": 1},
    {"h": 2.5},
    {"h": 1000},
    lambda image: {"h": 4, "footprint": cross(image)},
    lambda image: {"h": 2, "footprint": np.ones((3, 3, 5)[-image.ndim :], bool)},
]
NEIGHBOURHOODS = [
    {},
    {"connectivity": 1},
    {"allow_borders": False},
    {"indices": True},
    lambda image: {"connectivity": 2, "allow_borders": False} if image.ndim > 1 else None,
    lambda image: {"footprint": cross(image)},
    lambda image: {"footprint": np.eye(3, dtype=bool)} if image.ndim == 2 else None,
]

COMPARISONS = [
    *(
        Comparison(
            "reconstruction",
            reconstruction,
            reconstructions(method),
            image=terraces,
            arguments=seed_and_mask(choose),
            empty=lambda seed, mask, method: mask,
        )
        for method, choose in [("dilation", np.minimum), ("erosion", np.maximum)]
    ),
    *(
        Comparison(
            name,
            high_peaks(sign),
            HEIGHTS,
            image=terraces,
            empty=lambda image, h: image.astype(np.uint8),
        )
        for name, sign in [("h_maxima", 1), ("h_minima", -1)]
    ),
    *(
        Comparison(
            name,
            plateau_peaks(getattr(morphology, name), nan_rank),
            NEIGHBOURHOODS,
            image=terraces,
            empty=lambda image: image.astype(bool),
        )
        for name, nan_rank in [("local_maxima", 0), ("local_minima", 2**31)]
    ),
]
