"""Correlation, convolution and smoothing."""

import numbers
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._adapting import adapted, internal, on_device, on_host
from .._errors import BadValueError
from .._native import Array
from ._arguments import (
    chosen_axes,
    finished,
    modes_for,
    on_all_axes,
    one_axis,
    ops,
    output_type,
    per_axis,
    window_for,
)
from ._sums import Type, along, by_parts, check_cval, correlated, in_turn, widened

# The most pixels that a Gaussian reaches, as in the operations.
_MAX_RADIUS = 1 << 22


def _turned(origin: int, length: int) -> int:
    """The origin of a window that is turned about its centre."""
    return -origin - 1 + length % 2


def _line_filter(
    input: Any, weights: Any, axis: int, output: Any, mode: str, cval: Any, origin: int, flips: bool
) -> Any:
    image = on_device(input)
    check_cval(image, cval)
    weights = window_for("weights", weights, 1)
    dtype = output_type(output, image, "c" in (image.dtype.kind, weights.dtype.kind))
    if flips:
        weights, origin = weights[::-1], _turned(origin, len(weights))
    elif weights.dtype.kind == "c":
        weights = weights.conj()
    result = along(image, weights, one_axis(axis, image.ndim), mode, cval, dtype, origin)
    return finished(result, output, dtype)


def _window_filter(
    input: Any, weights: Any, output: Any, mode: str, cval: Any, origin: Any, axes: Any, flips: bool
) -> Any:
    image, weights = on_device(input), on_host(weights)
    dtype = output_type(output, image, "c" in (image.dtype.kind, weights.dtype.kind))
    axes = chosen_axes(axes, image.ndim)
    weights = window_for("weights", weights, len(axes))
    weights, origins = on_all_axes(weights, origin, axes, image.ndim)
    if flips:
        weights, origins = np.flip(weights), list(map(_turned, origins, weights.shape))
    elif weights.dtype.kind == "c":
        weights = weights.conj()
    return finished(correlated(image, weights, origins, mode, cval, dtype), output, dtype)


@adapted
def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Any:
    """The sum of the pixels along one axis, each times the weight that lies on it."""
    return _line_filter(input, weights, axis, output, mode, cval, origin, False)


@adapted
def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Any:
    """Convolves along one axis, so that a single bright pixel turns into the weights."""
    return _line_filter(input, weights, axis, output, mode, cval, origin, True)


@adapted
def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The sum of the pixels around each one, each times the weight that lies on it."""
    return _window_filter(input, weights, output, mode, cval, origin, axes, False)


@adapted
def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Convolves, so that a single bright pixel turns into the weights."""
    return _window_filter(input, weights, output, mode, cval, origin, axes, True)


def gaussian_radius(sigma: float, truncate: float, radius: Any) -> int:
    """Where a Gaussian is cut off, in pixels."""
    radius = int(truncate * float(sigma) + 0.5) if radius is None else radius
    if not isinstance(radius, numbers.Integral) or not 0 <= int(radius) <= _MAX_RADIUS:
        raise BadValueError(f"radius is {radius}, and must be an integer from 0 to {_MAX_RADIUS}")
    return int(radius)


def _gaussian_weights(sigma: float, order: int, radius: int) -> NDArray[np.float64]:
    """For correlation. Truncated sums show their last bits, so NumPy computes them as for SciPy."""
    offsets = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 / (sigma * sigma) * offsets**2)
    bell = bell / bell.sum()
    # Each derivative turns the polynomial p before the bell into p' - p x / sigma².
    factor, slope = np.ones(1), 1.0 / -(sigma * sigma)
    for _ in range(order):
        derivative = (factor * np.arange(len(factor)))[1:]
        factor = np.append(0, factor * slope) + np.append(derivative, [0, 0])
    powers = offsets[:, None] ** np.arange(order + 1.0)
    weights: NDArray[np.float64] = (powers.dot(factor) * bell)[::-1]
    return weights


