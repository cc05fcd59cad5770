"""The 2D transform, under the name of `dtcwt`'s module."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import numbers
from .._pyramid import Pyramid
from .._transforms import Transform2d
from ._cells import paired, unpaired

__all__ = ["Pyramid", "Transform2d", "c2q", "q2c"]

_WEIGHTS = np.array([[1, 1], [1j, 1j], [1j, -1j], [-1, 1]]) / np.sqrt(2)


def q2c(y: ArrayLike) -> Any:
    """Two complex bands from each cell of 2 by 2 samples."""
    return paired(y, _WEIGHTS, 2)


def c2q(w: ArrayLike, gain: ArrayLike) -> Any:
    """The way back, with a factor on each of the two bands."""
    return unpaired(w, _WEIGHTS * numbers("gain", gain), 2)
