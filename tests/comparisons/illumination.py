"""Flat fields, from their definitions."""

import numpy as np

from support import noise

from . import Comparison, close


def corrected(image, flat, dark=0):
    image, flat = image.astype(np.float64), flat.astype(np.float64)
    gain = (flat - dark) / (flat - dark).mean() if flat.size else flat
    return (image - dark) / np.where(gain > 0, gain, 1)


def with_flat(image):
    shape = image.shape[-2:]
    return image, np.random.default_rng(0).uniform(500, 900, shape).astype(np.float32)


def lit(shape, dtype, seed):
    """Noise under a light that falls off along x."""
    values = noise(shape, "uint8", seed) / 64 + 100
    return (values * np.linspace(1, 0.5, shape[-1])).astype(dtype)


def cuts(length):
    """The number of blocks, of parts in each, and of pixels in a part."""
    side = max(length // 24, 1)
    parts = min(max(side // 4, 1), 4)
    return length // (side // parts * parts), parts, side // parts


def powers(shape, places):
    each = [np.vander(2 * places(it) / it - 1, min(cuts(it)[0], 5)) for it in shape]
    return np.kron(*each)


def fitted(logarithms, design):
    solver, weights = np.linalg.pinv(design), np.zeros(design.shape[1])
    is_known = np.isfinite(logarithms)
    for turn in range(30):
        residuals = np.where(is_known, logarithms - design @ weights, 0)
        limit = 2 * np.sort(abs(residuals[is_known]))[is_known.sum() // 2] if turn else np.inf
        weights += solver @ residuals.clip(-limit, limit)
    return weights


def lowest(values, percent, axis):
    return np.percentile(values, percent, axis, method="lower", keepdims=True)


def typical(blocks, percent):
    """The mean if there is no percentile."""
    light = np.zeros(blocks.shape[1])
    for _ in range(2):
        levels = lowest(blocks - np.where(np.isfinite(light), light, 0), percent or 25, 1)
        levelled = np.where(np.isfinite(levels), blocks - levels, np.inf)
        light = lowest(levelled, percent or 25, 0)[0]
    return light if percent else levelled.mean(0, where=np.isfinite(levelled))


def estimated(images, dark=0):
    shape = images.shape[-2:]
    planes = images.astype(np.float32).astype(np.float64).reshape(-1, *shape) - dark
    down, across = map(cuts, shape)
    parts = planes[:, : np.prod(down), : np.prod(across)].reshape(-1, *down, *across).mean((3, 6))
    parts = np.where(np.isfinite(parts), parts.clip(0), np.inf)
    blocks = np.log(parts.min((2, 4))).reshape(len(parts), -1)
    design = powers(shape, lambda it: (np.arange(cuts(it)[0]) + 0.5) * np.prod(cuts(it)[1:]) - 0.5)
    halves, doubt = [blocks[::2], blocks[1::2] if len(blocks) > 1 else blocks], np.inf
    for percent in [25, 5, None]:
        if doubt > 0.01:
            one, other = (fitted(typical(it, percent), design) for it in halves)
            if (own := np.std(design @ (one - other)) / 2) < doubt:
                doubt, weights = own, (one + other) / 2
    weights *= doubt <= 0.02
    flat = np.exp(powers(shape, np.arange) @ weights)
    return flat.reshape(shape) / flat.mean()


def close_to_one(actual, expected, image):
    close(actual, expected, np.ones(1, image.dtype if image.dtype == np.float64 else np.float32))


COMPARISONS = [
    Comparison("correct_flat_field", corrected, [{}, {"dark": 100}], close, arguments=with_flat),
    Comparison(
        "estimate_flat_field",
        estimated,
        [{}, {"dark": 10}],
        close_to_one,
        image=lit,
        dtypes=("float32", "uint8", "int16", "uint16", "int32", "float64"),
        ndims=(2, 3),
        shapes=((410, 201), (11, 19, 37)),
        empty=ValueError,
    ),
]
