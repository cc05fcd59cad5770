"""Running a task on an input, and its results as layers and tables. No widget is touched here."""

import io
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _native
from ._images import HELD, Channels, Description, LayerData, channel_layers, split
from ._inputs import Input
from ._lazy import Box, Lazy, pyramid

LABELS, CELLS = ".labels.tif", ".cells.tif"

MEMORY: int | None = None
"""The bytes that a run may hold. By default, as for the commands."""


@dataclass(frozen=True)
class Placement:
    """Where a result lies in the viewer."""

    axes: str
    geometry: dict[str, Any]
    sizes: dict[str, float]
    """A pixel's size along each spatial axis, in the unit of the tables."""
    first_frame: int

    def positions(self, rows: pd.DataFrame) -> NDArray[np.float64] | None:
        """The pixel that each row is at, or None for a table without positions."""
        found = np.zeros((len(rows), len(self.axes)))
        is_in_pixels = "unit" in rows and (rows["unit"] == "pixel").any()
        for axis, letter in enumerate(self.axes):
            size, low = 1.0 if is_in_pixels else self.sizes.get(letter, 1.0), letter.lower()
            named = [it for it in (f"centroid_{low}", f"position_{low}") if it in rows]
            if letter == "T" and "frame" in rows:
                found[:, axis] = rows["frame"] - self.first_frame
            elif named:
                found[:, axis] = rows[named[0]] / size
            elif f"bbox_min_{low}" in rows:
                found[:, axis] = (
                    (rows[f"bbox_min_{low}"] + rows[f"bbox_max_{low}"]) / size - 1
                ) / 2
            elif letter == "X":
                return None
        return found


@dataclass(frozen=True)
class Table:
    """A table as the commands write it, and the labels that its rows are about."""

    name: str
    csv: bytes
    rows: pd.DataFrame
    placement: Placement
    labels: str | None
    """The suffix of that result."""


@dataclass
class Results:
    title: str
    summary: str
    notes: list[str]
    warnings: list[str]
    layers: dict[str, list[LayerData]] = field(default_factory=dict)
    """By the suffix that the result's file would have."""
    tables: dict[str, Table] = field(default_factory=dict)


