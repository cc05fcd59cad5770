"""The background under a rolling ball."""

import warnings
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import DEPRECATED, adapted, on_device, on_host, plainly_signed


@plainly_signed
def ball_kernel(radius: float, ndim: int) -> Any:
    """The heights of half a ball, and infinity beside it."""
    reach = np.ceil(radius)
    squares = sum(it**2 for it in np.ix_(*[np.arange(-reach, reach + 1)] * ndim))
    return np.where(np.sqrt(squares) > radius, np.inf, np.sqrt(np.maximum(radius**2 - squares, 0)))


@plainly_signed
def ellipsoid_kernel(shape: Any, intensity: float) -> Any:
    """The heights of half an ellipsoid that fits `shape`, and infinity beside it."""
    halves = np.maximum(np.asarray(shape) // 2, 1)
    squares = sum(it**2 for it in np.ix_(*[np.arange(-half, half + 1) / half for half in halves]))
    return np.where(squares > 1, np.inf, intensity * np.sqrt(np.maximum(1 - squares, 0)))


@adapted
def rolling_ball(
    image: Any,
    *,
    radius: float = 100,
    kernel: Any = None,
    nansafe: bool = False,
    num_threads: Any = DEPRECATED,
    workers: int | None = None,
) -> Any:
    """The surface that a ball or another kernel reaches from below. `workers` is ignored."""
    if num_threads is not DEPRECATED:
        warnings.warn("Parameter `num_threads` is deprecated: use `workers`", FutureWarning, 3)
    kernel = None if kernel is None else on_host(kernel)
    image = on_device(image)
    background = ops.rolling_ball(image, radius=radius, kernel=kernel)
    if nansafe and image.dtype.kind == "f":
        box = 2 * int(np.ceil(radius)) + 1 if kernel is None else kernel.shape
        return ops.where(
            ops.maximum_filter(ops.isnan(image), box, mode="constant"), np.nan, background
        )
    return background.astype(image.dtype, copy=False)
