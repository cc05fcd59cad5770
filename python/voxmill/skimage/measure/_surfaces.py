"""Contours and meshes."""

from itertools import pairwise
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, dtype_of, internal, on_device, on_host
from ..._errors import BadTypeError, BadValueError


@adapted
def find_contours(
    image: Any,
    level: float | None = None,
    fully_connected: Any = "low",
    positive_orientation: Any = "low",
    *,
    mask: Any = None,
) -> Any:
    """The lines along which a 2D image crosses a level, as NumPy arrays of rows and columns."""
    image = on_device(image)
    if image.ndim != 2 or min(image.shape) < 2:
        raise BadValueError(f"the image has shape {image.shape}, and must be 2D and at least 2x2")
    if mask is not None:
        if dtype_of(mask) != np.bool_:
            raise BadTypeError(f"mask is {dtype_of(mask)}, and must be binary (bool)")
        mask = on_device(mask)
    table = ops.find_contours(image, level, fully_connected, positive_orientation, mask=mask)
    points, numbers = np.stack([table["row"], table["column"]], axis=1), table["contour"]
    starts = np.searchsorted(numbers, np.arange(numbers[-1] + 2 if len(numbers) else 0))
    return [points[start:end] for start, end in pairwise(starts.tolist())]


@adapted
def marching_cubes(
    volume: Any,
    level: float | None = None,
    *,
    spacing: Any = (1.0, 1.0, 1.0),
    gradient_direction: str = "descent",
    step_size: int = 1,
    allow_degenerate: bool = True,
    method: str = "lewiner",
    mask: Any = None,
) -> Any:
    """The vertices, triangles, normals and local ranges of a volume's surface, as NumPy arrays.

    Both methods give one mesh. Its vertices on the edges between voxels are scikit-image's, in
    another order. The triangles, the normals and the few vertices inside cubes differ a little.
    """
    volume = on_device(volume, np.float32)
    if volume.ndim != 3 or min(volume.shape) < 2:
        raise BadValueError(
            f"the volume has shape {volume.shape}, and must be 3D and at least 2x2x2"
        )
    if method not in ("lewiner", "lorensen"):
        raise BadValueError(f"method is {method!r}, and must be 'lewiner' or 'lorensen'")
    if gradient_direction not in ("descent", "ascent"):
        raise BadValueError(
            f"gradient_direction is {gradient_direction!r}, not 'descent' or 'ascent'"
        )
    if len(spacing) != 3 or int(step_size) < 1:
        raise BadValueError("spacing must have three sizes, and step_size must be at least 1")
    within = None if mask is None else on_device(mask)
    options = (int(step_size), bool(allow_degenerate), within, np.float32)
    parts = internal.host_mesh(volume, level, [1.0] * 3, *options)
    vertices, faces, normals, values = map(on_host, parts)
    if not len(vertices):
        if level is not None and not volume.min() <= level <= volume.max():
            raise BadValueError(f"level is {level}, and must lie within the volume's range")
        raise RuntimeError("the volume has no surface at this level")
    if not np.array_equal(spacing, (1, 1, 1)):
        vertices = vertices * np.asarray(spacing)
    return vertices, faces if gradient_direction == "descent" else faces[:, ::-1], normals, values


@adapted
def mesh_surface_area(verts: Any, faces: Any) -> Any:
    """The total area of a mesh's triangles."""
    vertices = as_float(verts, preserve_range=True)
    return vertices.dtype.type(internal.mesh_area(vertices, on_device(faces)))
