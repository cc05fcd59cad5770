"""The Kuwahara filter, from its definition."""

import itertools

import numpy as np

from . import Comparison, close, in_float64


def kuwahara(image, radius=2, sigma=None, epsilon=1e-6):
    if not image.size:
        return image
    padded, means, weights = np.pad(image, radius, "symmetric"), [], []
    steps = np.array(list(np.ndindex((radius + 1,) * image.ndim)))
    shares = np.exp(-np.sum(steps**2, axis=1) / (2 * (sigma or np.inf) ** 2))
    with np.errstate(all="ignore"):
        for signs in itertools.product([-1, 1], repeat=image.ndim):
            corners = radius + steps * signs
            values = np.array([padded[tuple(map(slice, it, it + image.shape))] for it in corners])
            means.append(np.average(values, 0, shares))
            weights.append(1 / (np.average((values - means[-1]) ** 2, 0, shares) + epsilon))
        return np.sum(np.multiply(means, weights), 0) / np.sum(weights, 0)


COMPARISONS = [
    Comparison(
        "kuwahara_filter",
        in_float64(kuwahara),
        [{}, {"radius": 3, "sigma": 1.5, "epsilon": 100}, {"radius": 0}],
        close,
    )
]
