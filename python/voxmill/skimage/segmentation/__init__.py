"""`skimage.segmentation`: dividing an image into regions, and editing their labels."""

from ..morphology._flood import flood, flood_fill
from ._labels import (
    clear_border,
    expand_labels,
    find_boundaries,
    join_segmentations,
    mark_boundaries,
    relabel_sequential,
)
from ._level_sets import (
    chan_vese,
    checkerboard_level_set,
    disk_level_set,
    inverse_gaussian_gradient,
    morphological_chan_vese,
    morphological_geodesic_active_contour,
)
from ._seeded import random_walker, watershed
from ._slic import slic

__all__ = [
    "chan_vese",
    "checkerboard_level_set",
    "clear_border",
    "disk_level_set",
    "expand_labels",
    "find_boundaries",
    "flood",
    "flood_fill",
    "inverse_gaussian_gradient",
    "join_segmentations",
    "mark_boundaries",
    "morphological_chan_vese",
    "morphological_geodesic_active_contour",
    "random_walker",
    "relabel_sequential",
    "slic",
    "watershed",
]
