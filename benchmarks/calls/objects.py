"""Segmentation and measurement."""

from typing import Any

import numpy as np

import voxmill as vm
from rows import PROPERTIES

from .call import Call, Samples, each

SEGMENTATION, MEASURE, METRICS = "skimage.segmentation", "skimage.measure", "skimage.metrics"
FLAT = (2,)


def _table(s: Samples) -> Any:
    return s.once(lambda: vm.regionprops_table(s.labels, s.a, PROPERTIES))


def _points(s: Samples) -> tuple[Any, Any]:
    """The positions and frames of the film's objects."""
    tables = [vm.regionprops_table(it, properties=["centroid"]) for it in s.label_film]
    positions = [np.stack([it["centroid-0"], it["centroid-1"]], 1) for it in tables]
    return np.concatenate(positions), np.repeat(range(len(tables)), list(map(len, positions)))


def _corner(s: Samples) -> tuple[int, ...]:
    return (0,) * s.ndim


LABELS = [
    Call("chan_vese", lambda f, s: f(s.unit, max_num_iter=20), SEGMENTATION, ndims=FLAT, fewer=8),
    *each(
        "clear_border find_boundaries relabel_sequential", lambda f, s: f(s.labels), SEGMENTATION
    ),
    Call("draw_overlay", lambda f, s: f(s.labels, s.u)),
    *each("erode_labels smooth_labels", lambda f, s: f(s.labels, 2)),
    Call("expand_labels", lambda f, s: f(s.labels, 5), SEGMENTATION),
    Call("flood", lambda f, s: f(s.u, _corner(s), tolerance=300), SEGMENTATION),
    Call("flood_fill", lambda f, s: f(s.u, _corner(s), 0, tolerance=300), SEGMENTATION),
    Call("keep_labels", lambda f, s: f(s.labels, "area", min=50)),
    Call(
        "label",
        lambda f, s: f(s.m),
        MEASURE,
        opencv=lambda cv, s: cv.connectedComponents(s.m.view(np.uint8)),
    ),
    Call("map_array", lambda f, s: f(s.labels, s.keys, s.values), "skimage.util"),
    Call("morphological_chan_vese", lambda f, s: f(s.unit, 10), SEGMENTATION, fewer=16),
    Call(
        "morphological_geodesic_active_contour",
        lambda f, s: f(s.unit, 10, s.m),
        SEGMENTATION,
        fewer=16,
    ),
    Call("property_map", lambda f, s: f(s.labels, "area")),
    Call("random_walker", lambda f, s: f(s.unit, s.two_classes), SEGMENTATION, fewer=64),
    Call("segment_cells", lambda f, s: f(s.labels, s.b), fewer=4),
    Call("segment_nuclei", lambda f, s: f(s.u, 20), fewer=4),
    Call("slic", lambda f, s: f(s.unit, 500, 0.3, channel_axis=None), SEGMENTATION, fewer=8),
    Call("voronoi_otsu", lambda f, s: f(s.a, 3, 1)),
    Call("watershed", lambda f, s: f(s.basins, s.seeds, mask=s.m), SEGMENTATION),
]
TABLES = [
    Call("compute_column", lambda f, s: f(_table(s), "total", "area * intensity_mean")),
    Call("contact_table", lambda f, s: f(s.grown)),
    Call(
        "count_spots",
        lambda f, s: f(s.once(lambda: vm.detect_spots(s.u, s.labels, sigma=2)), s.labels),
    ),
    Call("find_contours", lambda f, s: f(s.a, 400), MEASURE, ndims=FLAT, fewer=4),
    Call("find_outlines", lambda f, s: f(s.labels), ndims=FLAT),
    Call("join_tables", lambda f, s: f(_table(s), _table(s))),
    Call("manders_coloc_coeff", lambda f, s: f(s.u, s.n), MEASURE),
    Call("marching_cubes", lambda f, s: f(s.a, 400), MEASURE, ndims=(3,), fewer=4),
    *each("match_table overlap_table", lambda f, s: f(s.labels, s.others)),
    Call("mean_squared_error", lambda f, s: f(s.a, s.b), METRICS),
    Call("measure_cells", lambda f, s: f(s.labels, s.grown, s.u)),
    *each("measure_tracks track_labels track_objects", lambda f, s: f(s.label_film), ndims=FLAT),
    Call("moments", lambda f, s: f(s.a), MEASURE, opencv=lambda cv, s: cv.moments(s.a)),
    Call("moments_central", lambda f, s: f(s.a), MEASURE),
    Call("nearest_table", lambda f, s: f(s.labels)),
    Call("peak_signal_noise_ratio", lambda f, s: f(s.a, s.b, data_range=2200), METRICS),
    Call("pearson_corr_coeff", lambda f, s: f(s.a, s.b), MEASURE),
    Call("regionprops_table", lambda f, s: f(s.labels, s.a, PROPERTIES), MEASURE),
    Call("skeleton_branches", lambda f, s: f(s.skeleton)),
    Call("structural_similarity", lambda f, s: f(s.a, s.b, data_range=2200), METRICS),
    Call("track_points", lambda f, s: f(*s.once(lambda: _points(s))), ndims=FLAT),
]
CALLS = LABELS + TABLES
