"""The properties of all regions of a label image, each computed when it is first needed."""

from collections.abc import Callable, Iterable
from inspect import getfullargspec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _operations as ops
from ..._adapting import on_device
from ..._errors import BadTypeError, BadValueError
from ..._native import Array
from ._spacing import checked_spacing

_MOMENTS = "moments moments_central moments_hu moments_normalized"
_WEIGHTED = """centroid_weighted centroid_weighted_local intensity_max intensity_mean
intensity_median intensity_min intensity_std moments_weighted moments_weighted_central
moments_weighted_hu moments_weighted_normalized"""
_SHAPES = """area area_bbox area_convex area_filled axis_major_length axis_minor_length bbox
centroid centroid_local eccentricity equivalent_diameter_area euler_number extent feret_diameter_max
inertia_tensor inertia_tensor_eigvals label num_pixels orientation perimeter perimeter_crofton
solidity"""

NUMERIC = frozenset(f"{_SHAPES} {_MOMENTS} {_WEIGHTED}".split())
OBJECTS = frozenset(
    ["coords", "coords_scaled", "image", "image_convex", "image_filled", "image_intensity", "slice"]
)
NEED_INTENSITY = frozenset([*_WEIGHTED.split(), "image_intensity"])
ONLY_2D = frozenset(
    [
        "eccentricity",
        "moments_hu",
        "moments_weighted_hu",
        "orientation",
        "perimeter",
        "perimeter_crofton",
    ]
)

# Each property, and its earlier names.
_RENAMED = """area Area; area_bbox BoundingBoxArea bbox_area; area_convex ConvexArea convex_area;
area_filled FilledArea filled_area; axis_major_length MajorAxisLength major_axis_length;
axis_minor_length MinorAxisLength minor_axis_length; bbox BoundingBox; centroid Centroid;
centroid_local LocalCentroid local_centroid; centroid_weighted WeightedCentroid weighted_centroid;
centroid_weighted_local WeightedLocalCentroid weighted_local_centroid; coords Coordinates;
eccentricity Eccentricity; equivalent_diameter_area EquivDiameter equivalent_diameter;
euler_number EulerNumber; extent Extent; feret_diameter_max FeretDiameter FeretDiameterMax;
image Image; image_convex ConvexImage convex_image; image_filled FilledImage filled_image;
image_intensity IntensityImage intensity_image; inertia_tensor InertiaTensor;
inertia_tensor_eigvals InertiaTensorEigvals; intensity_max MaxIntensity max_intensity;
intensity_mean MeanIntensity mean_intensity; intensity_min MinIntensity min_intensity;
intensity_std std_intensity; label Label; moments Moments; moments_central CentralMoments;
moments_hu HuMoments; moments_normalized NormalizedMoments;
moments_weighted WeightedMoments weighted_moments;
moments_weighted_central WeightedCentralMoments weighted_moments_central;
moments_weighted_hu WeightedHuMoments weighted_moments_hu;
moments_weighted_normalized WeightedNormalizedMoments weighted_moments_normalized;
orientation Orientation; perimeter Perimeter; perimeter_crofton CroftonPerimeter; slice Slice;
solidity Solidity"""
CURRENT_NAMES = {old: new for new, *olds in map(str.split, _RENAMED.split(";")) for old in olds}


def _required_arguments(function: Callable[..., Any]) -> int:
    described = getfullargspec(function)
    return len(described.args) - len(described.defaults or ())


class Measurements:
    """What the regions of one image share. `labels` and `intensity` are as the caller gave them."""

    labels: Any
    intensity: Any

    def __init__(self, labels: Any, intensity: Any, spacing: Any, offset: Any, extras: Any) -> None:
        self.labels, self.intensity = (
            it if it is None or isinstance(it, Array) else np.asarray(it)
            for it in (labels, intensity)
        )
        self._labels = on_device(self.labels)
        self.ndim = self._labels.ndim
        if self.ndim not in (2, 3):
            raise BadTypeError(f"the labels have {self.ndim} axes, and must have 2 or 3")
        if self._labels.dtype.kind not in "iu":
            raise BadTypeError(
                f"Non-integer labels are ambiguous, and these are {self._labels.dtype}: "
                "label them first, or convert them to integers"
            )
        self._intensity = None if intensity is None else on_device(self.intensity)
        shape = self._labels.shape if self._intensity is None else self._intensity.shape
        if shape[: self.ndim] != self._labels.shape or len(shape) > self.ndim + 1:
            raise BadValueError(
                f"the intensity image has shape {shape}, and the labels {self._labels.shape}"
            )
        self.channels = shape[self.ndim :]
        self.spacing = checked_spacing(spacing, self.ndim)
        if np.asarray(spacing).dtype.kind in "iu":
            self.spacing = self.spacing.astype(int)
        self.offset = np.zeros(self.ndim, int) if offset is None else np.asarray(offset)
        if self.offset.shape != (self.ndim,):
            raise BadValueError(f"offset is {offset}, and must have {self.ndim} numbers")
        self.extras = {it.__name__: (it, _required_arguments(it)) for it in extras or ()}
        self._stacks: dict[str, NDArray[Any]] = {}

    def ensure_available(self, name: str) -> None:
        if name in ONLY_2D and self.ndim != 2:
            raise NotImplementedError(f"Property {name} is not implemented for 3D images")
        if name.startswith("perimeter") and self.spacing[0] != self.spacing[1]:
            raise NotImplementedError(f"{name} needs square pixels")
        if name.endswith("_hu") and (self.spacing != 1).any():
            raise NotImplementedError(f"{name} needs a spacing of 1")
        if name in NEED_INTENSITY and self.intensity is None:
            raise AttributeError(
                f"Attribute '{name}' unavailable when `intensity_image` has not been specified."
            )

    def columns(self, names: Iterable[str]) -> dict[str, dict[str, NDArray[Any]]]:
        """Each numeric property's columns, by the endings of their names."""
        found: dict[str, dict[str, NDArray[Any]]] = {name: {} for name in names}
        for name in found:
            self.ensure_available(name)
        if found:
            properties: Any = list(found)
            table = ops.regionprops_table(
                self._labels, self._intensity, properties, spacing=self.spacing.tolist()
            )
            for key, column in table.items():
                name = key.partition("-")[0]
                found[name][key[len(name) :]] = column
        return found

    def stack(self, name: str) -> NDArray[Any]:
        """A numeric property, with the regions along the first axis."""
        if name not in self._stacks:
            self.measure([name])
        return self._stacks[name]

    def measure(self, names: list[str]) -> None:
        for name, columns in self.columns(names).items():
            shape = [int(index) + 1 for index in next(reversed(columns)).split("-")[1:]]
            values = np.stack(list(columns.values()), axis=1).reshape(-1, *shape)
            if name == "centroid":
                values += self.offset
            if (
                name in ("intensity_mean", "intensity_median", "intensity_std")
                and self.intensity.dtype.kind == "f"
            ):
                values = values.astype(self.intensity.dtype)
            if name.startswith("area"):
                values = values.astype(self.spacing.dtype, copy=False)
            self._stacks[name] = values
