"""Downsampling by blocks."""

from functools import cache
from math import prod
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, handed_over, internal, on_device, supported
from ..._errors import BadValueError
from ..._native import Array

_FOLDS = {
    np.sum: "sum",
    np.mean: "mean",
    np.min: "min",
    np.amin: "min",
    np.max: "max",
    np.amax: "max",
}
_OTHERS = {
    np.median: "median",
    np.std: "std",
    np.var: "var",
    np.prod: "prod",
    np.any: "any",
    np.all: "all",
}


@cache
def _result_type(func: Any, dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.asarray(func(np.ones(1, dtype))).dtype


def _in_rows(image: Array, block: list[int]) -> Array:
    """With each block's pixels along a new last axis."""
    shape, inner = list(image.shape), 1
    for axis in reversed(range(image.ndim)):
        shape[axis] //= block[axis]
        parts = (prod(shape[: axis + 1]), block[axis], prod(shape[axis + 1 :]), inner)
        image = ops.swapaxes(image.reshape(parts), 1, 2)
        inner *= block[axis]
    return image.reshape((prod(shape), inner))


@adapted
def block_reduce(
    image: Any, block_size: Any = 2, func: Any = np.sum, cval: Any = 0, func_kwargs: Any = None
) -> Any:
    """Reduces each block to one value, after padding the image with `cval` to whole blocks.

    NumPy's `sum`, `mean`, `min`, `max`, `median`, `std`, `var`, `prod`, `any` and `all` run on the
    device. Any other function, or one with `func_kwargs`, is handed over to scikit-image.
    """
    if func_kwargs or not any(func is known for known in (*_FOLDS, *_OTHERS)):
        given = (image, block_size, func, cval, func_kwargs)
        return handed_over("skimage.measure", "block_reduce", *given)
    image = on_device(image)
    block: list[Any] = [block_size] * image.ndim if np.isscalar(block_size) else list(block_size)
    if len(block) != image.ndim or min(block) < 1:
        raise BadValueError(f"block_size is {block_size}, and must be at least 1 for each axis")
    widths = [(0, -length % side) for length, side in zip(image.shape, block, strict=True)]
    if any(after for _, after in widths):
        image = ops.pad(image, widths, constant_values=np.array(cval).astype(image.dtype).item())
    dtype = supported(_result_type(func, image.dtype))
    if func in _FOLDS:
        return internal.folded_blocks(image, block, _FOLDS[func], dtype)
    shape = [length // side for length, side in zip(image.shape, block, strict=True)]
    rows = _in_rows(image, block).astype(dtype, copy=False)
    return getattr(ops, _OTHERS[func])(rows, axis=1).reshape(shape)
