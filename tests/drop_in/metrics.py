"""Calls of `skimage.metrics`."""

import numpy as np
from skimage import metrics

from ._calls import Call

NAMES = """adapted_rand_error contingency_table mean_squared_error normalized_mutual_information
normalized_root_mse peak_signal_noise_ratio structural_similarity variation_of_information"""

ONCE = {"dtypes": ("float32",)}


def moved(s):
    return np.roll(s.labels, (2, 3), (0, 1))


def span(s):
    return 255 if s.dtype == "uint8" else 1


def table(s):
    return metrics.contingency_table(s.host.labels, moved(s.host), normalize=True)


CALLS = [
    Call("adapted_rand_error", lambda f, s: f(s.labels, s.made(moved)), **ONCE),
    Call(
        "adapted_rand_error",
        lambda f, s: f(s.labels, s.made(moved), ignore_labels=(), alpha=0.2),
        **ONCE,
    ),
    Call("contingency_table", lambda f, s: f(s.labels, s.made(moved)), **ONCE),
    Call(
        "contingency_table",
        lambda f, s: f(
            s.image, s.other, ignore_labels=[0, 128], normalize=True, sparse_type="array"
        ),
        dtypes=("uint8",),
    ),
    Call(
        "mean_squared_error",
        lambda f, s: f(s.image, s.other),
        dtypes=("uint8", "uint16", "float64", "float32"),
    ),
    Call("normalized_mutual_information", lambda f, s: f(s.image, s.moved)),
    Call(
        "normalized_mutual_information", lambda f, s: f(s.image, s.moved[3:], bins=(7, 9)), **ONCE
    ),
    Call("normalized_root_mse", lambda f, s: f(s.image, s.other)),
    Call(
        "normalized_root_mse",
        lambda f, s: [f(s.image, s.other, normalization=it) for it in ("mean", "min-max")],
    ),
    Call("peak_signal_noise_ratio", lambda f, s: f(s.image, s.other)),
    Call("structural_similarity", lambda f, s: f(s.image, s.moved, data_range=span(s))),
    Call(
        "structural_similarity",
        lambda f, s: f(
            s.image, s.moved, data_range=span(s), gradient=True, full=True, gaussian_weights=True
        ),
        dtypes=("uint8", "float64"),
    ),
    Call(
        "structural_similarity",
        lambda f, s: f(
            s.rgb, s.rgb[::-1], data_range=1, channel_axis=-1, win_size=5, gradient=True, K1=0.1
        ),
        dtypes=("float64",),
    ),
    Call("variation_of_information", lambda f, s: f(s.labels, s.made(moved)), **ONCE),
    Call("variation_of_information", lambda f, s: f(s.labels, s.labels, table=table(s)), **ONCE),
]
