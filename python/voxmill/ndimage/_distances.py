"""Distances to the background."""

from typing import Any

import numpy as np

from .._adapting import adapted, delivered, internal, on_device, on_host
from .._errors import BadValueError
from .._native import Array
from ._arguments import per_axis
from ._binary import generate_binary_structure

_TAXICAB = ("taxicab", "cityblock", "manhattan")


def _check_targets(
    image: Array, dtype: Any, wanted: tuple[bool, bool], targets: tuple[Any, Any]
) -> None:
    if not any(wanted):
        raise RuntimeError("return_distances and return_indices are false, and one must be true")
    forms = ("distances", image.shape, dtype), ("indices", (image.ndim, *image.shape), np.int32)
    for (name, shape, dtype), is_wanted, target in zip(forms, wanted, targets, strict=True):
        if target is not None and not is_wanted:
            raise RuntimeError(f"{name} is given, so return_{name} must be true")
        if target is not None and (target.shape, target.dtype) != (shape, dtype):
            raise RuntimeError(f"{name} must have shape {shape} and hold {np.dtype(dtype)}")


def _returned(results: list[Array], wanted: tuple[bool, bool], targets: tuple[Any, Any]) -> Any:
    """Those that are wanted and have no array to go into."""
    returned = []
    for result, is_wanted, target in zip(results, wanted, targets, strict=False):
        if target is not None:
            delivered(result, target)
        elif is_wanted:
            returned.append(result)
    return tuple(returned) if len(returned) == 2 else next(iter(returned), None)


def _spacing(sampling: Any, ndim: int) -> list[float]:
    return [abs(float(it)) for it in per_axis(1.0 if sampling is None else sampling, ndim)]


@adapted
def distance_transform_edt(
    input: Any,
    sampling: Any = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """Each pixel's Euclidean distance to the nearest zero, and that one's indices."""
    image, wanted = on_device(input), (return_distances, return_indices)
    image = image.reshape(image.shape or (1,))
    _check_targets(image, np.float64, wanted, (distances, indices))
    ties = "first by columns" if return_indices else None
    results = internal.precise_distances(image, _spacing(sampling, image.ndim), ties)
    return _returned(results, wanted, (distances, indices))


def _structure_of(metric: Any, ndim: int) -> Any:
    if not isinstance(metric, str):
        structure = on_host(metric, bool)
        if structure.shape != (3,) * ndim:
            raise RuntimeError(f"metric has shape {structure.shape}, and must have {(3,) * ndim}")
        return structure
    if metric not in (*_TAXICAB, "chessboard"):
        raise BadValueError(f"invalid metric provided: {metric!r} is not taxicab or chessboard")
    return generate_binary_structure(ndim, 1 if metric in _TAXICAB else ndim)


@adapted
def distance_transform_cdt(
    input: Any,
    metric: Any = "chessboard",
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """The steps to the nearest zero. For indices, or an array as metric, it runs on the host."""
    image, wanted = on_device(input), (return_distances, return_indices)
    _check_targets(image, np.int32, wanted, (distances, indices))
    structure = _structure_of(metric, image.ndim)
    if isinstance(metric, str) and not return_indices:
        results = internal.step_distances(image, metric == "chessboard", False)
    else:
        results = internal.swept_distances(image, structure)
    return _returned(results, wanted, (distances, indices))


@adapted
def distance_transform_bf(
    input: Any,
    metric: str = "euclidean",
    sampling: Any = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """The distance to the nearest zero by any of the three metrics, found without brute force."""
    image, wanted, metric = on_device(input), (return_distances, return_indices), metric.lower()
    if metric not in (*_TAXICAB, "chessboard", "euclidean"):
        raise RuntimeError(f"metric is {metric!r}, and must be euclidean, taxicab or chessboard")
    dtype = np.float64 if metric == "euclidean" else np.uint32
    _check_targets(image, dtype, wanted, (distances, indices))
    if metric == "euclidean":
        ties = "last" if return_indices else None
        results = internal.precise_distances(image, _spacing(sampling, image.ndim), ties)
    else:
        results = internal.step_distances(image, metric == "chessboard", return_indices)
        results = [results[0].astype(dtype), *results[1:]]
    return _returned(results, wanted, (distances, indices))
