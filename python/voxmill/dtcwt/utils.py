"""Test images, and small tools for arrays. NumPy does their work."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._adapting import dtype_of, on_host
from .._native import Array


def unpack(pyramid: Any, backend: str = "numpy") -> Iterator[Any]:
    """A pyramid's lowpass, its highpasses, and its scales if it has them, for any back end."""
    yield pyramid.lowpass
    yield pyramid.highpasses
    if pyramid.scales is not None:
        yield pyramid.scales


def _soft_step(angle: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(0.5 + 0.5 * np.sin(np.clip(angle, -np.pi / 2, np.pi / 2)))


def drawedge(theta: float, r: ArrayLike, w: float, N: int) -> NDArray[np.float64]:
    """An N by N edge at `theta` degrees through the row and column `r`, bright above, `w` wide."""
    (row, column), (y, x), angle = np.ravel(r), np.ogrid[:N, :N], np.deg2rad(theta)
    height = (row - y) * np.cos(angle) + (column - x) * np.sin(angle)
    return _soft_step(height * np.pi / max(w, 1))


def drawcirc(r: float, w: float, du: float, dv: float, N: int) -> NDArray[np.float64]:
    """An N by N disc of radius `r` and edge `w`, with its x and y at (N + 1) / 2 + `du`, `dv`."""
    y, x = np.ogrid[:N, :N]
    squared = ((x - (N + 1) / 2 - du) ** 2 + (y - (N + 1) / 2 - dv) ** 2) / r**2
    return _soft_step((np.exp(-squared / 2) - np.exp(-0.5)) * 3 * r / max(w, 1))


def asfarray(X: Any) -> Any:
    """Floats and complex numbers stay. Others become float64, or in an Array float32."""
    if isinstance(X, Array):
        return X if X.dtype.kind in "fc" else X.astype(np.float32)
    return np.asarray(X, None if dtype_of(X).kind in "fc" else np.float64)


def appropriate_complex_type_for(X: Any) -> Any:
    """The complex type that is as precise as `asfarray` makes the array."""
    dtype = asfarray(X).dtype
    return dtype if dtype.kind == "c" else np.complex64 if dtype == np.float32 else np.complex128


def as_column_vector(v: ArrayLike) -> NDArray[Any]:
    """A row as a column. Anything else with two axes stays as it is."""
    matrix = np.atleast_2d(on_host(v))
    return matrix.T if len(matrix) == 1 else matrix


def reflect(x: ArrayLike, minx: float, maxx: float) -> NDArray[Any]:
    """Values mirrored at `minx` and `maxx` until they lie between them, in their own type."""
    values, span = on_host(x), maxx - minx
    folded = np.mod(values - np.float64(minx), 2 * span)
    return np.asarray(np.minimum(folded, 2 * span - folded) + minx).astype(values.dtype)


def memoize(obj: Callable[..., Any]) -> Callable[..., Any]:
    """A function that remembers its results."""
    return functools.cache(obj)


def stacked_2d_matrix_vector_prod(mats: Any, vecs: Any) -> Any:
    """Each matrix on the last two axes times its vector."""
    return (mats * vecs[..., None, :]).sum(axis=-1)


def stacked_2d_vector_matrix_prod(vecs: Any, mats: Any) -> Any:
    """Each vector on the last axis times its matrix."""
    return (vecs[..., None] * mats).sum(axis=-2)


def stacked_2d_matrix_matrix_prod(mats1: Any, mats2: Any) -> Any:
    """The product of each pair of matrices on the last two axes."""
    return mats1 @ mats2
