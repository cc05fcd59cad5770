"""Where an image's channels are."""

import operator
from typing import Any

import numpy as np

from ..._adapting import on_device
from ..._errors import BadValueError
from ..._native import Array


def axis_among(ndim: int, channel_axis: int) -> int:
    """The axis, counted from the front."""
    channel_axis = operator.index(channel_axis)
    if not -ndim <= channel_axis < ndim:
        raise np.exceptions.AxisError(channel_axis, ndim, "channel_axis")
    return channel_axis % ndim


def with_channels(image: Any, channel_axis: int, count: int = 3) -> tuple[Array, int]:
    """The image on the device, and the axis that holds so many channels."""
    image = on_device(image)
    axis = axis_among(image.ndim, channel_axis)
    if image.shape[axis] != count:
        raise BadValueError(
            f"the image must have size {count} along `channel_axis`, and has shape {image.shape}"
        )
    return image, axis


def as_result(values: Array) -> Any:
    """A NumPy scalar for a single colour's one number, as NumPy's arithmetic gives."""
    return values if values.ndim else values.numpy()[()]
