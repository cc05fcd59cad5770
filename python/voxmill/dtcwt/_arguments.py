"""Turns what scripts pass into what the library takes."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._errors import BadTypeError, BadValueError
from .._native import Array, asarray, current_device


def to_device(arrays: Iterable[Any]) -> tuple[list[Any], bool]:
    """The arrays on one device, with None left as it is, and whether they all came from the host.

    Host integers become float64, as in `dtcwt`. Where the device lacks that, the CPU does the work.
    """
    given = list(arrays)
    device = next((it.device for it in given if isinstance(it, Array)), None)
    is_host = device is None
    given = [it if it is None or isinstance(it, Array) else _as_floats(it) for it in given]
    if device is None:
        is_double = any(it is not None and np.finfo(it.dtype).bits == 64 for it in given)
        device = current_device()
        place = "cpu" if is_double and not device.has_float64 else device
    else:
        place = device
    return [
        asarray(it, device=place) if isinstance(it, np.ndarray) else it for it in given
    ], is_host


def _as_floats(given: Any) -> Any:
    array = np.asanyarray(given)
    if array.dtype.kind not in "biufc":
        raise BadTypeError(f"expected an array of numbers, not of {array.dtype}")
    if array.dtype.kind in "biu":
        return array.astype(np.float64)
    return array.astype(np.float32) if array.dtype.itemsize == 2 else array


def delivered(array: Array | None, is_host: bool) -> Any:
    return array.numpy() if is_host and array is not None else array


def numbers(name: str, given: Any) -> Any:
    array = np.asarray(given)
    if array.dtype.kind not in "biuf":
        raise BadTypeError(f"{name} holds {array.dtype}, and must hold real numbers")
    return array.astype(np.float64)


def weights(name: str, given: Any) -> list[float]:
    """From a row or a column."""
    array = numbers(name, given)
    if array.size != max(array.shape, default=1):
        raise BadValueError(f"{name} has shape {array.shape}, and must be a row or a column")
    return list(array.ravel().tolist())


def count(name: str, given: Any) -> int:
    try:
        number = operator.index(given)
    except TypeError:
        raise BadTypeError(f"{name} is {given!r}, and must be a whole number") from None
    if not 0 <= number < 2**32:
        raise BadValueError(f"{name} is {number}, and must be a small number of at least 0")
    return number


def sampling_method(method: str | None) -> str:
    if method not in (None, "nearest", "bilinear", "lanczos"):
        raise NotImplementedError(f"method is {method!r}, and must be nearest, bilinear or lanczos")
    return method or "lanczos"


def as_channels(image: Array) -> Array:
    """As floats, with rows, columns and one axis for all the rest."""
    if image.size == 0:
        raise BadValueError(f"the image has shape {image.shape}, and must not be empty")
    image = image if image.dtype.kind in "fc" else image.astype(np.float32)
    return image.reshape(*(1, 1, *image.shape[:2])[-2:], -1)


def as_bands(highpass: Array, chosen: Any = None) -> tuple[Array, list[int]]:
    """Some of a 2D highpass's bands, by default all, and their numbers."""
    if highpass.ndim != 3 or highpass.shape[2] != 6:
        raise BadValueError(f"a highpass has shape {highpass.shape}, and must be (y, x, 6)")
    if chosen is None:
        return as_channels(highpass), list(range(6))
    bands = np.arange(6)[np.asarray(chosen)].tolist()
    return as_channels(highpass.take(bands, axis=2)), bands
