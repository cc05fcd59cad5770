"""Pipelines whose result must not depend on how the image is cut."""

import numpy as np

from support import blobs

MASK = "greater 400"
LABELS = f"{MASK} | label connectivity=1"
SUMS = (
    "label,area,num_pixels,centroid,bbox,area_bbox,extent,equivalent_diameter_area,"
    "centroid_weighted,intensity_mean,intensity_min,intensity_max,intensity_std,intensity_sum,"
    "axis_major_length,axis_minor_length"
)


def each(before, steps):
    return [f"{before} | {it.strip()}" for it in steps.replace("\n", ";").split(";") if it.strip()]


WINDOWS = each(
    "input",
    """
    gaussian_filter 1.5; gaussian_filter 1 mode=constant cval=7; gaussian_filter1d 2 order=1
    uniform_filter 4 origin=1; uniform_filter1d 5
    variance_filter size=3; median_filter size=3; percentile_filter 30 size=4; rank_filter 1 size=3
    mode_filter size=3; minimum_filter size=4; maximum_filter size=5 mode=mirror
    minimum_filter1d 4; maximum_filter1d 3; correlate1d [1, 2, 4]; convolve1d [1, 2, 4, 8]
    sobel; prewitt; laplace; gaussian_laplace 1; gaussian_gradient_magnitude 1
    difference_of_gaussians 1; unsharp_mask; kuwahara_filter; rolling_ball radius=3
    astype uint16 | local_statistic entropy size=5; astype uint8 | local_statistic otsu size=4
    denoise_bilateral; denoise_bilateral sigma_color=50 mode=edge; shift 1.5 order=1; shift 2.5
    shift 1.25 order=2
    grey_erosion size=3; grey_dilation size=2; grey_opening size=3; grey_closing size=3
    white_tophat size=5; black_tophat size=3; morphological_gradient size=3
    threshold_local 5; threshold_sauvola 5; threshold method=sauvola window_size=5
    rescale_intensity; rescale_intensity out_range=uint8; multiply 90 | subtract input | clip 0 500
    flip | gaussian_filter 1; transpose | sobel; flip | add input; expand_dims 0 | squeeze
    """,
) + each(
    MASK,
    "binary_erosion; binary_dilation iterations=2; binary_opening; binary_closing border_value=1",
)

PASSES = [
    *each("input", "threshold; threshold_otsu; threshold_yen; threshold_triangle; threshold_li"),
    *each(
        "input",
        """
        threshold_isodata; threshold_mean; threshold_multiotsu; threshold method=li
        histogram; histogram 7 weights=input; median; percentile 99.8; percentile 3 method=lower
        sum; mean; std; var ddof=1; min; max; argmin; argmax; any; all; unique
        cumsum axis=0; sort axis=-1; argsort axis=0; apply_hysteresis_threshold 200 900
        pearson_corr_coeff gaussian_filter(1); mean_squared_error gaussian_filter(1)
        peak_signal_noise_ratio gaussian_filter(1); manders_coloc_coeff greater(400)
        subtract mean() | divide std(); label; astype int32 | floor_divide 300 | label background=1
        correct_flat_field gaussian_filter(3) dark=20
        gaussian_filter 2 | threshold | label; equal 150 | astype uint8 | add 1 | prod
        """,
    ),
    *each(
        MASK,
        """
        label; binary_fill_holes; remove_small_objects max_size=30; remove_small_holes max_size=9
        clear_border; binary_fill_holes | binary_opening | remove_small_objects | label
        """,
    ),
    *each(
        LABELS,
        f"""
        expand_labels 3; erode_labels; smooth_labels 2; find_boundaries mode=outer
        clear_border buffer_size=1; remove_small_objects max_size=20 | relabel_sequential
        keep_labels area min=15 relabel=true; property_map intensity_mean intensity_image=input
        map_array [1, 2] [7, 9]; regionprops_table input properties={SUMS},intensity_median
        """,
    ),
]

