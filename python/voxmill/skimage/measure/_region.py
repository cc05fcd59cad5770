"""One region's view of the measurements of all."""

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import on_host
from ..._native import Array, asarray
from ._properties import CURRENT_NAMES, NEED_INTENSITY, NUMERIC, OBJECTS, ONLY_2D, Measurements

# The forms that differ from a NumPy array or scalar.
_FORMS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["axis_major_length", "axis_minor_length", "eccentricity"], float),
    **dict.fromkeys(["feret_diameter_max", "orientation"], float),
    "bbox": lambda row: tuple(row.tolist()),
    "centroid": tuple,
    "centroid_weighted": tuple,
    "inertia_tensor_eigvals": list,
    "label": int,
}


class RegionProperties:
    """Has each of scikit-image's properties as an attribute and as a key."""

    def __init__(self, shared: Measurements, row: int) -> None:
        self._shared, self._row = shared, row

    def __getattr__(self, name: str) -> Any:
        if name in NUMERIC:
            value = self._shared.stack(name)[self._row]
            return _FORMS[name](value) if name in _FORMS else value
        if name.startswith("__") or name in ("_shared", "_row"):
            raise AttributeError(name)
        if name in self._shared.extras:
            return self._extra(name)
        if name in CURRENT_NAMES and name.islower():
            return self._renamed(name, "RegionProperties.{}")
        self._shared.ensure_available(name)
        raise AttributeError(f"'RegionProperties' object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(CURRENT_NAMES.get(name, name), value)

    def __getitem__(self, name: str) -> Any:
        if name in CURRENT_NAMES and name not in self._shared.extras:
            return self._renamed(name, "RegionProperties['{}']")
        return getattr(self, name)

    def _renamed(self, name: str, form: str) -> Any:
        old, new = form.format(name), form.format(CURRENT_NAMES[name])
        warnings.warn(f"`{old}` is deprecated. Use `{new}`.", FutureWarning, stacklevel=3)
        return getattr(self, CURRENT_NAMES[name])

    def _extra(self, name: str) -> Any:
        function, count = self._shared.extras[name]
        if count not in (1, 2):
            raise AttributeError(f"{name} takes {count} arguments, and must take 1 or 2")
        if count == 1:
            return function(self.image)
        if self._shared.intensity is None:
            raise AttributeError(f"{name} needs an intensity image")
        mask, values = self.image, self.image_intensity
        if not self._shared.channels:
            return function(mask, values)
        return np.stack(
            [function(mask, values[..., it]) for it in range(values.shape[-1])], axis=-1
        )

    def __iter__(self) -> Iterator[str]:
        names = set(CURRENT_NAMES.values())
        if self._shared.intensity is None:
            names -= NEED_INTENSITY
        return iter(sorted(names if self._shared.ndim == 2 else names - ONLY_2D))

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *NUMERIC, *OBJECTS, *self._shared.extras})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RegionProperties) or list(self) != list(other):
            return False
        return all(
            self.slice == other.slice
            if name == "slice"
            else np.array_equal(on_host(self[name]), on_host(other[name]), equal_nan=True)
            for name in self
        )

    def __repr__(self) -> str:
        return f"<RegionProperties: label={self.label}, bbox={self.bbox}>"

    @cached_property
    def slice(self) -> Any:
        """The index of its bounding box."""
        box, ndim = self.bbox, self._shared.ndim
        return tuple(map(slice, box[:ndim], box[ndim:]))

    @cached_property
    def image(self) -> Any:
        """Its mask within that box."""
        return self._shared.labels[self.slice] == self.label

    @cached_property
    def image_intensity(self) -> Any:
        """Its intensities within that box, with 0 around it."""
        self._shared.ensure_available("image_intensity")
        mask = self.image[..., None] if self._shared.channels else self.image
        return self._shared.intensity[self.slice] * mask

    @cached_property
    def image_convex(self) -> Any:
        """Its convex hull within that box."""
        return self._derived(ops.convex_hull_image)

    @cached_property
    def image_filled(self) -> Any:
        """Its mask with the holes filled."""
        return self._derived(lambda it: ops.binary_fill_holes(it, np.ones((3,) * it.ndim, bool)))

    def _derived(self, operation: Callable[[Array], Array]) -> Any:
        if isinstance(self.image, Array):
            return operation(self.image)
        return operation(asarray(self.image, device="cpu")).numpy()

    @property
    def coords(self) -> Any:
        """A row of indices for each of its pixels."""
        return (
            np.argwhere(on_host(self.image)) + self.bbox[: self._shared.ndim] + self._shared.offset
        )

    @property
    def coords_scaled(self) -> Any:
        """The same in the unit of the spacing, with the offset added afterwards."""
        shared = self._shared
        return (self.coords - shared.offset) * shared.spacing + shared.offset
