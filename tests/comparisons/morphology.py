"""Morphology with a structuring element, and the usual elements."""

import numpy as np
from scipy import ndimage
from skimage import morphology, restoration

from support import DTYPES, blobs, noise
from windows import each_mode, exact, nan_wins, on_last_and_first_axis, ragged, values_under

from . import Comparison, close, in_float64, same

FLAT = [
    {"size": 3},
    *each_mode(lambda ndim: {"size": (4, 5, 22)[-ndim:]}),
    lambda image: {"footprint": ragged(image.ndim), "origin": (-2, 1, 2)[-image.ndim :]},
    on_last_and_first_axis(footprint=ragged(2), mode="constant", cval=20),
]


def heights(ndim):
    return noise(ragged(ndim).shape, "float64") / 3


WITH_HEIGHTS = [
    *each_mode(lambda ndim: {"structure": heights(ndim)}),
    lambda image: {"structure": heights(image.ndim), "footprint": ragged(image.ndim), "origin": 1},
]


def minus(a, b):
    """Integers stop at their ends, where SciPy's wrap."""
    if a.dtype.kind in "iu":
        limits = np.iinfo(a.dtype)
        return (a.astype(object) - b.astype(object)).clip(limits.min, limits.max).astype(a.dtype)
    return a > b if a.dtype == bool else a - b


def composed(erode, dilate):
    """The operations from their two steps, for input that SciPy's own cannot take."""

    def opening(image, **options):
        return dilate(erode(image, **options), **options)

    def closing(image, **options):
        return erode(dilate(image, **options), **options)

    return {
        "grey_erosion": erode,
        "grey_dilation": dilate,
        "grey_opening": opening,
        "grey_closing": closing,
        "white_tophat": lambda image, **it: minus(image, opening(image, **it)),
        "black_tophat": lambda image, **it: minus(closing(image, **it), image),
        "morphological_gradient": lambda image, **it: minus(
            dilate(image, **it), erode(image, **it)
        ),
    }


EXACT = composed(exact(ndimage.grey_erosion), exact(ndimage.grey_dilation))
WITH_NAN = composed(
    nan_wins(ndimage.grey_erosion), nan_wins(ndimage.grey_dilation, ndimage.grey_dilation)
)


def grey(name):
    def oracle(image, **options):
        may_wrap = image.dtype.kind in "iu" and not name.startswith("grey")
        is_scipys = image.dtype.name not in ("bool", "int64", "uint64") and not may_wrap
        return (getattr(ndimage, name) if is_scipys else EXACT[name])(image, **options)

    return Comparison(name, oracle, FLAT, non_finite=WITH_NAN[name])


def under_structure(spread):
    return lambda mask, structure, **options: spread(mask, structure.shape, **options)


def with_heights(name):
    """Integers are in test_morphology.py."""
    with_nan = composed(
        nan_wins(ndimage.grey_erosion, under_structure(ndimage.maximum_filter)),
        nan_wins(ndimage.grey_dilation, under_structure(ndimage.grey_dilation)),
    )
    oracle, floats = in_float64(getattr(ndimage, name)), ["float32", "float64"]
    return Comparison(name, oracle, WITH_HEIGHTS, close, dtypes=floats, non_finite=with_nan[name])


def mask_of(shape, dtype, seed):
    is_set = (blobs(shape, 2, seed) > 130) ^ (noise(shape, seed=seed) > 200)
    return (is_set * (noise(shape, "uint8") % 7 + 1)).astype(dtype)


def binary(name):
    options = [
        {},
        {"iterations": 3, "border_value": 1, "brute_force": True},
        {"iterations": 40},
        lambda image: {"iterations": -1, "mask": mask_of(image.shape, "uint8", 8)},
        lambda image: {"structure": np.ones((2, 3, 20)[-image.ndim :]), "origin": -1},
        lambda image: {"structure": ragged(image.ndim), "iterations": 2, "border_value": 1},
        lambda image: {"structure": ragged(image.ndim), "origin": (-2, 1, 2)[-image.ndim :]},
        on_last_and_first_axis(),
    ]
    return Comparison(name, getattr(ndimage, name), options, image=mask_of, dtypes=DTYPES)


def rolled(image, kernel=None, radius=100, nansafe=False):
    if image.size == 0:
        return image
    if image.dtype.name in ("int64", "uint64"):
        # scikit-image would round these to float64.
        depths = radius - restoration.ball_kernel(radius, image.ndim)
        is_inside, top = np.isfinite(depths), np.iinfo(image.dtype).max
        values = values_under(image, footprint=is_inside, mode="constant", cval=top)
        return (values.astype(object) + depths[is_inside].astype(int)).min(-1).astype(image.dtype)
    background = restoration.rolling_ball(image.astype(float), kernel=kernel, radius=radius)
    return background if image.dtype.kind == "f" else np.floor(background).astype(image.dtype)


def rolled_with_nan(image, radius):
    ball = np.isfinite(restoration.ball_kernel(radius, image.ndim))
    holds_nan = ndimage.binary_dilation(np.isnan(image), ball)
    return np.where(holds_nan, np.nan, rolled(np.where(np.isnan(image), 0, image), radius=radius))


def same_background(actual, expected, image):
    (close if image.dtype.kind == "f" else same)(actual, expected, image)


def element(name, oracle, *calls):
    """An operation that takes no image."""
    unused = {"ndims": [1], "dtypes": ["uint8"], "arguments": lambda image: ()}
    return Comparison(name, oracle, calls, **unused)


ROUND = [
    *({"radius": radius} for radius in (0, 1, 5, 1.5, 2.5)),
    {"radius": 4, "strict_radius": False, "dtype": bool},
]
POINTED = [{"radius": 0}, {"radius": 3}, {"radius": 2, "dtype": np.float32}]

COMPARISONS = [
    *map(grey, EXACT),
    *map(with_heights, EXACT),
    *(binary(f"binary_{name}") for name in ("erosion", "dilation", "opening", "closing")),
    Comparison(
        "rolling_ball",
        rolled,
        [
            {"radius": 3},
            {"radius": 4.5, "nansafe": True},
            lambda image: {"radius": 20} if image.ndim < 3 else None,
            lambda image: {} if image.ndim == 1 else None,
            lambda image: {"kernel": restoration.ellipsoid_kernel((3, 7, 5)[-image.ndim :], 80)},
        ],
        same_background,
        non_finite=rolled_with_nan,
    ),
    element("disk", morphology.disk, *ROUND),
    element("ball", morphology.ball, *ROUND),
    element("diamond", morphology.diamond, *POINTED),
    element("octahedron", morphology.octahedron, *POINTED),
    element(
        "footprint_rectangle",
        morphology.footprint_rectangle,
        {"shape": (3, 4)},
        {"shape": (2, 1, 5), "dtype": bool},
    ),
    element(
        "generate_binary_structure",
        ndimage.generate_binary_structure,
        *({"rank": rank, "connectivity": steps} for rank in range(5) for steps in range(4)),
    ),
]
