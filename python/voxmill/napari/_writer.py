"""Saving a layer with its voxel size, which napari's own writer leaves out."""

from typing import Any

import numpy as np
from napari.layers import Layer

from .. import io
from .._errors import BadValueError
from ._images import HELD
from ._inputs import Subject, full_resolution, origin_of


def write_image(path: str, data: Any, meta: dict[str, Any]) -> list[str]:
    return _write(path, Layer.create(data, meta, "image"))


def write_labels(path: str, data: Any, meta: dict[str, Any]) -> list[str]:
    return _write(path, Layer.create(data, meta, "labels"))


def _write(path: str, layer: Any) -> list[str]:
    origin = origin_of(layer)
    subject = Subject((layer,), origin.image if origin else None)
    axes, pixels = subject.usual_axes(), np.asarray(full_resolution(layer))
    subject.check_axes(axes)
    # A projection repeats one plane along the axis that it has lost.
    if any(
        it == HELD and pixels.shape[at] > 1 and pixels.strides[at] for at, it in enumerate(axes)
    ):
        raise BadValueError(
            f"{layer.name} holds several series: voxmill convert writes a file for each"
        )
    spacing, unit, interval = subject.calibration(axes)
    names = [origin.image.names[origin.channel]] if origin and origin.image.names else None
    pixels = pixels[tuple(0 if it == HELD else slice(None) for it in axes)]
    io.write(
        path, pixels, axes.replace(HELD, "") + "S" * subject.is_rgb, spacing, unit, names, interval
    )
    return [path]
