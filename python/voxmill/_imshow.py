"""Showing images and labels with matplotlib."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _operations as ops
from ._errors import BadValueError, MissingExtraError
from ._native import Array, asarray

# Steps of the golden ratio round the colour wheel keep consecutive labels far apart.
_HUE_STEP = 0.61803398875
# The percentage of pixels at each end of the range that is shown as pure black or white.
_CLIPPED = 0.2


def imshow(
    image: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    *,
    spacing: tuple[float, ...] | None = None,
    ax: Any = None,
    **options: Any,
) -> Any:
    """Draw an image, labels, or labels over their image, and return matplotlib's axes.

    A volume is shown as its maximum along z, which is all that leaves the device. A last axis of 3
    or 4 after y and x is colour. `spacing` sets the pixels' proportions, and other options, such as
    `cmap` and `vmax`, go to matplotlib's `imshow` for the image.
    """
    try:
        from matplotlib import colors, pyplot
    except ImportError as cause:
        raise MissingExtraError("imshow needs matplotlib: pip install 'voxmill[plot]'") from cause
    if image is None and labels is None:
        raise BadValueError("imshow: give an image, labels or both")
    picture = None if image is None else _flattened(asarray(image), "image", may_be_colour=True)
    ids = None if labels is None else _flattened(asarray(labels), "labels", may_be_colour=False)
    if picture is not None and ids is not None and picture.shape[:2] != ids.shape:
        raise BadValueError(f"imshow: the image is {picture.shape}, and the labels are {ids.shape}")

    ax = ax or pyplot.gca()
    aspect = options.pop("aspect", spacing[-2] / spacing[-1] if spacing else "equal")
    if picture is not None:
        finite = picture[np.isfinite(picture)].astype(float)
        low, high = np.percentile(finite, [_CLIPPED, 100 - _CLIPPED]) if finite.size else (0, 1)
        low, high = (low, high) if low < high or not finite.size else (finite.min(), finite.max())
        if picture.ndim == 3 and picture.dtype != np.uint8:
            picture = np.clip((picture - low) / (high - low or 1), 0, 1)
        elif picture.ndim == 2 and "norm" not in options:
            options = {"vmin": low, "vmax": high} | options
        ax.imshow(picture, aspect=aspect, **{"cmap": "gray"} | options)
    if ids is not None:
        rgb = colors.hsv_to_rgb(np.dstack([ids * _HUE_STEP % 1, np.full(ids.shape, 0.8), ids != 0]))
        opacity = np.ones(ids.shape) if picture is None else 0.4 * (ids != 0)
        ax.imshow(np.dstack([rgb, opacity]), aspect=aspect, interpolation="nearest")
    return ax


def _flattened(array: Array, name: str, may_be_colour: bool) -> NDArray[Any]:
    is_colour = may_be_colour and array.ndim > 2 and array.shape[-1] in (3, 4)
    if array.ndim - is_colour not in (2, 3) or array.size == 0 or array.dtype.kind == "c":
        raise BadValueError(
            f"imshow: {name} is {array.dtype} of shape {array.shape}, and must be real, 2D or 3D"
        )
    flat: Array = ops.max(array, axis=0) if array.ndim - is_colour == 3 else array
    return flat.numpy()
