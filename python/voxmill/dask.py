"""Pipelines on Dask arrays. This needs the extra `voxmill[dask]`.

Rust says which passes a pipeline takes and what each chunk reads in them. This module only turns
that into a task graph.
"""

import itertools
import os
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import BadTypeError, BadValueError, MissingExtraError

try:
    from dask.array.core import Array, concatenate
    from dask.base import tokenize
    from dask.delayed import Delayed, delayed
    from dask.highlevelgraph import HighLevelGraph
except ImportError as error:
    raise MissingExtraError("voxmill.dask needs Dask: pip install 'voxmill[dask]'") from error

__all__ = ["apply", "worker_device"]

_Spans = Sequence[tuple[int, int]]
_Needs = tuple[_Spans | None, Sequence[tuple[int, int]]]


def apply(
    pipeline: _native.Pipeline | str,
    image: Any,
    *,
    spacing: Sequence[float] | None = None,
    axes: str | None = None,
    unit: str | None = None,
    channels: Sequence[str] | None = None,
    interval: float | None = None,
    overlap: int | Sequence[int] | None = None,
    device: str | None = None,
    return_saved: bool = False,
) -> Any:
    """Run a pipeline on a Dask array, with the result that the whole image would give.

    Nothing is computed yet: an image comes as a Dask array, and a table as a delayed dictionary of
    columns. `device` is the choice that each worker makes, as in `worker_device`. The other
    parameters are those of calling a `Pipeline`.
    """
    if not isinstance(image, Array):
        raise BadTypeError(f"image must be a Dask array, not {type(image).__name__}")
    if np.isnan(image.shape).any():
        raise BadValueError("the chunks' sizes are unknown: call compute_chunk_sizes first")
    steps = _native.Pipeline(pipeline) if isinstance(pipeline, str) else pipeline
    frames = [(steps, image)]
    if axes and len(axes) == image.ndim and "T" in axes and image.shape[axes.index("T")]:
        before = (slice(None),) * axes.index("T")
        count = image.shape[len(before)]
        frames = [(steps._at_time(it, count), image[*before, it : it + 1]) for it in range(count)]
    options = ((spacing, axes, unit, channels, interval), overlap)
    name = (steps.text, steps._digest())
    outputs = [
        _Graph(_Call(own, it.chunks, it.dtype, options, device), it, (name, time)).outputs
        for time, (own, it) in enumerate(frames)
    ]
    (_, last), *saved = ((own[0][0], _joined(own, interval)) for own in zip(*outputs, strict=True))
    return (last, dict(saved)) if return_saved else last


def worker_device(choice: str | None = None) -> _native.Device:
    """The device on which this process runs its tasks.

    Of several that fit the choice, it is the one that the fewest processes on this machine have
    taken. The default is VOXMILL_DEVICE, else "gpu" where there is one, else the native CPU.
    """
    choice = choice or os.environ.get("VOXMILL_DEVICE", "").strip()
    return _native.claimed_device(choice)


class _Patch:
    """Stands for the whole input, of which it has some chunks."""

    def __init__(self, call: "_Call", given: Mapping[tuple[int, ...], Any]) -> None:
        self.chunks, self.dtype, self._given = call.chunks, call.dtype, given
        self.shape = tuple(map(sum, call.chunks))
        self._edges = [[0, *itertools.accumulate(it)] for it in call.chunks]

    def places(self, spans: _Spans) -> list[tuple[int, ...]]:
        """The chunks that a box touches."""
        ranges = (
            range(bisect_right(edges, start) - 1, bisect_left(edges, end))
            for edges, (start, end) in zip(self._edges, spans, strict=True)
        )
        return list(itertools.product(*ranges))

    def __getitem__(self, box: tuple[slice, ...]) -> NDArray[Any]:
        part = np.empty([it.stop - it.start for it in box], self.dtype)
        for place in self.places([(it.start, it.stop) for it in box]):
            within_part, within_chunk = [], []
            for edges, at, wanted in zip(self._edges, place, box, strict=True):
                start, end = max(edges[at], wanted.start), min(edges[at + 1], wanted.stop)
                within_part.append(slice(start - wanted.start, end - wanted.start))
                within_chunk.append(slice(start - edges[at], end - edges[at]))
            part[*within_part] = self._given[place][*within_chunk]
        return part


@dataclass(frozen=True, eq=False)
class _Call:
    """What every task needs to know."""

    pipeline: _native.Pipeline
    chunks: tuple[tuple[int, ...], ...]
    dtype: Any
    options: tuple[Any, Any]
    device: str | None

    def opened(self, device: _native.Device, given: Mapping[Any, Any]) -> _native.ChunkedCall:
        return _native.ChunkedCall(self.pipeline, _Patch(self, given), device, *self.options)


