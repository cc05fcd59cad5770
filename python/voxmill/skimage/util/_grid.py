"""Evenly spaced points."""

from typing import Any

from ..._adapting import internal, plainly_signed


@plainly_signed
def regular_grid(ar_shape: Any, n_points: int) -> tuple[slice, ...]:
    """Slices that pick about so many evenly spaced pixels from a shape of 1 to 3 axes."""
    grid = internal.even_grid(ar_shape, n_points)
    return tuple(slice(first, None, step) for first, step in grid)
