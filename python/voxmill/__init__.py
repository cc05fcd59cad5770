"""Fast 1D, 2D and 3D scientific image processing on any GPU, or natively on the CPU.

Importing opens no device. The first array goes to the best GPU, or else to the CPU; `use`
chooses another.
"""

import sys as _sys
from importlib import import_module as _import_module

from . import _command  # noqa: F401  (it only sets things up)


def _is_command() -> bool:
    """Whether Python is starting `voxmill` or `python -m voxmill`, which need no NumPy."""
    program, *arguments = getattr(_sys, "argv", None) or [""]
    if program == "-m":
        program = _sys.orig_argv[-len(arguments) - 1]
    return program.replace("\\", "/").rpartition("/")[2] in ("voxmill", "voxmill.exe")


if not _is_command():
    from ._api import *  # noqa: F403
    from ._api import __all__ as __all__
    from ._api import __version__ as __version__
    from ._operations import *  # noqa: F403  (for type checkers)

    # isort: split
    from ._api import where as where


def __getattr__(name: str) -> object:
    """The packages that take long to import, or need an extra, come when they are first used."""
    if name in ("cle", "dask", "dtcwt", "ndimage", "skimage"):
        return _import_module(f"voxmill.{name}")
    # So does all the rest, for a command that needs it after all.
    if name in ("__all__", "__version__") or not name.startswith("_"):
        names = vars(_import_module("voxmill._api"))
        if name in names:
            return names[name]
    homes = "" if name.startswith("_") else " and ".join(_homes_of(name))
    advice = homes and f": it is in {homes}, with the original's parameters"
    raise AttributeError(f"module 'voxmill' has no attribute {name!r}{advice}")


def _homes_of(name: str) -> list[str]:
    """The modules for SciPy's and scikit-image's users that have a name."""
    parts = [*_import_module("voxmill.skimage").__all__, "filters.rank"]
    modules = ["voxmill.ndimage", *(f"voxmill.skimage.{it}" for it in parts)]
    return [it for it in modules if name in _import_module(it).__all__]
