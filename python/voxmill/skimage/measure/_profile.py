"""Intensities along a line."""

from typing import Any

import numpy as np

from ..._adapting import adapted, on_device, on_host
from ..._errors import BadValueError
from ...ndimage import map_coordinates

_MODES = {
    "edge": "nearest",
    "symmetric": "reflect",
    "constant": "grid-constant",
    "wrap": "grid-wrap",
}


@adapted
def profile_line(
    image: Any,
    src: Any,
    dst: Any,
    linewidth: int = 1,
    order: int | None = None,
    mode: str = "reflect",
    cval: float = 0.0,
    *,
    reduce_func: Any = np.mean,
) -> Any:
    """The intensities from one point to another, both included, as a NumPy array."""
    image = on_device(image)
    is_mask = image.dtype == np.bool_
    order = int(not is_mask) if order is None else order
    if not 0 <= order <= (0 if is_mask else 5):
        raise BadValueError(f"order is {order}, and must be from 0 to 5, or 0 for a bool image")
    start, end = on_host(src, np.float64), on_host(dst, np.float64)
    line = np.linspace(start, end, int(np.ceil(np.hypot(*(end - start)) + 1)))
    angle = np.arctan2(*(end - start))
    half = (linewidth - 1) / 2 * np.array([np.cos(angle), -np.sin(angle)])
    points = on_device(np.linspace(line + half, line - half, linewidth).T)

    def sampled(plane: Any) -> Any:
        named: dict[str, Any] = {"order": order, "mode": _MODES.get(mode, mode), "cval": cval}
        return on_host(map_coordinates(plane, points, prefilter=order > 1, **named))

    if image.ndim == 3:
        values = np.stack([sampled(image[..., it]) for it in range(image.shape[2])], axis=-1)
    else:
        values = sampled(image)
    if reduce_func is None:
        return values
    try:
        return reduce_func(values, axis=1)
    except TypeError:
        return np.apply_along_axis(reduce_func, 1, values)
