"""Contours that move."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, fetched, float_type, internal, on_device, supported
from ..._creation import zeros
from ..._errors import BadValueError
from ..._native import Array

_UNWATCHED: Callable[[Any], Any] = lambda level_set: None  # noqa: E731  (as the original's default)


def _of_shape(shape: Any) -> Array:
    return ops.broadcast_to(zeros((), bool), tuple(shape))


def _disk(shape: Any, center: Any = None, radius: float | None = None) -> Array:
    center = [side // 2 for side in shape] if center is None else center
    radius = min(shape) * 3 / 8 if radius is None else radius
    depth: Array = internal.depth_in_ball(_of_shape(shape), center, radius, supported(np.float64))
    return depth


@adapted
def disk_level_set(image_shape: Any, *, center: Any = None, radius: float | None = None) -> Any:
    """An int8 image that is 1 on a disk or ball."""
    return (_disk(image_shape, center, radius) > 0).astype(np.int8)


@adapted
def checkerboard_level_set(image_shape: Any, square_size: int = 5) -> Any:
    """An int8 checkerboard of 0 and 1."""
    return internal.checkerboard(_of_shape(image_shape), square_size).astype(np.int8)


@adapted
def inverse_gaussian_gradient(image: Any, alpha: float = 100.0, sigma: float = 5.0) -> Any:
    """An image that is near 1 where the input is flat, and near 0 on its edges."""
    from ...ndimage import gaussian_gradient_magnitude

    magnitude = gaussian_gradient_magnitude(on_device(image), sigma, mode="nearest")
    return internal.edge_stopping(magnitude, alpha, float_type(magnitude))


@adapted
def chan_vese(
    image: Any,
    mu: float = 0.25,
    lambda1: float = 1.0,
    lambda2: float = 1.0,
    tol: float = 0.001,
    max_num_iter: int = 500,
    dt: float = 0.5,
    init_level_set: Any = "checkerboard",
    extended_output: bool = False,
) -> Any:
    """A mask of one of two even regions; if asked, also the level set and each round's energy."""
    image, dtype = on_device(image), float_type(image)
    if image.ndim != 2:
        raise BadValueError("the image must be 2D")
    if not isinstance(init_level_set, str):
        start = on_device(init_level_set)
    elif init_level_set in ("disk", "small disk"):
        centre = [(side - 1) // 2 for side in image.shape]
        radius, scale = (min(centre), 1) if init_level_set == "disk" else (min(centre) / 2, 3)
        start = _disk(image.shape, centre, radius) / (radius * scale)
    elif init_level_set == "checkerboard":
        start = None
    else:
        raise BadValueError("init_level_set must be an array, checkerboard, disk or small disk")
    weights = [mu, lambda1, lambda2, tol, dt]
    level, energies = internal.evolved_level_set(
        image, start, weights, max_num_iter, extended_output, dtype
    )
    return (
        (level > 0, level, list(energies.numpy().astype(dtype))) if extended_output else level > 0
    )


def _snake(
    given: Any, start: Any, rounds: int, watch: Callable[[Any], Any], advance: Callable[..., Array]
) -> Array:
    """`advance` takes the image, the mask, and the first round and the one to stop at."""
    image = on_device(given)
    if image.ndim not in (2, 3):
        raise BadValueError("the image must be 2D or 3D")
    if not isinstance(start, str):
        mask = on_device(start) > 0
    elif start in ("checkerboard", "disk"):
        mask = _disk(image.shape) > 0 if start == "disk" else internal.checkerboard(image, 5)
    else:
        raise BadValueError("init_level_set must be an array, checkerboard or disk")
    if watch is _UNWATCHED:
        return advance(image, mask, (0, rounds)).astype(np.int8)
    for done in range(rounds + 1):
        mask = advance(image, mask, (max(done - 1, 0), done))
        level_set = mask.astype(np.int8)
        watch(level_set if isinstance(given, Array) else fetched(level_set))
    return level_set


@adapted
def morphological_chan_vese(
    image: Any,
    num_iter: int,
    init_level_set: Any = "checkerboard",
    smoothing: int = 1,
    lambda1: float = 1,
    lambda2: float = 1,
    iter_callback: Callable[[Any], Any] = _UNWATCHED,
) -> Any:
    """An int8 mask whose border has moved until the image is even on both sides.

    Every call starts with the same order of smoothing. The original's depends on earlier calls.
    """

    def advance(*state: Any) -> Any:
        return internal.region_snake(*state, smoothing, (lambda1, lambda2), float_type(image))

    return _snake(image, init_level_set, num_iter, iter_callback, advance)


@adapted
def morphological_geodesic_active_contour(
    gimage: Any,
    num_iter: int,
    init_level_set: Any = "disk",
    smoothing: int = 1,
    threshold: Any = "auto",
    balloon: float = 0,
    iter_callback: Callable[[Any], Any] = _UNWATCHED,
) -> Any:
    """An int8 mask whose border has moved into the valleys of `inverse_gaussian_gradient`.

    Every call starts with the same order of smoothing. The original's depends on earlier calls.
    """
    level = None if isinstance(threshold, str) else threshold

    def advance(*state: Any) -> Any:
        return internal.edge_snake(*state, smoothing, level, balloon, float_type(gimage))

    return _snake(gimage, init_level_set, num_iter, iter_callback, advance)
