"""SciPy's geometric transforms and spline filters."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._adapting import (
    adapted,
    delivered,
    handed_over,
    internal,
    on_device,
    on_host,
    supported,
)
from .._errors import BadValueError
from .._native import Array
from ._arguments import one_axis, ops, output_type, per_axis

# How the coefficients of a spline continue past the edges, in each mode.
_SPLINE_MODES = {
    "constant": "mirror",
    "grid-constant": "mirror",
    "mirror": "mirror",
    "wrap": "mirror",
    "nearest": "reflect",
    "reflect": "reflect",
    "grid-mirror": "reflect",
    "grid-wrap": "wrap",
}


def _check(order: int, mode: str, least_order: int = 0) -> None:
    if not least_order <= order <= 5:
        raise RuntimeError(f"order is {order}, and must be from {least_order} to 5")
    if mode not in _SPLINE_MODES:
        raise RuntimeError(f"mode is {mode!r}, and must be one of {', '.join(_SPLINE_MODES)}")


def _for_each_axis(values: Any, ndim: int) -> list[float]:
    return [float(it) for it in per_axis(values, ndim)]


def _image(input: Any) -> Array:
    image = on_device(input)
    if image.ndim == 0:
        raise RuntimeError("the input must have at least one axis")
    return image


def _result_type(image: Array, output: Any) -> np.dtype[Any]:
    # The result's shape is not the image's, and is checked once it is known.
    shaped: Any = output if isinstance(output, Array | np.ndarray) else image
    return output_type(output, shaped, image.dtype.kind == "c")


def _computed(
    image: Array, output: Any, compute: Callable[[Array, Any], Array], cval: Any, order: int
) -> Any:
    """`compute` of the image and `cval`, as precise as SciPy's result, put into `output`."""
    dtype = _result_type(image, output)
    is_narrow = {image.dtype, dtype} <= {np.dtype(np.float32), np.dtype(np.complex64)}
    real = supported(np.float32 if is_narrow else np.float64)
    if image.dtype.kind == "c":
        parts = zip((image.real, image.imag), (np.real(cval), np.imag(cval)), strict=True)
        first, second = (compute(part.astype(real), float(value)) for part, value in parts)
        result = first + second * 1j
    elif order == 0 and dtype == image.dtype:
        result = compute(image, cval)
    else:
        result = compute(image.astype(real, copy=False), cval)
    if result.dtype != dtype:
        is_whole = dtype.kind in "biu"
        result = (
            internal.rounded_away_from_zero(result, dtype) if is_whole else result.astype(dtype)
        )
    if not isinstance(output, Array | np.ndarray):
        return result
    if output.shape != result.shape:
        raise RuntimeError(f"output has shape {output.shape}, and must have shape {result.shape}")
    return delivered(result, output)


def _resampled(
    operation: Callable[..., Array],
    image: Array,
    arguments: tuple[Any, ...],
    output: Any,
    order: int,
    mode: str,
    cval: Any,
    prefilter: bool,
    **others: Any,
) -> Any:
    _check(order, mode)

    def compute(part: Array, cval: Any) -> Array:
        options = {"order": int(order), "mode": mode, "cval": cval, "prefilter": bool(prefilter)}
        return operation(part, *arguments, **options, **others)

    return _computed(image, output, compute, cval, order)


def _spline_filtered(image: Array, order: int, axes: list[int], output: Any, mode: str) -> Any:
    def compute(part: Array, _: Any) -> Array:
        result: Array = internal.spline_coefficients(part, int(order), axes, _SPLINE_MODES[mode], 0)
        return ops.trunc(result) if is_whole else result

    is_whole = image.dtype.kind != "c" and _result_type(image, output).kind in "biu"
    return _computed(image, output, compute, 0, 1)


@adapted
def spline_filter1d(
    input: Any, order: int = 3, axis: int = -1, output: Any = np.float64, mode: str = "mirror"
) -> Any:
    """The spline's coefficients along one axis. NaN spoils only nearby ones."""
    _check(order, mode)
    image = _image(input)
    return _spline_filtered(image, order, [one_axis(axis, image.ndim)], output, mode)


