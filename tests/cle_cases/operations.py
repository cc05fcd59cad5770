"""Calls of every operation, as text that runs with either package's names and the inputs."""


def each(names, *arguments):
    return [f"{name}({given})" for name in names.split() for given in arguments]


def along_axes(patterns):
    return " ".join(patterns.replace("?", axis) for axis in "xyz")


POINTWISE = [
    *each(
        "absolute binary_not ceil copy cos cubic_root degrees_to_radians floor invert "
        "radians_to_degrees round sign sin square tan tanh truncate atan",
        "U2",
        "F3",
    ),
    *each("acos asin", "Q2 > 1", "F3 / 10"),
    *each("cosh sinh exponential exponential2 exponential10", "Q2", "F3"),
    *each("logarithm logarithm2 logarithm10 reciprocal square_root", "V2", "G3"),
    *each("absolute invert sign square", "I2"),
    *each("round sign undefined_to_zero nan_to_num binary_not", "ODD"),
    *each("undefined_to_zero nan_to_num", "U2", "F3"),
    "nan_to_num(ODD, None, 1, 2, 3)",
    *each(
        "add_image_and_scalar divide_scalar_by_image maximum_image_and_scalar "
        "minimum_image_and_scalar multiply_image_and_scalar subtract_image_from_scalar",
        "V2, scalar=70.5",
        "F3, scalar=-1.5",
    ),
    *each("power", "U2, scalar=1.2", "F3, scalar=3", "G3, scalar=0.5"),
    *each(
        "equal_constant not_equal_constant greater_constant greater_or_equal_constant "
        "smaller_constant smaller_or_equal_constant",
        "Q2, scalar=2",
        "Q2, scalar=1.5",
        "Q3, scalar=1",
    ),
    *each(
        "absolute_difference add_images divide_images maximum_images minimum_images modulo_images "
        "multiply_images squared_difference subtract_images",
        "U2, V2",
        "F3, G3",
        "V2, F2",
    ),
    *each("power_images", "U2, Q2", "G3, F3"),
    *each("add_images_weighted", "U2, V2, None, 0.5, -2", "F3, G3, factor2=3"),
    *each(
        "binary_and binary_or binary_xor binary_subtract equal not_equal greater greater_or_equal "
        "smaller smaller_or_equal",
        "Q2, R2",
        "Q3, R3",
    ),
    *each("clip", "U2, None, 50.5, 120", "F3, max_intensity=2", "F3, min_intensity=2"),
    *each("gamma_correction", "U2, gamma=0.5", "G3, gamma=2"),
    *each("mask", "U2, Q2", "F3, Q3"),
    *each("mask_label", "U2, Q2, label=2", "F3, Q3"),
    *each("multiply_image_and_position", "U2, dimension=1", "F3", "F3, dimension=2"),
    *each("normalize", "U2", "F3", "U2, None, 10, 80"),
    *each("replace_value replace_intensity", "Q2, None, 2, 9", "Q3, None, 1, 0.5"),
    *each("replace_values replace_intensities", "Q2, VALUES", "Q3, VALUES"),
    *each("set_nonzero_pixels_to_pixelindex", "Q2", "Q3, offset=5"),
    "add_images(U2, V2, create((7, 9), np.int8))",
    "copy(F3 * 50, create((4, 6, 7), np.uint8))",
    "add_images(F3, F3[0])",
    "add_images(F3, push([[2.0]]))",
    "absolute([[1, -2], [3, 4]]), absolute(np.float64([-1.5, 2])), copy(np.eye(2, dtype=bool))",
]