def smoothed(
    image: Array,
    axes: list[int],
    sigma: Any,
    order: Any,
    mode: Any,
    cval: Any,
    dtype: Type,
    truncate: float = 4.0,
    radius: Any = None,
) -> Array:
    """`gaussian_filter` as `dtype`."""
    count = len(axes)
    columns = per_axis(sigma, count), per_axis(order, count), per_axis(radius, count)
    rows = [
        (axis, float(sigma), operator.index(order), gaussian_radius(sigma, truncate, radius), mode)
        for axis, sigma, order, radius, mode in zip(
            axes, *columns, modes_for(mode, count), strict=True
        )
        if sigma > 1e-15
    ]
    if any(row[2] < 0 for row in rows):
        raise BadValueError(f"order is {order}, and must be at least 0")
    if dtype.kind not in "fc" or not rows:
        return in_turn(
            image, [(it[0], _gaussian_weights(*it[1:4]), it[4]) for it in rows], cval, dtype
        )
    chosen, sigmas, orders, radii, modes = zip(*rows, strict=True)

    def filter(part: Array, cval: float, dtype: Type) -> Any:
        part = widened(part, dtype)
        return ops.gaussian_filter(
            part, sigmas, orders, None, modes, cval, radius=radii, axes=chosen
        )

    return by_parts(image, cval, dtype, filter)


@adapted
def gaussian_filter(
    input: Any,
    sigma: Any,
    order: Any = 0,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Any = None,
) -> Any:
    """Smooths with a Gaussian, or takes a smoothed derivative. Integers are cut after each axis."""
    image = on_device(input)
    dtype, axes = output_type(output, image, image.dtype.kind == "c"), chosen_axes(axes, image.ndim)
    result = smoothed(image, axes, sigma, order, mode, cval, dtype, truncate, radius)
    return finished(result, output, dtype)


@adapted
def gaussian_filter1d(
    input: Any,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Any:
    """Smooths with a Gaussian along one axis, or takes a smoothed derivative along it."""
    image = on_device(input)
    dtype, axes = output_type(output, image, image.dtype.kind == "c"), [one_axis(axis, image.ndim)]
    if not sigma > 0:
        raise BadValueError(f"sigma is {sigma}, and must be above 0")
    result = smoothed(image, axes, sigma, order, mode, cval, dtype, truncate, radius)
    return finished(result, output, dtype)


def _averaged(
    image: Array, axes: list[int], size: Any, output: Any, mode: Any, cval: Any, origin: Any
) -> Any:
    count, dtype = len(axes), output_type(output, image, image.dtype.kind == "c")
    columns = per_axis(size, count), per_axis(origin, count), modes_for(mode, count)
    rows = [
        (int(size), axis, origin, mode)
        for axis, size, origin, mode in zip(axes, *columns, strict=True)
        if size > 1
    ]

    def filter(part: Array, cval: float, dtype: Type) -> Any:
        if dtype.kind == "f":
            sizes, chosen, origins, modes = zip(*rows, strict=True)
            part = widened(part, dtype)
            return ops.uniform_filter(part, sizes, None, modes, cval, origins, axes=chosen)
        for row in rows:
            part = internal.truncated_mean(part, *row, cval, dtype)
        return part

    return finished(by_parts(image, cval, dtype, filter) if rows else image.copy(), output, dtype)


@adapted
def uniform_filter(
    input: Any,
    size: Any = 3,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The mean of a box around each pixel. Integers are cut after each axis."""
    image = on_device(input)
    return _averaged(image, chosen_axes(axes, image.ndim), size, output, mode, cval, origin)


@adapted
def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Any:
    """The mean of so many pixels along one axis."""
    image = on_device(input)
    if size < 1:
        raise RuntimeError(f"size is {size}, and must be at least 1")
    return _averaged(image, [one_axis(axis, image.ndim)], size, output, mode, cval, origin)
