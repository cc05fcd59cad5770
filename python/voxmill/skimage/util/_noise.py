"""Random noise."""

import secrets
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, float_type, internal, on_device
from ..._errors import BadValueError
from ..._native import Array
from ._types import has_negatives

_NORMAL = {"mean": 0.0, "var": 0.01}
_DEFAULTS: dict[str, dict[str, float]] = {
    "gaussian": _NORMAL,
    "speckle": _NORMAL,
    "localvar": {"local_vars": 0.01},
    "poisson": {},
    "salt": {"amount": 0.05},
    "pepper": {"amount": 0.05},
    "s&p": {"amount": 0.05, "salt_vs_pepper": 0.5},
}


@adapted
def random_noise(
    image: Any, mode: str = "gaussian", rng: Any = None, clip: bool = True, **kwargs: Any
) -> Any:
    """The image as floats, with gaussian, speckle, localvar, poisson, salt, pepper or s&p noise.

    With an `rng`, and for Poisson noise, NumPy draws the numbers on the host. Otherwise the device
    draws them, which is much faster.
    """
    mode = mode.lower()
    if mode not in _DEFAULTS:
        raise KeyError(f"mode is {mode!r}, and must be one of {', '.join(_DEFAULTS)}")
    for name in kwargs.keys() - _DEFAULTS[mode].keys():
        raise BadValueError(f"{mode} noise takes {list(_DEFAULTS[mode])}, and not {name}")
    given, image = _DEFAULTS[mode] | kwargs, on_device(image)
    generator = None if rng is None else np.random.default_rng(rng)
    seeds = (secrets.randbits(63), secrets.randbits(63))
    is_additive = mode in ("gaussian", "speckle", "localvar")
    lowest = -1.0 if (clip or not is_additive) and has_negatives(image) else 0.0

    if mode == "poisson":
        noisy = _poisson(as_float(image), np.random.default_rng(generator), lowest < 0)
        return ops.clip(noisy, lowest, 1.0) if clip else noisy
    if is_additive:
        moments = (float(given.get("mean", 0)), _variance(given, image))
        draws = generator and on_device(generator.standard_normal(image.shape), np.float64)
        rest = (mode == "speckle", lowest if clip else None)
        return internal.with_gaussian_noise(image, draws, seeds, *moments, *rest)
    shares = (given["amount"], given.get("salt_vs_pepper", float(mode == "salt")))
    pair = generator and on_device(generator.random((2, *image.shape)), np.float64)
    return internal.with_salt_and_pepper(
        image, pair, seeds, shares, lowest, bool(clip), float_type(image)
    )


def _variance(given: dict[str, Any], image: Array) -> float | Array:
    if "var" in given:
        if given["var"] < 0:
            raise BadValueError(f"var is {given['var']}, and must not be negative")
        return float(given["var"])
    variances = on_device(given["local_vars"], np.float64)
    if variances.shape not in ((), image.shape) or variances.min() <= 0:
        raise BadValueError(f"local_vars must be positive, and have the shape {image.shape}")
    return variances


def _poisson(image: Array, generator: np.random.Generator, is_signed: bool) -> Array:
    """The brightest pixel counts as many photons as the image has values, to a power of 2."""
    photons = np.float64(2 ** (max(ops.unique(image).size, 1) - 1).bit_length())
    span = image.dtype.type(image.max()) + 1 if is_signed else 1
    rates = ((image + 1) / span if is_signed else image).numpy() * photons
    noisy = on_device(generator.poisson(rates), np.float64) / float(photons)
    return noisy * float(span) - 1 if is_signed else noisy
