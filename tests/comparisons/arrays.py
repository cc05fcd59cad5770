"""Views, joining, padding and indexing."""

import numpy as np

from support import noise

from . import Comparison

PAD_MODES = ["reflect", "symmetric", "wrap", "edge", "constant"]


def row(name, options=({},), **others):
    return Comparison(name, getattr(np, name), options, **others)


def sparse(shape, dtype, seed):
    return noise(shape, dtype, seed) * noise(shape, "bool", seed + 1)


def rotation(image):
    return np.roll(range(image.ndim), 1).tolist()


def with_indices(image):
    """Indices that are valid along every axis."""
    shortest = min(image.shape)
    shape = (3, 50) if shortest else (0,)
    return image, np.random.default_rng(0).integers(-shortest, shortest or 1, shape)


def with_wild_indices(image):
    return image, noise((3, 50) if image.size else 0, "int16")


def widths(image):
    return [(3 * axis + 1, 40 - 20 * axis) for axis in range(image.ndim)]


def listed(image):
    return ([image, image[::-1].copy(), ~image if image.dtype == bool else image // 2],)


COMPARISONS = [
    row(
        "reshape",
        [
            lambda image: {"shape": image.shape[::-1], "order": "F"},
            {"shape": -1},
            lambda image: {"shape": (1, -1, len(image))},
        ],
    ),
    row("ravel", [{"order": "F"}, {}]),
    row("transpose", [{}, lambda image: {"axes": rotation(image)}]),
    row("swapaxes", [{"axis1": 0, "axis2": -1}]),
    row(
        "moveaxis",
        [
            {"source": 0, "destination": -1},
            lambda image: {"source": [-1, 0], "destination": [1, 0]} if image.ndim > 1 else None,
        ],
    ),
    row(
        "squeeze", [{}, {"axis": 0}, {"axis": (0, -1)}], arguments=lambda it: (it[None, ..., None],)
    ),
    row("expand_dims", [{"axis": 1}, {"axis": (-1, 0)}]),
    row(
        "broadcast_to",
        [lambda image: {"shape": (2, *image.shape, 3)}],
        arguments=lambda it: (it[..., None],),
    ),
    row("flip", [{}, {"axis": -1}, lambda image: {"axis": rotation(image)[:2]}]),
    row(
        "roll",
        [
            lambda image: {"shift": (5, -2, 100)[: image.ndim], "axis": rotation(image)},
            {"shift": -1003},
            {"shift": (2, 3), "axis": -1},
            {"shift": 1, "axis": (0, -1)},
        ],
    ),
    row(
        "pad",
        [
            lambda image: {"pad_width": widths(image), "constant_values": widths(image)},
            {"pad_width": 0},
            {"pad_width": (2, 0), "constant_values": -1.5},
            *({"pad_width": [(1, 2)], "mode": mode} for mode in PAD_MODES),
            *(lambda it, mode=mode: {"pad_width": widths(it), "mode": mode} for mode in PAD_MODES),
        ],
    ),
    row("concatenate", [{"axis": -1}, {}, {"axis": None}], arguments=listed),
    row("stack", [{"axis": -1}, {}, {"axis": 1}], arguments=listed),
    row("concatenate", [{"dtype": "float32"}], arguments=listed, dtypes=["int16"]),
    row("stack", [{"dtype": "float32"}], arguments=listed, dtypes=["int16"]),
    row("nonzero", image=sparse),
    row("flatnonzero", image=sparse),
    row("take", [{"axis": -1}, {}, {"axis": 0}], arguments=with_indices),
    row(
        "take",
        [{"mode": "wrap"}, {"mode": "clip", "axis": 0}],
        arguments=with_wild_indices,
        dtypes=["float32"],
    ),
]
