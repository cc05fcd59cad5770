"""Peaks and blobs."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _operations as ops
from ..._adapting import adapted, as_float, internal, on_device, on_host
from ..._errors import BadTypeError, BadValueError
from ..._native import Array
from ..filters._checks import listed, with_axes


def _border(widths: Any, ndim: int, wrong_type: type[Exception]) -> Any:
    if not isinstance(widths, int | tuple):
        raise wrong_type(f"exclude_border is {widths!r}, and must be a bool, an int or a tuple")
    if isinstance(widths, tuple) and (
        len(widths) != ndim or not all(isinstance(it, int) for it in widths)
    ):
        raise BadValueError(f"exclude_border is {widths}, and must hold {ndim} whole numbers")
    return widths


@adapted
def peak_local_max(
    image: Any,
    min_distance: int = 1,
    threshold_abs: float | None = None,
    threshold_rel: float | None = None,
    exclude_border: Any = True,
    num_peaks: Any = np.inf,
    footprint: Any = None,
    labels: Any = None,
    num_peaks_per_label: Any = np.inf,
    p_norm: float = np.inf,
) -> Any:
    """The positions of the highest pixels of their neighbourhoods, in 1 to 3 axes."""
    image = on_device(image)
    footprint = None if footprint is None else on_host(footprint)
    if min_distance < 1 and (footprint is None or footprint.size == 1):
        message = "When min_distance < 1, every pixel above the threshold is a peak"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return ops.peak_local_max(
        image,
        min_distance,
        threshold_abs,
        threshold_rel,
        _border(exclude_border, image.ndim, BadTypeError),
        num_peaks,
        footprint,
        None if labels is None else on_device(labels),
        num_peaks_per_label,
        p_norm,
    )


@adapted
def corner_peaks(
    image: Any,
    min_distance: int = 1,
    threshold_abs: float | None = None,
    threshold_rel: float | None = None,
    exclude_border: Any = True,
    indices: bool = True,
    num_peaks: Any = np.inf,
    footprint: Any = None,
    labels: Any = None,
    *,
    num_peaks_per_label: Any = np.inf,
    p_norm: float = np.inf,
) -> Any:
    """`peak_local_max` without the peaks that lie exactly `min_distance` from a higher one."""
    image = on_device(image)
    options = min_distance, threshold_abs, threshold_rel, exclude_border, np.inf, footprint, labels
    peaks = peak_local_max(image, *options, num_peaks_per_label)
    peaks = internal.separated_peaks(peaks, min_distance, p_norm)
    if num_peaks is not None and num_peaks < len(peaks):
        peaks = peaks[: int(num_peaks)]
    if indices:
        return peaks
    mask = np.zeros(image.shape, bool)
    mask[tuple(peaks.numpy().T)] = True
    return on_device(mask)


def _ends(image: Array, *sigmas: Any) -> list[NDArray[Any]]:
    """The least and the greatest sigma along each axis, rounded to the image's type."""
    return [np.broadcast_to(np.asarray(listed(it), image.dtype), image.ndim) for it in sigmas]


def _steps(least: NDArray[Any], greatest: NDArray[Any], count: int, is_log: bool) -> NDArray[Any]:
    return (np.geomspace if is_log else np.linspace)(least, greatest, count)


def _blobs(
    image: Array, detector: str, sigmas: Any, is_round: bool, *options: Any, border: Any = False
) -> Any:
    border = _border(border, image.ndim, BadValueError)
    rows = internal.blobs_at_scales(image, detector, listed(sigmas), *options, border)
    rows = rows[:, : image.ndim + 1].copy() if is_round else rows
    return rows if len(rows) else on_device(np.empty(rows.shape), float)


@adapted
def blob_log(
    image: Any,
    min_sigma: Any = 1,
    max_sigma: Any = 50,
    num_sigma: int = 10,
    threshold: float | None = 0.2,
    overlap: float = 0.5,
    log_scale: bool = False,
    *,
    threshold_rel: float | None = None,
    exclude_border: Any = False,
) -> Any:
    """Bright blobs' positions and sigmas, by the Laplacian of Gaussian, in 1 to 3 axes.

    Overlaps are judged from large blobs to small ones, and in the original in no fixed order.
    """
    image, is_round = as_float(image), np.isscalar(min_sigma) and np.isscalar(max_sigma)
    least, greatest = _ends(image, min_sigma, max_sigma)
    sigmas, thresholds = _steps(least, greatest, num_sigma, log_scale), (threshold, threshold_rel)
    return _blobs(image, "log", sigmas, is_round, thresholds, overlap, border=exclude_border)


@adapted
def blob_dog(
    image: Any,
    min_sigma: Any = 1,
    max_sigma: Any = 50,
    sigma_ratio: float = 1.6,
    threshold: float | None = 0.5,
    overlap: float = 0.5,
    *,
    threshold_rel: float | None = None,
    exclude_border: Any = False,
) -> Any:
    """As `blob_log`, but by the differences of Gaussians whose sigmas grow by `sigma_ratio`."""
    if not sigma_ratio > 1:
        raise BadValueError(f"sigma_ratio is {sigma_ratio}, and must be above 1")
    image, is_round = as_float(image), np.isscalar(min_sigma) and np.isscalar(max_sigma)
    least, greatest = _ends(image, min_sigma, max_sigma)
    count = int(np.mean(np.log(greatest / least) / np.log(sigma_ratio) + 1))
    sigmas, thresholds = (
        np.outer(sigma_ratio ** np.arange(count + 1), least),
        (threshold, threshold_rel),
    )
    return _blobs(image, "dog", sigmas, is_round, thresholds, overlap, border=exclude_border)


@adapted
def blob_doh(
    image: Any,
    min_sigma: float = 1,
    max_sigma: float = 30,
    num_sigma: int = 10,
    threshold: float | None = 0.01,
    overlap: float = 0.5,
    log_scale: bool = False,
    *,
    threshold_rel: float | None = None,
) -> Any:
    """As `blob_log`, but bright and dark blobs in 2D, by the determinant of the Hessian."""
    sigmas = _steps(np.full(2, min_sigma), np.full(2, max_sigma), num_sigma, log_scale)
    image = as_float(with_axes(image, 2))
    return _blobs(image, "doh", sigmas, True, (threshold, threshold_rel), overlap)
