"""Colour spaces and stains, and histograms that are equalised or matched."""

import numpy as np
from skimage import color, exposure, util

from support import noise

from . import Comparison, close

FLOATS_AND_BYTES = ["float32", "uint8", "uint16", "float64"]


def shares(shape, dtype, seed):
    """From black to white."""
    values = np.random.default_rng(seed).random(shape)
    return (values * util.dtype_limits(np.zeros(0, dtype))[1]).astype(dtype)


def as_color(image):
    """Channels first, as in a microscope's file, or for a plane last."""
    if image.ndim == 3 and len(image) >= 3 and len(image) % 4 == 0:
        return image[: len(image) // 4 * 3].reshape(3, -1, *image.shape[1:])
    channels = [image, np.roll(image, 1), np.flip(image)]
    return np.stack(channels, axis=-1 if image.ndim == 2 else 0)


def of_color(oracle, is_scaled=True):
    def apply(image, *others, channel_axis=None, max_value=None, **options):
        axis = (-1 if image.shape[-1] == 3 else 0) if channel_axis is None else channel_axis
        is_whole = is_scaled and image.dtype.kind != "f"
        white = max_value or (np.iinfo(image.dtype).max if is_whole else 1)
        return oracle(image.astype(float) / white, *others, **options, channel_axis=axis)

    return apply


def convert_colorspace(image, fromspace, tospace, channel_axis):
    name = f"{fromspace}2{tospace}".lower()
    return getattr(color, name)(image, channel_axis=channel_axis)


def with_stains(function, form):
    def apply(image, conv_matrix="hed", stain=None, **options):
        is_name = isinstance(conv_matrix, str)
        matrix = getattr(color, form.format(conv_matrix)) if is_name else np.array(conv_matrix)
        result = function(image, matrix, **options)
        return result if stain is None else result.take(stain, options["channel_axis"])

    return apply


def on_its_own_scale(actual, expected, image):
    close(actual, expected, np.zeros(1, image.dtype))


def without_nan(oracle):
    def apply(image, *others):
        result, known = np.full(image.shape, np.nan), ~np.isnan(image)
        result[known] = oracle(image[known], *others)
        return result

    return apply


def equalize_hist(image, nbins=256, mask=None):
    """Integers by their definition, since scikit-image cannot count a wide range of them."""
    counted = image if mask is None else image[mask]
    if image.dtype.kind == "f":
        finite = np.isfinite(image) & (True if mask is None else mask)
        return exposure.equalize_hist(image.astype(float), nbins, finite)
    raised = np.maximum(image, counted.min())
    return np.searchsorted(np.sort(counted, axis=None), raised, "right") / counted.size


def match_histograms(image, reference, **options):
    places = np.unique(image, return_inverse=True)[1].reshape(image.shape)
    return exposure.match_histograms(places.astype(float), reference.astype(float), **options)


def a_reference(image):
    return noise((*[n // 2 + 1 for n in image.shape[:-1]], image.shape[-1] or 1), "uint16", 5)


def of_nothing(image, *others, **options):
    return image


def pixelwise(name, oracle, options, **more):
    return Comparison(
        name, oracle, options, on_its_own_scale, shares, lambda it: (as_color(it),), **more
    )


MATRIX = [[0.6, 0.7, 0.3], [0.1, 0.9, 0.2], [0.3, 0.5, 0.8]]
STAINS = [{}, {"conv_matrix": MATRIX}]
STAINS += [{"conv_matrix": it.removeprefix("rgb_from_")} for it in color.__all__ if "b_from" in it]

COMPARISONS = [
    pixelwise(
        "convert_colorspace",
        of_color(convert_colorspace),
        [
            {"fromspace": "rgb", "tospace": "YCbCr"},
            {"fromspace": "RGB", "tospace": "lab", "max_value": 1.5},
            {"fromspace": "hsv", "tospace": "rgb"},
        ],
        dtypes=FLOATS_AND_BYTES,
    ),
    pixelwise(
        "rgb2gray",
        of_color(color.rgb2gray, is_scaled=False),
        [{}, lambda image: {"channel_axis": -1} if image.ndim == 2 else None],
    ),
    pixelwise(
        "separate_stains",
        of_color(with_stains(color.separate_stains, "{}_from_rgb")),
        [*STAINS, {"max_value": 0.9, "stain": 2}],
        dtypes=FLOATS_AND_BYTES,
    ),
    pixelwise(
        "combine_stains",
        of_color(with_stains(color.combine_stains, "rgb_from_{}"), is_scaled=False),
        STAINS,
        dtypes=FLOATS_AND_BYTES,
    ),
    Comparison(
        "equalize_hist",
        equalize_hist,
        [{}, {"nbins": 17}],
        on_its_own_scale,
        empty=of_nothing,
    ),
    Comparison(
        "equalize_hist",
        equalize_hist,
        [{}],
        on_its_own_scale,
        arguments=lambda image: (image, 256, (np.arange(image.size) % 7 == 0).reshape(image.shape)),
        dtypes=["int32", "uint8"],
        empty=of_nothing,
    ),
    Comparison(
        "match_histograms",
        match_histograms,
        [
            {},
            lambda image: {"channel_axis": -1} if image.ndim > 1 and image.shape[-1] < 40 else None,
        ],
        on_its_own_scale,
        arguments=lambda image: (image, a_reference(image)),
        non_finite=without_nan(lambda image, reference: match_histograms(image, reference.ravel())),
        empty=of_nothing,
    ),
]
