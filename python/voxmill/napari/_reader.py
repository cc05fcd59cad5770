"""Any file that voxmill reads, as napari's layers."""

import re
from collections.abc import Callable, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from .. import _native, io
from .._errors import BadTypeError, BadValueError
from ._images import HELD, UNITS, Channels, Description, LayerData, channel_layers, split
from ._lazy import LONGEST_SIDE, Lazy, pyramid, stacked

EAGER_BYTES = 128 << 20
"""A file of up to this size is read at once."""

_Path = str | PathLike[str]
_Series = tuple[str | None, list[_native.StoredImage]]


def reader_for(path: _Path | list[_Path]) -> Callable[[Any], list[LayerData]] | None:
    """napari's hook. Several files that are opened as a stack are left to its own reader."""
    if isinstance(path, list) and len(path) != 1:
        return None
    return lambda path: read(path[0] if isinstance(path, list) else path)


def read(path: _Path) -> list[LayerData]:
    """A layer for each channel. Series that are alike share their layers, along a slider."""
    path = fspath(path)
    series = _native.open_file(path)
    groups: dict[str, list[int]] = {}
    for number, (_, levels) in enumerate(series):
        likeness = [(it.shape, it.dtype, it.description) for it in levels]
        groups.setdefault(repr(likeness), []).append(number)
    is_small = sum(lazy(levels[0]).nbytes for _, levels in series) <= EAGER_BYTES
    stem, layers = _stem(path), []
    for numbers in groups.values():
        first = series[numbers[0]][0] or f"series {numbers[0]}"
        title = stem if len(groups) == 1 else f"{stem}, {first}"
        about = Description(*series[numbers[0]][1][0].description)
        plane = None if about.spacing else _plane_of(path, numbers[0], about.axes)
        own = _layers([series[it] for it in numbers], title, is_small, _holds_labels(path), plane)
        for _, options, _ in own:
            options["visible"] = numbers[0] == 0
            options["metadata"]["series"] = {it: series[it][0] for it in numbers}
        layers += own
    for labels in sorted(Path(path).glob("labels/*/")) if stem != Path(path).name else []:
        layers += read(labels)
    return layers


def lazy(image: _native.StoredImage) -> Lazy:
    return Lazy.of(image.read, image.shape, image.dtype)


def _plane_of(path: str, series: int, axes: str) -> io.Scan | None:
    """A corner of a stack's first plane, which may have a pixel size where the stack has none."""
    if not set("ZYX") <= set(axes):
        return None
    region = {it: slice(0, 2) if it in "YX" else 0 for it in axes if it != "S"}
    return io.read(path, series=series, region=region, apply_palette=True)


def _stem(path: str) -> str:
    # An address may end in a secret, which does not belong in a layer's name.
    name = Path(path.partition("?")[0] if "://" in path else path).name
    return re.sub(r"(?i)(\.ome)?\.[a-z]\w*(\.gz)?$", "", name) or name


def _holds_labels(path: str) -> bool:
    """By the names that `segment` gives them."""
    is_in_store = Path(path).parent.name == "labels" and ".zarr" in path
    return is_in_store or _stem(path).lower().endswith(("labels", ".cells"))


def _layers(
    series: Sequence[_Series],
    title: str,
    is_small: bool,
    may_be_labels: bool,
    plane: io.Scan | None,
) -> list[LayerData]:
    first = series[0][1][0]
    about = Description(*first.description)
    if np.dtype(first.dtype).kind == "c":
        raise BadTypeError(f"{title} has complex pixels, which napari cannot show")
    if 0 in first.shape:
        raise BadValueError(f"{title} has no pixels")
    spatial = [it for it in "ZYX" if it in about.axes]
    sizes = dict(zip(spatial, about.spacing or [1.0] * len(spatial), strict=True))
    axes = about.axes
    # A section along z is a plane, as for the commands.
    if len(spatial) == 2:
        renamed = dict(zip(spatial, "YX", strict=True))
        axes = "".join(renamed.get(it, it) for it in axes)
        sizes = {renamed[letter]: size for letter, size in sizes.items()}
    lengths = dict(zip(axes, first.shape, strict=True)) | {HELD: len(series)}
    layout = "".join(it for it in HELD + "TZ" if lengths.get(it, 1) > 1) + "YX"

    levels = [
        stacked([lazy(it) for it in level]) for level in zip(*(it[1] for it in series), strict=True)
    ]
    if is_small and max(lengths.get("Y", 1), lengths.get("X", 1)) <= 2 * LONGEST_SIDE:
        channels, is_rgb = split(np.asarray(levels[0]), HELD + axes, layout)
        resolutions = [[it] for it in channels]
    else:
        parts = [split(it, HELD + axes, layout) for it in levels]
        is_rgb = parts[0][1]
        resolutions = [
            pyramid(it, len(layout) - 2) for it in zip(*(it[0] for it in parts), strict=True)
        ]

    names = about.channels if about.channels and len(about.channels) == len(resolutions) else None
    unknown = about.unit if about.unit not in UNITS else None
    image = Channels(
        title, names, [it[0] for it in resolutions], layout, unknown, stored_axes=about.axes
    )
    sizes["T"] = about.interval or 1.0
    units = dict.fromkeys("ZYX", UNITS.get(about.unit or "", "pixel"))
    units["T"] = "second" if about.interval else "pixel"
    if plane and plane.spacing and plane.unit in UNITS:
        sizes |= dict(zip("YX", plane.spacing, strict=True))
        units |= dict.fromkeys("YX", UNITS[plane.unit])
    geometry = {
        "scale": [sizes.get(it, 1.0) for it in layout],
        "units": [units.get(it, "pixel") for it in layout],
        "axis_labels": ["series" if it == HELD else it.lower() for it in layout],
    }
    is_labels = may_be_labels and np.dtype(first.dtype).kind in "iub" and not is_rgb
    return channel_layers(image, resolutions, geometry, is_rgb, is_labels)
