"""The whites of the CIE's standard illuminants."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._adapting import plainly_signed
from ..._errors import BadValueError

# Chromaticities x and y for the observers of 2 and of 10 degrees, and as R has them if it differs.
_CHROMATICITIES: dict[str, dict[str, tuple[float, float]]] = {
    "A": {"2": (0.44757, 0.40745), "10": (0.45117, 0.40594)},
    "B": {"2": (0.34842, 0.35161), "10": (0.3498, 0.3527)},
    "C": {"2": (0.31006, 0.31616), "10": (0.31039, 0.31905)},
    "D50": {"2": (0.34567, 0.3585), "10": (0.34773, 0.35952), "R": (0.34574, 0.35867)},
    "D55": {"2": (0.33242, 0.34743), "10": (0.33411, 0.34877), "R": (0.3325, 0.34761)},
    "D65": {"2": (0.31271, 0.32902), "10": (0.31382, 0.331), "R": (0.3137, 0.3291)},
    "D75": {"2": (0.29902, 0.31485), "10": (0.29968, 0.3174)},
    "E": {"2": (1 / 3, 1 / 3), "10": (1 / 3, 1 / 3)},
}


def white_of(illuminant: str, observer: str) -> tuple[float, float, float]:
    """X, Y and Z."""
    known, observer = _CHROMATICITIES.get(illuminant.upper()), str(observer).upper()
    if known is None or observer not in ("2", "10", "R"):
        raise BadValueError(
            f"Unknown illuminant/observer combination {illuminant!r} and {observer!r}: give one of "
            f"{', '.join(_CHROMATICITIES)}, and 2, 10 or R"
        )
    if (illuminant.upper(), observer) == ("D65", "2"):
        # As ASTM E308 tabulates it, which is more precise.
        return 0.95047, 1.0, 1.08883
    x, y = known.get(observer, known["2"])
    return x / y, 1.0, (1 - x - y) / y


@plainly_signed
def xyz_tristimulus_values(*, illuminant: str, observer: str, dtype: Any = float) -> NDArray[Any]:
    """The XYZ of an illuminant's white, with a Y of 1."""
    return np.array(white_of(illuminant, observer), dtype)
