"""Generated cells whose nuclei, cytoplasm and spots are known."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

PITCH, RADIUS, REACH = 56, 11, 21


class Field(NamedTuple):
    # The nuclei, the cytoplasm with the protein, and the spots.
    channels: np.ndarray
    nuclei: np.ndarray
    cells: np.ndarray
    # For each cell.
    ratios: np.ndarray
    centres: np.ndarray
    # A row for each spot, in pixels, and its cell.
    spots: np.ndarray
    parents: np.ndarray


def spots_at(shape, places, sigma, height):
    image = np.zeros(shape)
    for place in places:
        bells = [
            np.exp(-0.5 * ((np.arange(n) - at) / width) ** 2)
            for n, at, width in zip(shape, place, np.broadcast_to(sigma, len(shape)), strict=True)
        ]
        bell = np.multiply.outer(bells[-2], bells[-1])
        image += height * (bell if len(shape) == 2 else np.multiply.outer(bells[0], bell))
    return image


def field(rows=3, columns=3, depth=None, seed=0, blur=0.0):
    """Round cells on a grid. The planes of a stack are 3 pixels apart."""
    random = np.random.default_rng(seed)
    shape = (*([depth] if depth else []), rows * PITCH, columns * PITCH)
    steps = np.array([3, 1, 1][-len(shape) :])
    grid = [it * step for it, step in zip(np.indices(shape, sparse=True), steps, strict=True)]
    nuclei, cells = np.zeros((2, *shape), "uint32")
    centres, spots, parents = [], [], []
    for label, corner in enumerate(np.ndindex(rows, columns), 1):
        centre = (np.array(corner) + 0.5) * PITCH + random.uniform(-3, 3, 2)
        centres.append([*([1.5 * (depth - 1)] if depth else []), *centre])
        distance = np.sqrt(sum((a - b) ** 2 for a, b in zip(grid, centres[-1], strict=True)))
        nuclei[distance < RADIUS], cells[distance < REACH] = label, label
        # Up to four in the nucleus, and one in the cytoplasm of every other cell.
        angles = random.uniform(0, 7) + np.arange(label % 5) * np.pi / 2
        for radius, angle in [*((5.5, it) for it in angles), *[(16, label)] * (label % 2)]:
            offset = [0, radius * np.sin(angle), radius * np.cos(angle)][-len(shape) :]
            spots.append((np.array(centres[-1]) + offset) / steps)
            parents.append(label)
    count = rows * columns
    body, ratios = random.uniform(300, 900, count), random.uniform(0.5, 3, count)
    protein = np.where(nuclei, np.r_[0, body * ratios][nuclei], np.r_[20, body][cells])
    foci = 100 + 60 * (cells > 0) + 100 * (nuclei > 0) + spots_at(shape, spots, 1.3, 300)
    light = [100 + ndimage.gaussian_filter(900.0 * (nuclei > 0), 0.8 / steps), protein, foci]
    light[1] = ndimage.gaussian_filter(light[1], blur / steps)
    channels = random.poisson(light).astype("uint16")
    return Field(
        channels, nuclei, cells, ratios, np.array(centres), *map(np.array, (spots, parents))
    )
