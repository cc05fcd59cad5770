"""Calls of `voxmill.skimage.morphology`."""

import numpy as np
from skimage import morphology

from ._calls import Call
from .ndimage import MASKS, RAGGED, SLANTED, disk, each

NAMES = """
ball black_tophat closing diamond dilation disk ellipse erosion footprint_from_sequence
footprint_rectangle h_maxima h_minima isotropic_closing isotropic_dilation isotropic_erosion
isotropic_opening local_maxima local_minima medial_axis octagon octahedron opening reconstruction
remove_small_holes remove_small_objects skeletonize star thin white_tophat
convex_hull_image convex_hull_object label
"""

GREY = "erosion dilation opening closing white_tophat black_tophat"
ISOTROPIC = "isotropic_erosion isotropic_dilation isotropic_opening isotropic_closing"
SEQUENCE = morphology.disk(3, decomposition="crosses")
HOST = {"dtypes": MASKS, "side": None}


def height(s):
    return 0.05 if s.dtype.kind == "f" else 12


def specks(s):
    """Has every neighbourhood that thinning can meet."""
    return s.made(lambda _: np.random.default_rng(0).random((90, 90)) < np.linspace(0.2, 0.9, 90))


def drawn(sequences):
    """Without the type of their repeats, which varies in the original."""
    return [[(footprint, int(repeats)) for footprint, repeats in it] for it in sequences]


CALLS = [
    Call("convex_hull_image", lambda f, s: f(s.made(lambda s: s.image > 0.8))),
    Call(
        "convex_hull_image",
        lambda f, s: f(s.made(lambda s: s.image > 0.8), False, include_borders=False),
    ),
    Call("convex_hull_image", lambda f, s: f(s.made(lambda s: s.volume > 0.8))),
    Call("convex_hull_object", lambda f, s: f(s.mask), dtypes=MASKS, side=512),
    Call("convex_hull_object", lambda f, s: f(s.labels, connectivity=1), dtypes=MASKS),
    Call("label", lambda f, s: f(s.mask), dtypes=MASKS),
    *each(GREY, lambda f, s: f(s.image, disk(s))),
    *each(GREY, lambda f, s: f(s.image, RAGGED, mode="ignore")),
    *each("erosion closing", lambda f, s: f(s.image, SEQUENCE, mode="constant", cval=9)),
    *each("dilation white_tophat", lambda f, s: f(s.mask3d, mode="max"), dtypes=MASKS),
    *each(ISOTROPIC, lambda f, s: f(s.mask, 3), dtypes=MASKS),
    Call(
        "isotropic_dilation", lambda f, s: f(s.mask3d, 1.3, spacing=(1.2, 0.5, 0.5)), dtypes=MASKS
    ),
    *each("h_maxima h_minima", lambda f, s: f(s.image, height(s)), side=1024),
    *each("local_maxima local_minima", lambda f, s: f(s.image)),
    Call("local_maxima", lambda f, s: f(s.volume, None, 1, True, False)),
    Call("local_minima", lambda f, s: f(s.image, SLANTED)),
    Call(
        "reconstruction",
        lambda f, s: f(s.made(lambda host: np.minimum(host.image, host.other)), s.image),
        side=1024,
    ),
    Call(
        "reconstruction",
        lambda f, s: f(
            s.made(lambda host: np.maximum(host.image, host.other)),
            s.image,
            "erosion",
            SLANTED,
        ),
    ),
    *each(
        "remove_small_objects remove_small_holes", lambda f, s: f(s.mask, max_size=40), dtypes=MASKS
    ),
    Call("remove_small_objects", lambda f, s: f(s.labels), dtypes=MASKS),
    *each("remove_small_objects remove_small_holes", lambda f, s: f(specks(s), 3, 2), dtypes=MASKS),
    *each("skeletonize thin", lambda f, s: f(s.mask), dtypes=MASKS),
    *each("skeletonize thin", lambda f, s: f(specks(s)), dtypes=MASKS),
    Call("thin", lambda f, s: f(s.labels != 1), dtypes=MASKS),
    Call("thin", lambda f, s: f(s.mask, 2), dtypes=MASKS),
    Call(
        "skeletonize",
        lambda f, s: [f(it, method="lee") for it in (s.mask3d, specks(s))],
        dtypes=MASKS,
    ),
    Call("medial_axis", lambda f, s: f(s.mask, rng=0), dtypes=MASKS, side=1024),
    Call("medial_axis", lambda f, s: f(s.mask, s.image > 80, True, rng=1), dtypes=MASKS),
    *each("disk ball diamond octahedron", lambda f, s: [f(it) for it in (0, 1, 2.5, 7)], **HOST),
    *each("disk ball", lambda f, s: f(4, bool, strict_radius=False), **HOST),
    *each(
        "disk ball diamond octahedron",
        lambda f, s: drawn(f(it, decomposition="sequence") for it in range(1, 25)),
        **HOST,
    ),
    Call("disk", lambda f, s: drawn(f(it, decomposition="crosses") for it in range(25)), **HOST),
    Call("star", lambda f, s: [f(it) for it in range(7)], **HOST),
    *each("ellipse octagon", lambda f, s: [f(a, b) for a in range(6) for b in (1, 2, 5)], **HOST),
    Call(
        "ellipse", lambda f, s: drawn(f(it, 7, decomposition="crosses") for it in range(12)), **HOST
    ),
    Call(
        "octagon",
        lambda f, s: drawn(f(a, b, decomposition="sequence") for a in range(6) for b in (1, 3)),
        **HOST,
    ),
    Call(
        "footprint_rectangle",
        lambda f, s: [f((7, 3, 5), decomposition=it) for it in (None, "separable", "sequence")],
        **HOST,
    ),
    Call("footprint_from_sequence", lambda f, s: f(SEQUENCE), **HOST),
]
