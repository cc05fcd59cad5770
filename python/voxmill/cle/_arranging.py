"""Moving, cutting, joining and setting pixels."""

from collections.abc import Callable
from typing import Any

from .. import _operations as ops
from .._errors import BadValueError
from ._array import filled_like
from ._declaring import Image, Triple, axis_of, common, for_axes, operation, same, trimmed, volume
from ._elements import converted, held, store
from ._pointwise import index_along


def _add_transposition(letters: str) -> None:
    first, second = ("zyx".index(it) for it in letters)

    @operation(
        same, f"transpose_{letters}", doc=f"Swaps {letters[0]} and {letters[1]}.", is_view=True
    )
    def _(input_image: Image) -> Any:
        swapped = volume(input_image).swapaxes(first, second)
        return swapped[0] if letters == "xy" and input_image.ndim < 3 else swapped


for _letters in ("xy", "xz", "yz"):
    _add_transposition(_letters)


@operation(is_view=True)
def flip(input_image: Image, flip: Triple = True) -> Any:
    """Reverses the chosen axes."""
    return input_image[
        tuple(slice(None, None, -1 if it else 1) for it in for_axes(flip, input_image))
    ]


@operation()
def circular_shift(input_image: Image, shift: Triple = 0) -> Any:
    """Moves the pixels, with those that leave coming in at the other side."""
    return ops.roll(input_image, for_axes(shift, input_image), range(input_image.ndim))


def _pasted(image: Image, target: Image, corner: Any) -> Image:
    """Writes the part of an image that falls within the target."""
    source, canvas = volume(image), volume(target)
    ranges = [
        (max(at, 0), max(min(at + own, room), at, 0), at)
        for at, own, room in zip(map(int, corner), source.shape, canvas.shape, strict=True)
    ]
    if all(start < end for start, end, _ in ranges):
        part = source[tuple(slice(start - at, end - at) for start, end, at in ranges)]
        store(canvas[tuple(slice(start, end) for start, end, _ in ranges)], part)
    return target


def _blank(image: Image, shape: Any, value: float = 0) -> Image:
    return trimmed(
        filled_like(image, held(value, image.dtype), image.dtype, [max(int(it), 1) for it in shape])
    )


@operation()
def paste(input_image: Image, output_image: Image | None = None, destination: Triple = 0) -> Any:
    """Writes an image into another at a position."""
    target = (
        filled_like(input_image, 0, input_image.dtype) if output_image is None else output_image
    )
    return _pasted(input_image, target, destination)


@operation()
def crop(
    input_image: Image,
    output_image: Image | None = None,
    start: Triple = 0,
    width: int = 1,
    height: int = 1,
    depth: int = 1,
) -> Any:
    """A box of the given size, or of the output's. Past its edges the image repeats them."""
    shape = (depth, height, width) if output_image is None else volume(output_image).shape
    part = volume(input_image)
    for axis, (at, side) in enumerate(zip(map(int, start), map(int, shape), strict=True)):
        if 0 <= at < at + side <= part.shape[axis]:
            part = part[(slice(None),) * axis + (slice(at, at + side),)]
        else:
            part = ops.take(part, list(range(at, at + max(side, 1))), axis, mode="clip")
    return trimmed(part).copy()


@operation()
def crop_border(input_image: Image, border_size: int = 1) -> Any:
    """Removes so many pixels from each end of each axis."""
    shape = volume(input_image).shape
    depth, height, width = (it - 2 * border_size for it in shape)
    return crop(input_image, None, [border_size * (it > 1) for it in shape], width, height, depth)


