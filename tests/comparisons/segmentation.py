"""Labelling and segmenting."""

import numpy as np
from scipy import ndimage, sparse
from skimage import filters, measure

from flooding import step_length
from support import DTYPES, blobs, noise

from . import Comparison


def reference_label(image, **options):
    expected = measure.label(image, **options)
    # scikit-image leaves raster order when it moves an axis of length 1.
    ids, first_pixels = np.unique(expected[expected > 0], return_index=True)
    in_raster_order = np.zeros(len(ids) + 1, np.uint32)
    in_raster_order[ids[np.argsort(first_pixels)]] = ids
    return in_raster_order[expected]


def grown(seeds, mask, spacing):
    """The nearest seed along paths in the mask, and the lowest of equals, by SciPy's Dijkstra."""
    node = np.full(np.add(mask.shape, 2), -1)
    inner = tuple(slice(1, -1) for _ in mask.shape)
    count, scale = mask.sum(), seeds.max() + 1
    node[inner][mask] = np.arange(count)
    # A start node joins each seed pixel at the cost of its label, which breaks ties.
    edges = [(np.full((seeds > 0).sum(), count), node[inner][seeds > 0], seeds[seeds > 0])]
    for step in np.argwhere(np.ones((3,) * mask.ndim)) - 1:
        other = np.roll(node, tuple(-step), range(mask.ndim))[inner][mask]
        length = step_length(step * spacing / min(spacing))
        joined = np.flatnonzero((other >= 0) & step.any())
        edges.append((joined, other[joined], np.full(len(joined), length * scale)))
    rows, columns, costs = map(np.concatenate, zip(*edges, strict=True))
    links = sparse.csr_array((costs.astype(float), (rows, columns)), shape=(count + 1,) * 2)
    cost = sparse.csgraph.dijkstra(links, indices=count)[:-1]
    labels = np.zeros(mask.shape, np.uint32)
    labels[mask] = np.nan_to_num(cost, posinf=0) % scale
    return labels


def above_otsu(image):
    """Scaled by a power of two, since scikit-image's float32 variances overflow on large values."""
    scaled = np.ldexp(image, -np.frexp(np.abs(image).max())[1])
    return scaled > filters.threshold_otsu(scaled)


def reference_voronoi_otsu(image, spot_sigma, outline_sigma, spacing=1):
    spacing = np.broadcast_to(spacing, image.ndim)
    precision = np.float64 if image.dtype == np.float64 else np.float32

    def smooth(sigma):
        sigmas = np.divide(sigma, spacing)
        return ndimage.gaussian_filter(
            image.astype(float), sigmas, output=precision, mode="nearest"
        )

    outline, spots = smooth(outline_sigma), smooth(spot_sigma)
    mask = above_otsu(outline)
    peaks = mask & (spots == ndimage.maximum_filter(spots, 3, mode="nearest"))
    return grown(measure.label(peaks), mask, spacing)


def same_objects(actual, expected, image):
    """Equal on 99.9% of pixels, numbering aside."""
    assert (actual.dtype, actual.shape) == (np.uint32, image.shape)
    both = np.stack([actual.numpy().ravel(), expected.ravel()])
    pairs, counts = np.unique(both, axis=1, return_counts=True)
    ours, theirs, agreed = set(), set(), 0
    for at in np.argsort(-counts):
        one, other = pairs[:, at]
        if one not in ours and other not in theirs and (one == 0) == (other == 0):
            ours, theirs, agreed = ours | {one}, theirs | {other}, agreed + counts[at]
    assert agreed >= 0.999 * image.size


def nuclei(shape, dtype, seed):
    """Blobs over half of an integer type's range, so that its ends are no outliers."""
    image = blobs(shape, seed=seed)
    if dtype == "bool":
        return image > 300
    scale = 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max / 4400
    return (image * scale).astype(dtype)


def no_labels(image, **options):
    return np.zeros(image.shape, np.uint32)


def spaced(**options):
    return lambda image: options | {"spacing": (1.5, 0.5, 0.6)[-image.ndim :]}


COMPARISONS = [
    Comparison(
        "label",
        reference_label,
        [{}, {"connectivity": 1}, {"background": 2}],
        image=lambda shape, dtype, seed: (noise(shape, "uint8", seed) % 3).astype(dtype),
        dtypes=["uint8", *(it for it in DTYPES if it != "uint8")],
        # NaN becomes 0 as an integer, and the infinities become the two ends.
        non_finite=lambda image: reference_label(np.nan_to_num(image, posinf=7, neginf=8)),
        empty=no_labels,
    ),
    Comparison(
        "voronoi_otsu",
        reference_voronoi_otsu,
        [{"spot_sigma": 2, "outline_sigma": 1}, spaced(spot_sigma=1.2, outline_sigma=0)],
        same_objects,
        nuclei,
        non_finite=ValueError,
        empty=no_labels,
    ),
]
