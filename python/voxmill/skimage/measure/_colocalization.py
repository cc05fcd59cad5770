"""How far two channels' signals lie in the same places."""

from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, internal, on_device
from ..._errors import BadValueError
from ..._native import Array


def _alike(image: Array, other: Any, name: str) -> Array:
    array = on_device(other)
    if array.shape != image.shape:
        raise BadValueError(
            f"the first image and {name} must have the same dimensions, "
            f"not {image.shape} and {array.shape}"
        )
    return array


def _mask(image: Array, mask: Any, name: str) -> Any:
    if mask is None:
        return None
    array = _alike(image, mask, name)
    if array.dtype == np.bool_:
        return array
    truths = array.astype(np.bool_)
    if (array != truths).any():
        raise BadValueError(f"the {name} array is not of dtype boolean, nor all 0 and 1")
    return truths


def _typed(value: float, *images: Array) -> Any:
    is_narrow = all(it.dtype == np.float32 for it in images)
    return np.float32(value) if is_narrow else np.float64(value)


@adapted
def pearson_corr_coeff(image0: Any, image1: Any, mask: Any = None) -> Any:
    """Pearson's correlation between two images' pixels, and its two-sided p-value."""
    first = on_device(image0)
    second, within = _alike(first, image1, "image1"), _mask(first, mask, "mask")
    return tuple(ops.pearson_corr_coeff(first, second, within))


@adapted
def manders_coloc_coeff(image0: Any, image1_mask: Any, mask: Any = None) -> Any:
    """The share of one channel's intensity that lies within another channel's objects."""
    image = on_device(image0)
    masks = _mask(image, image1_mask, "image1_mask"), _mask(image, mask, "mask")
    return _typed(ops.manders_coloc_coeff(image, *masks), image)


@adapted
def manders_overlap_coeff(image0: Any, image1: Any, mask: Any = None) -> Any:
    """The cosine of the angle between two images. Products of integers do not wrap."""
    first = on_device(image0)
    second, within = _alike(first, image1, "image1"), _mask(first, mask, "mask")
    own, shared, other, negatives = internal.product_sums(first, second, within)
    if negatives:
        raise BadValueError("the images must not have negative values")
    return _typed(shared / np.sqrt(own * other), first, second)


@adapted
def intersection_coeff(image0_mask: Any, image1_mask: Any, mask: Any = None) -> Any:
    """The share of one mask that lies within another."""
    first = on_device(image0_mask)
    first = _mask(first, first, "image0_mask")
    masks = _mask(first, image1_mask, "image1_mask"), _mask(first, mask, "mask")
    return np.float64(ops.manders_coloc_coeff(first, *masks))