PASSES += [
    f"{LABELS} as nuclei | expand_labels 2 as cells | nuclei | measure_cells cells input as outer"
    " | nuclei | regionprops_table properties=label,area | join_tables outer"
    " | compute_column share 'area / cell_area'"
]

NOT_IN_1D = each(
    "input",
    """
    max axis=0; mean axis=-1 | gaussian_filter 1; argmax axis=0; median axis=0
    percentile [10, 90] axis=0; sum axis=0 keepdims=true | add input; std axis=1
    uniform_filter1d 3 axis=0 mode=wrap; denoise_nl_means 3 2 h=200
    swapaxes 0 1 | median_filter size=3; moveaxis 0 -1 | label; sato 1; frangi [1, 2]
    hessian_matrix 1 use_gaussian_derivatives=false | hessian_matrix_eigvals
    structure_tensor 1 | structure_tensor_eigenvalues
    """,
) + each(LABELS, "regionprops_table properties=inertia_tensor,inertia_tensor_eigvals")
NOT_IN_1D += [
    "detect_spots threshold=0.1 max_sigma=2",
    f"{LABELS} as parents | input | detect_spots parents threshold=0.1 max_sigma=2"
    " | count_spots parents",
]

ONLY_IN = {
    1: [
        "broadcast_to [2, 301]",
        *each(
            "multiply [[0.001], [0.0004], [0.0007]]",
            """
            convert_colorspace rgb hsv; rgb2gray; separate_stains; separate_stains stain=1
            combine_stains
            """,
        ),
    ],
    2: [
        "correlate [[1, 2], [3, 4], [5, 6]]",
        "convolve [[1, 2], [3, 4], [5, 6]]",
        *each("input", "corner_harris; corner_shi_tomasi 2; local_binary_pattern 8 1.5"),
        f"{LABELS} | find_outlines",
        *each(
            LABELS,
            "draw_overlay input; segment_cells input;"
            "segment_cells subtract(x1=9000, x2=input) stain=membrane",
        ),
        f"{LABELS} | regionprops_table properties=eccentricity,area_convex,solidity,"
        "feret_diameter_max,perimeter,perimeter_crofton",
    ],
    3: [
        f"{MASK} | binary_fill_holes axes=[1, 2]",
        f"{MASK} | find_outlines",
        f"{MASK} | label connectivity=2 | regionprops_table properties=surface_area",
    ],
}

# These are not exact in general. With an overlap that holds the whole image they must be.
UNBOUNDED = [
    *each("input", "canny; denoise_tv_chambolle; denoise_dtcwt; voronoi_otsu"),
    *each("input", "h_maxima 50; h_minima 50; local_maxima; local_minima; watershed"),
    *each("input", "multiply 0.9 | reconstruction input; gaussian_filter 1 mode=wrap"),
    *each("input", "richardson_lucy disk(4) 2; wiener disk(4) 0.1; fftconvolve disk(2) same"),
    *each("input", "chan_vese max_num_iter=3; morphological_chan_vese 2"),
    "less 400 | morphological_geodesic_active_contour 2 input balloon=-1",
    *each("input", "butterworth 0.1; match_template disk(2) pad_input=true"),
    *each(MASK, "distance_transform_edt; skeletonize; binary_dilation iterations=0"),
]

SHAPES = {1: (301,), 2: (53, 71), 3: (13, 23, 29)}


def exact_steps(ndim):
    return WINDOWS + PASSES + NOT_IN_1D * (ndim > 1) + ONLY_IN[ndim]


def sample(ndim, dtype="float32", seed=0):
    return blobs(SHAPES[ndim], 1.5, seed).astype(dtype)


def assert_equivalent(found, expected):
    """Equal for integers, and equal to rounding for floats."""
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        for name in expected:
            assert_equivalent(found[name], expected[name])
        return
    found, expected = np.asarray(found), np.asarray(expected)
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(found, expected, strict=True)
        return
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=2e-6 * scale, strict=True)
