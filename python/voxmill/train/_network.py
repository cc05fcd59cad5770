"""The network, its input and its file, as `primitives/network` in Rust runs and reads them."""

import itertools
import zlib
from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (32, 48, 80, 128)
# The side of the squares whose means and deviations are taken, and of the coarsest level's pixels.
CELL = 16
# No pixel counts for more than this many typical deviations.
BRIGHTEST = 1e4
# The size output is the binary logarithm of a diameter over this.
USUAL_DIAMETER = 20.0


class UNet(nn.Module):
    """Fifteen 3x3 convolutions on four levels, the finest of which has 2x2 pixels to a position."""

    def __init__(self, widths: Sequence[int] = WIDTHS) -> None:
        super().__init__()
        a, b, c, d = widths
        sizes = [16, a, a, b, b, c, c, d, d, c, c, b, b, a, a, 16]
        pairs = itertools.pairwise(sizes)
        convolutions = [nn.Conv2d(inputs, outputs, 3, padding=1) for inputs, outputs in pairs]
        for layer in convolutions:
            nn.init.kaiming_normal_(layer.weight, 3 if layer is convolutions[-1] else 0.5)
            nn.init.zeros_(layer.get_parameter("bias"))
        self.layers = nn.ModuleList(convolutions)

    def forward(self, values: Tensor) -> Tensor:
        skips = []
        for index, layer in enumerate(self.layers):
            if index in (2, 4, 6):
                skips.append(values)
                values = functional.max_pool2d(values, 2)
            elif index in (9, 11, 13):
                values = functional.interpolate(values, scale_factor=2.0) + skips.pop()
            values = layer(values)
            if index < 14:
                values = values.relu_()
        return values


def outputs_by_pixel(raw: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The logit of being a nucleus, the arrow to its centre, its size, and the confidence's."""
    own = functional.pixel_shuffle(raw[:, :12], 2)
    shared = functional.interpolate(raw[:, 12:14], scale_factor=2.0)
    return own[:, 0], own[:, 1:], shared[:, 0], shared[:, 1]


def _compressed(values: Tensor) -> Tensor:
    """Linear near 0 and almost a logarithm beyond, so that nothing bright drowns the rest."""
    return 4 * values.sign() * ((1 + values.abs()) ** 0.125 - 1)


def features(grey: Tensor, others: Tensor, are_slabs: Tensor, inside: Tensor) -> Tensor:
    """The network's input. Values are in typical deviations from the median, and 0 outside.

    `others` is two colour differences, or the slabs before and behind a plane of a stack.
    """
    height, width = grey.shape[-2:]
    sums = functional.avg_pool2d(torch.cat([inside, grey, grey * grey], 1), CELL)
    sums = functional.avg_pool2d(sums, 4, stride=1, padding=2)
    mean, square = (sums[:, 1:] / sums[:, :1].clamp(min=1e-9)).split(1, 1)
    deviation = (square - 0.9999 * mean * mean + 1 / 16).sqrt()
    # These stand at the cells' corners, and are interpolated to the pixels' centres.
    corners = torch.cat([mean, deviation], 1)
    levels = functional.interpolate(corners, scale_factor=float(CELL), mode="bilinear")
    levels = levels[..., CELL // 2 :, CELL // 2 :][..., :height, :width]
    local = 2 * (grey - levels[:, :1]) / levels[:, 1:]
    channels = _compressed(torch.cat([grey, local, others], 1))
    # The offset tells the picture from the padding around it, and slabs from colours.
    channels[:, 2:3] += torch.where(are_slabs, -0.5, 0.5)
    return functional.pixel_unshuffle(channels * inside, 2)


def save(network: UNet, path: Path, origin: str) -> None:
    tensors = {name: it.cpu().half().contiguous() for name, it in network.state_dict().items()}
    if not all(it.isfinite().all() for it in tensors.values()):
        raise ValueError("the training diverged, so no model was written")
    checksum = zlib.crc32(b"".join(tensors[name].numpy().tobytes() for name in sorted(tensors)))
    about = {"format": "voxmill-unet", "version": "1", "crc32": f"{checksum:08x}", "origin": origin}
    unfinished = path.with_name(f".{path.name}.unfinished")
    unfinished.write_bytes(safetensors.torch.save(tensors, about))
    unfinished.replace(path)


def load(contents: bytes) -> UNet:
    tensors = safetensors.torch.load(contents)
    network = UNet([len(tensors[f"layers.{index}.bias"]) for index in (0, 2, 4, 6)])
    network.load_state_dict(tensors)
    return network
