"""Calls of every function of `voxmill.ndimage` and `voxmill.skimage`, for tests and the benchmark.

Each file is named after a module, and has its `NAMES` and its `CALLS`.
"""

import pkgutil
from importlib import import_module


def tables():
    """Each module's name below `voxmill`, with its file of calls."""
    files = [it.name for it in pkgutil.iter_modules(__path__) if not it.name.startswith("_")]
    names = {"ndimage": "ndimage", "rank": "skimage.filters.rank"}
    return {names.get(it, f"skimage.{it}"): import_module(f"{__name__}.{it}") for it in files}


def original(module):
    return import_module("scipy.ndimage" if module == "ndimage" else module)
