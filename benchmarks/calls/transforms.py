"""Geometry, Fourier transforms and restoration."""

from typing import Any

import numpy as np

from .call import Call, Samples, each

NDI, TRANSFORM = "scipy.ndimage", "skimage.transform"
REGISTRATION, RESTORATION = "skimage.registration", "skimage.restoration"
FLAT, DEEP = (2,), (3,)
PERSPECTIVE = np.array([[0.9, 0.1, 5], [-0.1, 0.95, 9], [1e-5, 2e-5, 1]])


def _scaled(s: Samples, factor: float) -> tuple[int, ...]:
    return tuple(round(length * factor) for length in s.shape)


def _turned(cv: Any, s: Samples) -> Any:
    matrix = s.turn[[1, 0]][:, [1, 0, 2]]
    return cv.warpAffine(s.a, matrix, s.shape[::-1], flags=cv.INTER_LINEAR | cv.WARP_INVERSE_MAP)


GEOMETRY = [
    Call("affine_transform", lambda f, s: f(s.a, s.turn, order=1), NDI, opencv=_turned),
    *each("correct_drift measure_drift", lambda f, s: f(s.film), ndims=FLAT),
    Call("deskew", lambda f, s: f(s.u, 31.5, (0.3, 0.1, 0.1)), ndims=DEEP),
    Call("downscale_local_mean", lambda f, s: f(s.a, (2,) * s.ndim), TRANSFORM),
    Call(
        "map_coordinates",
        lambda f, s: f(s.a, s.places, order=1),
        NDI,
        opencv=lambda cv, s: cv.remap(s.a, s.places[1], s.places[0], cv.INTER_LINEAR),
    ),
    Call("optical_flow_ilk", lambda f, s: f(s.unit, s.b, num_warp=3), REGISTRATION, fewer=16),
    Call("optical_flow_tvl1", lambda f, s: f(s.unit, s.b, num_warp=2), REGISTRATION, fewer=16),
    Call(
        "phase_cross_correlation",
        lambda f, s: f(s.a, s.b, upsample_factor=10),
        REGISTRATION,
    ),
    Call("resample_isotropic", lambda f, s: f(s.a, (2, 1, 1)), ndims=DEEP),
    Call("rescale", lambda f, s: f(s.a, 0.5), TRANSFORM),
    Call(
        "resize",
        lambda f, s: f(s.a, _scaled(s, 1.3)),
        TRANSFORM,
        opencv=lambda cv, s: cv.resize(s.a, _scaled(s, 1.3)[::-1]),
    ),
    Call("rotate", lambda f, s: f(s.a, 30, (-2, -1), reshape=False), NDI),
    Call("shift", lambda f, s: f(s.a, 2.3), NDI, variant="cubic", fewer=4),
    Call("shift", lambda f, s: f(s.a, 2.3, order=1), NDI, variant="linear"),
    Call(
        "warp",
        lambda f, s: f(s.a, PERSPECTIVE),
        TRANSFORM,
        lambda f, s: f(s.a, s.once(lambda: s.put(PERSPECTIVE))),
        lambda cv, s: cv.warpPerspective(s.a, PERSPECTIVE, s.shape[::-1], flags=17),
        ndims=FLAT,
    ),
    Call("warp_polar", lambda f, s: f(s.a), TRANSFORM, ndims=FLAT),
    Call("zoom", lambda f, s: f(s.a, 1.3), NDI, fewer=4),
]
FOURIER = [
    Call("fftconvolve", lambda f, s: f(s.a, s.template, "same"), "scipy.signal"),
    *each("fftn ifftn", lambda f, s: f(s.z), "scipy.fft"),
    *each("fftshift ifftshift", lambda f, s: f(s.z), "scipy.fft"),
    Call("irfftn", lambda f, s: f(s.half_spectrum, s.shape), "scipy.fft"),
    Call("rfftn", lambda f, s: f(s.a), "scipy.fft"),
]
RESTORING = [
    Call(
        "denoise_bilateral",
        lambda f, s: f(s.unit, 7, 0.1, 2),
        RESTORATION,
        opencv=lambda cv, s: cv.bilateralFilter(s.unit, 7, 0.1, 2),
        ndims=FLAT,
        fewer=4,
    ),
    Call("denoise_dtcwt", lambda f, s: f(s.a)),
    Call("denoise_nl_means", lambda f, s: f(s.unit, 5, 3, 0.02), RESTORATION, fewer=16),
    Call(
        "denoise_tv_chambolle", lambda f, s: f(s.unit, 0.1, max_num_iter=20), RESTORATION, fewer=4
    ),
    Call("fuse_focus", lambda f, s: f(s.film), ndims=FLAT),
    Call(
        "point_spread_function", lambda f, s: f(s.a, 1.2, 0.52, spacing=(0.3, 0.1, 0.1)), ndims=DEEP
    ),
    Call(
        "richardson_lucy",
        lambda f, s: f(s.unit, s.rough_psf, 5, clip=False, mode="constant"),
        RESTORATION,
        lambda f, s: f(s.unit, s.rough_psf, 5, clip=False),
    ),
    Call(
        "wiener",
        lambda f, s: f(s.unit, s.psf, 0.1, clip=False, mode="wrap"),
        RESTORATION,
        lambda f, s: f(s.unit, s.psf, 0.1, clip=False),
    ),
]
CALLS = GEOMETRY + FOURIER + RESTORING
