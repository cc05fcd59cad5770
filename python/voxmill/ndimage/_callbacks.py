"""The functions that call back into Python for each window or region, which SciPy itself runs."""

from collections.abc import Callable
from typing import Any

from .._adapting import handed_over, plainly_signed


@plainly_signed
def generic_filter(
    input: Any,
    function: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    extra_arguments: Any = (),
    extra_keywords: Any = None,
    *,
    axes: Any = None,
) -> Any:
    """Calls a function with each window's values. This is handed over to SciPy."""
    window = size, footprint, output, mode, cval, origin, extra_arguments, extra_keywords
    return handed_over("scipy.ndimage", "generic_filter", input, function, *window, axes=axes)


@plainly_signed
def generic_filter1d(
    input: Any,
    function: Any,
    filter_size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
    extra_arguments: Any = (),
    extra_keywords: Any = None,
) -> Any:
    """Calls a function with each line and a line to fill. This is handed over to SciPy."""
    window = filter_size, axis, output, mode, cval, origin, extra_arguments, extra_keywords
    return handed_over("scipy.ndimage", "generic_filter1d", input, function, *window)


@plainly_signed
def vectorized_filter(
    input: Any,
    function: Callable[..., Any],
    *,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = None,
    origin: Any = None,
    axes: Any = None,
    batch_memory: int = 2**30,
) -> Any:
    """Calls a function that reduces many windows at once. This is handed over to SciPy."""
    named = {"size": size, "footprint": footprint, "output": output, "mode": mode, "cval": cval}
    named |= {"origin": origin, "axes": axes, "batch_memory": batch_memory}
    return handed_over("scipy.ndimage", "vectorized_filter", input, function, **named)


@plainly_signed
def labeled_comprehension(
    input: Any,
    labels: Any,
    index: Any,
    func: Callable[..., Any],
    out_dtype: Any,
    default: Any,
    pass_positions: bool = False,
) -> Any:
    """Calls a function with each region's values. This is handed over to SciPy."""
    rest = func, out_dtype, default, pass_positions
    return handed_over("scipy.ndimage", "labeled_comprehension", input, labels, index, *rest)
