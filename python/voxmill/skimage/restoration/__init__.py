"""`skimage.restoration`: denoising, deconvolution and backgrounds."""

from ._background import ball_kernel, ellipsoid_kernel, rolling_ball
from ._deconvolution import richardson_lucy, unsupervised_wiener, wiener
from ._denoising import (
    calibrate_denoiser,
    denoise_bilateral,
    denoise_invariant,
    denoise_nl_means,
    denoise_tv_chambolle,
    estimate_sigma,
)

__all__ = [
    "ball_kernel",
    "calibrate_denoiser",
    "denoise_bilateral",
    "denoise_invariant",
    "denoise_nl_means",
    "denoise_tv_chambolle",
    "ellipsoid_kernel",
    "estimate_sigma",
    "richardson_lucy",
    "rolling_ball",
    "unsupervised_wiener",
    "wiener",
]
