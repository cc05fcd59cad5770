"""Which scenes there are to train on, and how often each is drawn."""

import multiprocessing
import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from ._examples import Example
from ._scenes import Scene
from ._synthetic import SHARES

# Of the crops, when there are synthetic images.
SYNTHETIC_SHARE = 0.36


class Mixture:
    """It works on all cores from when it is made, so that PyTorch can be imported meanwhile."""

    def __init__(
        self, examples: Sequence[Example], channel: int | None, synthetic: int, seed: int
    ) -> None:
        # Each worker has one core, which more threads would only fight over.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        self.pool = ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"))
        self.real = [(it, self.pool.submit(it.scenes, channel, seed)) for it in examples]
        self.synthetic = {
            kind: [
                self.pool.submit(kind, np.random.default_rng([seed, place, number]))
                for number in range(max(round(share * synthetic), 1))
            ]
            for place, (kind, (_, share)) in enumerate(SHARES.items())
            if synthetic
        }

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)

    def scenes(self) -> tuple[list[Scene], list[float]]:
        """With their odds. A collection counts as the cube root of its number of objects."""
        groups: dict[object, list[Scene]] = defaultdict(list)
        objects: dict[object, int] = defaultdict(int)
        for example, job in self.real:
            scenes, count = job.result()
            group = example.image.parent, scenes[0].is_colour
            groups[group] += scenes
            objects[group] += count
        if not any(objects.values()):
            raise ValueError("the labels hold no objects")
        roots = {group: (count + 1) ** (1 / 3) for group, count in objects.items()}
        real_share = 1 - SYNTHETIC_SHARE * bool(self.synthetic)
        shares = {group: real_share * it / sum(roots.values()) for group, it in roots.items()}
        for kind, jobs in self.synthetic.items():
            groups[kind] = [scene for job in jobs for scene in job.result()]
            shares[kind] = SYNTHETIC_SHARE * SHARES[kind][0]
        odds = [shares[group] / len(scenes) for group, scenes in groups.items() for _ in scenes]
        return [scene for scenes in groups.values() for scene in scenes], odds
