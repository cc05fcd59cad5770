"""Maps of a plane that bend lines."""

from math import isqrt
from typing import Any

import numpy as np

from ..._adapting import internal, on_host
from ..._errors import BadValueError
from ..._native import asarray
from ._base import Degenerate, FailedEstimation, Matrix, Transform, like, null_vector, points_of
from ._projective import AffineTransform


def _natively(operation: Any, *arrays: Matrix) -> Matrix:
    return on_host(operation(*(asarray(it, np.float64, device="cpu") for it in arrays)))


def _triangles(points: Matrix) -> Matrix:
    if points.shape[1] != 2:
        raise NotImplementedError("PiecewiseAffineTransform is defined only in 2 dimensions")
    triangles = _natively(internal.delaunay_triangles, points)
    if len(triangles) == 0:
        raise Degenerate("The points lie on a line")
    return triangles


class PiecewiseAffineTransform(Transform):
    """An affine map within each Delaunay triangle of some points in a plane. Others go to (-1, -1).

    Where four points lie on a circle, as in a grid, the diagonal may differ from scikit-image's.
    """

    def __init__(self) -> None:
        # Each triangle's corners before and after, for this map and for its inverse.
        self._forward: tuple[Matrix, Matrix] | None = None
        self._backward: tuple[Matrix, Matrix] | None = None
        self.affines: list[Any] | None = None
        self.inverse_affines: list[Any] | None = None

    def __call__(self, coords: Any) -> Any:
        points = points_of(coords)
        if self._forward is None:
            return like(points.copy(), coords)
        if points.shape[1:] != (2,):
            raise BadValueError(f"coords has shape {points.shape}, and must have 2 columns")
        return like(_natively(internal.mapped_by_triangles, points, *self._forward), coords)

    @property
    def inverse(self) -> Any:
        """The transform between the same points the other way."""
        inverse = type(self)()
        inverse._forward, inverse._backward = self._backward, self._forward
        inverse.affines, inverse.inverse_affines = self.inverse_affines, self.affines
        return inverse

    @classmethod
    def identity(cls, dimensionality: int | None = None) -> Any:
        """The transform that moves nothing."""
        return cls()

    def _fit(self, src: Matrix, dst: Matrix) -> None:
        there, back = _triangles(src), _triangles(dst)
        self._forward, self._backward = (src[there], dst[there]), (dst[back], src[back])
        self.affines, self.inverse_affines = (
            list(map(AffineTransform.from_estimate, *it)) for it in (self._forward, self._backward)
        )
        for affine in self.affines + self.inverse_affines:
            if isinstance(affine, FailedEstimation):
                raise Degenerate(f"A triangle has no affine map. {affine}")


def _monomials(points: Matrix, order: int) -> Matrix:
    """A column for each of 1, x, y, x², xy, y² and so on."""
    x, y = points.astype(float).T
    degrees = range(order + 1)
    return np.column_stack([x ** (it - of_y) * y**of_y for it in degrees for of_y in range(it + 1)])


class PolynomialTransform(Transform):
    """A polynomial each for x and y, with the factors of 1, x, y, x², xy, y²... in `params`."""

    def __init__(self, params: Any = None, *, dimensionality: int | None = None) -> None:
        if dimensionality not in (None, 2):
            raise NotImplementedError("PolynomialTransform is defined only in 2 dimensions")
        self.params: Matrix = on_host([[0, 1, 0], [0, 0, 1]] if params is None else params)
        if self.params.ndim != 2 or len(self.params) != 2:
            raise BadValueError(f"params has shape {self.params.shape}, and must have 2 rows")

    def __call__(self, coords: Any) -> Any:
        terms = _monomials(points_of(coords), (isqrt(8 * self.params.shape[1] + 1) - 3) // 2)
        return like(terms @ self.params[:, : terms.shape[1]].T, coords)

    @property
    def inverse(self) -> Any:
        """There is none: estimate a transform from `dst` to `src`."""
        raise NotImplementedError("a polynomial has no inverse: estimate one from dst to src")

    @classmethod
    def identity(cls, dimensionality: int | None = None) -> Any:
        """The transform that moves nothing."""
        return cls(dimensionality=dimensionality)

    def _fit(self, src: Matrix, dst: Matrix, order: int = 2, weights: Any = None) -> None:
        terms = np.kron(np.eye(2), _monomials(src, order))
        solution = null_vector(np.column_stack([terms, dst.T.ravel()]), weights)
        self.params = (-solution[:-1] / solution[-1]).reshape(2, -1)
