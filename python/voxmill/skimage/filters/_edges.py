"""Edge filters."""

from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, internal, on_device
from ..._errors import BadValueError
from ..._native import Array
from ._checks import listed, with_axes

# Each is the weights of the difference along an axis, and those of the smoothing across it.
_Weights = tuple[list[float], list[float]]
_SOBEL: _Weights = [-1, 0, 1], [1 / 4, 2 / 4, 1 / 4]
_SCHARR: _Weights = [-1, 0, 1], [3 / 16, 10 / 16, 3 / 16]
_PREWITT: _Weights = [-1, 0, 1], [1 / 3] * 3
# H. Farid and E. Simoncelli, "Differentiation of discrete multidimensional signals", 2004.
_FARID: _Weights = (
    [-0.109603762960254, -0.276690988455557, 0, 0.276690988455557, 0.109603762960254],
    [
        0.0376593171958126,
        0.249153396177344,
        0.426374573253687,
        0.249153396177344,
        0.0376593171958126,
    ],
)


def _masked(result: Array, mask: Any) -> Array:
    """With 0 wherever a pixel or a neighbour lies outside the mask."""
    if mask is None:
        return result
    return result * ops.minimum_filter(on_device(mask, bool), 3, mode="constant")


def _slopes(
    weights: _Weights, image: Any, mask: Any, axis: Any, mode: str = "reflect", cval: float = 0.0
) -> Array:
    image = as_float(image)
    axes = range(image.ndim) if axis is None else listed(np.ravel(axis))
    if not all(-image.ndim <= it < image.ndim for it in axes):
        raise BadValueError(f"axis is {axis}, and there are only {image.ndim} axes")
    axes = [it % image.ndim for it in axes]
    return _masked(internal.smoothed_slopes(image, axes, *weights, mode, cval), mask)


@adapted
def sobel(
    image: Any, mask: Any = None, *, axis: Any = None, mode: str = "reflect", cval: float = 0.0
) -> Any:
    """The magnitude of Sobel's gradient, or its signed part along one axis."""
    return _slopes(_SOBEL, image, mask, axis, mode, cval)


@adapted
def sobel_h(image: Any, mask: Any = None) -> Any:
    """The horizontal edges of a 2D image, by Sobel's weights."""
    return _slopes(_SOBEL, with_axes(image, 2), mask, 0)


@adapted
def sobel_v(image: Any, mask: Any = None) -> Any:
    """The vertical edges of a 2D image, by Sobel's weights."""
    return _slopes(_SOBEL, with_axes(image, 2), mask, 1)


@adapted
def scharr(
    image: Any, mask: Any = None, *, axis: Any = None, mode: str = "reflect", cval: float = 0.0
) -> Any:
    """The magnitude of Scharr's gradient, or its signed part along one axis."""
    return _slopes(_SCHARR, image, mask, axis, mode, cval)


@adapted
def scharr_h(image: Any, mask: Any = None) -> Any:
    """The horizontal edges of a 2D image, by Scharr's weights."""
    return _slopes(_SCHARR, with_axes(image, 2), mask, 0)


@adapted
def scharr_v(image: Any, mask: Any = None) -> Any:
    """The vertical edges of a 2D image, by Scharr's weights."""
    return _slopes(_SCHARR, with_axes(image, 2), mask, 1)


@adapted
def prewitt(
    image: Any, mask: Any = None, *, axis: Any = None, mode: str = "reflect", cval: float = 0.0
) -> Any:
    """The magnitude of Prewitt's gradient, or its signed part along one axis."""
    return _slopes(_PREWITT, image, mask, axis, mode, cval)


@adapted
def prewitt_h(image: Any, mask: Any = None) -> Any:
    """The horizontal edges of a 2D image, by Prewitt's weights."""
    return _slopes(_PREWITT, with_axes(image, 2), mask, 0)


@adapted
def prewitt_v(image: Any, mask: Any = None) -> Any:
    """The vertical edges of a 2D image, by Prewitt's weights."""
    return _slopes(_PREWITT, with_axes(image, 2), mask, 1)


@adapted
def farid(
    image: Any, mask: Any = None, *, axis: Any = None, mode: str = "reflect", cval: float = 0.0
) -> Any:
    """The magnitude of Farid and Simoncelli's gradient, or its signed part along one axis."""
    return _slopes(_FARID, image, mask, axis, mode, cval)


@adapted
def farid_h(image: Any, *, mask: Any = None) -> Any:
    """The horizontal edges of a 2D image, by Farid and Simoncelli's weights."""
    return _slopes(_FARID, with_axes(image, 2), mask, 0)


@adapted
def farid_v(image: Any, *, mask: Any = None) -> Any:
    """The vertical edges of a 2D image, by Farid and Simoncelli's weights."""
    return _slopes(_FARID, with_axes(image, 2), mask, 1)


@adapted
def roberts(image: Any, mask: Any = None) -> Any:
    """The magnitude of Roberts's cross gradient in a 2D image."""
    return _masked(internal.roberts_cross(as_float(with_axes(image, 2)), None), mask)


@adapted
def roberts_pos_diag(image: Any, mask: Any = None) -> Any:
    """The pixel below and to the right, less the pixel itself."""
    return _masked(internal.roberts_cross(as_float(with_axes(image, 2)), True), mask)


@adapted
def roberts_neg_diag(image: Any, mask: Any = None) -> Any:
    """The pixel below, less the pixel to the right."""
    return _masked(internal.roberts_cross(as_float(with_axes(image, 2)), False), mask)


@adapted
def laplace(image: Any, ksize: int = 3, mask: Any = None) -> Any:
    """The negative sum of the second differences. As in the original, `ksize` changes nothing."""
    if ksize < 3:
        raise BadValueError(f"ksize is {ksize}, and must be at least 3")
    image = as_float(image)
    if image.ndim > 3:
        terms = [ops.correlate1d(image, [-1, 2, -1], axis) for axis in range(image.ndim)]
        return _masked(sum(terms[1:], terms[0]), mask)
    return _masked(0 - ops.laplace(image), mask)
