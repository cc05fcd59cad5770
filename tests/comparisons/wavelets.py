"""Denoising and focus fusion, from the package dtcwt's transforms in float64."""

import numpy as np
from scipy import ndimage, stats

import old_dtcwt
from support import blobs, noise

from . import Comparison, close

dtcwt = old_dtcwt.load()


def made_even(image):
    return np.pad(image, [(0, length % 2) for length in image.shape], "edge")


def noise_of(image):
    """From the highpass filter itself, along every axis."""
    weights, fine = dtcwt.coeffs.biort("near_sym_a")[2].ravel(), made_even(image)
    for axis in range(image.ndim):
        fine = ndimage.correlate1d(fine, weights / np.linalg.norm(weights), axis)
    sizes = np.abs(fine[(slice(None, None, 2),) * image.ndim])
    sizes = sizes[sizes > 1e-7 * np.ptp(image)]
    return np.median(sizes) / stats.norm.ppf(0.75) if sizes.size else 0


def denoised(image, sigma=None, nlevels=5, channel_axis=None):
    if channel_axis is not None:
        channels = np.moveaxis(image, channel_axis, 0)
        return np.stack([denoised(it, sigma, nlevels) for it in channels], channel_axis)
    values = image.squeeze().astype(float)
    if not values.size or not np.ptp(values):
        return image
    ndim, middle = values.ndim, (values.min() + values.max()) / 2
    transform = getattr(dtcwt, f"Transform{ndim}d")()
    pyramid = transform.forward(made_even(values - middle), nlevels)
    noise = 2 * (noise_of(values) if sigma is None else sigma) ** 2 / 2**ndim + 1e-200
    for bands in pyramid.highpasses:
        energy = ndimage.uniform_filter(abs(bands) ** 2, (25, 5, 3)[ndim - 1], axes=range(ndim))
        signal = np.maximum(energy - 1.4 * noise, 0)
        bands *= signal / (signal + noise)
    return transform.inverse(pyramid)[tuple(map(slice, values.shape))].reshape(image.shape) + middle


def fused(stack, axis=0, nlevels=6, channel_axis=None):
    if channel_axis is None:
        return fused(stack[..., None], axis % 3, nlevels, 3)[..., 0]
    planes = np.moveaxis(stack, (axis, channel_axis), (0, 1)).astype(float)
    middle, half = (planes.min() + planes.max()) / 2, np.ptp(planes) / 2 or 1
    transform = dtcwt.Transform2d()
    pyramids = [[transform.forward((it - middle) / half, nlevels) for it in one] for one in planes]
    levels = []
    for level in range(nlevels):
        bands = np.array([[it.highpasses[level] for it in one] for one in pyramids])
        energy = (abs(bands) ** 2).sum(axis=(1, 4), keepdims=True) + 1e-20
        weights = ndimage.uniform_filter(energy, 3, axes=(2, 3)) ** 8
        weights /= weights.sum(axis=0)
        levels.append((bands * weights).sum(axis=0))
    lowpass = np.mean([[it.lowpass for it in one] for one in pyramids], axis=0)
    images = [
        transform.inverse(dtcwt.Pyramid(low, rest))
        for low, *rest in zip(lowpass, *levels, strict=True)
    ]
    result = np.array(images)[:, : planes.shape[2], : planes.shape[3]] * half + middle
    axis, channel_axis = axis % 4, channel_axis % 4
    return np.moveaxis(result, 0, channel_axis - (channel_axis > axis))


def scene(shape, dtype, seed):
    if dtype in ("float32", "float64"):
        return blobs(shape, seed=seed).astype(dtype)
    return noise(shape, dtype, seed)


COMPARISONS = [
    Comparison(
        "denoise_dtcwt",
        denoised,
        [
            {},
            {"sigma": 30, "nlevels": 2},
            {"sigma": 0},
            lambda image: {"channel_axis": -2} if image.ndim > 1 else None,
        ],
        close,
        scene,
        non_finite=ValueError,
    ),
    Comparison(
        "fuse_focus",
        fused,
        [{}, {"axis": -2, "nlevels": 2}],
        close,
        scene,
        ndims=(3,),
        shapes=((4, 19, 37),),
        non_finite=ValueError,
        empty=ValueError,
    ),
    Comparison(
        "fuse_focus",
        fused,
        [{"channel_axis": -1}, {"axis": 2, "channel_axis": 0, "nlevels": 1}],
        close,
        scene,
        lambda image: (np.stack([image, np.flip(image)], -1),),
        dtypes=["float32"],
        ndims=(3,),
        shapes=((3, 10, 13),),
        non_finite=ValueError,
        empty=ValueError,
    ),
]
