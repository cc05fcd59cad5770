"""Filters that work on the spectrum."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, float_type, internal, on_device, plainly_signed
from ..._errors import BadValueError
from ..._native import Array
from ._checks import with_axes

_Response = Callable[..., Any]


@adapted
def butterworth(
    image: Any,
    cutoff_frequency_ratio: float = 0.005,
    high_pass: bool = True,
    order: float = 2.0,
    channel_axis: int | None = None,
    *,
    squared_butterworth: bool = True,
    npad: int = 0,
) -> Any:
    """Keeps the frequencies above or below a smooth cut."""
    return ops.butterworth(
        on_device(image, float_type(image)),
        cutoff_frequency_ratio,
        high_pass,
        order,
        channel_axis,
        squared_butterworth=squared_butterworth,
        npad=npad,
    )


class LPIFilter2D:
    """A linear filter, given by its response `f(r, c, **filter_params)` to one bright pixel.

    The function gets Arrays if the image is one, and otherwise NumPy arrays. Its last result is
    kept for images of the same shape and type.
    """

    @plainly_signed
    def __init__(self, impulse_response: _Response | None, **filter_params: Any) -> None:
        if not callable(impulse_response):
            raise BadValueError(f"impulse_response is {impulse_response!r}, and must be callable")
        self.impulse_response, self.filter_params = impulse_response, filter_params
        self._last: tuple[Any, Array] | None = None

    def _kernel(self, data: Array, takes_arrays: bool) -> Array:
        key = data.shape, data.dtype, data.device
        if self._last is None or self._last[0] != key:
            # An even length gains a pixel, and its places start one later.
            rows, columns = (np.arange(n | 1, dtype=float) - (n - 1) // 2 for n in data.shape)
            shape, lines = (len(rows), len(columns)), [rows[:, None], columns]
            places = [
                ops.broadcast_to(on_device(it, float), shape).ravel()
                if takes_arrays
                else np.broadcast_to(it, shape).flatten()
                for it in lines
            ]
            values = on_device(self.impulse_response(*places, **self.filter_params)).reshape(shape)
            dtype = np.result_type(data.dtype, 1j if values.dtype.kind == "c" else 1.0)
            self._last = key, on_device(values, dtype)
        return self._last[1]

    def __call__(self, data: Any) -> Any:
        """The magnitude of the data's convolution with the response."""
        return filter_forward(data, predefined_filter=self)


def _operands(
    data: Any, response: _Response | None, parameters: Any, given: LPIFilter2D | None
) -> tuple[Array, Array]:
    image = on_device(with_axes(data, 2), float_type(data))
    given = given or LPIFilter2D(response, **(parameters or {}))
    return image, given._kernel(image, isinstance(data, Array))


def _middle(whole: Array, shape: tuple[int, ...]) -> Array:
    return abs(whole[tuple(slice((n - 1) // 2, (n - 1) // 2 + n) for n in shape)])


def _inverted(data: Array, kernel: Array, divide: Any, parameter: Any) -> Array:
    shape = [2 * length - 1 for length in data.shape]
    is_real = kernel.dtype.kind == "f" and not isinstance(parameter, Array)
    forward, back = (ops.rfftn, ops.irfftn) if is_real else (ops.fftn, ops.ifftn)
    spectrum = divide(forward(data, shape, (0, 1)), forward(kernel, shape, (0, 1)), parameter)
    return _middle(ops.ifftshift(back(spectrum, shape, (0, 1))), data.shape)


@adapted
def filter_forward(
    data: Any,
    impulse_response: _Response | None = None,
    filter_params: Any = None,
    predefined_filter: LPIFilter2D | None = None,
) -> Any:
    """Applies an `LPIFilter2D`."""
    data, kernel = _operands(data, impulse_response, filter_params, predefined_filter)
    return _middle(ops.fftconvolve(data, kernel), data.shape)


@adapted
def filter_inverse(
    data: Any,
    impulse_response: _Response | None = None,
    filter_params: Any = None,
    max_gain: float = 2,
    predefined_filter: LPIFilter2D | None = None,
) -> Any:
    """Undoes an `LPIFilter2D`, but amplifies no frequency by more than `max_gain`."""
    operands = _operands(data, impulse_response, filter_params, predefined_filter)
    return _inverted(*operands, internal.limited_inverse, max_gain)


@adapted
def wiener(
    data: Any,
    impulse_response: _Response | None = None,
    filter_params: Any = None,
    K: Any = 0.25,
    predefined_filter: LPIFilter2D | None = None,
) -> Any:
    """Undoes an `LPIFilter2D` with the least squared error, for a ratio `K` of noise to signal."""
    data, kernel = _operands(data, impulse_response, filter_params, predefined_filter)
    ratio = float(K) if np.isscalar(K) else on_device(with_axes(K, 2), data.real.dtype)  # type: ignore[arg-type]
    return _inverted(data, kernel, internal.wiener_inverse, ratio)
