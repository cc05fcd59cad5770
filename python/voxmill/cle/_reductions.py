"""Reductions of whole images and along axes, as operations and as methods of `Array`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _operations as ops
from .._errors import BadValueError
from ._array import Array, filled_like
from ._declaring import Image, axis_of, delivered, operation, same, trimmed, volume
from ._elements import (
    FLOAT,
    LABELS,
    MASK,
    converted,
    held,
    real,
    rust,
    supported,
    total_type,
    traced,
)

_Fold = Callable[..., Any]


def _product(image: Image, axis: Any = None, keepdims: bool = False) -> Any:
    """Exact where integers can hold it, and otherwise large enough to saturate."""
    estimate = ops.prod(image, axis, FLOAT, keepdims=keepdims)
    if image.dtype == FLOAT:
        return estimate
    exact = ops.prod(image, axis, "int64", keepdims=keepdims)
    if not isinstance(exact, Image):
        return estimate if abs(estimate) > 1e18 else exact
    return ops.where(abs(estimate) > 1e18, ops.sign(estimate).astype("int64") * 2**62, exact)


_FOLDS: dict[str, tuple[_Fold, Callable[[np.dtype[Any]], np.dtype[Any]]]] = {
    "max": (ops.max, same),
    "min": (ops.min, same),
    "sum": (ops.sum, total_type),
    "prod": (_product, total_type),
    **{it: (getattr(ops, it), lambda _: FLOAT) for it in ("mean", "std", "var")},
    **{it: (getattr(ops, it), lambda _: LABELS) for it in ("argmax", "argmin")},
    **{it: (getattr(ops, it), lambda _: MASK) for it in ("any", "all")},
}


def _reduced(
    array: Array, name: str, axis: Any, dtype: Any, out: Any, keepdims: bool, **more: Any
) -> Any:
    fold, result_type = _FOLDS[name]
    dtype = result_type(array.dtype) if dtype is None else supported(dtype)
    image = array._voxmill_array
    if axis is None and not keepdims and out is None:
        value = fold(image, **more)
        return bool(value) if name in ("any", "all") else dtype.type(held(value, dtype))
    result = fold(image, axis=axis, keepdims=True, **more)
    gone = tuple(range(image.ndim)) if axis is None else axis
    return delivered(result if keepdims else result.squeeze(gone), dtype, out)


def _add_method(name: str) -> None:
    def plain(self: Array, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        return _reduced(self, name, axis, None, out, keepdims)

    def typed(
        self: Array, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Any:
        return _reduced(self, name, axis, dtype, out, keepdims)

    def spread(
        self: Array,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: int = 0,
        keepdims: bool = False,
    ) -> Any:
        return _reduced(self, name, axis, dtype, out, keepdims, ddof=ddof)

    setattr(
        Array,
        name,
        {"sum": typed, "prod": typed, "mean": typed, "std": spread, "var": spread}.get(name, plain),
    )


def _projected(image: Image, name: str, axis: int, keep_dims: bool, **more: Any) -> Any:
    result = _FOLDS[name][0](volume(image), axis=axis, keepdims=True, **more)
    return (
        result.reshape(result.shape[3 - image.ndim :])
        if keep_dims
        else trimmed(result.squeeze(axis))
    )


def _add_projection(public: str, name: str, axis: int) -> None:
    def plain(input_image: Image, keep_dims: bool = False) -> Any:
        return _projected(input_image, name, axis, keep_dims)

    def spread(input_image: Image, ddof: int = 0, keep_dims: bool = False) -> Any:
        return _projected(input_image, name, axis, keep_dims, ddof=ddof)

    register = operation(_FOLDS[name][1], public, doc=f"NumPy's {name} along {'zyx'[axis]}.")
    register(spread) if name in ("std", "var") else register(plain)


def _add_total(public: str, name: str) -> None:
    fold = _FOLDS[name][0]

    def plain(input_image: Image) -> float:
        return float(fold(input_image))

    def optional(input_image: Image | None = None) -> float:
        if input_image is None:
            raise BadValueError(f"{public}_of_all_pixels needs an image")
        return plain(input_image)

    def spread(input_image: Image, ddof: int = 0) -> float:
        return float(fold(input_image, ddof=ddof))

    forms: dict[str, _Fold] = {"sum": optional, "prod": optional, "std": spread, "var": spread}
    operation(None, f"{public}_of_all_pixels", out=None, doc=f"NumPy's {name} of all pixels.")(
        forms.get(name, plain)
    )


def running(image: Image, axis: int, name: str) -> Image:
    """The running max, min, sum or prod along an axis."""
    if name == "sum":
        return converted(ops.cumsum(image, axis), total_type(image.dtype))
    fold = {"max": "maximum", "min": "minimum", "prod": "product"}[name]
    result: Image = rust.accumulated(
        converted(image, _FOLDS[name][1](image.dtype)), range(image.ndim)[axis], fold
    )
    return result


def _add_running(public: str, name: str) -> None:
    @operation(
        None, f"cumulative_{public}", doc=f"The running {public} along x (0), y (1) or z (2)."
    )
    def _(input_image: Image, axis: int = 0, keep_dims: bool = False) -> Any:
        return running(volume(input_image), axis_of(axis), name).reshape(input_image.shape)


def _add_position(public: str, name: str) -> None:
    @operation(None, f"{public}_position", out=None, doc=f"The x, y and z of the first {public}.")
    def _(input_image: Image) -> list[float]:
        place = np.unravel_index(_FOLDS[name][0](input_image), volume(input_image).shape)
        return [float(it) for it in reversed(place)]


_EXTREMES = {"maximum": "max", "minimum": "min"}
_PLAIN = _EXTREMES | {"mean": "mean", "sum": "sum", "product": "prod", "variance": "var"}
for _name in _FOLDS:
    _add_method(_name)
for _public, _name in (_PLAIN | {"standard_deviation": "std"}).items():
    _add_total(_public, _name)
for _public, _name in {"max": "max", "min": "min", "sum": "sum", "product": "prod"}.items():
    _add_running(_public, _name)
for _public, _name in _EXTREMES.items():
    _add_position(_public, f"arg{_name}")
for _axis, _letter in enumerate("zyx"):
    for _public, _name in (_PLAIN | {"std": "std"}).items():
        _add_projection(f"{_public}_{_letter}_projection", _name, _axis)
    for _public, _name in _EXTREMES.items():
        _add_projection(
            f"{_letter}_position_of_{_public}_{_letter}_projection", f"arg{_name}", _axis
        )


@operation()
def z_position_projection(input_image: Image, position: Image) -> Any:
    """Each position from the plane that a map names."""
    return rust.planes_at(volume(input_image), position)


@operation(out=None)
def percentile(input_image: Image, percentile: float = 50.0) -> float:
    """NumPy's percentile of all pixels."""
    return float(ops.percentile(input_image, percentile))


