"""Thresholds, labelling, and changing labels."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _native
from .. import _operations as ops
from .._errors import BadValueError
from ._array import Array, filled_like
from ._declaring import Image, Triple, is_box, operation, same, trimmed, volume
from ._devices import Device, own_device
from ._elements import FLOAT, LABELS, MASK, converted, rust, traced


def ids(labels: Image) -> Image:
    return labels if labels.dtype == LABELS else converted(labels, LABELS)


def _add_threshold(method: str) -> None:
    @operation(
        MASK, f"threshold_{method}", doc=f"Marks the pixels above the level of {method}'s rule."
    )
    def _(input_image: Image) -> Any:
        level = ops.mean(input_image) if method == "mean" else rust.level(input_image, method)
        return traced(input_image) > float(level)


for _method in ["isodata", "li", "mean", "otsu", "triangle", "yen"]:
    _add_threshold(_method)


@operation(LABELS)
def connected_component_labeling(input_image: Image, connectivity: str = "box") -> Any:
    """Numbers the connected regions of pixels that are not 0."""
    return rust.components(input_image, is_box(connectivity))


@operation(LABELS)
def gauss_otsu_labeling(input_image0: Image, outline_sigma: float = 0) -> Any:
    """Numbers the regions above Otsu's level after smoothing."""
    return ops.label(rust.bright_mask(input_image0, outline_sigma))


@operation(LABELS)
def voronoi_otsu_labeling(
    input_image: Image, spot_sigma: float = 2, outline_sigma: float = 2
) -> Any:
    """Shares those regions among their local maxima."""
    return rust.grown_from_peaks(input_image, spot_sigma, outline_sigma)


@operation(LABELS)
def eroded_otsu_labeling(
    input_image: Image, number_of_erosions: int = 5, outline_sigma: float = 2
) -> Any:
    """Shares those regions among the parts that erosion leaves of them."""
    return rust.grown_from_cores(input_image, number_of_erosions, outline_sigma)


@operation(MASK)
def morphological_chan_vese(
    input_image: Image,
    output_image: Image | None = None,
    num_iter: int = 100,
    smoothing: int = 1,
    lambda1: float = 1,
    lambda2: float = 1,
) -> Any:
    """Parts an image into two even regions. The contour starts from any given output."""
    start = None if output_image is None else trimmed(output_image)
    mask = rust.chan_vese(trimmed(input_image), start, num_iter, smoothing, (lambda1, lambda2))
    return mask.reshape(input_image.shape)


@operation(LABELS, out="output_labels")
def voronoi_labeling(input_binary: Image) -> Any:
    """Numbers the regions of a mask, and grows them until they fill the image."""
    return rust.grown(connected_component_labeling(input_binary), None, None)


@operation(LABELS)
def masked_voronoi_labeling(input_image: Image, mask: Image) -> Any:
    """The same within a second mask."""
    return rust.grown(connected_component_labeling(input_image), mask, None)


@operation(LABELS)
def extend_labeling_via_voronoi(input_image: Image) -> Any:
    """Grows labels until they fill the image."""
    return rust.grown(input_image, None, None)


@operation(LABELS)
def dilate_labels(input_image: Image, radius: int = 2) -> Any:
    """Grows labels into the background by an octagon."""
    return rust.grown(input_image, None, max(int(radius), 0))


@operation(LABELS)
def erode_labels(input_image: Image, radius: int = 1, relabel: bool = False) -> Any:
    """Shrinks labels away from the background and each other. `relabel` numbers the pieces."""
    return rust.eroded_labels(input_image, max(int(radius), 0), relabel)


@operation(LABELS)
def erode_connected_labels(input_image: Image, radius: int = 1) -> Any:
    """Shrinks labels away from the background only."""
    return rust.eroded_clumps(input_image, max(int(radius), 0))


def _add_rounding(name: str, doc: str, rule: Callable[[Image, int], Any]) -> None:
    @operation(LABELS, name, doc=doc)
    def _(input_image: Image, radius: int = 0) -> Any:
        return rule(input_image, int(radius)) if radius >= 1 else converted(input_image, LABELS)


_add_rounding("closing_labels", "Grows labels and shrinks them again.", rust.closed_labels)
_add_rounding(
    "opening_labels",
    "Shrinks labels and grows them again.",
    lambda it, by: dilate_labels(erode_labels(it, by), by),
)
_add_rounding(
    "smooth_labels",
    "Opens labels, and gives what that removed to the nearest.",
    rust.smoothed_labels,
)
_add_rounding(
    "smooth_connected_labels",
    "Shrinks labels away from the background only, and grows them again.",
    lambda it, by: dilate_labels(erode_connected_labels(it, by), by),
)


@operation(LABELS)
def label_spots(input_image: Image) -> Any:
    """Numbers the pixels that are not 0."""
    spots = input_image != 0
    return traced(ops.cumsum(spots).reshape(spots.shape)) * spots


@operation(MASK)
def detect_label_edges(input_image: Image) -> Any:
    """Marks the pixels that share a face with another label or the background."""
    return rust.label_edges(input_image)


@operation()
def reduce_labels_to_label_edges(input_image: Image) -> Any:
    """Keeps only the labels' outermost pixels."""
    return traced(input_image) * rust.label_edges(input_image)


