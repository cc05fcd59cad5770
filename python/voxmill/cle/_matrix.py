"""`AffineTransform`: a matrix from input to output positions, along x, y and z."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._errors import BadIndexError, BadTypeError, BadValueError

_Matrix = NDArray[np.float32]


class BadStepError(BadValueError, RuntimeError):
    """clEsperanto's transforms raise a RuntimeError for a wrong argument."""


class AffineTransform:
    """Starts as the identity. Each method adds a step after the ones before it."""

    __module__ = "voxmill.cle"

    def __init__(self, matrix: ArrayLike | None = None) -> None:
        given = np.eye(4) if matrix is None else np.array(matrix, float)
        if given.size not in (9, 16):
            raise BadValueError(f"the matrix has {given.size} values, and must have 9 or 16")
        self._matrix = given.reshape(4, 4) if given.size == 16 else np.eye(4)
        if given.size == 9:
            self._matrix[np.ix_([0, 1, 3], [0, 1, 3])] = given.reshape(3, 3)

    def translate(self, translate_x: float, translate_y: float, translate_z: float) -> None:
        self._matrix[:3, 3] += translate_x, translate_y, translate_z

    def scale(self, scale_x: float, scale_y: float, scale_z: float) -> None:
        self._matrix = np.diag([scale_x, scale_y, scale_z, 1]) @ self._matrix

    def center(self, shape: Sequence[int], undo: bool) -> None:
        """Moves the centre of an image of this width, height and depth to the origin, or back."""
        self.translate(*(length / (2 if undo else -2) for length in shape))

    def rotate(self, axis: int, angle_deg: float) -> None:
        """Turns about x (0), y (1) or z (2)."""
        if axis not in (0, 1, 2):
            raise BadStepError(f"the axis is {axis}, and must be 0 (x), 1 (y) or 2 (z)")
        sine, cosine = (round(it(math.radians(angle_deg)), 15) for it in (math.sin, math.cos))
        turn, plane = np.eye(4), [(axis + 1) % 3, (axis + 2) % 3]
        turn[np.ix_(plane, plane)] = [[cosine, -sine], [sine, cosine]]
        self._matrix = turn @ self._matrix

    def rotate_around_x_axis(self, angle_deg: float) -> None:
        self.rotate(0, angle_deg)

    def rotate_around_y_axis(self, angle_deg: float) -> None:
        self.rotate(1, angle_deg)

    def rotate_around_z_axis(self, angle_deg: float) -> None:
        self.rotate(2, angle_deg)

    def _shear(self, first: int, second: int, angles: tuple[float, float]) -> None:
        if not all(-90 < it < 90 for it in angles):
            raise BadStepError(f"the angles are {angles}, and must be between -90 and 90")
        shear = np.eye(4)
        shear[first, second], shear[second, first] = np.tan(np.radians(angles))
        self._matrix = self._matrix @ shear

    def shear_in_x_plane(self, shear_y_deg: float, shear_z_deg: float) -> None:
        """Unlike the other steps, a shear comes before those that are there."""
        self._shear(1, 2, (shear_y_deg, shear_z_deg))

    def shear_in_y_plane(self, shear_x_deg: float, shear_z_deg: float) -> None:
        self._shear(0, 2, (shear_x_deg, shear_z_deg))

    def shear_in_z_plane(self, shear_x_deg: float, shear_y_deg: float) -> None:
        self._shear(0, 1, (shear_x_deg, shear_y_deg))

    def _deskew(
        self, axis: int, angle: float, sizes: tuple[float, float, float], factor: float
    ) -> None:
        step = sizes[2] / sizes[axis]
        self._matrix[axis, 2] += math.cos(math.radians(angle)) * step
        self.scale(factor, factor, factor * math.sin(math.radians(angle)) * step)
        self.rotate(1 - axis, -angle if axis else angle)

    def deskew_x(
        self,
        angle_deg: float,
        voxel_size_x: float,
        voxel_size_y: float,
        voxel_size_z: float,
        scale_factor: float = 1,
    ) -> None:
        """Undoes the skew of an oblique light sheet along x."""
        self._deskew(0, angle_deg, (voxel_size_x, voxel_size_y, voxel_size_z), scale_factor)

    def deskew_y(
        self,
        angle_deg: float,
        voxel_size_x: float,
        voxel_size_y: float,
        voxel_size_z: float,
        scale_factor: float = 1,
    ) -> None:
        """The same along y."""
        self._deskew(1, angle_deg, (voxel_size_x, voxel_size_y, voxel_size_z), scale_factor)

    def get_matrix(self) -> _Matrix:
        return self._matrix.astype(np.float32)

    def get_transpose(self) -> _Matrix:
        return self.get_matrix().T

    def get_inverse(self) -> _Matrix:
        return inverse_of(self).astype(np.float32)

    def get_inverse_transpose(self) -> _Matrix:
        return self.get_inverse().T

    @staticmethod
    def to_array(matrix: ArrayLike) -> list[float]:
        """A matrix's 16 values, column by column."""
        if np.shape(matrix) != (4, 4):
            raise BadValueError(f"the matrix has shape {np.shape(matrix)}, and must be 4 by 4")
        return [float(it) for it in np.ravel(matrix, "F")]

    def __array__(self, *args: Any, **kwargs: Any) -> _Matrix:
        return self.get_matrix()

    def __getitem__(self, index: tuple[int, int]) -> float:
        return float(self._matrix[_checked(index)])

    def __setitem__(self, index: tuple[int, int], value: float) -> None:
        self._matrix[_checked(index)] = value

    def __repr__(self) -> str:
        return f"AffineTransform({self.get_matrix().tolist()})"


def _checked(index: tuple[int, int]) -> tuple[int, int]:
    if not all(0 <= it < 4 for it in index):
        raise BadIndexError(f"the index is {index}, and must be a row and a column from 0 to 3")
    return index


def as_transform(matrix: Any) -> AffineTransform:
    matrix = matrix if matrix is None or isinstance(matrix, AffineTransform) else np.asarray(matrix)
    if isinstance(matrix, np.ndarray) and matrix.size not in (9, 16):
        raise BadTypeError(
            "the transform must be an AffineTransform, or a matrix of 9 or 16 values"
        )
    return AffineTransform(matrix._matrix if isinstance(matrix, AffineTransform) else matrix)


def inverse_of(transform: AffineTransform) -> NDArray[Any]:
    try:
        return np.linalg.inv(transform._matrix)
    except np.linalg.LinAlgError:
        raise BadValueError("the transform has no inverse") from None


def compute_output_shape_from_transform(
    input_shape: Sequence[int], transform_matrix: Any
) -> tuple[tuple[int, ...], AffineTransform]:
    """The shape that holds a transformed image, and the transform that puts it there."""
    transform = as_transform(transform_matrix)
    corners = itertools.product(*((0, it) for it in (1, 1, *input_shape)[:-4:-1]), [1])
    moved = (transform._matrix @ np.transpose(list(corners)))[:3]
    transform.translate(*-moved.min(axis=1))
    return tuple(max(int(it + 0.5 + 1e-9), 1) for it in np.ptp(moved, axis=1)[::-1]), transform
