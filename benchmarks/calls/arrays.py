"""Arrays, arithmetic, statistics, thresholds, exposure and colour."""

import numpy as np
from skimage.color import hed_from_rgb, rgb_from_hed

from .call import Call, each

NP, EXPOSURE, COLOR = "numpy", "skimage.exposure", "skimage.color"
UNARY = """absolute arccos arcsin arctan cbrt ceil cos cosh exp2 expm1 floor isfinite isinf isnan
    log10 log1p log2 nan_to_num negative positive reciprocal rint round sign sin sinh square tan
    tanh trunc"""
BINARY = """arctan2 equal floor_divide greater_equal isclose less less_equal not_equal remainder"""
THRESHOLDS = """threshold_isodata threshold_li threshold_mean threshold_multiotsu threshold_otsu
    threshold_triangle threshold_yen"""

VIEWS = [
    Call("broadcast_to", lambda f, s: f(s.a, (2, *s.shape)), NP, is_instant=True),
    Call("expand_dims", lambda f, s: f(s.a, 0), NP, is_instant=True),
    Call("moveaxis", lambda f, s: f(s.a, 0, -1), NP, is_instant=True),
    Call("reshape", lambda f, s: f(s.a, (-1, s.shape[-1])), NP, is_instant=True),
    Call("swapaxes", lambda f, s: f(s.a, 0, 1), NP, is_instant=True),
    *each("ravel squeeze transpose", lambda f, s: f(s.a), NP, is_instant=True),
    # The peers give a view of these, and so the copy that a user needs is timed with it.
    Call("flip", lambda f, s: f(s.a, -1), NP, lambda f, s: f(s.a, -1).copy()),
    *each("real imag", lambda f, s: f(s.z), NP, theirs=lambda f, s: f(s.z).copy()),
]
ARRAYS = [
    *each("sort argsort", lambda f, s: f(s.a), NP, variant="rows"),
    Call("sort", lambda f, s: f(s.a, axis=None), NP, variant="all"),
    *each("concatenate stack", lambda f, s: f([s.a, s.b]), NP),
    *each("flatnonzero nonzero", lambda f, s: f(s.m), NP),
    Call(
        "pad",
        lambda f, s: f(s.a, 9, mode="reflect"),
        NP,
        opencv=lambda cv, s: cv.copyMakeBorder(s.a, 9, 9, 9, 9, cv.BORDER_REFLECT_101),
    ),
    Call("roll", lambda f, s: f(s.a, 7, -1), NP),
    Call("take", lambda f, s: f(s.a, s.indices), NP, variant="random"),
    Call("take", lambda f, s: f(s.values, s.labels), NP, variant="table"),
    Call("unique", lambda f, s: f(s.labels), NP),
]
MATH = [
    *each(UNARY, lambda f, s: f(s.unit), NP),
    *each(BINARY, lambda f, s: f(s.a, s.b), NP),
    *(
        Call(name, lambda f, s: f(s.unit), NP, opencv=lambda cv, s, n=name: getattr(cv, n)(s.unit))
        for name in ("exp", "log", "sqrt")
    ),
    *(
        Call(name, lambda f, s: f(s.a, s.b), NP, opencv=lambda cv, s, n=n: getattr(cv, n)(s.a, s.b))
        for name, n in [
            *((it, it) for it in ("add", "subtract", "multiply", "divide")),
            *(("maximum", "max"), ("minimum", "min"), ("hypot", "magnitude")),
        ]
    ),
    *each("bitwise_and bitwise_or bitwise_xor", lambda f, s: f(s.u, s.v), NP),
    *each("left_shift right_shift", lambda f, s: f(s.u, 2), NP),
    *each("logical_and logical_or logical_xor", lambda f, s: f(s.m, s.n), NP),
    *each("invert logical_not", lambda f, s: f(s.m), NP),
    *each("angle conjugate", lambda f, s: f(s.z), NP),
    Call("astype", lambda f, s: f(s.u, "float32"), "numpy:array"),
    Call("clip", lambda f, s: f(s.a, 100, 900), NP),
    Call("greater", lambda f, s: f(s.a, 400), NP),
    Call("matmul", lambda f, s: f(s.square, s.square), NP, ndims=(2,)),
    Call("power", lambda f, s: f(s.unit, 0.7), NP),
    Call("where", lambda f, s: f(s.m, s.a, s.b), NP),
]
STATS = [
    *each("all any", lambda f, s: f(s.m), NP),
    *each("argmax argmin max median min var", lambda f, s: f(s.a), NP),
    *each("max mean", lambda f, s: f(s.u, axis=0), NP, variant="projection"),
    Call("sum", lambda f, s: f(s.a), NP, opencv=lambda cv, s: cv.sumElems(s.a)),
    Call("mean", lambda f, s: f(s.a), NP, opencv=lambda cv, s: cv.mean(s.a)),
    Call("std", lambda f, s: f(s.a), NP, opencv=lambda cv, s: cv.meanStdDev(s.a)),
    Call("prod", lambda f, s: f(s.a, axis=-1), NP),
    Call("cumsum", lambda f, s: f(s.a, axis=-1), NP),
    Call("histogram", lambda f, s: f(s.a, 256), NP),
    Call("percentile", lambda f, s: f(s.a, [1, 99.8]), NP),
]
INTENSITIES = [
    *each(THRESHOLDS, lambda f, s: f(s.a), "skimage.filters"),
    Call(
        "threshold",
        lambda f, s: f(s.u),
        "skimage.filters:threshold_otsu",
        lambda f, s: s.u > f(s.u),
        lambda cv, s: cv.threshold(s.u, 0, 1, cv.THRESH_OTSU),
    ),
    *each("threshold_local threshold_sauvola", lambda f, s: f(s.a, 25), "skimage.filters"),
    Call("apply_hysteresis_threshold", lambda f, s: f(s.a, 200, 900), "skimage.filters"),
    Call("correct_bleaching", lambda f, s: f(s.film), ndims=(2,)),
    Call("correct_flat_field", lambda f, s: f(s.u, s.unit)),
    Call("estimate_flat_field", lambda f, s: f(s.film), ndims=(2,)),
    Call(
        "equalize_adapthist",
        lambda f, s: f(s.u),
        EXPOSURE,
        opencv=lambda cv, s: cv.createCLAHE().apply(s.u),
    ),
    Call("equalize_hist", lambda f, s: f(s.a), EXPOSURE),
    Call("match_histograms", lambda f, s: f(s.u, s.v), EXPOSURE),
    Call("rescale_intensity", lambda f, s: f(s.u), EXPOSURE),
    Call("unsharp_mask", lambda f, s: f(s.unit, 2, 1.5), "skimage.filters"),
]
COLOURS = [
    Call(
        "rgb2gray",
        lambda f, s: f(s.rgb, channel_axis=-1),
        COLOR,
        opencv=lambda cv, s: cv.cvtColor(s.rgb, cv.COLOR_RGB2GRAY),
        ndims=(2,),
    ),
    Call(
        "convert_colorspace",
        lambda f, s: f(s.rgb, "rgb", "hsv", channel_axis=-1),
        COLOR,
        opencv=lambda cv, s: cv.cvtColor(s.rgb, cv.COLOR_RGB2HSV),
        ndims=(2,),
    ),
    *(
        Call(
            name,
            lambda f, s: f(s.rgb, "hed", channel_axis=-1),
            COLOR,
            lambda f, s, matrix=matrix: f(s.rgb, matrix),
            ndims=(2,),
        )
        for name, matrix in [
            ("separate_stains", hed_from_rgb.astype(np.float32)),
            ("combine_stains", rgb_from_hed.astype(np.float32)),
        ]
    ),
]
CALLS = VIEWS + ARRAYS + MATH + STATS + INTENSITIES + COLOURS
