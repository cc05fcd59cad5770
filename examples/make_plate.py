"""Make example-plate: a small dose-response experiment, with the names that an ImageXpress gives.

Run it as `python examples/make_plate.py`. One compound kills cells and drives a protein into the
nuclei of those that are left, both with a half-maximal dose of 1 uM. The other does nothing.
"""

import uuid
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxmill as vm

SIDE, PITCH, OFFSET = 160, 40, 100
DOSES = (0, 0.01, 0.1, 1, 10, 100)
ROWS = {"B": "toxin", "C": "toxin", "D": "placebo", "E": "placebo"}


def illumination(side: int = SIDE) -> NDArray[Any]:
    """It is brightest off the centre, and has a mean of 1."""
    y, x = np.indices((side, side)) / side
    light = np.exp(-1.2 * ((y - 0.45) ** 2 + (x - 0.6) ** 2))
    return np.asarray(light / light.mean())


def make_field(count: int, ratio: float, random: np.random.RandomState) -> NDArray[np.uint16]:
    """The nuclei, and a protein that is `ratio` times as bright in them as in the cytoplasm."""
    y, x = np.indices((SIDE, SIDE))
    light, across = np.full((2, SIDE, SIDE), 60.0), SIDE // PITCH
    for place in random.permutation(across**2)[:count]:
        centre = (np.array(divmod(place, across)) + 0.5) * PITCH + random.uniform(-3, 3, 2)
        distance, radius = np.hypot(y - centre[0], x - centre[1]), random.uniform(6.5, 8)
        light[0] += random.uniform(700, 900) * np.clip(radius + 0.5 - distance, 0, 1)
        light[1, distance < 1.8 * radius] = 400
        light[1, distance < radius] = 400 * ratio
    return np.asarray(random.poisson(light * illumination()) + OFFSET, np.uint16)


def make_plate(folder: Path) -> dict[str, int]:
    """Writes the images and `map.csv`, and gives the number of cells in each well."""
    # Unlike Generator, RandomState promises the same numbers in every NumPy release.
    random, counts, lines = np.random.RandomState(3), {}, ["well,compound,dose_uM"]
    folder.mkdir(exist_ok=True)
    for row, compound in ROWS.items():
        for column, dose in enumerate(DOSES, 2):
            well, effect = f"{row}{column:02}", dose / (dose + 1) * (compound == "toxin")
            sites = [round(random.uniform(11, 14) * (1 - effect)) for _ in range(2)]
            counts[well] = sum(sites)
            lines.append(f"{well},{compound},{dose}")
            for site, count in enumerate(sites, 1):
                for wavelength, plane in enumerate(make_field(count, 0.5 + 2 * effect, random), 1):
                    for kind, image in [("", plane), ("_thumb", plane[::8, ::8])]:
                        identifier = str(uuid.UUID(bytes=random.bytes(16))).upper()
                        name = f"screen_{well}_s{site}_w{wavelength}{kind}{identifier}.tif"
                        vm.io.write(folder / name, image, spacing=(0.65, 0.65), unit="um")
    (folder / "map.csv").write_text("\n".join(lines) + "\n")
    return counts


if __name__ == "__main__":
    make_plate(Path("example-plate"))
