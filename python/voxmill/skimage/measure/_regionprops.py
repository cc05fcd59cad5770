"""Measurements of labelled regions, as objects and as a table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._adapting import adapted
from ._properties import CURRENT_NAMES, NUMERIC, OBJECTS, Measurements
from ._region import RegionProperties


def _regions(shared: Measurements) -> list[RegionProperties]:
    shared.measure(["label", "bbox"])
    return [RegionProperties(shared, row) for row in range(len(shared.stack("label")))]


@adapted
def regionprops(
    label_image: Any,
    intensity_image: Any = None,
    cache: bool = True,
    *,
    extra_properties: Any = None,
    spacing: Any = None,
    offset: Any = None,
) -> Any:
    """An object for each labelled region, with its properties as attributes.

    When one region is first asked for a number, that is measured for all, and kept whatever `cache`
    says. The images must not change meanwhile.
    """
    return _regions(Measurements(label_image, intensity_image, spacing, offset, extra_properties))


def _objects(values: list[Any]) -> NDArray[Any]:
    column = np.empty(len(values), object)
    for row, value in enumerate(values):
        column[row] = value
    return column


def _extra_columns(
    name: str, shared: Measurements, regions: list[RegionProperties]
) -> dict[str, NDArray[Any]]:
    """By the endings of their names. Without regions, one of a single pixel shows their form."""
    examples = regions
    if not regions:
        pixel = np.ones((1,) * shared.ndim, int)
        values = (
            None
            if shared.intensity is None
            else np.zeros(pixel.shape + shared.channels, shared.intensity.dtype)
        )
        examples = _regions(Measurements(pixel, values, None, None, [shared.extras[name][0]]))
    results = [getattr(region, name) for region in examples]
    shapes = {np.shape(it) for it in results}
    if len(shapes) > 1:
        return {"": _objects(results)}
    stack = np.array(results)[: len(regions)]
    endings = {"".join(f"-{it}" for it in index): index for index in np.ndindex(shapes.pop())}
    return {ending: stack[(slice(None), *index)] for ending, index in endings.items()}


@adapted
def regionprops_table(
    label_image: Any,
    intensity_image: Any = None,
    properties: Any = ("label", "bbox"),
    *,
    cache: bool = True,
    separator: str = "-",
    extra_properties: Any = None,
    spacing: Any = None,
) -> Any:
    """A dict of NumPy columns, with a row for each labelled region."""
    shared = Measurements(label_image, intensity_image, spacing, None, extra_properties)
    names = {it: CURRENT_NAMES.get(it, it) for it in properties} | {it: it for it in shared.extras}
    found = shared.columns(name for name in names.values() if name in NUMERIC)
    others = [name for name in names.values() if name not in NUMERIC]
    regions = _regions(shared) if others else []
    for name in others:
        if name in OBJECTS:
            found[name] = {"": _objects([getattr(region, name) for region in regions])}
        elif name in shared.extras:
            found[name] = _extra_columns(name, shared, regions)
        else:
            raise AttributeError(f"'RegionProperties' object has no attribute {name!r}")
    return {
        given + ending.replace("-", separator): column
        for given, name in names.items()
        for ending, column in found[name].items()
    }
