"""Filters that pick one of their window's values."""

import math
import operator
import warnings
from typing import Any

import numpy as np

from .._adapting import adapted, on_device, on_host
from .._errors import BadTypeError, BadValueError
from .._native import Array
from ._arguments import (
    chosen_axes,
    finished,
    modes_for,
    one_axis,
    one_mode,
    ops,
    output_type,
    per_axis,
    window_for,
)


def real_image(input: Any) -> Array:
    """On its device. Complex numbers have no order."""
    image = on_device(input)
    if image.dtype.kind == "c":
        raise BadTypeError("input is complex, and must be real")
    return image


def window_arguments(
    image: Array,
    size: Any,
    footprint: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
    *,
    is_separable: bool = True,
) -> dict[str, Any]:
    """SciPy's description of a flat window as an operation's keywords."""
    axes = chosen_axes(axes, image.ndim)
    count = len(axes)
    if footprint is not None:
        if size is not None:
            warnings.warn("ignoring size because footprint is set", stacklevel=5)
        footprint, size = on_host(footprint, bool), None
        if not footprint.any() and footprint.size:
            raise BadValueError("footprint is all false, and must select at least one pixel")
        if is_separable and footprint.size and footprint.all():
            footprint, size = None, per_axis(footprint.shape, count)
        else:
            footprint = window_for("footprint", footprint, count)
    elif size is None:
        raise RuntimeError("give either size or footprint")
    else:
        size = [max(int(it), 1) if is_separable else it for it in per_axis(size, count)]
    origins = per_axis(origin, count)
    if is_separable and size is not None:
        mode = modes_for(mode, count)
        origins = [it if length > 1 else 0 for it, length in zip(origins, size, strict=True)]
    else:
        mode = one_mode(mode)
    if image.dtype.kind in "iu" and isinstance(cval, float) and np.isfinite(cval):
        cval = int(cval)
    return {
        "size": size,
        "footprint": footprint,
        "mode": mode,
        "cval": cval,
        "origin": origins,
        "axes": axes,
    }


def _extreme(flat: Any, input: Any, output: Any, *window: Any) -> Any:
    image = real_image(input)
    dtype = output_type(output, image)
    return finished(flat(image, **window_arguments(image, *window)), output, dtype)


def _extreme_along(
    flat: Any, input: Any, size: int, axis: int, output: Any, mode: str, cval: Any, origin: int
) -> Any:
    image = real_image(input)
    if size < 1:
        raise RuntimeError(f"size is {size}, and must be at least 1")
    return _extreme(flat, image, output, size, None, mode, cval, origin, one_axis(axis, image.ndim))


def _ranked(rank_among: Any, input: Any, output: Any, *window: Any) -> Any:
    image = real_image(input)
    dtype, named = output_type(output, image), window_arguments(image, *window, is_separable=False)
    footprint = named["footprint"]
    count = math.prod(named["size"]) if footprint is None else int(np.count_nonzero(footprint))
    rank = rank_among(count)
    if not -count <= rank < count:
        raise RuntimeError(f"rank is {rank}, and must lie within the window's {count} pixels")
    return finished(ops.rank_filter(image, rank, **named), output, dtype)


@adapted
def minimum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The least value in a box or footprint around each pixel."""
    return _extreme(ops.minimum_filter, input, output, size, footprint, mode, cval, origin, axes)


@adapted
def minimum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Any:
    """The least of so many values along one axis."""
    return _extreme_along(ops.minimum_filter, input, size, axis, output, mode, cval, origin)


@adapted
def maximum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The greatest value in a box or footprint around each pixel."""
    return _extreme(ops.maximum_filter, input, output, size, footprint, mode, cval, origin, axes)


@adapted
def maximum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Any:
    """The greatest of so many values along one axis."""
    return _extreme_along(ops.maximum_filter, input, size, axis, output, mode, cval, origin)


@adapted
def rank_filter(
    input: Any,
    rank: int,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The window's value with so many below it. A negative rank counts from the top."""
    rank = operator.index(rank)
    return _ranked(lambda _: rank, input, output, size, footprint, mode, cval, origin, axes)


@adapted
def median_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The window's middle value, or the upper of two."""
    return _ranked(
        lambda count: count // 2, input, output, size, footprint, mode, cval, origin, axes
    )


@adapted
def percentile_filter(
    input: Any,
    percentile: float,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The window's value at a percentile. A negative one counts from the top."""
    if not -100 <= percentile <= 100:
        raise RuntimeError(f"percentile is {percentile}, and must be from -100 to 100")
    share = percentile + 100.0 if percentile < 0 else percentile

    def rank_among(count: int) -> int:
        return min(int(count * share / 100.0), count - 1)

    return _ranked(rank_among, input, output, size, footprint, mode, cval, origin, axes)
