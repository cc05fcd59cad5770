"""Filters that bring out ridges."""

import warnings
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, internal
from ..._native import Array
from ._checks import with_axes

_SIGMAS = range(1, 10, 2)


def _scales(sigmas: Any, ends: Any = None, step: float | None = None) -> list[float]:
    if ends is not None and step is not None:
        warnings.warn("Use keyword parameter `sigmas` for scale_range and scale_step", stacklevel=4)
        sigmas = np.arange(ends[0], ends[1], step)
    return [float(it) for it in sigmas]


def _real(image: Any) -> Array:
    return as_float(with_axes(image, 2, 3), preserve_range=True)


def _without_offset(image: Array, mode: str) -> Any:
    """An offset changes no derivative, but its rounding errors would pass for ridges."""
    return image if mode == "constant" else internal.above_least(image)


@adapted
def frangi(
    image: Any,
    sigmas: Any = _SIGMAS,
    scale_range: Any = None,
    scale_step: float | None = None,
    alpha: float = 0.5,
    beta: float = 0.5,
    gamma: float | None = None,
    black_ridges: bool = True,
    mode: str = "reflect",
    cval: float = 0,
) -> Any:
    """Frangi's vesselness from 0 to 1, the greatest over several scales."""
    return ops.frangi(
        _real(image),
        _scales(sigmas, scale_range, scale_step),
        alpha=alpha,
        beta=beta,
        gamma=gamma,
        black_ridges=black_ridges,
        mode=mode,
        cval=cval,
    )


@adapted
def hessian(
    image: Any,
    sigmas: Any = _SIGMAS,
    scale_range: Any = None,
    scale_step: float | None = None,
    alpha: float = 0.5,
    beta: float = 0.5,
    gamma: float | None = 15,
    black_ridges: bool = True,
    mode: str = "reflect",
    cval: float = 0,
) -> Any:
    """`frangi` with 1 in place of 0. Where that nearly underflows, rounding decides which it is."""
    image, sigmas = _real(image), _scales(sigmas, scale_range, scale_step)
    if gamma is not None:
        widths = [alpha, beta, gamma]
        return internal.hybrid_vesselness(image, sigmas, widths, black_ridges, mode, cval)
    ridges = frangi(image, sigmas, None, None, alpha, beta, None, black_ridges, mode, cval)
    return ops.where(ridges <= 0, 1, ridges)


@adapted
def sato(
    image: Any,
    sigmas: Any = _SIGMAS,
    black_ridges: bool = True,
    mode: str = "reflect",
    cval: float = 0,
) -> Any:
    """Sato's tubeness, the greatest over several scales."""
    return ops.sato(_without_offset(_real(image), mode), _scales(sigmas), black_ridges, mode, cval)


@adapted
def meijering(
    image: Any,
    sigmas: Any = _SIGMAS,
    alpha: float | None = None,
    black_ridges: bool = True,
    mode: str = "reflect",
    cval: float = 0,
) -> Any:
    """Meijering's neuriteness from 0 to 1, the greatest over several scales, in 1 to 3 axes."""
    image = _without_offset(as_float(image, preserve_range=True), mode)
    alpha = 1 / (image.ndim + 1) if alpha is None else alpha
    return internal.neuriteness(image, _scales(sigmas), alpha, black_ridges, mode, cval)
