"""Sorting, and distinct elements."""

import numpy as np

from . import Comparison
from .reductions import with_ties

AXES = [
    {},
    {"axis": 0},
    {"axis": None, "kind": "stable"},
    lambda image: {"axis": 1} if image.ndim == 3 else None,
]
EXTRAS = [
    {"return_counts": True},
    {},
    {"return_inverse": True},
    {"return_index": True, "return_inverse": True, "return_counts": True},
]


def stable_order(image, axis=-1, kind=None):
    return np.argsort(image, axis, "stable")


COMPARISONS = [
    Comparison("sort", np.sort, AXES),
    Comparison("argsort", stable_order, AXES, image=with_ties),
    Comparison("unique", np.unique, EXTRAS, image=with_ties),
]
