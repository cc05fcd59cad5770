"""NumPy's ways to make a filled array."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._native import Array, Device, asarray, empty, full

if TYPE_CHECKING:
    from ._native import _Size, _Storage


def zeros(
    shape: "_Size",
    dtype: DTypeLike | None = None,
    *,
    device: Device | str | None = None,
    storage: "_Storage | None" = None,
) -> Array:
    """A new Array of zeros. The type is float32 unless told otherwise."""
    return full(shape, 0.0, dtype, device=device, storage=storage)


def ones(
    shape: "_Size",
    dtype: DTypeLike | None = None,
    *,
    device: Device | str | None = None,
    storage: "_Storage | None" = None,
) -> Array:
    """A new Array of ones. The type is float32 unless told otherwise."""
    return full(shape, 1.0, dtype, device=device, storage=storage)


def empty_like(
    prototype: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    shape: "_Size | None" = None,
    device: Device | str | None = None,
    storage: "_Storage | None" = None,
) -> Array:
    """Unspecified elements, with another array's shape, type, device and storage by default."""
    return empty(**_like(prototype, dtype=dtype, shape=shape, device=device, storage=storage))


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    shape: "_Size | None" = None,
    device: Device | str | None = None,
    storage: "_Storage | None" = None,
) -> Array:
    """Zeros, with another array's shape, type, device and storage by default."""
    return full_like(a, 0, dtype, shape=shape, device=device, storage=storage)


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    shape: "_Size | None" = None,
    device: Device | str | None = None,
    storage: "_Storage | None" = None,
) -> Array:
    """Ones, with another array's shape, type, device and storage by default."""
    return full_like(a, 1, dtype, shape=shape, device=device, storage=storage)


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    shape: "_Size | None" = None,
    device: Device | str | None = None,
    storage: "_Storage | None" = None,
) -> Array:
    """`fill_value` everywhere, with another array's shape, type, device and storage by default."""
    options = _like(a, dtype=dtype, shape=shape, device=device, storage=storage)
    return full(fill_value=fill_value, **options)


def _like(a: ArrayLike, **given: Any) -> dict[str, Any]:
    given = {name: value for name, value in given.items() if value is not None}
    if not isinstance(a, Array) and hasattr(a, "__cuda_array_interface__"):
        a = asarray(a, device=given.get("device"))
    if not isinstance(a, Array):
        host = np.asarray(a)
        if "dtype" not in given:
            given["dtype"] = asarray(np.empty(0, host.dtype), device=given.get("device")).dtype
        return {"shape": host.shape} | given
    # A pixel format suits only the shape and type that it was made for.
    is_plain = a.storage != "buffer" and given.keys() & {"shape", "dtype"}
    storage = "image" if is_plain else a.storage
    return {"shape": a.shape, "dtype": a.dtype, "device": a.device, "storage": storage} | given
