"""Calls of `voxmill.skimage.transform`."""

from importlib import import_module

import numpy as np
from skimage import transform

from ._calls import Call, alike

NAMES = """
AffineTransform EssentialMatrixTransform EuclideanTransform FundamentalMatrixTransform
PiecewiseAffineTransform PolynomialTransform ProjectiveTransform SimilarityTransform
downscale_local_mean estimate_transform integral_image integrate matrix_transform pyramid_expand
pyramid_gaussian pyramid_laplacian pyramid_reduce rescale resize resize_local_mean rotate swirl warp
warp_coords warp_polar
"""

TILT = np.array([[0.9137, 0.2213, -3.1], [-0.1171, 1.0219, 4.3], [2e-5, -3e-5, 1]])
_random = np.random.default_rng(0)
SOURCE = _random.uniform(-5, 55, (14, 2))
TARGET = SOURCE @ [[0.9, 0.2], [-0.3, 1.1]] + _random.normal(2, 1, (14, 2))
WEIGHTS = _random.uniform(1, 3, 14)
SPACE = _random.normal(0, 1, (2, 9, 3))
GRID = np.indices((6, 7)).reshape(2, -1).T * 9.1
BENT = transform.PolynomialTransform([[1, 0.9, 0.1, 2e-3, 0, 1e-3], [-2, 0, 1, 1e-3, 3e-3, 0]])
# SciPy continues the image by only 12 pixels before it finds a spline's coefficients.
PADDED = alike(2e-5)


def described(made, *properties):
    """What a transform does, and some of its properties."""
    values = [getattr(made, it) for it in properties]
    return [made(GRID), made.residuals(SOURCE, TARGET), *map(np.asarray, values)]


def epipolar(made):
    """A matrix is found only up to its sign."""
    return [made.params * np.sign(made.params[2, 2]), made.inverse.residuals(TARGET, SOURCE)]


def piecewise_beside(function):
    """That of the function's own library."""
    library = import_module(function.__module__.split("._")[0])
    return library.PiecewiseAffineTransform.from_estimate(SOURCE, TARGET)


def fitted(name, run):
    return Call(name, lambda f, s: run(f), alike(1e-8), dtypes=("float64",), side=None)


def larger(s):
    return [it * 3 // 2 for it in s.image.shape]


def smaller(s):
    return [it * 3 // 7 for it in s.image.shape]


def sums(s):
    return transform.integral_image(s.image)


PARTS = ("params", "scale", "rotation", "translation")

CALLS = [
    fitted(
        "AffineTransform", lambda f: described(f.from_estimate(SOURCE, TARGET, WEIGHTS), *PARTS)
    ),
    fitted(
        "AffineTransform",
        lambda f: described(f(scale=(2, 3), shear=(0.2, 0.4), rotation=1).inverse, "shear", *PARTS),
    ),
    fitted("EssentialMatrixTransform", lambda f: epipolar(f.from_estimate(SOURCE, TARGET))),
    fitted(
        "EssentialMatrixTransform",
        lambda f: f(rotation=np.eye(3)[[1, 2, 0]], translation=np.array([0.6, 0, 0.8]))(GRID),
    ),
    fitted("EuclideanTransform", lambda f: described(f.from_estimate(SOURCE, TARGET), "rotation")),
    fitted("EuclideanTransform", lambda f: f(rotation=(0.3, 1, -2), translation=(1, 2, 3)).params),
    fitted("FundamentalMatrixTransform", lambda f: epipolar(f.from_estimate(SOURCE, TARGET))),
    fitted("PiecewiseAffineTransform", lambda f: f.from_estimate(SOURCE, TARGET)(GRID)),
    fitted("PiecewiseAffineTransform", lambda f: f.from_estimate(SOURCE, TARGET).inverse(GRID)),
    fitted("PolynomialTransform", lambda f: described(f.from_estimate(SOURCE, TARGET, 2, WEIGHTS))),
    fitted("ProjectiveTransform", lambda f: described(f.from_estimate(SOURCE, TARGET) + f(TILT))),
    fitted("ProjectiveTransform", lambda f: f.from_estimate(*SPACE).params),
    fitted("ProjectiveTransform", lambda f: bool(f.from_estimate(0 * SOURCE, TARGET))),
    fitted("SimilarityTransform", lambda f: described(f.from_estimate(SOURCE, TARGET), *PARTS)),
    fitted("SimilarityTransform", lambda f: f.from_estimate(*SPACE).params),
    fitted("estimate_transform", lambda f: described(f("affine", SOURCE, TARGET), "params")),
    fitted("matrix_transform", lambda f: f(GRID, TILT)),
    fitted("warp_coords", lambda f: f(BENT, (7, 9, 3))),
    Call("downscale_local_mean", lambda f, s: f(s.image, (4, 4))),
    Call("downscale_local_mean", lambda f, s: f(s.rgb[None], (1, 2, 3, 2), 0.5)),
    Call("integral_image", lambda f, s: f(s.image), alike(1e-9)),
    Call(
        "integrate",
        lambda f, s: f(s.made(sums), [(0, 0), (3, 5), (-9, 0)], [(7, 7), (20, 5), (-1, 9)]),
        side=None,
    ),
    Call("pyramid_expand", lambda f, s: f(s.image)),
    Call("pyramid_gaussian", lambda f, s: f(s.image)),
    Call("pyramid_laplacian", lambda f, s: list(f(s.image, 3)), alike(1e-4)),
    Call("pyramid_reduce", lambda f, s: f(s.image)),
    Call("pyramid_reduce", lambda f, s: f(s.rgb, 1.5, mode="constant", cval=2, channel_axis=-1)),
    Call("rescale", lambda f, s: f(s.image, 0.6)),
    Call("rescale", lambda f, s: f(s.rgb, (2, 0.7), 3, "wrap", channel_axis=2)),
    Call("resize", lambda f, s: f(s.image, larger(s))),
    Call("resize", lambda f, s: f(s.rgb, smaller(s), mode="constant", preserve_range=True)),
    Call("resize", lambda f, s: f(s.labels, larger(s), 0)),
    Call("resize_local_mean", lambda f, s: f(s.image, smaller(s))),
    Call("resize_local_mean", lambda f, s: f(s.rgb, (4, 70), False, channel_axis=-1)),
    Call("rotate", lambda f, s: f(s.image, 31)),
    Call("rotate", lambda f, s: f(s.rgb, -70, True, (9, 20), 3, cval=2)),
    Call("swirl", lambda f, s: f(s.image, strength=3, radius=s.side / 2)),
    Call("warp", lambda f, s: f(s.image, s.put(TILT))),
    Call(
        "warp", lambda f, s: f(s.image, transform.ProjectiveTransform(TILT), order=0, mode="wrap")
    ),
    Call("warp", lambda f, s: f(s.image, BENT, None, (50, 60), 4, "edge"), PADDED),
    Call("warp", lambda f, s: f(s.rgb, piecewise_beside(f))),
    Call("warp", lambda f, s: f(s.image, lambda p, by: p / by, {"by": 1.3})),
    Call("warp", lambda f, s: f(s.volume, s.put(np.indices((4, 5, 6)) * 1.7))),
    Call("warp_polar", lambda f, s: f(s.image)),
    Call("warp_polar", lambda f, s: f(s.rgb, (9, 30), radius=25, scaling="log", channel_axis=-1)),
]
