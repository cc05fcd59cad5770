"""Showing an image with matplotlib."""

from typing import Any

from .. import _imshow
from ._array import pushed


def imshow(
    image: Any,
    title: str | None = None,
    labels: bool = False,
    min_display_intensity: float | None = None,
    max_display_intensity: float | None = None,
    color_map: Any = None,
    plot: Any = None,
    colorbar: bool = False,
    colormap: Any = None,
    alpha: float | None = None,
    continue_drawing: bool = False,
) -> None:
    """Draw an image or labels on the axes `plot`, or in a figure that is then shown."""
    array = pushed(image)._voxmill_array
    array = array if array.ndim > 1 else array[None]
    if labels:
        axes = _imshow.imshow(labels=array, ax=plot)
    else:
        shown: dict[str, Any] = {"vmin": min_display_intensity, "vmax": max_display_intensity}
        axes = _imshow.imshow(array, ax=plot, cmap=colormap or color_map or "gray", **shown)
    axes.images[-1].set_alpha(alpha)
    if title is not None:
        axes.set_title(title)
    if colorbar:
        axes.figure.colorbar(axes.images[-1], ax=axes)
    if plot is None and not continue_drawing:
        from matplotlib import pyplot

        pyplot.show()
