"""Superpixels."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _operations as ops
from ..._adapting import adapted, as_float, internal, on_device
from ..._errors import BadValueError
from ..._native import Array


def _nearest(points: NDArray[Any], others: NDArray[Any], is_self: bool = False) -> NDArray[Any]:
    """For each point, the index of the first of the nearest others."""
    found = []
    for first in range(0, len(points), 256):
        squares = ((points[first : first + 256, None] - others) ** 2).sum(-1)
        if is_self:
            np.fill_diagonal(squares[:, first:], np.inf)
        found.append(squares.argmin(1))
    return np.concatenate(found)


def _seeds_in(mask: Array, count: int) -> tuple[NDArray[Any], float]:
    """Points that k-means spreads over a sample of the mask, and their usual distance."""
    # The original's generator and sample, so that the regions are the same.
    rng, places = np.random.RandomState(123), ops.flatnonzero(mask)

    def sample(size: int) -> NDArray[Any]:
        chosen = np.sort(rng.choice(places.size, min(size, places.size), replace=False))
        shape = (1,) * (3 - mask.ndim) + mask.shape
        return np.transpose(np.unravel_index(ops.take(places, chosen).numpy(), shape)).astype(float)

    seeds, points = sample(count), sample(10**mask.ndim * count)
    for _ in range(5):
        owners, sums = _nearest(points, seeds), np.zeros_like(seeds)
        np.add.at(sums, owners, points)
        counts = np.bincount(owners, minlength=len(seeds))[:, None]
        np.divide(sums, counts, out=seeds, where=counts > 0)
    return seeds, np.abs(seeds - seeds[_nearest(seeds, seeds, True)]).mean(0).max()


def _for_axes(given: Any, name: str, ndim: int) -> NDArray[Any]:
    values = np.asarray(given, float)
    if values.ndim != 1 or len(values) not in (ndim, 3):
        raise BadValueError(f"{name} has {values.size} elements, and the image {ndim} axes")
    if len(values) != ndim:
        warnings.warn(f"Input image is 2D: {name} number of elements must be 2", FutureWarning, 4)
    return values[-ndim:]


@adapted
def slic(
    image: Any,
    n_segments: int = 100,
    compactness: float = 10.0,
    max_num_iter: int = 10,
    sigma: Any = 0,
    spacing: Any = None,
    convert2lab: bool | None = None,
    enforce_connectivity: bool = True,
    min_size_factor: float = 0.5,
    max_size_factor: float = 3,
    slic_zero: bool = False,
    start_label: int = 1,
    mask: Any = None,
    *,
    channel_axis: int | None = -1,
) -> Any:
    """Labels of compact regions of about equal size, by k-means in place and colour."""
    image = as_float(image)
    if image.ndim == 2 and channel_axis is not None:
        raise BadValueError(
            f"channel_axis={channel_axis} indicates multichannel: give None for a gray image"
        )
    if start_label not in (0, 1):
        raise BadValueError("start_label must be 0 or 1")
    channels = image[None] if channel_axis is None else ops.moveaxis(image, channel_axis, 0)
    ndim, values, seeds, count = channels.ndim - 1, channels, None, float(n_segments)
    if mask is not None:
        mask = on_device(mask, bool)
        if mask.shape != channels.shape[1:]:
            raise BadValueError(f"mask has shape {mask.shape}, and must have {channels.shape[1:]}")
        values, (seeds, count) = channels[:, mask], _seeds_in(mask, n_segments)
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        what = "NaN" if np.isnan(low) else "infinite"
        raise BadValueError(f"unmasked {what} values in image are not supported")
    channels = (channels - low) / (high - low or 1)
    if channel_axis is not None and (convert2lab or (convert2lab is None and len(channels) == 3)):
        from ..color import rgb2lab

        channels = rgb2lab(channels, channel_axis=0)
    if spacing is not None and not np.ndim(spacing):
        raise TypeError("spacing must be None or iterable")
    spacing = np.ones(ndim) if spacing is None else _for_axes(spacing, "spacing", ndim)
    sigma = _for_axes(sigma, "sigma", ndim) if np.ndim(sigma) else sigma / spacing
    if sigma.any():
        channels = ops.gaussian_filter(channels, [0, *sigma])
    sizes = (min_size_factor, max_size_factor) if enforce_connectivity else None
    options = count, spacing, max_num_iter, bool(slic_zero), sizes
    labels = internal.superpixels(channels * (1 / compactness), mask, seeds, *options)
    return labels.astype(np.int64) + (start_label - 1)
