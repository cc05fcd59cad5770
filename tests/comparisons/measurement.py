"""Properties of regions, and tables of pairs of labels."""

import itertools
from collections import Counter

import numpy as np
from skimage import measure

from support import INTEGERS, assert_close, blobs, noise

from . import Comparison

LABEL_TYPES = ["uint32", *(it for it in INTEGERS if it != "uint32")]
GEOMETRY = ["label", "area", "centroid", "bbox"]
INTENSITY = ["intensity_mean", "intensity_min", "intensity_max", "intensity_std"]
SIZES = ["num_pixels", "area_bbox", "extent", "equivalent_diameter_area"]
AXES = ["axis_major_length", "axis_minor_length"]
WEIGHTED = ["intensity_sum", "intensity_median", "centroid_weighted"]
HULL = ["area_convex", "solidity", "feret_diameter_max"]
INERTIA = ["inertia_tensor", "inertia_tensor_eigvals"]
SHAPE = {
    1: SIZES + AXES,
    2: [*SIZES, *AXES, *INERTIA, *HULL, "eccentricity", "orientation"],
    3: [*SIZES, *AXES, *INERTIA, "surface_area"],
}
SHAPE[2] += ["perimeter", "perimeter_crofton"]
# The others have only float64's rounding.
ROUNDED = ("intensity_mean", "intensity_std", "intensity_sum", "centroid_weighted", "axis_", "ecc")


def every_property(ndim):
    return GEOMETRY + INTENSITY + WEIGHTED + SHAPE[ndim]


