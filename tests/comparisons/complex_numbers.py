"""The parts of numbers, on real types. test_complex.py has every operation on complex ones."""

import numpy as np

from .pointwise import in_floats, row, within_rounding


def angle(z, deg=False):
    return in_floats(lambda it: np.angle(it, deg))(z)


COMPARISONS = [
    *map(row, ["real", "imag", "conjugate"]),
    row("angle", angle, options=[{}, {"deg": True}], check=within_rounding),
]
