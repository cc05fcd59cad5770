from ._calls import Call, alike

NAMES = """
adjust_gamma adjust_log adjust_sigmoid cumulative_distribution equalize_adapthist equalize_hist
histogram is_low_contrast match_histograms rescale_intensity
"""
# CLAHE's result has 16383 levels, and truncation may give the next.
ONE_LEVEL = alike(1.3e-4)

CALLS = [
    Call("adjust_gamma", lambda f, s: f(s.image, 0.7)),
    Call("adjust_log", lambda f, s: f(s.image)),
    Call("adjust_log", lambda f, s: f(s.image, 0.9, inv=True)),
    Call("adjust_sigmoid", lambda f, s: f(s.image)),
    Call("adjust_sigmoid", lambda f, s: f(s.image, 0.4, 7, True), dtypes=("uint16", "float32")),
    Call("cumulative_distribution", lambda f, s: f(s.image)),
    Call("equalize_adapthist", lambda f, s: f(s.image), ONE_LEVEL),
    Call("equalize_adapthist", lambda f, s: f(s.rgb, (9, 12), 0.05), ONE_LEVEL),
    Call("equalize_hist", lambda f, s: f(s.image)),
    Call(
        "equalize_hist", lambda f, s: f(s.image, 50, s.mask), dtypes=("uint8", "int16", "float32")
    ),
    Call("histogram", lambda f, s: f(s.image)),
    Call("histogram", lambda f, s: f(s.rgb, 20, "dtype", True, channel_axis=-1)),
    Call("is_low_contrast", lambda f, s: f(s.image)),
    Call("is_low_contrast", lambda f, s: f(s.rgb, 0.6)),
    Call("match_histograms", lambda f, s: f(s.image, s.other)),
    Call("match_histograms", lambda f, s: f(s.image, s.other[:9]), dtypes=("int16", "uint16")),
    Call("match_histograms", lambda f, s: f(s.rgb, s.rgb[:20, :, ::-1], channel_axis=-1)),
    Call("rescale_intensity", lambda f, s: f(s.image)),
    Call("rescale_intensity", lambda f, s: f(s.image, (0.2, 90), (-1, 3))),
    Call("rescale_intensity", lambda f, s: f(s.image, "image", "uint12")),
]
