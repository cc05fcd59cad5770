"""scikit-image's `measure`. Tables, moments, contours and meshes are always NumPy arrays."""

from ._blocks import block_reduce
from ._colocalization import (
    intersection_coeff,
    manders_coloc_coeff,
    manders_overlap_coeff,
    pearson_corr_coeff,
)
from ._label import label
from ._moments import (
    centroid,
    inertia_tensor,
    inertia_tensor_eigvals,
    moments,
    moments_central,
    moments_coords,
    moments_coords_central,
    moments_hu,
    moments_normalized,
)
from ._outlines import euler_number, perimeter, perimeter_crofton
from ._polygons import approximate_polygon, subdivide_polygon
from ._profile import profile_line
from ._quality import blur_effect, shannon_entropy
from ._regionprops import regionprops, regionprops_table
from ._surfaces import find_contours, marching_cubes, mesh_surface_area

__all__ = [
    "approximate_polygon",
    "block_reduce",
    "blur_effect",
    "centroid",
    "euler_number",
    "find_contours",
    "inertia_tensor",
    "inertia_tensor_eigvals",
    "intersection_coeff",
    "label",
    "manders_coloc_coeff",
    "manders_overlap_coeff",
    "marching_cubes",
    "mesh_surface_area",
    "moments",
    "moments_central",
    "moments_coords",
    "moments_coords_central",
    "moments_hu",
    "moments_normalized",
    "pearson_corr_coeff",
    "perimeter",
    "perimeter_crofton",
    "profile_line",
    "regionprops",
    "regionprops_table",
    "shannon_entropy",
    "subdivide_polygon",
]
