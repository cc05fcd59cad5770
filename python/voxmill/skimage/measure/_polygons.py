"""Simplifying and smoothing polygons, on the host."""

from math import comb
from typing import Any

import numpy as np

from ..._adapting import internal, on_host, plainly_signed
from ..._errors import BadValueError
from ..._native import asarray


@plainly_signed
def approximate_polygon(coords: Any, tolerance: float) -> Any:
    """Leaves out the points within `tolerance` of the rest, by Douglas and Peucker's method."""
    if tolerance <= 0:
        return coords
    points = on_host(coords)
    kept = internal.polygon_corners(asarray(points, np.float64, device="cpu"), tolerance)
    return points[on_host(kept)]


@plainly_signed
def subdivide_polygon(coords: Any, degree: int = 2, preserve_ends: bool = False) -> Any:
    """Doubles a polygon's points, so that it comes closer to a B-spline of degree 1 to 7."""
    if degree not in range(1, 8):
        raise BadValueError(f"degree is {degree}, and must be from 1 to 7")
    given = on_host(coords)
    length = (degree + 1) // 2 + 1
    weights = [comb(degree + 1, it) / 2**degree for it in range(2 * length)]
    masks = np.array([weights[1::2], weights[::2]] if degree > 1 else [[0.5, 0.5]] * 2)
    is_closed = bool((given[0] == given[-1]).all())
    points = given
    if is_closed:
        points = given[(np.arange(len(given) + length - 2) - length // 2) % max(len(given) - 1, 1)]
    windows = np.arange(len(points) - length + 1)[:, None] + np.arange(length)
    finer = (masks @ points[windows]).reshape(-1, given.shape[1])
    if is_closed:
        return np.concatenate([finer, finer[:1]])
    return np.concatenate([given[:1], finer, given[-1:]]) if preserve_ends else finer