RADII = ("U2, radius_x=2, radius_y=1", "F3, None, 1, 2.7, 1")
SHAPED = (*RADII, "U2, None, 2, 3, 0, 'sphere'", "F3, None, 2, 1, 1, 'sphere'")
SIGMAS = ("U2, sigma_x=1.4, sigma_y=0.6", "F3, None, 1, 0, 2")
FILTERS = [
    *each(
        "bottom_hat top_hat grayscale_closing grayscale_dilate grayscale_erode grayscale_opening "
        "maximum_filter minimum_filter mean_filter median standard_deviation variance_filter",
        *SHAPED,
    ),
    *each(
        " ".join(
            f"{name}_box {name}_sphere"
            for name in [
                "bottom_hat",
                "top_hat",
                "closing",
                "opening",
                "maximum",
                "minimum",
                "mean",
                "median",
                "standard_deviation",
                "variance",
            ]
        ),
        *RADII,
    ),
    *each("mode", "Q2, None, 2, 1", "Q3, connectivity='sphere'"),
    *each("mode_box mode_sphere", "Q2, None, 2, 1", "Q3"),
    *each(
        "binary_closing binary_dilate binary_erode binary_opening",
        "B2, None, 2, 1",
        "B3",
        "B2, None, 2, 2, 0, 'sphere'",
        "B3, connectivity='sphere'",
    ),
    *each(
        "dilate_box dilate_sphere erode_box erode_sphere binary_edge_detection binary_infsup "
        "binary_supinf skeletonize",
        "B2",
        "B3",
    ),
    *each("closing dilation erosion opening", "U2, E2", "F3, E3"),
    *each("convolve local_cross_correlation", "U2, K2", "F3, K3"),
    "convolve(F2, K2[:2, :2])",
    *each("gaussian_blur divide_by_gaussian_background subtract_gaussian_background", *SIGMAS),
    *each("gaussian_derivative", "U2, None, 1, 1.5, 0, 1, 0", "F3, None, 1, 0, 0.8, 2, 1, 1"),
    *each("difference_of_gaussian", "U2, None, 1, 1, 0, 2, 3", "F3, sigma1_x=0.5, sigma1_z=1"),
    *each(
        "gradient_x gradient_y gradient_z laplace laplace_box laplace_diamond sobel "
        "hessian_eigenvalues large_hessian_eigenvalue small_hessian_eigenvalue",
        "U2",
        "F3",
    ),
    *each("laplace", "F2, None, 'sphere'", "U3, None, 'sphere'"),
    *each("hessian_gaussian_eigenvalues tubeness", "N2, sigma=1.5", "F3"),
    *each("sato_filter", "N2, None, 1, 2.5, 0.5", "F3"),
    *each("kuwahara_filter", "U2, None, 2, 1.5", "F2", "F3"),
    *each("clahe", "N2, None, 6, 0.05", "N2, None, 6, 1, 0, 1000", "N3, None, 4, 0.2, 0, 1000"),
    *each(
        "detect_maxima detect_minima",
        "U2",
        "Q2",
        "F3",
        "N2 * 1, None, 1, 2, 0",
        "N3 + sin(N3), None, 1, 1, 1, 'sphere'",
    ),
    *each("detect_maxima_box detect_minima_box", "U2", "N3, None, 1, 1, 1"),
    *(
        f"{name}({image}, flag := zeros((1, 1, 1)), ones_like({image}){more}), flag"
        for stem in ("nonzero_maximum", "nonzero_minimum", "onlyzero_overwrite_maximum")
        for name, more in [
            (stem, ""),
            (stem, ", 'sphere'"),
            (f"{stem}_box", ""),
            (f"{stem}_diamond", ""),
        ]
        for image in ("L2", "M3")
    ),
    *each("extended_depth_of_focus_sobel_projection", "U3, sigma=1", "F3, sigma=0.5"),
    *each("extended_depth_of_focus_variance_projection", "U3, None, 1, 2, 1", "F3, None, 2, 1, 0"),
]

