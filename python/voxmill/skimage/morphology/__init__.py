"""The functions of `skimage.morphology`."""

from ..measure._label import label
from ._convex_hull import convex_hull_image, convex_hull_object
from ._extrema import h_maxima, h_minima, local_maxima, local_minima, reconstruction
from ._footprints import (
    ball,
    diamond,
    disk,
    ellipse,
    footprint_from_sequence,
    footprint_rectangle,
    octagon,
    octahedron,
    star,
)
from ._grey import (
    black_tophat,
    closing,
    dilation,
    erosion,
    isotropic_closing,
    isotropic_dilation,
    isotropic_erosion,
    isotropic_opening,
    opening,
    white_tophat,
)
from ._skeletons import medial_axis, skeletonize, thin
from ._small import remove_small_holes, remove_small_objects

__all__ = [
    "ball",
    "black_tophat",
    "closing",
    "convex_hull_image",
    "convex_hull_object",
    "diamond",
    "dilation",
    "disk",
    "ellipse",
    "erosion",
    "footprint_from_sequence",
    "footprint_rectangle",
    "h_maxima",
    "h_minima",
    "isotropic_closing",
    "isotropic_dilation",
    "isotropic_erosion",
    "isotropic_opening",
    "label",
    "local_maxima",
    "local_minima",
    "medial_axis",
    "octagon",
    "octahedron",
    "opening",
    "reconstruction",
    "remove_small_holes",
    "remove_small_objects",
    "skeletonize",
    "star",
    "thin",
    "white_tophat",
]
