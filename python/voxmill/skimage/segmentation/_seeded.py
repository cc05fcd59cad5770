"""Regions that grow from markers."""

import warnings
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, delivered, internal, on_device, on_host, supported
from ..._creation import ones, zeros
from ..._errors import BadValueError
from ..._native import Array, arange
from ..util import regular_grid


def _markers_for(image: Array, markers: Any, footprint: Any, inside: Array) -> Array:
    if markers is None:
        from ...ndimage import label

        minima = ops.local_minima(image, footprint=footprint) & inside
        found: Array = label(minima, footprint)[0]
        return found
    if np.ndim(markers):
        if np.shape(markers) != image.shape:
            raise BadValueError(f"markers has shape {np.shape(markers)}, not {image.shape}")
        return on_device(markers) * inside
    found = zeros(image.shape, np.int64)
    points = found[regular_grid(image.shape, markers)]
    points[...] = arange(1, points.size + 1).reshape(points.shape)
    return found * inside


@adapted
def watershed(
    image: Any,
    markers: Any = None,
    connectivity: Any = 1,
    offset: Any = None,
    mask: Any = None,
    compactness: float = 0,
    watershed_line: bool = False,
) -> Any:
    """Labels from flooding an image, low pixels first.

    Ties go as in the original, which takes one core of the host. `voxmill.watershed` is parallel.
    """
    image = on_device(image)
    if mask is not None and np.shape(mask) != image.shape:
        raise BadValueError(f"mask has shape {np.shape(mask)}, and must have {image.shape}")
    inside = ones(image.shape, bool) if mask is None else on_device(mask, bool)
    if np.ndim(connectivity) == 0:
        connectivity = ops.generate_binary_structure(image.ndim, connectivity or 1)
    footprint = on_host(connectivity, bool)
    if footprint.ndim != image.ndim or (
        offset is None and not all(it % 2 for it in footprint.shape)
    ):
        raise BadValueError("connectivity must have the image's axes, and odd lengths or an offset")
    steps = np.argwhere(footprint) - (np.array(footprint.shape) // 2 if offset is None else offset)
    steps = np.pad(steps[steps.any(1)], [(0, 0), (max(3 - image.ndim, 0), 0)])
    markers = _markers_for(image, markers, footprint, inside)
    options = steps.ravel(), [1.0], compactness, bool(watershed_line)
    return internal.flooded_in_order(image, markers, inside, *options).astype(
        markers.dtype, copy=False
    )


@adapted
def random_walker(
    data: Any,
    labels: Any,
    beta: float = 130,
    mode: str | None = "cg_j",
    tol: float = 0.001,
    copy: bool = True,
    return_full_prob: bool = False,
    spacing: Any = None,
    *,
    prob_tol: float = 0.001,
    channel_axis: int | None = None,
) -> Any:
    """The label of the seeds that a random walk from each pixel is likeliest to meet first.

    Every mode uses conjugate gradients, and "bf" runs them until only rounding is left.
    """
    if mode not in ("cg_mg", "cg", "cg_j", "bf", None):
        raise BadValueError(f"mode is {mode!r}, and must be cg_mg, cg, cg_j or bf")
    if mode == "cg":
        warnings.warn('"cg" mode has no preconditioner, and "cg_j" is faster', stacklevel=3)
    image, given = as_float(data), on_device(labels)
    seeds = given if given.dtype.kind == "i" else given.astype(np.int64)
    channels = image[None] if channel_axis is None else ops.moveaxis(image, channel_axis, 0)
    if channels.ndim not in (3, 4):
        raise BadValueError("data must have 2 or 3 dimensions beside its channels")
    if seeds.shape != channels.shape[1:]:
        raise BadValueError(f"labels has shape {seeds.shape}, and must have {channels.shape[1:]}")
    spacing = [1.0] * 3 if spacing is None else list(spacing)
    if len(spacing) not in (seeds.ndim, 3):
        raise BadValueError("spacing must have a number for each dimension")
    ids = ops.unique(seeds).numpy()
    if not (ids > 0).any():
        raise BadValueError("No seeds provided: give some pixels positive labels")
    if 0 not in ids:
        warnings.warn("Returning provided labels, since none is 0", stacklevel=3)
        return (
            ops.stack([seeds == it for it in ids[ids > 0]], -1)
            if return_full_prob
            else given.copy()
        )

    numbers = np.maximum(np.arange(len(ids)) - np.searchsorted(ids, 0), -1)
    ranked = ops.map_array(seeds, ids, numbers)
    tolerance = 100 * np.finfo(supported(float)).eps if mode == "bf" else tol
    options = int(numbers[-1]), beta, spacing, tolerance, mode != "cg"
    chances = internal.walk_chances(channels, ranked, *options)
    if chances.min() < -prob_tol or chances.max() > 1 + prob_tol:
        advice = "lower `beta` or `tol`"
        warnings.warn(f"The probability range is outside [0, 1]: {advice}", stacklevel=3)
    is_isolated = not (chances.any(0) & (ranked == 0)).any()
    if is_isolated:
        warnings.warn("All unlabeled pixels are isolated from the seeds", stacklevel=3)
    if return_full_prob:
        return chances
    # A pixel that no seed reaches has no chance at all.
    unreached = (ranked < 0) | (~chances.any(0) & bool(ids[0] < 0))
    found = ops.where(unreached, seeds.clip(None, -is_isolated), chances.argmax(0) + 1).astype(
        given.dtype
    )
    return delivered(found, None if copy else labels)