REDUCTIONS = [
    *each(
        "maximum_of_all_pixels minimum_of_all_pixels mean_of_all_pixels sum_of_all_pixels "
        "maximum_position minimum_position center_of_mass percentile",
        "U2",
        "F3",
    ),
    *each("maximum_position minimum_position", "Q2", "Q3"),
    *each("percentile", "U2, 20", "F3, 99.5"),
    *each("product_of_all_pixels", "Q2[:2] + 1", "G3 / 2.3"),
    *each("standard_deviation_of_all_pixels variance_of_all_pixels", "U2", "F3, 1"),
    *each("minimum_of_masked_pixels", "U2, Q2 > 2", "F3, Q3"),
    *each("bounding_box", "S2 > 0", "(M3 == 2).astype(np.float32)", "S2"),
    *each("label_bounding_box", "L2, 3", "M3, 2"),
    *each("array_equal", "U2, U2", "F3, G3", "U2, F3"),
    *each("jaccard_index", "B2, M2 > 0", "B3, M3 > 0"),
    *each("mean_squared_error", "U2, V2", "F3, G3"),
    *each("histogram", "U2, num_bins=7", "F3, None, 5, 0, 6", "U3"),
    *each(
        along_axes(
            "maximum_?_projection minimum_?_projection mean_?_projection sum_?_projection "
            "?_position_of_maximum_?_projection ?_position_of_minimum_?_projection"
        ),
        "U2",
        "Q3",
        "F3, keep_dims=True",
    ),
    *each(along_axes("product_?_projection"), "Q2", "G3", "G3, keep_dims=True"),
    *each(along_axes("std_?_projection variance_?_projection"), "U2", "F3, None, 1, True"),
    *each("z_position_projection", "U3, Q2[:6, :7]", "F3, Q3[0]"),
    *each(
        "cumulative_max cumulative_min cumulative_product cumulative_sum",
        "Q2",
        "Q2, axis=1",
        "F3, None, 2, True",
    ),
    *each("sum_reduction_x", "Q2[0, :8], blocksize=4", "Q3[0, 0], blocksize=3"),
    "block_enumerate(it := push([[0, 1, 1, 0, 1, 0, 1, 1]]), "
    "sum_reduction_x(it, None, 4), None, 4)",
    "block_enumerate(it := push([0.0, 5, 1, 0]), sum_reduction_x(it > 0, None, 2), None, 2)",
    *each("multiply_matrix", "U2, transpose_xy(Q2)", "P3, transpose_xy(P3)"),
]

ARRANGING = [
    *each("transpose_xy transpose_xz transpose_yz flip crop_border", "U2", "F3", "F1"),
    *each("flip", "U2, None, True, False, False", "F3, None, False, True, False"),
    *each("crop_border", "U2, border_size=2"),
    *each("circular_shift", "U2, None, 2, -1", "F3, None, -1, 4, 1", "F3, shift_y=8"),
    *each(
        "crop", "U2, None, 1, 2, 0, 3, 4", "F3, None, 1, 1, 1, 3, 1, 2", "U2, None, 7, 5, 0, 4, 4"
    ),
    *each("concatenate_along_x concatenate_along_y concatenate_along_z", "U2, V2", "F3, G3"),
    *each("concatenate", "U2, F2", "F3, G3, axis=1", "F3, F3[0], axis=2"),
    *each(
        "copy_slice copy_horizontal_slice copy_vertical_slice",
        "U2, zeros((7, 7, 9), int), 2",
        "F3, zeros((4, 4)), 1",
    ),
    "copy_slice(F3, create((6, 7)), 2), copy_slice(U3[1], F3, 2)",
    "copy_horizontal_slice(F3, create((4, 7)), 2), copy_horizontal_slice(U3[:, 1], F3, 2)",
    "copy_vertical_slice(F3, create((4, 6)), 2), copy_vertical_slice(U3[:, :, 1], F3, 2)",
    *each("paste", "K2, U2, 2, 3", "K3, F3, 4, -1, 2", "K2, F3, 1, 1, 3"),
    *each("pad", "U2, None, 12, 8, 1, 5", "F3, None, 10, 7, 7, -1, True", "U2, size_x=11"),
    *each("unpad", "U2, None, 4, 3, 1", "F3, None, 4, 3, 2, True", "U2, size_x=4"),
    *each(
        "range gather",
        "U2, None, 1, 8, 2, 0, 7, 3, 0, 1, 1",
        "F3, None, 6, 1, -2, 0, 6, 1, 1, 3, 1",
        "F3, start_z=1, stop_z=3, start_x=6, stop_x=1, step_x=-2",
    ),
    *each("scatter", "K2, U2, 1, 7, 2, 0, 7, 3, 0, 1, 1", "K3, F3, 1, 6, 1, 0, 6, 2, 3, 0, -1"),
    *each("reduce_stack", "U3", "F3, None, 3, 1", "N3, None, 4, 1"),
    *each("sub_stack", "U3, None, 1, 2", "F3, None, 2, 2"),
    *each(
        "set set_image_borders set_where_x_equals_y set_where_x_greater_than_y "
        "set_where_x_smaller_than_y",
        "U2, 7",
        "F3, -1.5",
    ),
    *each("set_column set_row", "U2, 2, 7", "F3, 1, -1.5"),
    *each("set_plane", "U2, 0, 7", "F3, 1, -1.5"),
    *each("set_ramp_x set_ramp_y set_ramp_z", "U2", "F3"),
    "(set_row(U2, 2, 7), U2)[1]",
]

