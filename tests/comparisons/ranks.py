"""Filters that pick one of their window's values."""

import numpy as np
from scipy import ndimage, stats

from support import noise
from windows import (
    ONE_SIZE,
    each_mode,
    exact,
    nan_wins,
    on_last_and_first_axis,
    ragged,
    values_under,
)

from . import Comparison

EXTREMES = [
    {"size": 3},
    {"size": 1},
    *each_mode(lambda ndim: {"size": (4, 17, 50)[-ndim:]}),
    *each_mode(lambda ndim: {"footprint": ragged(ndim)}),
    {"size": 101, "origin": -37},
    lambda image: {"footprint": ragged(image.ndim), "origin": (-2, 1, 2)[-image.ndim :]},
    on_last_and_first_axis(size=(16, 3), mode=("constant", "mirror"), cval=-40),
    on_last_and_first_axis(footprint=ragged(2), origin=(2, -1)),
]


def row(name, options):
    def scipys(image, **options):
        mode, size = options.get("mode", "reflect"), options.get("size", 0)
        # Its rank filters read past an image that they must reflect several times.
        if mode == "reflect" and 0 < 2 * min(image.shape) < np.max(size) and "imum" not in name:
            margins = np.broadcast_to(size, image.ndim)
            padded = np.pad(image, np.transpose([margins, margins]), "symmetric")
            return scipys(padded, **options)[tuple(slice(it, -it) for it in margins)]
        return getattr(ndimage, name)(image, **options)

    oracle = exact(scipys)
    return Comparison(name, oracle, options, non_finite=nan_wins(oracle))


def along_one_axis(name):
    oracle = exact(getattr(ndimage, name))
    return Comparison(name, oracle, ONE_SIZE, non_finite=nan_wins(oracle, ndimage.maximum_filter1d))


def large(ndim):
    """Too large for a network on OpenCL."""
    return {"size": {1: 141, 2: (12, 13), 3: (5, 4, 7)}[ndim]}


def commonest(image, **options):
    values, ranks = np.unique(values_under(image, **options), return_inverse=True)
    return values[stats.mode(ranks, axis=-1).mode] if image.size else image


def few_values(shape, dtype, seed):
    return noise(5, dtype)[noise(shape, "uint8", seed) % 5]


COMPARISONS = [
    row("minimum_filter", EXTREMES),
    row("maximum_filter", EXTREMES),
    along_one_axis("minimum_filter1d"),
    along_one_axis("maximum_filter1d"),
    row(
        "median_filter",
        [
            {"size": 3},
            *each_mode(lambda ndim: {"footprint": ragged(ndim), "origin": -1}),
            *each_mode(large),
            {"size": 2},
            on_last_and_first_axis(footprint=ragged(2), origin=(2, -1)),
        ],
    ),
    row(
        "percentile_filter",
        [
            lambda image: {"percentile": 30} | large(image.ndim),
            *({"percentile": share, "size": 2} for share in (0, 100, -100, -0.1)),
            {"percentile": -20, "size": 3, "mode": "wrap"},
        ],
    ),
    row(
        "rank_filter",
        [
            lambda image: {"rank": -2} | large(image.ndim),
            *({"rank": rank, "size": 3} for rank in (0, -1)),
            lambda image: {"rank": 1, "footprint": ragged(image.ndim), "mode": "mirror"},
        ],
    ),
    Comparison(
        "mode_filter",
        commonest,
        [
            {"size": 3},
            {"size": 1},
            *each_mode(lambda ndim: {"footprint": ragged(ndim), "origin": 1}),
            lambda image: {"size": (2, 18, 2)[-image.ndim :]},
            on_last_and_first_axis(size=(5, 2)),
        ],
        image=few_values,
        non_finite=nan_wins(commonest),
    ),
]