def _do(
    method: str,
    arguments: tuple[Any, ...],
    places: tuple[Sequence[Any], Sequence[Any]],
    call: _Call,
    records: list[bytes | None],
    chunks: list[Any],
    blocks: list[bytes | None],
    *parts: list[bytes | None],
) -> Any:
    if any(None in it for it in parts):
        return None
    if any(map(np.ma.is_masked, chunks)):
        raise BadTypeError("a chunk has masked elements: fill them with dask.array.ma.filled")
    opened = call.opened(worker_device(call.device), dict(zip(places[0], chunks, strict=True)))
    kept = {place: it for place, it in zip(places[1], blocks, strict=True) if it is not None}
    return getattr(opened, method)((records, kept), *arguments, *parts)


def _item(index: int, pair: tuple[Any, Any]) -> Any:
    return pair[index]


class _Graph:
    """The tasks for one time point. Each output is its name, its axes and its collection."""

    def __init__(self, call: _Call, image: Any, identity: Any) -> None:
        passes, outputs = call.opened(_native.claimed_device("cpu"), {}).layout()
        token = tokenize(identity, image, call.options, call.device)
        self._name, self._image, self._patch = f"voxmill-{token}", image, _Patch(call, {})
        self._tasks: dict[Any, Any] = {self._name: call}
        self._records: list[Any] = []
        for number, (kind, keeps, tiles) in enumerate(passes):
            self._add_pass(number, kind, keeps, tiles)
        shared = HighLevelGraph.from_collections(self._name, self._tasks, [image])
        self.outputs = [
            (name, form and form[0], self._output(shared, number, form))
            for number, (name, form) in enumerate(outputs)
        ]

    def _task(self, method: str, arguments: Any, needs: _Needs = (None, ())) -> tuple[Any, ...]:
        places = self._patch.places(needs[0]) if needs[0] else []
        chunks = [(self._image.name, *it) for it in places]
        blocks = [(f"block-{self._name}", *it) for it in needs[1]]
        function = partial(_do, method, arguments, (places, needs[1]))
        return function, self._name, list(self._records), chunks, blocks

    def _add_pass(self, number: int, kind: str, keeps: bool, tiles: Sequence[_Needs]) -> None:
        parts = [(f"part-{self._name}", number, tile) for tile in range(len(tiles))]
        for tile, needs in enumerate(tiles):
            both = (f"{kind}-{self._name}", number, tile)
            self._tasks[both] = self._task("map", (kind, tile), needs)
            self._tasks[parts[tile]] = (partial(_item, 0), both)
            if keeps:
                self._tasks[f"block-{self._name}", number, tile] = (partial(_item, 1), both)
        record = (f"merge-{self._name}", number)
        self._tasks[record] = (*self._task("merge", (kind,)), parts)
        self._records.append(record)

    def _output(self, shared: Any, number: int, form: Any) -> Any:
        name, tasks = f"output{number}-{self._name}", dict[Any, Any]()

        def graph() -> Any:
            dependencies = {**shared.dependencies, name: {self._name, self._image.name}}
            return HighLevelGraph({**shared.layers, name: tasks}, dependencies)

        if form is None:
            tasks[name] = self._task("table", (number,))
            return Delayed(name, graph())
        _, dtype, chunks = form
        spans = [sorted(set(it)) for it in zip(*(box for box, _ in chunks), strict=True)]
        for box, needs in chunks:
            place = (bisect_left(along, own) for along, own in zip(spans, box, strict=True))
            tasks[name, *place] = self._task("chunk", (number, box), needs)
        lengths = [tuple(end - start for start, end in along) for along in spans]
        return Array(graph(), name, tuple(lengths), dtype)


def _joined(frames: Sequence[tuple[Any, Any, Any]], interval: float | None) -> Any:
    axes, collections = frames[0][1], [it[2] for it in frames]
    if len(frames) == 1:
        return collections[0]
    if axes is None:
        return delayed(_joined_tables, pure=True)(collections, interval)
    return concatenate(collections, axes.index("T"))


def _joined_tables(
    tables: Sequence[Mapping[str, NDArray[Any]]], interval: float | None
) -> dict[str, NDArray[Any]]:
    joined = {name: np.concatenate([it[name] for it in tables]) for name in tables[0]}
    counts = [len(next(iter(it.values()))) for it in tables]
    channels = {"channel": joined.pop("channel")} if "channel" in joined else {}
    joined["frame"] = np.repeat(np.arange(len(tables)), counts)
    if interval is not None:
        joined["time"] = joined["frame"] * float(interval)
    return joined | channels
