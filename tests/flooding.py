"""The watershed with its rules for ties, written plainly."""

import heapq
import itertools

import numpy as np
from scipy import ndimage
from skimage import morphology

TIE_ROUNDS, TIE_STEPS = 6, 8


def step_length(step):
    return int(5 * (2 * np.abs(step).max() + np.abs(step).sum()) + 0.5)


def steps_of(ndim, connectivity, spacing):
    """Each step's length in fifteenths of the finest one, and its offset. Short ones come first."""
    spacing = np.broadcast_to(spacing, ndim) / np.min(spacing)
    offsets = itertools.product((-1, 0, 1), repeat=ndim)
    offsets = [it for it in offsets if 0 < np.count_nonzero(it) <= connectivity]
    return sorted((step_length(spacing * it), it) for it in offsets)


def is_flooded_before(a, b, levels, markers, parents):
    """Compares two ways down. At one level a marker comes first, and a plateau last."""

    def rank(at):
        return np.where(markers[at], at, parents.size + (parents[at] == at))

    order = np.zeros(len(a))
    for _ in range(TIE_STEPS):
        for difference in (levels[a] - levels[b], rank(a) - rank(b)):
            order = np.where(order == 0, difference, order)
        a, b = parents[a], parents[b]
    return order < 0


def flooded(image, markers, connectivity=1, mask=True, spacing=1):
    inside = np.pad((np.asarray(mask) != 0) & (image == image), 1)
    markers, wall = np.pad(markers, 1) * inside, image.size
    ranks = np.pad(np.unique(image, return_inverse=True)[1].reshape(image.shape), 1)
    ranks = np.where(inside, ranks, wall)
    structure = ndimage.generate_binary_structure(image.ndim, connectivity)
    levels = morphology.reconstruction(np.where(markers, ranks, wall), ranks, "erosion", structure)
    strides = np.cumprod([1, *inside.shape[:0:-1]])[::-1]
    steps = steps_of(image.ndim, connectivity, spacing)
    steps = [(length, int(strides @ offset)) for length, offset in steps]

    levels, parents = levels.ravel(), np.arange(inside.size)
    markers = markers.ravel()
    wet = np.flatnonzero((levels < wall) & (markers == 0))
    for _, step in steps:
        parents[wet] = np.where(levels[wet + step] < levels[parents[wet]], wet + step, parents[wet])
    for _ in range(TIE_ROUNDS):
        sloping = np.flatnonzero(parents != np.arange(parents.size))
        best = sloping.copy()
        for _, step in steps:
            is_lowest = levels[sloping + step] == levels[parents[sloping]]
            at, other = np.flatnonzero(is_lowest), sloping[is_lowest] + step
            wins = is_flooded_before(other, best[at], levels, markers, parents)
            best[at[wins]] = other[wins]
        parents[sloping] = best

    flat = set(wet[parents[wet] == wet].tolist())
    queue = [
        (length + 0.5 * (markers[at + step] == 0), at + step, at)
        for at in flat
        for length, step in steps
        if at + step not in flat and levels[at + step] == levels[at]
    ]
    heapq.heapify(queue)
    while queue:
        distance, inlet, at = heapq.heappop(queue)
        if at in flat:
            flat.remove(at)
            parents[at] = inlet
            for length, step in steps:
                if at + step in flat:
                    heapq.heappush(queue, (distance + length, inlet, at + step))
    for _ in range(inside.size.bit_length()):
        parents = parents[parents]
    labels = markers[parents].reshape(inside.shape)
    return labels[(slice(1, -1),) * image.ndim].astype(np.uint32)
