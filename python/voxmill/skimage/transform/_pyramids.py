"""Image pyramids (Burt and Adelson, 1983)."""

from collections.abc import Iterator
from math import ceil, log
from typing import Any, NamedTuple

from ... import _operations
from ..._adapting import adapted, as_float
from ..._errors import BadValueError
from ..._native import Array
from ._resizing import axis_of_channels

ops: Any = _operations


class _Step(NamedTuple):
    """From one layer to the next. As in scikit-image, smoothing takes `mode` as SciPy does."""

    factor: float
    sigma: float | None
    order: int
    mode: str
    cval: float
    channel_axis: int | None

    def _axes(self, image: Array) -> list[int]:
        if self.factor <= 1:
            raise BadValueError(f"the scale factor is {self.factor}, and must be greater than 1")
        return [it for it in range(image.ndim) if it != axis_of_channels(image, self.channel_axis)]

    def smoothed(self, image: Array) -> Any:
        sigma = self.factor / 3 if self.sigma is None else self.sigma
        mode = {"edge": "nearest", "symmetric": "reflect"}.get(self.mode, self.mode)
        return ops.gaussian_filter(image, sigma, mode=mode, cval=self.cval, axes=self._axes(image))

    def resized(self, image: Array, enlarges: bool = False) -> Any:
        shape = list(image.shape)
        for axis in self._axes(image):
            shape[axis] = ceil(shape[axis] * self.factor if enlarges else shape[axis] / self.factor)
        return ops.resize(image, shape, self.order, self.mode, self.cval, anti_aliasing=False)

    def layers(self, image: Array, max_layer: int, is_laplacian: bool) -> Iterator[Array]:
        made = 0
        if is_laplacian and max_layer == -1:
            max_layer = ceil(log(max(image.shape[it] for it in self._axes(image)), self.factor))
        while True:
            smooth = self.smoothed(image)
            yield image - smooth if is_laplacian else image
            if made == max_layer:
                return
            shape, image, made = image.shape, self.resized(smooth), made + 1
            if image.shape == shape and (max_layer < 0 or not is_laplacian):
                return


@adapted
def pyramid_reduce(
    image: Any,
    downscale: float = 2,
    sigma: float | None = None,
    order: int = 1,
    mode: str = "reflect",
    cval: float = 0,
    preserve_range: bool = False,
    *,
    channel_axis: int | None = None,
) -> Any:
    """Smooths the image, and then shrinks it."""
    step = _Step(downscale, sigma, order, mode, cval, channel_axis)
    return step.resized(step.smoothed(as_float(image, preserve_range)))


@adapted
def pyramid_expand(
    image: Any,
    upscale: float = 2,
    sigma: float | None = None,
    order: int = 1,
    mode: str = "reflect",
    cval: float = 0,
    preserve_range: bool = False,
    *,
    channel_axis: int | None = None,
) -> Any:
    """Enlarges the image, and then smooths it."""
    step = _Step(upscale, sigma, order, mode, cval, channel_axis)
    return step.smoothed(step.resized(as_float(image, preserve_range), enlarges=True))


@adapted
def pyramid_gaussian(
    image: Any,
    max_layer: int = -1,
    downscale: float = 2,
    sigma: float | None = None,
    order: int = 1,
    mode: str = "reflect",
    cval: float = 0,
    preserve_range: bool = False,
    *,
    channel_axis: int | None = None,
) -> Any:
    """Yields the image, and then ever smaller and smoother copies of it."""
    step = _Step(downscale, sigma, order, mode, cval, channel_axis)
    return step.layers(as_float(image, preserve_range), max_layer, is_laplacian=False)


@adapted
def pyramid_laplacian(
    image: Any,
    max_layer: int = -1,
    downscale: float = 2,
    sigma: float | None = None,
    order: int = 1,
    mode: str = "reflect",
    cval: float = 0,
    preserve_range: bool = False,
    *,
    channel_axis: int | None = None,
) -> Any:
    """Yields what smoothing removes from each layer of the Gaussian pyramid."""
    step = _Step(downscale, sigma, order, mode, cval, channel_axis)
    return step.layers(as_float(image, preserve_range), max_layer, is_laplacian=True)
