"""Calls of `skimage.measure`."""

import numpy as np
from scipy import ndimage as ndi
from scipy.spatial import KDTree
from skimage import measure

from ._calls import Call, alike

NAMES = """approximate_polygon block_reduce blur_effect centroid euler_number find_contours
inertia_tensor inertia_tensor_eigvals intersection_coeff label manders_coloc_coeff
manders_overlap_coeff marching_cubes mesh_surface_area moments moments_central moments_coords
moments_coords_central moments_hu moments_normalized pearson_corr_coeff perimeter perimeter_crofton
profile_line regionprops regionprops_table shannon_entropy subdivide_polygon"""

ONCE = {"dtypes": ("float32",)}
SMALL = {"dtypes": ("float64",), "side": None}
USUAL = ("label", "area", "centroid", "bbox", "intensity_mean", "intensity_max")
SHAPES = (
    "euler_number",
    "area_filled",
    "centroid_local",
    "moments",
    "moments_central",
    "moments_normalized",
)
WEIGHTED = (
    "centroid_weighted_local",
    "moments_weighted",
    "moments_weighted_central",
    "moments_weighted_normalized",
)
ANGLES = np.linspace(0, 2 * np.pi, 400)
OUTLINE = np.stack([np.sin(ANGLES), np.cos(ANGLES)], 1) * (20 + 5 * np.sin(7 * ANGLES))[:, None]
CLOSED = np.concatenate([OUTLINE[:-1:9], OUTLINE[:1]])
MU = measure.moments_central(np.tri(9, 12) * np.arange(12))


def by_property(table):
    """So that a moment that is 0 but for rounding is compared with the others."""
    names = dict.fromkeys(key.split("-")[0] for key in table)
    stacks = [
        np.array([it for key, it in table.items() if key.split("-")[0] == name]) for name in names
    ]
    return list(table), stacks


def same_mesh(found, expected, is_narrow):
    assert [it.dtype for it in found] == [it.dtype for it in expected]
    distances, nearest = KDTree(found[0]).query(expected[0])
    is_same = distances < 1e-4
    assert is_same.mean() > 0.995
    assert abs(len(found[0]) / len(expected[0]) - 1) < 0.005
    areas = [measure.mesh_surface_area(*it[:2]) for it in (found, expected)]
    assert abs(areas[0] / areas[1] - 1) < 0.005
    assert np.median((found[2][nearest] * expected[2]).sum(axis=1)) > 0.99
    assert np.isclose(found[3][nearest], expected[3], 1e-5)[is_same].mean() > 0.98
    # The triangles face the same way.
    for vertices, faces, normals, _ in (found, expected):
        a, b, c = vertices[faces].transpose(1, 0, 2)
        areas.append(np.sign((np.cross(b - a, c - a) * normals[faces[:, 0]]).sum()))
    assert areas[2] == areas[3]


def smooth(s):
    return ndi.gaussian_filter(s.volume.astype("float32"), 1)


