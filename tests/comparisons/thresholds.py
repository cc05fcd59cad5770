"""Thresholds other than Otsu's."""

import itertools

import numpy as np
from scipy import ndimage
from skimage import exposure, filters

from support import DTYPES, assert_close, blobs

from . import Comparison, close, in_float64

NUMBERS = ["float32", *(it for it in DTYPES if it not in ("float32", "bool"))]
# With the ends of a wider type in the image, scikit-image would make a bin for each value between.
BINNED = ["float32", "uint8", "int8", "uint16", "int16", "float64"]


def scene(shape, dtype, seed):
    """Blobs over most of a narrow type's range."""
    image = blobs(shape, seed=seed)
    if dtype == "bool":
        return image > 300
    return (image / 18 if np.dtype(dtype).itemsize == 1 else image).astype(dtype)


def widened(image):
    """scikit-image's own arithmetic wraps in a signed type."""
    return image.astype(np.int32) if image.dtype.kind == "i" else image


def binned(name):
    """scikit-image divides the range around a constant image, and finds no level in it."""

    def oracle(image, **options):
        if image.min() == image.max():
            return image.ravel()[:1] if options.get("return_all") else image.flat[0]
        return getattr(filters, f"threshold_{name}")(widened(image), **options)

    return oracle


def isodata(image, nbins=256, return_all=False):
    """On the bins' numbers, so that no rounding moves a midpoint that lies on a bin's centre."""
    if image.min() == image.max():
        return binned("isodata")(image, return_all=return_all)
    counts, centres = exposure.histogram(widened(image).ravel(), nbins)
    numbered = counts, np.arange(len(counts))
    return centres[filters.threshold_isodata(hist=numbered, return_all=return_all)]


def same_level(actual, expected, image):
    np.testing.assert_array_equal(np.asarray(actual), expected)
    assert np.asarray(actual).dtype.kind == np.asarray(expected).dtype.kind.replace("u", "i")


def close_level(actual, expected, image):
    assert isinstance(actual, float)
    assert_close(actual, expected, image)


def li(image, **options):
    if image.dtype.kind != "f":
        options = {"tolerance": 0.5} | options
    return filters.threshold_li(image.astype(float), **options)


def from_above(image):
    return {"initial_guess": float(np.quantile(image, 0.9))} if image.size > 1 else None


