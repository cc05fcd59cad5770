"""Thinning objects to lines."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._adapting import adapted, internal, on_device
from ..._errors import BadValueError
from ..._native import Array

# A pixel's neighbours clockwise from north. As bits from the lowest up, they are its code.
_Ring = list[bool]

# For each pass, the codes where scikit-image is observed to decide otherwise than the paper.
_ZHANG_EXCEPTIONS = (
    {5, 12, 20, 24, 28, 48, 65, 67, 80, 96, 97, 99, 112, 133, 192, 208},
    {3, 5, 6, 7, 13, 20, 24, 52, 54, 65, 80, 88, 129, 192, 193},
)


def _zhang_clears(ring: _Ring, is_second: bool) -> bool:
    """Zhang and Suen (1984)."""
    north, east, south, west = (ring[4:] + ring[:4] if is_second else ring)[::2]
    arcs = sum(ring[at] and not ring[at - 1] for at in range(8))
    clears = 2 <= sum(ring) <= 6 and arcs == 1 and not (east and south and (north or west))
    return clears != (sum(it << bit for bit, it in enumerate(ring)) in _ZHANG_EXCEPTIONS[is_second])


def _guo_clears(ring: _Ring, is_second: bool) -> bool:
    """Guo and Hall (1989), who count anticlockwise from the east, and then from the west."""
    x = [ring[(2 + 4 * is_second - at) % 8] for at in range(9)]
    crossings = sum(not x[at] and (x[at + 1] or x[at + 2]) for at in range(0, 8, 2))
    pairs = min(sum(x[at] or x[at + 1] for at in range(first, 8, 2)) for first in (0, 1))
    return crossings == 1 and 2 <= pairs <= 3 and not (x[0] and (x[1] or x[2] or not x[7]))


@functools.cache
def _tables(clears: Callable[[_Ring, bool], bool]) -> NDArray[np.uint8]:
    """For each pass and each code, whether a pixel stays."""
    rings = [[bool(code >> bit & 1) for bit in range(8)] for code in range(256)]
    return np.array([[not clears(it, second) for it in rings] for second in (False, True)], "u1")


def _plane(image: Any) -> Array:
    plane = on_device(image)
    if plane.ndim != 2:
        raise BadValueError(f"image has {plane.ndim} axes, and must have 2")
    return plane


def _thinned(image: Any, clears: Callable[[_Ring, bool], bool], rounds: int | None) -> Any:
    plane, tables = _plane(image), on_device(_tables(clears))
    return internal.thinned_by_tables(plane, [tables[0], tables[1]], rounds)


@adapted
def skeletonize(image: Any, *, method: str | None = None) -> Any:
    """Thins objects to lines one pixel wide, by Zhang's method in 2D and by Lee's in 3D.

    Lee's takes pixels one after another, on the host. `voxmill.skeletonize` is much faster.
    """
    image = on_device(image)
    if method not in (None, "zhang", "lee"):
        raise BadValueError(f"method is {method!r}, and must be 'zhang' or 'lee'")
    if image.ndim not in (2, 3):
        raise BadValueError(f"image has {image.ndim} axes, and must have 2 or 3")
    if method == "zhang" or (method is None and image.ndim == 2):
        return _thinned(image, _zhang_clears, None)
    return internal.peeled_in_order(image)


@adapted
def thin(image: Any, max_num_iter: int | None = None) -> Any:
    """Thins the objects of a 2D mask by Guo and Hall's method, to lines or for so many rounds."""
    return _thinned(image, _guo_clears, max(max_num_iter, 0) if max_num_iter else None)


@adapted
def medial_axis(
    image: Any, mask: Any = None, return_distance: bool = False, *, rng: Any = None
) -> Any:
    """The ridges of the distance to the background, and if asked for that distance.

    `rng` orders pixels that are otherwise alike. They are taken one after another, on the host.
    """
    given = _plane(image).astype(bool, copy=False)
    inside = None if mask is None else on_device(mask, bool)
    objects = given if inside is None else given & inside
    distances = internal.precise_distances(objects, [1.0, 1.0], None)[0]
    ties = np.random.default_rng(rng).permutation(int(objects.sum()))
    axis = internal.medial_axis_of(objects, distances, on_device(ties))
    axis = axis if inside is None else axis | (given > inside)
    return (axis, distances) if return_distance else axis
