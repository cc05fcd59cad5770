"""Pairing the samples of each small cell of real subbands into complex bands, and back."""

import itertools
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ... import _operations as ops
from ..._errors import BadValueError
from ..._native import Array, asarray, empty
from .._arguments import delivered, to_device
from ..utils import asfarray


def _corners(ndim: int) -> list[tuple[slice, ...]]:
    return list(itertools.product((slice(0, None, 2), slice(1, None, 2)), repeat=ndim))


def _mixed(values: Array, weights: NDArray[Any]) -> Array:
    floats: Array = asfarray(values)
    return floats @ asarray(weights, floats.dtype, device=floats.device)


def paired(samples: ArrayLike, weights: NDArray[Any], ndim: int) -> Any:
    """`weights` has a row for each corner of a cell, and a column for each band."""
    (real,), is_host = to_device([samples])
    if real.ndim != ndim or any(it % 2 for it in real.shape):
        raise BadValueError(f"the array has shape {real.shape}, and needs {ndim} even lengths")
    cells = ops.stack([real[it] for it in _corners(ndim)], axis=-1)
    result = _mixed(cells, weights.real) + 1j * _mixed(cells, weights.imag)
    return delivered(result, is_host)


def unpaired(bands: ArrayLike, weights: NDArray[Any], ndim: int) -> Any:
    """The way back, with the same weights."""
    (given,), is_host = to_device([bands])
    if given.shape[ndim:] != weights.shape[1:]:
        raise BadValueError(
            f"the array has shape {given.shape}, and needs {weights.shape[1]} bands"
        )
    cells = _mixed(given.real, weights.T.real) + _mixed(given.imag, weights.T.imag)
    real = empty([2 * it for it in given.shape[:ndim]], cells.dtype, device=given.device)
    for number, corner in enumerate(_corners(ndim)):
        real[corner] = cells[..., number]
    return delivered(real, is_host)
