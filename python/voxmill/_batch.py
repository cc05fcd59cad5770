"""`voxmill segment` and `voxmill run` as a function."""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from . import _native
from ._errors import BadTypeError, BatchError, Error
from ._native import Device, Pipeline

_Path = str | os.PathLike[str]
_Progress = Callable[[int, int], object]
# The path, the series' number and name, and all that in words.
_Input = tuple[Path, int | None, str | None, str]
_BAR_WIDTH, _BAR_SECONDS = 30, 0.1


@dataclass(frozen=True)
class FileResult:
    """What became of one image of a `batch`: a file, or one of its several series."""

    input: Path
    status: Literal["done", "skipped", "failed"]
    outputs: list[Path] = field(default_factory=list)
    summary: str = ""
    """Such as "24 objects"."""
    notes: list[str] = field(default_factory=list)
    """The choices that were made for you."""
    warnings: list[str] = field(default_factory=list)
    error: Error | None = None
    series: int | None = None
    """Counted from 0, if the file has several."""
    series_name: str | None = None


def batch(
    inputs: _Path | Iterable[_Path],
    out: _Path,
    *,
    steps: str | Pipeline | None = None,
    diameter: float | str | None = None,
    model: _Path | None = None,
    channel: int | str | None = None,
    time: int | None = None,
    format: str | None = None,
    outlines: str | Sequence[str] | None = None,
    skip_existing: bool = False,
    overwrite: bool = False,
    before: str | Pipeline | None = None,
    cells: int | float | str | None = None,
    cell_stain: str | None = None,
    spots: int | str | Sequence[int | str] | None = None,
    spot_sigma: float | str | None = None,
    spot_threshold: float | None = None,
    track: bool = False,
    max_distance: float | str | None = None,
    max_gap: int | None = None,
    no_divisions: bool = False,
    stack: bool = False,
    names: str | None = None,
    plate_map: _Path | None = None,
    group_by: str | Sequence[str] | None = None,
    flat_field: _Path | Sequence[_Path] | None = None,
    dark: float | _Path | None = None,
    series: int | None = None,
    level: int | None = None,
    region: str | None = None,
    axes: str | None = None,
    spacing: str | Sequence[float] | None = None,
    memory: int | str | None = None,
    overlap: int | Sequence[int] | None = None,
    tile: int | Sequence[int] | None = None,
    devices: str | Device | Sequence[str | Device] | None = None,
    progress: bool | _Progress = True,
) -> list[FileResult]:
    """Segment and measure files, folders and patterns, or run `steps` on them, into `out`.

    It writes what `voxmill segment` or `voxmill run` would, and the keywords are their options.
    `progress` shows a bar, or is a function that gets the numbers of finished and of all inputs.

    Returns a `FileResult` for each file, or for each series of a file that has several, in order.
    If any fail, the others go on, and then a `BatchError` is raised that has this list as its
    `results`.
    """
    options = {
        "out": out,
        "steps": steps.text if isinstance(steps, Pipeline) else steps,
        "diameter": diameter,
        "model": model,
        "before": before.text if isinstance(before, Pipeline) else before,
        "cells": cells,
        "cell-stain": cell_stain,
        "spot-sigma": spot_sigma,
        "spot-threshold": spot_threshold,
        "max-distance": max_distance,
        "max-gap": max_gap,
        "channel": channel,
        "time": time,
        "format": format,
        "names": names,
        "plate-map": plate_map,
        "group-by": group_by,
        "dark": dark,
        "outlines": outlines,
        "series": series,
        "level": level,
        "region": region,
        "axes": axes,
        "spacing": spacing,
        "memory": memory,
        "overlap": overlap,
        "tile": tile,
    }
    flags = {"--skip-existing": skip_existing, "--overwrite": overwrite, "--stack": stack}
    flags |= {"--track": track, "--no-divisions": no_divisions}
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not paths or not all(isinstance(it, str | os.PathLike) for it in paths):
        raise BadTypeError("batch: inputs must be a path or a pattern, or at least one of them")
    words = ["voxmill", "segment" if steps is None else "run"]
    words += [f"--{name}={_text(value)}" for name, value in options.items() if value is not None]
    flats = [flat_field] if isinstance(flat_field, str | os.PathLike) else flat_field or []
    words += [f"--flat-field={_text(it)}" for it in flats]
    if spots is not None:
        listed = spots if isinstance(spots, Iterable) and not isinstance(spots, str) else [spots]
        words += [f"--spots={it}" for it in listed]
    words += [flag for flag, is_given in flags.items() if is_given]
    bar = _Bar() if progress is True else None
    listener = _Listener(bar or (progress if callable(progress) else lambda done, count: None))
    try:
        _native.run_batch([*words, "--", *map(_text, paths)], devices, listener)
    finally:
        if bar:
            bar.close()
    for text in listener.warnings:
        warnings.warn(text, stacklevel=2)
    if errors := [it.error for it in listener.results if it.error]:
        failure = BatchError(f"{len(errors)} of {listener.count} inputs failed: {errors[0]}")
        failure.results = listener.results
        raise failure from errors[0]
    return listener.results


def _text(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    return ",".join(map(str, value)) if isinstance(value, Iterable) else str(value)


class _Listener:
    """Collects a batch's events."""

    def __init__(self, progress: _Progress) -> None:
        self.progress, self.count = progress, 0
        self.results: list[FileResult] = []
        self.warnings: list[str] = []

    def started(self, count: int) -> None:
        self.count = count
        self.progress(0, count)

    def skipped(self, input: _Input, outputs: list[Path]) -> None:
        self._add(input, FileResult(input[0], "skipped", outputs))

    def done(
        self, input: _Input, outputs: list[Path], summary: str, notes: list[str], doubts: list[str]
    ) -> None:
        self.warnings += [f"{input[3]}: {it}" for it in doubts]
        self._add(input, FileResult(input[0], "done", outputs, summary, notes, doubts))

    def failed(self, input: _Input, error: Error) -> None:
        self._add(input, FileResult(input[0], "failed", error=error))

    def warning(self, text: str) -> None:
        self.warnings.append(text)

    def _add(self, input: _Input, result: FileResult) -> None:
        self.results.append(replace(result, series=input[1], series_name=input[2]))
        self.progress(len(self.results), self.count)


class _Bar:
    """One line that is written over, which terminals and notebooks both show."""

    def __init__(self) -> None:
        self.start, self.shown = time.monotonic(), 0.0

    def __call__(self, done: int, count: int) -> None:
        now = time.monotonic()
        if done == count or now - self.shown > _BAR_SECONDS:
            self.shown, filled = now, "#" * (_BAR_WIDTH * done // count)
            left = f", {(now - self.start) * (count - done) / done:.0f} s left" if done else ""
            line = f"\r{filled:-<{_BAR_WIDTH}} {done}/{count} images{left:<16}"
            print(line, end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self.shown:
            print(file=sys.stderr)
