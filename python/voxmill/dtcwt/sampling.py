"""Interpolating images and highpasses, by the `method` nearest, bilinear or lanczos (the default).

Whole coordinates are the pixels' centres, and edges are mirrored with the end sample repeated.
Results are floats, of 32 bits if the input's are.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._adapting import internal
from .._errors import BadValueError
from ._arguments import as_bands, as_channels, count, delivered, sampling_method, to_device

__all__ = [
    "rescale",
    "rescale_highpass",
    "sample",
    "sample_highpass",
    "upsample",
    "upsample_highpass",
]

# How far each band's phase turns from one sample to the next.
DTHETA_DX_2D = np.array([-1, -3, -3, -3, -3, -1]) * np.pi / 2.15
DTHETA_DY_2D = np.array([-3, -3, -1, 1, 3, 3]) * np.pi / 2.15


def sample(im: ArrayLike, xs: ArrayLike, ys: ArrayLike, method: str | None = None) -> Any:
    """The image at the points with these x and y. Any axes after the second are channels."""
    (image, x, y), is_host = to_device([im, xs, ys])
    result = internal.wavelet_samples(as_channels(image), x, y, sampling_method(method), None)
    return delivered(result.reshape(x.shape + image.shape[2:]), is_host)


def sample_highpass(
    im: ArrayLike, xs: ArrayLike, ys: ArrayLike, method: str | None = None, sbs: Any = None
) -> Any:
    """The same for the bands `sbs` of a highpass, whose waves are taken out and put back."""
    (image, x, y), is_host = to_device([im, xs, ys])
    image, bands = as_bands(image, sbs)
    return delivered(internal.wavelet_samples(image, x, y, sampling_method(method), bands), is_host)


def _rescaled(im: ArrayLike, shape: Any, method: str, is_highpass: bool, sbs: Any = None) -> Any:
    """Without a shape, the image is doubled."""
    (image,), is_host = to_device([im])
    image, bands = as_bands(image, sbs) if is_highpass else (image, None)
    channels = as_channels(image)
    if shape is None:
        shape = [2 * it for it in channels.shape]
        method = "long lanczos" if method == "lanczos" else method
    elif len(shape) < 2:
        raise BadValueError(f"shape is {shape}, and must hold rows and columns")
    shape = tuple(count("shape", it) for it in shape[:2])
    result = internal.wavelet_rescaled(channels, shape, method, bands)
    return delivered(result.reshape(shape + image.shape[2:]), is_host)


def rescale(im: ArrayLike, shape: Any, method: str | None = None) -> Any:
    """An image of these rows and columns that covers the same area."""
    return _rescaled(im, shape, sampling_method(method), False)


def rescale_highpass(im: ArrayLike, shape: Any, method: str | None = None, sbs: Any = None) -> Any:
    """The same for the bands `sbs` of a highpass."""
    return _rescaled(im, shape, sampling_method(method), True, sbs)


def upsample(image: ArrayLike, method: str | None = None) -> Any:
    """The image with twice as many rows and columns."""
    return _rescaled(image, None, sampling_method(method), False)


def upsample_highpass(im: ArrayLike, method: str | None = None) -> Any:
    """A highpass with twice as many rows and columns."""
    return _rescaled(im, None, sampling_method(method), True)
