"""What the network should say about each pixel, and how far it is from that."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ._network import USUAL_DIAMETER, outputs_by_pixel

# Labels that are this far apart never meet in a crop.
SLOTS = 2048
# A pixel counts as right if its arrow is at most this far from the true one.
NEAR = 0.45


class Targets(NamedTuple):
    is_object: Tensor
    # Toward the object's centre: of length 1 far from it, and 0 at it.
    arrows: Tensor
    size: Tensor
    weight: Tensor


def targets(labels: Tensor, diameters: Tensor, typical: Tensor, inside: Tensor) -> Targets:
    labels, diameters, typical, inside = (it[:, 0] for it in (labels, diameters, typical, inside))
    is_object, diameters = labels > 0, diameters.clamp(min=2)
    slots = _slots(labels)
    toward = _to_centres(labels, slots)
    arrows = toward / (toward.square().sum(1) + (diameters / 4) ** 2).sqrt()[:, None]
    # A small object counts as much in a score as a large one.
    balance = torch.where(is_object, (typical.clamp(max=24) / diameters).clamp(0.4, 2.5), 1)
    balance *= 1 + 0.7 * _is_crowded(labels, slots)
    weight = inside * balance * torch.where((typical < 5) | (typical > 70), 0.4, 1)
    return Targets(is_object, arrows, (diameters / USUAL_DIAMETER).log2(), weight)


def _slots(labels: Tensor) -> Tensor:
    """Where each pixel's object keeps its sums."""
    flat = labels.flatten(1).long()
    # The background is dealt out over spare slots, or all its additions would queue for one.
    spare = SLOTS + torch.arange(flat.shape[1], device=flat.device) % SLOTS
    return torch.where(flat > 0, flat % SLOTS, spare)


def _is_crowded(labels: Tensor, slots: Tensor) -> Tensor:
    """Whether a pixel's object all but touches another. Most mistakes are made with those."""
    ids = labels[:, None].float()
    highest = functional.max_pool2d(ids, 5, 1, 2)
    lowest = -functional.max_pool2d(torch.where(ids > 0, -ids, -torch.inf), 5, 1, 2)
    is_near = ((ids > 0) & (highest != lowest)).flatten(1).float()
    counts = is_near.new_zeros(len(labels), 2 * SLOTS).scatter_add_(1, slots, is_near)
    return (counts.gather(1, slots) > 0).view_as(labels)


def _to_centres(labels: Tensor, slots: Tensor) -> Tensor:
    """A centre is the centroid, or for a crescent the inner pixel nearest to that."""
    count, height, width = labels.shape
    order = torch.arange(height * width, device=labels.device).expand(count, -1)
    places = torch.stack([order // width, order % width], 1).float()
    both = slots[:, None].expand(-1, 2, -1)
    areas = places.new_zeros(count, 2 * SLOTS).scatter_add_(1, slots, torch.ones_like(places[:, 0]))
    sums = places.new_zeros(count, 2, 2 * SLOTS).scatter_add_(2, both, places)
    toward = (sums / areas[:, None].clamp(min=1)).gather(2, both) - places

    ids = labels[:, None].float()
    highest, lowest = (functional.max_pool2d(it, 3, 1, 1) for it in (ids, -ids))
    cost = toward.square().sum(1).sqrt() + 2 * (highest != -lowest).flatten(1)
    keys = (cost * 16).long() * (height * width) + order
    best = keys.new_zeros(count, 2 * SLOTS).scatter_reduce_(
        1, slots, keys, "amin", include_self=False
    )
    nearest = places.gather(
        2, (best.gather(1, slots) % (height * width))[:, None].expand(-1, 2, -1)
    )
    is_far = (nearest - places - toward).square().sum(1, keepdim=True) > 1
    return torch.where(is_far, nearest - places, toward).view(count, 2, height, width)


def losses(raw: Tensor, wanted: Targets) -> Tensor:
    """Those of the outlines, the arrows, the sizes and the confidence."""
    logit, arrows, size, confidence = outputs_by_pixel(raw.float())
    entropy = functional.binary_cross_entropy_with_logits
    outline = entropy(logit, wanted.is_object.float(), reduction="none")
    # Unlike its square, the distance makes the network choose between one nucleus and two.
    miss = ((arrows - wanted.arrows).square().sum(1) + 0.01).sqrt()
    is_right = wanted.is_object & (miss < NEAR)
    doubt = entropy(confidence, is_right.float(), reduction="none") * (logit > -0.5)
    within = [1.7 * (miss - 0.1), 0.3 * (size - wanted.size).abs()]
    parts = [outline, *(it * wanted.is_object for it in within), 0.15 * doubt]
    return (torch.stack(parts) * wanted.weight).mean((1, 2, 3))
