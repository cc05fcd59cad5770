"""Measuring labels, maps of their measures, and lists of points."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _native
from .. import _operations as ops
from .._errors import BadValueError
from ._array import filled_like
from ._declaring import Image, operation, same, trimmed, volume
from ._elements import FLOAT, LABELS, converted, rust
from ._labels import ids, label_spots

_Table = dict[str, list[float]]


def _as_list(column: Any) -> Any:
    """Making the numbers takes most of the time, so those that recur are shared."""
    if len(column) > 1000:
        least, most = column.min(), column.max()
        if least == most:
            return column[:1].tolist() * len(column)
        if 0 <= least <= most < len(column) / 2 and most % 1 == 0:
            whole = column.astype(np.intp)
            if (whole == column).all():
                return np.arange(most + 1).astype(object)[whole].tolist()
    return column.tolist()


def _as_lists(table: Mapping[str, Any]) -> _Table:
    return {name: _as_list(column) for name, column in table.items()}


def _on_device(values: Any, like: Image, dtype: Any = FLOAT) -> Image:
    return _native.asarray(np.asarray(values, dtype), device=like.device)


@operation(out=None)
def labels_statistics(
    label: Image | None = None, intensity: Image | None = None, include_background: bool = False
) -> _Table:
    """Sizes, positions and intensities, a list for each and an entry for each label that occurs."""
    if label is None:
        if intensity is None:
            raise BadValueError("labels_statistics needs labels, intensities or both")
        label = filled_like(intensity, 1, LABELS)
    return _as_lists(
        rust.label_statistics(label, label if intensity is None else intensity, include_background)
    )


@operation(out=None)
def labels_neighbors_statistics(
    label: Image,
    proximal_distances: Sequence[int] = [10, 20, 40, 80, 160],
    nearest_neighbor_ns: Sequence[int] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 20],
    dilation_radii: Sequence[int] = [5, 10],
    include_background: bool = False,
) -> _Table:
    """Counts, distances and contacts of each label's neighbours."""
    lists = (
        [int(it) for it in given]
        for given in (proximal_distances, nearest_neighbor_ns, dilation_radii)
    )
    return _as_lists(rust.neighbor_statistics(label, *lists, include_background))


@operation(FLOAT)
def parametric_map(labels: Image, properties: Mapping[str, Any], property: str = "label") -> Any:
    """Gives each label its value in a column of a table, which also has a `label` column."""
    column = next((name for name in properties if name.lower() == property.lower()), None)
    if column is None or "label" not in properties:
        raise BadValueError(f"the table must have the columns 'label' and {property!r}")
    keys, values = np.asarray(properties["label"], LABELS), np.asarray(properties[column], FLOAT)
    return ops.map_array(ids(labels), keys, np.where(keys > 0, values, 0))


def _add_shape_map(name: str, column: str) -> None:
    @operation(FLOAT, f"{name}_map", doc=f"Gives each label its {column} of `labels_statistics`.")
    def _(input_image: Image) -> Any:
        return parametric_map(
            input_image, rust.label_statistics(input_image, input_image, False), column
        )


_add_shape_map("extension_ratio", "mean_max_distance_to_centroid_ratio")
_add_shape_map("maximum_extension", "max_distance_to_centroid")
_add_shape_map("mean_extension", "mean_distance_to_centroid")


@operation(FLOAT)
def pixel_count_map(input_image: Image) -> Any:
    """Gives each label its number of pixels."""
    return ops.property_map(ids(input_image), "area")


def _add_intensity_map(name: str, own: str) -> None:
    @operation(FLOAT, f"{name}_intensity_map", doc=f"Gives each label its intensity_{own}.")
    def _(input_image: Image, labels: Image) -> Any:
        return ops.property_map(ids(labels), f"intensity_{own}", intensity_image=input_image)


for _name, _own in {
    "mean": "mean",
    "maximum": "max",
    "minimum": "min",
    "standard_deviation": "std",
}.items():
    _add_intensity_map(_name, _own)


def _by_id(labels: Image, intensity: Image | None, property: str) -> Any:
    """A row for each of a property's columns, with an entry for each id from 0 on."""
    table = ops.regionprops_table(volume(ids(labels)) + 1, intensity, ["label", property])
    present = table.pop("label") - 1
    rows = np.zeros((len(table), present[-1] + 1))
    rows[:, present] = list(table.values())
    return rows


@operation(FLOAT)
def read_map_values(map_: Image, label: Image) -> Any:
    """A vector with each label's value in a map."""
    return _on_device(_by_id(label, volume(map_), "intensity_max")[0], label)


@operation(FLOAT, out="centroids_coordinates")
def centroids_of_labels(label_image: Image, include_background: bool = False) -> Any:
    """A point list of the labels' mean positions, with rows for x, y and z."""
    return _on_device(
        _by_id(label_image, None, "centroid")[::-1, 1 - include_background :], label_image
    )


@operation(LABELS)
def reduce_labels_to_centroids(input_image: Image) -> Any:
    """Keeps one pixel of each label, at its mean position."""
    table = ops.regionprops_table(ids(input_image), properties=["label", "centroid"])
    labels, *axes = table.values()
    points, values = _on_device(axes[::-1], input_image), _on_device(labels, input_image, LABELS)
    return rust.with_values_at(filled_like(input_image, 0, LABELS), points, values)


@operation(LABELS, out="dspointlistt")
def labelled_spots_to_pointlist(label: Image) -> Any:
    """A point list of the positions of labels that are one pixel each."""
    return _on_device(
        _by_id(label, None, "bbox")[2::-1][: max(trimmed(label).ndim, 2), 1:], label, LABELS
    )


@operation(LABELS)
def spots_to_pointlist(input_image: Image) -> Any:
    """A point list of the pixels that are not 0."""
    return labelled_spots_to_pointlist(converted(label_spots(input_image), LABELS))


def _canvas(points: Image, dtype: Any) -> Image:
    """Zeros that just hold all the points."""
    return filled_like(points, 0, dtype, [int(it) + 1 for it in ops.max(points, 1).numpy()[::-1]])


@operation(LABELS)
def pointlist_to_labelled_spots(input_image: Image, output_image: Image | None = None) -> Any:
    """An image with each point's number, from 1, at its position."""
    canvas = (
        _canvas(input_image, LABELS)
        if output_image is None
        else filled_like(output_image, 0, LABELS)
    )
    numbers = _native.arange(1, input_image.shape[-1] + 1, device=input_image.device)
    return rust.with_values_at(canvas, input_image, numbers)


@operation(same)
def write_values_to_positions(input_image: Image, output_image: Image | None = None) -> Any:
    """Writes the last row of a point list at the positions in its other rows."""
    points = input_image[:-1]
    canvas = _canvas(points, input_image.dtype) if output_image is None else output_image
    return rust.with_values_at(canvas, points, converted(input_image[-1], canvas.dtype))


@operation()
def read_values_from_positions(input_image: Image, list_: Image) -> Any:
    """A vector of the image's values at a list of points."""
    return rust.values_at(input_image, list_)