MATRIX = "[0.8, 0.3, 0, 1.2, -0.2, 1.1, 0, 0.6, 0, 0, 1, 0, 0, 0, 0, 1]"
TRANSFORMS = [
    *each("translate", "U2, None, 2, -1", "F3, None, 0.3, 1.6, -1", "F3, None, 0.3, 1.6, -1, True"),
    *each(
        "rotate",
        "U2, angle_z=90",
        "U2, angle_z=25, centered=False",
        "F2, angle_z=25, interpolate=True, resize=True",
        "F3, None, 20, -35, 50",
    ),
    *each(
        "scale",
        "U2, None, 1.7, 0.7",
        "U2, None, 2, 2, resize=True",
        "F3[:1], None, 2, 2, resize=True",
        "F3, None, 1.4, 2, 0.6, False, True",
        "F3, None, 1.5, 2, 2, True, True, True",
    ),
    *each(
        "rigid_transform", "U2, None, 1, -2, 0, 0, 0, 33", "F3, None, 1, 0, 1, 10, 20, 30, False"
    ),
    *each(
        "make_isotropic",
        "U2, None, 1, 2",
        "F3, None, 1, 1, 1, 2",
        "F3, None, 1, 1, 2",
        "U3, None, 2, 2, 3, 0.9, False",
    ),
    *each("make_anisotropic", "U2, None, 1, 2, 0.7, 1, False", "F3, None, 1, 0.5, 1, 2"),
    *each(
        "deskew_x deskew_y",
        "U3",
        "F3, None, 40, 0.5, 0.5, 0.8",
        "F3, voxel_size_x=0.8",
        "F3, scale_factor=1.5",
    ),
    *each(
        "affine_transform transform.affine_transform",
        "U2",
        f"U2, None, {MATRIX}",
        f"F3, None, np.reshape({MATRIX}, (4, 4)), True, True",
        "F2, None, [0.8, 0.3, 1.2, -0.2, 1.1, 0.6, 0, 0, 1]",
    ),
    *(
        f"np.asarray((it := AffineTransform(), it.translate(1, 2, 3), it.{step})[0])"
        for step in [
            "center((4, 6, 8), False)",
            "center((4, 6, 8), True)",
            "scale(2, 3, 4)",
            *(f"rotate({axis}, 30)" for axis in range(3)),
            *(f"rotate_around_{axis}_axis(30)" for axis in "xyz"),
            *(f"shear_in_{axis}_plane(10, 20)" for axis in "xyz"),
            *(f"deskew_{axis}(30, 0.5, 0.7, 1.1, 2)" for axis in "xy"),
        ]
    ),
    "(it := AffineTransform(), it.translate(1, 2, 3), it.scale(2, 4, 5), it.get_inverse(), "
    "it.get_transpose(), it.get_inverse_transpose(), it.to_array(it.get_matrix()), it[0, 3])[3:]",
    "(it := AffineTransform(), it.rotate(2, 30), "
    "made := transform.compute_output_shape_from_transform((4, 6, 7), it), "
    "made[0], np.asarray(made[1]))[3:]",
    "(it := AffineTransform(), it.deskew_y(30, 1, 1, 1, 1), "
    "transform.affine_transform_deskew(F3, None, it, 30, (1, 1, 1), 'y', True))[2]",
    *each("fft.fft", "F2", "F3", "F1", "U2"),
    "fft.ifft(fft.fft(F2), create_like(F2)), fft.ifft(fft.fft(F3), create_like(F3))",
    *each("fft.convolve", "F2, K2", "F2, K2, None, True", "F3[:3, :5], K3", "F3, K3"),
    *each(
        "fft.deconvolve",
        "V2 * 1, K2 / 7.5, iteration=4",
        "G3[:3, :5], K3 / 40, iteration=2",
        "V2 * 1, K2 / 7.5, iteration=3, regularization=0.01",
        "V2 * 1, K2 / 7.5, ones((7, 9)) * 2, iteration=2",
    ),
    *each("fft.smooth_shape", "(11, 13, 97)", "(23, 1)"),
]