@operation()
def relabel_sequential(input_image: Image, blocksize: int = 4096) -> Any:
    """Numbers the labels from 1 without gaps, in their order."""
    return ops.relabel_sequential(ids(input_image))


@operation(LABELS)
def merge_touching_labels(input_image: Image) -> Any:
    """Makes one label of those that share a face."""
    return rust.merged_labels(input_image)


@operation(LABELS)
def combine_labels(input_image0: Image, input_image1: Image) -> Any:
    """The second image's labels over the first's, numbered without gaps."""
    first, second = ids(input_image0), ids(input_image1)
    return ops.relabel_sequential(ops.where(second > 0, second + int(ops.max(first)), first))


@operation(LABELS)
def flag_existing_labels(input_image: Image) -> Any:
    """A vector with 1 for each id that occurs."""
    labels = ids(input_image)
    flags = filled_like(labels, 0, LABELS, int(ops.max(labels)) + 1)
    flags[ops.unique(labels)] = 1
    return flags


def _kept(labels: Image, chosen: Any) -> Any:
    """The chosen ids, numbered from 1 in their order, and 0 for the others."""
    chosen = np.asarray(chosen, LABELS)
    return ops.map_array(ids(labels), chosen, np.arange(1, len(chosen) + 1, dtype=LABELS))


@operation()
def remove_labels(input_image: Image, list_: Image) -> Any:
    """Removes the labels whose entry in a vector is not 0, and numbers the others without gaps."""
    return _kept(input_image, np.flatnonzero(list_.numpy().ravel()[1:] == 0) + 1)


@operation(LABELS)
def remove_labels_on_edges(input_image: Image, exclude: Triple = True) -> Any:
    """Removes the labels that reach an end of the chosen axes."""
    labels = volume(ids(input_image))
    table = ops.regionprops_table(labels, properties=["label", "bbox"])
    is_inner = np.ones(len(table["label"]), bool)
    for axis, length in enumerate(labels.shape):
        if exclude[axis] and length > 1:
            is_inner &= (table[f"bbox-{axis}"] > 0) & (table[f"bbox-{axis + 3}"] < length)
    return _kept(input_image, table["label"][is_inner])


def _by_size(labels: Image, test: Callable[[Any], Any]) -> Any:
    table = ops.regionprops_table(ids(labels), properties=["label", "num_pixels"])
    return _kept(labels, table["label"][test(table["num_pixels"])])


@operation(LABELS)
def filter_label_by_size(
    input_image: Image, minimum_size: float = 0, maximum_size: float = 100
) -> Any:
    """Keeps the labels whose number of pixels lies in a range."""
    return _by_size(input_image, lambda size: (minimum_size <= size) & (size <= maximum_size))


@operation(LABELS)
def remove_small_labels(input_image: Image, minimum_size: float = 100) -> Any:
    """Removes the labels with fewer pixels."""
    return _by_size(input_image, lambda size: size >= minimum_size)


@operation(LABELS)
def remove_large_labels(input_image: Image, maximum_size: float = 100) -> Any:
    """Removes the labels with more pixels."""
    return _by_size(input_image, lambda size: size <= maximum_size)


def _add_removal(where: str) -> None:
    doc = (
        f"Removes the labels whose value in a vector or a map is {where.replace('_', ' ')} a range."
    )

    @operation(same, f"remove_labels_with_map_values_{where}_range", doc=doc)
    def _(input_image: Image, values: Image, min_value: float = 0, max_value: float = 100) -> Any:
        if values.shape == input_image.shape:
            table = ops.regionprops_table(ids(input_image), values, ["label", "intensity_max"])
            labels, own = table.values()
        else:
            own = values.numpy().ravel()[1:]
            labels = np.arange(1, len(own) + 1)
        is_within = (min_value <= own) & (own <= max_value)
        return _kept(input_image, labels[is_within != (where == "within")])


_add_removal("within")
_add_removal("out_of")


def artificial_tissue(
    width: int = 256,
    height: int = 256,
    depth: int = 1,
    delta_x: float = 10.0,
    delta_y: float = 10.0,
    delta_z: float = 0.0,
    sigma_x: float = 3.0,
    sigma_y: float = 3.0,
    sigma_z: float = 0.0,
    device: Device | None = None,
) -> Array:
    """Cells that fill an image, from a grid of seeds with steps `delta`, each moved by chance."""
    ndim = 3 if depth > 1 else 2
    extent, sigmas = (width, height, depth)[:ndim], (sigma_x, sigma_y, sigma_z)[:ndim]
    steps = (delta_x, delta_y, delta_z or depth)[:ndim]
    if min(*steps, *extent) < 1:
        raise BadValueError(
            f"the size is {extent} and the steps {steps}, and all must be at least 1"
        )
    count = math.prod(math.ceil(length / step) for length, step in zip(extent, steps, strict=True))
    shifts = np.random.default_rng().normal(0, np.reshape(sigmas, (-1, 1)), (ndim, count))
    like = _native.empty(extent[::-1], MASK, device=own_device(device))
    return Array(rust.tissue(like, steps, shifts.astype(FLOAT)))