@adapted
def spline_filter(
    input: Any, order: int = 3, output: Any = np.float64, mode: str = "mirror"
) -> Any:
    """The coefficients of the spline through the pixels. NaN spoils only nearby ones."""
    _check(order, mode, least_order=2)
    image = on_device(input)
    return _spline_filtered(image, order, list(range(image.ndim)), output, mode)


@adapted
def geometric_transform(
    input: Any,
    mapping: Any,
    output_shape: Any = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    extra_arguments: Any = (),
    extra_keywords: Any = None,
) -> Any:
    """Resamples at the position that a Python function gives for each pixel, through SciPy."""
    options = (output, order, mode, cval, prefilter, extra_arguments, extra_keywords)
    return handed_over(
        "scipy.ndimage", "geometric_transform", input, mapping, output_shape, *options
    )


@adapted
def map_coordinates(
    input: Any,
    coordinates: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """The image's values at listed positions. One that is NaN or infinite gives `cval`."""
    image, points = _image(input), on_device(coordinates)
    if points.ndim < 2 or points.shape[0] != image.ndim:
        raise RuntimeError(
            f"coordinates has shape {points.shape}, and must have a first axis of {image.ndim}"
            " and more axes after it"
        )
    return _resampled(ops.map_coordinates, image, (points,), output, order, mode, cval, prefilter)


@adapted
def affine_transform(
    input: Any,
    matrix: Any,
    offset: Any = 0.0,
    output_shape: Any = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """Resamples so that the result's pixel `o` comes from the position `matrix @ o + offset`."""
    image, matrix = _image(input), on_host(matrix, float)
    if output_shape is None:
        output_shape = output.shape if isinstance(output, Array | np.ndarray) else image.shape
    shape, ndim = [int(it) for it in output_shape], image.ndim
    if matrix.shape in ((ndim, ndim + 1), (ndim + 1, ndim + 1)):
        if len(matrix) > ndim and not np.array_equal(matrix[ndim], np.eye(ndim + 1)[ndim]):
            raise BadValueError("a homogeneous matrix must end in a row of zeros and then 1")
        matrix, offset = matrix[:ndim, :ndim], matrix[:ndim, ndim]
    if not shape or matrix.shape not in ((ndim,), (ndim, len(shape))):
        raise RuntimeError(
            f"matrix has shape {matrix.shape}, which does not lead from {len(shape)} axes to {ndim}"
        )
    arguments = (np.ascontiguousarray(matrix), _for_each_axis(offset, ndim), shape)
    return _resampled(ops.affine_transform, image, arguments, output, order, mode, cval, prefilter)


@adapted
def shift(
    input: Any,
    shift: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """Moves the image, by fractions of a pixel too."""
    image = _image(input)
    by = _for_each_axis(shift, image.ndim)
    return _resampled(ops.shift, image, (by,), output, order, mode, cval, prefilter)


@adapted
def zoom(
    input: Any,
    zoom: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Any:
    """Enlarges or shrinks the image. Rounding never loses the last pixel, as it can in SciPy."""
    image = _image(input)
    factors = _for_each_axis(zoom, image.ndim)
    if grid_mode and mode in ("constant", "wrap"):
        warnings.warn(
            f"It is recommended to use mode = grid-{mode} with grid_mode, which samples beyond"
            " the outer pixels' centres",
            stacklevel=3,
        )
    options = (output, order, mode, cval, prefilter)
    return _resampled(ops.zoom, image, (factors,), *options, grid_mode=bool(grid_mode))


@adapted
def rotate(
    input: Any,
    angle: float,
    axes: Any = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """Turns the image about its centre by an angle in degrees, in the plane of two axes."""
    if len(axes) != 2 or not all(float(it).is_integer() for it in axes):
        raise BadValueError(f"axes is {axes}, and must be two whole numbers")
    arguments = (float(angle), tuple(int(it) for it in axes), bool(reshape))
    return _resampled(ops.rotate, on_device(input), arguments, output, order, mode, cval, prefilter)
