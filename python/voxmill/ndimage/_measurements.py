"""Statistics of labelled regions. Their results are NumPy's, also for an image on a device."""

from typing import Any

import numpy as np

from .._adapting import internal, on_device, supported
from .._errors import BadValueError
from ._arguments import ops
from ._regions import around
from ._selection import Selection, tabulating


def _linear(statistic: str, missing: float, input: Any, labels: Any, index: Any) -> Any:
    image = on_device(input)
    if image.dtype.kind == "c":
        real, imaginary = (
            _linear(statistic, missing, it, labels, index) for it in (image.real, image.imag)
        )
        return real + 1j * imaginary
    return Selection(image, labels, index).each(statistic, missing)


@tabulating
def sum_labels(input: Any, labels: Any = None, index: Any = None) -> Any:
    """The sum of each region that `index` names, or without it of all labelled pixels."""
    image = on_device(input)
    if labels is not None:
        if index is not None and np.ndim(index) > 0:
            return _linear("sum", 0, image, labels, index)
        chosen = Selection(image, labels, index)
        image = chosen.image[chosen.ids != 0]
    return type(np.zeros(0, image.dtype).sum())(image.sum())


@tabulating
def sum(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Another name for `sum_labels`."""
    return sum_labels(input, labels, index)


@tabulating
def mean(input: Any, labels: Any = None, index: Any = None) -> Any:
    """The mean of each region that `index` names, or without it of all labelled pixels."""
    return _linear("mean", np.nan, input, labels, index)


@tabulating
def variance(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Each region's mean squared distance from its mean."""
    return Selection(input, labels, index).each("deviation", np.nan) ** 2


@tabulating
def standard_deviation(input: Any, labels: Any = None, index: Any = None) -> Any:
    """The square root of each region's variance."""
    return Selection(input, labels, index).each("deviation", np.nan)


@tabulating
def median(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Each region's median, or NaN if it holds one or its label does not occur."""
    chosen = Selection(input, labels, index)
    dtype = chosen.image.dtype
    return chosen.each("median", np.nan).astype(dtype if dtype.kind == "f" else np.float64)


def _extremes(
    input: Any, labels: Any, index: Any, statistics: list[str], with_positions: bool
) -> list[Any]:
    """Each statistic, and then where each lies."""
    chosen = Selection(input, labels, index)
    image = chosen.image
    if chosen.is_single:
        return _single_extremes(chosen, statistics, with_positions)
    ids, *columns = chosen.measured(*statistics)
    if image.dtype.kind in "iu" and np.abs(columns).max(initial=0) >= 2**53:
        # Columns are float64, which holds the values' ranks where it would round the values.
        levels, ranks = ops.unique(image, return_inverse=True)
        chosen.image = ranks.reshape(image.shape)
        ids, *columns = chosen.measured(*statistics)
        values = [levels.numpy()[it.astype(np.int64)] for it in columns]
    else:
        values = [it.astype(image.dtype) for it in columns]
    results = [chosen.picked(ids, it, 0) for it in values]
    for statistic, column in zip(statistics, columns if with_positions else [], strict=False):
        _, first, last = internal.positions_by_label(*chosen.volumes(), ids, column)
        positions = (first if statistic == "minimum" else last).numpy().astype(np.int64)
        indices = np.unravel_index(chosen.picked(ids, positions, 0).ravel(), image.shape or (1,))
        results.append(list(zip(*indices, strict=True)))
    return results


def _single_extremes(chosen: Selection, statistics: list[str], with_positions: bool) -> list[Any]:
    image = chosen.image
    values = image.ravel() if chosen.is_whole else image[chosen.ids != 0]
    if values.size == 0:
        raise BadValueError("the chosen region has no pixels, and so no extreme")
    typed = image.dtype.type
    results = [typed(values.min() if it == "minimum" else values.max()) for it in statistics]
    for statistic in statistics if with_positions else []:
        place = int(values.argmin() if statistic == "minimum" else values.argmax())
        position = place if chosen.is_whole else int(ops.flatnonzero(chosen.ids)[place])
        results.append(np.unravel_index(position, image.shape or (1,)))
    return results


@tabulating
def minimum(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Each region's least value, or NaN if it holds one."""
    return _extremes(input, labels, index, ["minimum"], False)[0]


@tabulating
def maximum(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Each region's greatest value."""
    return _extremes(input, labels, index, ["maximum"], False)[0]


@tabulating
def minimum_position(input: Any, labels: Any = None, index: Any = None) -> Any:
    """The indices of each region's least value, or of the first if there are several."""
    return _extremes(input, labels, index, ["minimum"], True)[1]


@tabulating
def maximum_position(input: Any, labels: Any = None, index: Any = None) -> Any:
    """The indices of each region's greatest value.

    Of several it is the last if `index` is a list, and otherwise the first.
    """
    return _extremes(input, labels, index, ["maximum"], True)[1]


@tabulating
def extrema(input: Any, labels: Any = None, index: Any = None) -> Any:
    """The results of `minimum`, `maximum`, `minimum_position` and `maximum_position`."""
    return tuple(_extremes(input, labels, index, ["minimum", "maximum"], True))


@tabulating
def center_of_mass(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Each region's mean position, with the pixels' values as weights."""
    chosen = Selection(input, labels, index)
    ndim = chosen.image.ndim
    if ndim <= 3:
        ids, *columns = chosen.measured("centre")
    else:
        regions, image = (it.reshape(chosen.image.shape) for it in chosen.volumes())
        tables = [
            internal.statistics_by_label(around(regions, it), around(image, it), ["centre"])
            for it in range(ndim)
        ]
        ids, columns = tables[0][0].numpy(), [it[2].numpy() for it in tables]
    centres = [chosen.picked(ids, it, np.nan) for it in columns[:ndim]]
    return tuple(centres) if chosen.is_single else list(zip(*centres, strict=True))


@tabulating
def histogram(
    input: Any, min: float, max: float, bins: int, labels: Any = None, index: Any = None
) -> Any:
    """Each region's counts in equal bins from `min` to `max`, or None if it has no pixels."""
    chosen = Selection(input, labels, index, is_dense=True)
    if not min <= max:
        raise BadValueError(f"min is {min}, and must be at most max, which is {max}")
    real = supported(np.float64)
    edges, count = (
        on_device(np.linspace(min, max, bins + 1), real),
        int(chosen.wanted.max(initial=1)),
    )
    image = chosen.image.astype(real, copy=False)
    table = np.zeros((count + 1, bins + 1), np.int64)
    if image.size:
        table = internal.histograms_by_label(chosen.ids, count, image, edges).numpy()
    if chosen.is_single:
        return table[1, :-1] if index is None or table[1].any() else None
    rows = np.fromiter(table[:, :-1], object, len(table))
    rows[~table.any(1)] = rows[0] = None
    return rows[chosen.wanted]
