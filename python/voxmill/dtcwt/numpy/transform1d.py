"""The 1D transform, under the name of `dtcwt`'s module."""

from typing import Any

from numpy.typing import ArrayLike

from ... import _operations as ops
from .._arguments import delivered, to_device
from .._pyramid import Pyramid
from .._transforms import Transform1d

__all__ = ["Pyramid", "Transform1d", "c2q1d"]


def c2q1d(x: ArrayLike) -> Any:
    """Twice as many rows, which hold the real and the imaginary parts in turn."""
    (rows,), is_host = to_device([x])
    parts = ops.stack([rows.real, rows.imag], axis=1)
    return delivered(parts.reshape(-1, *rows.shape[1:]), is_host)
