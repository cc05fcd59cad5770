"""Labelled planes, in the one form that both real and synthetic images are brought to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Reals = NDArray[np.floating[Any]]
Labels = NDArray[np.integer[Any]]

# Each level of a scene's pyramid is half as large as the last.
LEVELS = 5
ANCHORS = 8
# The thickness, in pixels, of the slabs before and behind a plane of a stack.
SLAB = 4


@dataclass
class Scene:
    # Channels first, flattened, level after level. The ground is near 0 and the objects near 1.
    pixels: NDArray[np.float16]
    # Three channels are red, green and blue, or else a plane of a stack and the slabs around it.
    is_colour: bool
    labels: NDArray[np.int32]
    # By label.
    diameters: NDArray[np.float32]
    diameter: float
    # Positions within objects, for crops to be centred on.
    anchors: NDArray[np.float32]
    # A pixel's brightness, with white as 1, is ground + contrast * its value.
    ground: float
    contrast: float


def scenes_of(
    image: Reals,
    labels: Labels,
    random: np.random.Generator,
    steps: Sequence[float] = (1, 1, 1),
    most_planes: int = 60,
) -> list[Scene]:
    """The image has its channels first, and `steps` is a voxel's size in pixels.

    A stack gives planes across every axis.
    """
    steps = steps[-labels.ndim :]
    grey, inside = image.mean(0), labels > 0
    ground = float(np.median(grey if inside.all() else grey[~inside]))
    contrast = float(np.percentile(grey[inside], 60) - ground) if inside.any() else 3 * grey.std()
    # Cells that are known by their membranes differ from the ground in no level.
    contrast = float(np.copysign(max(abs(contrast), 0.5 * float(grey.std())) or 1, contrast))
    values, white = (image - ground) / contrast, float(np.abs(image).max()) or 1
    sizes = np.unique(labels[inside], return_counts=True)[1] * np.prod(steps)
    ball = np.pi / 4 if labels.ndim == 2 else np.pi / 6
    # An empty image is mostly enlarged, which makes its noise look most like nuclei.
    diameter = float(np.median(sizes) / ball) ** (1 / labels.ndim) if len(sizes) else 12.0

    def scene(plane: Reals, outlines: Labels, steps: Sequence[float]) -> Scene:
        for axis, step in enumerate(steps):
            plane, outlines = _stretched(plane, axis + 1, step), _stretched(outlines, axis, step)
        ids, numbers = np.unique(np.append(0, outlines), return_inverse=True)
        numbered = numbers[1:].reshape(outlines.shape).astype(np.int32)
        areas = np.bincount(numbered.ravel(), minlength=len(ids))
        boxes = ndimage.find_objects(numbered) or [tuple(slice(0, it) for it in outlines.shape)]
        chosen = [boxes[it] for it in random.integers(len(boxes), size=ANCHORS)]
        anchors = np.array([[(it.start + it.stop) / 2 for it in box] for box in chosen], np.float32)
        diameters = np.sqrt(areas * 4 / np.pi).astype(np.float32)
        about = diameters, diameter, anchors, ground / white, contrast / white
        return Scene(_pyramid(plane), len(image) > 1, numbered, *about)

    if labels.ndim == 2:
        return [scene(values, labels, steps)]
    planes = []
    for axis in range(3):
        # Planes without objects matter too, since they hold the blur of those beside them.
        odds = np.asarray(inside.any(tuple({0, 1, 2} - {axis}))) + 0.15
        count = min(most_planes, len(odds) * 3 // 4 + 1)
        for at in random.choice(len(odds), count, replace=False, p=odds / odds.sum()):
            plane: Reals = values.take([at], axis + 1).squeeze(axis + 1)
            others = [*steps[:axis], *steps[axis + 1 :]]
            if len(plane) == 1:
                gaps = 1 + np.arange(max(round(SLAB * random.uniform(0.6, 1.4) / steps[axis]), 1))
                slabs = (values.take(at + it, axis + 1, mode="clip") for it in (-gaps, gaps))
                plane = np.concatenate([plane, *(it.mean(axis + 1) for it in slabs)])
            planes.append(scene(plane, labels.take(at, axis), others))
    return planes


def _pyramid(plane: Reals) -> NDArray[np.float16]:
    levels: list[Reals] = [np.clip(plane, -1e4, 1e4).astype(np.float32)]
    for _ in range(LEVELS - 1):
        _, height, width = levels[-1].shape
        even = np.pad(levels[-1], [(0, 0), (0, height % 2), (0, width % 2)], "edge")
        rows = even[:, ::2] + even[:, 1::2]
        levels.append((rows[..., ::2] + rows[..., 1::2]) / 4)
    return np.concatenate([level.reshape(len(plane), -1) for level in levels], 1).astype(np.float16)


def _stretched(array: NDArray[Any], axis: int, factor: float) -> NDArray[Any]:
    """Longer along one axis: floats are interpolated, and labels repeated."""
    length = array.shape[axis]
    if factor == 1:
        return array
    at = ((np.arange(max(round(length * factor), 1)) + 0.5) / factor - 0.5).clip(0, length - 1)
    if array.dtype.kind != "f":
        return array.take(at.round().astype(int), axis)
    below = at.astype(int)
    share = (at - below).astype(array.dtype).reshape(-1, *[1] * (array.ndim - 1 - axis))
    above = array.take(np.minimum(below + 1, length - 1), axis)
    return np.asarray(array.take(below, axis) * (1 - share) + above * share)
