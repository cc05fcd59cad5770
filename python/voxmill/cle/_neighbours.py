"""Matrices over the labels, from the background's on, and statistics of each label's neighbours."""

import math
from collections.abc import Callable
from typing import Any

from .. import _operations as ops
from ._declaring import Image, operation, same
from ._elements import FLOAT, LABELS, MASK, converted, real, rust, traced, wide
from ._measures import centroids_of_labels, read_map_values
from ._pointwise import index_along, replace_values

_MATRIX, _LIST = "output_image_matrix", "output_image_index_list"


@operation(LABELS, out=_MATRIX)
def generate_touching_area_matrix(input_image_label: Image) -> Any:
    """The number of faces that each two labels share."""
    return rust.contact_matrix(input_image_label)


@operation(LABELS, out=_MATRIX)
def generate_touch_matrix(input_image: Image) -> Any:
    """1 for each two labels that share a face."""
    return rust.contact_matrix(input_image) != 0


@operation(FLOAT, out=_MATRIX)
def generate_partial_touching_area_matrix(input_image_label: Image) -> Any:
    """In each label's column, the share of its outline that lies at each other label."""
    faces = rust.contact_matrix(input_image_label)
    return faces / ops.maximum(ops.sum(faces, 0), 1)


@operation(FLOAT, out="output_image_vector")
def standard_deviation_partial_touching_area_matrix(input_image_label: Image) -> Any:
    """The standard deviation of those shares that are not 0, for each label."""
    shares = generate_partial_touching_area_matrix(input_image_label)
    return rust.of_columns(shares, shares, "standard_deviation")


@operation(LABELS)
def generate_binary_overlap_matrix(input_image0: Image, input_image1: Image) -> Any:
    """1 where a label of the first image, in the columns, overlaps one of the second."""
    return rust.overlap_matrix(input_image0, input_image1)


@operation(FLOAT, out="distance_matrix_destination")
def generate_distance_matrix(coordinate_list1: Image, coordinate_list2: Image) -> Any:
    """The distances between two lists of points, after a row and a column of 0."""
    return rust.distances(coordinate_list1, coordinate_list2)


def _between_labels(matrix: Image) -> Any:
    """Whether an entry is off the diagonal, and in neither the background's row nor its column."""
    rows, columns = index_along(matrix, 1), index_along(matrix, 2)
    return (rows > 0) & (columns > 0) & (rows != columns)


@operation(MASK, out=_MATRIX)
def generate_proximal_neighbors_matrix(
    input_image_matrix: Image, min_distance: float = -1, max_distance: float = -1
) -> Any:
    """1 for each two labels whose distance lies in a range. An end below 0 is open."""
    distances, farthest = real(input_image_matrix), math.inf if max_distance < 0 else max_distance
    return (
        (distances >= min_distance) & (distances <= farthest) & _between_labels(input_image_matrix)
    )


@operation(out=_MATRIX)
def generate_partial_touching_area_matrix_within_range(
    input_image_matrix: Image, min_distance: float = 0, max_distance: float = 1.1
) -> Any:
    """1 for each two labels whose share of an outline lies strictly within a range."""
    shares = real(input_image_matrix)
    are_labels = (index_along(input_image_matrix, 1) > 0) & (index_along(input_image_matrix, 2) > 0)
    return (shares > min_distance) & (shares < max_distance) & are_labels


def _add_symmetry(name: str, combine: Callable[[Any, Any], Any]) -> None:
    @operation(
        same,
        f"symmetric_{name}_matrix",
        out=_MATRIX,
        doc=f"The {name} of a matrix and its transpose.",
    )
    def _(input_image_matrix: Image) -> Any:
        return combine(wide(input_image_matrix), input_image_matrix.T)


_add_symmetry("maximum", ops.maximum)
_add_symmetry("minimum", ops.minimum)
_add_symmetry("mean", lambda first, second: (first + second) / 2)


