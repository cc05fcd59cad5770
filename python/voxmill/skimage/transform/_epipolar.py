"""Maps from the points of one view of a scene to lines in another."""

from typing import Any

import numpy as np

from ..._adapting import on_host
from ..._errors import BadValueError
from ._base import Matrix, MatrixTransform, conditioned, homogeneous, like, null_vector, points_of
from ._projective import refuse_both


class FundamentalMatrixTransform(MatrixTransform):
    """Takes a point to its epipolar line, between two views from uncalibrated cameras."""

    def __init__(self, matrix: Any = None, *, dimensionality: int | None = None) -> None:
        self._take(matrix, dimensionality)
        if self.dimensionality != 2:
            raise NotImplementedError(f"{type(self).__name__} is defined only in 2 dimensions")

    def __call__(self, coords: Any) -> Any:
        return like(homogeneous(points_of(coords)) @ self.params.T, coords)

    @property
    def inverse(self) -> Any:
        """The same from the second view to the first."""
        return type(self)(matrix=self.params.T)

    def residuals(self, src: Any, dst: Any) -> Any:
        """Sampson's distance of each pair of points from agreeing with the matrix."""
        first, second = homogeneous(points_of(src)), homogeneous(points_of(dst))
        lines, back = first @ self.params.T, second @ self.params
        slope = np.linalg.norm(np.hstack([lines[:, :2], back[:, :2]]), axis=1)
        return like(np.abs((second * lines).sum(axis=1)) / slope, src)

    def _singular_values(self, found: Matrix) -> list[float]:
        return [found[0], found[1], 0]

    def _fit(self, src: Matrix, dst: Matrix) -> None:
        # The normalised eight-point algorithm (Hartley, 1997).
        if src.shape != dst.shape or len(src) < 8:
            raise BadValueError("src and dst must have the same shape, and at least 8 points")
        self.params = np.full((3, 3), np.nan)
        (into, src), (out_of, dst) = conditioned(src, self.scaling), conditioned(dst, self.scaling)
        products = homogeneous(dst)[:, :, None] * homogeneous(src)[:, None]
        left, values, right = np.linalg.svd(null_vector(products.reshape(-1, 9)).reshape(3, 3))
        self.params = out_of.T @ (left * self._singular_values(values)) @ right @ into


class EssentialMatrixTransform(FundamentalMatrixTransform):
    """The same between calibrated cameras, related by a rotation matrix and a unit translation."""

    def __init__(
        self,
        *,
        rotation: Any = None,
        translation: Any = None,
        matrix: Any = None,
        dimensionality: int | None = None,
    ) -> None:
        if refuse_both(matrix, rotation, translation):
            if np.shape(rotation) != (3, 3) or np.size(translation) != 3:
                raise BadValueError("rotation must have shape (3, 3), and translation 3 numbers")
            rotation, translation = on_host(rotation, float), on_host(translation, float).ravel()
            if abs(np.linalg.det(rotation) - 1) > 1e-6:
                raise BadValueError("Rotation matrix must have unit determinant")
            if abs(np.linalg.norm(translation) - 1) > 1e-6:
                raise BadValueError("Translation vector must have unit length")
            matrix = np.cross(translation, rotation, axisb=0, axisc=0)
        super().__init__(matrix, dimensionality=dimensionality)

    def _singular_values(self, found: Matrix) -> list[float]:
        return [found[:2].mean()] * 2 + [0]
