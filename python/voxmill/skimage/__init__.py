"""scikit-image's functions, with its names, parameters and results, on voxmill's devices.

NumPy arrays give NumPy arrays, and a voxmill Array stays on its device.
"""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

__all__ = [
    "color",
    "exposure",
    "feature",
    "filters",
    "measure",
    "metrics",
    "morphology",
    "registration",
    "restoration",
    "segmentation",
    "transform",
    "util",
]


def __getattr__(name: str) -> _ModuleType:
    if name in __all__:
        return _import_module(f"{__name__}.{name}")
    raise AttributeError(f"voxmill.skimage has no {name!r}: take it from scikit-image itself")
