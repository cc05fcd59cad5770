"""The 3D transform, under the name of `dtcwt`'s module."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._pyramid import Pyramid
from .._transforms import Transform3d
from ._cells import paired, unpaired

__all__ = ["Pyramid", "Transform3d", "c2cube", "cube2c"]

# Along each axis, a cell's second sample is the imaginary part. Bands differ in its signs.
_WEIGHTS = np.stack(
    [np.kron(np.kron([1, z], [1, y]), [1, 1j]) / 2 for z in (1j, -1j) for y in (1j, -1j)], axis=1
)


def cube2c(y: ArrayLike) -> Any:
    """Four complex bands from each cell of 2 by 2 by 2 samples."""
    return paired(y, _WEIGHTS, 3)


def c2cube(z: ArrayLike) -> Any:
    """The way back."""
    return unpaired(z, _WEIGHTS, 3)
