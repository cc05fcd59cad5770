"""Folders of images with their labels."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .. import io
from ._scenes import Labels, Scene, scenes_of


@dataclass(frozen=True)
class Example:
    image: Path
    labels: Path

    @property
    def name(self) -> str:
        """Its collection and its file, as `--hold-out` matches them."""
        return f"{self.image.parent.parent.resolve().name}/{self.image.name}"

    def read(self, channel: int | None) -> tuple[NDArray[Any], Labels, tuple[float, ...] | None]:
        """The grey or RGB pixels with their channels first, the labels, and the voxel size."""
        scan = io.read(self.image, apply_palette=True)
        pixels, labels = _arranged(scan, self.image), _arranged(io.read(self.labels), self.labels)
        if channel is not None and not 0 <= channel < len(pixels):
            raise ValueError(
                f"{self.image}: the channels are 0 to {len(pixels) - 1}, not {channel}"
            )
        if channel is None and "S" in scan.axes and "C" not in scan.axes and len(pixels) >= 3:
            pixels = pixels[:3]
        elif channel is None and "C" in scan.axes and len(pixels) > 1:
            raise ValueError(f"{self.image}: has {len(pixels)} channels: choose one with --channel")
        else:
            pixels = pixels[channel or 0][None]
        if labels.shape != (1, *pixels.shape[1:]):
            shapes = f"{labels.squeeze().shape}, and must have the image's {pixels.shape[1:]}"
            raise ValueError(f"{self.labels}: the labels have shape {shapes}")
        if (labels < 0).any() or (labels != labels.astype(np.int64)).any():
            raise ValueError(f"{self.labels}: labels must be whole numbers, with 0 for the ground")
        if not np.isfinite(pixels).all():
            raise ValueError(f"{self.image}: the image holds NaN or infinity")
        spacing = scan.spacing[1 - pixels.ndim :] if scan.spacing else None
        return pixels, labels[0].astype(np.int64), spacing

    def scenes(self, channel: int | None, seed: int) -> tuple[list[Scene], int]:
        """With the number of its objects, each of which counts as several in a stack."""
        pixels, labels, spacing = self.read(channel)
        image, count = pixels.astype(np.float32), len(np.unique(labels[labels > 0]))
        if count == 1 and _is_mask(labels):
            raise ValueError(f"{self.labels}: is a mask, and must give each object its own number")
        steps = [it / min(spacing[-2:]) for it in spacing] if spacing else (1, 1, 1)
        random = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        return scenes_of(image, labels, random, steps), count * (6 if labels.ndim == 3 else 1)


def _is_mask(labels: Labels) -> bool:

    return bool(ndimage.label(labels)[1] > 2)


def _arranged(scan: io.Scan, path: Path) -> NDArray[Any]:
    lengths = dict(zip(scan.axes, scan.data.shape, strict=True))
    if lengths.get("T", 1) > 1 or "X" not in lengths or "Y" not in lengths or not scan.data.size:
        raise ValueError(f"{path}: the axes are {scan.axes}, and must be one plane or one stack")
    ordered = scan.data.transpose([scan.axes.index(it) for it in "TCSZYX" if it in lengths])
    spatial = [lengths[it] for it in "ZYX" if it != "Z" or lengths.get(it, 1) > 1]
    return ordered.reshape(-1, *spatial)


def collections(folder: Path) -> list[list[Example]]:
    """A collection has images/ and labels/, and a folder is one or holds several."""
    found = sorted(it.parent for pattern in ("images", "*/images") for it in folder.glob(pattern))
    if not found:
        raise ValueError(f"{folder}: holds no images/ and labels/, nor folders that do")
    return [_paired(it) for it in found]


def _paired(folder: Path) -> list[Example]:
    def by_stem(name: str) -> dict[str, Path]:
        paths = [it for it in sorted((folder / name).glob("*")) if not it.name.startswith(".")]
        paths = [it for it in paths if it.name.lower() not in ("thumbs.db", "desktop.ini")]
        stems = {it.stem.removesuffix(".ome").removesuffix(".labels"): it for it in paths}
        if len(stems) < len(paths):
            raise ValueError(f"{folder / name}: some files differ only in their extensions")
        return stems

    images, labels = by_stem("images"), by_stem("labels")
    if not images:
        raise ValueError(f"{folder / 'images'}: holds no files")
    for stem in sorted(images.keys() ^ labels.keys()):
        path, lacking = (images[stem], "labels") if stem in images else (labels[stem], "images")
        raise ValueError(f"{path}: {folder / lacking} has no file of this name")
    return [Example(images[stem], labels[stem]) for stem in images]
