import numpy as np
from skimage import color

from ._calls import Call, alike

NAMES = """
combine_stains convert_colorspace deltaE_cie76 deltaE_ciede2000 deltaE_ciede94 deltaE_cmc gray2rgb
gray2rgba hed2rgb hsv2rgb lab2lch lab2rgb lab2xyz label2rgb lch2lab luv2rgb luv2xyz rgb2gray rgb2hed
rgb2hsv rgb2lab rgb2luv rgb2rgbcie rgb2xyz rgb2ycbcr rgb2ydbdr rgb2yiq rgb2ypbpr rgb2yuv rgba2rgb
rgbcie2rgb separate_stains xyz2lab xyz2luv xyz2rgb xyz_tristimulus_values ycbcr2rgb ydbdr2rgb
yiq2rgb ypbpr2rgb yuv2rgb
"""
OF_ANY_COLOR = """
hsv2rgb rgb2gray rgb2hed rgb2hsv rgb2lab rgb2luv rgb2rgbcie rgb2xyz rgb2ycbcr rgb2ydbdr rgb2yiq
rgb2ypbpr rgb2yuv rgbcie2rgb xyz2lab xyz2luv xyz2rgb ydbdr2rgb yiq2rgb ypbpr2rgb yuv2rgb
"""


def typed(values, s):
    """Whole numbers get a type with a sign, which holds those of any colour space."""
    return values.astype(s.dtype if s.dtype.kind == "f" else np.int16)


def lab(s):
    return s.made(lambda s: typed(color.rgb2lab(s.rgb), s))


def other_lab(s):
    return s.made(lambda s: typed(color.rgb2lab(s.rgb[::-1, ::-1]), s))


def luv(s):
    return s.made(lambda s: typed(color.rgb2luv(s.rgb), s))


def stains(s):
    return s.made(lambda s: (s.rgb / 10).astype(s.dtype))


def planes(s):
    return s.made(lambda s: np.moveaxis(s.rgb, -1, 0).copy())


def rows(s):
    return s.made(lambda s: np.moveaxis(s.rgb, -1, 1).copy())


CALLS = [
    *(Call(name, lambda f, s: f(s.rgb)) for name in OF_ANY_COLOR.split()),
    *(Call(name, lambda f, s: f(lab(s))) for name in ("lab2lch", "lab2rgb", "lab2xyz")),
    *(Call(name, lambda f, s: f(luv(s))) for name in ("luv2rgb", "luv2xyz")),
    *(
        Call(f"deltaE_{name}", lambda f, s: f(lab(s), other_lab(s)), side=1024)
        for name in ("cie76", "ciede94", "ciede2000", "cmc")
    ),
    Call("deltaE_ciede94", lambda f, s: f(lab(s), other_lab(s), 1.5, 1.2, 2, 0.048, 0.014)),
    Call("deltaE_ciede2000", lambda f, s: f(lab(s), other_lab(s), 2, 1.2, 1.5)),
    Call("deltaE_cmc", lambda f, s: f(lab(s), other_lab(s), 2, 1.2)),
    Call("deltaE_cie76", lambda f, s: f([50, 2.5, 0], [73, 25, -18]), dtypes=("float64",)),
    Call("lch2lab", lambda f, s: f(s.made(lambda s: typed(color.lab2lch(lab(s)), s)))),
    Call("ycbcr2rgb", lambda f, s: f(s.made(lambda s: color.rgb2ycbcr(s.rgb).astype(s.dtype)))),
    Call("rgb2lab", lambda f, s: f(planes(s), "d50", "10", channel_axis=0)),
    Call("rgb2yuv", lambda f, s: f(rows(s), channel_axis=1)),
    Call("convert_colorspace", lambda f, s: f(s.rgb, "HSV", "XYZ")),
    Call("hed2rgb", lambda f, s: f(stains(s))),
    Call("combine_stains", lambda f, s: f(stains(s), color.rgb_from_hdx)),
    Call("separate_stains", lambda f, s: f(s.rgb, color.hdx_from_rgb)),
    Call("rgba2rgb", lambda f, s: f(s.made(lambda s: np.dstack([s.rgb, s.moved])), (1, 0.5, 0))),
    Call("gray2rgb", lambda f, s: f(s.image)),
    Call("gray2rgba", lambda f, s: f(s.image)),
    Call("gray2rgba", lambda f, s: f(s.image, s.other, channel_axis=0)),
    Call("label2rgb", lambda f, s: f(s.labels, s.image), side=1024),
    Call("label2rgb", lambda f, s: f(s.labels, colors=["teal", (1, 0.5, 0)], bg_label=2)),
    Call("label2rgb", lambda f, s: f(s.labels, s.rgb, None, 0.6, 0, None, 0.8, saturation=0.5)),
    Call("label2rgb", lambda f, s: f(s.labels, s.rgb, kind="avg")),
    *(
        Call(
            "xyz_tristimulus_values",
            lambda f, s, name=name: [f(illuminant=name, observer=it) for it in ("2", "10", "R")],
            alike(1e-14),
            ("float64",),
            None,
        )
        for name in ("A", "B", "C", "D50", "D55", "D65", "D75", "E")
    ),
]
