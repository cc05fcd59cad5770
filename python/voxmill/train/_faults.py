"""What microscopes, stains and files do to a picture, done to a batch of crops at random."""

import numpy as np
import torch
from torch import Tensor

from ._crops import Crops
from ._dice import Dice
from ._network import BRIGHTEST, features
from ._synthetic import DAB, EOSIN, HAEMATOXYLIN

_STAINS = np.array([HAEMATOXYLIN, EOSIN, np.cross(HAEMATOXYLIN, EOSIN)]).T


class Faults:
    def __init__(self, device: torch.device) -> None:
        tables = _STAINS, np.linalg.inv(_STAINS), np.reshape(DAB, (3, 1, 1))
        self.mixing, self.unmixing, self.dab = (
            torch.tensor(it).float().to(device) for it in tables
        )

    def apply(self, crops: Crops, dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
        """The network's input, the labels that still show, and the pixels that count."""
        is_grey = ~crops.is_colour | (dice.chance(0.15) & (crops.contrast < 0))
        is_empty = dice.chance(0.02)
        colours, labels = self._restained(crops, dice) * ~is_empty, crops.labels * ~is_empty
        red, green, blue = colours.split(1, 1)
        chroma = torch.cat([red - green, blue - (red + green) / 2], 1) * ~is_grey
        chroma += dice.noise(2, 2) * (dice.spread(0.005, 0.1) * ~is_grey)
        # Flat images get slabs too, or the network would know few real nuclei in stacks.
        grey = torch.where(crops.is_colour, colours.mean(1, keepdim=True), red)
        blur = _blurred(grey, crops.diameter * dice.spread(0.01, 0.15)) * dice.uniform(0.6, 1.1, 2)
        slabs = torch.where(dice.chance(0.5), colours[:, 1:], colours[:, 1:].flip(1))
        planes = torch.cat([grey, torch.where(crops.has_slabs, slabs, blur)], 1)
        has_slabs = is_grey & torch.where(crops.has_slabs, dice.chance(0.8), dice.chance(0.1))

        # The rest are left as they are, for the outlines of clean images must be right too.
        is_faulty = dice.uniform() < torch.where(crops.has_slabs, 0.5, 0.68)
        planes = torch.where(is_faulty, _lit(planes, labels, crops.diameter, dice), planes)
        planes = torch.where(is_faulty | is_empty, _noisy(planes, dice), planes)
        dirt = _dirt(crops.diameter, (labels > 0).any((2, 3), keepdim=True), dice)
        planes += torch.cat([dirt, dirt * (dice.uniform(-1, 1, 2).relu())], 1)

        has_margin = dice.chance(0.15)
        in_scene = crops.in_scene & ~(_margin(dice) & has_margin)
        inside = crops.in_frame & (in_scene | has_margin)
        sign = crops.contrast.sign() * torch.where(is_grey & dice.chance(0.14), -1, 1)
        black = -dice.spread(0.02, 12) - (sign < 0) * dice.uniform(1, 2)
        planes = torch.where(in_scene, planes * sign, black * torch.where(dice.chance(0.1), -1, 1))
        # One stain may also be saved in any colour.
        tint = dice.uniform(-2, 2, 2) * (is_grey & (sign > 0) & dice.chance(0.05))
        chroma = torch.where(in_scene, chroma * sign, 0) + tint * planes[:, :1]
        planes[:, 1:] = torch.where(has_slabs, planes[:, 1:], chroma)
        planes = _normalised(planes, has_slabs, inside, dice)
        inputs = features(planes[:, :1], planes[:, 1:], has_slabs, inside.float())
        return inputs, labels * in_scene, inside

    def _restained(self, crops: Crops, dice: Dice) -> Tensor:
        """A section with other amounts and shades of its stains, and some nuclei brown."""
        density = -(crops.ground + crops.contrast * crops.colours).clamp(0.02, 1.2).log()
        has_dab = dice.chance(0.15)
        amounts = dice.spread(0.6, 1.6) * dice.spread(0.75, 1.33, 3)
        amounts[:, 1:2] *= torch.where(has_dab, dice.uniform(), dice.spread(0.6, 2))
        shades = self.mixing + dice.normal(0.05, 9).view(-1, 3, 3)
        change = shades @ (amounts.view(-1, 3, 1) * self.unmixing)
        density = (change @ density.flatten(2)).view_as(density).relu_()
        is_brown = has_dab & (crops.labels > 0) & ((crops.labels * 0.618).frac() < dice.uniform())
        brown = density.mean(1, keepdim=True) * self.dab * dice.uniform(1.6, 3.2)
        density = density.lerp(brown, _blurred(is_brown.float(), dice.uniform(0.7, 1.5)))
        changed = ((-density).exp() - crops.ground) / crops.contrast
        is_section = crops.is_colour & (crops.contrast < 0) & dice.chance(0.8)
        return torch.where(is_section, changed, crops.colours)


def _blurred(images: Tensor, sigma: Tensor) -> Tensor:
    """`sigma` is one number a crop, or one for each of y and x."""

    def weights(length: int, sigma: Tensor) -> Tensor:
        at = torch.arange(length, device=images.device)
        return (-0.5 * ((at[:, None] - at) / sigma.clamp(min=0.1)) ** 2).softmax(-1)

    height, width = images.shape[-2:]
    return weights(height, sigma[:, :1]) @ images @ weights(width, sigma[:, -1:]).mT


def _lit(grey: Tensor, labels: Tensor, diameter: Tensor, dice: Dice) -> Tensor:
    gamma = (dice.normal(0.25) * dice.chance(0.4)).exp()
    grey = grey.sign() * ((grey.abs() + 0.1) ** gamma - 0.1**gamma)
    is_bright = (labels > 0) & (labels % 23 == dice.uniform(0, 23).long()) & dice.chance(0.15)
    grey = grey * torch.where(is_bright, dice.spread(2, 40), 1)
    grey = grey * (dice.noise(70) * (dice.uniform(0, 0.7) * dice.chance(0.4))).exp()
    sigma = diameter * dice.spread(0.02, 0.1) * dice.spread(0.7, 1.3, 2) * dice.chance(0.25)
    grey = _blurred(grey, sigma)
    grey = grey.minimum(torch.where(dice.chance(0.1), dice.uniform(0.5, 1.5), torch.inf))
    # Haze of the crop's own nuclei, or the blur of others that lie out of focus.
    source = torch.where(dice.chance(0.5), grey, grey.roll(1, 0)).clamp(-2, 2)
    haze = _blurred(source, diameter * dice.uniform(0.35, 0.8))
    grey = grey + haze * (dice.uniform(0, 0.6) * dice.chance(0.25))
    slope = dice.turned()[0] * dice.spread(0.001, 0.02) + dice.noise(90) * dice.spread(0.03, 1)
    return grey + slope * dice.chance(0.3)


def _noisy(grey: Tensor, dice: Dice) -> Tensor:
    shot = (grey.relu() + dice.spread(0.02, 2)).sqrt()
    grain = _blurred(dice.noise(1, 3), dice.spread(0.3, 2.5) * dice.chance(0.4))
    grain = grain / grain.std((2, 3), keepdim=True)
    grain[:, 1:] *= dice.uniform(0.5, 1)
    grey = grey + grain * shot * (dice.spread(0.01, 0.35) * dice.chance(0.5))
    blotches = torch.where(dice.chance(0.5), dice.noise(4), dice.noise(9))
    grey = grey + blotches * (dice.spread(0.03, 0.25) * dice.chance(0.2))
    step = dice.spread(0.02, 0.3)
    grey = torch.where(dice.chance(0.1), (grey / step).round() * step, grey)
    return torch.where(dice.chance(0.1), grey.maximum(dice.uniform(-0.05, 0.15)), grey)


def _dirt(diameter: Tensor, has_nuclei: Tensor, dice: Dice) -> Tensor:
    """A speck, a fibre and hot pixels, which may be far brighter than any nucleus."""
    along, across = dice.turned()
    # A speck is known by the nuclei beside it. Alone, or any larger, it could be one of them.
    radius = (diameter * dice.uniform(0.05, 0.22)).minimum(torch.where(has_nuclei, 4.5, 1.5))
    speck = (radius - along.hypot(across * dice.spread(1, 1.6)) + 0.5).clamp(0, 1)
    speck *= dice.spread(1, 150) * radius * dice.chance(0.15)
    along, across = dice.turned()
    aside = (across + dice.normal(0.004) * along * along).abs()
    fibre = (diameter * dice.spread(0.02, 0.18) - aside + 0.5).clamp(0, 1)
    fibre *= along.abs() < diameter * dice.spread(2, 20)
    fibre *= dice.spread(0.5, 100) * dice.chance(0.1)
    is_hot = torch.rand_like(speck) < dice.spread(1e-4, 3e-3) * dice.chance(0.06)
    soft = _blurred(speck + fibre, dice.uniform(0, 1.5))
    return soft + is_hot * dice.spread(1, 400)


def _margin(dice: Dice) -> Tensor:
    """Half a plane, a quarter or three."""
    along, across = dice.turned()
    quarters = torch.where(dice.chance(0.6), along.minimum(across), along.maximum(across))
    return torch.where(dice.chance(0.4), along, quarters) > dice.uniform(0, min(dice.shape) / 4)


def _normalised(channels: Tensor, has_slabs: Tensor, inside: Tensor, dice: Dice) -> Tensor:
    """As `ops/nuclei/levels.rs` does it, but loosely, since a crop stands for a larger image."""
    step = 5 if min(dice.shape) > 64 else 2
    samples = torch.where(inside, channels, torch.nan)[..., ::step, ::step].flatten(2)
    median = samples.nanmedian(2, keepdim=True).values.nan_to_num()
    roots = (samples[:, :1] - median[:, :1]).abs().sqrt()
    deviation = (roots.nansum(2) / (roots > 0).sum(2)).nan_to_num(1).square()[..., None, None]
    median = median[..., None]
    deviation = deviation * (dice.normal(0.6) * dice.chance(0.6)).exp()
    # The whole image may have more or fewer nuclei than the crop, or more noise before shrinking.
    deviation = torch.where(dice.chance(0.15), dice.spread(0.01, 0.6), deviation)
    deviation = deviation * torch.where(dice.chance(0.08), dice.spread(1, 10), 1)
    median[:, :1] += deviation * dice.normal(0.7) * dice.chance(0.3)
    median = torch.where(has_slabs, median[:, :1], median)
    return ((channels - median) / (deviation + 1e-9)).clamp_(-BRIGHTEST, BRIGHTEST) * inside
