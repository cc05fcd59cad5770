"""Splines of higher orders, scikit-image's warps, and optical flow."""

import numpy as np
from scipy import ndimage
from skimage import registration, transform

from support import assert_close, noise
from transforms import MODES, oracle_of, tilted

from . import Comparison, close

TYPES = ["float32", "uint16", "float64"]
PAD_MODES = ["constant", "edge", "symmetric", "reflect", "wrap"]
SLANT = [[0.9137, 0.2213, -3.1], [-0.1171, 1.0219, 4.3], [0, 0, 1]]
TILT = [*SLANT[:2], [2.1e-3, -1.3e-3, 1]]


def in_own_units(function):
    def oracle(image, *others, **options):
        image = image if options.get("order") == 0 else image.astype(float)
        return function(image, *others, preserve_range=True, **options)

    return oracle


def warped(image, inverse_map, **options):
    return in_own_units(transform.warp)(image, np.array(inverse_map), **options)


def spline_row(name, options, *others):
    """Orders 2, 4 and 5. The first call has no prefilter, through which SciPy spreads NaN."""
    choices = [{"order": 4, "prefilter": False}, *others]
    return Comparison(
        name,
        oracle_of(getattr(ndimage, name)),
        [lambda image, it=it: options(image) | it for it in choices],
        close,
        dtypes=TYPES,
        ndims=(2,),
    )


def smooth(shape, dtype, seed):
    """With enough pixels along each axis to fix a motion."""
    blobs = ndimage.gaussian_filter(noise(np.maximum(shape, 5), "float64", seed), 1.5)
    return (blobs / (4 * blobs.std())).astype(dtype)


def with_moved_copy(image):
    return image, ndimage.shift(image, 0.6, order=1, mode="mirror")


def flow_row(name, options):
    def oracle(*images, **options):
        return getattr(registration, name)(*images, dtype=float, **options)

    def check(actual, expected, image):
        assert (actual.dtype, actual.shape) == (image.dtype, expected.shape)
        assert_close(actual, expected, image)

    row = {"dtypes": ["float32"], "ndims": (2, 3), "non_finite": ValueError, "empty": ValueError}
    return Comparison(name, oracle, options, check, smooth, with_moved_copy, **row)


COMPARISONS = [
    spline_row(
        "affine_transform",
        lambda image: tilted(image) | {"cval": 7},
        {"order": 5, "mode": "mirror"},
        *({"order": 2, "mode": it, "prefilter": it != "reflect"} for it in MODES),
    ),
    spline_row("shift", lambda _: {"shift": (20.3, -7.6)}),
    Comparison(
        "resize",
        in_own_units(transform.resize),
        [
            lambda image: {"output_shape": (17, 50, 21)[-image.ndim :], "anti_aliasing": False},
            *(
                lambda image, it=it: {"output_shape": (7, 50, 21)[-image.ndim :], "mode": it}
                for it in PAD_MODES
            ),
            lambda image: {"output_shape": (7, 50, 21)[-image.ndim :], "order": 3, "clip": False},
            lambda image: {"output_shape": (1,) * image.ndim, "anti_aliasing_sigma": 1.5},
        ],
        close,
        dtypes=TYPES,
        empty=ValueError,
    ),
    Comparison(
        "rescale",
        in_own_units(transform.rescale),
        [
            {"scale": 1.7},
            {"scale": 0.4, "order": 3},
            lambda image: {"scale": 0.6, "channel_axis": 0} if image.ndim > 1 else None,
        ],
        close,
        dtypes=TYPES,
        empty=ValueError,
    ),
    Comparison(
        "rescale",
        in_own_units(transform.rescale),
        [{"scale": 2, "order": 0}],
        dtypes=["uint32"],
        empty=ValueError,
    ),
    Comparison(
        "warp",
        warped,
        [
            {"inverse_map": SLANT},
            {"inverse_map": SLANT, "order": 3, "output_shape": (50, 41), "cval": 7},
            *({"inverse_map": TILT, "mode": it} for it in PAD_MODES[:4:3]),
        ],
        close,
        dtypes=TYPES,
        ndims=(2, 3),
        empty=lambda image, **_: image,
    ),
    Comparison(
        "warp_polar",
        in_own_units(transform.warp_polar),
        [
            {"radius": 40.3, "output_shape": (7, 30), "center": (10.2, 31.7)},
            {"scaling": "log", "mode": "wrap"},
        ],
        close,
        dtypes=TYPES,
        ndims=(2,),
        empty=lambda image, output_shape, **_: np.zeros(output_shape),
    ),
    flow_row("optical_flow_ilk", [{"num_warp": 2}, {"radius": 4, "gaussian": True, "num_warp": 1}]),
    flow_row("optical_flow_tvl1", [{"num_warp": 2, "num_iter": 3, "attachment": 5}]),
]
