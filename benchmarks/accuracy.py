"""Score `voxmill segment`, run with no options, against known labels.

A found nucleus matches a true one if their intersection exceeds half their union. An image's F1 is
twice its matches over the number of true and found nuclei. The exit status is 1 if the images'
mean, or any stack, is below its target.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import voxmill as vm

IMAGE_TARGET, STACK_TARGET = 0.88, 0.95


def f1_score(found: NDArray[np.integer], truth: NDArray[np.integer]) -> float:
    """Counted in NumPy, so that voxmill does not mark its own work."""
    size = int(truth.max()) + 1
    pairs, overlap = np.unique(found.astype(np.int64) * size + truth, return_counts=True)
    ours, theirs = np.divmod(pairs, size)
    union = np.bincount(found.ravel())[ours] + np.bincount(truth.ravel())[theirs] - overlap
    matches = np.sum((ours > 0) & (theirs > 0) & (overlap / union > 0.5))
    return float(2 * matches / (len(set(ours) - {0}) + len(set(theirs) - {0})))


def scores(folder: Path, device: str) -> dict[str, float]:
    images = sorted((folder / "images").iterdir())
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "voxmill", "segment", *map(str, images), "--out", out]
        subprocess.run([*command, "--device", device], check=True, stdout=subprocess.DEVNULL)
        return {
            path.name: f1_score(
                vm.io.read(Path(out, f"{path.stem}.labels.tif")).data,
                vm.io.read(folder / "labels" / path.name).data,
            )
            for path in images
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="holds nuclei/ and nuclei3d/, each with images/ and labels/"
    )
    parser.add_argument("--device", help="as for voxmill.use; by default the best")
    options = parser.parse_args()
    device = vm.use(options.device or vm.current_device()).name
    images, stacks = (scores(options.data / name, device) for name in ("nuclei", "nuclei3d"))
    mean = statistics.mean(images.values())
    error = statistics.stdev(images.values()) / len(images) ** 0.5
    print(device)
    print(f"mean F1 of {len(images)} images: {mean:.3f}, standard error {error:.3f}")
    for name, score in stacks.items():
        print(f"F1 of {name}: {score:.3f}")
    return 0 if mean >= IMAGE_TARGET and min(stacks.values()) >= STACK_TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
