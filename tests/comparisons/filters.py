"""Linear filters."""

import numpy as np
from scipy import ndimage

from . import Comparison, close, in_float64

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
]
