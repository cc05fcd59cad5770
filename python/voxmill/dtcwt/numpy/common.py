"""The pyramid, under the name of `dtcwt`'s module."""

from .._pyramid import Pyramid

__all__ = ["Pyramid"]
