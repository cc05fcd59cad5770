"""`skimage.transform`: warps, changes of size, pyramids, integral images and maps of the plane."""

from ._epipolar import EssentialMatrixTransform, FundamentalMatrixTransform
from ._estimation import estimate_transform
from ._integral import integral_image, integrate
from ._nonlinear import PiecewiseAffineTransform, PolynomialTransform
from ._projective import AffineTransform, ProjectiveTransform, matrix_transform
from ._pyramids import pyramid_expand, pyramid_gaussian, pyramid_laplacian, pyramid_reduce
from ._resizing import downscale_local_mean, rescale, resize, resize_local_mean
from ._rigid import EuclideanTransform, SimilarityTransform
from ._warps import rotate, swirl, warp, warp_coords, warp_polar

__all__ = [
    "AffineTransform",
    "EssentialMatrixTransform",
    "EuclideanTransform",
    "FundamentalMatrixTransform",
    "PiecewiseAffineTransform",
    "PolynomialTransform",
    "ProjectiveTransform",
    "SimilarityTransform",
    "downscale_local_mean",
    "estimate_transform",
    "integral_image",
    "integrate",
    "matrix_transform",
    "pyramid_expand",
    "pyramid_gaussian",
    "pyramid_laplacian",
    "pyramid_reduce",
    "rescale",
    "resize",
    "resize_local_mean",
    "rotate",
    "swirl",
    "warp",
    "warp_coords",
    "warp_polar",
]
