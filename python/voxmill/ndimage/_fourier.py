"""Filters of spectra."""

from typing import Any

import numpy as np

from .._adapting import adapted, internal, on_device, supported
from ._arguments import finished, one_axis, output_type, per_axis


def _multiplied(transfer: str, input: Any, size: Any, n: int, axis: int, output: Any) -> Any:
    spectrum = on_device(input)
    own, is_shift = spectrum.dtype, transfer == "shift"
    if output is not None:
        dtype = output_type(output, spectrum)
    elif own.kind == "c" or (own == np.float32 and not is_shift):
        dtype = own
    else:
        dtype = supported(np.complex128 if is_shift else np.float64)
    if dtype.kind not in ("c" if is_shift or own.kind == "c" else "fc"):
        raise RuntimeError(f"output holds {dtype}, which cannot hold this spectrum")
    if transfer == "ball" and spectrum.ndim > 3:
        raise NotImplementedError(f"input has {spectrum.ndim} axes, and may have at most 3")
    lengths: list[int | None] = [None] * spectrum.ndim
    lengths[one_axis(axis, spectrum.ndim)] = n if n >= 0 else None
    sizes = [float(it) for it in per_axis(size, spectrum.ndim)]
    result = internal.times_transfer_function(spectrum, transfer, sizes, lengths, dtype)
    return finished(result, output, dtype)


@adapted
def fourier_gaussian(
    input: Any, sigma: Any, n: int = -1, axis: int = -1, output: Any = None
) -> Any:
    """Multiplies a spectrum by that of a Gaussian.

    For the spectrum of real data, `n` is that data's length along `axis`.
    """
    return _multiplied("gaussian", input, sigma, n, axis, output)


@adapted
def fourier_uniform(input: Any, size: Any, n: int = -1, axis: int = -1, output: Any = None) -> Any:
    """Multiplies a spectrum by that of a box.

    For the spectrum of real data, `n` is that data's length along `axis`.
    """
    return _multiplied("box", input, size, n, axis, output)


@adapted
def fourier_ellipsoid(
    input: Any, size: Any, n: int = -1, axis: int = -1, output: Any = None
) -> Any:
    """Multiplies a spectrum by that of an ellipsoid with these diameters.

    For the spectrum of real data, `n` is that data's length along `axis`.
    """
    return _multiplied("ball", input, size, n, axis, output)


@adapted
def fourier_shift(input: Any, shift: Any, n: int = -1, axis: int = -1, output: Any = None) -> Any:
    """Turns a spectrum's phases so that its image moves by so many pixels.

    For the spectrum of real data, `n` is that data's length along `axis`.
    """
    return _multiplied("shift", input, shift, n, axis, output)
