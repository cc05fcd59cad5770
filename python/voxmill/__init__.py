"""Fast 1D, 2D and 3D scientific image processing on any GPU, or natively on the CPU.

Importing opens no device. The first array goes to the best GPU, or else to the CPU; `use`
chooses another.
"""

from . import _operations, io
from ._errors import BuildError, Error
from ._formulas import evaluate, fuse
from ._native import VERSION as _VERSION
from ._native import (
    Array,
    Device,
    Kernel,
    LocalMemory,
    Profile,
    Sampler,
    Texture,
    asarray,
    current_device,
    devices,
    empty,
    use,
)
from ._operations import *  # noqa: F403

__version__: str = _VERSION

__all__ = [
    "Array",
    "BuildError",
    "Device",
    "Error",
    "Kernel",
    "LocalMemory",
    "Profile",
    "Sampler",
    "Texture",
    "asarray",
    "current_device",
    "devices",
    "empty",
    "evaluate",
    "fuse",
    "io",
    "use",
]
__all__ += _operations.__all__
