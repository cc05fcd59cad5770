"""Any file that voxmill reads, as napari's layers."""

import re
from collections.abc import Callable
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

_SLIDERS = HELD + "TZ"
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
    alike: dict[str, dict[int, _Series]] = {}
    for number, own in enumerate(series):
        likeness = [(it.shape, it.dtype, it.description) for it in own[1]]
        alike.setdefault(repr(likeness), {})[number] = own
    groups = [_Group(path, it) for it in alike.values()]
    is_small = sum(lazy(levels[0]).nbytes for _, levels in series) <= EAGER_BYTES
    units = {letter: it.units[letter] for it in reversed(groups) for letter in it.layout}
    stem, layers = _stem(path), []
    for group in groups:
        layers += group.layers(
            stem if len(groups) == 1 else f"{stem}, {group.name}", units, is_small
        )
    if ".zarr" in path:
        for labels in sorted(Path(path).glob("labels/*/")):
            layers += read(labels)
    return layers


def lazy(image: _native.StoredImage) -> Lazy:
    return Lazy.of(image.read, image.shape, image.dtype)


def _stem(path: str) -> str:
    # An address may end in a secret, which does not belong in a layer's name.
    name = Path(path.partition("?")[0] if "://" in path else path).name
    return re.sub(r"(?i)(\.ome)?\.[a-z]\w*(\.gz)?$", "", name) or name


def _holds_labels(path: str) -> bool:
    """By the names that `segment` gives them."""
    is_in_store = Path(path).parent.name == "labels" and ".zarr" in path
    return is_in_store or _stem(path).lower().endswith(("labels", ".cells"))


class _Group:
    """Series of one shape, type and calibration, by their numbers."""

    def __init__(self, path: str, series: dict[int, _Series]) -> None:
        self.path, self.series = path, series
        self.number, (name, (first, *_)) = next(iter(series.items()))
        self.name, self.kind = name or f"series {self.number}", np.dtype(first.dtype).kind
        self.about = about = Description(*first.description)
        if self.kind == "c":
            raise BadTypeError(f"{_stem(path)} has complex pixels, which napari cannot show")
        if 0 in first.shape:
            raise BadValueError(f"{_stem(path)} has no pixels")
        spatial = [it for it in "ZYX" if it in about.axes]
        # A section along z is a plane, as for the commands.
        renamed = dict(zip(spatial, "ZYX"[3 - len(spatial) :], strict=True))
        self.axes = HELD + "".join(renamed.get(it, it) for it in about.axes)
        self.lengths = dict(zip(self.axes, [len(series), *first.shape], strict=True))
        self.layout = "".join(it for it in _SLIDERS if self.lengths.get(it, 1) > 1) + "YX"
        self.sizes = dict(zip(renamed.values(), about.spacing or [], strict=False))
        self.sizes["T"] = about.interval or 1.0
        self.units = dict.fromkeys("ZYX", UNITS.get(about.unit or "", "pixel"))
        self.units |= {"T": "second" if about.interval else "pixel", HELD: "pixel"}
        if len(spatial) == 3 and not about.spacing:
            self._calibrate_planes()

    def _calibrate_planes(self) -> None:
        """A stack without a step along z has no voxel size, but its planes may have theirs."""
        corner = {it: slice(0, 2) if it in "YX" else 0 for it in self.about.axes if it != "S"}
        plane = io.read(self.path, series=self.number, region=corner, apply_palette=True)
        if plane.spacing and plane.unit in UNITS:
            self.sizes |= dict(zip("YX", plane.spacing, strict=True))
            self.units |= dict.fromkeys("YX", UNITS[plane.unit])

    def layers(self, title: str, units: dict[str, str], is_small: bool) -> list[LayerData]:
        """`units` has those of all axes in the file's groups.

        napari aligns layers by their last axes. So that one's time is not taken for another's z,
        a layer also gets the others' axes that come after its own first.
        """
        layout = "".join(it for it in _SLIDERS + "YX" if it in units)
        layout = layout[layout.index(self.layout[0]) :]
        by_level = zip(*(it[1] for it in self.series.values()), strict=True)
        levels: list[Any] = [stacked([lazy(it) for it in level]) for level in by_level]
        if is_small and max(self.lengths.get(it, 1) for it in "YX") <= 2 * LONGEST_SIDE:
            levels = [np.asarray(levels[0])]
        parts = [split(it, self.axes, layout) for it in levels]
        is_rgb = parts[0][1]
        resolutions = [
            pyramid(it, len(layout) - 2) if isinstance(it[0], Lazy) else it
            for it in zip(*(it[0] for it in parts), strict=True)
        ]
        names, unit = self.about.channels, self.about.unit
        image = Channels(
            title,
            names if names and len(names) == len(resolutions) else None,
            [it[0] for it in resolutions],
            "".join(it if it in self.layout else HELD for it in layout),
            None if unit in UNITS else unit,
            stored_axes=self.about.axes,
        )
        geometry = {
            "scale": [self.sizes.get(it, 1.0) for it in layout],
            "units": [(self.units if it in self.layout else units)[it] for it in layout],
            "axis_labels": ["series" if it == HELD else it.lower() for it in layout],
            "visible": self.number == 0,
        }
        is_labels = _holds_labels(self.path) and self.kind in "iub" and not is_rgb
        layers = channel_layers(image, resolutions, geometry, is_rgb, is_labels)
        for _, options, _ in layers:
            options["metadata"]["series"] = {at: it[0] for at, it in self.series.items()}
        return layers
