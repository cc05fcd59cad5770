"""Mutual information."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _operations as ops
from ..._adapting import adapted, float_type, internal, on_device, on_host
from ..._errors import BadValueError
from ..._native import Array


def _entropy(counts: NDArray[Any]) -> Any:
    shares = counts[counts > 0] / counts.sum()
    return -(shares @ np.log(shares))


def _padded(image: Array, shape: Any) -> Array:
    widths = [(0, int(it)) for it in shape - image.shape]
    return ops.pad(image, widths) if any(after for _, after in widths) else image


def _edges(image: Array, count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    low, high = dtype.type(image.min()), dtype.type(image.max())
    if not np.isfinite([low, high]).all():
        raise BadValueError("the images must be finite")
    margin = 0.5 if low == high else 0
    return np.linspace(low - margin, high + margin, count + 1)


@adapted
def normalized_mutual_information(image0: Any, image1: Any, *, bins: Any = 100) -> Any:
    """The sum of two images' entropies over their joint one. The smaller is padded with zeros."""
    a, b = on_device(image0), on_device(image1)
    if a.ndim != b.ndim:
        raise BadValueError(f"the images have {a.ndim} and {b.ndim} axes, and must have as many")
    shape = np.maximum(a.shape, b.shape)
    images = _padded(a, shape), _padded(b, shape)
    counts = np.broadcast_to(bins, 2)
    edges = [_edges(it, count, float_type(a, b)) for it, count in zip(images, counts, strict=True)]
    ends = [float(it[end]) for it in edges for end in (0, -1)]
    joint = on_host(internal.joint_counts(*images, *map(on_device, edges), ends))
    return (_entropy(joint.sum(axis=0)) + _entropy(joint.sum(axis=1))) / _entropy(joint)
