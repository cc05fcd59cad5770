"""Editing and showing labels."""

from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, delivered, on_device, on_host
from ..._errors import BadTypeError, BadValueError
from ..._native import Array
from ._array_map import ArrayMap


@adapted
def clear_border(
    labels: Any, buffer_size: int = 0, bgval: float = 0, mask: Any = None, *, out: Any = None
) -> Any:
    """The labels without the objects that touch the image's edge, or the outside of `mask`."""
    labels = on_device(labels)
    if mask is None and any(buffer_size >= side for side in labels.shape):
        raise BadValueError("buffer_size must be less than the image's size")
    if mask is not None and on_device(mask).dtype != bool:
        raise BadTypeError("mask must be of type bool")
    whole = labels.astype(np.int64) if labels.dtype.kind == "f" else labels
    cleared = ops.clear_border(whole, buffer_size, np.array(bgval).astype(whole.dtype).item(), mask)
    return delivered(cleared.astype(labels.dtype, copy=False), out)


@adapted
def expand_labels(label_image: Any, distance: float = 1, spacing: Any = 1) -> Any:
    """Labels that have grown by a distance, without overlapping."""
    labels = on_device(label_image)
    if distance < 0:
        return labels * False
    # Of equally near pixels SciPy takes the first by the last axis, and voxmill by the first.
    whole = labels.astype(np.int64) if labels.dtype.kind == "f" else labels
    grown = ops.expand_labels(
        whole.T, distance, np.flip(1 if spacing is None else spacing).tolist()
    )
    return grown.T.astype(labels.dtype)


@adapted
def find_boundaries(
    label_img: Any, connectivity: int = 1, mode: str = "thick", background: int = 0
) -> Any:
    """A mask of the pixels beside another label."""
    labels = on_device(label_img)
    labels = labels.astype(np.int64) if labels.dtype.kind == "f" else labels
    return ops.find_boundaries(labels, min(connectivity, labels.ndim), mode, background)


@adapted
def mark_boundaries(
    image: Any,
    label_img: Any,
    color: Any = (1, 1, 0),
    outline_color: Any = None,
    mode: str = "outer",
    background_label: int = 0,
) -> Any:
    """An RGB image of floats, with the labels' boundaries drawn on it."""
    marked = as_float(image)
    marked = ops.broadcast_to(marked[..., None], (*marked.shape, 3)) if marked.ndim == 2 else marked
    if mode == "subpixel":
        marked = ops.stack(
            [
                ops.zoom(it, [2 - 1 / side for side in it.shape], mode="mirror")
                for it in ops.moveaxis(marked, -1, 0)
            ],
            -1,
        )
    lines = find_boundaries(on_device(label_img), mode=mode, background=background_label)
    if outline_color is not None:
        outlines = ops.maximum_filter(lines, 3)[..., None]
        marked = ops.where(outlines, on_host(outline_color, marked.dtype), marked)
    return ops.where(lines[..., None], on_host(color, marked.dtype), marked)


def _ranked(labels: Array, offset: int) -> tuple[Array, Any, Any]:
    """The new labels, the ids that occur, and what each becomes."""
    if offset <= 0 or labels.dtype.kind not in "iu":
        kind = BadValueError if offset <= 0 else BadTypeError
        raise kind("labels must be of integer type, and the offset positive")
    old = ops.unique(labels).numpy()
    if old.size and old[0] < 0:
        raise BadValueError("the labels hold negative values")
    new = np.where(old > 0, np.cumsum(old > 0, dtype=np.uint64) + np.uint64(int(offset) - 1), 0)
    needed = np.min_scalar_type(new.max(initial=0))
    fits = new.max(initial=0) <= np.iinfo(labels.dtype).max
    new = new.astype(labels.dtype if fits else needed)
    return ops.map_array(labels, old, new), old, new


@adapted
def relabel_sequential(label_field: Any, offset: int = 1) -> Any:
    """Labels numbered without gaps from `offset` on, and the maps there and back."""
    labels, old, new = _ranked(on_device(label_field), offset)
    return labels, ArrayMap(old, new), ArrayMap(new, old)


@adapted
def join_segmentations(s1: Any, s2: Any, return_mapping: bool = False) -> Any:
    """Labels that are the same where both inputs' are; if asked, also the maps back to each."""
    if np.shape(s1) != np.shape(s2):
        raise BadValueError(f"the labels have shapes {np.shape(s1)} and {np.shape(s2)}")
    first, *first_ids = _ranked(on_device(s1), 1)
    second, *second_ids = _ranked(on_device(s2), 1)
    factor = int(second_ids[1].max(initial=0)) + 1
    joined, pairs, new = _ranked(first.astype(np.int64) * factor + second.astype(np.int64), 1)
    dtype = np.result_type(first.dtype, second.dtype)
    if dtype.kind in "iu" and new.max(initial=0) <= np.iinfo(dtype).max:
        joined, new = joined.astype(dtype, copy=False), new.astype(dtype)
    if not return_mapping:
        return joined
    parts = zip((first_ids, second_ids), divmod(pairs, factor), strict=True)
    return joined, *(ArrayMap(new, old[np.searchsorted(ranks, it)]) for (old, ranks), it in parts)
