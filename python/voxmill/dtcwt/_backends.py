"""The stack of back ends that scripts keep. It holds only names: `voxmill.use` picks devices."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .._errors import BadIndexError, BadValueError

_names = ["numpy"]


def _set(names: list[str]) -> None:
    _names[:] = names
    vars(sys.modules["voxmill.dtcwt"])["backend_name"] = names[-1]


def push_backend(name: str) -> None:
    """Make "numpy" or "opencl" the `backend_name`. Either runs on voxmill's current device."""
    if name not in ("numpy", "opencl"):
        raise BadValueError(f"push_backend: name is {name!r}, and must be numpy or opencl")
    _set([*_names, name])


def pop_backend() -> None:
    """Undo the last `push_backend`."""
    if len(_names) == 1:
        raise BadIndexError("pop_backend: no back end has been pushed")
    _set(_names[:-1])


@contextmanager
def preserve_backend_stack() -> Iterator[None]:
    """Undo whatever the block pushes or pops."""
    before = _names.copy()
    try:
        yield
    finally:
        _set(before)
