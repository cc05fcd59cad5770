"""Windows for the filters' tests, and what makes SciPy an oracle where it has no exact answer."""

import numpy as np
from scipy import ndimage

from support import MODES, noise

PADS = {"reflect": "symmetric", "nearest": "edge", "mirror": "reflect", "wrap": "wrap"}
ONE_SIZE = [{"size": 4}, {"size": 19, "axis": 0, "origin": 7, "mode": "constant", "cval": 30}]


def ragged(ndim, seed=3):
    """A footprint with gaps, an even side and no symmetry."""
    footprint = noise((4, 3, 5)[-ndim:], "bool", seed)
    footprint.flat[0], footprint.flat[1], footprint.flat[-1] = True, False, True
    return footprint


def each_mode(options):
    """Calls in every mode, from a function of the number of axes."""
    return [
        lambda image, mode=mode: options(image.ndim) | {"mode": mode, "cval": 9} for mode in MODES
    ]


def on_last_and_first_axis(**options):
    return lambda image: options | {"axes": (-1, 0)} if image.ndim == 3 else None


def values_under(image, size=None, footprint=None, mode="reflect", cval=0, origin=0, axes=None):
    """Each pixel's window along a last axis, by NumPy alone."""
    axes = np.arange(image.ndim) if axes is None else np.atleast_1d(axes) % image.ndim
    shape, shift = np.ones(image.ndim, int), np.zeros(image.ndim, int)
    shape[axes if footprint is None else np.sort(axes)] = size or np.shape(footprint)
    shift[axes] = origin
    footprint = np.ones(shape, bool) if footprint is None else np.reshape(footprint, shape) != 0
    if image.size == 0:
        return np.zeros((*image.shape, footprint.sum()), image.dtype)
    margins = np.transpose([shape // 2 + shift, (shape - 1) // 2 - shift])
    how = (
        {"constant_values": np.array(cval, image.dtype)}
        if mode == "constant"
        else {"mode": PADS[mode]}
    )
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, margins, **how), shape)
    return windows[..., footprint]


def exact(oracle):
    """SciPy passes values through float64, so this gives it their ranks."""

    def on_ranks(image, cval=0, **options):
        listed = np.append(image, np.array(cval).astype(image.dtype))
        values, ranks = np.unique(listed, return_inverse=True)
        return values[oracle(ranks[:-1].reshape(image.shape), cval=ranks[-1], **options)]

    return on_ranks


def nan_wins(oracle, spread=ndimage.maximum_filter):
    """SciPy's answer for a window with NaN depends on where it sits."""

    def with_nan(image, **options):
        window = {name: it for name, it in options.items() if name not in ("rank", "percentile")}
        holds_nan = spread(np.isnan(image), **window | {"cval": 0})
        return np.where(holds_nan, np.nan, oracle(np.where(np.isnan(image), 0, image), **options))

    return with_nan
