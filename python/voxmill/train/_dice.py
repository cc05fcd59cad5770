"""Random numbers for a batch, drawn on its device so that training never waits for the host."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass
class Dice:
    """Each draw has one number for every crop, shaped to broadcast over its pixels."""

    count: int
    height: int
    width: int
    device: torch.device

    def uniform(self, low: float = 0, high: float = 1, channels: int = 1) -> Tensor:
        return torch.empty(self.count, channels, 1, 1, device=self.device).uniform_(low, high)

    def normal(self, deviation: float = 1, channels: int = 1) -> Tensor:
        return torch.empty(self.count, channels, 1, 1, device=self.device).normal_(0, deviation)

    def spread(self, low: float, high: float, channels: int = 1) -> Tensor:
        """Uniform in the logarithm."""
        return self.uniform(math.log(low), math.log(high), channels).exp_()

    def chance(self, probability: float) -> Tensor:
        return self.uniform() < probability

    def sign(self) -> Tensor:
        return self.uniform(-1, 1).sign_()

    def noise(self, grain: float = 1, channels: int = 1) -> Tensor:
        """An image of about unit deviation, whose blotches are `grain` pixels wide."""
        if grain == 1:
            return torch.randn(self.count, channels, self.height, self.width, device=self.device)
        sides = [int(it / grain) + 2 for it in (self.height, self.width)]
        coarse = torch.randn(self.count, channels, *sides, device=self.device)
        # Bicubic interpolation is slow on many small images, so matrices do it.
        down, across = (
            self._cubic(it, grain, all) for it, all in zip(sides, self.shape, strict=True)
        )
        return down @ coarse @ across.T

    def _cubic(self, knots: int, grain: float, length: int) -> Tensor:
        at = torch.arange(length, device=self.device)[:, None] / grain
        gaps = (at - torch.arange(knots, device=self.device)).abs()
        return functional.normalize((2 - gaps).relu() ** 3 - 4 * (1 - gaps).relu() ** 3)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def positions(self) -> tuple[Tensor, Tensor]:
        """Of the pixels' centres, along y and x."""
        y, x = (torch.arange(it, device=self.device) + 0.5 for it in self.shape)
        return y[:, None], x

    def turned(self) -> tuple[Tensor, Tensor]:
        """Coordinates from a random point, along two random directions at right angles."""
        (y, x), angle = self.positions(), self.uniform(0, 2 * math.pi)
        angle = torch.where(self.chance(0.4), (angle * 2 / math.pi).round() * math.pi / 2, angle)
        y, x = y - self.uniform(0, self.height), x - self.uniform(0, self.width)
        return y * angle.cos() + x * angle.sin(), x * angle.cos() - y * angle.sin()
