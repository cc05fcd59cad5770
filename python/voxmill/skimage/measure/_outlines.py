"""The perimeter and Euler number of a whole mask, from counts of its small patterns."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._adapting import adapted, internal, on_device, on_host
from ..._errors import BadValueError
from ..._native import Array


@cache
def _patterns(ndim: int) -> NDArray[np.bool_]:
    """Every mask of 2 pixels along each axis, in the order in which they are counted."""
    bits = np.arange(2**2**ndim)[:, None] >> np.arange(2**ndim) & 1
    return bits.astype(bool).reshape(-1, *(2,) * ndim)


@cache
def _euler_shares(ndim: int, joins_corners: bool) -> NDArray[np.int64]:
    """Each pattern's share of the alternating sum of vertices, edges, faces and cubes."""
    shares = np.zeros(2**2**ndim, np.int64)
    for spans in product((False, True), repeat=ndim):
        part = _patterns(ndim)[(slice(None), *(slice(1 + it) for it in spans))]
        part = part.reshape(len(shares), -1)
        # Closed pixels hold a cell if any beside it is set; a graph of centres only if all are.
        if joins_corners:
            shares += (-1) ** (ndim - sum(spans)) * part.any(axis=1)
        else:
            shares += (-1) ** sum(spans) * part.all(axis=1)
    return shares


def _flat(image: Any, name: str) -> Array:
    mask = on_device(image)
    if mask.ndim != 2:
        raise NotImplementedError(f"{name} takes only 2D images, not {mask.ndim}D")
    return mask


@adapted
def euler_number(image: Any, connectivity: int | None = None) -> Any:
    """The number of objects less that of holes; in 3D, less tunnels and plus cavities."""
    mask = on_device(image)
    if mask.ndim not in (2, 3):
        raise BadValueError(f"the image has {mask.ndim} axes, and must have 2 or 3")
    if mask.ndim == 3 and connectivity == 2:
        raise NotImplementedError("in 3D, the Euler number has a connectivity of 1 or 3")
    counts = on_host(internal.corner_pattern_counts(mask))
    return counts @ _euler_shares(mask.ndim, connectivity != 1)


@adapted
def perimeter(image: Any, neighborhood: int = 4) -> Any:
    """The length of a line through the border pixels of all objects in a 2D mask."""
    return np.float64(internal.border_length(_flat(image, "perimeter"), neighborhood != 4))


@adapted
def perimeter_crofton(image: Any, directions: int = 4) -> Any:
    """The length of all boundaries in a 2D mask, from crossings in 2 or 4 directions."""
    counts = on_host(internal.corner_pattern_counts(_flat(image, "perimeter_crofton")))
    a, b, c, d = _patterns(2).reshape(-1, 4).T
    straight = counts @ (a != b) + counts @ (a != c)
    if directions == 2:
        return np.pi / 4 * straight
    return np.pi / 8 * (straight + (counts @ (a != d) + counts @ (b != c)) / np.sqrt(2))
