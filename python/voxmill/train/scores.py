"""How well found objects match true ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def f1_score(found: NDArray[np.integer[Any]], truth: NDArray[np.integer[Any]]) -> float:
    """Twice the matches over the number of found and true objects, or 1 if there are none.

    Two match if their intersection exceeds half their union. It is counted in NumPy, so that
    voxmill does not mark its own work.
    """
    size = int(truth.max()) + 1
    pairs, overlap = np.unique(found.astype(np.int64) * size + truth, return_counts=True)
    ours, theirs = np.divmod(pairs, size)
    areas = [np.bincount(own, overlap)[own] for own in map(_ranks, (ours, theirs))]
    matches = np.sum((ours > 0) & (theirs > 0) & (3 * overlap > areas[0] + areas[1]))
    count = len(set(ours) - {0}) + len(set(theirs) - {0})
    return float(2 * matches / count) if count else 1.0


def _ranks(ids: NDArray[np.int64]) -> NDArray[np.intp]:
    return np.unique(ids, return_inverse=True)[1]
