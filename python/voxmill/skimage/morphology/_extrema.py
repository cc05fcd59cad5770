"""Peaks, pits and reconstruction."""

import warnings
from typing import Any

import numpy as np

from ..._adapting import adapted, dtype_of, float_type, on_device, on_host
from ..._creation import zeros
from ..._errors import BadTypeError, BadValueError
from ...ndimage._arguments import ops


def _of_height(flat: Any, image: Any, h: Any, footprint: Any) -> Any:
    if h == 0:
        raise BadValueError("h is 0, and must be above that: use local_maxima or local_minima")
    return flat(on_device(image), h, None if footprint is None else on_host(footprint, bool))


@adapted
def h_maxima(image: Any, h: Any, footprint: Any = None) -> Any:
    """Marks with 1 the peaks from which every path to a higher pixel drops by at least `h`."""
    return _of_height(ops.h_maxima, image, h, footprint)


@adapted
def h_minima(image: Any, h: Any, footprint: Any = None) -> Any:
    """Marks with 1 the pits from which every path to a lower pixel rises by at least `h`."""
    return _of_height(ops.h_minima, image, h, footprint)


def _plateaus(
    flat: Any,
    image: Any,
    footprint: Any,
    connectivity: int | None,
    indices: bool,
    allow_borders: bool,
) -> Any:
    if dtype_of(image) == np.float16:
        raise BadTypeError("image holds float16 which is not supported: convert it to float32")
    image = on_device(image)
    if footprint is not None:
        footprint, connectivity = on_host(footprint, bool), None
        if footprint.ndim != image.ndim:
            raise BadValueError(
                f"footprint must have the image's number of dimensions, {image.ndim}"
            )
        if set(footprint.shape) != {3}:
            raise BadValueError(
                f"footprint has shape {footprint.shape}, and each dimension size must be 3"
            )
    elif connectivity is not None:
        connectivity = min(max(connectivity, 1), image.ndim)
    if image.size and not allow_borders and min(image.shape) < 3:
        message = "maxima can't exist away from the borders with any dimension smaller 3 pixels"
        warnings.warn(message, stacklevel=4)
    if image.size:
        marked = flat(image, footprint, connectivity, False, allow_borders)
    else:
        marked = zeros(image.shape, bool)
    return tuple(ops.nonzero(marked)) if indices else marked


@adapted
def local_maxima(
    image: Any,
    footprint: Any = None,
    connectivity: int | None = None,
    indices: bool = False,
    allow_borders: bool = True,
) -> Any:
    """The patches of one value whose neighbours are all lower, as a mask or as indices."""
    return _plateaus(ops.local_maxima, image, footprint, connectivity, indices, allow_borders)


@adapted
def local_minima(
    image: Any,
    footprint: Any = None,
    connectivity: int | None = None,
    indices: bool = False,
    allow_borders: bool = True,
) -> Any:
    """The patches of one value whose neighbours are all higher, as a mask or as indices."""
    return _plateaus(ops.local_minima, image, footprint, connectivity, indices, allow_borders)


@adapted
def reconstruction(
    seed: Any, mask: Any, method: str = "dilation", footprint: Any = None, offset: Any = None
) -> Any:
    """Spreads the seed's high values under the mask, or by erosion its low ones above it."""
    dtype = float_type(mask)
    footprint = None if footprint is None else on_host(footprint, bool)
    offset = None if offset is None else on_host(offset).tolist()
    result = ops.reconstruction(on_device(seed), on_device(mask), method, footprint, offset)
    return result.astype(dtype, copy=False)
