"""Cells and spots against their known truth, and tables against plain NumPy."""

import numpy as np
from scipy import ndimage

from support import noise

from . import Comparison
from .nuclei import PITCH
from .segmentation import spaced

NUMBERS = ("float32", "uint8", "int16", "uint16", "int32", "float64")
# Three or five float32 numbers for each of at most 32,768 pixels.
SAMPLE = 5 * 4 * 32_768


def squares_to_centres(shape):
    """To the middles of balls that are 17 pixels wide and whole. There may be none."""
    lengths = [it for it in shape if it != 1]
    places = np.indices(lengths, sparse=True)
    squares = sum(
        np.where(at // PITCH * PITCH + 24 < length, at % PITCH - 12, 99) ** 2
        for at, length in zip(places, lengths, strict=True)
    )
    return np.reshape(squares, shape) if lengths else np.full(shape, 99**2)


def balls(shape, square):
    inside = squares_to_centres(shape) <= square
    return ndimage.label(inside)[0].astype("uint32") if inside.size else inside.astype("uint32")


def stained(shape, dtype, seed):
    return (20 + 90 * (balls(shape, 72) > 0) + noise(shape, seed=seed) / 200).astype(dtype)


def same_cells(actual, expected, image):
    """Away from the cells' edges, and from any pixels that the test has spoilt."""
    assert (actual.dtype, actual.shape) == (np.uint32, image.shape)
    if image.size:
        is_far = np.abs(squares_to_centres(image.shape) ** 0.5 - 8.5) > 1
        is_far &= ~ndimage.maximum_filter(~((image > 5) & (image < 125)), 25)
        np.testing.assert_array_equal(actual.numpy()[is_far], expected[is_far])


def same_columns(actual, expected, image):
    assert list(actual) == list(expected)
    for name, values in expected.items():
        assert actual[name].dtype == values.dtype, name
        np.testing.assert_allclose(actual[name], values, rtol=1e-5, err_msg=name)


def measure_cells(nuclei, cells, image, spacing=1):
    ids, image = np.unique(nuclei[nuclei > 0]).astype("int64"), image.astype("float64")
    size = np.prod(np.broadcast_to(spacing, image.ndim).astype(float))
    inner = np.zeros(image.shape, bool)
    inner[tuple(slice(1, -1) if it > 1 else slice(None) for it in image.shape)] = True
    whole, around = [cells == it for it in ids], [(cells == it) & (nuclei == 0) for it in ids]

    def of(function, masks):
        return np.array([function(image[it]) for it in masks], "float64")

    table = {"label": ids, "cell_area": of(len, whole) * size}
    table["cytoplasm_area"] = of(len, around) * size
    table["cell_touches_border"] = np.array([(it & ~inner).any() for it in whole], "int64")
    table["cell_intensity_mean"] = of(np.mean, whole)
    for name in ["mean", "min", "max", "std"]:
        table[f"cytoplasm_intensity_{name}"] = of(getattr(np, name), around)
    steps = np.broadcast_to(spacing, image.ndim)
    sides = (2 * np.minimum(np.floor(2 * steps[-1] / steps + 0.5), 2) + 1).astype(int)

    def core(mask):
        inside = ndimage.minimum_filter(mask, sides)
        return inside if inside.any() else mask

    means = [of(np.mean, map(core, it)) for it in ([nuclei == it for it in ids], around)]
    return table | {"nucleus_cytoplasm_ratio": means[0] / means[1]}


def spotted(shape, dtype, seed):
    light = 90 * np.exp(-squares_to_centres(shape) / 4.5)
    return (20 + light + np.random.default_rng(seed).normal(0, 1, shape)).astype(dtype)


def true_spots(image, spacing=1, **_):
    """A line has none."""
    is_plane = sum(it > 1 for it in image.shape) > 1
    return np.argwhere((squares_to_centres(image.shape) == 0) & is_plane), spacing


def same_spots(actual, expected, image):
    places, spacing = expected["truth"]
    found = np.transpose([actual[f"position-{it}"] for it in range(image.ndim)]) / spacing
    # A spot is hidden by a NaN or an extreme value within its rings' reach.
    spoilt = np.argwhere(~((image > 5) & (image < 125)))
    is_clear = [not len(spoilt) or np.abs(spoilt - it).max(1).min() > 12 for it in places]
    gaps = np.abs(found[:, None] - places).max(2, initial=0)
    assert (gaps.min(1, initial=9) < 0.2).all()
    assert ((gaps < 0.2).sum(0)[np.array(is_clear, bool)] == 1).all()


def columns(image):
    values = image.ravel()[:500]
    return {"label": np.arange(values.size) * 3, "value": values.astype("float64")}


def join_tables(left, right, how="left", suffix="_right"):
    known = dict(zip(right["label"], right["value"], strict=True))
    is_kept = np.isin(left["label"], right["label"]) | (how == "left")
    added = np.array([known.get(it, np.nan) for it in left["label"][is_kept]], "float64")
    return {name: it[is_kept] for name, it in left.items()} | {f"value{suffix}": added}


def count_spots(spots, labels):
    ids = np.unique(labels[labels > 0]).astype("int64")
    return {"label": ids, "spots": np.array([(spots["parent"] == it).sum() for it in ids], "int64")}


def outlined(actual, expected, image):
    """Grey, apart from the pixels of each object that touch another label."""
    picture = actual.numpy()
    assert (picture.dtype, picture.shape) == (np.uint8, (*image.shape, 3))
    np.testing.assert_array_equal(np.ptp(picture, axis=-1) > 0, expected)


def outlines(labels, image):
    return (labels > 0) & ~ndimage.binary_erosion(labels > 0)


SHAPES = ((301,), (57, 83), (27, 29, 55))
COMPARISONS = [
    Comparison(
        "segment_cells",
        lambda nuclei, image, **_: balls(image.shape, 72),
        [{}, {"stain": "cytoplasm", "threshold": 40}, {"distance": 6, "spacing": 0.5}],
        same_cells,
        stained,
        lambda image: (balls(image.shape, 16), image),
        NUMBERS,
        shapes=SHAPES,
        host_bytes=SAMPLE,
    ),
    Comparison(
        "measure_cells",
        measure_cells,
        [{}, spaced()],
        same_columns,
        stained,
        lambda image: (balls(image.shape, 16), balls(image.shape, 72), image),
        NUMBERS,
        shapes=SHAPES,
    ),
    Comparison(
        "detect_spots",
        lambda image, **options: {"truth": true_spots(image, **options)},
        [{}, {"sigma": 0.6, "max_sigma": 2, "spacing": 0.5}, {"threshold": 12}],
        same_spots,
        spotted,
        dtypes=NUMBERS,
        ndims=(2, 3),
        shapes=SHAPES,
        # With the rings around each peak.
        host_bytes=SAMPLE + 250_000,
    ),
    Comparison(
        "count_spots",
        count_spots,
        check=same_columns,
        image=lambda shape, dtype, seed: balls(shape, 16).astype(dtype),
        arguments=lambda labels: ({"parent": np.arange(40) ** 2 % 7}, labels),
        dtypes=("uint32", "uint16"),
        shapes=SHAPES,
    ),
    Comparison(
        "join_tables",
        join_tables,
        [{}, {"how": "inner", "suffix": "_cell"}],
        same_columns,
        arguments=lambda image: (columns(image), {k: v[::-2] for k, v in columns(image).items()}),
        dtypes=("float32",),
    ),
    Comparison(
        "compute_column",
        lambda table, name, _: table | {name: np.abs(table["value"]) ** 0.5 / (table["label"] + 1)},
        check=same_columns,
        arguments=lambda image: (columns(image), "root", "sqrt(abs(value)) / (label + 1)"),
        dtypes=("float32",),
    ),
    Comparison(
        "draw_overlay",
        outlines,
        check=outlined,
        image=stained,
        arguments=lambda image: (balls(image.shape, 72), image),
        dtypes=NUMBERS,
        ndims=(2,),
        shapes=SHAPES,
        empty=ValueError,
        host_bytes=3 * 512 * 512 + 130_000,
    ),
]
