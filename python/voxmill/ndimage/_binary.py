"""Morphology of masks."""

import functools
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._adapting import adapted, on_device, on_host, plainly_signed
from .._native import Array, full
from ._arguments import chosen_axes, finished, on_all_axes, ops, output_type, per_axis
from ._ranks import real_image

_BOOL = np.dtype(bool)


@plainly_signed
def generate_binary_structure(rank: int, connectivity: int) -> NDArray[np.bool_]:
    """A cube of side 3 that is true up to `connectivity` steps along the axes from its centre."""
    steps = np.abs(np.indices([3] * max(rank, 0)) - 1).sum(0)
    return np.asarray(steps <= max(connectivity, 1))


@adapted
def iterate_structure(structure: Any, iterations: int, origin: Any = None) -> Any:
    """The structure whose one dilation equals so many with this one; and its origin, if given."""
    element = on_host(structure)
    if iterations < 2:
        return on_device(element.copy())
    widths = [(iterations - 1) * (length - 1) for length in element.shape]
    starts = [(iterations - 1) * (length // 2) for length in element.shape]
    seed = np.pad(element != 0, [(a, width - a) for a, width in zip(starts, widths, strict=True)])
    result = binary_dilation(on_device(seed), element, iterations - 1)
    if origin is None:
        return result
    return result, [iterations * it for it in per_axis(origin, element.ndim)]


def _as_mask(input: Any) -> Array:
    return real_image(input).astype(_BOOL, copy=False)


def _element(
    image: Array, structure: Any, origin: Any, axes: Any
) -> tuple[NDArray[Any], list[int]]:
    axes = chosen_axes(axes, image.ndim)
    structure = cross(len(axes)) if structure is None else on_host(structure, bool)
    if structure.ndim != len(axes) or structure.size == 0:
        raise RuntimeError(
            f"structure has shape {structure.shape}, and must have {len(axes)} axes and some pixels"
        )
    return on_all_axes(structure, origin, axes, image.ndim)


@functools.cache
def cross(ndim: int) -> NDArray[np.bool_]:
    """The default structure, which is shared and so must not be changed."""
    return generate_binary_structure(ndim, 1)


def _step(
    image: Array,
    dilates: bool,
    element: tuple[NDArray[Any], list[int]],
    iterations: int,
    mask: Array | None,
    border: int,
) -> Any:
    structure, origins = element
    if image.ndim == 0:
        return image & bool(structure)
    if not structure.any():
        uniform = full(image.shape, not dilates, bool)
        return uniform if mask is None else ops.where(mask, uniform, image)
    flat = ops.binary_dilation if dilates else ops.binary_erosion
    return flat(image, structure, iterations, mask, None, border, origins)


def _applied(
    steps: list[bool],
    input: Any,
    structure: Any,
    iterations: int,
    mask: Any,
    output: Any,
    border_value: Any,
    origin: Any,
    axes: Any,
) -> Any:
    """Dilates for each true step, and erodes for each false one."""
    image, iterations = _as_mask(input), operator.index(iterations)
    element = _element(image, structure, origin, axes)
    if mask is not None and (mask := _as_mask(mask)).shape != image.shape:
        raise RuntimeError(f"mask has shape {mask.shape}, and must have the input's {image.shape}")
    for dilates in steps:
        image = _step(image, dilates, element, iterations, mask, int(bool(border_value)))
    return _stored(image, output)


def _stored(mask: Array, output: Any) -> Any:
    """A type as `output` has no effect."""
    is_array = isinstance(output, Array | np.ndarray)
    return finished(mask, output, output_type(output, mask)) if is_array else mask


@adapted
def binary_erosion(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """Keeps the pixels where the structure fits. With 0 iterations it goes on while any change."""
    return _applied([False], input, structure, iterations, mask, output, border_value, origin, axes)


@adapted
def binary_dilation(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """Lays the structure on each pixel. With 0 iterations it goes on while any change."""
    return _applied([True], input, structure, iterations, mask, output, border_value, origin, axes)


@adapted
def binary_opening(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Any = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """Erodes and then dilates, which removes specks and thin parts."""
    return _applied(
        [False, True], input, structure, iterations, mask, output, border_value, origin, axes
    )


@adapted
def binary_closing(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Any = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """Dilates and then erodes, which fills small holes and gaps."""
    return _applied(
        [True, False], input, structure, iterations, mask, output, border_value, origin, axes
    )


@adapted
def binary_propagation(
    input: Any,
    structure: Any = None,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Dilates within the mask until nothing changes."""
    return _applied([True], input, structure, -1, mask, output, border_value, origin, axes)


@adapted
def binary_fill_holes(
    input: Any, structure: Any = None, output: Any = None, origin: Any = 0, *, axes: Any = None
) -> Any:
    """Fills the background that the structure's steps cannot reach from the image's edges."""
    image = _as_mask(input)
    element = _element(image, structure, origin, axes)
    if 1 <= image.ndim <= 3:
        return _stored(ops.binary_fill_holes(image, element[0], None, element[1]), output)
    return _stored(~_step(full(image.shape, False, bool), True, element, -1, ~image, 1), output)


@adapted
def binary_hit_or_miss(
    input: Any,
    structure1: Any = None,
    structure2: Any = None,
    output: Any = None,
    origin1: Any = 0,
    origin2: Any = None,
    *,
    axes: Any = None,
) -> Any:
    """Where the first structure lies on objects, and the second on the background."""
    image = _as_mask(input)
    hits = _element(image, structure1, origin1, axes)
    if structure2 is None:
        structure2 = ~(
            cross(len(chosen_axes(axes, image.ndim)))
            if structure1 is None
            else on_host(structure1, bool)
        )
    misses = _element(image, structure2, origin1 if origin2 is None else origin2, axes)
    fits = _step(image, False, hits, 1, None, 0)
    if misses[0].any():
        fits = fits > ops.maximum_filter(image, None, misses[0], None, "constant", 0, misses[1])
    return _stored(fits, output)
