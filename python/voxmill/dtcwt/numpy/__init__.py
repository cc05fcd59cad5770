"""The same classes, under the name of `dtcwt`'s NumPy back end."""

from .._pyramid import Pyramid
from .._transforms import Transform1d, Transform2d, Transform3d
from . import common, lowlevel, transform1d, transform2d, transform3d

__all__ = [
    "Pyramid",
    "Transform1d",
    "Transform2d",
    "Transform3d",
    "common",
    "lowlevel",
    "transform1d",
    "transform2d",
    "transform3d",
]
