"""Summed-area tables."""

from itertools import product
from typing import Any

import numpy as np

from ... import _operations
from ..._adapting import adapted, on_device, on_host, supported
from ..._errors import BadIndexError
from ..._native import Array

ops: Any = _operations


@adapted
def integral_image(image: Any, *, dtype: Any = None) -> Any:
    """At each pixel, the sum of all that lie no further along any axis. Floats sum in float64."""
    sums = on_device(image)
    if dtype is None and sums.dtype.kind == "f":
        dtype = np.float64
    for axis in range(sums.ndim):
        sums = ops.cumsum(sums, axis, None if dtype is None else supported(dtype))
    return sums


@adapted
def integrate(ii: Any, start: Any, end: Any) -> Any:
    """The sum within each box from `start` to `end` inclusive, from an integral image."""
    table = ii if isinstance(ii, Array) else np.asarray(ii)
    first, last = (np.atleast_2d(on_host(it, np.intp)) for it in (start, end))
    first, last = (np.where(it < 0, it + table.shape, it) for it in (first, last))
    if np.any(last < first):
        raise BadIndexError("a box ends before it starts")
    is_before = np.array(list(product((False, True), repeat=table.ndim)))
    corners = np.where(is_before[:, None], first - 1, last)
    values = on_host(table[tuple(np.maximum(corners, 0).transpose(2, 0, 1))])
    values = np.where((corners >= 0).all(axis=-1), values, 0)
    # Integers stay exact: unsigned ones may wrap around on the way, and end up right.
    is_taken = is_before.sum(axis=1) % 2 == 1
    sums = (values[~is_taken].sum(axis=0) - values[is_taken].sum(axis=0)).astype(float)
    return on_device(sums) if isinstance(ii, Array) else sums
