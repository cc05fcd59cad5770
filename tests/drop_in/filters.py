"""Calls of `skimage.filters`."""

import numpy as np

from ._calls import Call, alike

NAMES = """
LPIFilter2D apply_hysteresis_threshold butterworth correlate_sparse difference_of_gaussians farid
farid_h farid_v filter_forward filter_inverse frangi gabor gabor_kernel gaussian hessian laplace
median meijering prewitt prewitt_h prewitt_v rank_order roberts roberts_neg_diag roberts_pos_diag
sato scharr scharr_h scharr_v sobel sobel_h sobel_v threshold_isodata threshold_li threshold_local
threshold_mean threshold_minimum threshold_multiotsu threshold_niblack threshold_otsu
threshold_sauvola threshold_triangle threshold_yen try_all_threshold unsharp_mask wiener window
"""

FLOATS = ("float64", "float32")
NAMED = """
boxcar triang bartlett hamming blackman blackmanharris nuttall flattop barthann cosine lanczos
parzen bohman tukey taylor
"""
WINDOWS = [
    *NAMED.split(),
    4.0,
    ("general_hamming", 0.6),
    ("gaussian", 3),
    ("general_gaussian", 1.5, 4),
    ("exponential", None, 3),
    ("chebwin", 60),
    ("dpss", 2),
]
SPARSE = np.diag([1.0, 0, -2, 0, 3]) + np.eye(5, k=3)
COUNTS = np.array([0, 3, 9, 20, 8, 2, 1, 4, 11, 15, 6, 1, 2, 7, 3, 0, 0])
CENTRES = np.linspace(2, 4, len(COUNTS))


def response(r, c, width=2.0):
    """Its spectrum stays well above 0, where rounding would decide an inverse's phase."""
    return np.exp(-np.hypot(r, 1.5 * c) / width)


def two_peaks(s):
    return np.where(s.mask, s.image, s.image // 4 if s.dtype.kind == "u" else s.image / 4)


def panels(figure, axes):
    """What each panel shows."""
    shown = [(it.get_title(), [np.array(own.get_array()) for own in it.images]) for it in axes]
    figure.canvas.manager.destroy()
    return shown


def plain(name, **options):
    return Call(name, lambda f, s: f(s.image), **options)


CALLS = [
    *(
        plain(f"{name}{way}")
        for name in ("sobel", "scharr", "prewitt", "farid")
        for way in ("", "_h", "_v")
    ),
    *map(
        plain,
        ("roberts", "roberts_pos_diag", "roberts_neg_diag", "laplace", "median", "rank_order"),
    ),
    Call("sobel", lambda f, s: f(s.image, s.mask, mode="constant", cval=0.5)),
    Call("scharr", lambda f, s: f(s.volume, axis=(0, 2))),
    Call("laplace", lambda f, s: f(s.volume, mask=s.mask3d)),
    Call("gaussian", lambda f, s: f(s.image, 2)),
    Call("gaussian", lambda f, s: f(s.rgb, (1, 2), preserve_range=True, channel_axis=-1)),
    Call("difference_of_gaussians", lambda f, s: f(s.image, 2)),
    Call("unsharp_mask", lambda f, s: f(s.image, 2, 3)),
    Call("unsharp_mask", lambda f, s: f(s.made(lambda s: s.image * 2 - 1), 2, 3), dtypes=FLOATS),
    Call("unsharp_mask", lambda f, s: f(s.rgb, preserve_range=True, channel_axis=2)),
    Call("correlate_sparse", lambda f, s: f(s.image, s.put(SPARSE))),
    Call("correlate_sparse", lambda f, s: f(s.image, SPARSE[1:], "valid")),
    Call("gabor", lambda f, s: f(s.image, 0.2, 0.5), side=1024),
    Call("gabor", lambda f, s: f(s.image, 0.2, offset=1, mode="constant", cval=2)),
    Call("gabor", lambda f, s: f(s.image, 0.2, 0.5, sigma_x=1, sigma_y=2)),
    Call("gabor_kernel", lambda f, s: f(0.1, 1, 2, sigma_y=3, offset=1), side=None),
    *(plain(name, side=1024) for name in ("frangi", "sato", "meijering")),
    Call("hessian", lambda f, s: f(s.image, gamma=0.01), side=1024),
    plain("hessian", dtypes=("uint8", "float64")),
    # A quarter of these pixels round to 0 and become 1. NumPy's exp is a step off at a few more.
    plain("hessian", compare=alike(share=0.02), dtypes=("float32",)),
    Call("meijering", lambda f, s: f(s.volume, [1, 2], -0.3, black_ridges=False)),
    *(
        Call(name, lambda f, s: f(s.put(np.full((9, 9), 255, s.dtype))))
        for name in ("sato", "meijering")
    ),
    Call("butterworth", lambda f, s: f(s.image, 0.05)),
    Call(
        "butterworth", lambda f, s: f(s.rgb, 0.1, False, 3, -1, squared_butterworth=False, npad=4)
    ),
    Call("LPIFilter2D", lambda f, s: f(response, width=3)(s.image), side=512),
    *(
        Call(name, lambda f, s: f(s.image, response), side=512)
        for name in ("filter_forward", "filter_inverse", "wiener")
    ),
    # The original computes its coordinates in float32.
    Call("window", lambda f, s: f("hann", (s.side, s.side + 7)), alike(1e-6), ("float64",), None),
    Call(
        "window", lambda f, s: [f(it, n) for it in WINDOWS for n in (12, 13)], dtypes=("float64",)
    ),
    *(
        plain(f"threshold_{name}")
        for name in (
            "otsu",
            "yen",
            "isodata",
            "triangle",
            "mean",
            "li",
            "multiotsu",
            "niblack",
            "sauvola",
        )
    ),
    Call("threshold_minimum", lambda f, s: f(s.made(two_peaks))),
    *(
        Call(f"threshold_{name}", lambda f, s: [f(hist=COUNTS), f(hist=(COUNTS / 7, CENTRES))])
        for name in ("otsu", "yen", "isodata", "minimum", "multiotsu")
    ),
    Call("threshold_otsu", lambda f, s: f(hist=(COUNTS, np.arange(len(COUNTS)) ** 3))),
    Call("threshold_otsu", lambda f, s: f(s.mask), dtypes=("uint8",)),
    Call("threshold_isodata", lambda f, s: f(s.image, return_all=True)),
    Call("threshold_li", lambda f, s: f(s.image, initial_guess=np.median)),
    Call("threshold_local", lambda f, s: f(s.image, 15)),
    Call("threshold_local", lambda f, s: f(s.image, (3, 5), "median", 0.1)),
    Call("threshold_local", lambda f, s: f(s.image, 3, "generic", param=np.max)),
    Call(
        "apply_hysteresis_threshold",
        lambda f, s: f(s.image, *((128, 180) if s.dtype == "uint8" else (0.5, 0.7))),
    ),
    Call(
        "try_all_threshold",
        lambda f, s: panels(*f(s.image, verbose=False)),
        dtypes=("uint8",),
        side=None,
    ),
]
