"""Labels as polygons, against the union of their pixels' squares."""

import numpy as np
import shapely

from support import blobs, noise

from . import Comparison


def speckled(shape, dtype, seed):
    """Labels with holes, islands in those, and pixels that touch at a corner."""
    labels = 1 + 2 * (blobs(shape, 4, seed + 1) > 130)
    return (labels * (noise(shape, "uint8", seed) > 80)).astype(dtype)


def unions(labels, spacing=1):
    """By label and plane, with the size of a pixel."""
    found, planes = (
        {},
        labels.astype(np.int64).reshape(-1, *labels.shape[-2:]) if labels.size else [],
    )
    for z, plane in enumerate(planes):
        for label in np.unique(plane[plane > 0]):
            y, x = np.nonzero(plane == label)
            found[label, z] = shapely.union_all(shapely.box(x, y, x + 1, y + 1))
    return {"shapes": found, "sizes": np.broadcast_to(spacing, labels.ndim)}


def same_polygons(table, expected, image):
    sizes = expected["sizes"]
    names = [f"position-{axis}" for axis in range(len(sizes))]
    assert list(table) == ["label", "polygon", "ring", *names]
    *z, y, x = (table[name] / size for name, size in zip(names, sizes, strict=True))
    corners, found = np.column_stack([x, y]) + 0.5, {}
    for number in np.unique(table["polygon"]):
        rows = np.flatnonzero(table["polygon"] == number)
        rings = np.split(corners[rows], np.flatnonzero(np.diff(table["ring"][rows])) + 1)
        polygon = shapely.Polygon(rings[0], rings[1:])
        assert polygon.exterior.is_ccw
        assert not any(it.is_ccw for it in polygon.interiors)
        found.setdefault((table["label"][rows[0]], z[0][rows[0]] if z else 0), []).append(polygon)
    assert list(found) == sorted(expected["shapes"])
    for key, polygons in found.items():
        shape = shapely.MultiPolygon(polygons)
        assert shape.is_valid, shapely.is_valid_reason(shape)
        assert shape.equals(expected["shapes"][key])


COMPARISONS = [
    Comparison(
        "find_outlines",
        unions,
        [{}, lambda image: {"spacing": (2, 0.5, 0.25)[-image.ndim :]}],
        same_polygons,
        speckled,
        dtypes=("uint32", "bool", "uint8", "uint16"),
        ndims=(2, 3),
        shapes=((31,), (23, 41), (3, 13, 17)),
        is_sequential=True,
    ),
]
