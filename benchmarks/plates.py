"""How close an estimated flat field comes, and what a plate's options add to a batch's time."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxmill as vm

SIDE, RADIUS, BACKGROUND, OFFSET = 512, 24, 100, 100
STEPS = "channel0 | greater 500 | label | regionprops_table intensity_image=channel1"
Y, X = np.indices((SIDE, SIDE))
# The fourth power of the cosine, with half the light in the corners, on a slope.
LIGHT = (1 + 0.1 * X / SIDE) / (1 + ((Y - SIDE / 2) ** 2 + (X - SIDE / 2) ** 2) / 320_000) ** 2
LIGHT /= LIGHT.mean()


def field(covered: float, random: np.random.Generator) -> NDArray[np.uint16]:
    scene = np.full(LIGHT.shape, float(BACKGROUND))
    # So many discs at random places cover that share on average.
    count = -np.log(1 - covered) * (SIDE + 2 * RADIUS) ** 2 / (np.pi * RADIUS**2)
    for y, x in random.integers(-RADIUS, SIDE + RADIUS, (round(count), 2)):
        box = np.s_[max(y - RADIUS, 0) : y + RADIUS, max(x - RADIUS, 0) : x + RADIUS]
        scene[box][np.hypot(Y[box] - y, X[box] - x) < RADIUS] = random.uniform(600, 2000)
    return np.asarray(random.poisson(scene * LIGHT) + OFFSET, np.uint16)


def errors(flat: NDArray[Any] | float) -> str:
    error = abs(LIGHT / flat - 1)
    return f"{error.mean():.1%} on average, {error.max():.1%} at most"


def accuracy() -> None:
    random = np.random.default_rng(0)
    print(f"without a correction: {errors(1)}")
    for covered in [0.1, 0.3, 0.5, 0.7, 0.85, 0.95]:
        images = np.stack([field(covered, random) for _ in range(96)])
        for count, dark in [(96, OFFSET), (8, OFFSET), (96, 0)]:
            flat = np.asarray(vm.estimate_flat_field(images[:count], dark))
            print(f"{covered:.0%} covered, {count} images, dark {dark}: {errors(flat)}")


def speed(folder: Path, sites: int) -> None:
    (folder / "plate").mkdir()
    vm.io.write(folder / "field.tif", field(0.1, np.random.default_rng(0))[::2, ::2])
    contents = (folder / "field.tif").read_bytes()
    wells = [f"{row}{column:02}" for row in "ABCDEFGHIJKLMNOP" for column in range(1, 25)]
    for name in (f"x_{it}_s{s}_w{w}.tif" for it in wells for s in range(sites) for w in (1, 2)):
        (folder / "plate" / name).write_bytes(contents)
    rows = (f"{well},{index % 12}\n" for index, well in enumerate(wells))
    (folder / "map.csv").write_text("well,dose\n" + "".join(rows))
    cases: list[tuple[str, str, dict[str, Any]]] = [
        ("measuring", "a", {}),
        ("adding a map", "a", {"plate_map": folder / "map.csv", "skip_existing": True}),
        ("with an estimated flat field", "b", {"flat_field": "auto", "dark": OFFSET}),
    ]
    for title, out, options in cases:
        start = time.perf_counter()
        vm.batch(
            folder / "plate", folder / out, steps=STEPS, names="auto", progress=False, **options
        )
        print(f"{len(wells) * sites} images, {title}: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    accuracy()
    for sites in (3, 27):
        with tempfile.TemporaryDirectory() as temporary:
            speed(Path(temporary), sites)
