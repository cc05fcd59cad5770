"""Finding corners and spots in a 2D pyramid."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _operations as ops
from .._adapting import internal
from .._errors import BadValueError
from ._arguments import count, delivered, to_device
from .sampling import upsample, upsample_highpass

__all__ = ["find_keypoints"]


def find_keypoints(
    highpass_highpasses: Iterable[Any],
    method: str | None = None,
    alpha: float = 1.0,
    beta: float = 0.4,
    kappa: float = 1.0 / 6.0,
    threshold: float | None = None,
    max_points: int | None = None,
    upsample_keypoint_energy: str | None = None,
    upsample_highpasses: str | None = None,
    refine_positions: bool = True,
    skip_levels: int = 1,
) -> Any:
    """A row of x, y, scale and energy for each place that is strong in all bands, strongest first.

    The energy is by `fauqueur` (the default, with `alpha` and `beta`), `bendale`, or `kingsbury`
    (with `kappa`). The two `upsample` options name a method of `sampling`.
    """
    skipped = count("skip_levels", skip_levels)
    levels, is_host = to_device(list(highpass_highpasses)[skipped:])
    if not levels:
        raise BadValueError(f"skip_levels is {skipped}, which leaves no level")
    found = []
    for number, bands in enumerate(levels, 1):
        scale = 2.0 ** (skipped + number)
        if upsample_highpasses is not None:
            bands, scale = upsample_highpass(bands, upsample_highpasses), scale / 2
        energy = internal.keypoint_energy(bands, method or "fauqueur", alpha**number, beta, kappa)
        if upsample_keypoint_energy is not None:
            energy, scale = upsample(energy, upsample_keypoint_energy), scale / 2
        x, y, peak = internal.keypoint_maxima(energy, scale, threshold, refine_positions)
        found.append(ops.stack([x, y, x * 0 + scale, peak], axis=1))
    points = ops.concatenate(found)
    limit = None if max_points is None else count("max_points", max_points)
    points = delivered(points.take(ops.argsort(-points[:, 3])[:limit], axis=0), is_host)
    return points.astype(np.float64) if is_host else points
