"""Other views of an array's memory. A NumPy array goes to no device for them."""

import operator
from typing import Any

import numpy as np

from ..._adapting import internal, plainly_signed
from ..._errors import BadTypeError, BadValueError
from ..._native import Array


@plainly_signed
def crop(ar: Any, crop_width: Any, copy: bool = False, order: Any = "K") -> Any:
    """A view without some elements at each end of each axis. A copy of an Array is in C order."""
    ar = ar if isinstance(ar, Array) else np.asarray(ar)
    if not hasattr(crop_width, "__len__"):
        widths = [crop_width] * ar.ndim
    elif len(crop_width) == 1:
        widths = [crop_width[0]] * ar.ndim
    elif len(crop_width) == 2 and not hasattr(crop_width[0], "__len__"):
        widths = [crop_width] * ar.ndim
    else:
        widths = crop_width
    ends = [it if hasattr(it, "__len__") else (it, it) for it in widths]
    if len(ends) != ar.ndim or any(len(it) != 2 for it in ends):
        raise BadValueError(f"crop_width is {crop_width}: give one number, a pair, or one an axis")
    view = ar[tuple(slice(a, size - b) for (a, b), size in zip(ends, ar.shape, strict=True))]
    if not copy:
        return view
    return view.copy() if isinstance(view, Array) else view.copy(order)


@plainly_signed
def view_as_blocks(arr_in: Any, block_shape: tuple[int, ...]) -> Any:
    """A view with the blocks on the first axes and their elements on the last.

    An Array may have 2 axes at most, since the view has twice as many.
    """
    if not isinstance(block_shape, tuple):
        raise BadTypeError(f"block_shape is {block_shape!r}, and must be a tuple")
    ndim = arr_in.ndim
    pairs = list(zip(arr_in.shape, block_shape, strict=False))
    if len(block_shape) != ndim or any(side <= 0 or size % side for size, side in pairs):
        raise BadValueError(f"block_shape is {block_shape}, and must divide {arr_in.shape}")
    split = arr_in.reshape([it for size, side in pairs for it in (size // side, side)])
    return split.transpose([*range(0, 2 * ndim, 2), *range(1, 2 * ndim, 2)])


@plainly_signed
def view_as_windows(arr_in: Any, window_shape: Any, step: Any = 1) -> Any:
    """A view with a sliding window's positions on the first axes and its elements on the last.

    An Array may have 2 axes at most, and its windows are copies.
    """
    if not isinstance(arr_in, np.ndarray | Array):
        raise BadTypeError(f"arr_in is a {type(arr_in).__name__}, and must be an array")
    window, steps = (
        [operator.index(it) for it in given] if np.ndim(given) else [int(given)] * arr_in.ndim
        for given in (window_shape, step)
    )
    if len(steps) != arr_in.ndim or min(steps) < 1:
        raise BadValueError(f"step is {step}, and must be at least 1 along each axis")
    fits = (1 <= side <= size for side, size in zip(window, arr_in.shape, strict=True))
    if len(window) != arr_in.ndim or not all(fits):
        raise BadValueError(f"window_shape is {window_shape}, and must fit in {arr_in.shape}")
    if isinstance(arr_in, Array):
        return internal.copied_windows(arr_in, window, steps)
    is_writeable = arr_in.flags.writeable
    every = np.lib.stride_tricks.sliding_window_view(arr_in, tuple(window), writeable=is_writeable)
    return every[tuple(slice(None, None, it) for it in steps)]
