"""Moments, convex hulls, contours and meshes."""

import itertools

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull, KDTree
from skimage import measure

from support import assert_close, blobs, noise

from . import Comparison, close
from .measurement import same_table


def reference_moments(image, order=3, spacing=1, center=None):
    sums = image.astype(np.float64)
    sizes, center = np.broadcast_to(spacing, image.ndim), center or [0] * image.ndim
    for length, size, origin in zip(image.shape, sizes, center, strict=True):
        powers = (np.arange(length) * size - origin)[:, None] ** np.arange(order + 1.0)
        sums = (sums[..., None] * powers.reshape(length, *[1] * (image.ndim - 1), order + 1)).sum(0)
    return sums


def reference_central(image, center=None, order=3, spacing=1):
    if center is None:
        sums = reference_moments(image, 1, spacing)
        center = list(sums[tuple(np.eye(image.ndim, dtype=int))] / sums.flat[0])
    return reference_moments(image, order, spacing, center)


def weights(shape, dtype, seed):
    """Not negative, so that their sum does not cancel."""
    return (noise(shape, "uint8", seed) // 2 + 1).astype(dtype)


def close_where_finite(actual, expected, image):
    """An infinite pixel gives NaN or an infinity, by the order of the sums."""
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(np.isfinite(actual.numpy()), finite)
    close(actual.numpy()[finite], expected[finite], image)


def hull_of(mask, offset_coordinates=True, include_borders=True):
    mask = mask != 0
    if mask.ndim == 1:
        return hull_of(mask[None])[0]
    points, steps = np.argwhere(mask).astype(float), np.eye(mask.ndim) / 2
    if offset_coordinates:
        points = (points[:, None] + np.concatenate([steps, -steps])).reshape(-1, mask.ndim)
    if not mask.any() or np.linalg.matrix_rank(points - points[0]) < mask.ndim:
        return np.zeros_like(mask)
    sides = np.unique(ConvexHull(points).equations, axis=0)
    heights = np.moveaxis(np.indices(mask.shape), 0, -1) @ sides[:, :-1].T + sides[:, -1]
    return (heights < (1e-9 if include_borders else -1e-9)).all(axis=-1)


def hulls_of(image, connectivity=None):
    hulls = np.zeros(image.shape, bool)
    if image.size:
        values = image != 0 if image.dtype.kind == "f" else image.astype(np.int64)
        labels = measure.label(values, connectivity=connectivity)
        for number, box in enumerate(ndimage.find_objects(labels), 1):
            hulls[box] |= hull_of(labels[box] == number)
    return hulls


def specks(shape, dtype, seed):
    return (np.random.default_rng(seed).random(shape) < 12 / max(np.prod(shape), 30)).astype(dtype)


def objects(shape, dtype, seed):
    return (blobs(shape, 1.5, seed) > 400).astype(dtype)


def middle(image):
    finite = image[np.isfinite(image)].astype(np.float64)
    return (finite.min() + finite.max()) / 2


def reference_contours(image, level=None, **options):
    contours = []
    if min(image.shape) > 1:
        # Beside an infinity, the contour is at the finite pixel.
        values = image.astype(np.float64).clip(-1e300, 1e300)
        contours = measure.find_contours(
            values, middle(image) if level is None else level, **options
        )
    points = np.concatenate([np.empty((0, 2)), *contours])
    numbers = np.repeat(np.arange(len(contours)), [len(it) for it in contours])
    return {"contour": numbers, "row": points[:, 0], "column": points[:, 1]}


def smooth(shape, dtype, seed):
    values = blobs(shape, 2, seed) / 20
    return values > 20 if dtype == "bool" else values.astype(dtype)


def crossings(volume, level=None, spacing=1, step_size=1):
    """The points on the edges of the cubes without NaN at which the level is crossed."""
    if min(volume.shape) <= step_size:
        return np.empty((0, 3))
    level = middle(volume) if level is None else level
    heights = (
        volume[::step_size, ::step_size, ::step_size].astype(np.float64).clip(-1e300, 1e300) - level
    )
    cubes = np.lib.stride_tricks.sliding_window_view(heights, (2, 2, 2))
    points = set()
    for cube in np.argwhere(
        ~np.isnan(cubes).any(axis=(3, 4, 5)) & ((cubes > 0).sum(axis=(3, 4, 5)) % 8 > 0)
    ):
        for corner, step in itertools.product(np.ndindex(2, 2, 2), np.eye(3, dtype=int)):
            if (corner + step).max() == 1:
                a, b = heights[tuple(cube + corner)], heights[tuple(cube + corner + step)]
                if (a > 0) != (b > 0):
                    points.add(tuple(cube + corner + step * a / (a - b)))
    return np.reshape(list(points), (-1, 3)) * spacing * step_size


def reference_mesh(volume, **options):
    """The vertices, and the other arrays' types. test_shapes.py checks their values."""
    real = np.dtype(np.float64 if volume.dtype == np.float64 else np.float32)
    return crossings(volume, **options).astype(real), np.dtype(np.int32), real, real


def has_the_crossings(part, expected, image):
    if isinstance(expected, np.dtype):
        assert part.dtype == expected
        return
    vertices = part.numpy()
    assert vertices.dtype == expected.dtype
    assert (len(vertices) > 0) == (len(expected) > 0)
    if len(expected):
        assert_close(KDTree(vertices).query(expected)[0], np.zeros(len(expected)), expected)
        # The others are the hubs of the few loops that need one.
        assert (KDTree(expected).query(vertices)[0] > 1e-3).sum() <= np.ceil(0.03 * len(vertices))


COMPARISONS = [
    Comparison(
        "moments",
        reference_moments,
        [{}, {"order": 0}, {"order": 5, "spacing": 0.5}],
        close_where_finite,
        weights,
    ),
    Comparison(
        "moments_central",
        reference_central,
        [lambda image: {"center": [1.5] * image.ndim}, {"order": 2}, {"order": 4, "spacing": 2}],
        close_where_finite,
        weights,
    ),
    Comparison(
        "convex_hull_image",
        hull_of,
        [
            {},
            lambda image: {"offset_coordinates": False} if image.ndim > 1 else None,
            lambda image: {"include_borders": False} if image.ndim > 1 else None,
        ],
        image=specks,
    ),
    Comparison(
        "convex_hull_object", hulls_of, [{}, {"connectivity": 1}], image=objects, is_sequential=True
    ),
    Comparison(
        "find_contours",
        reference_contours,
        [{"level": 20.5}, {}, {"fully_connected": "high", "positive_orientation": "high"}],
        same_table,
        smooth,
        ndims=(2,),
        is_sequential=True,
    ),
    Comparison(
        "marching_cubes",
        reference_mesh,
        [{"level": 20.5}, {}, {"spacing": (2, 1, 0.5), "step_size": 2}],
        has_the_crossings,
        smooth,
        ndims=(3,),
        is_sequential=True,
    ),
]
