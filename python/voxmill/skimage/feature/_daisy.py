"""DAISY descriptors."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._adapting import adapted, as_float, internal, on_device, on_host
from ..._errors import BadValueError
from ..filters._checks import listed, with_axes

# What is added to each bin, so that a flat region has a norm.
_FLOOR = 1e-10


@adapted
def daisy(
    image: Any,
    step: int = 4,
    radius: int = 15,
    rings: int = 3,
    histograms: int = 8,
    orientations: int = 8,
    normalization: str = "l1",
    sigmas: Any = None,
    ring_radii: Any = None,
    visualize: bool = False,
) -> Any:
    """Histograms of the gradient's direction on rings around each point of a grid.

    With `visualize` a picture of them comes too, which is drawn more plainly than the original's.
    """
    image = as_float(with_axes(image, 2))
    if normalization not in ("l1", "l2", "daisy", "off"):
        raise BadValueError(f"normalization is {normalization!r}, and must be l1, l2, daisy or off")
    if ring_radii is not None:
        rings, radius = len(ring_radii), ring_radii[-1]
    if sigmas is not None:
        if ring_radii is not None and len(sigmas) != rings + 1:
            raise BadValueError("sigmas must have one more value than ring_radii")
        rings = len(sigmas) - 1
    even = [radius * (ring + 1) / rings for ring in range(rings)]
    sigmas = [it / 2 for it in even] if sigmas is None else listed(sigmas)[: max(rings, 1)]
    angles = [math.tau * at / histograms for at in range(histograms)]
    # The centre shares the first ring's smoothing.
    samples = [[0, 0, 0]] + [
        [ring, round(distance * math.sin(angle)), round(distance * math.cos(angle))]
        for ring, distance in enumerate(even if ring_radii is None else listed(ring_radii))
        for angle in angles
    ]
    found = internal.daisy_histograms(image, orientations, sigmas, samples, radius, step)
    if normalization != "off":
        length = orientations if normalization == "daisy" else found.shape[-1]
        vectors = found.reshape(found.size // length, length)
        found = internal.unit_vectors(vectors, _FLOOR, normalization != "l1").reshape(found.shape)
    if not visualize:
        return found
    bins = on_host(found).reshape(*found.shape[:2], len(samples), orientations)
    return found, on_device(_picture(on_host(image), bins, samples, sigmas, radius, step))


def _picture(
    image: NDArray[Any], bins: NDArray[Any], samples: Any, sigmas: Any, margin: int, step: int
) -> NDArray[Any]:
    """A red circle for each histogram, with a blue spoke for each of its bins."""
    picture = np.repeat(image[..., None], 3, -1)

    def draw(points: Any, colour: tuple[int, int, int]) -> None:
        y, x = np.rint(points.imag).astype(int), np.rint(points.real).astype(int)
        inside = (y >= 0) & (y < image.shape[0]) & (x >= 0) & (x < image.shape[1])
        picture[y[inside], x[inside]] = colour

    rows, columns = np.indices(bins.shape[:2])[..., None] * step + margin
    directions = -np.exp(1j * math.tau * np.arange(bins.shape[-1]) / bins.shape[-1])
    for at, (layer, y, x) in enumerate(samples):
        centres, sigma, own = columns + x + 1j * (rows + y), sigmas[layer], bins[:, :, at]
        draw(centres + sigma * np.exp(1j * np.linspace(0, math.tau, int(8 * sigma) + 8)), (1, 0, 0))
        spokes = sigma * directions * own / np.maximum(own.max(-1, keepdims=True), _FLOOR)
        draw(centres[..., None] + spokes[..., None] * np.linspace(0, 1, int(sigma) + 2), (0, 0, 1))
    return picture
