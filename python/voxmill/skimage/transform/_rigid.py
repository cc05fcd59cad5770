"""Maps that keep shapes."""

import warnings
from typing import Any

import numpy as np

from ..._adapting import on_host
from ..._errors import BadValueError
from ._base import Degenerate, Matrix
from ._projective import ProjectiveTransform, joined, plane_rotation, refuse_both


def _rigid_matrix(rotation: Any, translation: Any, dimensionality: int | None) -> Matrix:
    """From an angle in a plane, or from Euler angles about x, y and z."""
    if np.ndim(translation):
        if dimensionality not in (None, len(translation)):
            raise BadValueError(f"translation must have a length of {dimensionality}")
        dimensionality = len(translation)
    if rotation is None:
        return joined(np.eye(dimensionality or 2), translation)
    angles = on_host(rotation, float).ravel()
    ndim = {1: 2, 3: 3}.get(len(angles))
    if ndim is None or dimensionality not in (None, ndim):
        raise BadValueError(
            "rotation must be one angle in 2 dimensions or three in 3, as translation has"
        )
    linear = np.eye(ndim)
    for angle, plane in zip(angles[::-1], [(0, 1), (2, 0), (1, 2)], strict=False):
        turn = np.eye(ndim)
        turn[np.ix_(plane, plane)] = plane_rotation(angle)
        linear = turn @ linear
    return joined(linear, translation)


class EuclideanTransform(ProjectiveTransform):
    """A rotation and then a translation."""

    _has_scale = False

    def __init__(
        self,
        matrix: Any = None,
        *,
        rotation: Any = None,
        translation: Any = None,
        dimensionality: int | None = None,
    ) -> None:
        if refuse_both(matrix, rotation, translation):
            matrix, dimensionality = _rigid_matrix(rotation, translation, dimensionality), None
        self._take(matrix, dimensionality)

    def _fit(self, src: Matrix, dst: Matrix) -> None:  # type: ignore[override]
        # Least squares by Umeyama's (1991) method.
        ndim = src.shape[1]
        self.params = np.full((ndim + 1, ndim + 1), np.nan)
        spread = src - src.mean(axis=0)
        left, values, right = np.linalg.svd((dst - dst.mean(axis=0)).T @ spread)
        if not values[0] > 0:
            raise Degenerate("Poor conditioning for estimation")
        signs = np.ones(ndim)
        signs[-1] = np.sign(np.linalg.det(left) * np.linalg.det(right))
        linear = left * signs @ right
        if self._has_scale:
            linear *= values @ signs / (spread**2).sum()
        self.params = joined(linear, dst.mean(axis=0) - linear @ src.mean(axis=0))

    @property
    def rotation(self) -> Any:
        """The angle in radians, or in 3 dimensions the matrix of the linear part."""
        if self.dimensionality > 3:
            raise NotImplementedError("rotation is defined only in 2 and 3 dimensions")
        if self.dimensionality == 3:
            return self.params[:3, :3]
        return float(np.arctan2(self.params[1, 0], self.params[1, 1]))

    @property
    def translation(self) -> Matrix:
        """Where the origin goes."""
        return self.params[:-1, -1]


class SimilarityTransform(EuclideanTransform):
    """An even change of size, a rotation, and then a translation."""

    _has_scale = True

    def __init__(
        self,
        matrix: Any = None,
        *,
        scale: Any = None,
        rotation: Any = None,
        translation: Any = None,
        dimensionality: int | None = None,
    ) -> None:
        if refuse_both(matrix, scale, rotation, translation):
            if np.ndim(scale):
                dimensionality = dimensionality or np.size(scale)
            elif dimensionality == 3 and rotation is None and translation is None:
                warnings.warn(
                    "scikit-image will stop taking one scale alone with dimensionality=3:"
                    " give a translation too",
                    FutureWarning,
                    stacklevel=2,
                )
            matrix, dimensionality = _rigid_matrix(rotation, translation, dimensionality), None
            matrix[:-1, :-1] *= 1 if scale is None else on_host(scale)
        self._take(matrix, dimensionality)

    @property
    def scale(self) -> Any:
        """The factor on all lengths."""
        if self.dimensionality > 3:
            raise NotImplementedError("scale is defined only in 2 and 3 dimensions")
        return (np.sqrt if self.dimensionality == 2 else np.cbrt)(np.linalg.det(self.params))