def exhaustive_multiotsu(image, classes=3, nbins=256):
    """Every split, in float64. scikit-image's float32 sums cannot tell the best ones apart."""
    counts, centres = exposure.histogram(widened(image).ravel(), nbins)
    bins = np.flatnonzero(counts)
    weights = np.r_[0, np.cumsum(counts[bins])]
    moments = np.r_[0, np.cumsum(counts[bins] * (bins - bins[len(bins) // 2]))].astype(float)
    cuts = np.array(list(itertools.combinations(range(1, len(bins)), classes - 1)))
    ends = np.pad(cuts, [(0, 0), (1, 1)], constant_values=(0, len(bins)))
    scores = (np.diff(moments[ends]) ** 2 / np.diff(weights[ends])).sum(1)
    return centres[bins[cuts[scores.argmax()] - 1]]


def varied(shape, dtype, seed):
    """At least four values, however small the shape, and few enough for the exhaustive search."""
    image = np.concatenate([scene(shape, "uint8", seed).ravel(), [0, 9, 50, 120]])
    return image.astype(dtype) if image.size < 9 else image[4:].reshape(shape).astype(dtype)


def local(image, **options):
    return filters.threshold_local(image.astype(float), **options)


def local_median(image, **options):
    """A window that holds NaN gives NaN."""
    holds_nan = ndimage.maximum_filter(np.isnan(image), options["block_size"])
    return np.where(
        holds_nan, np.nan, local(np.nan_to_num(image, True, 0, np.inf, -np.inf), **options)
    )


def usual_r(image):
    if image.dtype.kind == "f":
        finite = image[np.isfinite(image)].astype(float)
        return (np.ptp(finite) if finite.size else 0) or 1
    return 0.5 if image.dtype == bool else 2.0 ** (8 * image.itemsize - 1) - 0.5


def sauvola(image, r=None, **options):
    return filters.threshold_sauvola(image.astype(float), r=r or usual_r(image), **options)


def sauvola_by_windows(image, window_size=15, k=0.2, r=None):
    """Each window by itself, since scikit-image's running sums cancel, and spread NaN."""
    sizes = np.broadcast_to(window_size, image.ndim)
    padded = np.pad(image.astype(float), [(it // 2, it // 2) for it in sizes], "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, sizes)
    axes = tuple(range(image.ndim, 2 * image.ndim))
    return windows.mean(axes) * (1 + k * (windows.std(axes) / (r or usual_r(image)) - 1))


def mask_above(image, method="otsu", **options):
    oracles = {"li": li, "mean": in_float64(np.mean), "local": local, "sauvola": sauvola}
    return image > oracles.get(method, binned(method))(image, **options)


def same_mask(actual, expected, image):
    """Masks that are made from floats agree on 99.9% of pixels."""
    assert (actual.dtype, actual.shape) == (bool, image.shape)
    assert np.sum(actual.numpy() != expected) <= image.size // 1000


def hysteresis(image, low, high):
    return filters.apply_hysteresis_threshold(image.astype(float), low, high)


def nothing(dtype):
    return lambda image, *others, **options: np.zeros(image.shape, dtype)


def per_axis(name, lengths, **options):
    return lambda image: options | {name: lengths[-image.ndim :]}


def from_histogram(name, oracle, options, image=scene):
    return Comparison(
        f"threshold_{name}",
        oracle,
        options,
        same_level,
        image,
        dtypes=BINNED,
        non_finite=ValueError,
        empty=ValueError,
    )


COMPARISONS = [
    *(from_histogram(it, binned(it), [{}, {"nbins": 37}]) for it in ("yen", "triangle")),
    from_histogram("isodata", isodata, [{}, {"nbins": 37, "return_all": True}]),
    from_histogram(
        "multiotsu", exhaustive_multiotsu, [{}, {"classes": 2}, {"classes": 4, "nbins": 40}], varied
    ),
    Comparison(
        "threshold_mean", in_float64(lambda it: it[np.isfinite(it)].mean()), check=close_level
    ),
    Comparison(
        "threshold_li",
        li,
        [{}, {"tolerance": 20}, from_above],
        close_level,
        scene,
        dtypes=NUMBERS,
        empty=lambda image: np.nan,
    ),
    Comparison(
        "threshold_local",
        local,
        [
            {"block_size": 7, "offset": 2.5},
            {},
            {"param": 2.5, "mode": "nearest"},
            per_axis("block_size", (1, 9, 5), method="mean", mode="constant", cval=7.5),
        ],
        close,
        empty=nothing("float32"),
    ),
    Comparison(
        "threshold_local",
        local,
        [
            {"block_size": 3, "method": "median"},
            {"block_size": 3, "method": "median", "mode": "constant", "cval": 0.5, "offset": -1},
        ],
        close,
        dtypes=["uint8", "float32"],
        non_finite=local_median,
        empty=nothing("float32"),
    ),
    Comparison(
        "threshold_sauvola",
        sauvola,
        [{"window_size": 5}, {}, per_axis("window_size", (3, 1, 33), k=-0.4, r=90)],
        close,
        non_finite=sauvola_by_windows,
        empty=nothing("float32"),
    ),
    Comparison(
        "apply_hysteresis_threshold",
        hysteresis,
        [
            {"low": 20, "high": 70.5},
            {"low": 105, "high": 900},
            {"low": 900, "high": 105},
            lambda image: {
                "low": np.linspace(90, 300, image.shape[-1], dtype="float32"),
                "high": 600,
            },
        ],
        image=scene,
        dtypes=NUMBERS,
        empty=nothing(bool),
    ),
    Comparison(
        "threshold",
        mask_above,
        [
            {},
            *({"method": it} for it in ("li", "yen", "triangle", "mean")),
            {"method": "isodata", "nbins": 30},
            {"method": "local", "block_size": 9, "offset": -5},
            {"method": "sauvola", "window_size": 7, "k": 0.05, "r": 400},
        ],
        same_mask,
        scene,
        dtypes=BINNED,
        non_finite=ValueError,
        empty=nothing(bool),
    ),
]
