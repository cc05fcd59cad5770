"""Measures of texture."""

import warnings
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, internal, on_device, supported
from ..filters._checks import listed, with_axes


@adapted
def graycomatrix(
    image: Any,
    distances: Any,
    angles: Any,
    levels: int | None = None,
    symmetric: bool = False,
    normed: bool = False,
) -> Any:
    """How often each pair of up to 32,768 grey levels occurs, at each distance and angle."""
    distances, angles = listed(distances), listed(angles)
    counts = ops.graycomatrix(with_axes(image, 2), distances, angles, levels, symmetric)
    return internal.cooccurrence_shares(counts, supported(float)) if normed else counts


@adapted
def graycoprops(P: Any, prop: str = "contrast") -> Any:
    """One of Haralick's properties of each co-occurrence matrix, by distance and angle."""
    return internal.cooccurrence_property(on_device(P), prop, supported(float))


@adapted
def local_binary_pattern(image: Any, P: int, R: float, method: str = "default") -> Any:
    """A code for which of up to 64 points on a circle are at least as bright as its centre."""
    image = with_axes(image, 2)
    if np.issubdtype(image.dtype, np.floating):
        message = (
            "Applying `local_binary_pattern` to floating-point images lets rounding decide between "
            "nearly equal pixels: integers are safer"
        )
        warnings.warn(message, stacklevel=3)
    return internal.rounded_binary_pattern(image, P, R, method.lower(), supported(float))
