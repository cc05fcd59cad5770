"""Drawing coefficients with matplotlib."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._adapting import on_host
from .._errors import MissingExtraError

__all__ = ["overlay_quiver"]


def overlay_quiver(image: ArrayLike, vectorField: ArrayLike, level: int, offset: float) -> Any:
    """Draws an image of 0 to 255, and over it a level's coefficients as arrows, a colour a band.

    `level` counts from 1. Each arrow starts `offset` of the way across its block, where 0.5 is the
    centre. The last band's arrows are returned.
    """
    try:
        from matplotlib import pyplot
    except ImportError:
        raise MissingExtraError("overlay_quiver needs matplotlib: install voxmill[plot]") from None
    bands, block = np.moveaxis(on_host(vectorField), 2, 0), 2**level
    y, x = (np.indices(bands.shape[1:]) + offset) * block - 0.5
    # On one scale for all bands, the longest arrow spans a block.
    scale = (np.abs(bands).max() or 1) / block
    colors = pyplot.get_cmap("Spectral")(np.linspace(0, 1, len(bands)))
    pyplot.imshow(on_host(image), cmap="gray", vmin=0, vmax=255)
    arrows = [
        pyplot.quiver(x, y, it.real, it.imag, color=color, scale=scale, scale_units="x")
        for it, color in zip(bands, colors, strict=True)
    ]
    return arrows[-1]
