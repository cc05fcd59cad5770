"""A transform's coefficients."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._native import Array


class Highpasses(tuple[Any, ...]):
    """A tuple that knows the input's shape, so that it outlasts being taken from its pyramid."""

    input_shape: tuple[int, ...] | None = None


class Pyramid:
    """The coefficients of a transform, which may be edited or replaced before the inverse.

    `lowpass` is what is left after the last level. `highpasses` has each level's complex bands,
    finest first. `scales` has the lowpass after each level, or is None. `shape` is that of the
    input, which the inverse then has too, or is None.
    """

    def __init__(
        self,
        lowpass: Any,
        highpasses: Iterable[Any],
        scales: Iterable[Any] | None = None,
        *,
        shape: tuple[int, ...] | None = None,
    ) -> None:
        self.shape = getattr(highpasses, "input_shape", None) if shape is None else shape
        levels = Highpasses(map(_as_array, highpasses))
        levels.input_shape = self.shape
        self.lowpass: Any = _as_array(lowpass)
        self.highpasses: tuple[Any, ...] = levels
        self.scales = None if scales is None else tuple(map(_as_array, scales))


def _as_array(given: Any) -> Any:
    return given if given is None or isinstance(given, Array) else np.asarray(given)
