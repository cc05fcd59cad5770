"""What the transform classes share. Their matrices and points are small, and stay in NumPy."""

import textwrap
import warnings
from abc import ABC, abstractmethod
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..._adapting import on_host
from ..._errors import BadValueError
from ..._native import Array, asarray

Matrix = NDArray[Any]


class FailedEstimationAccessError(AttributeError):
    """A failed estimation was used as a transform."""


class FailedEstimation:
    """What `from_estimate` gives when the points fix no transform. It counts as false."""

    def __init__(self, message: str) -> None:
        self.message = message

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"FailedEstimation({self.message!r})"

    def __call__(self, *arguments: Any, **named: Any) -> NoReturn:
        raise TypeError(f"FailedEstimation is not callable. {self.message}")

    def __getattr__(self, name: str) -> NoReturn:
        message = vars(self).get("message", "")
        raise FailedEstimationAccessError(f"FailedEstimation has no attribute {name!r}. {message}")


class Degenerate(Exception):
    """The points fix no transform."""


def points_of(coords: Any) -> Matrix:
    """A row for each point."""
    return np.atleast_2d(on_host(coords))


def like(points: Matrix, given: Any) -> Any:
    """On the device of the points that were given, if they had one."""
    return asarray(points, device=given.device) if isinstance(given, Array) else points


def homogeneous(points: Matrix) -> Matrix:
    return np.column_stack([points, np.ones(len(points))])


def projected(matrix: Matrix, points: Matrix) -> Matrix:
    """Points through a homogeneous matrix. Those that go to infinity come out merely huge."""
    images = homogeneous(points) @ matrix.T
    weights = np.where(images[:, -1:] == 0, np.finfo(float).eps, images[:, -1:])
    result: Matrix = images[:, :-1] / weights
    return result


def conditioned(points: Matrix, scaling: str) -> tuple[Matrix, Matrix]:
    """Hartley's (1997) matrix that centres points and scales them to about 1, and those points."""
    ndim, middle = points.shape[1], points.mean(axis=0)
    squares = (points - middle) ** 2
    if scaling == "raw":
        return np.eye(ndim + 1), points
    if scaling not in ("rms", "mrs"):
        raise BadValueError(f'Unexpected "scaling" {scaling!r}: it must be rms, mrs or raw')
    spread = np.sqrt(squares.mean() if scaling == "rms" else squares.mean(axis=1))
    if not spread.mean() > 0:
        raise Degenerate("Scaling generated NaN values")
    matrix = np.eye(ndim + 1)
    matrix[:ndim] = np.column_stack([np.eye(ndim), -middle]) / spread.mean()
    return matrix, projected(matrix, points)


def null_vector(equations: Matrix, weights: Any = None) -> Matrix:
    """The unit vector that best solves homogeneous equations, in blocks of one a point."""
    if weights is not None:
        roots = np.sqrt(on_host(weights, float) / np.max(on_host(weights)))
        equations = equations * np.tile(roots, len(equations) // len(roots))[:, None]
    is_short = len(equations) < equations.shape[1]
    vector: Matrix = np.linalg.svd(equations, full_matrices=is_short)[2][-1]
    return vector


class Transform(ABC):
    """A map of points, each a row of (x, y, ...)."""

    @abstractmethod
    def __call__(self, coords: Any) -> Any:
        """Where the points go."""

    @property
    @abstractmethod
    def inverse(self) -> Any:
        """The transform that undoes this one."""

    @classmethod
    @abstractmethod
    def identity(cls, dimensionality: int | None = None) -> Any:
        """The transform that moves nothing."""

    @abstractmethod
    def _fit(self, src: Matrix, dst: Matrix, *options: Any, **named: Any) -> None:
        """Takes the parameters that best bring `src` to `dst`, or raises `Degenerate`."""

    def residuals(self, src: Any, dst: Any) -> Any:
        """How far each point of `src` ends from its own in `dst`."""
        return like(np.linalg.norm(self(points_of(src)) - points_of(dst), axis=1), src)

    @classmethod
    def from_estimate(cls, src: Any, dst: Any, *options: Any, **named: Any) -> Any:
        """The transform that best brings `src` to `dst`, or a false `FailedEstimation`."""
        transform = cls.identity(points_of(src).shape[1])
        try:
            transform._fit(on_host(src, float), on_host(dst, float), *options, **named)
        except Degenerate as reason:
            return FailedEstimation(f"{cls.__name__}: {reason}")
        return transform

    def estimate(self, src: Any, dst: Any, *options: Any, **named: Any) -> bool:
        """Like `from_estimate`, but changes this transform, and says whether that worked."""
        warnings.warn("`estimate` is deprecated: use `from_estimate`", FutureWarning, stacklevel=2)
        try:
            self._fit(on_host(src, float), on_host(dst, float), *options, **named)
        except Degenerate:
            return False
        return True


class MatrixTransform(Transform):
    """One that a square matrix, `params`, describes."""

    scaling = "rms"

    def _take(self, matrix: Any, dimensionality: int | None) -> None:
        ndim = 2 if dimensionality is None else dimensionality
        self.params: Matrix = np.eye(ndim + 1) if matrix is None else on_host(matrix)
        shape = self.params.shape
        if len(shape) != 2 or shape[0] != shape[1]:
            raise BadValueError(f"the matrix has shape {shape}, and must be square")
        if dimensionality not in (None, shape[0] - 1):
            raise BadValueError(f"a matrix of shape {shape} has no dimensionality {dimensionality}")
        if shape[0] < 3:
            raise NotImplementedError(f"{type(self).__name__} needs at least 2 dimensions")

    @classmethod
    def identity(cls, dimensionality: int | None = None) -> Any:
        """The transform that moves nothing."""
        made: Any = cls
        return made(matrix=np.eye(3 if dimensionality is None else dimensionality + 1))

    @property
    def dimensionality(self) -> int:
        """How many coordinates a point has."""
        return len(self.params) - 1

    def __str__(self) -> str:
        rows = textwrap.indent(np.array2string(self.params, separator=", "), "    ")
        return f"<{type(self).__name__}(matrix=\n{rows})>"

    def __repr__(self) -> str:
        return f"{str(self)[:-1]} at {id(self):#x}>"
