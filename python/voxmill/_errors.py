"""Exceptions. Each is both a `voxmill.Error` and the built-in that fits."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._batch import FileResult


class Error(Exception):
    """The base of everything that voxmill raises."""

    __module__ = "voxmill"


class BadValueError(Error, ValueError):
    """An argument's value or shape, or a file's content, is not allowed."""


class BadTypeError(Error, TypeError):
    """An argument's type, or an array's element type, is not allowed."""


class BadIndexError(Error, IndexError):
    """An index lies outside an array."""


class IntegerOverflowError(Error, OverflowError):
    """An integer does not fit the element type that it meets."""


class OutOfMemoryError(Error, MemoryError):
    """The device or the host has too little memory."""


class MissingExtraError(Error, ImportError):
    """An optional package is not installed."""


class ExchangeError(Error, BufferError):
    """An array cannot be handed over through DLPack in the way that was asked."""


class DeviceError(Error, RuntimeError):
    """A device is missing, lacks a feature or failed."""


class BuildError(Error, RuntimeError):
    """A kernel's source does not compile."""

    __module__ = "voxmill"

    log: str = ""
    """All that the compiler said."""


class BatchError(Error, RuntimeError):
    """Some of a batch's inputs failed. The others' results are written."""

    __module__ = "voxmill"

    results: "list[FileResult]"
    """What became of every input."""


class FileError(Error, OSError):
    """The operating system could not read or write a file."""


class MissingFileError(Error, FileNotFoundError):
    """A file or folder does not exist."""
