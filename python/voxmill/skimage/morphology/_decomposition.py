"""Sequences of small footprints that come close to a round one."""

import functools
import itertools
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._errors import BadValueError
from ...ndimage import generate_binary_structure

_Sequence = tuple[tuple[NDArray[Any], int], ...]

# By the number of axes. The search takes about a second at these.
_MAX_RADIUS = {2: 250, 3: 100}


def crosses(whole: NDArray[Any]) -> _Sequence:
    """A cross for each step along a quarter of a convex outline (Li and Ritter, 1990)."""
    if any(length % 2 == 0 for length in whole.shape):
        raise BadValueError(f"a footprint of shape {whole.shape} has no centre to put crosses on")
    heights = np.count_nonzero(whole[len(whole) // 2 :, whole.shape[1] // 2 :], 0) - 1
    corners = [(heights[x], x) for x in np.flatnonzero(np.diff(heights, append=-1))]
    outline: list[Any] = [(heights[0], 0), *corners, (0, len(heights) - 1)]
    steps = Counter((a[0] - b[0], b[1] - a[1]) for a, b in itertools.pairwise(outline) if a != b)

    def cross(rows: int, columns: int) -> NDArray[Any]:
        footprint = np.zeros((2 * rows + 1, 2 * columns + 1), whole.dtype)
        footprint[rows] = footprint[:, columns] = 1
        return footprint

    return tuple((cross(*step), count) for step, count in steps.items())


def _tees(ndim: int) -> list[NDArray[np.bool_]]:
    """A face of the cube of side 3 with a stem through the centre, for each face."""
    tee = np.zeros([3] * ndim, bool)
    tee[0] = tee.reshape(3, -1)[:, tee[0].size // 2] = True
    if ndim == 2:
        return [np.rot90(tee, turns) for turns in range(4)]
    return [np.moveaxis(it, 0, axis) for axis in range(ndim) for it in (tee, tee[::-1])]


def _groups(ndim: int) -> list[list[NDArray[np.bool_]]]:
    return [_tees(ndim), *([generate_binary_structure(ndim, it)] for it in (1, ndim))]


@functools.cache
def _best_repeats(radius: int, ndim: int) -> tuple[int, ...]:
    """Of the tees, the cross and the cube, so that the fewest pixels differ from the round shape.

    Their sum is a convex polytope, whose extent in any direction is the sum of their extents.
    """
    normals = np.array([it for it in itertools.product(range(3), repeat=ndim) if any(it)])
    extents = np.array(
        [sum(((np.argwhere(it) - 1) @ normals.T).max(0) for it in group) for group in _groups(ndim)]
    )
    # Lines along the last axis, through one orthant, and how many lines each stands for.
    lines = np.indices([radius + 1] * (ndim - 1)).reshape(ndim - 1, -1)
    copies, along, rises = 2 ** (lines > 0).sum(0), normals[:, :-1] @ lines, normals[:, -1:]
    room = (radius + 0.5) ** 2 - (lines**2).sum(0)
    wanted = np.where(room < 0, 0, 2 * np.sqrt(np.abs(room)).astype(int) + 1)

    def error(repeats: tuple[int, ...]) -> Any:
        left = (np.array(repeats) @ extents)[:, None] - along
        ends = np.where(rises > 0, left // np.maximum(rises, 1), np.where(left < 0, -1, radius))
        return copies @ np.abs(np.maximum(2 * ends.min(0) + 1, 0) - wanted)

    candidates = [
        (tees, steps, radius - 2 * ndim * tees - steps)
        for tees in range(radius // (2 * ndim) + 1)
        for steps in range(radius - 2 * ndim * tees + 1)
    ]
    return min(reversed(candidates), key=error)


def round_sequence(radius: int, ndim: int, dtype: Any) -> _Sequence:
    """Footprints of side 3 for a disk or a ball, after Park and Chin (1995)."""
    if radius not in range(_MAX_RADIUS[ndim] + 1):
        raise BadValueError(f"radius is {radius}, and must be an integer up to {_MAX_RADIUS[ndim]}")
    if radius == 1:
        return ((generate_binary_structure(ndim, 2).astype(dtype), 1),)
    counted = zip(_groups(ndim), _best_repeats(int(radius), ndim), strict=True)
    return tuple(
        (it.astype(dtype), repeats) for group, repeats in counted if repeats for it in group
    )
