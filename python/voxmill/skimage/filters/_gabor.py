"""Gabor's filter."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ... import _operations as ops
from ..._adapting import adapted, as_float, internal, plainly_signed
from ..._errors import BadValueError
from ._checks import with_axes


@plainly_signed
def gabor_kernel(
    frequency: float,
    theta: float = 0,
    bandwidth: float = 1,
    sigma_x: float | None = None,
    sigma_y: float | None = None,
    n_stds: float = 3,
    offset: float = 0,
    dtype: DTypeLike = np.complex128,
) -> NDArray[Any]:
    """A complex wave under a Gaussian, turned by `theta`, as a NumPy array."""
    if np.dtype(dtype).kind != "c":
        raise BadValueError(f"dtype is {np.dtype(dtype)}, and must be complex")

    def given_or_from_octaves(sigma: float | None) -> float:
        if sigma is not None:
            return sigma
        ratio = 2.0**bandwidth
        return float(math.sqrt(math.log(2) / 2) / math.pi * (ratio + 1) / (ratio - 1) / frequency)

    along, across = given_or_from_octaves(sigma_x), given_or_from_octaves(sigma_y)
    cos, sin = math.cos(theta), math.sin(theta)
    rows, columns = (
        math.ceil(max(abs(n_stds * along * first), abs(n_stds * across * second), 1))
        for first, second in ((sin, cos), (cos, sin))
    )
    y, x = np.arange(-rows, rows + 1)[:, None], np.arange(-columns, columns + 1)
    forward, sideways = x * cos + y * sin, y * cos - x * sin
    fall = ((forward / along) ** 2 + (sideways / across) ** 2) / 2
    wave = np.exp(1j * (math.tau * frequency * forward + offset) - fall)
    return np.asarray(wave / (math.tau * along * across), dtype)


@adapted
def gabor(
    image: Any,
    frequency: float,
    theta: float = 0,
    bandwidth: float = 1,
    sigma_x: float | None = None,
    sigma_y: float | None = None,
    n_stds: float = 3,
    offset: float = 0,
    mode: str = "reflect",
    cval: float = 0,
) -> Any:
    """The real and imaginary responses of a 2D image to `gabor_kernel`, in the image's type."""
    image = with_axes(image, 2)
    real = as_float(image, preserve_range=True)
    kernel = gabor_kernel(frequency, theta, bandwidth, sigma_x, sigma_y, n_stds, offset)[::-1, ::-1]
    if sigma_x == sigma_y or theta % (math.pi / 2) == 0:
        row, column = (length // 2 for length in kernel.shape)
        factors = kernel[:, column] / kernel[row, column], kernel[row]
        # What rounding leaves of a part that is 0 would cost a pass.
        y, x = (
            tuple(
                np.where(abs(part) < 1e-15 * abs(it), 0, part).tolist()
                for part in (it.real, it.imag)
            )
            for it in factors
        )
        parts = internal.complex_separable(real, y, x, mode, cval)
    else:
        parts = [ops.correlate(real, it, mode=mode, cval=cval) for it in (kernel.real, kernel.imag)]
    if image.dtype.kind != "f":
        parts = [it.astype(np.int64).astype(image.dtype) for it in parts]
    return tuple(parts)
