"""napari's layers as the image that a command would read from their file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.layers import Image, Labels

from .._errors import BadValueError
from ._images import HELD, KEY, UNITS, Channels, Description, Origin
from ._lazy import stacked

_LETTERS = {"t": "T", "time": "T", "frame": "T", "z": "Z", "c": "C", "channel": "C", "series": HELD}


def full_resolution(layer: Any) -> Any:
    return layer.data[0] if layer.multiscale else layer.data


def origin_of(layer: Any) -> Origin | None:
    """None too for a layer that napari has cut or projected, which keeps the metadata."""
    origin = layer.metadata.get(KEY)
    if not isinstance(origin, Origin):
        return None
    is_alike = full_resolution(layer).shape == origin.image.pixels[origin.channel].shape
    return origin if is_alike else None


@dataclass(frozen=True, eq=False)
class Subject:
    """The layers that are the channels of one image. The first gives the scale and the place."""

    layers: tuple[Any, ...]
    known: Channels | None
    """For layers that voxmill made."""

    @property
    def layer(self) -> Any:
        return self.layers[0]

    @property
    def title(self) -> str:
        if self.known and len(self.known.pixels) > 1:
            return self.known.title
        return ", ".join(it.name for it in self.layers)

    @property
    def is_rgb(self) -> bool:
        return bool(getattr(self.layer, "rgb", False))

    def pixels(self) -> list[Any]:
        """Each channel as it is now. One whose layer was deleted still has its number."""
        if not self.known:
            return [full_resolution(it) for it in self.layers]
        present = {it.metadata[KEY].channel: full_resolution(it) for it in self.layers}
        return [present.get(number, it) for number, it in enumerate(self.known.pixels)]

    def names(self) -> list[str] | None:
        if self.known:
            return self.known.names
        return [it.name for it in self.layers] if len(self.layers) > 1 else None

    def channel_choices(self, axes: str) -> list[tuple[str, int | str]]:
        """A label for each channel, with its name if that finds it, and else its number."""
        pixels = self.pixels()
        count = len(pixels) * (pixels[0].shape[axes.index("C")] if "C" in axes else 1)
        if self.is_rgb:
            colours = ["red", "green", "blue", "alpha"][: pixels[0].shape[-1]] * count
            return [(f"{number}: {it}", number) for number, it in enumerate(colours)]
        names = self.names() or [""] * count
        lowered = [it.strip().lower() for it in names]

        def finds(name: str) -> bool:
            is_plain = any(it.isalpha() for it in name) and '"' not in name
            return is_plain and lowered.count(name.strip().lower()) == 1

        return [
            (f"{number}: {name}" if name else f"channel {number}", name if finds(name) else number)
            for number, name in enumerate(names)
        ]

    def usual_axes(self) -> str:
        """By the layer's labels and units, and failing those as for a plain TIFF stack."""
        if self.known:
            return self.known.axes
        labels = [str(it).lower() for it in self.layer.axis_labels]
        said = [
            _LETTERS.get(label) or ("T" if unit.is_compatible_with("second") else None)
            for label, unit in zip(labels, self.layer.units, strict=True)
        ]
        spare = [it for it in "XYZT" if it not in said]
        backwards = [it or (spare.pop(0) if spare else HELD) for it in reversed(said)]
        return "".join(reversed(backwards))

    def check_axes(self, axes: str) -> None:
        letters = axes.replace(HELD, "")
        if (
            len(axes) != self.layer.ndim
            or len(set(letters)) != len(letters)
            or not {"Y", "X"} <= set(letters) <= set("TZCYX")
        ):
            raise BadValueError(
                f"the axes are {axes!r}, and must be {self.layer.ndim} letters with Y and X among "
                f"them. The others are T, Z, C, or {HELD} to stay at the slider's place"
            )
        if "C" in axes and len(self.pixels()) > 1:
            raise BadValueError("the channels are layers of their own, so no axis can be C")

    def calibration(self, axes: str) -> tuple[list[float] | None, str | None, float | None]:
        """The voxel size, its unit and the seconds between frames, from the layer's scale."""
        steps = {
            letter: abs(float(size)) * unit
            for letter, size, unit in zip(axes, self.layer.scale, self.layer.units, strict=True)
        }
        is_timed = "T" in steps and steps["T"].is_compatible_with("second")
        interval = float(steps["T"].m_as("second")) if is_timed else None
        lengths, unit = [steps[it] for it in "ZYX" if it in steps], steps["X"].units
        is_known = all(it.is_compatible_with(unit) for it in lengths)
        if not is_known or (self.known and not self.known.is_calibrated):
            return None, None, interval
        name = next((own for own, theirs in UNITS.items() if theirs == str(unit)), None)
        if name is None and unit.is_compatible_with("meter"):
            name, unit = "um", UNITS["um"]
        name = name or (self.known.unit if self.known else None)
        sizes = [float(it.m_as(unit)) for it in lengths]
        return (sizes if name or set(sizes) != {1} else None), name, interval


