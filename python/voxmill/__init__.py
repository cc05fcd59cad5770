"""Fast 1D, 2D and 3D scientific image processing on any GPU, or natively on the CPU.

Importing opens no device. The first array goes to the best GPU, or else to the CPU; `use`
chooses another.
"""

from importlib import import_module as _import_module

from . import _command, _display, _operations, io  # noqa: F401  (two only set things up)
from ._creation import empty_like, full_like, ones, ones_like, zeros, zeros_like
from ._errors import BuildError, Error
from ._exchange import from_dlpack
from ._formulas import evaluate, fuse
from ._imshow import imshow
from ._native import VERSION as _VERSION
from ._native import (
    Array,
    Device,
    Kernel,
    LocalMemory,
    Pipeline,
    Profile,
    Sampler,
    Texture,
    arange,
    asarray,
    current_device,
    devices,
    empty,
    full,
    use,
)
from ._operations import *  # noqa: F403

# isort: split
from ._numpy import where as where

# NumPy's second names.
abs = _operations.absolute
around = _operations.round
bitwise_not = _operations.invert
conj = _operations.conjugate
mod = _operations.remainder
true_divide = _operations.divide

__version__: str = _VERSION

__all__ = [
    "Array",
    "BuildError",
    "Device",
    "Error",
    "Kernel",
    "LocalMemory",
    "Pipeline",
    "Profile",
    "Sampler",
    "Texture",
    "abs",
    "arange",
    "around",
    "asarray",
    "bitwise_not",
    "conj",
    "current_device",
    "devices",
    "empty",
    "empty_like",
    "evaluate",
    "from_dlpack",
    "full",
    "full_like",
    "fuse",
    "imshow",
    "io",
    "mod",
    "ones",
    "ones_like",
    "true_divide",
    "use",
    "zeros",
    "zeros_like",
]
__all__ += _operations.__all__


def __getattr__(name: str) -> object:
    """The packages that take long to import, or need an extra, come when they are first used."""
    if name not in ("cle", "dask", "dtcwt"):
        raise AttributeError(f"module 'voxmill' has no attribute {name!r}")
    return _import_module(f"voxmill.{name}")
