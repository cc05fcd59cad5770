"""Conversions between colour spaces."""

import warnings
from typing import Any

from ... import _operations as ops
from ..._adapting import adapted, as_float, float_type, internal, on_device
from ..._errors import BadValueError
from ._channels import axis_among, with_channels
from ._whites import white_of

_SPACES = ("rgb", "hsv", "rgb cie", "xyz", "yuv", "yiq", "ypbpr", "ycbcr", "ydbdr")


def _converted(
    image: Any,
    source: str,
    to: str,
    channel_axis: int,
    illuminant: str = "D65",
    observer: str = "2",
) -> Any:
    (image, axis), white = with_channels(image, channel_axis), white_of(illuminant, observer)
    dtype = float_type(image)
    result = internal.unit_color_converted(image, axis, source, to, white, dtype)
    passes_xyz = source == "lab" and to != "lch"
    if passes_xyz and (count := internal.impossible_lab_count(image, axis, dtype)):
        way = " to XYZ" if to == "xyz" else ", via XYZ to sRGB"
        message = f"Conversion from CIE-LAB{way} clipped {count} negative Z values"
        warnings.warn(message, stacklevel=4)
    return result


@adapted
def convert_colorspace(arr: Any, fromspace: str, tospace: str, *, channel_axis: int = -1) -> Any:
    """Converts between RGB, HSV, RGB CIE, XYZ, YUV, YIQ, YPbPr, YCbCr and YDbDr, through RGB."""
    source, to = fromspace.lower(), tospace.lower()
    for name, space in (("fromspace", source), ("tospace", to)):
        if space not in _SPACES:
            raise BadValueError(f"{name} is {space!r}, and must be one of {', '.join(_SPACES)}")
    if source == to == "rgb":
        return arr
    if source == to:
        arr, source = _converted(arr, source, "rgb", channel_axis), "rgb"
    return _converted(arr, source, to, channel_axis)


@adapted
def rgb2hsv(rgb: Any, *, channel_axis: int = -1) -> Any:
    """Converts RGB to HSV."""
    return _converted(rgb, "rgb", "hsv", channel_axis)


@adapted
def hsv2rgb(hsv: Any, *, channel_axis: int = -1) -> Any:
    """Converts HSV to RGB."""
    return _converted(hsv, "hsv", "rgb", channel_axis)


@adapted
def rgb2xyz(rgb: Any, *, channel_axis: int = -1) -> Any:
    """Converts sRGB to CIE XYZ."""
    return _converted(rgb, "rgb", "xyz", channel_axis)


@adapted
def xyz2rgb(xyz: Any, *, channel_axis: int = -1) -> Any:
    """Converts CIE XYZ to sRGB."""
    return _converted(xyz, "xyz", "rgb", channel_axis)


@adapted
def rgb2rgbcie(rgb: Any, *, channel_axis: int = -1) -> Any:
    """Converts sRGB to the RGB of CIE 1931."""
    return _converted(rgb, "rgb", "rgb cie", channel_axis)


@adapted
def rgbcie2rgb(rgbcie: Any, *, channel_axis: int = -1) -> Any:
    """Converts the RGB of CIE 1931 to sRGB."""
    return _converted(rgbcie, "rgb cie", "rgb", channel_axis)


@adapted
def rgb2luv(rgb: Any, *, channel_axis: int = -1) -> Any:
    """Converts sRGB to CIE Luv."""
    return _converted(rgb, "rgb", "luv", channel_axis)


@adapted
def luv2rgb(luv: Any, *, channel_axis: int = -1) -> Any:
    """Converts CIE Luv to sRGB."""
    return _converted(luv, "luv", "rgb", channel_axis)


@adapted
def rgb2yuv(rgb: Any, *, channel_axis: int = -1) -> Any:
    """Converts RGB to YUV."""
    return _converted(rgb, "rgb", "yuv", channel_axis)


@adapted
def yuv2rgb(yuv: Any, *, channel_axis: int = -1) -> Any:
    """Converts YUV to RGB."""
    return _converted(yuv, "yuv", "rgb", channel_axis)


@adapted
def rgb2yiq(rgb: Any, *, channel_axis: int = -1) -> Any:
    """Converts RGB to YIQ."""
    return _converted(rgb, "rgb", "yiq", channel_axis)


@adapted
def yiq2rgb(yiq: Any, *, channel_axis: int = -1) -> Any:
    """Converts YIQ to RGB."""
    return _converted(yiq, "yiq", "rgb", channel_axis)


