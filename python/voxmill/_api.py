"""The names of the package."""

from . import _display, _operations, io  # noqa: F401  (_display adds to Array)
from ._batch import FileResult, batch
from ._creation import empty_like, full_like, ones, ones_like, zeros, zeros_like
from ._errors import BatchError, BuildError, Error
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
    "BatchError",
    "BuildError",
    "Device",
    "Error",
    "FileResult",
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
    "batch",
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
