"""Draw the six oriented bands of the dual-tree complex wavelet transform into docs/bands.png."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxmill as vm
from voxmill import dtcwt

SIDE, LEVELS = 112, 4
TRANSFORM = dtcwt.Transform2d("near_sym_b", "qshift_b")


def wavelet(band: int, coefficient: complex) -> NDArray[Any]:
    """What one coefficient stands for, around a mid grey."""
    pyramid = TRANSFORM.forward(np.zeros((SIDE, SIDE)), LEVELS)
    pyramid.highpasses[-1][3, 3, band] = coefficient
    image = TRANSFORM.inverse(pyramid)
    return 0.5 + image / (2 * np.abs(image).max())


def magnitudes() -> NDArray[Any]:
    """Each band's, on a disc whose edge has every direction."""
    y, x = np.indices((8 * SIDE, 8 * SIDE)) - 4 * SIDE + 0.5
    sizes = np.abs(TRANSFORM.forward(np.hypot(y, x) < 3 * SIDE, 3).highpasses[-1])
    return np.moveaxis(sizes / sizes.max(axis=(0, 1)), -1, 0)


if __name__ == "__main__":
    rows = [*([wavelet(band, part) for band in range(6)] for part in (1, 1j)), magnitudes()]
    picture = np.block([[np.pad(it, 2, constant_values=1) for it in row] for row in rows])
    vm.io.write(Path(__file__).parents[1] / "docs/bands.png", np.rint(255 * picture).astype("u1"))
