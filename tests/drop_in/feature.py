"""Calls of `skimage.feature`."""

import numpy as np

from ._calls import Call, alike

NAMES = """
blob_dog blob_doh blob_log canny corner_foerstner corner_harris corner_kitchen_rosenfeld
corner_peaks corner_shi_tomasi daisy graycomatrix graycoprops hessian_matrix hessian_matrix_det
hessian_matrix_eigvals local_binary_pattern match_descriptors match_template
multiscale_basic_features peak_local_max shape_index structure_tensor structure_tensor_eigenvalues
"""

INTEGERS = ("uint8",)
ANGLES = [0, np.pi / 6, np.pi / 2, 3 * np.pi / 4]
PROPERTIES = "contrast dissimilarity homogeneity ASM energy correlation mean variance std entropy"


def spots(s):
    """Blobs of different sizes and heights, which lie apart."""
    rng = np.random.default_rng(0)
    y, x = np.indices(s.image.shape)
    cells = rng.random((2, y.max() // 24 + 1, x.max() // 24 + 1))[:, y // 24, x // 24]
    squares = (y % 24 - 11.3) ** 2 + (x % 24 - 11.8) ** 2
    image = (0.6 + 0.4 * cells[0]) * np.exp(-squares / (2 * (2 + 2 * cells[1]) ** 2))
    return (image * 255 if s.dtype == "uint8" else image).astype(s.dtype)


def matrices(s):
    return np.random.default_rng(0).integers(0, 9, (256, 256, 2, 4)).astype(s.dtype)


def first_set(s):
    return s.image[:, :32].copy()


def second_set(s):
    return s.moved[:, :32].copy()


def matched(f, s, **options):
    return f(s.made(first_set), s.made(second_set), **options)


def elements(s):
    return [
        s.made(lambda s: s.image / 1.0),
        s.made(lambda s: s.other / 1.0),
        s.made(lambda s: s.moved / 1.0),
    ]


def plain(name, **options):
    return Call(name, lambda f, s: f(s.image), **options)


CALLS = [
    Call("blob_log", lambda f, s: f(s.made(spots), 1, 6, 6, 0.1), side=1024),
    Call(
        "blob_log",
        lambda f, s: f(s.made(spots), (1, 2), (5, 6), 4, None, log_scale=True, threshold_rel=0.5),
    ),
    Call("blob_dog", lambda f, s: f(s.made(spots), 1, 6, threshold=0.1), side=1024),
    Call("blob_dog", lambda f, s: f(s.made(spots), 1, 3, threshold=9, exclude_border=3)),
    Call("blob_doh", lambda f, s: f(s.made(spots), 2, 7, 6, 0.003), side=1024),
    Call("canny", lambda f, s: f(s.image, 2)),
    Call("canny", lambda f, s: f(s.image, 1, 0.5, 0.8, use_quantiles=True, mode="reflect")),
    Call("canny", lambda f, s: f(s.image, mask=s.mask, cval=0.5)),
    *map(
        plain,
        ("corner_foerstner", "corner_harris", "corner_kitchen_rosenfeld", "corner_shi_tomasi"),
    ),
    Call("corner_harris", lambda f, s: f(s.image, "eps", sigma=2)),
    Call("corner_peaks", lambda f, s: f(s.image, 5), side=1024),
    Call(
        "corner_peaks",
        lambda f, s: f(s.made(lambda s: s.mask * 1.0), 2, indices=False, num_peaks=9, p_norm=2),
    ),
    Call("peak_local_max", lambda f, s: f(s.image, 5), side=1024),
    Call("peak_local_max", lambda f, s: f(s.image, labels=s.labels, num_peaks_per_label=1)),
    plain("daisy", side=512),
    Call(
        "daisy",
        lambda f, s: f(s.image, 5, normalization="daisy", sigmas=[1, 2, 3], ring_radii=[3, 7]),
    ),
    Call("daisy", lambda f, s: [f(s.image, 3, 8, 2, 6, 4, it) for it in ("l2", "off")]),
    Call("graycomatrix", lambda f, s: f(s.image, [1, 3], ANGLES), dtypes=INTEGERS),
    Call(
        "graycomatrix", lambda f, s: f(s.labels, [2, 99], [1, 4], 300, True, True), dtypes=INTEGERS
    ),
    Call("graycoprops", lambda f, s: f(s.made(matrices))),
    Call(
        "graycoprops", lambda f, s: [f(s.made(matrices)[:9, :9], it) for it in PROPERTIES.split()]
    ),
    Call(
        "local_binary_pattern",
        lambda f, s: f(s.image, 8, 1),
        dtypes=("float32", "uint8"),
        side=1024,
    ),
    *(
        Call("local_binary_pattern", lambda f, s, it=it: f(s.image, 12, 2.5, it), dtypes=INTEGERS)
        for it in ("ror", "uniform", "nri_uniform", "var")
    ),
    Call("hessian_matrix", lambda f, s: f(s.image, 2, use_gaussian_derivatives=False)),
    Call("hessian_matrix", lambda f, s: f(s.image, 2, "reflect", 0, "xy", True)),
    Call("hessian_matrix_det", lambda f, s: f(s.image, 3)),
    Call("hessian_matrix_det", lambda f, s: [f(s.volume), f(s.image, approximate=False)]),
    Call("hessian_matrix_eigvals", lambda f, s: f(elements(s))),
    Call("structure_tensor", lambda f, s: f(s.image, 2)),
    Call("structure_tensor_eigenvalues", lambda f, s: f(elements(s))),
    Call(
        "structure_tensor_eigenvalues",
        lambda f, s: f([s.put(s.host.volume**it / 1.0) for it in range(1, 7)]),
    ),
    # In float32 this angle is 1.5e-5 from the true one on either side.
    plain("shape_index", compare=alike(4e-5), dtypes=("float32",)),
    plain("shape_index", dtypes=("uint8", "float64")),
    plain("multiscale_basic_features", side=1024, compare=alike(2e-5)),
    Call(
        "multiscale_basic_features",
        lambda f, s: f(s.rgb, edges=False, sigma_max=2, channel_axis=-1),
        alike(2e-5),
    ),
    Call("match_template", lambda f, s: f(s.image, s.made(lambda s: s.image[9:30, 5:26].copy()))),
    Call(
        "match_template",
        lambda f, s: [f(s.image, s.other[:8, :11], True, it) for it in ("reflect", "mean")],
        # The original's running sums lose digits in float32.
        dtypes=("uint8", "float64"),
    ),
    Call("match_descriptors", matched),
    Call(
        "match_descriptors",
        lambda f, s: [
            matched(f, s, metric=it, p=3, cross_check=False, max_ratio=0.9)
            for it in (
                "cityblock",
                "minkowski",
                "chebyshev",
                "cosine",
                "correlation",
                "sqeuclidean",
            )
        ],
    ),
    Call("match_descriptors", lambda f, s: f(s.mask[::2], s.mask[1::2], max_distance=0.1)),
]
