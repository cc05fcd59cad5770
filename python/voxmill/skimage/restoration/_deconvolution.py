"""Undoing a known blur."""

from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, fetched, internal, on_device
from ..._creation import zeros, zeros_like
from ..._formulas import fuse
from ..._native import Array, asarray


@adapted
def richardson_lucy(
    image: Any, psf: Any, num_iter: int = 50, clip: bool = True, filter_epsilon: float | None = None
) -> Any:
    """Richardson and Lucy's deconvolution, with zeros past the edges."""
    image, psf = as_float(image, preserve_range=True), on_device(psf)
    if image.size and not (image.min() >= 0 and psf.min() >= 0):
        least = filter_epsilon or -np.inf
        return _clipped(internal.signed_richardson_lucy(image, psf, num_iter, least), clip)
    return ops.richardson_lucy(image, psf, num_iter, clip, filter_epsilon, mode="constant")


def _clipped(image: Array, clip: bool) -> Array:
    """Within -1 and 1. A complex image goes by its real part."""
    limited = fuse(lambda it: ops.where(abs(it.real) > 1, ops.sign(it.real), it))
    return asarray(limited(image)) if clip else image


@adapted
def wiener(
    image: Any, psf: Any, balance: float, reg: Any = None, is_real: bool = True, clip: bool = True
) -> Any:
    """Wiener's deconvolution of an image that repeats past its edges."""
    image, reg = as_float(image, preserve_range=True), None if reg is None else on_device(reg)
    return _clipped(ops.wiener(image, on_device(psf), balance, reg, is_real, mode="wrap"), clip)


def _transfer(given: Any, image: Array, is_real: bool) -> Array:
    """A kernel's spectrum about its centre, unless it is a spectrum already."""
    kernel = on_device(given)
    if kernel.dtype.kind == "c":
        return kernel.astype(np.result_type(image.dtype, np.complex64))
    widths = [(0, whole - own) for whole, own in zip(image.shape, kernel.shape, strict=True)]
    shifts, axes = [-(it // 2) for it in kernel.shape], list(range(image.ndim))
    centred = ops.roll(ops.pad(kernel.astype(image.dtype), widths), shifts, axes)
    return ops.rfftn(centred) if is_real else ops.fftn(centred)


def _laplacian(ndim: int) -> Any:
    kernel = -ops.generate_binary_structure(ndim, 1).numpy().astype(float)
    kernel[(1,) * ndim] = 2 * ndim
    return kernel


@adapted
def unsupervised_wiener(
    image: Any,
    psf: Any,
    reg: Any = None,
    user_params: dict[str, Any] | None = None,
    is_real: bool = True,
    clip: bool = True,
    *,
    rng: Any = None,
) -> Any:
    """Wiener's deconvolution with a balance that is estimated, and the chains of its estimates."""
    limits: dict[str, Any] = {
        "threshold": 1e-4,
        "max_num_iter": 200,
        "min_num_iter": 30,
        "burnin": 15,
    }
    limits |= user_params or {}
    pixels, generator = as_float(image, preserve_range=True), np.random.default_rng(rng)
    there, back = (ops.rfftn, ops.irfftn) if is_real else (ops.fftn, ops.ifftn)
    filters = psf, _laplacian(pixels.ndim) if reg is None else reg
    spectra = [
        there(pixels, axes=(-2, -1), norm="ortho"),
        *(_transfer(it, pixels, is_real) for it in filters),
    ]
    total, shape = zeros_like(spectra[0]), (2, *spectra[0].shape)
    chains: dict[str, list[float]] = {"noise": [1], "prior": [1]}

    def noise() -> Array:
        if rng is not None:
            return on_device(generator.standard_normal(shape), pixels.dtype)
        from ..util import random_noise

        drawn: Array = random_noise(zeros(shape, pixels.dtype), var=1, clip=False)
        return drawn.astype(pixels.dtype, copy=False)

    count = 0
    for done in range(limits["max_num_iter"]):
        precisions = chains["noise"][-1], chains["prior"][-1]
        draw, more, sums = internal.gibbs_draw([*spectra, total, *noise()], precisions, count)
        if watch := limits.get("callback"):
            watch(draw if isinstance(image, Array) else fetched(draw))
        misfit, roughness, change, size = sums.numpy()
        chains["noise"].append(generator.gamma(pixels.size / 2, 2 / misfit))
        chains["prior"].append(generator.gamma((pixels.size - 1) / 2, 2 / roughness))
        if done > limits["burnin"]:
            total, count = more, count + 1
        if (
            count > 1
            and done > limits["min_num_iter"]
            and change / size / count < limits["threshold"]
        ):
            break
    mean = back(total / max(count, 1), pixels.shape[-2:], (-2, -1), "ortho")
    return _clipped(mean, clip), chains
