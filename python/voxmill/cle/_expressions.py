"""`evaluate`: an expression in C's syntax as one pass in float32."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._errors import BadValueError
from .._native import parse_formula
from ._array import Array, pushed
from ._declaring import delivered
from ._elements import FLOAT


def evaluate(expression: str, parameters: Mapping[str, Any]) -> Array:
    """Compute an expression such as "a > pow(b, 3) ? a : 0" for each pixel, as float32."""
    if all(np.ndim(it) == 0 for it in parameters.values()):
        raise BadValueError("evaluate needs at least one array among its parameters")
    values: dict[str, ArrayLike] = {
        name: pushed(it)._voxmill_array if np.ndim(it) else float(it)
        for name, it in parameters.items()
    }
    return delivered(parse_formula(expression, values, is_c=True), FLOAT, None)
