"""The transforms as functions with the names of Kingsbury's MATLAB toolbox.

A forward one gives the lowpass and the highpasses, and with `include_scale` the scales too.
"""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from ._pyramid import Pyramid
from ._transforms import Filters, Transform1d, Transform2d, Transform3d
from .defaults import DEFAULT_BIORT, DEFAULT_QSHIFT

__all__ = [
    "dtwaveifm",
    "dtwaveifm2",
    "dtwaveifm2b",
    "dtwaveifm3",
    "dtwavexfm",
    "dtwavexfm2",
    "dtwavexfm2b",
    "dtwavexfm3",
]


def _parts(pyramid: Pyramid) -> tuple[Any, ...]:
    parts = pyramid.lowpass, pyramid.highpasses
    return parts if pyramid.scales is None else (*parts, pyramid.scales)


def dtwavexfm(
    X: ArrayLike,
    nlevels: int = 3,
    biort: Filters = DEFAULT_BIORT,
    qshift: Filters = DEFAULT_QSHIFT,
    include_scale: bool = False,
) -> tuple[Any, ...]:
    """`Transform1d.forward`."""
    return _parts(Transform1d(biort, qshift).forward(X, nlevels, include_scale))


def dtwaveifm(
    Yl: ArrayLike,
    Yh: Iterable[Any],
    biort: Filters = DEFAULT_BIORT,
    qshift: Filters = DEFAULT_QSHIFT,
    gain_mask: ArrayLike | None = None,
) -> Any:
    """`Transform1d.inverse`."""
    return Transform1d(biort, qshift).inverse(Pyramid(Yl, Yh), gain_mask)


def dtwavexfm2(
    X: ArrayLike,
    nlevels: int = 3,
    biort: Filters = DEFAULT_BIORT,
    qshift: Filters = DEFAULT_QSHIFT,
    include_scale: bool = False,
) -> tuple[Any, ...]:
    """`Transform2d.forward`."""
    return _parts(Transform2d(biort, qshift).forward(X, nlevels, include_scale))


def dtwaveifm2(
    Yl: ArrayLike,
    Yh: Iterable[Any],
    biort: Filters = DEFAULT_BIORT,
    qshift: Filters = DEFAULT_QSHIFT,
    gain_mask: ArrayLike | None = None,
) -> Any:
    """`Transform2d.inverse`."""
    return Transform2d(biort, qshift).inverse(Pyramid(Yl, Yh), gain_mask)


# The filters decide whether the diagonal bands get a bandpass.
dtwavexfm2b = dtwavexfm2
dtwaveifm2b = dtwaveifm2


def dtwavexfm3(
    X: ArrayLike,
    nlevels: int = 3,
    biort: Filters = DEFAULT_BIORT,
    qshift: Filters = DEFAULT_QSHIFT,
    include_scale: bool = False,
    ext_mode: int = 4,
    discard_level_1: bool = False,
) -> tuple[Any, ...]:
    """`Transform3d.forward`."""
    transform = Transform3d(biort, qshift, ext_mode)
    return _parts(transform.forward(X, nlevels, include_scale, discard_level_1))


def dtwaveifm3(
    Yl: ArrayLike,
    Yh: Iterable[Any],
    biort: Filters = DEFAULT_BIORT,
    qshift: Filters = DEFAULT_QSHIFT,
    ext_mode: int = 4,
) -> Any:
    """`Transform3d.inverse`."""
    return Transform3d(biort, qshift, ext_mode).inverse(Pyramid(Yl, Yh))
