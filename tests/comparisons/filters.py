"""Linear filters, and the local variance."""

import numpy as np
from scipy import ndimage

from support import noise
from windows import ONE_SIZE, each_mode, on_last_and_first_axis, ragged, values_under

from . import Comparison, close, in_float64


def weights(ndim):
    return (noise(ragged(ndim).shape, "float64") / 100 * ragged(ndim)).round(3)


def variance_close(actual, expected, image):
    """Against the result alone, which the image's own magnitude would swamp."""
    close(actual, expected, np.zeros((), image.dtype))


def of_each_window(reduce):
    return in_float64(lambda image, **options: reduce(values_under(image, **options), axis=-1))


WEIGHTED = [
    *each_mode(lambda ndim: {"weights": weights(ndim)}),
    lambda image: {"weights": weights(image.ndim), "origin": (-2, 1, 2)[-image.ndim :]},
    lambda image: {"weights": np.ones((2, 21, 4)[: image.ndim], np.uint8), "mode": "nearest"},
    lambda image: {"weights": np.zeros((3,) * image.ndim)},
    on_last_and_first_axis(weights=weights(2), origin=(1, -1), mode="wrap"),
]
ALONG_AN_AXIS = [
    *each_mode(lambda ndim: {"weights": [1, -2, 0.5, 3], "axis": ndim // 2}),
    {"weights": noise(40) / 100, "axis": 0, "origin": -20},
    {"weights": [0.25, 0.5, 1], "origin": 1},
    {"weights": [3]},
]

COMPARISONS = [
    Comparison(
        "gaussian_filter",
        in_float64(ndimage.gaussian_filter),
        [
            {"sigma": 1.5},
            {"sigma": 7.3, "mode": "constant", "cval": 30},
            lambda image: {"sigma": 2, "order": np.arange(image.ndim).tolist(), "mode": "wrap"},
        ],
        close,
    ),
    Comparison(
        "uniform_filter",
        in_float64(ndimage.uniform_filter),
        [
            {"size": 3},
            {},
            {"size": 1},
            *each_mode(lambda ndim: {"size": (4, 17, 24)[-ndim:]}),
            *each_mode(lambda ndim: {"size": 101}),
            lambda image: {"size": 12, "origin": (-6, 5, 2)[-image.ndim :]},
            on_last_and_first_axis(size=(16, 3), mode=("constant", "mirror"), cval=-40),
        ],
        close,
        # SciPy's running sum carries NaN to the end of the row.
        non_finite=of_each_window(np.mean),
    ),
    Comparison(
        "gaussian_filter1d",
        in_float64(ndimage.gaussian_filter1d),
        [
            {"sigma": 2, "truncate": 3},
            {"sigma": 3, "axis": 0, "order": 1, "mode": "constant", "cval": 30, "radius": 5},
        ],
        close,
    ),
    Comparison(
        "uniform_filter1d",
        in_float64(ndimage.uniform_filter1d),
        ONE_SIZE,
        close,
        non_finite=lambda image, size: values_under(image, size, axes=-1).mean(-1, float),
    ),
    Comparison("correlate", in_float64(ndimage.correlate), WEIGHTED, close),
    Comparison("convolve", in_float64(ndimage.convolve), WEIGHTED, close),
    Comparison("correlate1d", in_float64(ndimage.correlate1d), ALONG_AN_AXIS, close),
    Comparison("convolve1d", in_float64(ndimage.convolve1d), ALONG_AN_AXIS, close),
    Comparison(
        "variance_filter",
        of_each_window(np.var),
        [
            {"size": 3},
            *each_mode(lambda ndim: {"footprint": ragged(ndim), "origin": 1}),
            lambda image: {"size": (2, 19, 6)[-image.ndim :]},
            on_last_and_first_axis(size=(5, 2)),
        ],
        variance_close,
    ),
]
