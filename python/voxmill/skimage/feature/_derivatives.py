"""Matrices of derivatives, and the edges, corners and features that are made of them."""

import warnings
from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, dtype_of, float_type, internal, on_device
from ..._errors import BadValueError
from ..._native import Array
from ..filters import gaussian, sobel
from ..filters._checks import listed, with_axes


def _squeezed(image: Any) -> Array:
    return as_float(ops.squeeze(on_device(image)))


def _planes(stack: Array) -> list[Array]:
    return [stack[at] for at in range(len(stack))]


def _eigenvalues(elements: Any) -> Any:
    if isinstance(elements, Array | np.ndarray):
        return ops.hessian_matrix_eigvals(as_float(elements, preserve_range=True))
    arrays = [it if isinstance(it, Array) else on_device(it) for it in elements]
    if {it.dtype.char for it in arrays} not in ({"f"}, {"d"}):
        arrays = [on_device(it, float_type(*arrays)) for it in arrays]
    return internal.listed_eigenvalues(arrays)


@adapted
def structure_tensor(
    image: Any, sigma: Any = 1, mode: str = "constant", cval: float = 0, order: str = "rc"
) -> Any:
    """The smoothed products of Sobel's derivatives, as a list of the matrix's upper triangle."""
    return _planes(ops.structure_tensor(_squeezed(image), listed(sigma), mode, cval, order))


@adapted
def structure_tensor_eigenvalues(A_elems: Any) -> Any:
    """The eigenvalues of a structure tensor of 1 to 3 axes, from the greatest down."""
    return _eigenvalues(A_elems)


@adapted
def hessian_matrix(
    image: Any,
    sigma: Any = 1,
    mode: str = "constant",
    cval: float = 0,
    order: str = "rc",
    use_gaussian_derivatives: bool | None = None,
) -> Any:
    """The smoothed second derivatives, as a list of the matrix's upper triangle."""
    if use_gaussian_derivatives is None:
        message = "use_gaussian_derivatives currently defaults to False, which may change: give it"
        warnings.warn(message, FutureWarning, stacklevel=3)
    options = listed(sigma), mode, cval, order, use_gaussian_derivatives
    return _planes(ops.hessian_matrix(as_float(image), *options))


@adapted
def hessian_matrix_eigvals(H_elems: Any) -> Any:
    """The eigenvalues of a Hessian of 1 to 3 axes, from the greatest down."""
    return _eigenvalues(H_elems)


@adapted
def hessian_matrix_det(image: Any, sigma: Any = 1, approximate: bool = True) -> Any:
    """The Hessian's determinant, which in 2D comes from box filters if `approximate`."""
    image = as_float(image)
    if approximate and image.ndim == 2:
        return internal.approximate_hessian_determinant(image, sigma)
    return internal.hessian_determinant(image, listed(sigma))


@adapted
def shape_index(image: Any, sigma: Any = 1, mode: str = "constant", cval: float = 0) -> Any:
    """The local shape of a 2D image, from -1 in a cup to 1 on a cap, and NaN where it is flat."""
    return internal.shape_index_of(as_float(image), listed(sigma), mode, cval)


@adapted
def corner_harris(
    image: Any, method: str = "k", k: float = 0.05, eps: float = 1e-06, sigma: Any = 1
) -> Any:
    """Harris's corner measure of a 2D image, or with the method `eps` Noble's."""
    return ops.corner_harris(_squeezed(image), method, k, eps, listed(sigma))


@adapted
def corner_shi_tomasi(image: Any, sigma: Any = 1) -> Any:
    """The lesser eigenvalue of a 2D image's structure tensor."""
    return ops.corner_shi_tomasi(_squeezed(image), listed(sigma))


@adapted
def corner_foerstner(image: Any, sigma: Any = 1) -> Any:
    """The size and the roundness of Förstner's error ellipse at each pixel of a 2D image."""
    return tuple(internal.foerstner_ellipse(_squeezed(image), listed(sigma)))


@adapted
def corner_kitchen_rosenfeld(image: Any, mode: str = "constant", cval: float = 0) -> Any:
    """Kitchen and Rosenfeld's corner measure of a 2D image."""
    return internal.kitchen_rosenfeld(as_float(image, preserve_range=True), mode, cval)


@adapted
def canny(
    image: Any,
    sigma: Any = 1.0,
    low_threshold: float | None = None,
    high_threshold: float | None = None,
    mask: Any = None,
    use_quantiles: bool = False,
    *,
    mode: str = "constant",
    cval: float = 0.0,
) -> Any:
    """The thin edges of a 2D image. Where two pixels tie across an edge, both are edges."""
    dtype = dtype_of(image)
    if dtype.kind in "iu" and dtype.itemsize == 8:
        raise BadValueError("64-bit integer images are not supported: convert them first")
    unit = np.iinfo(dtype).max if dtype.kind in "iu" and not use_quantiles else 1
    low = 0.1 if low_threshold is None else low_threshold / unit
    high = 0.2 if high_threshold is None else high_threshold / unit
    image, sigma = as_float(with_axes(image, 2)), listed(sigma)
    mask = None if mask is None else on_device(mask, bool)
    if mode != "constant" or cval == 0:
        return ops.canny(image, sigma, low, high, mask, use_quantiles, mode=mode)
    if high < low:
        raise BadValueError(f"high_threshold is {high}, and must be at least low_threshold")
    # The original continues the weights of its smoothing with the constant too.
    weights = on_device(np.ones(image.shape, bool) if mask is None else mask, image.dtype)
    sums, weights = (gaussian(it, sigma, mode=mode, cval=cval) for it in (image * weights, weights))
    smooth = sums / (weights + np.finfo(image.dtype).eps)
    return internal.edges_of_smoothed(smooth, low, high, mask, use_quantiles)


@adapted
def multiscale_basic_features(
    image: Any,
    intensity: bool = True,
    edges: bool = True,
    texture: bool = True,
    sigma_min: float = 0.5,
    sigma_max: float = 16,
    num_sigma: int | None = None,
    workers: int | None = None,
    *,
    channel_axis: int | None = None,
) -> Any:
    """The smoothed image, its gradient and its Hessian's eigenvalues at several scales.

    They lie along a new last axis, as float32. `workers` changes nothing.
    """
    if not (intensity or edges or texture):
        raise BadValueError("at least one of intensity, edges and texture must be True")
    image = as_float(image, dtype=np.float32)
    channels = [image] if channel_axis is None else _planes(ops.moveaxis(image, channel_axis, 0))
    octaves = np.log2([sigma_min, sigma_max])
    count = int(octaves[1] - octaves[0] + 1) if num_sigma is None else num_sigma
    features = []
    for channel in channels:
        for sigma in np.exp2(np.linspace(octaves[0], octaves[1], count)):
            smooth = gaussian(channel, sigma)
            if intensity:
                features.append(smooth[None])
            if edges:
                features.append(sobel(smooth)[None])
            if texture:
                features.append(ops.hessian_matrix_eigvals(ops.hessian_matrix(smooth, 0)))
    return ops.moveaxis(ops.concatenate(features), 0, -1).copy()
