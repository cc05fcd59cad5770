"""Arrays whose pixels are read only when napari or a pipeline asks for them."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._errors import BadIndexError

Box = Sequence[tuple[int, int]]
Reader = Callable[[Box], NDArray[Any]]

LONGEST_SIDE = 4096
"""A plane with a longer side is shown through a pyramid."""
_OVERVIEW_SIDE = 1024
_BAND_BYTES = 64 << 20
_KEPT_PLANES = 8


@dataclass(frozen=True, eq=False)
class Lazy:
    """A view of an image that `read` gives boxes of. Indexing gives another view."""

    read: Reader
    dtype: np.dtype[Any]
    picks: tuple[range, ...]
    """What is left of each of the image's axes."""
    order: tuple[int | None, ...]
    """Which of those each of the view's axes is, or None for a new one of length 1."""

    @classmethod
    def of(cls, read: Reader, shape: Sequence[int], dtype: DTypeLike) -> "Lazy":
        return cls(read, np.dtype(dtype), tuple(map(range, shape)), tuple(range(len(shape))))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(1 if it is None else len(self.picks[it]) for it in self.order)

    @property
    def ndim(self) -> int:
        return len(self.order)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __deepcopy__(self, memo: object) -> "Lazy":
        return self

    def view(self, dtype: DTypeLike) -> "Lazy":
        """For a type of the same size, as napari asks of a mask."""
        return replace(self, read=lambda box: self.read(box).view(dtype), dtype=np.dtype(dtype))

    def transpose(self, axes: Sequence[int]) -> "Lazy":
        return replace(self, order=tuple(self.order[it] for it in axes))

    def __getitem__(self, key: Any) -> Any:
        keys = list(key) if isinstance(key, tuple) else [key]
        if not all(it is None or it is ... or _is_plain(it) for it in keys):
            return np.asarray(self)[key]
        missing = self.ndim - sum(map(_is_plain, keys))
        if missing < 0:
            raise BadIndexError(f"too many indices for an image of {self.ndim} axes")
        gap = keys.index(...) if ... in keys else len(keys)
        keys[gap : gap + 1] = [slice(None)] * missing
        picks, axes = list(self.picks), iter(self.order)
        order: list[int | None] = []
        for index in keys:
            axis = None if index is None else next(axes)
            picked = (range(1) if axis is None else picks[axis])[0 if index is None else index]
            if index is None or isinstance(index, slice):
                order.append(axis)
            if axis is not None:
                picks[axis] = picked if isinstance(picked, range) else range(picked, picked + 1)
        view = replace(self, picks=tuple(picks), order=tuple(order))
        return view if order else np.asarray(view)[()]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        kept = [it for it in self.order if it is not None]
        others = [it for it in range(len(self.picks)) if it not in kept]
        pixels = self._pixels().transpose(others + kept).reshape(self.shape)
        return np.array(pixels, dtype, copy=True) if copy else np.asarray(pixels, dtype)

    def _pixels(self) -> NDArray[Any]:
        """With the image's own axes. What is skipped over is held only a band at a time."""
        shape = [len(it) for it in self.picks]
        if 0 in shape:
            return np.empty(shape, self.dtype)
        box = [(min(it[0], it[-1]), max(it[0], it[-1]) + 1) for it in self.picks]
        spanned = math.prod(stop - start for start, stop in box)
        if spanned == math.prod(shape) or spanned * self.dtype.itemsize <= _BAND_BYTES:
            picked = self.read(box)[tuple(slice(None, None, it.step) for it in self.picks)]
            return np.ascontiguousarray(picked)
        axis = next(axis for axis, length in enumerate(shape) if length > 1)
        pick, half = self.picks[axis], shape[axis] // 2
        halves = [
            replace(self, picks=(*self.picks[:axis], it, *self.picks[axis + 1 :]))._pixels()
            for it in (pick[:half], pick[half:])
        ]
        return np.concatenate(halves, axis)


def _is_plain(index: object) -> bool:
    return isinstance(index, slice | int | np.integer) and not isinstance(index, bool)


def stacked(parts: Sequence[Any]) -> Lazy:
    """Arrays of one shape along a new first axis."""
    dtype = np.result_type(*(it.dtype for it in parts))

    def read(box: Box) -> NDArray[Any]:
        first, *rest = itertools.starmap(slice, box)
        pieces = [np.asarray(it[tuple(rest)], dtype) for it in parts[first]]
        return pieces[0][None] if len(pieces) == 1 else np.stack(pieces)

    return Lazy.of(read, (len(parts), *parts[0].shape), dtype)


def pyramid(levels: Sequence[Lazy], y: int) -> list[Lazy]:
    """The levels, and coarser ones where those end too large. `y` is the axis of the rows.

    An added level has every second row and column of the one before, so labels stay labels.
    """

    def side() -> int:
        return max(found[-1].shape[y : y + 2])

    found = list(levels)
    if side() <= LONGEST_SIDE:
        return found
    while side() > _OVERVIEW_SIDE:
        was_large = side() > LONGEST_SIDE
        found.append(found[-1][(slice(None),) * y + (slice(None, None, 2),) * 2])
        # Reading it takes the whole plane, so it is read once, and serves those above it too.
        if was_large and side() <= LONGEST_SIDE:
            found[-1] = _kept(found[-1], y)
    return found


def _kept(image: Lazy, y: int) -> Lazy:
    """The same image, whose latest planes stay in memory."""
    plane = lru_cache(_KEPT_PLANES)(lambda place: np.asarray(image[place]))

    def read(box: Box) -> NDArray[Any]:
        inner = tuple(itertools.starmap(slice, box[y:]))
        places = itertools.product(*itertools.starmap(range, box[:y]))
        lengths = [stop - start for start, stop in box]
        return np.stack([plane(place)[inner] for place in places]).reshape(lengths)

    return Lazy.of(read, image.shape, image.dtype)
