"""The transform's filters by themselves.

They run along the first axis, which is mirrored with its end samples repeated.
"""

from typing import Any

from numpy.typing import ArrayLike

from ... import _native
from .._arguments import delivered, to_device, weights

__all__ = ["coldfilt", "colfilter", "colifilt"]


def colfilter(X: ArrayLike, h: ArrayLike) -> Any:
    """Convolve each column with up to 128 weights. An even number of them gives one more row."""
    return _filtered("colfilter", X, weights("colfilter: h", h), [])


def coldfilt(X: ArrayLike, ha: ArrayLike, hb: ArrayLike) -> Any:
    """Filter the even rows with `ha` and the odd ones with `hb`, and keep half of each.

    The filters have the same even length, and the rows are a multiple of 4.
    """
    return _filtered("coldfilt", X, weights("coldfilt: ha", ha), weights("coldfilt: hb", hb))


def colifilt(X: ArrayLike, ha: ArrayLike, hb: ArrayLike) -> Any:
    """The way back from `coldfilt`, which doubles an even number of rows."""
    return _filtered("colifilt", X, weights("colifilt: ha", ha), weights("colifilt: hb", hb))


def _filtered(kind: str, X: ArrayLike, a: list[float], b: list[float]) -> Any:
    (x,), is_host = to_device([() if X is None else X])
    return delivered(_native.filter_columns(kind, x, a, b), is_host)
