"""Filters over a window, which continue the image with its nearest pixel."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from .. import _operations as ops
from .._errors import BadValueError
from ._array import Array
from ._declaring import (
    Image,
    Triple,
    delivered,
    for_axes,
    for_image,
    is_box,
    operation,
    same,
    trimmed,
    volume,
)
from ._elements import FLOAT, MASK, converted, real, rust, store, traced, wide
from ._pointwise import index_along

_Filter = Callable[..., Any]


def _window(image: Image, radius: Triple, connectivity: str) -> dict[str, Any]:
    """The options of voxmill's filters for a box, or for the ellipsoid within it."""
    if not all(0 <= it < math.inf for it in radius):
        raise BadValueError(f"the radii along z, y and x are {radius}, and must be at least 0")
    radii = [
        int(it) if length > 1 else 0
        for it, length in zip(for_axes(radius, image), image.shape, strict=True)
    ]
    if is_box(connectivity):
        return {"size": [2 * it + 1 for it in radii], "mode": "nearest"}
    return {"footprint": _ellipsoid(*radii), "mode": "nearest"}


@lru_cache(16)
def _ellipsoid(*radii: int) -> Any:
    offsets = np.ogrid[tuple(slice(-it, it + 1) for it in radii)]
    scale = math.prod(it or 1 for it in radii)
    steps = (offset * (scale // (it or 1)) for offset, it in zip(offsets, radii, strict=True))
    return sum(step**2 for step in steps) <= scale**2


def _mean(image: Image, size: Any = None, footprint: Any = None, mode: str = "nearest") -> Any:
    """For integers, the sums are made whole again, so that truncating cannot lose 1."""
    count = math.prod(size) if footprint is None else int(footprint.sum())
    if footprint is None:
        means = ops.uniform_filter(image, size, mode=mode)
    else:
        means = ops.correlate(image, (footprint / count).astype(FLOAT), mode=mode)
    return means if image.dtype == FLOAT else ops.rint(traced(means) * count) / count


def _mode(image: Image, size: Any = None, footprint: Any = None, mode: str = "nearest") -> Any:
    return rust.commonest(image, np.ones(size, bool) if footprint is None else footprint)


def _of_mask(filter: _Filter) -> _Filter:
    return lambda image, **window: filter(image != 0, **window)


def _windowed(name: str, result: Any, filter: _Filter, what: str) -> None:
    @operation(result, name, doc=f"{what} over a box, or over the ellipsoid for 'sphere'.")
    def _(input_image: Image, radius: Triple = 1, connectivity: str = "box") -> Any:
        return filter(input_image, **_window(input_image, radius, connectivity))


_MORPHOLOGY: list[tuple[str, _Filter]] = [
    ("dilate", ops.maximum_filter),
    ("erode", ops.minimum_filter),
    ("closing", ops.grey_closing),
    ("opening", ops.grey_opening),
]
for _name, _filter in _MORPHOLOGY:
    _windowed(f"grayscale_{_name}", same, _filter, f"An image's {_filter.__name__}")
    _windowed(f"binary_{_name}", same, _of_mask(_filter), f"A mask's {_filter.__name__}")
_windowed("maximum_filter", same, ops.maximum_filter, "The greatest value")
_windowed("minimum_filter", same, ops.minimum_filter, "The least value")
_windowed("mean_filter", same, _mean, "The mean")
_windowed("median", same, ops.median_filter, "The median")
_windowed("top_hat", same, ops.white_tophat, "The image less its opening")
_windowed("bottom_hat", same, ops.black_tophat, "The closing less the image")
_windowed("variance_filter", FLOAT, ops.variance_filter, "The variance")
_windowed(
    "standard_deviation",
    FLOAT,
    lambda image, **window: ops.sqrt(traced(ops.variance_filter(image, **window))),
    "The standard deviation",
)
_windowed(
    "mode",
    lambda dtype: MASK if dtype == FLOAT else dtype,
    _mode,
    "The commonest value, or the least of several,",
)


def _by_footprint(name: str, *filters: _Filter) -> None:
    @operation(same, name, doc=f"The {name} by a footprint's centre and its pixels that are not 0.")
    def _(input_image: Image, footprint: Image) -> Any:
        cells = for_image(footprint, input_image) != 0
        cells[tuple(side // 2 for side in cells.shape)] = True
        for filter in filters:
            input_image = filter(input_image, footprint=cells, mode="nearest")
        return input_image


_by_footprint("dilation", ops.maximum_filter)
_by_footprint("erosion", ops.minimum_filter)
_by_footprint("closing", ops.maximum_filter, ops.minimum_filter)
_by_footprint("opening", ops.minimum_filter, ops.maximum_filter)


@operation(FLOAT)
def convolve(input_image0: Image, input_image1: Image) -> Any:
    """The correlation of an image with a kernel, which is not mirrored."""
    return ops.correlate(input_image0, for_image(input_image1, input_image0), mode="nearest")


@operation(FLOAT)
def local_cross_correlation(input_image: Image, kernel: Image) -> Any:
    """The cosine of the angle between each window and a kernel."""
    return rust.local_correlation(input_image, for_image(kernel, input_image))


@operation(FLOAT)
def gaussian_blur(input_image: Image, sigma: Triple = 0) -> Any:
    """Smooths with a Gaussian."""
    return rust.blurred(input_image, for_axes(sigma, input_image))


@operation(FLOAT)
def gaussian_derivative(input_image: Image, sigma: Triple = 0, order: Triple = 0) -> Any:
    """Filters with a Gaussian or its first or second derivative, in clEsperanto's scale."""
    orders = [int(it) for it in for_axes(order, input_image)]
    return rust.gaussian_derivative(input_image, for_axes(sigma, input_image), orders)


@operation(FLOAT)
def difference_of_gaussian(input_image: Image, sigma1: Triple = 2, sigma2: Triple = 2) -> Any:
    """One smoothing less another."""
    return traced(gaussian_blur(input_image, sigma1)) - gaussian_blur(input_image, sigma2)


@operation(FLOAT)
def subtract_gaussian_background(input_image: Image, sigma: Triple = 2) -> Any:
    """The image less its smoothing."""
    return real(input_image) - gaussian_blur(input_image, sigma)


@operation(FLOAT)
def divide_by_gaussian_background(input_image: Image, sigma: Triple = 2) -> Any:
    """The image over its smoothing."""
    return real(input_image) / gaussian_blur(input_image, sigma)


def _gradient(letter: str, axis: int) -> None:
    @operation(FLOAT, f"gradient_{letter}", doc=f"NumPy's gradient along {letter}.")
    def _(input_image: Image) -> Any:
        steps = ops.correlate1d(volume(input_image), [-1, 0, 1], axis, mode="nearest")
        index, last = index_along(steps, axis), steps.shape[axis] - 1
        halved = ops.where((index == 0) | (index == last), steps, traced(steps) / 2)
        return converted(halved, FLOAT).reshape(input_image.shape)


for _axis, _letter in enumerate("zyx"):
    _gradient(_letter, _axis)


@operation(FLOAT)
def laplace(input_image: Image, connectivity: str = "box") -> Any:
    """The sum of each pixel's differences from its neighbours."""
    image = trimmed(input_image)
    weights = (
        -ops.generate_binary_structure(image.ndim, image.ndim if is_box(connectivity) else 1)
        .numpy()
        .astype(FLOAT)
    )
    weights[(1,) * image.ndim] -= weights.sum()
    return ops.correlate(image, weights, mode="nearest").reshape(input_image.shape)


@operation(FLOAT)
def sobel(input_image: Image) -> Any:
    """The length of the Sobel gradient."""
    return rust.sobel_magnitude(trimmed(input_image)).reshape(input_image.shape)


def _eigenvalues(image: Image, sigma: float | None) -> list[Image]:
    return [it.reshape(image.shape) for it in rust.hessian_eigenvalues(trimmed(image), sigma)]


def _in_outputs(values: list[Image], outputs: list[Image | None]) -> list[Array]:
    outputs = outputs if len(values) == 3 else outputs[::2]
    return [
        delivered(it, FLOAT, out, is_view=True) for it, out in zip(values, outputs, strict=False)
    ]


@operation(out=None)
def hessian_eigenvalues(
    input_image: Image,
    small_eigenvalue: Image | None = None,
    middle_eigenvalue: Image | None = None,
    large_eigenvalue: Image | None = None,
) -> Any:
    """The eigenvalues of the second differences, as a list from the greatest down."""
    return _in_outputs(
        _eigenvalues(input_image, None), [large_eigenvalue, middle_eigenvalue, small_eigenvalue]
    )


@operation(out=None)
def hessian_gaussian_eigenvalues(
    input_image: Image,
    small_eigenvalue: Image | None = None,
    middle_eigenvalue: Image | None = None,
    large_eigenvalue: Image | None = None,
    sigma: float = 1,
) -> Any:
    """The same from `gaussian_derivative`."""
    return _in_outputs(
        _eigenvalues(input_image, sigma), [large_eigenvalue, middle_eigenvalue, small_eigenvalue]
    )


@operation(FLOAT, is_view=True)
def large_hessian_eigenvalue(input_image: Image) -> Any:
    """The first of `hessian_eigenvalues`."""
    return _eigenvalues(input_image, None)[0]


@operation(FLOAT, is_view=True)
def small_hessian_eigenvalue(input_image: Image) -> Any:
    """The last of `hessian_eigenvalues`."""
    return _eigenvalues(input_image, None)[-1]


@operation()
def tubeness(input_image: Image, sigma: float = 1) -> Any:
    """Brings out bright ridges of one width."""
    return rust.ridges(trimmed(input_image), [sigma]).reshape(input_image.shape)


@operation()
def sato_filter(
    input_image: Image, sigma_minimum: float = 1, sigma_maximum: float = 3, sigma_step: float = 1
) -> Any:
    """The greatest `tubeness` over a range of sigmas, without its end."""
    if not sigma_step > 0:
        raise BadValueError(f"sigma_step is {sigma_step}, and must be above 0")
    sigmas = np.arange(sigma_minimum, sigma_maximum, sigma_step, dtype=float)
    return rust.ridges(trimmed(input_image), sigmas).reshape(input_image.shape)


@operation()
def kuwahara_filter(input_image: Image, radius: int = 1, sigma: float = 1.0) -> Any:
    """Smooths and keeps edges, by favouring each pixel's evenest quadrants or octants."""
    image, reach = trimmed(input_image), 2 * int(radius) + 1
    smooth = ops.kuwahara_filter(ops.pad(image, reach, mode="edge"), reach, sigma)
    return smooth[(slice(reach, -reach),) * image.ndim].copy().reshape(input_image.shape)


@operation()
def clahe(
    input_image: Image,
    tile_size: int = 8,
    clip_limit: float = 0.01,
    minimum_intensity: float = math.nan,
    maximum_intensity: float = math.nan,
) -> Any:
    """Equalises the histogram of a moving window, with a limit on the contrast."""
    return rust.equalized(input_image, tile_size, clip_limit, minimum_intensity, maximum_intensity)


def _detector(name: str, sign: int) -> None:
    @operation(MASK, f"detect_{name}", doc=f"Marks the local {name}, after a mean filter.")
    def _(input_image: Image, radius: Triple = 0, connectivity: str = "box") -> Any:
        window = _window(input_image, radius, connectivity)
        smooth = _mean(input_image, **window) if any(radius) else input_image
        signed = converted(
            wide(smooth) * sign, FLOAT if input_image.dtype == FLOAT else np.dtype("int64")
        )
        return rust.peaks(signed)


_detector("maxima", 1)
_detector("minima", -1)


def _flagged(result: Image, image: Image, flag: Image) -> Image:
    """Sets the flag if the result differs from the image."""
    if ops.any(result != image):
        store(flag.reshape(-1)[:1], 1)
    return result


def _nonzero(name: str) -> None:
    doc = f"The {name} of the neighbours that are not 0. A change sets `output_image0` to 1."

    @operation(same, f"nonzero_{name}", out="output_image1", doc=doc)
    def _(
        input_image: Image,
        output_image0: Image,
        output_image1: Image | None = None,
        connectivity: str = "box",
    ) -> Any:
        result = rust.nonzero_extreme(input_image, is_box(connectivity), name == "maximum")
        _flagged(result, input_image, output_image0)
        return (
            result if output_image1 is None else ops.where(input_image == 0, output_image1, result)
        )


_nonzero("maximum")
_nonzero("minimum")


@operation()
def onlyzero_overwrite_maximum(input_image: Image, flag: Image, connectivity: str = "box") -> Any:
    """Gives each pixel of 0 the greatest of its neighbours. A change sets `flag` to 1."""
    greatest = ops.maximum_filter(input_image, **_window(input_image, (1, 1, 1), connectivity))
    return _flagged(ops.where(input_image == 0, greatest, input_image), input_image, flag)


@operation(MASK)
def binary_edge_detection(input_image: Image) -> Any:
    """Marks the foreground that shares a face with the background."""
    return ops.find_boundaries(input_image != 0, mode="inner")


@operation(MASK)
def binary_infsup(input_image: Image) -> Any:
    """Marks the pixels where every line or plane of three pixels across meets the foreground."""
    return rust.curvature_step(trimmed(input_image), True).reshape(input_image.shape)


@operation(MASK)
def binary_supinf(input_image: Image) -> Any:
    """Marks the pixels where some such line or plane lies within the foreground."""
    return rust.curvature_step(trimmed(input_image), False).reshape(input_image.shape)


@operation(MASK)
def skeletonize(input_image: Image) -> Any:
    """Thins the foreground to lines, and keeps its topology."""
    return ops.skeletonize(trimmed(input_image) != 0).reshape(input_image.shape)


@operation()
def extended_depth_of_focus_sobel_projection(input_image: Image, sigma: float = 5) -> Any:
    """Each position from the plane where the smoothed gradient is greatest."""
    stack = volume(input_image)
    return rust.planes_at(stack, rust.sharpest_plane(stack, None, sigma))


@operation()
def extended_depth_of_focus_variance_projection(
    input_image: Image, radius_x: float = 10, radius_y: float = 10, sigma: float = 5
) -> Any:
    """Each position from the plane where the smoothed local variance is greatest."""
    stack = volume(input_image)
    window = _window(stack, (0, radius_y, radius_x), "sphere")
    return rust.planes_at(stack, rust.sharpest_plane(stack, window["footprint"], sigma))
