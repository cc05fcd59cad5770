"""Thresholds."""

import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _operations as ops
from ..._adapting import adapted, as_float, float_type, handed_over, internal, on_device, on_host
from ..._errors import BadValueError, MissingExtraError
from ..._native import Array
from ._checks import listed

# The bins over which a histogram with uneven steps is spread.
_FINE_BINS = 1 << 20


def _image(image: Any) -> Array:
    if image is None:
        raise BadValueError("either image or hist must be given")
    image = on_device(image)
    return as_float(image) if image.dtype == np.bool_ else image


def _level_type(image: Array) -> np.dtype[Any]:
    return image.dtype if image.dtype.kind == "f" else np.dtype(np.int64)


def _level(image: Array, value: Any) -> Any:
    return _level_type(image).type(value) if not value >= 1 << 63 else image.dtype.type(value)


def _histogram(hist: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Whole counts and their bins' centres, without the empty bins at both ends."""
    is_pair = isinstance(hist, tuple | list)
    counts = on_host(hist[0] if is_pair else hist)
    centres = on_host(hist[1]) if is_pair else np.arange(counts.size)
    total = counts.sum(dtype=float)
    if (
        counts.ndim != 1
        or counts.shape != centres.shape
        or not 0 < total < 2**48
        or counts.min() < 0
    ):
        raise BadValueError("hist must be a row of counts, not all 0, with a centre for each")
    if (counts != np.rint(counts)).any():
        counts = np.rint(counts * (2**40 / total))
    first, last = np.flatnonzero(counts)[[0, -1]]
    return counts[first : last + 1].astype(np.uint64), centres[first : last + 1]


def _levels_of(hist: Any, method: str, number: int = 0) -> Any:
    counts, centres = _histogram(hist)
    steps = np.diff(centres.astype(float))
    if method != "otsu" or len(steps) < 2 or steps.min() <= 0 or np.ptp(steps) < 1e-3 * steps[0]:
        return centres.take(internal.histogram_splits(counts, method, number))
    places = np.rint(np.r_[0, steps.cumsum()] * (_FINE_BINS / steps.sum())).astype(int)
    fine = np.bincount(places, counts.astype(float)).astype(np.uint64)
    return centres[np.searchsorted(places, internal.histogram_splits(fine, method, 0), "right") - 1]


def _warn_of_colour(name: str, image: Any) -> None:
    shape = np.shape(image)
    if len(shape) > 2 and shape[-1] in (3, 4):
        message = f"{name} is meant for grayscale images, and the shape {shape} looks like RGB"
        warnings.warn(message, stacklevel=4)


@adapted
def threshold_otsu(image: Any = None, nbins: int = 256, *, hist: Any = None) -> Any:
    """The level that best splits an image or a histogram in two, by Otsu's method."""
    _warn_of_colour("threshold_otsu", image)
    if hist is not None:
        return _levels_of(hist, "otsu")[0]
    image = _image(image)
    return _level(image, ops.threshold_otsu(image, nbins))


@adapted
def threshold_yen(image: Any = None, nbins: int = 256, *, hist: Any = None) -> Any:
    """The level of an image or a histogram by Yen's method."""
    if hist is not None:
        return _levels_of(hist, "yen")[0]
    image = _image(image)
    return _level(image, ops.threshold_yen(image, nbins))


@adapted
def threshold_isodata(
    image: Any = None, nbins: int = 256, return_all: bool = False, *, hist: Any = None
) -> Any:
    """The lowest level midway between the means below and above it, or all such levels."""
    if hist is not None:
        levels = _levels_of(hist, "isodata")
        return levels if return_all else levels[0]
    image = _image(image)
    found = ops.threshold_isodata(image, nbins, return_all)
    return found if return_all else _level(image, found)


@adapted
def threshold_minimum(
    image: Any = None, nbins: int = 256, max_num_iter: int = 10000, *, hist: Any = None
) -> Any:
    """The level in the valley of the histogram, once that is smoothed until it has two peaks."""
    if hist is not None:
        level = next(iter(_levels_of(hist, "minimum", max_num_iter)), None)
    else:
        image = _image(image)
        level = internal.valley_level(image, nbins, max_num_iter)
    if level is None:
        raise RuntimeError(
            f"smoothing left no two maxima in the histogram within {max_num_iter} rounds"
        )
    return level if hist is not None else _level(image, level)


@adapted
def threshold_multiotsu(
    image: Any = None, classes: int = 3, nbins: int = 256, *, hist: Any = None
) -> Any:
    """The levels that best split an image or a histogram into classes, by Otsu's criterion."""
    _warn_of_colour("threshold_multiotsu", image)
    if hist is not None:
        return _levels_of(hist, "multiotsu", classes)
    return ops.threshold_multiotsu(_image(image), classes, nbins)


@adapted
def threshold_triangle(image: Any, nbins: int = 256) -> Any:
    """The level at the foot of the histogram's peak."""
    image = _image(image)
    return _level(image, ops.threshold_triangle(image, nbins))


@adapted
def threshold_mean(image: Any) -> Any:
    """The image's mean, as a level."""
    return _real_level(image, ops.mean(on_device(image)))


def _real_level(image: Any, value: Any) -> Any:
    return (np.float32 if on_device(image).dtype == np.float32 else np.float64)(value)


@adapted
def threshold_li(
    image: Any,
    *,
    tolerance: float | None = None,
    initial_guess: Any = None,
    iter_callback: Callable[[Any], Any] | None = None,
) -> Any:
    """The level of least cross entropy. With a callback, scikit-image itself finds it."""
    options = {"tolerance": tolerance, "initial_guess": initial_guess}
    if iter_callback is not None or callable(initial_guess):
        return handed_over(
            "skimage.filters", "threshold_li", image, iter_callback=iter_callback, **options
        )
    if initial_guess is not None and np.ndim(initial_guess) > 0:
        raise TypeError(f"initial_guess is {initial_guess!r}, and must be a number or a function")
    image = on_device(image)
    try:
        level = ops.threshold_li(image, tolerance=tolerance or None, initial_guess=initial_guess)
    except BadValueError as error:
        if "initial_guess" not in str(error):
            raise
        raise BadValueError(f"the initial guess must be within the range: {error}") from None
    return _real_level(image, level)


@adapted
def threshold_local(
    image: Any,
    block_size: Any = 3,
    method: str = "gaussian",
    offset: float = 0,
    mode: str = "reflect",
    param: Any = None,
    cval: float = 0,
) -> Any:
    """A level for each pixel from its surroundings. The method `generic` is handed over."""
    if method == "generic":
        options = block_size, method, offset, mode, param, cval
        return handed_over("skimage.filters", "threshold_local", image, *options)
    sigma = listed(param) if method == "gaussian" else None
    image = as_float(image, preserve_range=True)
    return ops.threshold_local(image, listed(block_size), method, offset, mode, sigma, cval)


@adapted
def threshold_niblack(image: Any, window_size: Any = 15, k: float = 0.2) -> Any:
    """A level for each pixel: the mean of a box, less `k` standard deviations."""
    return internal.niblack_levels(as_float(image, preserve_range=True), listed(window_size), k)


@adapted
def threshold_sauvola(
    image: Any, window_size: Any = 15, k: float = 0.2, r: float | None = None
) -> Any:
    """A level for each pixel, which sinks below the local mean where the contrast is low."""
    image = on_device(image)
    if r is None:
        kind, bits = image.dtype.kind, 8 * image.dtype.itemsize
        r = {"f": 1.0, "b": 0.5}.get(kind, (2**bits - 1) / 2)
    return ops.threshold_sauvola(on_device(image, float_type(image)), listed(window_size), k, r)


@adapted
def apply_hysteresis_threshold(image: Any, low: Any, high: Any) -> Any:
    """The pixels above `high`, and those above `low` that connect to them."""
    low, high = (it if np.isscalar(it) else on_device(it) for it in (low, high))
    return ops.apply_hysteresis_threshold(on_device(image), low, high)


@adapted
def try_all_threshold(image: Any, figsize: Any = (8, 5), verbose: bool = True) -> Any:
    """A Matplotlib figure and its axes, which show the mask of each global method."""
    try:
        pyplot = import_module("matplotlib.pyplot")
    except ImportError:
        raise MissingExtraError("try_all_threshold draws with Matplotlib") from None
    methods: list[Any] = [threshold_isodata, threshold_li, threshold_mean, threshold_minimum]
    methods += [threshold_otsu, threshold_triangle, threshold_yen]
    image = on_device(image)
    figure, grid = pyplot.subplots(4, 2, figsize=figsize, sharex=True, sharey=True)
    panels = grid.ravel()
    panels[0].imshow(image.numpy(), cmap="gray")
    panels[0].set_title("Original")
    for panel, method in zip(panels[1:], methods, strict=True):
        panel.set_title(method.__name__.removeprefix("threshold_").capitalize())
        try:
            panel.imshow((image > method(image)).numpy(), cmap="gray")
        except (RuntimeError, ValueError) as error:
            panel.text(0.5, 0.5, type(error).__name__, ha="center", transform=panel.transAxes)
        if verbose:
            print(f"{__package__}.{method.__name__}")
    for panel in panels:
        panel.set_axis_off()
    figure.tight_layout()
    return figure, panels