def crofton(mask, spacing):
    """The documented estimate, in floating point. test_measurement.py holds it to true shapes."""
    signs = np.array(list(itertools.product([-1, 0, 1], repeat=mask.ndim))[: 3**mask.ndim // 2])
    spans = (abs(signs) * spacing).max(axis=1, keepdims=True)
    steps = (signs * np.floor(spans / spacing + 0.5)).astype(int)
    lengths = np.linalg.norm(steps * spacing, axis=1)
    units = steps * spacing / lengths[:, None]
    cosines = (units @ units.T).clip(-1, 1)
    shares = np.linalg.solve(np.sqrt(1 - cosines**2) + np.arcsin(cosines) * cosines, lengths**0)
    padded = np.pad(mask, [(0, far) for far in abs(steps).max(axis=0)])
    exits = [np.sum(padded & ~np.roll(padded, step, range(mask.ndim))) for step in steps]
    mean_projection = np.average(exits / lengths, weights=shares) * np.prod(spacing)
    return mean_projection * (np.pi if mask.ndim == 2 else 4)


def orientation(region):
    """Rounding makes scikit-image's arbitrary without a major axis, and either sign along x."""
    if region.eccentricity < 1e-6:
        return -np.pi / 4
    return np.pi / 2 if region.orientation < 1e-9 - np.pi / 2 else region.orientation


def along_a_line(region, name, size):
    at, values = region.coords[:, 1], region.image_intensity[region.image]
    length = np.sqrt(12 * at.var()) * size
    own = {"bbox": region.bbox[1::2], "equivalent_diameter_area": region.area}
    own |= {"centroid": region.centroid[1:], "axis_major_length": length}
    own |= {"axis_minor_length": length, "centroid_weighted": [at @ values / values.sum(0) * size]}
    return own[name] if name in own else region[name]


def is_flat(region):
    return np.linalg.matrix_rank(region.coords - region.coords[0]) < region.image.ndim


def value_of(region, name, spacing):
    if name == "intensity_sum":
        return region.image_intensity[region.image].sum(axis=0)
    if name == "centroid_weighted" and not np.isfinite(region.image_intensity).all():
        # scikit-image lets in the NaN of any region within the bounding box.
        values = region.image_intensity[region.image]
        return (values @ region.coords_scaled / values.sum())[-len(spacing) :]
    if len(spacing) == 1:
        return along_a_line(region, name, spacing[0])
    if name == "axis_minor_length" and is_flat(region):
        return 0  # scikit-image gives the root of a rounding error.
    if name == "surface_area" or (name.startswith("perimeter") and spacing[0] != spacing[1]):
        return crofton(region.image, np.array(spacing))
    return orientation(region) if name == "orientation" else region[name]


def reference_table(labels, image, properties=("label", "bbox"), spacing=1):
    """scikit-image measures in float64 here, and gets 1D images as a row."""
    if not (labels > 0).any():
        one = np.ones((1,) * labels.ndim, int)
        return {name: it[:0] for name, it in reference_table(one, one, properties).items()}
    spacing, row = tuple(np.broadcast_to(spacing, labels.ndim) * 1.0), (None,) * (labels.ndim == 1)
    sizes = (1,) * len(row) + spacing
    regions = measure.regionprops(labels[row], image[row].astype(float), spacing=sizes)
    table = {}
    for name in properties:
        dtype = np.int64 if name in ("label", "bbox", "num_pixels") else float
        with np.errstate(all="ignore"):
            values = np.array([value_of(region, name, spacing) for region in regions], dtype)
        for index in np.ndindex(values.shape[1:]):
            table["-".join(map(str, [name, *index]))] = values[(slice(None), *index)]
    return table


def same_table(table, expected, image=0):
    assert list(table) == list(expected)
    for name, column in table.items():
        try:
            assert (column.dtype, column.shape) == (expected[name].dtype, expected[name].shape)
            if name.startswith(ROUNDED):
                assert_close(column, expected[name], image if name.startswith("intensity") else 0)
            elif column.dtype == np.int64 or name.startswith("intensity"):
                np.testing.assert_array_equal(column, expected[name])
            else:
                slack = 1e-9 * name.startswith(("inertia", "orientation"))
                np.testing.assert_allclose(column, expected[name], rtol=1e-12, atol=slack)
        except AssertionError as error:
            error.add_note(f"in column {name}")
            raise


def table_of(rows, **types):
    columns = list(zip(*rows, strict=True)) or [()] * len(types)
    return {name: np.array(it, types[name]) for name, it in zip(types, columns, strict=True)}


def reference_contacts(labels, spacing=1):
    spacing, areas = np.broadcast_to(spacing, labels.ndim), Counter()
    for axis in range(labels.ndim):
        turned = np.moveaxis(labels, axis, 0)
        low, high = np.minimum(turned[1:], turned[:-1]), np.maximum(turned[1:], turned[:-1])
        touch = (low > 0) & (low != high)
        for pair, count in Counter(zip(low[touch], high[touch], strict=True)).items():
            areas[pair] += count * spacing.prod() / spacing[axis]
    rows = sorted((*pair, area) for pair, area in areas.items())
    return table_of(rows, label=np.int64, neighbor=np.int64, contact_area=float)


def reference_nearest(labels, count=1, spacing=1):
    ids, rows = np.unique(labels[labels > 0]), []
    centroids = np.array([np.argwhere(labels == it).mean(axis=0) for it in ids])
    for own, centroid in zip(ids, centroids, strict=True):
        distances = np.linalg.norm((centroids - centroid) * spacing, axis=1)
        order = [it for it in np.argsort(distances, kind="stable") if ids[it] != own]
        rows += [(own, ids[it], distances[it]) for it in order[:count]]
    return table_of(rows, label=np.int64, neighbor=np.int64, distance=float)


def overlapping(labels, other):
    own, theirs, both = Counter(labels.flat), Counter(other.flat), (labels > 0) & (other > 0)
    shared = Counter(zip(labels[both], other[both], strict=True))
    return sorted((a, b, it, it / (own[a] + theirs[b] - it)) for (a, b), it in shared.items())


def overlap_columns(rows):
    return table_of(rows, label=np.int64, other=np.int64, intersection=np.int64, iou=float)


def reference_overlaps(labels, other):
    return overlap_columns(overlapping(labels, other))


def reference_matches(labels, other, min_iou=0.5):
    rows = []
    for row in sorted(overlapping(labels, other), key=lambda row: -row[3]):
        if row[3] >= min_iou and all(row[0] != it[0] and row[1] != it[1] for it in rows):
            rows.append(row)
    return overlap_columns(sorted(rows))


def levels(shape, dtype, seed):
    """Regions in several pieces that touch, with gaps between their ids."""
    return (blobs(shape, seed=seed) // 200 * 3).clip(0).astype(dtype)


def within_ids(labels):
    return labels.clip(max=min(np.iinfo(labels.dtype).max, 2**32 - 1))


def with_another(labels):
    labels = within_ids(labels)
    return labels, np.where(noise(labels.shape) > 70, labels // 2, labels)


def spaced(**options):
    return lambda image: options | {"spacing": (1.5, 0.5, 0.6)[-image.ndim :]}


def of_pairs(name, oracle, options, arguments=lambda labels: (within_ids(labels),)):
    return Comparison(name, oracle, options, same_table, levels, arguments, LABEL_TYPES)


COMPARISONS = [
    Comparison(
        "regionprops_table",
        reference_table,
        [
            lambda image: {"properties": every_property(image.ndim)},
            {},
            lambda image: spaced(properties=every_property(image.ndim))(image),
            lambda image: {"properties": SHAPE[image.ndim], "spacing": 0.3},
        ],
        same_table,
        arguments=lambda image: ((blobs(image.shape) // 400).astype(np.uint32), image),
    ),
    of_pairs("contact_table", reference_contacts, [{}, spaced()]),
    of_pairs("nearest_table", reference_nearest, [{}, spaced(count=3), {"count": 99}]),
    of_pairs("overlap_table", reference_overlaps, [{}], with_another),
    of_pairs(
        "match_table", reference_matches, [{}, {"min_iou": 0}, {"min_iou": 0.8}], with_another
    ),
]
