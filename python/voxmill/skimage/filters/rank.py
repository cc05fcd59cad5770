"""Filters of the histogram in a footprint, for uint8 and uint16 images.

Pixels past the edges or outside `mask` are left out. The shifts move the footprint's centre.
"""

import warnings
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from ..._adapting import adapted, delivered, dtype_of, internal, on_device, on_host, supported
from ..._errors import BadValueError
from ..._native import Array

_DEFAULTS: dict[str, Any] = dict(
    out=None, mask=None, shift_x=0, shift_y=0, shift_z=0, p0=0, p1=1, s0=10, s1=10
)
__all__: list[str] = []


def _in_bins(image: Any) -> Array:
    dtype = dtype_of(image)
    if dtype.kind == "b":
        raise BadValueError("the image's dtype cannot be bool")
    if dtype in (np.uint8, np.uint16):
        return on_device(image)
    from ..util import img_as_ubyte

    warnings.warn(f"Possible precision loss: {dtype} is converted to uint8", stacklevel=5)
    converted: Array = img_as_ubyte(on_device(image))
    return converted


@adapted
def _filtered(name: str, image: Any, footprint: Any, out: Any, mask: Any, **options: Any) -> Any:
    if out is not None and out is image:
        raise NotImplementedError("a rank filter cannot work in place")
    image, given = _in_bins(image), _DEFAULTS | options
    if image.ndim not in ((2, 3) if "shift_z" in options else (2,)):
        allowed = "2 or 3" if "shift_z" in options else "2"
        raise BadValueError(f"`image` must have {allowed} dimensions, got {image.ndim}")
    if footprint is None and name == "median":
        footprint = np.ones((3,) * image.ndim)
    footprint = on_host(footprint) > 0
    if footprint.ndim != image.ndim:
        raise BadValueError("the image and the footprint must have as many dimensions")
    shifts = [given[f"shift_{axis}"] for axis in ("yx" if image.ndim == 2 else "xyz")]
    if any(isinstance(by, bool | np.bool_) for by in shifts):
        warnings.warn("a shift that is a bool will be interpreted as int", stacklevel=4)
    centre = [side // 2 + int(by) for side, by in zip(footprint.shape, shifts, strict=True)]
    if not all(0 <= at < side for at, side in zip(centre, footprint.shape, strict=True)):
        raise BadValueError("the shifts must leave the centre within the footprint")
    if name == "noise_filter":
        footprint[tuple(centre)] = False
    bins = 256 if image.dtype == np.uint8 else max(3, int(image.max()) if image.size else 0) + 1
    dtype = out.dtype if out is not None else np.float64 if name == "entropy" else image.dtype
    result = internal.binned_statistic(
        image,
        "modal" if name == "majority" else name,
        footprint,
        centre,
        None if mask is None else on_device(mask) > 0,
        bins,
        (given["p0"], given["p1"]),
        (int(given["s1"]), int(given["s0"])),
        supported(dtype),
    )
    return delivered(result, out)


def _filter(name: str, own: str, summary: str) -> Callable[..., Any]:
    """`own` names the parameters that follow those which all have."""
    plain = Parameter.POSITIONAL_OR_KEYWORD
    kind = Parameter.KEYWORD_ONLY if name == "majority" else plain
    footprint = Parameter("footprint", plain, default=None if name == "median" else Parameter.empty)
    names = ["out", "mask", "shift_x", "shift_y", *own.split()]
    options = [Parameter(it, kind, default=_DEFAULTS[it]) for it in names]
    signature = Signature([Parameter("image", plain), footprint, *options])

    defaults = {it.name: it.default for it in (footprint, *options)}

    def function(*arguments: Any, **named: Any) -> Any:
        return _filtered(name, **defaults | signature.bind(*arguments, **named).arguments)

    function.__name__ = function.__qualname__ = name
    function.__doc__, vars(function)["__signature__"] = summary, signature
    __all__.append(name)
    return function


autolevel = _filter("autolevel", "shift_z", "Stretch the window's range over all bins.")
enhance_contrast = _filter("enhance_contrast", "shift_z", "The nearer of the window's extremes.")
entropy = _filter("entropy", "shift_z", "The window's entropy in bits.")
equalize = _filter("equalize", "shift_z", "The pixel's rank in its window, spread over all bins.")
geometric_mean = _filter("geometric_mean", "shift_z", "The geometric mean of 1 more, less 1.")
gradient = _filter("gradient", "shift_z", "The window's greatest value less its least.")
majority = _filter("majority", "shift_z", "The window's commonest value.")
maximum = _filter("maximum", "shift_z", "The window's greatest value.")
mean = _filter("mean", "shift_z", "The window's mean.")
median = _filter("median", "shift_z", "The window's median.")
minimum = _filter("minimum", "shift_z", "The window's least value.")
modal = _filter("modal", "shift_z", "The window's commonest value.")
noise_filter = _filter("noise_filter", "shift_z", "The least difference from any neighbour.")
otsu = _filter("otsu", "shift_z", "Otsu's threshold of the window.")
pop = _filter("pop", "shift_z", "How many pixels the window has.")
subtract_mean = _filter("subtract_mean", "shift_z", "Half the difference from the window's mean.")
sum = _filter("sum", "shift_z", "The window's sum, which wraps in the result's type.")
threshold = _filter("threshold", "shift_z", "1 where a pixel is above its window's mean.")

_BETWEEN = "for the values from the share p0 to the share p1."
autolevel_percentile = _filter("autolevel_percentile", "p0 p1", f"`autolevel` {_BETWEEN}")
enhance_contrast_percentile = _filter(
    "enhance_contrast_percentile", "p0 p1", f"`enhance_contrast` {_BETWEEN}"
)
gradient_percentile = _filter("gradient_percentile", "p0 p1", f"`gradient` {_BETWEEN}")
mean_percentile = _filter("mean_percentile", "p0 p1", f"`mean` {_BETWEEN}")
pop_percentile = _filter("pop_percentile", "p0 p1", f"`pop` {_BETWEEN}")
subtract_mean_percentile = _filter(
    "subtract_mean_percentile", "p0 p1", f"`subtract_mean` {_BETWEEN}"
)
sum_percentile = _filter("sum_percentile", "p0 p1", f"`sum` {_BETWEEN}")
percentile = _filter("percentile", "p0", "The window's value at the share p0.")
threshold_percentile = _filter(
    "threshold_percentile", "p0", "The last bin where a pixel reaches its window's share p0."
)

_NEAR = "for the values that are less than s0 above the pixel's and less than s1 below it."
mean_bilateral = _filter("mean_bilateral", "s0 s1", f"`mean` {_NEAR}")
pop_bilateral = _filter("pop_bilateral", "s0 s1", f"`pop` {_NEAR}")
sum_bilateral = _filter("sum_bilateral", "s0 s1", f"`sum` {_NEAR}")
