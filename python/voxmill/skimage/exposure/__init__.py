"""Histograms and contrast, as in `skimage.exposure`."""

from ._curves import adjust_gamma, adjust_log, adjust_sigmoid, rescale_intensity
from ._histograms import (
    cumulative_distribution,
    equalize_adapthist,
    equalize_hist,
    histogram,
    is_low_contrast,
    match_histograms,
)

__all__ = [
    "adjust_gamma",
    "adjust_log",
    "adjust_sigmoid",
    "cumulative_distribution",
    "equalize_adapthist",
    "equalize_hist",
    "histogram",
    "is_low_contrast",
    "match_histograms",
    "rescale_intensity",
]
