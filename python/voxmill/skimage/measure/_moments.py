"""Moments of whole images and of lists of points."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._adapting import adapted, float_type, internal, on_device, on_host, plainly_signed
from ..._errors import BadValueError
from ..._native import Array, asarray
from ._spacing import checked_spacing


def _about(image: Array, center: Any, order: int, spacing: Any) -> NDArray[np.float64]:
    """About a point, or else the centre of mass."""
    sizes = checked_spacing(spacing, image.ndim).tolist()
    point = None if center is None else on_host(center, np.float64).tolist()
    return on_host(internal.moments_about(image, point, order, sizes))


@cache
def _left_at_zero(ndim: int, order: int) -> Any:
    orders = np.indices((order + 1,) * ndim).sum(axis=0)
    return (orders == 1) | (orders > order)


def _narrowed(values: NDArray[Any], like: Any) -> NDArray[Any]:
    is_narrow = like.dtype in (np.float16, np.float32)
    return values.astype(np.float32 if is_narrow else np.float64, copy=False)


@adapted
def moments(image: Any, order: int = 3, *, spacing: Any = None) -> Any:
    """The sums of the values times each power of their coordinates, up to `order`."""
    image = on_device(image)
    return _narrowed(_about(image, [0] * image.ndim, order, spacing), image)


@adapted
def moments_central(
    image: Any, center: Any = None, order: int = 3, *, spacing: Any = None, **kwargs: Any
) -> Any:
    """The moments about a point. About the centroid, those above `order` in all are left at 0."""
    image = on_device(image)
    found = _about(image, center, order, spacing)
    if center is None:
        found = np.where(_left_at_zero(image.ndim, order), 0, found)
    return _narrowed(found, image)


@adapted
def centroid(image: Any, *, spacing: Any = None) -> Any:
    """The centre of mass."""
    image = on_device(image)
    sums = _about(image, [0] * image.ndim, 1, spacing)
    return _narrowed(sums[tuple(np.eye(image.ndim, dtype=int))] / sums.flat[0], image)


@plainly_signed
def moments_coords(coords: Any, order: int = 3) -> Any:
    """The moments of points, given as rows or as a tuple with an array for each axis."""
    return moments_coords_central(coords, 0, order)


@adapted
def moments_coords_central(coords: Any, center: Any = None, order: int = 3) -> Any:
    """The moments of points about `center`, by default their mean."""
    if isinstance(coords, tuple):
        along = [on_device(it) for it in coords]
    else:
        points = on_device(coords)
        along = [points[:, axis] for axis in range(points.shape[1])]
    if center is not None:
        center = np.broadcast_to(on_host(center, np.float64), len(along)).tolist()
    sums = np.reshape(internal.point_moments(along, center, order), (order + 1,) * len(along))
    return sums.astype(float_type(*along))


@plainly_signed
def moments_normalized(mu: Any, order: int = 3, spacing: Any = None) -> Any:
    """Central moments made independent of scale. Those below the second order are NaN."""
    mu = on_host(mu)
    if min(mu.shape) <= order:
        raise BadValueError(f"mu has shape {mu.shape}, which is too small for order {order}")
    part = (slice(order + 1),) * mu.ndim
    unit = checked_spacing(spacing, mu.ndim).min()
    found = np.zeros(mu.shape)
    found[part] = on_host(
        internal.normalized_moments(asarray(mu[part], np.float64, device="cpu"), unit)
    )
    return _narrowed(found, mu)


@plainly_signed
def moments_hu(nu: Any) -> Any:
    """Hu's seven invariants, from the normalised moments of a 2D image."""
    nu = on_host(nu)
    if nu.ndim != 2:
        raise BadValueError(f"nu has {nu.ndim} axes, and Hu's moments exist only in 2D")
    return _narrowed(np.array(internal.hu_moments(nu[:4, :4].ravel().tolist())), nu)


@adapted
def inertia_tensor(image: Any, mu: Any = None, *, spacing: Any = None) -> Any:
    """The inertia tensor about the centroid, for a mass of 1."""
    mu = moments_central(image, order=2, spacing=spacing) if mu is None else on_host(mu)
    steps = np.eye(mu.ndim, dtype=int)
    covariance = mu[tuple(steps[:, :, None] + steps[:, None, :])] / mu.flat[0]
    tensor = -covariance
    np.fill_diagonal(tensor, (1 - steps) @ covariance.diagonal())
    return tensor


@adapted
def inertia_tensor_eigvals(
    image: Any,
    mu: Any = None,
    T: Any = None,
    *,
    spacing: Any = None,
) -> Any:
    """The inertia tensor's eigenvalues, from the greatest down and never negative."""
    tensor = inertia_tensor(image, mu, spacing=spacing) if T is None else on_host(T)
    return list(np.linalg.eigvalsh(tensor).clip(min=0)[::-1])
