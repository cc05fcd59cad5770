"""The training loop."""

import itertools
import time
from collections.abc import Iterator

import torch
from torch import Tensor

from ._crops import Atlas
from ._dice import Dice
from ._faults import Faults
from ._loss import Targets, losses, targets
from ._network import UNet

# Small and thin crops stand for close-ups, for the side views of thin stacks and for lines.
LARGE, SMALL, THIN = (160, 160), (48, 48), (16, 192)
SHAPES = [LARGE, LARGE, SMALL, LARGE, LARGE] * 2 + [(256, 256), LARGE, THIN, LARGE, LARGE, (32, 96)]
# Crops are made for so many steps at once, which hides the cost of the many small operations.
STEPS_A_BATCH = 4
WEIGHT_DECAY = 0.02
MOMENTUM = 0.95


def _batches(atlas: Atlas, pixels: int, device: torch.device) -> Iterator[tuple[Tensor, Targets]]:
    faults = Faults(device)
    for height, width in itertools.cycle(SHAPES):
        dice = Dice(max(pixels // (height * width), 1) * STEPS_A_BATCH, height, width, device)
        crops = atlas.crops(dice)
        inputs, labels, inside = faults.apply(crops, dice)
        wanted = targets(labels, crops.diameters, crops.diameter, inside)
        inputs = inputs.contiguous(memory_format=torch.channels_last)
        for part, *others in zip(
            *(it.chunk(STEPS_A_BATCH) for it in (inputs, *wanted)), strict=True
        ):
            yield part, Targets(*others)


class _Muon:
    """Steps along each layer's momentum with its singular values made equal (Jordan et al., 2024).

    The layers are padded with zeros to one shape, which changes nothing and makes them one batch.
    """

    def __init__(self, weights: list[Tensor]) -> None:
        self.weights = weights
        rows, columns = max(len(it) for it in weights), max(it[0].numel() for it in weights)
        self.gradients = weights[0].new_zeros(len(weights), rows, columns)
        self.momentum = torch.zeros_like(self.gradients)

    def _parts(self, padded: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        for weight, matrix in zip(self.weights, padded, strict=True):
            yield weight, matrix[: len(weight), : weight[0].numel()].unflatten(1, weight.shape[1:])

    def step(self, rate: float) -> None:
        for weight, part in self._parts(self.gradients):
            assert weight.grad is not None
            part.copy_(weight.grad)
        self.momentum.lerp_(self.gradients, 1 - MOMENTUM)
        step = self.gradients.lerp(self.momentum, MOMENTUM)
        step /= step.square().sum((1, 2), keepdim=True).sqrt() + 1e-12
        for _ in range(5):
            gram = step @ step.mT
            step = 3.4445 * step + (2.0315 * gram @ gram - 4.775 * gram) @ step
        for weight, part in self._parts(step):
            weight.data.mul_(1 - rate * WEIGHT_DECAY).sub_(part, alpha=rate)


def fit(network: UNet, atlas: Atlas, steps: int, pixels: int, rate: float, seconds: float) -> int:
    """The rate falls to 0 by the last step or the last second. It gives the steps that it took."""
    device = atlas.pixels.device
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high" if device.type == "cuda" else "highest")
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    weights: list[Tensor] = [it for it in network.parameters() if it.ndim > 1]
    muon = _Muon(weights[:-1])
    others = [weights[-1], *(it for it in network.parameters() if it.ndim == 1)]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True)
    start, total, reported = time.monotonic(), torch.zeros((), device=device), (0, 0.0)
    batches, step, progress = _batches(atlas, pixels, device), 0, 0.0
    while progress < 1:
        (inputs, wanted), step = next(batches), step + 1
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            raw = network(inputs)
        loss = losses(raw, wanted).sum()
        network.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        share = min(step / (0.02 * steps), 1, (1 - progress) / 0.8)
        adam.param_groups[0]["lr"] = 0.15 * rate * share
        adam.step()
        muon.step(rate * share)
        total += loss.detach()
        elapsed = time.monotonic() - start
        progress = max(step / steps, elapsed / seconds)
        if int(20 * progress) > int(20 * reported[1]):
            mean = float(total) / (step - reported[0])
            print(
                f"{min(progress, 1):4.0%}: step {step}, {elapsed:.0f} s, loss {mean:.4f}",
                flush=True,
            )
            total, reported = total * 0, (step, progress)
    return step
