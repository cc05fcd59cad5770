"""How different two Lab colours look."""

from typing import Any

from ..._adapting import adapted, float_type, internal, on_device
from ._channels import as_result, axis_among


def _difference(lab1: Any, lab2: Any, channel_axis: int, formula: str, *factors: float) -> Any:
    first, second = on_device(lab1), on_device(lab2)
    axes = [axis_among(it.ndim, channel_axis) for it in (first, second)]
    dtype = float_type(first, second)
    return as_result(internal.color_difference(first, second, axes, formula, factors, dtype))


@adapted
def deltaE_cie76(lab1: Any, lab2: Any, channel_axis: int = -1) -> Any:
    """The straight distance between two colours."""
    return _difference(lab1, lab2, channel_axis, "cie76")


@adapted
def deltaE_ciede94(
    lab1: Any,
    lab2: Any,
    kH: float = 1,
    kC: float = 1,
    kL: float = 1,
    k1: float = 0.045,
    k2: float = 0.015,
    *,
    channel_axis: int = -1,
) -> Any:
    """The difference by CIE94, in units that the first colour sets."""
    return _difference(lab1, lab2, channel_axis, "cie94", kL, kC, kH, k1, k2)


@adapted
def deltaE_ciede2000(
    lab1: Any, lab2: Any, kL: float = 1, kC: float = 1, kH: float = 1, *, channel_axis: int = -1
) -> Any:
    """The difference by CIEDE2000. The factors divide lightness, chroma and hue."""
    return _difference(lab1, lab2, channel_axis, "ciede2000", kL, kC, kH)


@adapted
def deltaE_cmc(
    lab1: Any, lab2: Any, kL: float = 1, kC: float = 1, *, channel_axis: int = -1
) -> Any:
    """The difference by CMC l:c, in units that the first colour sets."""
    return _difference(lab1, lab2, channel_axis, "cmc", kL, kC)
