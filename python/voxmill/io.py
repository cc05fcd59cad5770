"""Reading and writing TIFF and PNG files, with their axes and voxel size."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _native

__all__ = ["Scan", "read", "write"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Scan:
    """An image on the host, with what its file says about it."""

    data: NDArray[Any]
    """The pixels."""
    axes: str
    """One letter an axis: T (time), Z, C (channel), Y, X or S (a pixel's samples, as in RGB)."""
    spacing: tuple[float, ...] | None
    """The voxel size along each spatial axis, in (z, y, x) order, if it is known."""
    unit: str | None
    """The unit of `spacing`, such as "um"."""


def read(path: str | PathLike[str]) -> Scan:
    """Read a file. Its content decides the format, not its name."""
    data, axes, spacing, unit = _native.read_file(path)
    return Scan(data=data, axes=axes, spacing=tuple(spacing) if spacing else None, unit=unit)


def write(
    path: str | PathLike[str],
    data: ArrayLike,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    unit: str | None = None,
) -> None:
    """Write a .tif, .ome.tif or .png file, which appears whole or not at all.

    Without `axes`, an image of two axes is "YX" and one of three is "ZYX".
    """
    _native.write_file(path, data, axes, spacing, unit)
