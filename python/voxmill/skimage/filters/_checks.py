"""Checks of arguments that filters and features share."""

from typing import Any

import numpy as np

from ..._adapting import on_device
from ..._errors import BadValueError
from ..._native import Array


def with_axes(image: Any, *counts: int) -> Array:
    """The image, which must have one of these numbers of axes, and some pixels."""
    array = on_device(image)
    if array.size == 0 or array.ndim not in counts:
        allowed = " or ".join(map(str, counts))
        raise BadValueError(
            f"the image has shape {array.shape}, and must have {allowed} axes and not be empty"
        )
    return array


def listed(values: Any) -> Any:
    """A number or a list of numbers, as Python's own."""
    return np.asarray(values.numpy() if isinstance(values, Array) else values).tolist()
