"""How blurred an image is, and how much information it holds."""

from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, internal, on_device
from ..color import rgb2gray


@adapted
def shannon_entropy(image: Any, base: float = 2) -> Any:
    """The entropy of the image's distinct values, by default in bits."""
    return np.float64(internal.value_entropy(on_device(image))) / np.log(base)


@adapted
def blur_effect(
    image: Any, h_size: int = 11, channel_axis: int | None = None, reduce_func: Any = np.max
) -> Any:
    """How little a further blur along each axis weakens the edges, from 0 (sharp) to 1."""
    image = on_device(image)
    if channel_axis is not None:
        image = rgb2gray(ops.moveaxis(image, channel_axis, -1))
    image = as_float(image)
    # The slopes here are Sobel's sums, which scikit-image divides by this.
    floor = np.finfo(np.float64).eps * 4 ** (image.ndim - 1)
    shares = []
    for axis in range(image.ndim):
        sharp = image
        for other in sorted(set(range(image.ndim)) - {axis}):
            sharp = ops.correlate1d(sharp, [1, 2, 1], other)
        blurred = ops.uniform_filter1d(sharp, h_size, axis)
        shares.append(np.float64(internal.kept_slopes(sharp, blurred, axis, floor)))
    return shares if reduce_func is None else reduce_func(shares)