def subjects(layers: Sequence[Any], with_labels: bool) -> list[Subject]:
    """The images among a viewer's layers."""
    found: list[Subject] = []
    for layer in layers:
        if not isinstance(layer, (Image, Labels) if with_labels else Image):
            continue
        origin = origin_of(layer)
        if origin and origin.image.is_preview:
            continue
        known = origin.image if origin else None
        for place, subject in enumerate(found):
            if subject.known is known and _is_further_channel(subject, layer):
                found[place] = Subject((*subject.layers, layer), known)
                break
        else:
            found.append(Subject((layer,), known))
    return found


def _is_further_channel(subject: Subject, layer: Any) -> bool:
    """Other readers' layers count as one image if they are alike and came from one place."""
    first = subject.layer
    if type(first) is not type(layer):
        return False
    if subject.known:
        return all(it.metadata[KEY] != layer.metadata[KEY] for it in subject.layers)
    one, other = full_resolution(first), full_resolution(layer)
    if isinstance(layer, Labels) or one.shape != other.shape or first.rgb or layer.rgb:
        return False
    sources = [(it.source.path, it.source.sample) for it in (first, layer)]
    base = getattr(one, "base", None)
    is_related = (any(sources[0]) and sources[0] == sources[1]) or (
        base is not None
        and base is getattr(other, "base", None)
        and one.ctypes.data != other.ctypes.data
    )
    is_aligned = all(
        np.array_equal(getattr(first, it), getattr(layer, it)) for it in ("scale", "translate")
    )
    return bool(is_related and is_aligned)


@dataclass(frozen=True)
class Input:
    """What a task runs on. It is taken on the interface's thread, and holds no layer."""

    title: str
    pixels: Any
    description: Description
    axes: str
    """A letter for each of the layers' axes."""
    box: tuple[range, ...]
    """The part of each that is worked on."""
    time: int | None
    """The only time point to work on."""
    geometry: dict[str, Any]
    """The layers' keywords, for a layer whose first pixel is that of the box."""
    is_labels: bool


def slider_places(viewer: Any, layer: Any) -> list[int]:
    """The layer's pixel that napari's sliders are at."""
    point = np.array(viewer.dims.point[-layer.ndim :], float)
    # The viewer counts in the smallest of its layers' units.
    if units := viewer.layers.units:
        pairs = zip(units[-layer.ndim :], layer.units, strict=True)
        point *= [(1.0 * world).m_as(own) for world, own in pairs]
    last = np.array(full_resolution(layer).shape[: layer.ndim]) - 1
    return [int(it) for it in np.clip(np.round(layer.world_to_data(point)), 0, last)]


def take(viewer: Any, subject: Subject, axes: str, one_frame: bool, in_view: bool) -> Input:
    """The image as it is now, cut down to the sliders' place along any axis that is held."""
    subject.check_axes(axes)
    layer, channels = subject.layer, subject.pixels()
    shape, places = channels[0].shape[: layer.ndim], slider_places(viewer, layer)
    box = [range(it) for it in shape]
    if in_view:
        _cut_to_view(box, viewer, layer)
    time = places[axes.index("T")] if one_frame and "T" in axes else None
    for axis, letter in enumerate(axes):
        if letter in "TC":
            box[axis] = range(shape[axis])
        elif letter == HELD:
            box[axis] = range(places[axis], places[axis] + 1)
    key = tuple(
        it.start if letter == HELD else slice(it.start, it.stop)
        for letter, it in zip(axes, box, strict=True)
    )
    parts = [it[key] if isinstance(it, np.ndarray) else stacked([it])[(0, *key)] for it in channels]
    own = "C" * (len(parts) > 1) + axes.replace(HELD, "") + "S" * subject.is_rgb
    spacing, unit, interval = subject.calibration(axes)
    if time is not None:
        box[axes.index("T")] = range(time, time + 1)
    corner = layer.affine.inverse(layer.data_to_world([it.start for it in box]))
    geometry = {
        "scale": list(layer.scale),
        "translate": list(corner),
        "units": list(layer.units),
        "axis_labels": list(layer.axis_labels),
    }
    transforms = {
        "rotate": layer.rotate,
        "shear": layer.shear,
        "affine": layer.affine.affine_matrix,
    }
    if np.any(layer.shear) or not all(_is_identity(transforms[it]) for it in ("rotate", "affine")):
        geometry |= transforms
    held = [f" [{box[at].start}]" for at, it in enumerate(axes) if it == HELD and shape[at] > 1]
    return Input(
        subject.title + "".join(held),
        stacked(parts) if len(parts) > 1 else parts[0],
        Description(spacing, own, unit, None if "C" in axes else subject.names(), interval),
        axes,
        tuple(box),
        time,
        geometry,
        isinstance(layer, Labels),
    )


def _is_identity(matrix: Any) -> bool:
    return np.array_equal(matrix, np.eye(len(matrix)))


def _cut_to_view(box: list[range], viewer: Any, layer: Any) -> None:
    if viewer.dims.ndisplay != 2:
        raise BadValueError("only a 2D view has a part in view: switch to that first")
    factors = layer.downsample_factors[layer.data_level]
    for axis in (it - viewer.dims.ndim + layer.ndim for it in viewer.dims.displayed):
        if axis >= 0:
            first, last = layer.corner_pixels[:, axis]
            box[axis] = box[axis][int(first * factors[axis]) : int((last + 1) * factors[axis])]
