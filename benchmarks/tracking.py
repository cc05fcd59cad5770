"""Score linking on generated films, and time it on 100 frames of up to 20,000 objects.

The exit status is 1 if 10,000 objects take 5 s or more, or if the time per object grows by half
from the smallest film to the largest.
"""

import argparse
import sys
from functools import partial
from typing import Any

import numpy as np

import voxmill as vm
from generated_films import film, scores
from harness import seconds

FILMS: dict[str, dict[str, Any]] = {
    "plain": {},
    "crowded": {"cover": 0.35, "dividing": 0.01},
    "3% missed": {"missed": 0.03},
    "stage jumps": {"drift": 12},
    "fast and straight": {"step": 5, "persistence": 0.9},
    "daughters jump far": {"jump": 1.7},
    "3D": {"ndim": 3, "cover": 0.08},
    "crowded, missed and jumping": {"cover": 0.3, "dividing": 0.01, "missed": 0.02, "drift": 8},
    "steps of 6 pixels": {"step": 6},
}
COUNTS = [2_500, 10_000, 20_000]


def accuracy(seeds: int) -> None:
    print("| Film | Links found | Links true | Divisions found | Divisions true |")
    for name, options in FILMS.items():
        all_scores = []
        for seed in range(seeds):
            truth = film(count=200, seed=seed, **options)
            spacing = [2, 1, 1][-len(truth.shape) :]
            labels = truth.labels(spacing)
            table = vm.track_objects(labels, truth.image(labels), spacing=spacing)
            all_scores.append(scores(truth, table, table["label"] - 1))
        print(f"| {name} |", *(f"{it:.1%} |" for it in np.mean(all_scores, axis=0)), flush=True)


def speed() -> bool:
    times = []
    for count in COUNTS:
        truth = film(count, frames=100, dividing=0.002, missed=0.01, drift=2)
        link = partial(vm.track_points, truth.position, truth.frame, truth.size)
        took = min(seconds(link, lambda: None) for _ in range(2))
        times.append(took / len(truth.frame))
        print(f"{len(truth.frame) // 100} objects in each of 100 frames: {took:.2f} s", flush=True)
    return times[1] * 1e6 < 5 and times[-1] < 1.5 * times[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["accuracy", "speed"], help="by default both")
    parser.add_argument("--seeds", type=int, default=3, help="films of each kind")
    options = parser.parse_args()
    if options.part != "speed":
        accuracy(options.seeds)
    return int(options.part != "accuracy" and not speed())


if __name__ == "__main__":
    sys.exit(main())
