"""Labels in colours."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _operations as ops
from ..._adapting import adapted, dtype_of, internal, on_device, on_host
from ..._errors import BadValueError
from ..._native import Array
from ..util._types import has_negatives, narrowed
from ._channels import axis_among
from ._names import color_dict

_CYCLE = "red blue yellow magenta green indigo darkorange cyan pink yellowgreen"


def _rgb(color: Any) -> Any:
    return color_dict[color] if isinstance(color, str) else on_host(color)[:3]


def _numbered(labels: Array, background: Any, cycle: int | None) -> tuple[Array, int]:
    """0 for the background, and the other labels' ranks from 1; and how many those are."""
    if labels.dtype.kind in "iu":
        values = keys = ops.unique(labels).numpy()
    else:
        distinct, labels = ops.unique(labels, return_inverse=True)
        values, keys = distinct.numpy(), np.arange(distinct.size)
    keys = keys[values != background]
    count = len(keys) if cycle is None else cycle
    ranks = (np.arange(len(keys)) % max(count, 1) + 1).astype(np.min_scalar_type(count))
    return internal.mapped_by_keys(labels, keys, ranks), count


@adapted
def label2rgb(
    label: Any,
    image: Any = None,
    colors: Any = None,
    alpha: float = 0.3,
    bg_label: Any = 0,
    bg_color: Any = (0, 0, 0),
    image_alpha: float = 1,
    kind: str = "overlay",
    *,
    saturation: float = 0,
    channel_axis: int = -1,
) -> Any:
    """Paints labels in a cycle of colours over an image (`overlay`), or in its means (`avg`)."""
    if kind not in ("overlay", "avg"):
        raise BadValueError(f"kind is {kind!r}, and must be overlay or avg")
    labels = on_device(label)
    axis, own = axis_among(labels.ndim + 1, channel_axis), labels.shape
    if image is not None:
        dtype, image = dtype_of(image), on_device(image)
        if image.shape not in (own, (*own[:axis], 3, *own[axis:])):
            raise BadValueError(
                f"image has shape {image.shape}, and must have the labels' {own}, or RGB too"
            )
    if kind == "avg":
        if image is None:
            raise BadValueError("kind is avg, which needs an image")
        rows, count = _numbered(labels, bg_label, None)
        palette = _means(rows, count, image, axis)
        palette[0, :3] = (
            (0 if dtype.kind != "f" else np.nan) if bg_color is None else _rgb(bg_color)
        )
        table = on_device(palette.astype(image.dtype))
        return narrowed(internal.painted_labels(rows, table, None, 0, axis), dtype)

    if not 0 <= saturation <= 1:
        warnings.warn(f"saturation must be in range 0 to 1, and is {saturation}", stacklevel=3)
    if image is None:
        alpha = 1
    elif has_negatives(image):
        warnings.warn(
            "Negative intensities in `image` are not supported, and give wrong colours",
            stacklevel=3,
        )
    paints = [_rgb(it) for it in (_CYCLE.split() if colors is None else colors)]
    if not paints:
        raise BadValueError("colors is empty, and must hold at least one colour")
    paints.insert(0, (0, 0, 0) if bg_color is None else _rgb(bg_color))
    opacity = np.full((len(paints), 1), float(alpha))
    if bg_color is None:
        opacity[0] = 0
    # The image fades to white as its own opacity falls.
    white = 0 if image is None else (1 - opacity) * (1 - image_alpha)
    palette = np.hstack([opacity * paints + white, (1 - opacity) * image_alpha])
    rows, _ = _numbered(labels, bg_label, len(paints) - 1)
    return internal.painted_labels(rows, on_device(palette, np.float64), image, saturation, axis)


def _means(rows: Array, count: int, image: Array, axis: int) -> NDArray[np.float64]:
    palette = np.zeros((count + 1, 4))
    channels = [image] if image.ndim == rows.ndim else list(ops.moveaxis(image, axis, 0))
    plane = (-1, rows.shape[-1])
    for at, channel in enumerate(channels if count else []):
        table = ops.regionprops_table(
            rows.reshape(plane), channel.reshape(plane), properties=["intensity_mean"]
        )
        palette[1:, at:3] = table["intensity_mean"][:, None]
    return palette
