"""Numbering regions, and finding where they are."""

import math
from typing import Any

import numpy as np

from .._adapting import adapted, internal, on_device, on_host
from .._errors import BadTypeError, BadValueError
from .._native import Array
from ._arguments import finished, ops, output_type
from ._binary import cross
from ._ranks import real_image
from ._selection import tabulating


def _neighbours(structure: Any, ndim: int) -> Any:
    structure = cross(ndim) if structure is None else on_host(structure, bool)
    if structure.ndim != ndim:
        raise RuntimeError(f"structure has {structure.ndim} axes, and must have the input's {ndim}")
    if structure.shape != (3,) * ndim:
        raise BadValueError(f"structure has shape {structure.shape}, and its sides must be 3")
    return structure


@adapted
def label(input: Any, structure: Any = None, output: Any = None) -> Any:
    """Numbers the connected regions of non-zero pixels, and returns the labels and their count.

    With an array as `output` it returns only the count. The image has at most 3 axes.
    """
    image, is_array = real_image(input), isinstance(output, Array | np.ndarray)
    structure = _neighbours(structure, image.ndim)
    if (structure != np.flip(structure)).any():
        raise BadValueError("structure must be symmetric about its centre")
    if is_array and output.shape != image.shape:
        raise BadValueError(f"output has shape {output.shape}, and must have {image.shape}")
    usual = np.int32 if image.size < 2**31 - 2 else np.int64
    dtype, count = output_type(usual if output is None else output, image), 0
    if image.ndim == 0 or image.size == 0:
        labels = image != 0
    else:
        labels = internal.labelled_by_structure(image, structure)
    if image.size:
        count = int(labels.max())
    if np.array(count).astype(dtype) != count:
        raise RuntimeError(f"there are {count} regions, which {dtype} cannot number")
    labels = finished(labels, output, dtype)
    return count if is_array else (labels, count)


def around(array: Array, axis: int) -> Array:
    """With three axes, of which this is the middle one."""
    shape = array.shape
    return array.reshape((math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])))


@tabulating
def find_objects(input: Any, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """The slices of each label's bounding box, from label 1 on, and None where one is missing."""
    labels = real_image(input)
    if labels.dtype.kind not in "iu":
        labels = labels.astype(np.uint8 if labels.dtype.kind == "b" else np.int64)
    if 1 <= labels.ndim <= 3:
        found, *bounds = internal.statistics_by_label(labels, None, ["bounds"])
    else:
        found, bounds = internal.statistics_by_label(labels.ravel(), None, [])[0], []
        for axis in range(labels.ndim):
            bounds += internal.statistics_by_label(around(labels, axis), None, ["bounds"])[3:5]
    ids, ends = found.numpy(), [it.numpy().tolist() for it in bounds]
    sides = [map(slice, *ends[at : at + 2]) for at in range(0, len(ends), 2)]
    boxes: list[Any] = list(zip(*sides, strict=True)) if sides else [()] * len(ids)
    last = int(ids[-1]) if len(ids) else 0
    count = max_label if max_label > 0 else last
    if count == last == len(ids):
        return boxes
    return list(map(dict(zip(ids.tolist(), boxes, strict=True)).get, range(1, count + 1)))


@tabulating
def value_indices(arr: Any, *, ignore_value: Any = None) -> dict[Any, tuple[Any, ...]]:
    """For each value of an integer array, the indices where it occurs, as `nonzero` gives them."""
    image = on_device(arr)
    if image.dtype.kind not in "iu":
        raise BadValueError(f"Parameter 'arr' must be an integer array, and holds {image.dtype}")
    values, positions = image.ravel(), None
    if ignore_value is not None:
        positions = ops.flatnonzero(values != ignore_value)
        values = ops.take(values, positions, mode="clip") if positions.size else values[:0]
    if values.size == 0:
        return {}
    order = ops.argsort(values)
    order = order if positions is None else ops.take(positions, order, mode="clip")
    indices = internal.unravelled_positions(order, image.shape or (1,))
    if not isinstance(arr, Array):
        indices = [it.numpy() for it in indices]
    keys, counts = (it.numpy() for it in ops.unique(values, return_counts=True))
    ends = np.cumsum(counts).tolist()
    parts = list(map(slice, [0, *ends], ends))
    columns = [map(it.__getitem__, parts) for it in indices]
    return dict(zip(keys, zip(*columns, strict=True), strict=True))


@adapted
def watershed_ift(input: Any, markers: Any, structure: Any = None, output: Any = None) -> Any:
    """Gives each pixel the marker that reaches it with the smallest greatest step in value.

    Negative markers are background, and spread last. The work is done on the host. SciPy's also
    floods from the end of a row into the next, and misses some best paths; this one does neither.
    """
    image, markers = on_device(input), on_device(markers)
    if image.dtype not in (np.uint8, np.uint16):
        raise BadTypeError(f"input holds {image.dtype}, and must hold uint8 or uint16")
    if markers.shape != image.shape or markers.dtype.kind not in "iu":
        raise RuntimeError(f"markers must be integers of the input's shape {image.shape}")
    dtype = output_type(output, markers)
    labels = internal.foresting_transform(image, markers, _neighbours(structure, image.ndim))
    return finished(labels, output, dtype)
