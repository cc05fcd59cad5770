"""Erosion, dilation and what is made of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._adapting import adapted, delivered, internal, on_device, on_host
from ..._errors import BadValueError
from ..._native import Array
from ...ndimage._arguments import ops, per_axis
from ...ndimage._binary import cross

_MODES = ("reflect", "constant", "nearest", "mirror", "wrap", "max", "min", "ignore")


def _steps(footprint: Any, ndim: int) -> list[NDArray[Any]]:
    """The footprints to apply in turn."""
    if footprint is None:
        return [cross(ndim)]
    if isinstance(footprint, Sequence):
        if not all(
            isinstance(it, Sequence) and len(it) == 2 and hasattr(it[0], "shape")
            for it in footprint
        ):
            raise BadValueError(
                "footprint must be an array, or a sequence of pairs (array, repeats)"
            )
        steps = [step for it, repeats in footprint for step in [on_host(it, bool)] * repeats]
    else:
        steps = [on_host(footprint, bool)]
    if any(it.ndim != ndim for it in steps):
        raise RuntimeError(f"footprint must have the image's {ndim} axes")
    return steps


def _type_end(dtype: np.dtype[Any], is_top: bool) -> Any:
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if is_top else np.iinfo(dtype).min
    return is_top if dtype.kind == "b" else np.inf if is_top else -np.inf


def _filtered(image: Array, footprint: Any, mode: str, cval: Any, *dilations: bool) -> Array:
    """Dilates for true and erodes for false. The second step has the footprint mirrored."""
    if mode not in _MODES:
        raise BadValueError(f"unsupported mode {mode!r}: it must be one of {_MODES}")
    steps = _steps(footprint, image.ndim)
    for is_second, dilates in enumerate(dilations):
        edges = mode, int(cval) if image.dtype.kind in "iu" and mode == "constant" else cval
        if mode in ("max", "min", "ignore"):
            edges = (
                "constant",
                _type_end(image.dtype, not dilates if mode == "ignore" else mode == "max"),
            )
        for step in steps:
            # The centre of an even side is the earlier of its middle pixels, until it is mirrored.
            origin = [0 if is_second else length % 2 - 1 for length in step.shape]
            flat = ops.maximum_filter if dilates else ops.minimum_filter
            image = flat(image, None, np.flip(step) if is_second else step, None, *edges, origin)
    return image if steps else image.copy()


def _minus(first: Array, second: Array) -> Array:
    return first ^ second if first.dtype.kind == "b" else first - second


@adapted
def erosion(
    image: Any, footprint: Any = None, out: Any = None, *, mode: str = "reflect", cval: Any = 0.0
) -> Any:
    """The least value under the footprint, which may be a sequence of pairs (array, repeats)."""
    image = on_device(image)
    return delivered(_filtered(image, footprint, mode, cval, False), out)


@adapted
def dilation(
    image: Any, footprint: Any = None, out: Any = None, *, mode: str = "reflect", cval: Any = 0.0
) -> Any:
    """The greatest value under the footprint, which may be a sequence of pairs (array, repeats)."""
    image = on_device(image)
    return delivered(_filtered(image, footprint, mode, cval, True), out)


@adapted
def opening(
    image: Any, footprint: Any = None, out: Any = None, *, mode: str = "reflect", cval: Any = 0.0
) -> Any:
    """Erodes and then dilates, which removes small bright features."""
    image = on_device(image)
    return delivered(_filtered(image, footprint, mode, cval, False, True), out)


@adapted
def closing(
    image: Any, footprint: Any = None, out: Any = None, *, mode: str = "reflect", cval: Any = 0.0
) -> Any:
    """Dilates and then erodes, which removes small dark features."""
    image = on_device(image)
    return delivered(_filtered(image, footprint, mode, cval, True, False), out)


@adapted
def white_tophat(
    image: Any, footprint: Any = None, out: Any = None, *, mode: str = "reflect", cval: Any = 0.0
) -> Any:
    """The image minus its opening: the small bright features."""
    image = on_device(image)
    return delivered(_minus(image, _filtered(image, footprint, mode, cval, False, True)), out)


@adapted
def black_tophat(
    image: Any, footprint: Any = None, out: Any = None, *, mode: str = "reflect", cval: Any = 0.0
) -> Any:
    """The closing minus the image: the small dark features."""
    image = on_device(image)
    return delivered(_minus(_filtered(image, footprint, mode, cval, True, False), image), out)


def _isotropic(image: Any, radius: float, out: Any, spacing: Any, *dilations: bool) -> Any:
    mask = on_device(image)
    spacing = [float(it) for it in per_axis(1 if spacing is None else spacing, mask.ndim)]
    for dilates in dilations:
        mask = internal.isotropic_step(mask, radius, spacing, dilates)
    return delivered(mask, out)


@adapted
def isotropic_erosion(image: Any, radius: float, out: Any = None, spacing: Any = None) -> Any:
    """The pixels of a mask that are farther than `radius` from its background."""
    return _isotropic(image, radius, out, spacing, False)


@adapted
def isotropic_dilation(image: Any, radius: float, out: Any = None, spacing: Any = None) -> Any:
    """The pixels that are within `radius` of a mask's objects."""
    return _isotropic(image, radius, out, spacing, True)


@adapted
def isotropic_opening(image: Any, radius: float, out: Any = None, spacing: Any = None) -> Any:
    """Opens a mask with a disk or a ball, at a cost that does not depend on the radius."""
    return _isotropic(image, radius, out, spacing, False, True)


@adapted
def isotropic_closing(image: Any, radius: float, out: Any = None, spacing: Any = None) -> Any:
    """Closes a mask with a disk or a ball, at a cost that does not depend on the radius."""
    return _isotropic(image, radius, out, spacing, True, False)
