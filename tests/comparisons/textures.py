"""Corners, textures, template matching and Butterworth's filter."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage as ndi
from skimage import feature, filters

import voxmill as vm
from support import assert_close, noise

from . import Comparison, close, in_float64

NARROW = ["float32", "float64", "uint8", "int16", "bool"]


def tensor(image, sigma=1):
    y, x = (ndi.sobel(image, axis, mode="constant") for axis in (0, 1))
    return [ndi.gaussian_filter(it, sigma, mode="constant") for it in (y * y, y * x, x * x)]


def harris(image, method="k", k=0.05, eps=1e-6, **options):
    yy, yx, xx = tensor(image, **options)
    determinant, trace = yy * xx - yx**2, yy + xx
    if method == "k":
        return Scaled(determinant - k * trace**2, trace**2)
    return Scaled(2 * determinant / (trace + eps), trace)


def shi_tomasi(image, **options):
    yy, yx, xx = tensor(image, **options)
    return Scaled((yy + xx - np.sqrt((yy - xx) ** 2 + 4 * yx**2)) / 2, yy + xx)


class Scaled:
    """A result, and an image in its units whose largest value sets the tolerance."""

    def __init__(self, values, scale):
        self.values, self.scale = values, scale


def close_to_scale(actual, expected, image):
    """Which of NaN and the infinities a window with one of them gives is left open."""
    assert actual.dtype == (np.float64 if image.dtype == np.float64 else np.float32)
    found, wanted = (
        np.where(np.isfinite(it), it, np.nan) for it in (actual.numpy(), expected.values)
    )
    assert_close(vm.asarray(found, device="cpu"), wanted, expected.scale)


def butterworth(image, **options):
    return filters.butterworth(image, **options) if image.size else image


def spoilt(actual, expected, image):
    if np.isfinite(image).all():
        close(actual, expected, image)
    else:
        assert not np.isfinite(actual.numpy()).any()


def template_for(image):
    shape = [
        max(min(length, most), 1)
        for length, most in zip(image.shape[::-1], (6, 5, 2), strict=False)
    ]
    return noise(tuple(shape[::-1]), "float32", 7)


def coefficients(image, template, pad_input=False, **options):
    if pad_input:
        image = np.pad(image, [(n // 2, (n - 1) // 2) for n in template.shape], **options)
    windows = sliding_window_view(image, template.shape)
    windows = windows.reshape(*windows.shape[: image.ndim], -1)
    windows, template = (
        it - it.mean(-1, keepdims=True) for it in (windows, template.ravel().astype(float))
    )
    norms = np.linalg.norm(windows, axis=-1) * np.linalg.norm(template)
    return Scaled(np.where(norms == 0, 0, windows @ template / norms), np.ones(1))


def levels_of(shape, dtype, seed):
    return np.random.default_rng(seed).integers(0, 16, shape).astype(dtype)


def cooccurrences(image, distances, angles, levels=256, **options):
    if not image.size:
        return np.zeros((levels, levels, len(distances), len(angles)), np.uint32)
    counts = feature.graycomatrix(image, distances, angles, levels, **options)
    return counts.astype(np.float32) if options.get("normed") else counts


def circle(image, P, R):
    """Each point's value less the centre's."""
    angles = 2 * np.pi * np.arange(P) / P
    offsets = np.round(R * np.array([-np.sin(angles), np.cos(angles)]), 5)
    padded = np.pad(image, 9)

    def at(y, x):
        return np.roll(padded, (-int(y), -int(x)), (0, 1))[9:-9, 9:-9] - image

    def taps(offset):
        share = offset % 1
        return [(offset // 1, 1 - share), (offset // 1 + 1, share)] if share else [(offset, 1)]

    return np.array(
        [sum(a * b * at(r, c) for r, a in taps(y) for c, b in taps(x)) for y, x in offsets.T]
    )


def patterns(image, P, R, method="default"):
    if not image.size:
        return image.astype(np.uint32)
    if method != "default":
        return feature.local_binary_pattern(image, P, R, method).astype(np.uint32)
    word = np.uint32 if P <= 32 else np.uint64
    return sum((it >= 0).astype(word) << word(at) for at, it in enumerate(circle(image, P, R)))


def variances(image, P, R, method):
    values = circle(image, P, R)
    return Scaled(values.var(0), values**2)


def distinct(shape, dtype, seed):
    """No two pixels are equal, and none is 0, so no rounding decides a tie."""
    return (np.random.default_rng(seed).random(shape) + 1).astype(dtype)


COMPARISONS = [
    Comparison(
        "corner_harris",
        in_float64(harris),
        [{}, {"k": 0.2, "sigma": (1, 2)}, {"method": "eps", "eps": 3}],
        close_to_scale,
        dtypes=NARROW,
        ndims=[2],
    ),
    Comparison(
        "corner_shi_tomasi",
        in_float64(shi_tomasi),
        [{}, {"sigma": 2}],
        close_to_scale,
        dtypes=NARROW,
        ndims=[2],
    ),
    Comparison(
        "butterworth",
        in_float64(butterworth),
        [
            {"cutoff_frequency_ratio": 0.1},
            {"high_pass": False, "order": 1.5, "squared_butterworth": False, "npad": 3},
            lambda image: {"channel_axis": 0, "npad": 2} if image.ndim > 1 else None,
        ],
        spoilt,
    ),
    Comparison(
        "match_template",
        in_float64(coefficients),
        [{}, {"pad_input": True, "constant_values": 3}, {"pad_input": True, "mode": "wrap"}],
        close_to_scale,
        arguments=lambda image: (image, template_for(image)),
        dtypes=["float32", "float64", "uint8", "bool"],
        empty=ValueError,
    ),
    Comparison(
        "graycomatrix",
        cooccurrences,
        [
            {"distances": [1, 2.6], "angles": [0, 1, 2, 4]},
            {
                "distances": [40],
                "angles": [0, 1.5],
                "levels": 17,
                "symmetric": True,
                "normed": True,
            },
        ],
        image=levels_of,
        dtypes=["uint8"],
        ndims=[2],
    ),
    Comparison(
        "local_binary_pattern",
        in_float64(patterns),
        [
            {"P": 4, "R": 2},
            {"P": 40, "R": 3},
            *({"P": 8, "R": 1.5, "method": it} for it in ("ror", "uniform", "nri_uniform")),
        ],
        image=distinct,
        dtypes=NARROW,
        ndims=[2],
    ),
    Comparison(
        "local_binary_pattern",
        in_float64(variances),
        [{"P": 12, "R": 2, "method": "var"}],
        close_to_scale,
        dtypes=NARROW,
        ndims=[2],
        empty=lambda image, **_: Scaled(image, image),
    ),
]
