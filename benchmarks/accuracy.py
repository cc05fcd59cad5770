"""Score `voxmill segment`, run with no options, on images that the built-in model never saw.

A found nucleus matches a true one if their intersection exceeds half their union. An image's F1 is
twice its matches over the number of true and found nuclei. The exit status is 1 if a set's mean is
below its target.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import voxmill as vm
from voxmill.train.scores import f1_score


class HeldOut(NamedTuple):
    folder: str
    pattern: str
    target: float


SETS = {
    "BBBC038": HeldOut("nuclei", "*", 0.91),
    "Kromp": HeldOut("training/kromp", "*[38].png", 0.90),
    "U2OS": HeldOut("training/aitslab", "*f0[15]d0*", 0.90),
    "H&E": HeldOut("training/tnbc", "0[38]_*", 0.72),
    "embryos": HeldOut("training/bbbc050", "Emb0[38]_*", 0.90),
    "synthetic stacks": HeldOut("nuclei3d", "*", 0.95),
}


def scores(folder: Path, pattern: str, *options: str) -> dict[str, float]:
    images = sorted((folder / "images").glob(pattern))
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "voxmill", "segment", *map(str, images), "--out", out]
        done = subprocess.run([*command, *options], capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        return {
            path.name: f1_score(
                vm.io.read(Path(out, f"{path.stem}.labels.tif")).data,
                vm.io.read(folder / "labels" / path.name).data,
            )
            for path in images
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds nuclei/, nuclei3d/ and training/")
    parser.add_argument("--device", help="as for voxmill.use; by default the best")
    parser.add_argument("--model", help="by default the built-in one")
    parser.add_argument(
        "--whole", nargs="+", metavar="NAME", help="score all of these collections of training/"
    )
    options = parser.parse_args()
    device, misses = vm.use(options.device or vm.current_device()).name, 0
    passed = ["--device", device, *(["--model", options.model] if options.model else [])]
    whole = {name: HeldOut(f"training/{name}", "*", 0) for name in options.whole or ()}
    print(device)
    for name, (folder, pattern, target) in (whole or SETS).items():
        own = list(scores(options.data / folder, pattern, *passed).values())
        spread = f"standard error {statistics.pstdev(own) / max(len(own) - 1, 1) ** 0.5:.3f}"
        each = " ".join(f"{it:.3f}" for it in own) if len(own) < 5 else spread
        print(f"{name}: mean F1 {statistics.mean(own):.3f} on {len(own)} ({each})")
        misses += statistics.mean(own) < target
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