LABELS = [
    *each(
        "threshold_isodata threshold_li threshold_mean threshold_otsu threshold_triangle "
        "threshold_yen",
        "N2",
        "N3",
        "U2",
        "Q2",
    ),
    *each(
        "connected_component_labeling connected_components_labeling label",
        "Q2 > 1",
        "L2",
        "B3",
        "Q3 > 2, None, 'sphere'",
    ),
    *each("gauss_otsu_labeling", "N2, None, 1", "N3"),
    *each("eroded_otsu_labeling", "N2, None, 2, 1", "N3, None, 1, 0.5"),
    *each("voronoi_otsu_labeling", "N2, None, 1, 1", "N3, None, 0.7, 1"),
    *each("morphological_chan_vese", "N2, None, 8", "N3, None, 3, 2, 1, 2", "N2, B2, 2, 0"),
    *each("voronoi_labeling label_spots", "S2 > 0", "(S3 > 0).astype(np.float32)"),
    *each("masked_voronoi_labeling", "S2 > 0, L2 > 0", "(S3 > 0) * B3, B3", "S3 > 0, B3"),
    *each(
        "detect_label_edges extend_labeling_via_voronoi flag_existing_labels merge_touching_labels "
        "reduce_labels_to_centroids reduce_labels_to_label_edges centroids_of_labels",
        "L2",
        "M3",
    ),
    *each("flag_existing_labels relabel_sequential", "L2 * 3", "M3 * 2"),
    *each("centroids_of_labels", "L2, None, True"),
    *each(
        "closing_labels dilate_labels erode_connected_labels erode_labels opening_labels "
        "smooth_connected_labels smooth_labels",
        "L2, radius=0",
        "L2, radius=1",
        "L2, radius=2",
        "M2, radius=3",
        "L3, radius=1",
        "L3, radius=2",
        "M3, radius=1",
    ),
    *each("erode_labels", "L2, None, 2, True", "L2 * 3"),
    "sum_reduction_x(F1, zeros((2,)), 4)",
    *each("combine_labels", "L2, M2", "L3, M3"),
    *each(
        "remove_labels exclude_labels",
        "M2, np.uint32([0, 1, 0, 0, 1, 0])",
        "M3, np.uint32([[0, 0, 1, 0, 0]])",
    ),
    *each(
        "remove_labels_on_edges exclude_labels_on_edges",
        "L2",
        "L2, None, False",
        "M3, None, True, False, False",
    ),
    *each(
        "filter_label_by_size exclude_labels_outside_size_range",
        "L2, None, 20, 36",
        "M3, None, 70, 100",
    ),
    *each(
        "remove_large_labels remove_small_labels exclude_large_labels exclude_small_labels",
        "L2, None, (L2 == 2).sum()",
        "M3, None, 80",
    ),
    *each(
        "remove_labels_with_map_values_out_of_range remove_labels_with_map_values_within_range",
        "L2, arange(9) * 2, None, 4, 10",
        "M3, arange(5.0), None, 1.5, 3.5",
    ),
    *each(
        "exclude_labels_with_map_values_out_of_range exclude_labels_with_map_values_within_range",
        "arange(9) * 2, L2, None, 4, 10",
        "arange(5.0), M3, None, 1.5, 3.5",
    ),
]

