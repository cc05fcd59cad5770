"""An image with what is known of it, and how its channels become napari's layers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._lazy import Lazy

KEY = "voxmill"
"""The entry of a layer's metadata that holds its `Origin`."""
HELD = "-"
"""The letter of an axis that is neither space, time nor channel, such as a file's series."""

LayerData = tuple[Any, dict[str, Any], str]

UNITS = {
    "pm": "picometer",
    "angstrom": "angstrom",
    "nm": "nanometer",
    "um": "micrometer",
    "mm": "millimeter",
    "cm": "centimeter",
    "m": "meter",
    "inch": "inch",
}
"""voxmill's units, with napari's names for them."""

_COLOURS = {
    "blue": r"dapi|hoechst|h3342|h3258|405|blue",
    "cyan": r"cfp|turquoise|cerulean|cyan",
    "green": r"gfp|fitc|488|neon|green",
    "yellow": r"yfp|venus|citrine|yellow",
    "magenta": r"cy5|6[34]\d|draq|far.?red|magenta",
    "red": r"rfp|cherry|tomato|tritc|cy3|texas|5[5-9]\d|\bred|dsred",
    "gray": r"bright|\bbf\b|\bdic\b|phase|trans|t-pmt|gr[ae]y",
}
_SPARE_COLOURS = ["green", "magenta", "cyan", "yellow", "red", "blue"]
_SAMPLED_SIDE = 256


class Description(NamedTuple):
    """What a file or a layer says about an image, in the order that the extension has it."""

    spacing: list[float] | None
    axes: str
    unit: str | None
    channels: list[str] | None
    interval: float | None


@dataclass(eq=False)
class Channels:
    """The layers that one image was split into. It outlasts any that the user deletes."""

    title: str
    names: list[str] | None
    pixels: list[Any]
    axes: str
    """A letter for each of the layers' axes."""
    unit: str | None = None
    """The file's unit, if it is one that napari does not know."""
    is_calibrated: bool = True
    """False if the layers have a scale only so that they lie over another image."""
    is_preview: bool = False
    stored_axes: str | None = None
    """Those of the file, if it came from one."""

    def __deepcopy__(self, memo: object) -> "Channels":
        return self


class Origin(NamedTuple):
    """Which channel of which image a layer is."""

    image: Channels
    channel: int


def arranged(pixels: Any, axes: str, wanted: Sequence[str]) -> Any:
    """A view with the `wanted` axes. Others must have the length 1, and new ones get it."""
    pixels = pixels[tuple(slice(None) if it in wanted else 0 for it in axes)]
    kept = [it for it in axes if it in wanted]
    pixels = pixels.transpose([kept.index(it) for it in wanted if it in kept])
    return pixels[tuple(slice(None) if it in kept else None for it in wanted)]


def split(pixels: Any, axes: str, layout: Sequence[str]) -> tuple[list[Any], bool]:
    """A view with the axes of `layout` for each channel, and whether they end in RGB."""
    lengths = dict(zip(axes, pixels.shape, strict=True))
    count, samples = lengths.get("C", 1), lengths.get("S", 1)
    whole = arranged(pixels, axes, ["C", *layout, "S"])
    if samples in (3, 4):
        return [whole[it] for it in range(count)], True
    return [whole[it, ..., sample] for it in range(count) for sample in range(samples)], False


def channel_layers(
    image: Channels,
    levels: Sequence[Sequence[Any]],
    geometry: dict[str, Any],
    is_rgb: bool,
    is_labels: bool,
) -> list[LayerData]:
    """A layer for each channel, of which `levels` has the resolutions."""
    layers: list[LayerData] = []
    count = len(levels)
    colours = _colours(image.names or [""] * count)
    for number, own in enumerate(levels):
        name = (image.names and image.names[number]) or (f"channel {number}" * (count > 1))
        options = geometry | {
            "name": f"{name} ({image.title})" if count > 1 else image.title,
            "metadata": {KEY: Origin(image, number)},
            "multiscale": len(own) > 1,
        }
        if is_labels:
            options["opacity"] = 0.5
        else:
            options |= {"rgb": is_rgb, "contrast_limits": contrast_limits(own[-1], is_rgb)}
            if count > 1:
                options["blending"] = "additive"
            if count > 1 and not is_rgb:
                options["colormap"] = colours[number]
        data = list(own) if len(own) > 1 else own[0]
        layers.append((data, options, "labels" if is_labels else "image"))
    return layers


def _colours(names: Sequence[str]) -> list[str]:
    """Each stain's usual colour, unless another channel has that already."""
    colours: list[str | None] = []
    for name in names:
        usual = (colour for colour, words in _COLOURS.items() if re.search(words, name.lower()))
        colours.append(next((it for it in usual if it not in colours), None))
    spare = [it for it in _SPARE_COLOURS if it not in colours] or _SPARE_COLOURS
    turns = iter(range(len(names)))
    return [it or spare[next(turns) % len(spare)] for it in colours]


def contrast_limits(pixels: Any, is_rgb: bool) -> tuple[float, float]:
    """The range of a sample of the pixels, without the brightest few, which may be hot."""
    if pixels.dtype == bool or (is_rgb and pixels.dtype == np.uint8):
        return (0, 1) if pixels.dtype == bool else (0, 255)
    y = pixels.ndim - 2 - is_rgb
    outer = [
        it // 2 if isinstance(pixels, Lazy) else slice(it // 16, None, it // 8 + 1)
        for it in pixels.shape[:y]
    ]
    inner = [slice(None, None, it // _SAMPLED_SIDE + 1) for it in pixels.shape[y : y + 2]]
    sample = np.asarray(pixels[(*outer, *inner)], np.float64).ravel()
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        return 0, 1
    rank = sample.size - 1 - sample.size // 2000
    low, high = float(sample.min()), float(np.partition(sample, rank)[rank])
    high = high if high > low else float(sample.max())
    return low, high if high > low else low + max(1, abs(low))
