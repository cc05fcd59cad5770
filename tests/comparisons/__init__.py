"""The table of operations and their oracles, one module a family. See test_operations.py."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from support import DTYPES, assert_close, assert_same, noise


def same(actual, expected, image):
    assert_same(actual, expected)


def close(actual, expected, image):
    """For a float result, which is float32 unless the image is float64."""
    assert actual.dtype == (np.float64 if image.dtype == np.float64 else np.float32)
    assert_close(actual, expected, image)


def in_float64(oracle):
    """The oracle on a float64 copy of its image."""
    return lambda image, *others, **options: oracle(image.astype(np.float64), *others, **options)


@dataclass
class Comparison:
    """How to call an operation, and what it must then give. An operation may have several."""

    name: str
    # Takes the operation's own arguments, with NumPy arrays.
    oracle: Callable
    # Keywords for one call each; or a function of the image that gives them, or None where the
    # call does not apply. The first call runs on every type.
    options: Sequence = ({},)
    # Takes the result, the oracle's and the image. Tuples are checked item by item.
    check: Callable = same
    # Makes an input from a shape, a type and a seed.
    image: Callable = noise
    # The positional arguments for an image. Arrays among them go to the device.
    arguments: Callable = lambda image: (image,)
    # The types that the operation takes, the usual one first.
    dtypes: Sequence[str] = ("float32", *(it for it in DTYPES if it != "float32"))
    ndims: Sequence[int] = (1, 2, 3)
    # The shape on which all options run, for each number of axes.
    shapes: Sequence[tuple] = ((301,), (37, 83), (11, 19, 37))
    # For images with NaN and infinities, and for empty ones: another oracle where the first has no
    # answer, or the exception that the operation must raise.
    non_finite: Callable | None = None
    empty: Callable | None = None
    # Whether the operation says that these calls take pixels one at a time, on the host.
    is_sequential: bool = False
    # The bytes of a sample or a picture that the operation says it reads on the host.
    host_bytes: int = 0


def table():
    modules = [
        importlib.import_module(f".{it.name}", __name__) for it in pkgutil.iter_modules(__path__)
    ]
    return [comparison for module in modules for comparison in module.COMPARISONS]
