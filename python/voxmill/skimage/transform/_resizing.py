"""Changes of an image's size."""

import warnings
from math import prod
from typing import Any

import numpy as np

from ... import _operations
from ..._adapting import adapted, as_float, internal, on_device, on_host
from ..._errors import BadValueError
from ..._native import Array

ops: Any = _operations


def prepared(image: Any, order: int | None, preserve_range: bool) -> tuple[Array, int]:
    """The image in the type that it is interpolated in, and the order."""
    image = on_device(image)
    if order is None:
        order = int(image.dtype != bool)
    if image.dtype == bool and order != 0:
        raise BadValueError(f"order is {order}, and must be 0 for an image of type bool")
    return as_float(image, preserve_range) if order else image, int(order)


def _with_axes_for(image: Array, output_shape: Any) -> tuple[Array, tuple[int, ...]]:
    """The image and the new shape with as many axes. A last one that is not given is kept."""
    shape = tuple(round(float(it)) for it in output_shape)
    if len(shape) < image.ndim - 1:
        raise BadValueError(f"output_shape is {shape}, which is too short for {image.ndim} axes")
    if len(shape) > image.ndim:
        image = image.reshape(image.shape + (1,) * (len(shape) - image.ndim))
    return image, shape + image.shape[len(shape) :]


@adapted
def resize(
    image: Any,
    output_shape: Any,
    order: int | None = None,
    mode: str = "reflect",
    cval: float = 0,
    clip: bool = True,
    preserve_range: bool = False,
    anti_aliasing: bool | None = None,
    anti_aliasing_sigma: Any = None,
) -> Any:
    """Brings the image to another shape, and by default smooths it first where it shrinks."""
    image, order = prepared(image, order, preserve_range)
    image, shape = _with_axes_for(image, output_shape)
    if anti_aliasing and image.dtype == bool:
        raise BadValueError("anti_aliasing must be off for an image of type bool")
    sigmas = None
    if anti_aliasing_sigma is not None and anti_aliasing is not False:
        sigmas = (on_host(anti_aliasing_sigma, float) * np.ones(image.ndim)).tolist()
        sizes = zip(sigmas, image.shape, shape, strict=True)
        is_used = anti_aliasing or any(np.greater(image.shape, shape))
        if is_used and any(sigma > 0 and new >= old for sigma, old, new in sizes):
            warnings.warn(
                "Anti-aliasing standard deviation greater than 0 on an axis that does not shrink",
                stacklevel=3,
            )
    smooths = None if anti_aliasing is None else bool(anti_aliasing)
    return ops.resize(
        image,
        shape,
        order,
        mode,
        cval,
        bool(clip),
        anti_aliasing=smooths,
        anti_aliasing_sigma=sigmas,
    )


def axis_of_channels(image: Array, channel_axis: int | None) -> int | None:
    """Counted from the front."""
    if channel_axis is not None and not -image.ndim <= channel_axis < image.ndim:
        raise np.exceptions.AxisError(channel_axis, image.ndim)
    return None if channel_axis is None else channel_axis % image.ndim


@adapted
def rescale(
    image: Any,
    scale: Any,
    order: int | None = None,
    mode: str = "reflect",
    cval: float = 0,
    clip: bool = True,
    preserve_range: bool = False,
    anti_aliasing: bool | None = None,
    anti_aliasing_sigma: Any = None,
    *,
    channel_axis: int | None = None,
) -> Any:
    """Enlarges or shrinks the image by a factor, or by one for each axis but the channels'."""
    image, factors = on_device(image), on_host(scale, float).ravel()
    channels = axis_of_channels(image, channel_axis)
    axes = [it for it in range(image.ndim) if it != channels]
    if len(factors) not in (1, len(axes)):
        raise BadValueError(f"scale must be one number, or one for each of {len(axes)} axes")
    shape = np.array(image.shape)
    shape[axes] = np.maximum(np.round(shape[axes] * factors), 1)
    if channels is not None and np.size(anti_aliasing_sigma) == image.ndim:
        # scikit-image counts the channels as the last axis here.
        *others, last = anti_aliasing_sigma
        anti_aliasing_sigma = np.insert(np.array(others, float), channels, last)
    options = (order, mode, cval, clip, preserve_range, anti_aliasing, anti_aliasing_sigma)
    return resize(image, shape.tolist(), *options)


@adapted
def downscale_local_mean(image: Any, factors: Any, cval: float = 0, clip: bool = True) -> Any:
    """Shrinks the image to the mean of each block of pixels. `cval` fills up the last blocks."""
    image = on_device(image)
    # The blocks are filled up in the image's own type.
    cval, image = float(np.array(cval).astype(image.dtype)), as_float(image, preserve_range=True)
    factors = [int(it) for it in factors] if np.ndim(factors) else [int(factors)] * image.ndim
    if len(factors) != image.ndim:
        raise BadValueError(f"factors must be one number, or one for each of {image.ndim} axes")
    if image.ndim <= 3:
        return ops.downscale_local_mean(image, factors, cval)
    for axis, factor in enumerate(factors):
        before, after = image.shape[:axis], image.shape[axis + 1 :]
        lines = image.reshape(prod(before), image.shape[axis], prod(after))
        lines = ops.downscale_local_mean(lines, (1, factor, 1), cval)
        image = lines.reshape(*before, lines.shape[1], *after)
    return image


@adapted
def resize_local_mean(
    image: Any,
    output_shape: Any,
    grid_mode: bool = True,
    preserve_range: bool = False,
    *,
    channel_axis: int | None = None,
) -> Any:
    """Brings the image to another shape. Each new pixel is the mean of the area that it covers."""
    given, shape = on_device(image), list(output_shape)
    channels = axis_of_channels(given, channel_axis)
    if channels is not None:
        if len(shape) == given.ndim - 1:
            shape.insert(channels, given.shape[channels])
        if len(shape) != given.ndim or shape[channels] != given.shape[channels]:
            raise BadValueError(
                f"output_shape is {output_shape}, and must keep or leave out the channels' axis"
            )
    result, lengths = _with_axes_for(as_float(given, preserve_range), shape)
    changed = [axis for axis, length in enumerate(lengths) if length != result.shape[axis]]
    for axis in changed:
        result = internal.resized_by_area(result, axis, lengths[axis], bool(grid_mode))
    return result if changed else result.copy()
