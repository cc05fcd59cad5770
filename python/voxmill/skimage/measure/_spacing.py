"""The size of a pixel."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._errors import BadTypeError, BadValueError


def checked_spacing(spacing: Any, ndim: int) -> NDArray[np.float64]:
    """A finite size for each axis."""
    if spacing is None:
        return np.ones(ndim)
    sizes = np.array(spacing)
    if sizes.shape not in ((), (ndim,)):
        raise BadValueError(f"spacing isn't a scalar nor a sequence of {ndim} sizes: {spacing}")
    if not all(isinstance(size, Real) for size in sizes.flat):
        raise BadTypeError(f"Element of spacing isn't float or integer type, got {spacing}")
    sizes = np.full(ndim, sizes, np.float64)
    if not np.isfinite(sizes).all():
        raise BadValueError(f"spacing is {spacing}, and must be finite")
    return sizes
