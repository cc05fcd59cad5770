"""Images resampled by a map from the result's positions to their own."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _operations
from ..._adapting import adapted, internal, on_device, on_host, plainly_signed
from ..._errors import BadValueError
from ..._native import Array
from ._projective import joined, plane_rotation
from ._resizing import prepared

ops: Any = _operations

_PROJECTIVE = {
    "ProjectiveTransform",
    "AffineTransform",
    "EuclideanTransform",
    "SimilarityTransform",
}


def _prepared(image: Any, order: int | None, preserve_range: bool) -> tuple[Array, int]:
    image, order = prepared(image, order, preserve_range)
    if image.size == 0:
        raise BadValueError(f"the image has shape {image.shape}, and must not be empty")
    if order == 2:
        warnings.warn(
            "Bi-quadratic interpolation uses a spline, as in scikit-image since a bug in its own",
            stacklevel=4,
        )
    return image, order


def _size(output_shape: Any, image: Array) -> tuple[int, ...]:
    if output_shape is None:
        return image.shape[:2]
    lengths = on_host(output_shape, float)[:2].tolist()
    if any(abs(it - round(it)) > 1e-3 for it in lengths):
        raise BadValueError(f"output_shape is {output_shape}, and must hold whole numbers")
    return tuple(round(it) for it in lengths)


def _known_class(inverse_map: Any) -> str | None:
    """The name of the class, ours or scikit-image's, by which this object maps points."""
    for kind in type(inverse_map).__mro__:
        if not kind.__module__.removeprefix("voxmill.").startswith("skimage.transform."):
            if "__call__" in vars(kind):
                break
        elif kind.__name__ in {*_PROJECTIVE, "PolynomialTransform"}:
            return kind.__name__
    return None


def _positions(coord_map: Callable[..., Any], size: tuple[int, ...], **named: Any) -> NDArray[Any]:
    """The rows and the columns that a function of (column, row) points gives for a grid."""
    points = np.empty((*size, 2))
    points[..., 0], points[..., 1] = np.arange(size[1]), np.arange(size[0])[:, None]
    mapped = on_host(coord_map(points.reshape(-1, 2), **named), float)
    return mapped.reshape(*size, 2)


@plainly_signed
def warp_coords(coord_map: Any, shape: Any, dtype: Any = np.float64) -> Any:
    """Positions for `map_coordinates` from a function of (column, row) points, in NumPy."""
    shape = tuple(round(float(it)) for it in shape)
    points = _positions(coord_map, shape[:2]).reshape(*shape[:2], *[1] * (len(shape) - 2), 2)
    coordinates = np.empty((len(shape), *shape), dtype)
    coordinates[0], coordinates[1] = points[..., 1], points[..., 0]
    if len(shape) == 3:
        coordinates[2] = np.arange(shape[2])
    return coordinates


@adapted
def warp(
    image: Any,
    inverse_map: Any,
    map_args: dict[str, Any] | None = None,
    output_shape: Any = None,
    order: int | None = None,
    mode: str = "constant",
    cval: float = 0.0,
    clip: bool = True,
    preserve_range: bool = False,
) -> Any:
    """Resamples by a matrix, a transform, a function of (column, row) points, or positions.

    Transforms may be scikit-image's own. A function is called once, with a NumPy array.
    """
    image, order = _prepared(image, order, preserve_range)
    options, kind = (order, mode, cval, bool(clip)), _known_class(inverse_map)
    if not callable(inverse_map) and np.shape(inverse_map) != (3, 3):
        return internal.warped_to_points(image, on_device(inverse_map), *options)
    if image.ndim not in (2, 3):
        raise BadValueError(
            f"the image has shape {image.shape}, and only one of 2 axes and perhaps channels can be"
            " warped by a matrix or a function"
        )
    size = _size(output_shape, image)
    if kind in _PROJECTIVE or not callable(inverse_map):
        matrix = on_host(inverse_map.params if kind else inverse_map, float)
        named = dict(zip(("order", "mode", "cval", "clip"), options, strict=True))
        return ops.warp(image, np.ascontiguousarray(matrix), output_shape=size, **named)
    if kind == "PolynomialTransform":
        factors = tuple(on_host(inverse_map.params, float).tolist())
        return internal.warped_by_polynomials(image, factors, size, *options)
    points = on_device(_positions(inverse_map, size, **map_args or {}))
    return internal.warped_to_points(image, points.transpose(2, 0, 1)[::-1], *options)


@adapted
def rotate(
    image: Any,
    angle: float,
    resize: bool = False,
    center: Any = None,
    order: int | None = None,
    mode: str = "constant",
    cval: float = 0,
    clip: bool = True,
    preserve_range: bool = False,
) -> Any:
    """Turns the image anticlockwise by an angle in degrees, about a (column, row) point."""
    image = on_device(image)
    last = np.array([image.shape[1], image.shape[0]]) - 1
    middle = last / 2 if center is None else on_host(center, float)
    turn, size = plane_rotation(np.deg2rad(angle)), None
    matrix = joined(turn, middle - turn @ middle)
    if resize:
        corners = (np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * last - matrix[:2, 2]) @ turn
        matrix[:2, 2] += turn @ corners.min(axis=0)
        size = np.round(np.ptp(corners, axis=0) + 1)[::-1]
    return warp(image, matrix, None, size, order, mode, cval, clip, preserve_range)


@adapted
def swirl(
    image: Any,
    center: Any = None,
    strength: float = 1,
    radius: float = 100,
    rotation: float = 0,
    output_shape: Any = None,
    order: int | None = None,
    mode: str = "reflect",
    cval: float = 0,
    clip: bool = True,
    preserve_range: bool = False,
) -> Any:
    """Twists the image about a (column, row) point, the more the nearer to it."""
    image, order = _prepared(image, order, preserve_range)
    point = np.divide(image.shape[:2], 2) if center is None else on_host(center, float)[::-1]
    twist = (tuple(point.tolist()), float(strength), float(radius), float(rotation))
    return internal.swirled(
        image, *twist, _size(output_shape, image), order, mode, cval, bool(clip)
    )


@adapted
def warp_polar(
    image: Any,
    center: Any = None,
    *,
    radius: float | None = None,
    output_shape: Any = None,
    scaling: str = "linear",
    channel_axis: int | None = None,
    **kwargs: Any,
) -> Any:
    """Unrolls the image around a (row, column) point, into angles and distances."""
    image, order = _prepared(image, kwargs.pop("order", None), kwargs.pop("preserve_range", False))
    return ops.warp_polar(
        image,
        None if center is None else on_host(center, float).tolist(),
        radius=radius,
        output_shape=None if output_shape is None else _size(output_shape, image),
        scaling=str(scaling),
        channel_axis=channel_axis,
        order=order,
        **kwargs,
    )