CALLS = [
    Call("approximate_polygon", lambda f, s: f(OUTLINE, 0.5), **SMALL),
    Call("approximate_polygon", lambda f, s: f(CLOSED, 3), **SMALL),
    Call("block_reduce", lambda f, s: f(s.image, 2, np.mean)),
    Call("block_reduce", lambda f, s: f(s.volume, (2, 3, 4), cval=1)),
    Call("block_reduce", lambda f, s: f(s.image, (4, 5), np.max), **ONCE),
    Call("block_reduce", lambda f, s: f(s.image, 3, np.median)),
    Call("block_reduce", lambda f, s: f(s.image, 3, np.ptp), **ONCE),
    Call("blur_effect", lambda f, s: f(s.image)),
    Call("blur_effect", lambda f, s: f(s.rgb, 5, -1, None), dtypes=("uint8",)),
    Call("centroid", lambda f, s: f(s.image)),
    Call("centroid", lambda f, s: f(s.volume, spacing=(2, 1, 0.5)), **ONCE),
    Call("euler_number", lambda f, s: f(s.mask), **ONCE),
    Call(
        "euler_number",
        lambda f, s: [f(s.made(lambda s: s.image * 99 % 2 > 1), it) for it in (1, 2)],
        **ONCE,
    ),
    Call(
        "euler_number",
        lambda f, s: [f(s.made(lambda s: s.volume * 99 % 2 > 1), it) for it in (1, 3)],
        **ONCE,
    ),
    Call(
        "find_contours", lambda f, s: f(s.image, 140.5 if s.dtype == "uint8" else 0.55), side=1024
    ),
    Call("find_contours", lambda f, s: f(s.image, 128), dtypes=("uint8",)),
    Call(
        "find_contours",
        lambda f, s: f(s.image, None, "high", "high", mask=s.made(lambda s: ~s.mask)),
        dtypes=("float64",),
    ),
    Call("inertia_tensor", lambda f, s: f(s.image)),
    Call("inertia_tensor", lambda f, s: f(s.volume, spacing=(2, 1, 1)), **ONCE),
    Call("inertia_tensor_eigvals", lambda f, s: f(s.image)),
    Call("intersection_coeff", lambda f, s: f(s.mask, s.made(lambda s: s.other > s.other.mean()))),
    Call("label", lambda f, s: f(s.mask), **ONCE),
    Call(
        "label",
        lambda f, s: f(s.made(lambda s: s.volume // 40), 3, True, 1),
        dtypes=("float32", "uint8"),
    ),
    Call("manders_coloc_coeff", lambda f, s: f(s.image, s.mask)),
    Call("manders_overlap_coeff", lambda f, s: f(s.image, s.other), dtypes=("float64", "float32")),
    Call(
        "manders_overlap_coeff",
        lambda f, s: f(s.made(lambda s: s.image // 16), s.made(lambda s: s.other // 16), s.mask),
        dtypes=("uint8",),
    ),
    Call("marching_cubes", lambda f, s: f(s.made(smooth)), same_mesh),
    Call(
        "marching_cubes",
        lambda f, s: f(
            s.made(smooth),
            0.5,
            spacing=(2, 1, 1),
            gradient_direction="ascent",
            mask=s.made(lambda s: ~s.mask3d),
        ),
        same_mesh,
        **ONCE,
    ),
    Call(
        "mesh_surface_area",
        lambda f, s: f(
            s.made(lambda s: measure.marching_cubes(smooth(s))[0]),
            s.made(lambda s: measure.marching_cubes(smooth(s))[1]),
        ),
        **ONCE,
    ),
    Call("moments", lambda f, s: f(s.image)),
    Call("moments", lambda f, s: f(s.volume, 2, spacing=(2, 1, 0.5)), **ONCE),
    Call("moments_central", lambda f, s: f(s.image), alike(2e-4), **ONCE),
    Call("moments_central", lambda f, s: f(s.image, order=4), dtypes=("uint8", "float64")),
    Call("moments_central", lambda f, s: f(s.image, (3, 4.5), spacing=(2, 3))),
    Call("moments_coords", lambda f, s: f(s.made(lambda s: np.argwhere(s.mask).astype(s.dtype)))),
    Call("moments_coords_central", lambda f, s: f(s.made(lambda s: np.argwhere(s.mask))), **ONCE),
    Call("moments_coords_central", lambda f, s: f(np.nonzero(s.host.mask3d), (1, 2, 3), 2), **ONCE),
    Call("moments_hu", lambda f, s: f(s.put(measure.moments_normalized(MU))), **SMALL),
    Call("moments_normalized", lambda f, s: f(s.put(MU), 2, (2, 3)), **SMALL),
    Call("pearson_corr_coeff", lambda f, s: f(s.image, s.other)[0]),
    Call("pearson_corr_coeff", lambda f, s: f(s.image, s.other, s.mask), dtypes=("uint8",)),
    Call("perimeter", lambda f, s: f(s.mask), **ONCE),
    Call(
        "perimeter",
        lambda f, s: [f(s.made(lambda s: s.image * 99 % 3 > 1), it) for it in (4, 8)],
        **ONCE,
    ),
    Call("perimeter_crofton", lambda f, s: f(s.mask), **ONCE),
    Call("perimeter_crofton", lambda f, s: f(s.mask, 2), **ONCE),
    Call("profile_line", lambda f, s: f(s.image, (2, 3), (s.side - 5, s.side - 9), 3), side=None),
    Call(
        "profile_line",
        lambda f, s: f(s.rgb, (-3, 3), (20, 60), 2, 3, "constant", reduce_func=None),
        side=None,
        **ONCE,
    ),
    Call(
        "regionprops",
        lambda f, s: [(it.area, it.centroid, it.intensity_mean) for it in f(s.labels, s.image)],
        side=1024,
    ),
    Call(
        "regionprops",
        lambda f, s: [
            (
                it.area,
                it.coords,
                it.coords_scaled,
                it.centroid,
                it.centroid_weighted,
                it.intensity_std,
            )
            for it in f(s.labels, s.rgb, spacing=(2, 3), offset=(5, 7))
        ],
        **ONCE,
    ),
    Call(
        "regionprops",
        lambda f, s: [
            (
                it.slice,
                it.image,
                it.image_convex,
                it.image_filled,
                it["max_intensity"],
                it.image_intensity,
                it.inertia_tensor_eigvals,
                list(it),
            )
            for it in f(s.labels, s.image)
        ],
        **ONCE,
    ),
    Call("regionprops_table", lambda f, s: f(s.labels, s.image, USUAL)),
    Call(
        "regionprops_table",
        lambda f, s: by_property(
            f(s.labels, s.rgb, (*SHAPES, *WEIGHTED, "moments_hu", "moments_weighted_hu"))
        ),
        dtypes=("uint8",),
    ),
    Call(
        "regionprops_table",
        lambda f, s: by_property(
            f(s.labels3d, s.volume, (*SHAPES, *WEIGHTED), spacing=(2, 1, 0.5))
        ),
        dtypes=("float64",),
    ),
    Call(
        "regionprops_table",
        lambda f, s: f(
            s.labels,
            s.image,
            ["convex_area", "slice", "bbox"],
            separator="_",
            extra_properties=[lambda mask, image: float(image[mask].max())],
        ),
        **ONCE,
    ),
    Call("shannon_entropy", lambda f, s: f(s.image)),
    Call("subdivide_polygon", lambda f, s: f(OUTLINE), **SMALL),
    Call(
        "subdivide_polygon",
        lambda f, s: [f(it, degree, True) for degree in range(1, 8) for it in (CLOSED, CLOSED[1:])],
        **SMALL,
    ),
]
