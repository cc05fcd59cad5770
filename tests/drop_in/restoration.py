import numpy as np

from ._calls import Call, alike

NAMES = """ball_kernel calibrate_denoiser denoise_bilateral denoise_invariant denoise_nl_means
denoise_tv_chambolle ellipsoid_kernel estimate_sigma richardson_lucy rolling_ball
unsupervised_wiener wiener"""

PSF = np.outer(np.hanning(9)[1:-1], np.hanning(7)[1:-1]) / 12
# The original's quick exponential has 20 bits.
QUICK = alike(2e-5)
ONCE = ("float32",)


def halved(image, factor=0.5):
    return image * factor


CALLS = [
    Call("ball_kernel", lambda f, s: f(3.5, 3), dtypes=ONCE, side=None),
    Call("ellipsoid_kernel", lambda f, s: f((7, 10), 30), dtypes=ONCE, side=None),
    Call(
        "calibrate_denoiser",
        lambda f, s: f(s.image, halved, {"factor": [0.2, 1]})(s.host.image),
        side=None,
    ),
    Call("denoise_invariant", lambda f, s: f(s.image, halved), side=None),
    Call("denoise_bilateral", lambda f, s: f(s.image), side=1024),
    Call(
        "denoise_bilateral",
        lambda f, s: f(s.rgb, 5, 0.1, 2, mode="edge", channel_axis=-1),
        dtypes=("float64",),
    ),
    Call("denoise_nl_means", lambda f, s: f(s.image, 5, 6), QUICK, side=512),
    Call("denoise_nl_means", lambda f, s: f(s.rgb, 4, 3, 0.2, False, 0.05, channel_axis=-1), QUICK),
    Call("denoise_nl_means", lambda f, s: f(s.volume, 3, 2, sigma=0.02), QUICK),
    Call("denoise_tv_chambolle", lambda f, s: f(s.image), side=1024),
    Call("estimate_sigma", lambda f, s: f(s.image)),
    Call("estimate_sigma", lambda f, s: f(s.rgb, channel_axis=-1), dtypes=ONCE),
    Call("richardson_lucy", lambda f, s: f(s.image, s.put(PSF), 10), side=1024),
    Call(
        "richardson_lucy", lambda f, s: f(s.image - 0.1, PSF, 3, False, 0.01), dtypes=("float64",)
    ),
    Call("rolling_ball", lambda f, s: f(s.image, radius=15), side=512),
    Call(
        "unsupervised_wiener",
        lambda f, s: f(s.image, s.put(PSF), rng=None if s.side > 99 else 0)[0],
        side=512,
    ),
    # Without a seed the noise is drawn on the device, and the mean of the draws is what is left.
    Call("unsupervised_wiener", lambda f, s: f(s.image, PSF)[0], alike(0.2, 0.01), ONCE),
    Call("wiener", lambda f, s: f(s.image, s.put(PSF), 0.1)),
    Call("wiener", lambda f, s: f(s.image, PSF, 0.1, np.eye(3), clip=False)),
]
