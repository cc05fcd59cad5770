"""Inverting, comparing, remapping and tiling images."""

import math
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, delivered, dtype_of, float_type, internal, on_device, on_host
from ..._errors import BadTypeError, BadValueError
from ..._native import empty
from ._types import narrowed


@adapted
def invert(image: Any, signed_float: bool = False) -> Any:
    """Swaps the ends of the type's range. That of floats is 0 to 1, or if signed -1 to 1."""
    dtype, image = dtype_of(image), on_device(image)
    if dtype.kind in "biu":
        return ~image
    return narrowed(-image if signed_float else 1 - image, dtype)


@adapted
def compare_images(
    image0: Any, image1: Any, *, method: str = "diff", n_tiles: tuple[int, int] = (8, 8)
) -> Any:
    """Two images' difference (`diff`), their mean (`blend`), or tiles of each (`checkerboard`)."""
    dtype, first, second = float_type(image0, image1), on_device(image0), on_device(image1)
    if first.shape != second.shape:
        raise BadValueError(f"the images must have the same shape: {first.shape}, {second.shape}")
    if method in ("diff", "blend"):
        return internal.blend_or_difference(first, second, method == "blend", dtype)
    if method != "checkerboard":
        raise BadValueError(f"method is {method!r}, and must be diff, blend or checkerboard")
    if first.ndim != 2:
        raise BadValueError(f"a checkerboard's images must be 2-dimensional, not {first.shape}")

    def marks(size: int, tiles: int, beyond: int) -> Any:
        """Whether each pixel's tile is odd. Those that are left over match no other mark."""
        side = size // tiles
        result = np.full(size, beyond, np.uint8)
        result[: side * tiles] = np.repeat(np.arange(tiles) % 2, side)
        return result

    rows, columns = marks(first.shape[0], n_tiles[0], 2), marks(first.shape[1], n_tiles[1], 3)
    return internal.checkered(first, second, on_device(rows[:, None]), on_device(columns), dtype)


@adapted
def map_array(input_arr: Any, input_vals: Any, output_vals: Any, out: Any = None) -> Any:
    """Replaces each of `input_vals` by its partner in `output_vals`, and other integers by 0."""
    image = on_device(input_arr)
    if image.dtype.kind not in "iu":
        raise BadTypeError(f"The dtype of an array to be remapped should be integer: {image.dtype}")
    if out is not None and out.shape != image.shape:
        raise BadValueError(f"out has shape {out.shape}, and must have the input's {image.shape}")
    keys = on_host(input_vals).astype(image.dtype, copy=False)
    values = on_host(output_vals, None if out is None else out.dtype)
    return delivered(internal.mapped_by_keys(image, keys, values), out)


@adapted
def montage(
    arr_in: Any,
    fill: Any = "mean",
    rescale_intensity: bool = False,
    grid_shape: tuple[int, int] | None = None,
    padding_width: int = 0,
    *,
    channel_axis: int | None = None,
) -> Any:
    """Lays the images along the first axis side by side, in a grid that is by default square."""
    images = ops.stack(list(arr_in)) if isinstance(arr_in, list | tuple) else arr_in
    dtype, images = dtype_of(images), on_device(images)
    if images.ndim != (3 if channel_axis is None else 4):
        raise BadValueError(f"arr_in has shape {images.shape}: give 3 axes, and any channel_axis")
    if channel_axis is not None and not -4 <= channel_axis < 4:
        raise np.exceptions.AxisError(channel_axis, 4, "channel_axis")
    images = images[..., None] if channel_axis is None else ops.moveaxis(images, channel_axis, -1)
    count, height, width, channels = images.shape
    rows, columns = map(int, grid_shape or [math.ceil(math.sqrt(count))] * 2)
    if rows * columns < count:
        raise BadValueError(f"grid_shape is {grid_shape}, which has no room for {count} images")
    if rescale_intensity:
        from ..exposure import rescale_intensity as rescaled

        images = ops.stack([rescaled(it) for it in images])

    pad = padding_width
    if not pad and rows * columns == count:
        grid = images.reshape(rows, columns, height, width, channels).swapaxes(1, 2).copy()
        shape = (rows * height, columns * width, channels)
        return narrowed(grid.reshape(shape[: 2 if channel_axis is None else 3]), dtype)
    canvas = empty(
        (rows * (height + pad) + pad, columns * (width + pad) + pad, channels), images.dtype
    )
    if pad or rows * columns > count:
        if isinstance(fill, str) and fill == "mean":
            fill = [images[..., it].mean() for it in range(channels)]
        start = 0 if pad else count // columns * height
        canvas[start:] = on_device(on_host(fill).astype(images.dtype))
    cells = canvas[pad:, pad:].reshape(rows, height + pad, columns, width + pad, channels)
    cells = cells[:, :height, :, :width].swapaxes(1, 2)
    whole, rest = divmod(count, columns)
    cells[:whole] = images[: whole * columns].reshape(whole, columns, height, width, channels)
    if rest:
        cells[whole, :rest] = images[whole * columns :]
    if channel_axis is None:
        return narrowed(canvas[..., 0], dtype)
    return narrowed(canvas, dtype)
