"""Fourier transforms, and convolution and deconvolution by them.

A spectrum has the half of the frequencies along x, each as its real and its imaginary part.
"""

import itertools
from collections.abc import Sequence
from typing import Any

from .. import _operations as ops
from ._declaring import Image, Operation, for_image, operation
from ._elements import FLOAT, rust

__all__ = ["convolve", "deconvolve", "fft", "ifft", "smooth_shape"]

_OWN: dict[str, Operation] = {}


@operation(FLOAT, "fft", into=_OWN)
def _fft(input_image: Image) -> Any:
    """The spectrum of an image."""
    spectrum = ops.rfftn(input_image)
    return ops.stack([spectrum.real, spectrum.imag], -1).reshape(*spectrum.shape[:-1], -1)


@operation(FLOAT, "ifft", into=_OWN)
def _ifft(input_image: Image, output_image: Image) -> Any:
    """The image of a spectrum. Only the output can tell whether its width is odd."""
    spectrum = input_image[..., ::2] + input_image[..., 1::2] * 1j
    return ops.irfftn(spectrum, output_image.shape, range(output_image.ndim))


@operation(FLOAT, "convolve", into=_OWN)
def _convolve(input_image: Image, kernel: Image, correlate: bool = False) -> Any:
    """The convolution or correlation with a kernel, which wraps round at the `smooth_shape`."""
    return rust.convolved(input_image, *_with_shape(kernel, input_image), correlate)


@operation(FLOAT, "deconvolve", into=_OWN)
def _deconvolve(
    input_image: Image,
    psf: Image,
    normalization: Image | None = None,
    iteration: int = 100,
    regularization: float = 0.0,
) -> Any:
    """Richardson and Lucy's deconvolution, with total variation for a regularization above 0."""
    return rust.deconvolved(
        input_image, *_with_shape(psf, input_image), normalization, iteration, regularization
    )


def _with_shape(kernel: Image, image: Image) -> tuple[Image, list[int]]:
    kernel = for_image(kernel, image)
    return kernel, smooth_shape([max(it) for it in zip(kernel.shape, image.shape, strict=False)])


def smooth_shape(shape: Sequence[int]) -> list[int]:
    """The next lengths that have no prime factor above 7."""
    return [
        next(it for it in itertools.count(max(int(length), 1)) if 210**64 % it == 0)
        for length in shape
    ]


fft, ifft, convolve, deconvolve = _OWN.values()
for _function in _OWN.values():
    _function.__module__ = __name__
