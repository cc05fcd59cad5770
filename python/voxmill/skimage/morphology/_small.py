"""Removing small objects and holes."""

import math
import warnings
from typing import Any

from ..._adapting import DEPRECATED, adapted, delivered, on_device
from ..._errors import BadTypeError, BadValueError
from ..._native import Array
from ...ndimage._arguments import ops


class _Default(int):
    """A default that can be told from the same number given by a caller."""


_MAX_SIZE = _Default(64)


def _checked(
    ar: Any, old_name: str, old: Any, max_size: Any, connectivity: int
) -> tuple[Array, dict[str, int]]:
    """The image, and the operation's keywords."""
    if old is not DEPRECATED:
        message = f"Parameter `{old_name}` is deprecated: give `max_size`, the largest size to go"
        warnings.warn(message, FutureWarning, stacklevel=4)
        if max_size is not _MAX_SIZE:
            raise BadValueError(
                f"give only one of {old_name} and max_size, to avoid conflicting values"
            )
        max_size = old
    image = on_device(ar)
    if image.dtype.kind not in "biu":
        raise BadTypeError(f"ar holds {image.dtype}, and must hold bool or integers")
    size = math.floor(min(max(max_size, 0), image.size))
    return image, {"connectivity": min(max(connectivity, 1), image.ndim), "max_size": size}


@adapted
def remove_small_objects(
    ar: Any,
    min_size: Any = DEPRECATED,
    connectivity: int = 1,
    *,
    max_size: int = _MAX_SIZE,
    out: Any = None,
) -> Any:
    """Clears the objects of a mask, or the labels, that have at most `max_size` pixels."""
    image, named = _checked(ar, "min_size", min_size, max_size, connectivity)
    image = image if out is None else image.astype(out.dtype, copy=False)
    if image.dtype.kind != "b" and image.size and image.max() == 1:
        warnings.warn("Only one label was provided: use a boolean array for a mask", stacklevel=3)
    return delivered(ops.remove_small_objects(image, **named), out)


@adapted
def remove_small_holes(
    ar: Any,
    area_threshold: Any = DEPRECATED,
    connectivity: int = 1,
    *,
    max_size: int = _MAX_SIZE,
    out: Any = None,
) -> Any:
    """Fills the gaps of a mask that have at most `max_size` pixels."""
    image, named = _checked(ar, "area_threshold", area_threshold, max_size, connectivity)
    if image.dtype.kind != "b":
        message = "labels are returned as a boolean array: did you mean to use a boolean array?"
        warnings.warn(message, stacklevel=3)
    if out is not None and out.dtype != bool:
        raise BadTypeError(f"out holds {out.dtype}, and must hold bool")
    return delivered(ops.remove_small_holes(image, **named), out)
