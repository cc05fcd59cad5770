"""The named sets of filters, as tuples of columns."""

import numpy as np
from numpy.typing import NDArray

from .. import _native

__all__ = ["biort", "qshift"]


def biort(name: str) -> tuple[NDArray[np.float64], ...]:
    """The first level's `h0o, g0o, h1o, g1o`, and with a bandpass filter `h2o, g2o`.

    The names are antonini, legall, near_sym_a, near_sym_b and near_sym_b_bp.
    """
    return tuple(np.c_[weights] for weights in _native.wavelet_filters(name, False))


def qshift(name: str) -> tuple[NDArray[np.float64], ...]:
    """The later levels' `h0a, h0b, g0a, g0b, h1a, h1b, g1a, g1b`, and likewise four of `h2`, `g2`.

    The names are qshift_06, qshift_a to qshift_d, qshift_32 and qshift_b_bp.
    """
    return tuple(np.c_[weights] for weights in _native.wavelet_filters(name, True))
