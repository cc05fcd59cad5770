"""Projective and affine maps."""

from typing import Any

import numpy as np

from ..._adapting import on_host, plainly_signed
from ..._errors import BadTypeError, BadValueError
from ._base import (
    Degenerate,
    Matrix,
    MatrixTransform,
    conditioned,
    homogeneous,
    like,
    null_vector,
    points_of,
    projected,
)


class ProjectiveTransform(MatrixTransform):
    """A homography: any map that keeps lines straight, given by a homogeneous matrix."""

    _has_perspective = True

    def __init__(self, matrix: Any = None, *, dimensionality: int | None = None) -> None:
        self._take(matrix, dimensionality)

    def __call__(self, coords: Any) -> Any:
        return like(projected(self.params, points_of(coords)), coords)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Matrix:
        return np.array(self.params, dtype) if copy else np.asarray(self.params, dtype)

    def __add__(self, other: Any) -> Any:
        """This transform, and then the other."""
        if "ProjectiveTransform" not in (it.__name__ for it in type(other).__mro__):
            raise BadTypeError(f"a {type(other).__name__} cannot follow a {type(self).__name__}")
        kind = type(self) if type(self).__name__ == type(other).__name__ else ProjectiveTransform
        return kind(other.params @ self.params)

    @property
    def inverse(self) -> Any:
        """The transform that undoes this one."""
        return type(self)(matrix=np.linalg.inv(self.params))

    def _fit(self, src: Matrix, dst: Matrix, weights: Any = None) -> None:
        # The direct linear transform, by total least squares.
        ndim = src.shape[1]
        self.params = np.full((ndim + 1, ndim + 1), np.nan)
        (into, src), (out_of, dst) = conditioned(src, self.scaling), conditioned(dst, self.scaling)
        rows = homogeneous(src)
        divisors = np.concatenate([-rows * along[:, None] for along in dst.T])
        free = ndim + 1 if self._has_perspective else 1
        solution = null_vector(
            np.hstack([np.kron(np.eye(ndim), rows), divisors[:, -free:]]), weights
        )
        if np.isclose(solution[-1], 0):
            raise Degenerate("Right singular vector has 0 final element")
        entries = np.insert(solution, ndim * (ndim + 1), np.zeros(ndim + 1 - free))
        matrix = np.linalg.inv(out_of) @ entries.reshape(ndim + 1, -1) @ into
        self.params = matrix / matrix[-1, -1]


def refuse_both(matrix: Any, *parts: Any) -> bool:
    """Whether any part of a transform is given, in which case its matrix must not be."""
    has_parts = any(it is not None for it in parts)
    if has_parts and matrix is not None:
        raise BadValueError("give either the matrix or the parts of a transform, and not both")
    return has_parts


def plane_rotation(angle: float) -> Matrix:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def joined(linear: Matrix, translation: Any) -> Matrix:
    """The homogeneous matrix of a linear map that a translation follows."""
    matrix = np.eye(len(linear) + 1)
    matrix[:-1, :-1], matrix[:-1, -1] = linear, 0 if translation is None else on_host(translation)
    return matrix


class AffineTransform(ProjectiveTransform):
    """A map that keeps lines parallel. In a plane it is a scale, shear, turn and shift."""

    _has_perspective = False

    def __init__(
        self,
        matrix: Any = None,
        *,
        scale: Any = None,
        shear: Any = None,
        rotation: float | None = None,
        translation: Any = None,
        dimensionality: int | None = None,
    ) -> None:
        if refuse_both(matrix, scale, shear, rotation, translation):
            if dimensionality not in (None, 2):
                raise BadValueError("beyond 2 dimensions an affine transform needs its matrix")
            is_pair = translation is None or np.shape(translation) == (2,)
            if np.iterable(rotation) or max(np.size(scale), np.size(shear)) > 2 or not is_pair:
                raise BadValueError(
                    "rotation must be a number, translation a pair, the others either"
                )
            slant_x, slant_y = np.tan(shear if np.ndim(shear) else (shear or 0, 0))
            scales = np.broadcast_to(1 if scale is None else scale, 2)
            linear = plane_rotation(rotation or 0) @ [[1, -slant_x], [-slant_y, 1]] * scales
            matrix = joined(linear, translation)
        self._take(matrix, dimensionality)

    def _in_plane(self) -> Matrix:
        if self.dimensionality != 2:
            raise NotImplementedError("rotation and shear are defined only in 2 dimensions")
        return self.params

    @property
    def scale(self) -> Any:
        """The factor along each axis."""
        lengths = np.linalg.norm(self.params[:, :-1], axis=0)
        return lengths * (1, abs(np.cos(self.shear))) if self.dimensionality == 2 else lengths

    @property
    def rotation(self) -> float:
        """The angle by which the x axis turns, in radians."""
        matrix = self._in_plane()
        return float(np.arctan2(matrix[1, 0], matrix[0, 0]))

    @property
    def shear(self) -> float:
        """By how much more the y axis turns."""
        matrix = self._in_plane()
        return float(np.arctan2(-matrix[0, 1], matrix[1, 1])) - self.rotation

    @property
    def translation(self) -> Matrix:
        """Where the origin goes."""
        return self.params[:-1, -1]


@plainly_signed
def matrix_transform(coords: Any, matrix: Any) -> Any:
    """Where a homogeneous matrix takes some points."""
    return ProjectiveTransform(matrix)(coords)
