"""Gradients and Laplacians."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from .._adapting import adapted, internal, on_device
from .._native import Array
from ._arguments import chosen_axes, finished, modes_for, one_axis, ops, output_type, per_axis
from ._linear import smoothed
from ._sums import Type, along, by_parts, in_turn, widened


def _edges(
    flat: Any, smoothing: list[int], input: Any, axis: int, output: Any, mode: Any, cval: Any
) -> Any:
    image = on_device(input)
    axis, modes = one_axis(axis, image.ndim), modes_for(mode, image.ndim)
    dtype = output_type(output, image, image.dtype.kind == "c")

    def filter(part: Array, cval: float, dtype: Type) -> Any:
        if dtype.kind == "f":
            return flat(widened(part, dtype), axis, None, modes, cval)
        across = [(it, smoothing, modes[it]) for it in range(image.ndim) if it != axis]
        return in_turn(part, [(axis, [-1, 0, 1], modes[axis]), *across], cval, dtype)

    return finished(by_parts(image, cval, dtype, filter), output, dtype)


@adapted
def sobel(
    input: Any, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: Any = 0.0
) -> Any:
    """The difference along one axis, summed with weights of 1, 2 and 1 along the others."""
    return _edges(ops.sobel, [1, 2, 1], input, axis, output, mode, cval)


@adapted
def prewitt(
    input: Any, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: Any = 0.0
) -> Any:
    """The difference along one axis, summed over three pixels along the others."""
    return _edges(ops.prewitt, [1, 1, 1], input, axis, output, mode, cval)


def _sum(terms: list[Array], dtype: Type) -> Any:
    return functools.reduce(operator.add, terms)


def _combined(
    input: Any,
    output: Any,
    axes: Any,
    term: Callable[[Array, list[int], int, Type], Any],
    combine: Callable[[list[Array], Type], Array],
    at_once: Callable[[Array, list[int]], Array] | None = None,
) -> Any:
    """Combines a term for each place among the axes, unless floats can be done `at_once`."""
    image = on_device(input)
    axes, dtype = chosen_axes(axes, image.ndim), output_type(output, image, image.dtype.kind == "c")
    if not axes:
        result = image.copy()
    elif at_once and dtype.kind == "f":
        result = at_once(widened(image, dtype), axes)
    else:
        terms = [on_device(term(image, axes, place, dtype), dtype) for place in range(len(axes))]
        result = combine(terms, dtype)
    return finished(result, output, dtype)


@adapted
def laplace(
    input: Any, output: Any = None, mode: Any = "reflect", cval: Any = 0.0, *, axes: Any = None
) -> Any:
    """The sum of the second differences along the axes."""

    def term(image: Array, axes: list[int], place: int, dtype: Type) -> Array:
        return along(image, [1, -2, 1], axes[place], modes_for(mode, len(axes))[place], cval, dtype)

    def at_once(image: Array, axes: list[int]) -> Any:
        return ops.laplace(image, None, modes_for(mode, len(axes)), cval, axes=axes)

    return _combined(input, output, axes, term, _sum, at_once)


def _of_gaussian(
    order: int,
    input: Any,
    sigma: Any,
    output: Any,
    mode: Any,
    cval: Any,
    axes: Any,
    cut: dict[str, Any],
) -> Any:
    # As in SciPy, a term's own mode also holds along the axes that it smooths.
    def term(image: Array, axes: list[int], place: int, dtype: Type) -> Array:
        orders = [order * (it == place) for it in range(len(axes))]
        return smoothed(
            image, axes, sigma, orders, modes_for(mode, len(axes))[place], cval, dtype, **cut
        )

    def at_once(image: Array, axes: list[int]) -> Any:
        flat = ops.gaussian_laplace if order == 2 else ops.gaussian_gradient_magnitude
        sigmas = per_axis(sigma, len(axes))
        return flat(image, sigmas, None, modes_for(mode, len(axes)), cval, axes=axes, **cut)

    combine = _sum if order == 2 else internal.root_sum_of_squares
    return _combined(input, output, axes, term, combine, at_once)


@adapted
def gaussian_laplace(
    input: Any,
    sigma: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> Any:
    """The sum of a Gaussian's second derivatives. It also takes `truncate` and `radius`."""
    return _of_gaussian(2, input, sigma, output, mode, cval, axes, kwargs)


@adapted
def gaussian_gradient_magnitude(
    input: Any,
    sigma: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> Any:
    """The length of the smoothed gradient. It also takes `truncate` and `radius`."""
    return _of_gaussian(1, input, sigma, output, mode, cval, axes, kwargs)


def _calling(
    function: Callable[..., Any], input: Any, mode: Any, cval: Any, extra: Any, named: Any
) -> Callable[[Array, list[int], int, Type], Any]:
    def term(image: Array, axes: list[int], place: int, dtype: Type) -> Any:
        given, own = image if isinstance(input, Array) else image.numpy(), per_axis(mode, len(axes))
        return function(given, axes[place], dtype, own[place], cval, *extra, **(named or {}))

    return term


@adapted
def generic_laplace(
    input: Any,
    derivative2: Callable[..., Any],
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    extra_arguments: Any = (),
    extra_keywords: Any = None,
    *,
    axes: Any = None,
) -> Any:
    """The sum over the axes of what `derivative2(input, axis, dtype, mode, cval)` returns."""
    term = _calling(derivative2, input, mode, cval, extra_arguments, extra_keywords)
    return _combined(input, output, axes, term, _sum)


@adapted
def generic_gradient_magnitude(
    input: Any,
    derivative: Callable[..., Any],
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    extra_arguments: Any = (),
    extra_keywords: Any = None,
    *,
    axes: Any = None,
) -> Any:
    """The length of the vector of what `derivative(input, axis, dtype, mode, cval)` returns."""
    term = _calling(derivative, input, mode, cval, extra_arguments, extra_keywords)
    return _combined(input, output, axes, term, internal.root_sum_of_squares)