@operation(out=None)
def minimum_of_masked_pixels(input_image: Image, mask: Image) -> float:
    """The least pixel where the mask is not 0."""
    return float(ops.min(input_image[mask != 0]))


@operation(out=None)
def center_of_mass(input_image: Image) -> list[float]:
    """The x, y and z of the pixels' mean position, weighted by their values."""
    image = volume(input_image)
    table = ops.regionprops_table(filled_like(image, 1, MASK), image, ["centroid_weighted"])
    return [float(column[0]) for column in reversed(table.values())]


@operation(out=None)
def bounding_box(input_image: Image) -> list[float]:
    """The least x, y and z of the pixels that are not 0, and then the greatest."""
    table = ops.regionprops_table(
        converted(traced(volume(input_image)) != 0, MASK), properties=["bbox"]
    )
    box = [float(it[0]) - (at > 2) if len(it) else 0.0 for at, it in enumerate(table.values())]
    return box[2::-1] + box[:2:-1]


@operation(out=None)
def label_bounding_box(input_image: Image, label_id: int) -> list[float]:
    """The `bounding_box` of one label."""
    return bounding_box(input_image == label_id)


@operation(out=None)
def array_equal(input_image0: Image, input_image1: Image) -> bool:
    """Whether two images have the same shape and values."""
    first, second = volume(input_image0), volume(input_image1)
    return first.shape == second.shape and bool(ops.all(first == second))


@operation(out=None)
def jaccard_index(input_image0: Image, input_image1: Image) -> float:
    """The intersection of two masks over their union."""
    both, either = (
        ops.sum(it(input_image0, input_image1)) for it in (ops.logical_and, ops.logical_or)
    )
    return float(both / either) if either else math.nan


@operation(out=None)
def mean_squared_error(input_image0: Image, input_image1: Image) -> float:
    """The mean of the squared differences."""
    return float(ops.mean_squared_error(input_image0, input_image1))


@operation(LABELS)
def histogram(
    input_image: Image,
    num_bins: int = 256,
    minimum_intensity: float = math.nan,
    maximum_intensity: float = math.nan,
) -> Any:
    """Counts in bins of which the first and last are centred on the range's ends."""
    ends = (math.nan if it is None else it for it in (minimum_intensity, maximum_intensity))
    return rust.histogram(input_image, num_bins, *ends)


@operation()
def sum_reduction_x(
    input_image: Image, output_image: Image | None = None, blocksize: int = 256
) -> Any:
    """The sum of each whole block of pixels along x, or of as many blocks as the output has."""
    *outer, width = input_image.shape
    count = max(width // blocksize, 1) if output_image is None else output_image.shape[-1]
    widths = [(0, 0)] * len(outer) + [(0, max(count * blocksize - width, 0))]
    blocks = ops.pad(input_image[..., : count * blocksize], widths)
    return ops.sum(blocks.reshape(*outer, count, blocksize), -1)


@operation(FLOAT)
def block_enumerate(input_image0: Image, input_image1: Image, blocksize: int = 256) -> Any:
    """Numbers the pixels that are not 0 along x. The sums of blocks are not needed."""
    is_set = input_image0 != 0
    return traced(ops.cumsum(is_set, -1)) * is_set


@operation(FLOAT, out="matrix_destination")
def multiply_matrix(matrix1: Image, matrix2: Image) -> Any:
    """The product of two matrices."""
    first, second = (converted(real(volume(it)[0]), FLOAT) for it in (matrix1, matrix2))
    return trimmed(ops.matmul(first, second))
