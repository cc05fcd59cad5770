"""Transforms by a matrix."""

import warnings
from typing import Any

from ._declaring import OPERATIONS, Image, Operation, operation, variant
from ._matrix import AffineTransform, as_transform, compute_output_shape_from_transform
from ._resampling import deskewed, transformed

__all__ = [
    "AffineTransform",
    "affine_transform",
    "affine_transform_deskew",
    "compute_output_shape_from_transform",
]

_OWN: dict[str, Operation] = {}


@operation(name="affine_transform", into=_OWN)
def _affine_transform(
    input_image: Image,
    output_image: Image | None = None,
    transform_matrix: object = None,
    interpolate: bool = False,
    resize: bool = False,
    transform: object = None,
    linear_interpolation: bool | None = None,
    auto_size: bool | None = None,
) -> Any:
    """Applies a 3x3 or 4x4 matrix from input to output positions, along x, y and z.

    `transform`, `linear_interpolation` and `auto_size` are earlier names of the three before them.
    """
    if any(it is not None for it in (transform, linear_interpolation, auto_size)):
        warnings.warn("use transform_matrix, interpolate and resize", DeprecationWarning, 4)
    matrix = as_transform(transform_matrix if transform is None else transform)
    interpolate = interpolate if linear_interpolation is None else linear_interpolation
    return transformed(
        input_image, output_image, matrix, interpolate, resize if auto_size is None else auto_size
    )


@operation(name="affine_transform_deskew", into=_OWN)
def _affine_transform_deskew(
    input_image: Image,
    output_image: Image | None = None,
    transform_matrix: object = None,
    deskew_angle: float = 0.0,
    voxel_size: tuple[float, float, float] = (1.0, 1.0, 1.0),
    deskew_direction: str = "x",
    resize: bool = False,
) -> Any:
    """Deskews by an angle and a voxel size (z, y, x). Of a matrix, only its scale is used."""
    across = 1 if deskew_direction == "x" else 0
    factor = as_transform(transform_matrix)[across, across]
    like = input_image if output_image is None and not resize else output_image
    return deskewed(input_image, like, deskew_direction, deskew_angle, voxel_size, factor)


affine_transform, affine_transform_deskew = _OWN.values()
for _function in _OWN.values():
    _function.__module__ = __name__

# The package's own form has no device.
OPERATIONS["affine_transform"] = affine_transform
variant("affine_transform", "affine_transform", {"device": None})
