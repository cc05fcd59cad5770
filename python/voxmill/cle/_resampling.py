"""Affine transforms, which sample at the pixels' centres and give 0 outside the image."""

import math
from typing import Any

import numpy as np

from .. import _operations as ops
from .._errors import BadValueError
from ._declaring import Image, Triple, operation, same, volume
from ._elements import FLOAT, rust
from ._matrix import AffineTransform, compute_output_shape_from_transform, inverse_of


def transformed(
    image: Image, output: Image | None, transform: AffineTransform, interpolate: bool, resize: bool
) -> Image:
    source = volume(image)
    shape = source.shape
    if resize:
        shape, transform = compute_output_shape_from_transform(shape, transform)
    shape = shape if output is None else volume(output).shape
    # Along z, y and x, in lists, since NumPy takes longer over them than a GPU does over an image.
    inverse = inverse_of(transform).tolist()[2::-1]
    rows = [(z, y, x, shift + (x + y + z) / 2 - 0.5) for x, y, z, shift in inverse]
    # Blending with the 0 outside would darken the edges of an image that was only resampled.
    mode, (depth, height, width) = "nearest", shape
    for (z, y, x, start), end in zip(rows, source.shape, strict=True):
        z, y, x = z * (depth - 1), y * (height - 1), x * (width - 1)
        reach = (abs(z) + abs(y) + abs(x)) / 2
        if not reach <= start + 0.5 + (z + y + x) / 2 + 1e-9 < end - reach:
            mode = "grid-constant"
    result = ops.affine_transform(
        source, np.array(rows), output_shape=shape, order=int(interpolate), mode=mode
    )
    while result.ndim > image.ndim and result.shape[0] == 1:
        result = result[0]
    return result


def _about_centre(
    image: Image, centered: bool, angles: Triple = (0, 0, 0), factors: Triple = (1, 1, 1)
) -> AffineTransform:
    transform, extent = AffineTransform(), volume(image).shape[::-1] if centered else (0, 0, 0)
    transform.center(extent, False)
    transform.scale(*reversed(factors))
    for axis, angle in enumerate(reversed(angles)):
        transform.rotate(axis, angle)
    transform.center(extent, True)
    return transform


@operation()
def rigid_transform(
    input_image: Image,
    output_image: Image | None = None,
    translate: Triple = 0,
    angle: Triple = 0,
    centered: bool = True,
    interpolate: bool = False,
    resize: bool = False,
) -> Any:
    """Turns about x, y and z by angles in degrees, and then moves."""
    transform = _about_centre(input_image, centered, angle)
    transform.translate(*reversed(translate))
    return transformed(input_image, output_image, transform, interpolate, resize)


@operation()
def rotate(
    input_image: Image,
    output_image: Image | None = None,
    angle: Triple = 0,
    centered: bool = True,
    interpolate: bool = False,
    resize: bool = False,
) -> Any:
    """Turns about x, y and z by angles in degrees."""
    return rigid_transform(
        input_image, output_image, (0, 0, 0), angle, centered, interpolate, resize
    )


@operation()
def translate(
    input_image: Image,
    output_image: Image | None = None,
    translate: Triple = 0,
    interpolate: bool = False,
) -> Any:
    """Moves the image."""
    return rigid_transform(input_image, output_image, translate, (0, 0, 0), False, interpolate)


@operation()
def scale(
    input_image: Image,
    output_image: Image | None = None,
    factor: Triple = 1,
    centered: bool = True,
    interpolate: bool = False,
    resize: bool = False,
) -> Any:
    """Stretches each axis by a factor."""
    transform = _about_centre(input_image, centered, factors=factor)
    return transformed(input_image, output_image, transform, interpolate, resize)


def _respaced(
    image: Image, output: Image | None, old: Triple, new: Triple, interpolate: bool
) -> Any:
    if not all(0 < it < math.inf for it in (*old, *new)):
        raise BadValueError(f"the spacings are {old} and {new}, and must be above 0")
    factors = [was / wanted for was, wanted in zip(old, new, strict=True)]
    factors[: 3 - image.ndim] = [1] * (3 - image.ndim)
    return scale(image, output, factors, False, interpolate, True)


@operation(None)
def make_isotropic(
    input_image: Image,
    output_image: Image | None = None,
    current_spacing: Triple = 1.0,
    target_spacing: float = -1.0,
    interpolate: bool = True,
) -> Any:
    """Resamples to cubic voxels, by default of the finest spacing."""
    side = target_spacing if target_spacing > 0 else min(current_spacing)
    return _respaced(input_image, output_image, current_spacing, (side,) * 3, interpolate)


@operation(None)
def make_anisotropic(
    input_image: Image,
    output_image: Image | None = None,
    current_spacing: float = -1.0,
    target_spacing: Triple = -1.0,
    interpolate: bool = True,
) -> Any:
    """Resamples cubic voxels to another spacing along each axis."""
    return _respaced(input_image, output_image, (current_spacing,) * 3, target_spacing, interpolate)


def deskewed(
    image: Image, output: Image | None, letter: str, angle: float, sizes: Triple, factor: float
) -> Image:
    if letter not in ("x", "y"):
        raise BadValueError(f"the direction is {letter!r}, and must be 'x' or 'y'")
    stack, transform = volume(image), AffineTransform()
    getattr(transform, f"deskew_{letter}")(angle, *reversed(sizes), factor)
    shape = (
        compute_output_shape_from_transform(stack.shape, transform)[0]
        if output is None
        else volume(output).shape
    )
    order = (0, 2, 1) if letter == "x" else (0, 1, 2)
    stack, (depth, length, across) = stack.transpose(order), (shape[axis] for axis in order)
    step = sizes[0] / sizes[order[1]] * factor
    result = rust.deskewed(stack, depth, length, angle, step, factor)
    if across != result.shape[2]:
        result = transformed(
            result, None, _about_centre(result, False, factors=(1, 1, factor)), False, True
        )
    turned: Image = volume(result).transpose(order).astype(FLOAT)
    return turned


def _add_deskewing(letter: str) -> None:
    @operation(
        same, f"deskew_{letter}", doc=f"Undoes the skew along {letter} of an oblique light sheet."
    )
    def _(
        input_image: Image,
        output_image: Image | None = None,
        angle: float = 30,
        voxel_size: Triple = 1.0,
        scale_factor: float = 1.0,
    ) -> Any:
        return deskewed(input_image, output_image, letter, angle, voxel_size, scale_factor)


_add_deskewing("x")
_add_deskewing("y")
