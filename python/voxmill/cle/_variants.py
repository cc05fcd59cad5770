"""Earlier and other names of the operations."""

from ._declaring import variant

for _name, _of in {
    "average_distance_of_n_far_off_distances": "mean_distance_n_farthest_neighbors",
    "average_distance_of_n_nearest_distances": "mean_distance_n_nearest_neighbors",
    "average_distance_touching_neighbors": "mean_distance_touching_neighbors",
    "connected_components_labeling": "connected_component_labeling",
    "exclude_labels": "remove_labels",
    "exclude_labels_on_edges": "remove_labels_on_edges",
    "exclude_labels_outside_size_range": "filter_label_by_size",
    "generate_touch_count_matrix": "generate_touching_area_matrix",
    "generate_touch_portion_matrix": "generate_partial_touching_area_matrix",
    "generate_touch_portion_within_range_neighbors_matrix": (
        "generate_partial_touching_area_matrix_within_range"
    ),
    "label_mean_intensity_map": "mean_intensity_map",
    "label_pixel_count_map": "pixel_count_map",
    "maximum_distance_of_n_shortest_distances": "maximum_distance_n_nearest_neighbors",
    "range": "gather",
    "replace_intensities": "replace_values",
    "replace_intensity": "replace_value",
    "standard_deviation_touch_portion": "standard_deviation_partial_touching_area_matrix",
}.items():
    variant(_name, _of)

_BOX, _SPHERE = {"connectivity": "box"}, {"connectivity": "sphere"}
for _name, _of in {
    **{it: it for it in ("bottom_hat", "top_hat", "median", "mode", "standard_deviation")},
    **{it: f"{it}_filter" for it in ("maximum", "minimum", "mean", "variance")},
    **{it: f"grayscale_{it}" for it in ("closing", "opening")},
}.items():
    variant(f"{_name}_box", _of, _BOX)
    variant(f"{_name}_sphere", _of, _SPHERE, defaults={"radius_z": 0 if _name == "maximum" else 1})
for _name in ("laplace", "nonzero_maximum", "nonzero_minimum", "onlyzero_overwrite_maximum"):
    variant(f"{_name}_box", _name, _BOX)
    variant(f"{_name}_diamond", _name, _SPHERE)
for _name in ("dilate", "erode"):
    for _shape in (_BOX, _SPHERE):
        _radii = {f"radius_{axis}": 1 for axis in "xyz"}
        variant(f"{_name}_{_shape['connectivity']}", f"binary_{_name}", _shape | _radii)
for _name in ("detect_maxima", "detect_minima"):
    variant(f"{_name}_box", _name, _BOX)
for _axis, _letter in enumerate("xyz"):
    variant(f"concatenate_along_{_letter}", "concatenate", {"axis": _axis})
for _where in ("within", "out_of"):
    variant(
        f"exclude_labels_with_map_values_{_where}_range",
        f"remove_labels_with_map_values_{_where}_range",
        renamed={
            "values": "values_map",
            "input_image": "label_map_input",
            "min_value": "minimum_value_range",
            "max_value": "maximum_value_range",
        },
        swapped=True,
    )

variant("label", "connected_component_labeling", {"device": None})
variant("exclude_small_labels", "remove_small_labels", renamed={"minimum_size": "maximum_size"})
variant("exclude_large_labels", "remove_large_labels", renamed={"maximum_size": "minimum_size"})
variant("read_intensities_from_map", "read_map_values", swapped=True)
variant(
    "statistics_of_labelled_neighbors", "labels_neighbors_statistics", {"include_background": False}
)
for _name, _with in [("labelled_pixels", False), ("background_and_labelled_pixels", True)]:
    variant(
        f"statistics_of_{_name}", "labels_statistics", {"include_background": _with}, swapped=True
    )
