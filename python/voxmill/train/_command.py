"""The steps of `voxmill train`, from checking its options to scoring its model."""

import argparse
import math
import os
import statistics
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from fnmatch import fnmatchcase
from pathlib import Path

from .. import _native, asarray, segment_nuclei
from ._examples import Example, collections
from ._mixture import Mixture
from .scores import f1_score

# Steps, crops a step, synthetic images, and the learning rate with 208 crops.
_FINE_TUNING = 1000, 8, 0, 0.003
_FROM_SCRATCH = 22000, 208, 4000, 0.006


def run(options: argparse.Namespace) -> None:
    *usual, rate = _FROM_SCRATCH if options.from_scratch else _FINE_TUNING
    given = options.steps, options.batch, options.synthetic
    steps, batch, synthetic = (b if a is None else a for a, b in zip(given, usual, strict=True))
    if not steps or not batch or not (options.minutes is None or options.minutes > 0):
        raise ValueError("--steps, --batch and --minutes must be above 0")
    _check_place(options.out, options.overwrite)
    if options.model:
        # The reader that will run the model says best what is wrong with it. OpenCL must not be
        # loaded yet: PoCL's copy of LLVM crashes the one that PyTorch loads later.
        segment_nuclei(asarray([0], device="cpu"), model=options.model)
    examples = [it for folder in options.folders for group in collections(folder) for it in group]
    held_out = _held_out(examples, options.hold_out)
    for example in held_out:
        example.read(options.channel)
    used = [it for it in examples if it not in held_out]
    print(f"training on {len(used)} images, and {len(held_out)} are held out", flush=True)

    with closing(Mixture(used, options.channel, synthetic, options.seed)) as mixture:
        import torch

        from . import _network
        from ._crops import Atlas
        from ._fitting import LARGE, fit

        try:
            accelerator = torch.accelerator.current_accelerator(check_available=True)
            device = torch.zeros(1, device=options.device or accelerator or "cpu").device
        except (AssertionError, RuntimeError) as error:
            raise ValueError(f"PyTorch cannot use --device {options.device}: {error}") from None
        print(f"device: {device}", flush=True)
        atlas = Atlas(*mixture.scenes(), device)
    torch.manual_seed(options.seed)
    start = options.model.read_bytes() if options.model else _native.built_in_model()
    network = _network.UNet() if options.from_scratch else _network.load(start)
    # A small batch's gradient is noisier.
    rate *= (batch / 208) ** 0.2
    seconds = 60 * (options.minutes or math.inf)
    steps = fit(network, atlas, steps, batch * LARGE[0] * LARGE[1], rate, seconds)
    origin = f"{len(used)} images, {synthetic} synthetic, {steps} steps of {batch}"
    _network.save(network, options.out, f"{origin}, seed {options.seed}")
    print(f"wrote {options.out}", flush=True)
    _score(held_out, options.channel, options.out)


def _check_place(path: Path, may_replace: bool) -> None:
    """Before the training, whose result would otherwise be lost."""
    if path.suffix != ".safetensors" or path.is_dir():
        raise ValueError(f"{path}: --out must name a file that ends in .safetensors")
    if path.exists() and not may_replace:
        raise ValueError(f"{path}: exists: choose another name, or give --overwrite")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise ValueError(f"{path.parent}: cannot write here")


def _held_out(examples: Sequence[Example], patterns: Sequence[str]) -> list[Example]:
    for pattern in patterns:
        if not any(fnmatchcase(it.name, pattern) for it in examples):
            raise ValueError(f"--hold-out {pattern} matches no name such as {examples[0].name}")
    chosen = [it for it in examples if any(fnmatchcase(it.name, own) for own in patterns)]
    if len(chosen) == len(examples):
        raise ValueError("--hold-out leaves no image to train on")
    return chosen


def _score(examples: Sequence[Example], channel: int | None, model: Path) -> None:
    scores = defaultdict(list)
    for example in examples:
        pixels, labels, spacing = example.read(channel)
        found = [
            segment_nuclei(pixels, spacing=spacing, channel_axis=0, model=it)
            for it in (model, None)
        ]
        scores[example.name.split("/")[0]].append([f1_score(it.numpy(), labels) for it in found])
    for name, pairs in scores.items():
        new, built_in = map(statistics.mean, zip(*pairs, strict=True))
        print(
            f"{name}: F1 {new:.3f} on {len(pairs)} held out; the built-in model has {built_in:.3f}"
        )
