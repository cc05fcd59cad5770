"""Operations on films, on scenes so plain that the answer is known; and optics and branches."""

import numpy as np
from scipy import ndimage, special

from support import DTYPES

from . import Comparison, close, same

FILMS = {"ndims": (2, 3), "shapes": [(7, 83), (4, 19, 37)], "empty": ValueError}
INTEGERS = ["uint8", "uint16", "int32"]


def same_columns(actual, expected, image):
    for name, column in expected.items():
        np.testing.assert_allclose(actual[name], column, atol=1e-6, err_msg=name)


def still(shape, dtype, seed):
    """A film in which nothing changes. A large one has few frames, as each gives a histogram."""
    if shape == (64, 64, 64):
        shape = (4, 256, 256)
    return np.broadcast_to(np.random.default_rng(seed).integers(0, 2, shape[1:]), shape).astype(
        dtype
    )


def repeated(image):
    """The first frame throughout, with whatever a test has planted in it."""
    return (np.broadcast_to(image[:1], image.shape).copy(),)


def stripes(image):
    """Labels that stay where they are, and whose ids are reversed in every other frame."""
    number = np.minimum(np.arange(image.shape[-1]) // 9, 50)
    labels = np.broadcast_to(number + 1, image.shape).copy()
    labels[1::2] = labels.max(initial=0) + 1 - labels[1::2]
    return (labels.astype(image.dtype),)


def track_labels(labels, **_):
    return np.broadcast_to(labels[0], labels.shape).astype(np.uint32)


def track_objects(labels, **_):
    pairs = [(it, labels[0][frame == it][0]) for frame in labels for it in np.unique(frame)]
    return dict(zip(["label", "track"], np.array(pairs, int).T, strict=True)) | {"parent_track": 0}


def measure_tracks(labels, interval=1):
    tracks = np.unique(labels).astype(int)
    return {"track": tracks, "length": 0, "duration": (len(labels) - 1) * interval}


def marching(image):
    """A point for each column of the image, in 3 frames, with a coordinate for each axis."""
    frames, number = np.divmod(np.arange(3 * image.shape[-1]), max(image.shape[-1], 1))
    return np.repeat((20.0 * number + frames)[:, None], image.ndim, axis=1), frames


def airy(image, aperture, wavelength, spacing, shape):
    y, x = (np.arange(it) - it // 2 for it in shape)
    v = np.maximum(2 * np.pi * aperture / wavelength * spacing * np.hypot(y[:, None], x), 1e-9)
    pattern = (special.j1(v) / v) ** 2
    return pattern / pattern.sum()


def nearly(actual, expected, image):
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, expected, atol=2e-3 * expected.max())


def dashes(image):
    """Its runs along every other row, which touch no others."""
    mask = np.zeros_like(image)
    rows = (slice(None, None, 2),) * (image.ndim - 1)
    mask[rows] = image[rows]
    return (mask,)


def skeleton_branches(mask, spacing=1):
    pixels = np.bincount(ndimage.label(mask != 0)[0].ravel())[1:] if mask.size else np.zeros(0)
    return {
        "length": (pixels - 1) * spacing,
        "skeleton": np.arange(len(pixels)) + 1,
        "free_ends": 2,
    }


def specks(shape, dtype, seed):
    return (np.random.default_rng(seed).random(shape) < 0.7).astype(dtype)


STILL = {"image": still, "arguments": repeated, "non_finite": ValueError, **FILMS}
LINKED = {"image": still, "arguments": stripes, "dtypes": INTEGERS, "is_sequential": True, **FILMS}

COMPARISONS = [
    Comparison("track_labels", track_labels, [{}, {"max_distance": 3}], **LINKED),
    Comparison("track_objects", track_objects, [{}, {"spacing": 0.5}], same_columns, **LINKED),
    Comparison("measure_tracks", measure_tracks, [{}, {"interval": 30}], same_columns, **LINKED),
    Comparison(
        "track_points",
        lambda positions, frames, **_: {"track": positions[:, 0] // 20 + 1, "parent_track": 0},
        [{}, {"divisions": False, "max_gap": 0}],
        same_columns,
        arguments=marching,
        dtypes=["uint8"],
        is_sequential=True,
    ),
    Comparison(
        "measure_drift",
        lambda film: {"shift-0": 0, "frame": np.arange(len(film))},
        check=same_columns,
        **STILL,
    ),
    Comparison("correct_drift", lambda film: film, check=close, **STILL),
    Comparison("correct_drift", lambda film, order: film, [{"order": 0}], same, **STILL),
    Comparison(
        "correct_bleaching", lambda film, **_: film, [{}, {"method": "ratio"}], close, **STILL
    ),
    Comparison(
        "point_spread_function",
        airy,
        [{"spacing": 0.02, "shape": (31, 40)}],
        nearly,
        arguments=lambda image: (image, 1.0, 0.5),
        ndims=[2],
    ),
    Comparison(
        "skeleton_branches",
        skeleton_branches,
        [{}, {"spacing": 0.5}],
        same_columns,
        specks,
        dashes,
        DTYPES,
        is_sequential=True,
    ),
]
