"""Flooding from a point."""

from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, delivered, dtype_of, on_device, on_host
from ..._errors import BadTypeError


@adapted
def flood(
    image: Any,
    seed_point: Any,
    *,
    footprint: Any = None,
    connectivity: int | None = None,
    tolerance: float | None = None,
) -> Any:
    """A mask of the pixels that are connected to a point through values near its own."""
    if dtype_of(image) == np.float16:
        raise BadTypeError("the dtype of `image` is float16: convert it to float32")
    image = on_device(image)
    if image.size == 0:
        return on_device(np.zeros(image.shape, bool))
    point = np.atleast_1d(on_host(seed_point)).astype(np.int64) % image.shape
    return ops.flood(
        image,
        point.tolist(),
        footprint=footprint,
        connectivity=connectivity and min(connectivity, image.ndim),
        tolerance=abs(float(tolerance or 0)),
    )


@adapted
def flood_fill(
    image: Any,
    seed_point: Any,
    new_value: Any,
    *,
    footprint: Any = None,
    connectivity: int | None = None,
    tolerance: float | None = None,
    in_place: bool = False,
) -> Any:
    """The image with `new_value` on the pixels that `flood` finds."""
    if dtype_of(image) == np.float16:
        raise BadTypeError("the dtype of `image` is float16: convert it to float32")
    pixels, paint = on_device(image), np.empty((), dtype_of(image))
    paint[()] = new_value
    found = flood(
        pixels, seed_point, footprint=footprint, connectivity=connectivity, tolerance=tolerance
    )
    return delivered(ops.where(found, on_device(paint), pixels), image if in_place else None)
