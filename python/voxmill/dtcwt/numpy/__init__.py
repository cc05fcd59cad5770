"""The same classes, under the name of `dtcwt`'s NumPy back end."""

from .._pyramid import Pyramid
from .._transforms import Transform1d, Transform2d, Transform3d
from . import lowlevel

__all__ = ["Pyramid", "Transform1d", "Transform2d", "Transform3d", "lowlevel"]
