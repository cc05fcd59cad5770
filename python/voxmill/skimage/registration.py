"""`skimage.registration`: how images have moved against each other."""

import warnings
from typing import Any

import numpy as np

from .. import _operations
from .._adapting import adapted, as_float, float_type, on_device
from .._errors import BadValueError
from .._native import Array

__all__ = ["optical_flow_ilk", "optical_flow_tvl1", "phase_cross_correlation"]

ops: Any = _operations


def _on_unit_scale(reference: Any, moving: Any, dtype: Any) -> list[Array]:
    if np.dtype(dtype).char not in "fd":
        raise BadValueError(f"dtype is {np.dtype(dtype)}, and must be float32 or float64")
    return [as_float(it, dtype=dtype) for it in (reference, moving)]


@adapted
def optical_flow_ilk(
    reference_image: Any,
    moving_image: Any,
    *,
    radius: int = 7,
    num_warp: int = 10,
    gaussian: bool = False,
    prefilter: bool = False,
    dtype: Any = np.float32,
) -> Any:
    """Each pixel's motion by the iterative Lucas-Kanade method, for images of up to 3 axes."""
    return ops.optical_flow_ilk(
        *_on_unit_scale(reference_image, moving_image, dtype),
        radius=radius,
        num_warp=num_warp,
        gaussian=bool(gaussian),
        prefilter=bool(prefilter),
    )


@adapted
def optical_flow_tvl1(
    reference_image: Any,
    moving_image: Any,
    *,
    attachment: float = 15,
    tightness: float = 0.3,
    num_warp: int = 5,
    num_iter: int = 10,
    tol: float = 1e-4,
    prefilter: bool = False,
    dtype: Any = np.float32,
) -> Any:
    """Each pixel's motion by the TV-L1 method, for images of up to 3 axes."""
    return ops.optical_flow_tvl1(
        *_on_unit_scale(reference_image, moving_image, dtype),
        attachment=attachment,
        tightness=tightness,
        num_warp=num_warp,
        num_iter=num_iter,
        tol=tol,
        prefilter=bool(prefilter),
    )


@adapted
def phase_cross_correlation(
    reference_image: Any,
    moving_image: Any,
    *,
    upsample_factor: int = 1,
    space: str = "real",
    disambiguate: bool = False,
    reference_mask: Any = None,
    moving_mask: Any = None,
    overlap_ratio: float = 0.3,
    normalization: str | None = "phase",
) -> Any:
    """The shift that lays the moving image on the reference, the error, and their phase."""
    images = [as_float(it, preserve_range=True) for it in (reference_image, moving_image)]
    if reference_mask is not None or moving_mask is not None:
        masks = [None if it is None else on_device(it) for it in (reference_mask, moving_mask)]
        shift, error, phase = ops.phase_cross_correlation(
            *images, reference_mask=masks[0], moving_mask=masks[1], overlap_ratio=overlap_ratio
        )
        return as_float(shift, dtype=np.float64), error, phase
    shift, error, phase = ops.phase_cross_correlation(
        *images,
        upsample_factor=int(upsample_factor),
        space=space.lower(),
        disambiguate=bool(disambiguate),
        normalization=normalization,
    )
    if np.isnan(error):
        for what in ["real-space shift"] * bool(disambiguate) + ["RMS error between images"]:
            warnings.warn(f"Could not determine {what}, since one is all zeros", stacklevel=3)
    real = np.finfo(float_type(*images)).dtype.type
    return shift, real(error), real(phase)
