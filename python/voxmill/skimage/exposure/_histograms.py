"""Histograms, and contrast that follows them."""

import warnings
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, dtype_of, float_type, internal, on_device, on_host, supported
from ..._errors import BadValueError
from ..._native import Array
from ..color import rgb2gray, rgba2rgb
from ..util import img_as_uint
from ..util._types import limits_of, narrowed


def _counted(image: Array, nbins: Any, bounds: Any) -> Any:
    if image.dtype.kind in "iu" or np.ndim(nbins) == 0:
        return internal.centred_histogram(image, 1 if np.ndim(nbins) else nbins, bounds)
    edges = on_host(nbins)
    return ops.histogram(image, edges.tolist())[0], on_device((edges[:-1] + edges[1:]) / 2)


@adapted
def histogram(
    image: Any,
    nbins: Any = 256,
    source_range: str = "image",
    normalize: bool = False,
    *,
    channel_axis: int | None = None,
) -> Any:
    """Counts and bin centres. Each integer has its own bin, of which there may be 2^24."""
    if source_range not in ("image", "dtype"):
        raise BadValueError(
            f"Incorrect value for `source_range` argument: {source_range!r} is not image or dtype"
        )
    dtype, image = dtype_of(image), on_device(image)
    if channel_axis is None and image.ndim == 3 and image.shape[-1] < 4:
        warnings.warn("This might be a color image: give channel_axis to count apart", stacklevel=3)
    bounds = limits_of(image.dtype) if source_range == "dtype" else None
    if image.dtype == np.bool_:
        image = image.astype(supported(np.float64))
    if image.size == 0 and image.dtype.kind == "f":
        bounds = bounds or (0, 1)
    if channel_axis is None:
        counts, centres = _counted(image, nbins, bounds)
    else:
        bounds = bounds or internal.least_and_greatest(image)
        each = [_counted(it, nbins, bounds) for it in ops.moveaxis(image, channel_axis, 0)]
        counts, centres = ops.stack([it[0] for it in each]), each[0][1]
    if normalize:
        counts = counts.astype(supported(np.float64)) / counts.sum(axis=-1, keepdims=True)
    return counts, narrowed(centres, dtype)


@adapted
def cumulative_distribution(image: Any, nbins: Any = 256) -> Any:
    """The share of the pixels up to each bin of `histogram`, and the bins' centres."""
    image = on_device(image)
    counts, centres = histogram(image, nbins)
    return counts.cumsum().astype(float_type(image)) / image.size, centres


@adapted
def equalize_hist(image: Any, nbins: int = 256, mask: Any = None) -> Any:
    """Gives each pixel the share of the mask's pixels that are no brighter. NaN stays."""
    image, mask = on_device(image), None if mask is None else on_device(mask, np.bool_)
    return internal.hist_equalized(image, nbins, mask, float_type(image))


@adapted
def equalize_adapthist(
    image: Any, kernel_size: Any = None, clip_limit: float = 0.01, nbins: int = 256
) -> Any:
    """Equalises tiles' histograms within a limit (CLAHE), in an image of 1 to 3 axes, or RGB.

    A pixel may differ from the original's by one of the 16383 levels.
    """
    image, colors, greatest = on_device(image), None, None
    dtype = float_type(image)
    if image.ndim == 3 and image.shape[2] in (3, 4):
        colors = image[..., :3]
        image = ops.maximum(ops.maximum(image[..., 0], image[..., 1]), image[..., 2])
        greatest = image[..., None]
    if kernel_size is not None:
        if np.ndim(kernel_size) and len(kernel_size) != image.ndim:
            raise BadValueError(f"Incorrect value of `kernel_size`: it needs {image.ndim} lengths")
        kernel_size = np.asarray(kernel_size).astype(int).tolist()
    whole = image if image.dtype == np.uint8 else img_as_uint(image)
    return internal.unit_adapthist(whole, colors, greatest, kernel_size, clip_limit, nbins, dtype)


@adapted
def match_histograms(image: Any, reference: Any, *, channel_axis: int | None = None) -> Any:
    """Changes values, but not their order, to be distributed like the reference's. NaN stays."""
    image, reference = on_device(image), on_device(reference)
    keeps_type = channel_axis is not None and image.dtype.kind != "f"
    dtype = image.dtype if keeps_type else float_type(image)
    return internal.histograms_matched(image, reference, channel_axis, supported(np.float64), dtype)


@adapted
def is_low_contrast(
    image: Any,
    fraction_threshold: float = 0.05,
    lower_percentile: float = 1,
    upper_percentile: float = 99,
    method: str = "linear",
) -> Any:
    """Whether two percentiles lie closer than a share of the type's range."""
    image = on_device(image)
    if image.dtype == np.bool_:
        return internal.least_and_greatest(image) != (False, True)
    if image.ndim == 3 and image.shape[2] in (3, 4):
        image = rgb2gray(rgba2rgb(image) if image.shape[2] == 4 else image)
    low, high = on_host(ops.percentile(image, [lower_percentile, upper_percentile]), np.float64)
    least, most = limits_of(image.dtype)
    return (high - low) / (most - least) < fraction_threshold
