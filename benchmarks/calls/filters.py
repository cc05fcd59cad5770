"""Filters, morphology and features."""

from typing import Any

import numpy as np

from .call import Call, Run, Samples, each

NDI, FILTERS = "scipy.ndimage", "skimage.filters"
MORPHOLOGY, FEATURE = "skimage.morphology", "skimage.feature"
FLAT = (2,)


def _morphology(name: str, image: str, side: int | None = None) -> Run:
    """OpenCV's, over a box of that side, or else a cross."""
    cross = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], np.uint8)
    footprint = np.ones((side, side), np.uint8) if side else cross

    def run(cv: Any, s: Samples) -> Any:
        pixels = s.u if image == "u" else s.m.view(np.uint8)
        return cv.morphologyEx(pixels, getattr(cv, f"MORPH_{name}"), footprint)

    return run


def _large(s: Samples) -> int:
    return 31 if s.ndim == 2 else 9


LINEAR = [
    Call("butterworth", lambda f, s: f(s.a, 0.05), FILTERS),
    *each(
        "convolve correlate",
        lambda f, s: f(s.a, s.weights),
        NDI,
        opencv=lambda cv, s: cv.filter2D(s.a, -1, s.weights),
    ),
    *each(
        "convolve1d correlate1d",
        lambda f, s: f(s.a, s.taps),
        NDI,
        opencv=lambda cv, s: cv.filter2D(s.a, -1, s.taps[None]),
    ),
    Call("difference_of_gaussians", lambda f, s: f(s.a, 2, 5), FILTERS),
    *each("frangi sato", lambda f, s: f(s.a, (1, 3)), FILTERS, fewer=4),
    Call(
        "gaussian_filter",
        lambda f, s: f(s.a, 3),
        NDI,
        opencv=lambda cv, s: cv.GaussianBlur(s.a, (25, 25), 3),
    ),
    *each("gaussian_filter1d gaussian_gradient_magnitude", lambda f, s: f(s.a, 3), NDI),
    Call("gaussian_laplace", lambda f, s: f(s.a, 3), NDI),
    Call("kuwahara_filter", lambda f, s: f(s.a)),
    Call("laplace", lambda f, s: f(s.a), NDI, opencv=lambda cv, s: cv.Laplacian(s.a, -1)),
    Call("prewitt", lambda f, s: f(s.a), NDI),
    Call("sobel", lambda f, s: f(s.a), NDI, opencv=lambda cv, s: cv.Sobel(s.a, -1, 1, 0)),
    *(
        Call(
            "uniform_filter",
            lambda f, s, n=n: f(s.a, n),
            NDI,
            opencv=lambda cv, s, n=n: cv.blur(s.a, (n, n)),
            variant=str(n),
        )
        for n in (7, 101)
    ),
    Call("uniform_filter1d", lambda f, s: f(s.a, 15), NDI),
    Call("variance_filter", lambda f, s: f(s.a, 7)),
]
RANKS = [
    Call(
        "local_statistic",
        lambda f, s: f(s.byte, "entropy", footprint=s.ball5),
        "skimage.filters.rank:entropy",
        lambda f, s: f(s.byte, s.ball5),
        ndims=FLAT,
        fewer=4,
    ),
    Call(
        "mode_filter",
        lambda f, s: f(s.byte, footprint=s.ball2),
        "skimage.filters.rank:modal",
        lambda f, s: f(s.byte, s.ball2),
        fewer=4,
    ),
    *(
        Call(
            "maximum_filter",
            lambda f, s, n=n: f(s.u, n),
            NDI,
            opencv=_morphology("DILATE", "u", n),
            variant=str(n),
        )
        for n in (7, 101)
    ),
    Call(
        "minimum_filter",
        lambda f, s: f(s.a, footprint=s.ball5),
        NDI,
        opencv=lambda cv, s: cv.erode(s.a, s.ball5.view(np.uint8)),
        fewer=4,
    ),
    *each("maximum_filter1d minimum_filter1d", lambda f, s: f(s.u, 15), NDI),
    Call(
        "median_filter",
        lambda f, s: f(s.u, 3),
        NDI,
        opencv=lambda cv, s: cv.medianBlur(s.u, 3),
        variant="3",
    ),
    Call("median_filter", lambda f, s: f(s.u, _large(s)), NDI, variant="large box", fewer=64),
    Call(
        "median_filter",
        lambda f, s: f(s.u, footprint=s.ball15),
        NDI,
        variant="disk 15",
        ndims=FLAT,
        fewer=64,
    ),
    Call("percentile_filter", lambda f, s: f(s.a, 25, footprint=s.ball2), NDI, fewer=4),
    Call("rank_filter", lambda f, s: f(s.u, 4, 5), NDI, fewer=8),
]
SHAPES = [
    *each("ball diamond disk octahedron", lambda f, s: f(5), MORPHOLOGY, is_instant=True),
    Call("footprint_rectangle", lambda f, s: f((5, 7)), MORPHOLOGY, is_instant=True),
    Call("generate_binary_structure", lambda f, s: f(3, 2), NDI, is_instant=True),
    *(
        Call(f"binary_{name}", lambda f, s: f(s.m), NDI, opencv=_morphology(theirs, "m"))
        for name, theirs in [
            *(("closing", "CLOSE"), ("opening", "OPEN")),
            *(("dilation", "DILATE"), ("erosion", "ERODE")),
        ]
    ),
    Call(
        "binary_dilation",
        lambda f, s: f(s.seed_mask, iterations=0, mask=s.m),
        "scipy.ndimage:binary_propagation",
        lambda f, s: f(s.seed_mask, mask=s.m),
        variant="until stable",
    ),
    Call("binary_fill_holes", lambda f, s: f(s.m), NDI),
    *(
        Call(name, lambda f, s: f(s.u, 15), NDI, opencv=_morphology(theirs, "u", 15))
        for name, theirs in [
            *(("grey_closing", "CLOSE"), ("grey_opening", "OPEN")),
            *(("grey_dilation", "DILATE"), ("grey_erosion", "ERODE")),
            *(("black_tophat", "BLACKHAT"), ("white_tophat", "TOPHAT")),
            ("morphological_gradient", "GRADIENT"),
        ]
    ),
    Call("convex_hull_image", lambda f, s: f(s.m), MORPHOLOGY, fewer=16),
    Call("convex_hull_object", lambda f, s: f(s.m), MORPHOLOGY, ndims=FLAT, fewer=64),
    Call(
        "distance_transform_edt",
        lambda f, s: f(s.m),
        NDI,
        opencv=lambda cv, s: cv.distanceTransform(s.m.view(np.uint8), cv.DIST_L2, 0),
    ),
    *each("h_maxima h_minima", lambda f, s: f(s.u, 100), MORPHOLOGY, fewer=4),
    *each("local_maxima local_minima", lambda f, s: f(s.a), MORPHOLOGY),
    Call("reconstruction", lambda f, s: f(s.lowered, s.a), MORPHOLOGY, fewer=16),
    *each("remove_small_holes remove_small_objects", lambda f, s: f(s.m, max_size=64), MORPHOLOGY),
    Call(
        "rolling_ball", lambda f, s: f(s.u, radius=50), "skimage.restoration", ndims=FLAT, fewer=8
    ),
    Call("skeletonize", lambda f, s: f(s.m), MORPHOLOGY),
]
FEATURES = [
    Call("blob_log", lambda f, s: f(s.unit, 3, 8, 5, 0.1), FEATURE, fewer=4),
    Call("canny", lambda f, s: f(s.unit, 2, 0.1, 0.2), FEATURE, ndims=FLAT),
    Call(
        "corner_harris",
        lambda f, s: f(s.unit),
        FEATURE,
        opencv=lambda cv, s: cv.cornerHarris(s.unit, 5, 3, 0.05),
        ndims=FLAT,
    ),
    Call("corner_shi_tomasi", lambda f, s: f(s.unit), FEATURE, ndims=FLAT),
    Call("detect_spots", lambda f, s: f(s.u, sigma=2)),
    Call("graycomatrix", lambda f, s: f(s.byte, [1, 5], [0, np.pi / 2]), FEATURE, ndims=FLAT),
    Call("hessian_matrix", lambda f, s: f(s.a, 2, use_gaussian_derivatives=False), FEATURE),
    *each(
        "hessian_matrix_eigvals structure_tensor_eigenvalues",
        lambda f, s: f([s.a, s.unit, s.b] * (s.ndim - 1)),
        FEATURE,
        fewer=4,
    ),
    Call("local_binary_pattern", lambda f, s: f(s.u, 8, 1), FEATURE, ndims=FLAT),
    Call(
        "match_template",
        lambda f, s: f(s.a, s.template),
        FEATURE,
        opencv=lambda cv, s: cv.matchTemplate(s.a, s.template, cv.TM_CCOEFF_NORMED),
    ),
    Call("peak_local_max", lambda f, s: f(s.a, 5, 400), FEATURE),
    Call("structure_tensor", lambda f, s: f(s.a, 2), FEATURE),
]
CALLS = LINEAR + RANKS + SHAPES + FEATURES
