"""Make nuclei.tif: a small, noisy stack of nuclei with anisotropic voxels.

Run it as `python examples/make_nuclei.py`.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxmill as vm

SHAPE = (20, 128, 160)
SPACING = (1.2, 0.4, 0.4)  # micrometres
COUNT = 24


def make_nuclei(seed: int = 7) -> tuple[NDArray[Any], NDArray[Any]]:
    """The uint16 image, and the labels of the nuclei that it shows."""
    # Unlike Generator, RandomState promises the same numbers in every NumPy release.
    random = np.random.RandomState(seed)
    positions = np.moveaxis(np.indices(SHAPE), 0, -1) * SPACING
    extent = np.multiply(SHAPE, SPACING)
    light, labels = np.zeros(SHAPE), np.zeros(SHAPE, np.uint16)
    placed: list[tuple[NDArray[Any], float]] = []
    while len(placed) < COUNT:
        radius = random.uniform(3.6, 4.6)
        centre = random.uniform(radius + 1, extent - radius - 1)
        # Neighbours may touch, which is what makes nuclei hard to count.
        if any(np.linalg.norm(centre - other) < radius + size for other, size in placed):
            continue
        placed.append((centre, radius))
        semi_axes = radius * random.uniform(0.88, 1.12, 3)
        distance = np.linalg.norm((positions - centre) / semi_axes, axis=-1)
        blurred_edge = np.clip((1.15 - distance) / 0.3, 0, 1)
        glow = random.uniform(160, 240) * blurred_edge * (1 - 0.25 * distance**2)
        light = np.maximum(light, glow)
        labels[distance <= 1] = len(placed)
    photons = random.poisson(np.round(light, 3) + 20)
    return (photons + random.normal(100, 8, SHAPE)).round().astype(np.uint16), labels


if __name__ == "__main__":
    image, _ = make_nuclei()
    vm.io.write(Path(__file__).with_name("nuclei.tif"), image, spacing=SPACING, unit="um")
