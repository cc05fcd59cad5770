"""Matching templates and descriptors."""

from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, as_float, dtype_of, handed_over, internal, on_device, on_host
from ..._errors import BadValueError
from ..._native import Array
from ..filters._checks import with_axes

_DEVICE_PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
# The power of the differences that each metric sums.
_POWERS = {
    "hamming": 0.0,
    "cityblock": 1.0,
    "euclidean": 2.0,
    "sqeuclidean": 2.0,
    "cosine": 2.0,
    "correlation": 2.0,
    "chebyshev": np.inf,
}


@adapted
def match_template(
    image: Any,
    template: Any,
    pad_input: bool = False,
    mode: Any = "constant",
    constant_values: Any = 0,
) -> Any:
    """The correlation coefficient of a template with the image at each place, from -1 to 1."""
    image, template = as_float(with_axes(image, 2, 3), preserve_range=True), on_host(template)
    template = template.reshape(template.shape + (1,) * (image.ndim - template.ndim))
    if template.ndim > image.ndim or np.greater(template.shape, image.shape).any():
        raise BadValueError(f"template has shape {template.shape}, and must fit in {image.shape}")
    widths = [(length // 2, (length - 1) // 2) for length in template.shape]
    if pad_input and mode in _DEVICE_PAD_MODES:
        image = ops.pad(image, widths, mode, constant_values=constant_values)
    elif pad_input:
        padded = np.pad(image.numpy(), [(length, length) for length in template.shape], mode)
        kept = (slice(n - n // 2, (n - 1) // 2 - n) for n in template.shape)
        image = on_device(padded[tuple(kept)])
    return internal.correlation_coefficients(image, template, float(np.finfo(image.dtype).eps))


def _vectors(descriptors: Any, metric: str) -> Array:
    is_exact = dtype_of(descriptors) == np.bool_ and metric == "hamming"
    vectors = on_device(on_device(descriptors), np.float32 if is_exact else float)
    if metric == "correlation":
        vectors = vectors - vectors.mean(axis=1, keepdims=True)
    is_angle = metric in ("cosine", "correlation")
    return internal.unit_vectors(vectors, 0.0, True) if is_angle else vectors


@adapted
def match_descriptors(
    descriptors1: Any,
    descriptors2: Any,
    metric: Any = None,
    p: float = 2,
    max_distance: float = np.inf,
    cross_check: bool = True,
    max_ratio: float = 1.0,
) -> Any:
    """Pairs each row of the first set with the nearest of the second.

    The metrics are euclidean, sqeuclidean, cityblock, chebyshev, minkowski, hamming, cosine and
    correlation. A function as the metric is run by scikit-image itself.
    """
    sets = descriptors1, descriptors2
    if callable(metric):
        options = metric, p, max_distance, cross_check, max_ratio
        return handed_over("skimage.feature", "match_descriptors", *sets, *options)
    shapes = [np.shape(it) for it in sets]
    if len(shapes[0]) != 2 or shapes[0][1:] != shapes[1][1:]:
        raise BadValueError(f"the descriptors have shapes {shapes}, and must be rows of one length")
    are_bits = [dtype_of(it) == np.bool_ for it in sets]
    metric = metric or ("hamming" if are_bits[0] else "euclidean")
    power = p if metric == "minkowski" and p > 0 else _POWERS.get(metric)
    if power is None:
        known = ", ".join(_POWERS)
        raise BadValueError(f"metric is {metric!r}, and must be minkowski with p > 0, or {known}")
    first, second = (_vectors(it, metric) for it in sets)
    # Bits that differ are squares that sum, which a matrix product does fastest.
    sums = internal.all_summed_differences(
        first, second, 2 if all(are_bits) and not power else power
    )

    def distances(columns: Array) -> Any:
        found = on_host(
            internal.summed_differences(first, ops.take(second, columns, 0), power), float
        )
        if metric in ("euclidean", "minkowski"):
            return found ** (1 / power) if power < np.inf else found
        return found / {"hamming": shapes[0][1], "cosine": 2, "correlation": 2}.get(metric, 1)

    nearest = ops.argmin(sums, axis=1)
    pairs = np.column_stack([np.arange(len(first)), on_host(nearest)])
    stays = np.ones(len(pairs), bool)
    if cross_check:
        stays &= on_host(ops.argmin(sums, axis=0))[pairs[:, 1]] == pairs[:, 0]
    if max_distance < np.inf:
        stays &= distances(nearest) < max_distance
    if max_ratio < 1 and len(second) > 1:
        runner_up = distances(ops.argmin(internal.without_columns(sums, nearest), axis=1))
        stays &= (
            distances(nearest) / np.where(runner_up, runner_up, np.finfo(float).eps) < max_ratio
        )
    return on_device(pairs[stays])
