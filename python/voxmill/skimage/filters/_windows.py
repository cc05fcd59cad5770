"""Windows that taper an image towards its edges."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, internal, on_device
from ..._errors import BadValueError


def _places(length: int) -> Any:
    """Each sample's distance from the middle."""
    return np.abs(np.arange(length) - (length - 1) / 2)


def _shares(length: int) -> Any:
    """The same, ending at 1."""
    return _places(length) * 2 / (length - 1)


def _cosines(length: int, weights: Any) -> Any:
    return np.asarray(np.cos(np.pi * np.outer(_shares(length), np.arange(len(weights)))) @ weights)


def _parzen(length: int) -> Any:
    x = _places(length) * 2 / length
    return np.where(_places(length) <= (length - 1) / 4, 1 - 6 * x**2 * (1 - x), 2 * (1 - x) ** 3)


def _bohman(length: int) -> Any:
    x = _shares(length)
    return np.asarray((1 - x) * np.cos(np.pi * x) + np.sin(np.pi * x) / np.pi)


def _tukey(length: int, alpha: float = 0.5) -> Any:
    if alpha <= 0:
        return np.ones(length)
    fall = np.maximum(1 + (_shares(length) - 1) / min(alpha, 1), 0)
    return np.asarray((1 + np.cos(np.pi * fall)) / 2)


def _exponential(length: int, center: None = None, tau: float = 1.0) -> Any:
    if center is not None:
        raise BadValueError("a symmetric exponential window must have None as its center")
    return np.asarray(np.exp(-_places(length) / tau))


def _chebyshev(length: int, attenuation: float) -> Any:
    """Dolph's window, whose spectrum is a Chebyshev polynomial."""
    degree, angles = length - 1, np.pi * np.arange(length) / length
    stretch = np.cosh(np.arccosh(10 ** (abs(attenuation) / 20)) / degree)
    spectrum = np.cos(degree * np.arccos(stretch * np.cos(angles) + 0j)).real
    values = np.fft.ifft(spectrum * np.exp(-1j * degree * angles)).real
    return np.asarray(values / values.max())


def _slepian(length: int, half_bandwidth: float) -> Any:
    """The first prolate spheroidal sequence, an eigenvector of Slepian's tridiagonal matrix."""
    if not 0 < half_bandwidth < length / 2:
        raise BadValueError(f"NW is {half_bandwidth}, and must lie between 0 and {length / 2}")
    steps = np.arange(1, length)
    diagonal = _places(length) ** 2 * np.cos(2 * np.pi * half_bandwidth / length)
    matrix = np.diag(diagonal) + np.diag(steps * (length - steps) / 2, -1)
    values = np.abs(np.linalg.eigh(matrix)[1][:, -1])
    peak = 1 if length % 2 else length**2 / (length**2 + half_bandwidth)
    return np.asarray(values / values.max() * peak)


def _taylor(length: int, nbar: int = 4, sll: float = 30, norm: bool = True) -> Any:
    level, terms = (np.arccosh(10 ** (sll / 20)) / np.pi) ** 2, np.arange(1, nbar)
    zeros = nbar**2 * (level + (terms - 0.5) ** 2) / (level + (nbar - 0.5) ** 2)
    weights = [
        (-1) ** (m + 1) * np.prod(1 - m**2 / zeros) / np.prod(1 - m**2 / terms[terms != m] ** 2)
        for m in terms
    ]
    values = 1 + np.cos(2 * np.pi * np.outer(_places(length), terms) / length) @ weights
    return np.asarray(values / (1 + sum(weights)) if norm else values)


# F. Harris, "On the use of windows for harmonic analysis", 1978, under SciPy's names.
_PROFILES: dict[str, Callable[..., Any]] = {
    "boxcar box ones rect rectangular": np.ones,
    "triang triangle tri": lambda n: 1 - _places(n) / ((n + 1) // 2),
    "bartlett bart brt": np.bartlett,
    "hann han": np.hanning,
    "hamming hamm ham": np.hamming,
    "blackman black blk": np.blackman,
    "kaiser ksr": np.kaiser,
    "blackmanharris blackharr bkh": partial(_cosines, weights=[0.35875, 0.48829, 0.14128, 0.01168]),
    "nuttall nutl nut": partial(_cosines, weights=[0.3635819, 0.4891775, 0.1365995, 0.0106411]),
    "flattop flat flt": partial(
        _cosines, weights=[0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368]
    ),
    "general_cosine": _cosines,
    "general_hamming": lambda n, alpha: _cosines(n, [alpha, 1 - alpha]),
    "barthann brthan bth": lambda n: _cosines(n, [0.62, 0.38]) - 0.24 * _shares(n),
    "cosine halfcosine": lambda n: np.cos(np.pi * _places(n) / n),
    "lanczos sinc": lambda n: np.sinc(_shares(n)),
    "gaussian gauss gss": lambda n, std: np.exp(-((_places(n) / std) ** 2) / 2),
    "general_gaussian general_gauss ggs": lambda n, p, sig: np.exp(
        -((_places(n) / sig) ** (2 * p)) / 2
    ),
    "parzen parz par": _parzen,
    "bohman bman bmn": _bohman,
    "tukey tuk": _tukey,
    "exponential poisson": _exponential,
    "chebwin cheb": _chebyshev,
    "dpss": _slepian,
    "taylor taylorwin": _taylor,
}


def _profile(kind: Any, length: int) -> Any:
    if not isinstance(kind, tuple):
        kind = (kind,) if isinstance(kind, str) else ("kaiser", kind)
    name = str(kind[0]).replace(" ", "_").removesuffix("_symmetric")
    make = next((it for names, it in _PROFILES.items() if name in names.split()), None)
    if make is None:
        known = ", ".join(names.split()[0] for names in _PROFILES)
        raise BadValueError(f"window_type is {kind[0]!r}, and must be one of {known}")
    try:
        return np.asarray(make(length, *kind[1:]), float) if length > 1 else np.ones(length)
    except TypeError:
        raise BadValueError(f"the window {name} does not take the parameters {kind[1:]}") from None


@adapted
def window(window_type: Any, shape: Any, warp_kwargs: Any = None) -> Any:
    """One of SciPy's 1D windows, turned about its middle to fill a shape.

    Of `warp_kwargs`, only `order` and `clip` count.
    """
    lengths = np.ravel(shape)
    if (lengths < 0).any() or np.abs(lengths - np.rint(lengths)).max() > 1e-3:
        raise BadValueError(f"shape is {shape}, and must hold whole numbers of at least 0")
    lengths, options = np.rint(lengths).astype(int).tolist(), warp_kwargs or {}
    if 0 in lengths:
        return np.zeros(lengths)
    values = _profile(window_type, max(lengths))
    profile, order = (
        on_device(values, float),
        1 if options.get("order") is None else options["order"],
    )
    places = internal.radial_places(profile, lengths).reshape(1, -1)
    turned = ops.map_coordinates(profile, places, order=order, mode="grid-constant").reshape(
        lengths
    )
    if order > 1 and options.get("clip", True):
        return ops.clip(turned, min(values.min(), 0), values.max())
    return turned
