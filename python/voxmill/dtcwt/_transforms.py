"""The transforms in 1D, 2D and 3D."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from .._errors import BadTypeError, BadValueError
from .._native import WaveletTransform
from . import coeffs
from ._arguments import count, delivered, numbers, to_device, weights
from ._pyramid import Pyramid
from .defaults import DEFAULT_BIORT, DEFAULT_QSHIFT

Filters = str | Sequence[ArrayLike]


def _columns(name: str, given: Filters, named: Callable[[str], Any]) -> Any:
    if isinstance(given, str):
        return named(given)
    if not hasattr(given, "__iter__"):
        raise BadTypeError(f"{name} is {given!r}, and must be a name or a tuple of filters")
    return tuple(given)


def _weights(name: str, columns: Sequence[ArrayLike]) -> list[list[float]]:
    return [weights(f"{name}[{at}]", column) for at, column in enumerate(columns)]


class _Transform:
    _ndim: ClassVar[int]
    ext_mode = 4

    def __init__(self, biort: Filters = DEFAULT_BIORT, qshift: Filters = DEFAULT_QSHIFT) -> None:
        self.biort = _columns("biort", biort, coeffs.biort)
        self.qshift = _columns("qshift", qshift, coeffs.qshift)
        self._native()

    def _native(self) -> WaveletTransform:
        """Made for each call, since scripts may replace the attributes."""
        biort = _weights("biort", _columns("biort", self.biort, coeffs.biort))
        qshift = _weights("qshift", _columns("qshift", self.qshift, coeffs.qshift))
        return WaveletTransform(self._ndim, biort, qshift, count("ext_mode", self.ext_mode))

    def _as_matrix(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """A vector is a column in 1D, and a row in 2D."""
        if len(shape) != 1 or self._ndim == 3:
            return shape
        return (*shape, 1) if self._ndim == 1 else (1, *shape)

    def _forward(self, X: Any, nlevels: int, include_scale: bool, discard: bool) -> Pyramid:
        if X is None:
            raise BadTypeError("forward: X is None, and must be an array")
        (x,), is_host = to_device([X])
        options = count("forward: nlevels", nlevels), bool(include_scale), bool(discard)
        matrix = x.reshape(self._as_matrix(x.shape))
        lowpass, bands, lows = self._native().forward(matrix, *options)
        highpasses = [delivered(it, is_host) for it in bands]
        scales = [delivered(it, is_host) for it in lows]
        return Pyramid(
            delivered(lowpass, is_host),
            highpasses,
            scales if include_scale else None,
            shape=x.shape,
        )

    def _inverse(self, pyramid: Pyramid, gain_mask: ArrayLike | None) -> Any:
        if getattr(pyramid, "lowpass", None) is None or not hasattr(pyramid, "highpasses"):
            raise BadTypeError("inverse: pyramid must have a lowpass and highpasses")
        arrays, is_host = to_device([pyramid.lowpass, *pyramid.highpasses])
        if self._ndim == 1:
            arrays = [it if it is None else it.reshape(self._as_matrix(it.shape)) for it in arrays]
        (lowpass, *highpasses), shape = arrays, getattr(pyramid, "shape", None)
        if shape is not None:
            shape = tuple(count("inverse: a length of shape", it) for it in shape)
        gains = None if gain_mask is None else self._gains(gain_mask, len(highpasses))
        result = self._native().inverse(
            lowpass, highpasses, shape and self._as_matrix(shape), gains
        )
        is_vector = len(shape) == 1 if shape else self._ndim == 1
        if is_vector and result.size == max(result.shape):
            result = result.ravel()
        return delivered(result, is_host)

    def _gains(self, gain_mask: ArrayLike, levels: int) -> list[float]:
        """Entries for further levels are not looked at."""
        gains = numbers("inverse: gain_mask", gain_mask)
        wanted = (6, levels) if self._ndim == 2 else (levels,)
        if gains.ndim == 0 or gains[..., :levels].shape != wanted:
            raise BadValueError(
                f"inverse: gain_mask has shape {gains.shape}, and must have shape {wanted}"
            )
        return list(gains[..., :levels].ravel().tolist())


class _WithGains(_Transform):
    def forward(self, X: ArrayLike, nlevels: int = 3, include_scale: bool = False) -> Pyramid:
        """The pyramid of `nlevels` levels. With `include_scale` it has each level's lowpass too."""
        return self._forward(X, nlevels, include_scale, False)

    def inverse(self, pyramid: Pyramid, gain_mask: ArrayLike | None = None) -> Any:
        """The array that has these coefficients, each band multiplied by its entry in `gain_mask`.

        That has the shape (levels,) in 1D, and (6, levels) in 2D.
        """
        return self._inverse(pyramid, gain_mask)


class Transform1d(_WithGains):
    """The transform of a signal of even length, or of each column of a matrix.

    `biort` has the first level's filters and `qshift` the later ones', as a name or a tuple like
    those of `coeffs`. The coefficients are columns.
    """

    _ndim = 1


class Transform2d(_WithGains):
    """The transform of an image of any size.

    `biort` has the first level's filters and `qshift` the later ones', as a name or a tuple like
    those of `coeffs`. The bands at 15, 45, 75, 105, 135 and 165 degrees lie along a last axis.
    """

    _ndim = 2


class Transform3d(_Transform):
    """The transform of a volume, with 28 bands along a last axis.

    The filters are as for `Transform2d`. Later levels extend each axis to a multiple of `ext_mode`,
    which is 4 or 8, and the volume's lengths must be multiples of half of that.
    """

    _ndim = 3

    def __init__(
        self, biort: Filters = DEFAULT_BIORT, qshift: Filters = DEFAULT_QSHIFT, ext_mode: int = 4
    ) -> None:
        self.ext_mode = ext_mode
        super().__init__(biort, qshift)

    def forward(
        self,
        X: ArrayLike,
        nlevels: int = 3,
        include_scale: bool = False,
        discard_level_1: bool = False,
    ) -> Pyramid:
        """The pyramid of `nlevels` levels. With `include_scale` it has each level's lowpass too.

        With `discard_level_1` the first highpass, which is 7 times the volume's size, is None.
        """
        return self._forward(X, nlevels, include_scale, discard_level_1)

    def inverse(self, pyramid: Pyramid) -> Any:
        """The volume that has these coefficients."""
        return self._inverse(pyramid, None)
