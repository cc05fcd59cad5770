"""Geometric transforms, and changes of grid."""

import numpy as np
from scipy import ndimage
from skimage import transform

from transforms import MODES, deskewed, isotropic, oracle_of, sheared_lines, tilted, turned_in_plane

from . import Comparison, close, in_float64


def each_mode(order, options):
    return [
        lambda image, mode=mode: {**options(image), "order": order, "mode": mode, "cval": 7}
        for mode in MODES
    ]


def at_each_order(name, options, *others, **row):
    """`options` in every mode and at every order, with `others` at order 1."""
    oracle = oracle_of(getattr(ndimage, name))
    # One operation stands for all on the kernels' types.
    types = {} if name == "affine_transform" else {"dtypes": ["float32", "uint16"]}
    linear = [lambda image, it=it: it(image) and {**it(image), "order": 1} for it in others]
    unfiltered = [
        lambda image, it=it: {**it(image), "prefilter": False} for it in each_mode(3, options)
    ]
    return [
        Comparison(name, oracle, each_mode(1, options) + linear, close, **types, **row),
        Comparison(name, oracle, each_mode(0, options), **types, **row),
        # SciPy's prefilter carries NaN everywhere, so the first call has none.
        Comparison(name, oracle, unfiltered[:3] + each_mode(3, options), close, **types, **row),
    ]


def homogeneous(image, rows):
    whole, options = np.eye(image.ndim + 1), tilted(image)
    whole[:-1] = np.column_stack([options["matrix"], options["offset"]])
    return {"matrix": whole[:rows].tolist(), "offset": 99}


def with_points(nudge):
    """Some far from the image, and every third `nudge` past a pixel or a tie."""

    def arguments(image):
        random = np.random.default_rng(image.size)
        points = random.uniform(-1, np.add(image.shape, 1), (40, 7, image.ndim))
        points[::4] = random.uniform(-2, 3, points[::4].shape) * image.shape
        points[::3] = np.round(points[::3] * 2) / 2 + nudge
        return image, np.moveaxis(points, -1, 0).astype(np.float32)

    return arguments


def rotation(image):
    # On an even side the centre is a tie, which SciPy leaves to its BLAS library's rounding.
    is_odd = all(length % 2 for length in image.shape[-2:])
    return {"angle": 33 if is_odd else 270, "axes": (-1, -2)}


COMPARISONS = [
    *at_each_order(
        "affine_transform",
        tilted,
        lambda image: homogeneous(image, None),
        lambda image: homogeneous(image, -1),
        lambda image: {"matrix": [0.7, -1.3, 2.1][-image.ndim :], "offset": 9.1},
        lambda image: {**tilted(image), "output_shape": (4, 70, 45)[-image.ndim :]},
        lambda image: turned_in_plane(image) if image.ndim > 1 else None,
    ),
    *at_each_order(
        "rotate",
        rotation,
        lambda image: {"angle": -100, "reshape": False, "axes": (-2, -1)},
        lambda image: {"angle": 412.5},
        lambda image: {"angle": 75, "axes": (0, -1)},
        ndims=(2, 3),
    ),
    *at_each_order(
        "shift",
        lambda image: {"shift": (-0.5, 20.3, -7.5)[-image.ndim :]},
        lambda image: {"shift": 2},
        lambda image: {"shift": 0.25},
    ),
    *at_each_order(
        "zoom",
        lambda image: {"zoom": (1.5, 0.7, 2.3)[-image.ndim :], "grid_mode": image.ndim != 2},
        lambda image: {"zoom": 0.1},
        lambda image: {"zoom": 2.5, "grid_mode": image.ndim == 2, "mode": "grid-constant"},
    ),
    *at_each_order("map_coordinates", lambda _: {}, arguments=with_points(0))[:2],
    # On a pixel a cubic's last weight is 0. SciPy's is 1e-17, which keeps an infinity from NaN.
    at_each_order("map_coordinates", lambda _: {}, arguments=with_points(0.001))[2],
    Comparison(
        "downscale_local_mean",
        in_float64(transform.downscale_local_mean),
        [
            {"factors": 2},
            {"factors": 1},
            {"factors": 4, "cval": -30.5},
            lambda image: {"factors": (3, 1, 7)[-image.ndim :], "cval": 9},
            lambda image: {"factors": (2, 37, 40)[-image.ndim :], "cval": 50},
        ],
        close,
        empty=lambda image, factors: np.zeros([-(-it // factors) for it in image.shape]),
    ),
    Comparison(
        "resample_isotropic",
        isotropic,
        [
            lambda image: {"spacing": (2.3, 0.4, 0.9)[-image.ndim :], "voxel_size": 0.71},
            lambda image: {"spacing": (2, 0.5, 0.5)[-image.ndim :]},
            {"spacing": 1, "voxel_size": 3.3, "order": 3},
        ],
        close,
        dtypes=["float32", "uint16"],
    ),
    Comparison(
        "resample_isotropic",
        isotropic,
        [lambda image: {"spacing": (2.3, 0.4, 0.9)[-image.ndim :], "voxel_size": 0.71, "order": 0}],
        dtypes=["uint32", "uint8"],
    ),
    Comparison(
        "deskew",
        deskewed,
        [
            {"angle": 31.8, "spacing": (0.4, 0.104, 0.11)},
            {"angle": -45, "spacing": 1, "cval": 100, "order": 3},
            {"angle": 31.8, "spacing": (0.4, 0.104, 0.11), "rotate": True, "cval": -5},
            {"angle": -60, "spacing": (0.7, 1, 1), "rotate": True},
        ],
        close,
        dtypes=["float32", "uint16"],
        ndims=(3,),
        non_finite=sheared_lines,
        empty=lambda image, **_: np.zeros((0, 0, 5)),
    ),
]
