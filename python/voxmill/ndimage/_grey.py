"""Grey morphology."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._adapting import adapted, internal, on_host
from .._errors import BadValueError
from .._native import Array
from ._arguments import finished, ops, output_type, window_for
from ._ranks import real_image, window_arguments

_Step = Callable[[Array], Array]


def _composed(
    compose: Callable[[Array, _Step, _Step, np.dtype[Any]], Array],
    flat: Any,
    input: Any,
    size: Any,
    footprint: Any,
    structure: Any,
    output: Any,
    mode: Any,
    *placement: Any,
) -> Any:
    """`compose` gets the image, the erosion, the dilation and the result's type.

    `flat` does the same at once, and with a structure lets integers leave their range on the way.
    """
    image = real_image(input)
    dtype = output_type(output, image)
    if size is None and footprint is None and structure is None:
        raise BadValueError("give size, footprint or structure")
    if structure is not None:
        structure = on_host(structure, np.float64)
        if footprint is None:
            size, footprint = None, np.ones(structure.shape, bool)
    named = window_arguments(
        image, size, footprint, mode, *placement, is_separable=structure is None
    )
    if structure is not None:
        structure = window_for("structure", structure, len(named["axes"]))
        named["structure"] = np.trunc(structure) if image.dtype.kind in "iu" else structure
        if flat and dtype == image.dtype:
            return finished(flat(image, **named), output, dtype)

    def erode(image: Array) -> Any:
        return ops.grey_erosion(image, **named)

    def dilate(image: Array) -> Any:
        return ops.grey_dilation(image, **named)

    return finished(compose(image, erode, dilate, dtype), output, dtype)


def _minus(first: Array, second: Array, dtype: np.dtype[Any]) -> Array:
    first, second = first.astype(dtype, copy=False), second.astype(dtype, copy=False)
    return first ^ second if dtype.kind == "b" else first - second


@adapted
def grey_erosion(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The window's least value minus the structure. Integers stop at their type's ends."""
    return _composed(
        lambda it, erode, dilate, dtype: erode(it),
        ops.grey_erosion,
        input,
        size,
        footprint,
        structure,
        output,
        mode,
        cval,
        origin,
        axes,
    )


@adapted
def grey_dilation(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The window's greatest value plus the structure. Integers stop at their type's ends."""
    return _composed(
        lambda it, erode, dilate, dtype: dilate(it),
        ops.grey_dilation,
        input,
        size,
        footprint,
        structure,
        output,
        mode,
        cval,
        origin,
        axes,
    )


@adapted
def grey_opening(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Erodes and then dilates, which removes small bright features."""
    return _composed(
        lambda it, erode, dilate, dtype: dilate(erode(it)),
        ops.grey_opening,
        input,
        size,
        footprint,
        structure,
        output,
        mode,
        cval,
        origin,
        axes,
    )


@adapted
def grey_closing(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Dilates and then erodes, which removes small dark features."""
    return _composed(
        lambda it, erode, dilate, dtype: erode(dilate(it)),
        ops.grey_closing,
        input,
        size,
        footprint,
        structure,
        output,
        mode,
        cval,
        origin,
        axes,
    )


@adapted
def white_tophat(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The image minus its opening: the small bright features."""
    return _composed(
        lambda it, erode, dilate, dtype: _minus(it, dilate(erode(it)), dtype),
        ops.white_tophat,
        input,
        size,
        footprint,
        structure,
        output,
        mode,
        cval,
        origin,
        axes,
    )


@adapted
def black_tophat(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The closing minus the image: the small dark features."""
    return _composed(
        lambda it, erode, dilate, dtype: _minus(erode(dilate(it)), it, dtype),
        ops.black_tophat,
        input,
        size,
        footprint,
        structure,
        output,
        mode,
        cval,
        origin,
        axes,
    )


@adapted
def morphological_gradient(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The dilation minus the erosion. A type as `output` has no effect."""
    output = output if isinstance(output, Array | np.ndarray) else None
    return _composed(
        lambda it, erode, dilate, dtype: _minus(dilate(it), erode(it), dtype),
        ops.morphological_gradient,
        input,
        size,
        footprint,
        structure,
        output,
        mode,
        cval,
        origin,
        axes,
    )


@adapted
def morphological_laplace(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The dilation plus the erosion, minus twice the image. A type as `output` has no effect."""
    output = output if isinstance(output, Array | np.ndarray) else None
    return _composed(
        lambda it, erode, dilate, dtype: internal.second_difference(
            dilate(it), it, erode(it), dtype
        ),
        None,
        input,
        size,
        footprint,
        structure,
        output,
        mode,
        cval,
        origin,
        axes,
    )
