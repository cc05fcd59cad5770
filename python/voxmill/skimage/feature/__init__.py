"""`skimage.feature`: blobs, peaks, corners, textures and descriptors."""

from ._daisy import daisy
from ._derivatives import (
    canny,
    corner_foerstner,
    corner_harris,
    corner_kitchen_rosenfeld,
    corner_shi_tomasi,
    hessian_matrix,
    hessian_matrix_det,
    hessian_matrix_eigvals,
    multiscale_basic_features,
    shape_index,
    structure_tensor,
    structure_tensor_eigenvalues,
)
from ._matching import match_descriptors, match_template
from ._points import blob_dog, blob_doh, blob_log, corner_peaks, peak_local_max
from ._texture import graycomatrix, graycoprops, local_binary_pattern

__all__ = [
    "blob_dog",
    "blob_doh",
    "blob_log",
    "canny",
    "corner_foerstner",
    "corner_harris",
    "corner_kitchen_rosenfeld",
    "corner_peaks",
    "corner_shi_tomasi",
    "daisy",
    "graycomatrix",
    "graycoprops",
    "hessian_matrix",
    "hessian_matrix_det",
    "hessian_matrix_eigvals",
    "local_binary_pattern",
    "match_descriptors",
    "match_template",
    "multiscale_basic_features",
    "peak_local_max",
    "shape_index",
    "structure_tensor",
    "structure_tensor_eigenvalues",
]
