"""Convex hulls."""

import warnings
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, on_device
from ..._errors import BadValueError


@adapted
def convex_hull_image(
    image: Any,
    offset_coordinates: bool = True,
    tolerance: float = 1e-10,
    include_borders: bool = True,
) -> Any:
    """The smallest convex shape around all non-zero pixels.

    The arithmetic is exact, so `tolerance` has no effect. Voxels that lie in one plane have their
    true hull, where scikit-image gives none.
    """
    image = on_device(image)
    is_closed = bool(include_borders) or image.ndim == 3
    hull = ops.convex_hull_image(image, bool(offset_coordinates), include_borders=is_closed)
    if not hull.any():
        reason = "its pixels span no area or volume" if image.any() else "it is entirely zero"
        warnings.warn(f"Failed to get convex hull image: {reason}", stacklevel=3)
    return hull


@adapted
def convex_hull_object(image: Any, *, connectivity: int = 2) -> Any:
    """The union of the convex hulls of a 2D image's connected objects."""
    image = on_device(image)
    if image.ndim > 2:
        raise BadValueError(f"the image has {image.ndim} axes, and must be 2D")
    if connectivity not in (1, 2):
        raise BadValueError(f"connectivity is {connectivity}, and must be 1 or 2")
    objects = image.astype(np.int64) if image.dtype.kind == "f" else image
    return ops.convex_hull_object(objects, connectivity=connectivity)