MEASURES = [
    *each("labels_statistics", "L2, N2", "M3, N3, True", "L2", "None, N2"),
    *each(
        "statistics_of_labelled_pixels statistics_of_background_and_labelled_pixels",
        "N2, L2",
        "N3, M3",
    ),
    *each("labels_neighbors_statistics", "L2, [5, 9], [1, 3], [2]", "M3, [7], [2], [1], True"),
    *each("statistics_of_labelled_neighbors", "L2, [5], [2], [3]", "M3"),
    *each(
        "pixel_count_map label_pixel_count_map extension_ratio_map maximum_extension_map "
        "mean_extension_map touching_neighbor_count_map",
        "L2",
        "M3",
    ),
    *each(
        "mean_intensity_map label_mean_intensity_map maximum_intensity_map minimum_intensity_map "
        "standard_deviation_intensity_map",
        "N2, L2",
        "N3, M3",
    ),
    "parametric_map(L2, labels_statistics(L2, N2, True), None, 'mean_intensity')",
    "parametric_map(M3, labels_statistics(M3, N3), property='area')",
    *each("read_map_values", "L2 * 3, L2", "M3 / 2, M3"),
    *each("read_intensities_from_map", "L2, L2 * 3", "M3, M3 / 2"),
    *each("read_values_from_positions", "U2, P2", "F3, P3"),
    *each(
        "write_values_to_positions",
        "np.uint8([[1, 4, 0], [2, 0, 3], [7, 8, 9]])",
        "np.float32([[1, 2], [0, 1], [2, 0], [0.5, 7]]), F3",
    ),
    *each("pointlist_to_labelled_spots", "P2", "P2 * 1", "floor(P3)"),
    *each("labelled_spots_to_pointlist", "S2", "S3.astype(np.float32)"),
    *each("spots_to_pointlist", "S2 > 0", "(S3 > 0).astype(np.float32)"),
    *each("generate_binary_overlap_matrix", "L2, M2", "L3, M3"),
    *each("generate_distance_matrix", "P2, P2[:, :3]", "P3, P3"),
    *each(
        "generate_touch_matrix generate_touching_area_matrix generate_touch_count_matrix "
        "generate_partial_touching_area_matrix generate_touch_portion_matrix "
        "standard_deviation_partial_touching_area_matrix standard_deviation_touch_portion",
        "L2",
        "L3.astype(np.float32)",
    ),
    *each(
        "generate_partial_touching_area_matrix_within_range generate_proximal_neighbors_matrix "
        "generate_touch_portion_within_range_neighbors_matrix",
        "DIST",
        "DIST, None, 1.5, 3",
        "Q2[:, :7], None, 1, 3",
    ),
    *each(
        "symmetric_maximum_matrix symmetric_mean_matrix symmetric_minimum_matrix",
        "U2[:, :7]",
        "F2[:, :7]",
    ),
    *each("count_touching_neighbors", "TOUCH", "TOUCH.astype(np.float32), None, False"),
    *each(
        "maximum_distance_n_nearest_neighbors maximum_distance_of_n_shortest_distances "
        "mean_distance_n_farthest_neighbors mean_distance_n_nearest_neighbors "
        "average_distance_of_n_far_off_distances average_distance_of_n_nearest_distances",
        "DIST",
        "DIST, None, 3",
        "DIST, None, 10",
        "U2, None, 2",
    ),
    *each(
        "maximum_distance_touching_neighbors mean_distance_touching_neighbors "
        "minimum_distance_touching_neighbors average_distance_touching_neighbors",
        "DIST, TOUCH",
        "U2[:, :7], Q2[:, :7] > 2",
    ),
    *each("proximal_neighbor_count proximal_neighbor_count_map", "L2, None, 4, 10", "M3"),
    *(
        case
        for name in ["maximum", "minimum", "mean", "median", "mode", "standard_deviation"]
        for case in [
            *each(f"{name}_of_touching_neighbors", "VALUES, TOUCH", "U2[:1, :7], Q2[:, :7] > 2"),
            *each(
                f"{name}_of_touching_neighbors_map",
                "L2 % 3 + L2, L2",
                "L3 + 2, L3",
                "L2, L2, None, 2",
                "M2 + 1, M2, None, 1, False",
            ),
        ]
    ),
    *each("artificial_tissue", "30, 24, 1, 10, 8, 1, 0, 0, 0", "12, 12, 12, 6, 6, 6, 0, 0, 0"),
]

CASES = [*POINTWISE, *FILTERS, *REDUCTIONS, *ARRANGING, *TRANSFORMS, *LABELS, *MEASURES]