@operation(LABELS, out="touching_neighbors_count_destination")
def count_touching_neighbors(touch_matrix: Image, ignore_background: bool = True) -> Any:
    """The number of others that each label touches."""
    others = index_along(touch_matrix, 1) != index_along(touch_matrix, 2)
    touches = (traced(touch_matrix) != 0) & (
        _between_labels(touch_matrix) if ignore_background else others
    )
    return ops.sum(converted(touches, MASK), 0)


@operation(FLOAT)
def touching_neighbor_count_map(labels: Image) -> Any:
    """Gives each label the number of others that it touches."""
    return replace_values(labels, count_touching_neighbors(rust.contact_matrix(labels)))


@operation(LABELS)
def proximal_neighbor_count(
    input_image: Image, min_distance: float = -1, max_distance: float = -1
) -> Any:
    """The number of other labels whose centroids lie in a range of distances from each label's."""
    centres = centroids_of_labels(input_image)
    near = generate_proximal_neighbors_matrix(
        rust.distances(centres, centres), min_distance, max_distance
    )
    return ops.sum(converted(near, MASK), 0)


@operation(LABELS)
def proximal_neighbor_count_map(
    labels: Image, min_distance: float = -1, max_distance: float = -1
) -> Any:
    """Gives each label its `proximal_neighbor_count`."""
    return replace_values(labels, proximal_neighbor_count(labels, min_distance, max_distance))


def _add_extremes(statistic: str, which: str) -> None:
    doc = f"The {statistic} of each label's distances to its n {which} others."

    @operation(FLOAT, f"{statistic}_distance_n_{which}_neighbors", out=_LIST, doc=doc)
    def _(input_image_distance_matrix: Image, n: int = 1) -> Any:
        return rust.of_extremes(input_image_distance_matrix, n, which == "farthest", statistic)


def _mirrored(matrix: Image, diagonal: int = 0) -> Image:
    """The part below the diagonal, which is all that clEsperanto reads, on both sides of it."""
    rows, columns = index_along(matrix, 1), index_along(matrix, 2)
    return converted(
        ops.where(rows == columns, diagonal, ops.where(rows > columns, matrix, matrix.T)),
        matrix.dtype,
    )


def _add_touching_distance(statistic: str) -> None:
    doc = f"The {statistic} of each label's distances to those that it touches."

    @operation(FLOAT, f"{statistic}_distance_touching_neighbors", out=_LIST, doc=doc)
    def _(input_image_distance_matrix: Image, input_image_touch_matrix: Image) -> Any:
        touches = _mirrored(input_image_touch_matrix) != 0
        touches[0] = False
        return rust.of_columns(_mirrored(input_image_distance_matrix), touches, statistic)


def _add_neighbourhood(statistic: str) -> None:
    name, what = f"{statistic}_of_touching_neighbors", statistic.replace("_", " ")

    @operation(
        FLOAT, name, doc=f"The {what} of each label's value and those of the labels it touches."
    )
    def _(vector: Image, matrix: Image) -> Any:
        members = _mirrored(matrix, int(statistic != "mode"))
        return rust.of_columns(vector.reshape(-1, 1), members, statistic).reshape(vector.shape)

    @operation(
        FLOAT,
        f"{name}_map",
        doc=f"Gives each label the {what} of a map over those within some touches.",
    )
    def _mapped(map_: Image, labels: Image, radius: int = 1, ignore_background: bool = True) -> Any:
        values = read_map_values(map_, labels)
        return replace_values(
            labels, rust.of_neighborhoods(labels, values, radius, not ignore_background, statistic)
        )


_add_extremes("maximum", "nearest")
_add_extremes("mean", "nearest")
_add_extremes("mean", "farthest")
for _statistic in ("maximum", "minimum", "mean"):
    _add_touching_distance(_statistic)
for _statistic in ("maximum", "minimum", "mean", "median", "mode", "standard_deviation"):
    _add_neighbourhood(_statistic)
