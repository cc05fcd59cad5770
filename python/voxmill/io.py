"""Reading and writing image files, with what they say about their images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from types import EllipsisType
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _native

__all__ = ["Scan", "read", "write"]

_Index = int | slice | EllipsisType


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
    channels: tuple[str, ...] | None = None
    """The name of each channel, if they are known. An image without the axis C has one channel."""
    interval: float | None = None
    """The time between frames in seconds, if this is a time series and it is known."""


def read(
    path: str | PathLike[str],
    *,
    series: int | None = None,
    level: int = 0,
    region: _Index | Sequence[_Index] | Mapping[str, _Index] | None = None,
    apply_palette: bool = False,
) -> Scan:
    """Read a file, a Zarr store or a folder of slices. The content decides the format.

    `series` chooses one of several images, and `level` one of a pyramid's resolutions. `region` is
    a box within that, as `np.s_[2, 100:300]` or as `{"Z": 2, "Y": slice(100, 300)}`. With
    `apply_palette`, a palette picture gives its greys or colours in place of its indices.
    """
    named = list(region.items()) if isinstance(region, Mapping) else []
    if region is None or isinstance(region, Mapping):
        region = ()
    indices = list(region) if isinstance(region, Sequence) else [region]
    data, axes, spacing, unit, channels, interval = _native.read_file(
        path, series, level, indices, named, apply_palette
    )
    return Scan(
        data=data,
        axes=axes,
        spacing=tuple(spacing) if spacing else None,
        unit=unit,
        channels=tuple(channels) if channels else None,
        interval=interval,
    )


def write(
    path: str | PathLike[str],
    data: ArrayLike,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    unit: str | None = None,
    channels: Sequence[str] | None = None,
    interval: float | None = None,
) -> None:
    """Write .tif, .ome.tif, .zarr, .png or .npy, which appears whole or not at all.

    Without `axes`, an image of two axes is "YX" and one of three is "ZYX". `channels` has a name
    for each channel, and `interval` is the time between frames in seconds. A file of that name is
    replaced, and so is a Zarr store that is one image. Any other folder is an error.
    """
    _native.write_file(path, data, axes, spacing, unit, channels, interval)