@operation()
def pad(input_image: Image, size: Triple = 0, value: float = 0, center: bool = False) -> Any:
    """The image at the start or the centre of a larger one. A size of 0 keeps that axis."""
    own = volume(input_image).shape
    shape = [new or old for new, old in zip(size, own, strict=True)]
    corner = [(new - old + 1) // 2 * center for new, old in zip(shape, own, strict=True)]
    return _pasted(input_image, _blank(input_image, shape, value), corner)


@operation()
def unpad(input_image: Image, size: Triple = 0, center: bool = False) -> Any:
    """Undoes `pad`."""
    corner = [
        (old - new + 1) // 2 * center
        for new, old in zip(size, volume(input_image).shape, strict=True)
    ]
    return crop(input_image, None, corner, size[2], size[1], size[0])


@operation(common)
def concatenate(input_image0: Image, input_image1: Image, axis: int = 0) -> Any:
    """Joins two images along x (0), y (1) or z (2)."""
    dtype = common(input_image0.dtype, input_image1.dtype)
    parts = [volume(it).astype(dtype, copy=False) for it in (input_image0, input_image1)]
    return trimmed(ops.concatenate(parts, axis_of(axis)))


def _add_slice_copy(name: str, axis: int) -> None:
    doc = f"Copies a plane across {'zyx'[axis]} out of a stack, or into one."

    @operation(same, name, doc=doc, is_view=True)
    def _(input_image: Image, output_image: Image | None = None, slice_index: int = 0) -> Any:
        target = (
            filled_like(input_image, 0, input_image.dtype) if output_image is None else output_image
        )
        key = (slice(None),) * axis + (slice_index,)
        if volume(target).shape[0] == 1:
            return _pasted(volume(input_image)[key], target, (0, 0, 0))
        _pasted(volume(input_image)[0], target[key], (0, 0, 0))
        return target


for _axis, _name in enumerate(["copy_slice", "copy_horizontal_slice", "copy_vertical_slice"]):
    _add_slice_copy(_name, _axis)


@operation(is_view=True)
def reduce_stack(input_image: Image, reduction_factor: int = 2, offset: int = 0) -> Any:
    """One plane of each whole group of so many."""
    if reduction_factor < 1:
        raise BadValueError(f"reduction_factor is {reduction_factor}, and must be at least 1")
    stack = volume(input_image)
    return trimmed(stack[offset::reduction_factor][: max(len(stack) // reduction_factor, 1)])


@operation(is_view=True)
def sub_stack(input_image: Image, start_z: int = 0, end_z: int = 0) -> Any:
    """The planes from one to another, with both."""
    return trimmed(volume(input_image)[start_z : end_z + 1])


def _add_strided(name: str, doc: str, move: Callable[..., Any]) -> None:
    _End = int | None

    def strided(
        input_image: Image,
        output_image: Image | None = None,
        start_x: _End = None,
        stop_x: _End = None,
        step_x: _End = None,
        start_y: _End = None,
        stop_y: _End = None,
        step_y: _End = None,
        start_z: _End = None,
        stop_z: _End = None,
        step_z: _End = None,
    ) -> Any:
        ranges = [(start_z, stop_z, step_z), (start_y, stop_y, step_y), (start_x, stop_x, step_x)]
        return move(input_image, output_image, tuple(slice(*it) for it in ranges))

    if name == "scatter":
        # Its output has no default.
        strided.__defaults__ = (None,) * 9
    operation(same, name, doc=doc, is_view=True)(strided)


def _gathered(image: Image, _: Image | None, key: tuple[slice, ...]) -> Image:
    return trimmed(volume(image)[key])


def _scattered(image: Image, target: Image, key: tuple[slice, ...]) -> Image:
    _pasted(image, volume(target)[key], (0, 0, 0))
    return target


_add_strided("gather", "The pixels of a range along each axis.", _gathered)
_add_strided("scatter", "Writes an image into a range along each axis of the output.", _scattered)


def _set(image: Image, key: Any, value: float) -> Image:
    store(volume(image)[key], value)
    return image


@operation(out=None)
def set_(input_image: Image, scalar: float = 0) -> Any:
    """Sets every pixel."""
    return _set(input_image, ..., scalar)


@operation(out=None)
def set_column(input_image: Image, column_index: int = 0, value: float = 0) -> Any:
    """Sets the pixels at one x."""
    return _set(input_image, (..., column_index), value)


@operation(out=None)
def set_row(input_image: Image, row_index: int = 0, value: float = 0) -> Any:
    """Sets the pixels at one y."""
    return _set(input_image, (slice(None), row_index), value)


@operation(out=None)
def set_plane(input_image: Image, plane_index: int = 0, value: float = 0) -> Any:
    """Sets the pixels at one z."""
    return _set(input_image, plane_index, value)


@operation(out=None)
def set_image_borders(input_image: Image, value: float = 0) -> Any:
    """Sets the outermost pixels."""
    for axis, length in enumerate(volume(input_image).shape):
        if axis > 0 or length > 1:
            _set(
                input_image, (slice(None),) * axis + (slice(None, None, max(length - 1, 1)),), value
            )
    return input_image


def _add_ramp(letter: str, axis: int) -> None:
    @operation(same, f"set_ramp_{letter}", out=None, doc=f"Sets each pixel to its {letter}.")
    def _(input_image: Image) -> Any:
        store(input_image, index_along(input_image, axis))
        return input_image


def _add_triangle(relation: str, compare: Callable[..., Any]) -> None:
    doc = f"Sets the pixels whose x {relation.replace('_', ' ')} y."

    @operation(same, f"set_where_x_{relation}_y", out=None, doc=doc)
    def _(input_image: Image, value: float = 0) -> Any:
        chosen = compare(index_along(input_image, 2), index_along(input_image, 1))
        changed = ops.where(chosen, held(value, input_image.dtype), input_image)
        store(input_image, converted(changed, input_image.dtype))
        return input_image


for _axis, _letter in enumerate("zyx"):
    _add_ramp(_letter, _axis)
_add_triangle("equals", ops.equal)
_add_triangle("greater_than", ops.greater)
_add_triangle("smaller_than", ops.less)
