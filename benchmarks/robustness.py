"""What common faults of an image cost segment_nuclei, on the fluorescence images of the test data.

The exit status is 1 if a fault costs 0.05 of F1, or fewer than 95% of lone nuclei stay one object.
"""

import argparse
import statistics
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

import voxmill as vm
from voxmill.train.scores import f1_score

Image = NDArray[Any]
Random = np.random.Generator
MOST_LOSS, LEAST_WHOLE = 0.05, 0.95


def contrast(image: Image, labels: Image) -> float:
    return float(np.median(image[labels > 0]) - np.median(image[labels == 0]))


def speck(image: Image, labels: Image, random: Random) -> tuple[Image, Image]:
    y, x = np.indices(image.shape) - random.uniform(0, image.shape)[:, None, None]
    return np.where(np.hypot(y, x) < 4, 100 * image.max(), image), labels


def fibre(image: Image, labels: Image, random: Random) -> tuple[Image, Image]:
    y, x = np.indices(image.shape) - np.reshape(image.shape, (2, 1, 1)) / 2
    aside = y - random.uniform(-1, 1) * x - 15 * np.sin(x / 50)
    return image + 10 * contrast(image, labels) * np.exp(-(aside**2) / 6), labels


def bright_nucleus(image: Image, labels: Image, random: Random) -> tuple[Image, Image]:
    own = (labels == random.choice(labels[labels > 0])).astype(np.float32)
    return image * (1 + 19 * ndimage.gaussian_filter(own, 0.7)), labels


def margin(image: Image, labels: Image, _: Random) -> tuple[Image, Image]:
    return np.pad(image + 2 * contrast(image, labels), 80), np.pad(labels, 80)


def blotchy_noise(image: Image, labels: Image, random: Random) -> tuple[Image, Image]:
    noise = ndimage.gaussian_filter(random.normal(size=image.shape), 2)
    return image + 0.12 * contrast(image, labels) * noise / noise.std(), labels


def ramp(image: Image, labels: Image, _: Random) -> tuple[Image, Image]:
    return image + np.linspace(0, 3 * contrast(image, labels), image.shape[1]), labels


def fourfold(image: Image, labels: Image, _: Random) -> tuple[Image, Image]:
    enlarged = ndimage.zoom(image, 4, order=1, mode="nearest", grid_mode=True)
    return enlarged, labels.repeat(4, 0).repeat(4, 1)


def inversion(image: Image, labels: Image, _: Random) -> tuple[Image, Image]:
    return image.max() - image, labels


FAULTS: list[Callable[[Image, Image, Random], tuple[Image, Image]]] = [
    *(speck, fibre, bright_nucleus, margin, blotchy_noise, ramp, fourfold, inversion)
]


def lone_nuclei(image: Image, labels: Image, random: Random) -> list[Image]:
    """A few crops, each of one whole nucleus with a narrow margin and no part of another."""
    crops = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        ends = [(it.start, it.stop, 2 + (it.stop - it.start) // 6) for it in box or ()]
        padded = tuple(slice(max(start - more, 0), stop + more) for start, stop, more in ends)
        sides = zip(ends, image.shape, strict=False)
        is_whole = box and all(
            more <= start and stop + more <= n for (start, stop, more), n in sides
        )
        if is_whole and np.isin(labels[padded], [0, label]).all():
            crops.append(image[padded])
    return [crops[it] for it in random.permutation(len(crops))[:8]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds nuclei/images and nuclei/labels")
    parser.add_argument("--device", help="as for voxmill.use; by default the best")
    parser.add_argument("--model", type=Path, help="by default the built-in one")
    options = parser.parse_args()
    print(vm.use(options.device or vm.current_device()).name)
    warnings.filterwarnings("ignore", "the network is unsure")
    random, folder = np.random.default_rng(0), options.data / "nuclei"
    pairs = [
        (vm.io.read(it).data.astype(np.float32), vm.io.read(folder / "labels" / it.name).data)
        for it in sorted((folder / "images").iterdir())
    ]

    def found(image: Image) -> Image:
        return vm.segment_nuclei(image.astype(np.float32), model=options.model).numpy()

    clean, losses = statistics.mean(f1_score(found(image), labels) for image, labels in pairs), []
    print(f"as they are: {clean:.3f}")
    for fault in FAULTS:
        changed = (fault(image, labels, random) for image, labels in pairs)
        losses.append(clean - statistics.mean(f1_score(found(a), b) for a, b in changed))
        print(f"{fault.__name__.replace('_', ' ')}: {-losses[-1]:+.3f}")
    crops = [crop for image, labels in pairs for crop in lone_nuclei(image, labels, random)]
    counts = np.array([found(crop).max() for crop in crops])
    whole, missed = np.mean(counts == 1), np.mean(counts == 0)
    print(f"of {len(crops)} nuclei cropped out alone, {whole:.1%} are one and {missed:.1%} missed")
    return int(max(losses) >= MOST_LOSS or whole < LEAST_WHOLE)


if __name__ == "__main__":
    sys.exit(main())
