"""Cutting batches of turned, bent and rescaled crops out of all scenes, on the training device."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ._dice import Dice
from ._scenes import ANCHORS, LEVELS, Scene

# Most crops have objects of the sizes that `segment_nuclei` rescales to. The others teach the
# network to tell that a level of the pyramid is the wrong one.
USUAL, SMALL, LARGE = (9.0, 36.0), (3.5, 10.0), (36.0, 160.0)


@dataclass
class Crops:
    """Images have the axes crop, channel, y and x, and a crop's numbers broadcast over them."""

    colours: Tensor
    labels: Tensor
    # The diameter of the object at each pixel.
    diameters: Tensor
    # Where the crop shows the scene, and where it is no padding.
    in_scene: Tensor
    in_frame: Tensor
    diameter: Tensor
    ground: Tensor
    contrast: Tensor
    is_colour: Tensor
    has_slabs: Tensor


class Atlas:
    """All scenes in a few flat tensors, so that a batch is gathered in one go."""

    def __init__(
        self, scenes: Sequence[Scene], odds: Sequence[float], device: torch.device
    ) -> None:
        def tensor(values: Any) -> Tensor:
            return torch.as_tensor(np.asarray(values), device=device)

        def flat(arrays: list[NDArray[Any]]) -> tuple[Tensor, Tensor]:
            starts = np.cumsum([0] + [it.size for it in arrays[:-1]])
            return tensor(np.concatenate([it.ravel() for it in arrays])), tensor(starts)

        self.odds = tensor(odds)
        self.pixels, self.pixel_starts = flat([it.pixels for it in scenes])
        self.labels, self.label_starts = flat([it.labels for it in scenes])
        self.diameters, self.diameter_starts = flat([it.diameters for it in scenes])
        self.channel_steps = tensor([it.pixels.shape[1] * (len(it.pixels) > 1) for it in scenes])
        self.is_colour = tensor([it.is_colour for it in scenes])
        self.anchors = tensor([it.anchors for it in scenes])
        self.numbers = tensor([(it.diameter, it.ground, it.contrast) for it in scenes]).float()
        shapes = np.array([it.labels.shape for it in scenes])
        levels = -(-shapes[:, None] // 2 ** np.arange(LEVELS)[:, None])
        self.shapes = tensor(levels)
        self.level_starts = tensor(levels.prod(2).cumsum(1) - levels.prod(2))

    def crops(self, dice: Dice) -> Crops:
        scene = torch.multinomial(self.odds, dice.count, replacement=True).view(-1, 1, 1, 1)
        own_diameter, ground, contrast = self.numbers[scene].unbind(-1)
        height, width = self.shapes[scene, 0].unbind(-1)
        zoom, is_exact = _zoom(dice, own_diameter)
        diameter = own_diameter * zoom
        frame = _frame(dice, diameter)
        offsets = [
            at - (side / 2).floor() for at, side in zip(dice.positions(), frame, strict=True)
        ]
        y, x = (it / zoom for it in _warped(dice, offsets, is_exact))

        anchor = self.anchors[scene, dice.uniform(0, ANCHORS - 1e-3).long()].unbind(-1)
        is_anchored, is_close = dice.chance(0.7), torch.maximum(*frame) < 2.5 * diameter
        centre = []
        for at, length in zip(anchor, (height, width), strict=True):
            shaken = at + dice.normal() * torch.minimum(*frame) / zoom / 3
            anywhere = torch.where(is_anchored, shaken, dice.uniform() * length)
            margin = torch.minimum(torch.minimum(*frame) / zoom, length) / 2
            centre.append(
                torch.where(is_close, at, anywhere.clamp(margin, length - margin)).round()
            )
        y, x = y + centre[0], x + centre[1]

        in_scene = (y >= 0) & (y < height) & (x >= 0) & (x < width)
        in_frame = (dice.positions()[0] < frame[0]) & (dice.positions()[1] < frame[1])
        at = torch.where(in_scene, y.long() * width + x.long(), 0)
        labels = self.labels[self.label_starts[scene] + at] * (in_scene & in_frame)
        diameters = self.diameters[self.diameter_starts[scene] + labels] * zoom
        colours, is_colour = self._sampled(scene, y, x, zoom), self.is_colour[scene]
        numbers = (
            diameter,
            ground,
            contrast,
            is_colour,
            ~is_colour & (self.channel_steps[scene] > 0),
        )
        return Crops(colours, labels, diameters, in_scene, in_frame, *numbers)

    def _sampled(self, scene: Tensor, y: Tensor, x: Tensor, zoom: Tensor) -> Tensor:
        """Interpolated in the level of the pyramid that does not alias."""
        level = (0.25 - zoom.log2()).floor().clamp(0, LEVELS - 1).long()
        height, width = self.shapes[scene, level].unbind(-1)
        channels = torch.arange(3, device=y.device).view(1, 3, 1, 1) * self.channel_steps[scene]
        start = self.pixel_starts[scene] + self.level_starts[scene, level] + channels
        y = torch.minimum((y / 2**level - 0.5).relu_(), height - 1)
        x = torch.minimum((x / 2**level - 0.5).relu_(), width - 1)
        corner = y.long() * width + x.long()
        right, down = (x.frac() > 0).long(), (y.frac() > 0) * width

        def row(at: Tensor) -> Tensor:
            left = self.pixels[start + at].float()
            return left.lerp_(self.pixels[start + (at + right)].float(), x.frac())

        return row(corner).lerp_(row(corner + down), y.frac())


def _zoom(dice: Dice, diameter: Tensor) -> tuple[Tensor, Tensor]:
    """Some crops keep their very pixels, since interpolating would smooth all noise."""
    kind, wanted = dice.uniform(), dice.spread(*USUAL)
    wanted = torch.where(kind < 0.14, dice.spread(*SMALL), wanted)
    if min(dice.shape) > 64:
        wanted = torch.where(kind > 0.88, dice.spread(*LARGE), wanted)
    is_exact = dice.chance(0.25)
    return torch.where(is_exact, 1, wanted / diameter), is_exact


def _frame(dice: Dice, diameter: Tensor) -> list[Tensor]:
    """The picture's height and width, which are padded to a multiple of 16 as in use."""
    sides = [it - dice.uniform(0, 16).floor() * dice.chance(0.7) for it in dice.shape]
    if dice.height == 16:
        sides[0] = torch.where(dice.chance(0.3), 1, sides[0])
    if max(dice.shape) <= 64:
        is_close, tight = dice.chance(0.6), diameter * dice.spread(1.05, 2.2)
        close = [(tight * dice.uniform(0.9, 1.2)).ceil().minimum(it) for it in sides]
        sides = [torch.where(is_close, *pair) for pair in zip(close, sides, strict=True)]
    return sides


def _warped(dice: Dice, offsets: list[Tensor], is_exact: Tensor) -> tuple[Tensor, Tensor]:
    aspect = (dice.normal(0.16) * dice.chance(0.6) * ~is_exact).exp()
    bend = dice.noise(24, 2) * (dice.uniform(0, 2) * dice.chance(0.3) * ~is_exact)
    y, x = offsets[0] * aspect + bend[:, :1], offsets[1] * dice.sign() / aspect + bend[:, 1:]
    is_square = is_exact | dice.chance(0.4)
    turns = dice.uniform(0, 4)
    angle = torch.where(is_square, turns.floor(), turns) * math.pi / 2
    cos, sin = (torch.where(is_square, it.round(), it) for it in (angle.cos(), angle.sin()))
    return y * cos + x * sin, x * cos - y * sin
