"""Giving labels new values."""

import numpy as np
from scipy import ndimage
from skimage import segmentation, util

from support import blobs, noise

from . import Comparison, close
from .measurement import LABEL_TYPES, levels, reference_table

KEYS = np.array([3, 0, 17, 5, 3, 100, 21])


def objects(shape):
    return 3 * ndimage.label(blobs(shape) > 300, output=np.uint32)[0]


def reference_relabel(labels, **options):
    return segmentation.relabel_sequential(labels, **options)[0]


def measured(labels, name, intensity_image=None, spacing=1):
    image = labels if intensity_image is None else intensity_image
    table = reference_table(labels.clip(0), image, ["label", name], spacing)
    return table["label"], table[name]


def reference_keep(labels, name, min=-np.inf, max=np.inf, relabel=False, **options):
    ids, values = measured(labels, name, **options)
    kept = labels * np.isin(labels, ids[(values >= min) & (values <= max)])
    return reference_relabel(kept) if relabel else kept


def reference_map(labels, name, **options):
    return util.map_array(labels, *measured(labels, name, **options))


def with_intensity(**options):
    return lambda labels: options | {"intensity_image": noise(labels.shape)}


def mapping(values):
    return Comparison(
        "map_array",
        util.map_array,
        image=lambda shape, dtype, seed: (noise(shape, "uint8", seed) % 23).astype(dtype),
        arguments=lambda labels: (labels, KEYS, values),
        dtypes=LABEL_TYPES,
    )


COMPARISONS = [
    mapping(noise(len(KEYS))),
    mapping(noise(len(KEYS), "int64")),
    Comparison(
        "relabel_sequential",
        reference_relabel,
        [{}, {"offset": 7}],
        image=levels,
        arguments=lambda labels: (labels.clip(0),),
        dtypes=LABEL_TYPES,
        empty=lambda labels: labels,
    ),
    Comparison(
        "keep_labels",
        reference_keep,
        [{"min": 9}, {"max": 40, "relabel": True}, {"min": 3, "max": 90, "spacing": 0.5}],
        arguments=lambda image: (objects(image.shape), "area"),
        dtypes=["uint8"],
        empty=lambda labels, name, **options: labels,
    ),
    Comparison(
        "keep_labels",
        reference_keep,
        [with_intensity(min=100)],
        arguments=lambda image: (objects(image.shape), "intensity_max"),
        dtypes=["uint8"],
        empty=lambda labels, name, **options: labels,
    ),
    Comparison(
        "property_map",
        reference_map,
        [{}, {"spacing": 0.3}],
        close,
        arguments=lambda image: (objects(image.shape), "area"),
        dtypes=["uint8"],
        empty=lambda labels, name: labels,
    ),
    Comparison(
        "property_map",
        reference_map,
        [with_intensity()],
        close,
        arguments=lambda image: (objects(image.shape), "intensity_mean"),
        dtypes=["uint8"],
        empty=lambda labels, name, **options: labels,
    ),
]