@adapted
def rgb2ypbpr(rgb: Any, *, channel_axis: int = -1) -> Any:
    """Converts RGB to YPbPr."""
    return _converted(rgb, "rgb", "ypbpr", channel_axis)


@adapted
def ypbpr2rgb(ypbpr: Any, *, channel_axis: int = -1) -> Any:
    """Converts YPbPr to RGB."""
    return _converted(ypbpr, "ypbpr", "rgb", channel_axis)


@adapted
def rgb2ycbcr(rgb: Any, *, channel_axis: int = -1) -> Any:
    """Converts RGB to YCbCr."""
    return _converted(rgb, "rgb", "ycbcr", channel_axis)


@adapted
def ycbcr2rgb(ycbcr: Any, *, channel_axis: int = -1) -> Any:
    """Converts YCbCr to RGB. As in the original, integers are scaled to end at 1: give floats."""
    return _converted(ycbcr, "ycbcr", "rgb", channel_axis)


@adapted
def rgb2ydbdr(rgb: Any, *, channel_axis: int = -1) -> Any:
    """Converts RGB to YDbDr."""
    return _converted(rgb, "rgb", "ydbdr", channel_axis)


@adapted
def ydbdr2rgb(ydbdr: Any, *, channel_axis: int = -1) -> Any:
    """Converts YDbDr to RGB."""
    return _converted(ydbdr, "ydbdr", "rgb", channel_axis)


@adapted
def rgb2lab(
    rgb: Any, illuminant: str = "D65", observer: str = "2", *, channel_axis: int = -1
) -> Any:
    """Converts sRGB to CIE Lab, relative to the white of an illuminant."""
    return _converted(rgb, "rgb", "lab", channel_axis, illuminant, observer)


@adapted
def lab2rgb(
    lab: Any, illuminant: str = "D65", observer: str = "2", *, channel_axis: int = -1
) -> Any:
    """Converts CIE Lab to sRGB, relative to the white of an illuminant.

    Warns of pixels whose Z would be negative.
    """
    return _converted(lab, "lab", "rgb", channel_axis, illuminant, observer)


@adapted
def xyz2lab(
    xyz: Any, illuminant: str = "D65", observer: str = "2", *, channel_axis: int = -1
) -> Any:
    """Converts CIE XYZ to CIE Lab, relative to the white of an illuminant."""
    return _converted(xyz, "xyz", "lab", channel_axis, illuminant, observer)


@adapted
def lab2xyz(
    lab: Any, illuminant: str = "D65", observer: str = "2", *, channel_axis: int = -1
) -> Any:
    """Converts CIE Lab to CIE XYZ, relative to the white of an illuminant.

    Warns of pixels whose Z would be negative.
    """
    return _converted(lab, "lab", "xyz", channel_axis, illuminant, observer)


@adapted
def xyz2luv(
    xyz: Any, illuminant: str = "D65", observer: str = "2", *, channel_axis: int = -1
) -> Any:
    """Converts CIE XYZ to CIE Luv, relative to the white of an illuminant."""
    return _converted(xyz, "xyz", "luv", channel_axis, illuminant, observer)


@adapted
def luv2xyz(
    luv: Any, illuminant: str = "D65", observer: str = "2", *, channel_axis: int = -1
) -> Any:
    """Converts CIE Luv to CIE XYZ, relative to the white of an illuminant."""
    return _converted(luv, "luv", "xyz", channel_axis, illuminant, observer)


def _first_three(image: Any, source: str, to: str, channel_axis: int) -> Any:
    """Further channels are kept."""
    image = on_device(image)
    axis = axis_among(image.ndim, channel_axis)
    if image.shape[axis] <= 3:
        return _converted(image, source, to, axis)
    before = (slice(None),) * axis
    own, rest = image[(*before, slice(3))], image[(*before, slice(3, None))]
    return ops.concatenate([_converted(own, source, to, axis), as_float(rest)], axis)


@adapted
def lab2lch(lab: Any, *, channel_axis: int = -1) -> Any:
    """Converts CIE Lab to lightness, chroma, and a hue from 0 to 2π."""
    return _first_three(lab, "lab", "lch", channel_axis)


@adapted
def lch2lab(lch: Any, *, channel_axis: int = -1) -> Any:
    """Converts lightness, chroma and a hue in radians to CIE Lab."""
    return _first_three(lch, "lch", "lab", channel_axis)
