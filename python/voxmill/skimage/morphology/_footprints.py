"""Footprints of the usual shapes, whole or as sequences of small ones. They are NumPy arrays."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._adapting import adapted, on_device, on_host, plainly_signed
from ..._errors import BadValueError
from ...ndimage import binary_dilation
from ._decomposition import crosses, round_sequence


def _check(decomposition: str | None, *known: str) -> None:
    if decomposition is not None and decomposition not in known:
        raise BadValueError(f"decomposition is {decomposition!r}, and must be None or in {known}")


def _radial(terms: NDArray[Any], ndim: int) -> Any:
    """The sum of one term for each axis."""
    return sum(np.ix_(*[terms] * ndim))


@plainly_signed
def footprint_rectangle(
    shape: Any, *, dtype: Any = np.uint8, decomposition: str | None = None
) -> Any:
    """A box of ones. It decomposes into lines ("separable"), or cubes and lines ("sequence")."""
    _check(decomposition, "separable", "sequence")
    if decomposition is None:
        return np.ones(shape, dtype)
    if decomposition == "sequence" and any(length % 2 == 0 for length in shape):
        message = "decomposition='sequence' is only supported for uneven footprints"
        warnings.warn(f"{message}, so this one is 'separable'", stacklevel=2)
        decomposition = "separable"

    def line(axis: int, length: int) -> tuple[NDArray[Any], int]:
        return np.ones([length if it == axis else 1 for it in range(len(shape))], dtype), 1

    if decomposition == "separable":
        return tuple(line(*it) for it in enumerate(shape))
    side = min(shape)
    rest = [line(axis, length - side + 1) for axis, length in enumerate(shape) if length > side]
    return ((np.ones([3] * len(shape), dtype), side // 2), *rest)


def _city_block(
    ndim: int, offsets: NDArray[Any], radius: Any, dtype: Any, decomposition: str | None
) -> Any:
    _check(decomposition, "sequence")
    if decomposition:
        return ((_city_block(ndim, np.arange(-1, 2), 1, dtype, None), radius),)
    return (_radial(np.abs(offsets), ndim) <= radius).astype(dtype)


@plainly_signed
def diamond(radius: Any, dtype: Any = np.uint8, *, decomposition: str | None = None) -> Any:
    """The pixels of a plane that are up to `radius` steps along the axes from the centre."""
    return _city_block(2, np.arange(-radius, radius + 1), radius, dtype, decomposition)


@plainly_signed
def octahedron(radius: Any, dtype: Any = np.uint8, *, decomposition: str | None = None) -> Any:
    """The pixels of a volume that are up to `radius` steps along the axes from the centre."""
    offsets = np.linspace(-radius, radius, int(2 * radius + 1))
    return _city_block(3, offsets, radius, dtype, decomposition)


@plainly_signed
def disk(
    radius: Any,
    dtype: Any = np.uint8,
    *,
    strict_radius: bool = True,
    decomposition: str | None = None,
) -> Any:
    """The pixels within `radius` of the centre, or half a pixel more without `strict_radius`.

    The decompositions "sequence" and "crosses" come close to that shape.
    """
    _check(decomposition, "sequence", "crosses")
    if decomposition == "sequence":
        return round_sequence(radius, 2, dtype)
    limit = radius if strict_radius else radius + 0.5
    whole = (_radial(np.arange(-radius, radius + 1) ** 2, 2) <= limit**2).astype(dtype)
    return crosses(whole) if decomposition else whole


@plainly_signed
def ball(
    radius: Any,
    dtype: Any = np.uint8,
    *,
    strict_radius: bool = True,
    decomposition: str | None = None,
) -> Any:
    """The 3D form of `disk`. The decomposition "sequence" comes close to its shape.

    From a radius of 27 on, that may be another sequence than scikit-image's, which comes closer.
    """
    _check(decomposition, "sequence")
    if decomposition:
        return round_sequence(radius, 3, dtype)
    limit = radius if strict_radius else radius + 0.5
    offsets = np.linspace(-radius, radius, int(2 * radius + 1))
    return (_radial(offsets**2, 3) <= limit**2).astype(dtype)


@plainly_signed
def ellipse(
    width: int, height: int, dtype: Any = np.uint8, *, decomposition: str | None = None
) -> Any:
    """An ellipse that reaches `width` columns and `height` rows from the centre."""
    _check(decomposition, "crosses")
    rows, columns = np.ogrid[-height : height + 1, -width : width + 1]
    whole = ((rows / (height + 1)) ** 2 + (columns / (width + 1)) ** 2 < 1).astype(dtype)
    return crosses(whole) if decomposition else whole


@plainly_signed
def octagon(m: int, n: int, dtype: Any = np.uint8, *, decomposition: str | None = None) -> Any:
    """An octagon whose straight sides have `m` pixels, and whose slanted ones span `n`."""
    _check(decomposition, "sequence")
    if m == n == 0:
        raise BadValueError("m and n are 0, and one must be above that")
    if decomposition and max(m, n) <= 2:
        return ((octagon(m, n, dtype), 1),)
    m, n = (m, n) if m else (2, n - 1)
    if decomposition:
        how = "sequence" if m % 2 else "separable"
        square = footprint_rectangle((m, m), dtype=dtype, decomposition=how) if m > 1 else ()
        return square + (diamond(n, dtype, decomposition="sequence") if n else ())
    indices = np.arange(m + 2 * n)
    return (_radial(np.minimum(indices, indices[::-1]), 2) >= n).astype(dtype)


@plainly_signed
def star(a: int, dtype: Any = np.uint8) -> Any:
    """A square that reaches `a` pixels from the centre, and a diamond that reaches 1.5 `a`."""
    reach = a + a // 2
    return np.maximum(np.pad(np.ones((2 * a + 1,) * 2, dtype), a // 2), diamond(reach, dtype))


@adapted
def footprint_from_sequence(footprints: Any) -> Any:
    """The one bool footprint that does what a sequence of pairs (footprint, repeats) does."""
    steps = [(on_host(footprint), int(repeats)) for footprint, repeats in footprints]
    if not steps or any(length % 2 == 0 for it, _ in steps for length in it.shape):
        raise BadValueError("the sequence must have footprints, whose sides are all odd")
    reach = sum(np.array(it.shape) // 2 * repeats for it, repeats in steps)
    result = on_device(np.pad(np.ones([1] * steps[0][0].ndim, bool), np.c_[reach, reach]))
    for footprint, repeats in steps:
        result = binary_dilation(result, footprint, repeats) if repeats else result
    return result
