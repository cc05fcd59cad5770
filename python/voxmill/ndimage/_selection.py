"""The regions that `labels` and `index` choose, and their statistics on the host."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ParamSpec

import numpy as np
from numpy.typing import NDArray

from .._adapting import adapted, internal, on_device, on_host, plainly_signed
from .._creation import ones
from .._native import Array
from ._arguments import ops

_Parameters = ParamSpec("_Parameters")


def tabulating(function: Callable[_Parameters, Any]) -> Callable[_Parameters, Any]:
    """`adapted` for a result that needs no fetching, and may be too long to search for Arrays."""

    @adapted
    def boxed(*arguments: Any, **named: Any) -> SimpleNamespace:
        return SimpleNamespace(result=function(*arguments, **named))

    @functools.wraps(function)
    def call(*arguments: _Parameters.args, **named: _Parameters.kwargs) -> Any:
        return boxed(*arguments, **named).result

    return plainly_signed(call)


class Selection:
    """An image, and its chosen regions as positive ids in an image of the same shape."""

    def __init__(self, input: Any, labels: Any, index: Any, is_dense: bool = False) -> None:
        """With `is_dense` the ids count from 1 without gaps."""
        self.image = on_device(input)
        self.is_whole = labels is None
        self.is_single = labels is None or index is None or np.ndim(index) == 0
        self.wanted: NDArray[Any] = np.array(1)
        if labels is None:
            self.ids: Array = ones(self.image.shape, np.uint8)
            return
        labels = on_device(labels)
        if labels.shape != self.image.shape:
            shape = np.broadcast_shapes(labels.shape, self.image.shape)
            self.image, labels = (ops.broadcast_to(it, shape) for it in (self.image, labels))
        if self.is_single:
            chosen = labels > 0 if index is None else labels == on_host(index).item()
            self.ids = chosen.astype(np.uint8)
            return
        index = on_host(index)
        is_plain = labels.dtype.kind in "iu" and index.dtype.kind in "iu" and not is_dense
        if is_plain and index.min(initial=1) > 0 and (labels.itemsize < 8 or _fits(labels)):
            self.ids, self.wanted = labels, index
            return
        with np.errstate(invalid="ignore"):
            typed = index.astype(labels.dtype)
        known, places = np.unique(typed, return_inverse=True)
        self.wanted = np.where(typed == index, places.reshape(index.shape) + 1, 0)
        self.ids = internal.places_among(
            labels, on_device(known if known.size else np.zeros(1, labels.dtype))
        )

    def measured(self, *statistics: str) -> list[NDArray[Any]]:
        """The ids that occur, and a column for each statistic."""
        ids, image = self.volumes()
        return [it.numpy() for it in internal.statistics_by_label(ids, image, statistics)]

    def volumes(self) -> tuple[Array, Array]:
        """The ids and the image with 1 to 3 axes."""
        image = self.image.astype(np.uint8) if self.image.dtype.kind == "b" else self.image
        if 1 <= image.ndim <= 3:
            return self.ids, image
        shape = (-1, image.shape[-1]) if image.ndim and image.size else (image.size,)
        return self.ids.reshape(shape), image.reshape(shape)

    def picked(self, ids: NDArray[Any], column: NDArray[Any], missing: Any) -> Any:
        """The column's values in the form of `index`."""
        if ids.shape == self.wanted.shape and (ids == self.wanted).all():
            return column
        wanted = self.wanted.astype(np.int64)
        rows = np.searchsorted(ids, wanted)
        rows = np.where(np.append(ids, -1)[rows] == wanted, rows, len(ids))
        return np.append(column, np.array(missing, column.dtype))[rows]

    def each(self, statistic: str, missing: Any) -> Any:
        """One statistic in the form of `index`."""
        ids, column = self.measured(statistic)
        return self.picked(ids, column, missing)


def _fits(labels: Array) -> bool:
    return labels.size == 0 or int(labels.max()) < 2**32