class _Folder:
    """For results that do not fit the memory. It goes when the last of their layers has."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="voxmill-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)

    def levels(self, store: Path) -> tuple[list[Lazy], Description]:
        def lazy(image: _native.StoredImage) -> Lazy:
            def read(box: Box, kept: object = self) -> NDArray[Any]:
                return image.read(box)

            return Lazy.of(read, image.shape, image.dtype)

        levels = _native.open_file(store)[0][1]
        return [lazy(it) for it in levels], Description(*levels[0].description)


def run(
    task: _native.Task, input: Input, names: Mapping[str, str | None], is_preview: bool = False
) -> Results:
    """`names` says what to call results, by their suffixes, or with None to leave them out."""
    folder = _Folder()
    products, summary, notes, warnings = task.run(
        input.pixels, input.description, folder.path, MEMORY
    )
    results = Results(input.title, summary, notes, warnings)
    placements, measured = {}, dict(task.measured)
    for suffix, product in products:
        own = names.get(suffix, _name_in(suffix))
        if isinstance(product, bytes) or own is None:
            continue
        levels: list[Any]
        if isinstance(product, Path):
            levels, about = folder.levels(product)
        else:
            levels, about = [np.asarray(product[0])], Description(*product[1])
        if levels[0].dtype.kind == "c":
            levels = [np.abs(levels[0])]
            results.notes.append("complex pixels are shown as their magnitude")
        title = f"{own} preview" if is_preview else f"{own} of {input.title}"
        placements[suffix], results.layers[suffix] = _layers(
            levels, about, input, title, suffix, is_preview
        )
    for suffix, product in products:
        if isinstance(product, bytes):
            labels = measured.get(suffix, LABELS if LABELS in names else None)
            placement = placements.get(labels or "") or placement_of(input)
            texts = dict.fromkeys(["unit", "time_unit", "channel_name"], str)
            rows = pd.read_csv(io.BytesIO(product), dtype=texts, skip_blank_lines=False)
            results.tables[suffix] = Table(
                names.get(suffix) or _name_in(suffix), product, rows, placement, labels
            )
    return results


def _name_in(suffix: str) -> str:
    """That of a saved result, or of the operation that made an image which a table measures."""
    return suffix.rpartition(".")[0].lstrip(".").partition(" ")[0] or "result"


def placement_of(input: Input) -> Placement:
    spatial = [it for it in "ZYX" if it in input.axes]
    sizes = dict(zip(spatial, input.description.spacing or [], strict=False))
    return Placement(input.axes, input.geometry, sizes, input.time or 0)


def _layers(
    levels: list[Any], about: Description, input: Input, title: str, suffix: str, is_preview: bool
) -> tuple[Placement, list[LayerData]]:
    """napari aligns layers by their last axes, so a result keeps the input's axes that it needs."""
    lengths = dict(zip(about.axes, levels[0].shape, strict=True))
    axes: list[Any] = list(input.axes)
    boxes: list[Any] = list(input.box)
    geometry = {key: list(it) if isinstance(it, list) else it for key, it in input.geometry.items()}
    per_axis = [geometry[it] for it in ("scale", "translate", "units", "axis_labels")]
    sizes = dict(zip([it for it in "ZYX" if it in lengths], about.spacing or [], strict=False))
    before = placement_of(input).sizes
    for axis, letter in enumerate(axes):
        if letter in sizes and sizes[letter] != before.get(letter, 1.0):
            old = geometry["scale"][axis]
            geometry["scale"][axis] = new = old * sizes[letter] / before.get(letter, 1.0)
            geometry["translate"][axis] += (new - old) / 2
    if lengths.get("Z", 1) > 1 and "Z" not in axes:
        at, x = axes.index("Y"), axes.index("X")
        added = [sizes.get("Z", 1.0), 0.0, geometry["units"][x], "z", "Z", range(1)]
        for values, value in zip([*per_axis, axes, boxes], added, strict=True):
            values.insert(at, value)
        geometry = {key: it for key, it in geometry.items() if isinstance(it, list)}

    # A result without an axis, such as a projection, shows at every place along it.
    def is_spread(axis: int) -> bool:
        return axes[axis] not in lengths and len(boxes[axis]) > 1

    while len(axes) > 2 and is_spread(0) and "affine" not in geometry:
        for values in [*per_axis, axes, boxes]:
            del values[0]
    layout = [it if it in lengths and it != "C" else HELD for it in axes]
    parts = [split(it, about.axes, layout) for it in levels]
    is_rgb = parts[0][1]
    resolutions = [list(it) for it in zip(*(it[0] for it in parts), strict=True)]
    for own in resolutions:
        if isinstance(own[0], Lazy):
            own[:] = pyramid(own, len(axes) - 2)
        elif any(map(is_spread, range(len(axes)))):
            shape = [
                len(boxes[at]) if at < len(axes) and is_spread(at) else it
                for at, it in enumerate(own[0].shape)
            ]
            own[0] = np.broadcast_to(own[0], shape)
    letters = "".join(it if it in "YX" or it in layout else HELD for it in axes)
    names = about.channels if about.channels and len(about.channels) == len(resolutions) else None
    is_on_grid = all(
        lengths.get(letter) == len(it)
        for letter, it in zip(input.axes, input.box, strict=True)
        if letter in "ZYX"
    )
    image = Channels(
        title,
        names,
        [it[0] for it in resolutions],
        letters,
        about.unit,
        is_calibrated=about.spacing is not None
        or (input.description.spacing is None and is_on_grid),
        is_preview=is_preview,
    )
    is_labels = not is_rgb and _is_labels(levels[0].dtype, input, suffix)
    layers = channel_layers(image, resolutions, geometry, is_rgb, is_labels)
    return Placement(letters, geometry, sizes, input.time or 0), layers


def _is_labels(dtype: np.dtype[Any], input: Input, suffix: str) -> bool:
    """Operations give masks as bool and labels as uint32, and `segment` narrows them."""
    is_said = input.is_labels or suffix in (LABELS, CELLS)
    is_usual = dtype == np.uint32 and input.pixels.dtype != np.uint32
    return bool(dtype.kind == "b" or is_usual or (is_said and dtype.kind in "iu"))
