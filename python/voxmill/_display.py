"""Arrays as text and, in notebooks, as pictures. Only what is shown leaves the device."""

import base64
import html
from typing import Any

import numpy as np

from . import _operations as ops
from ._methods import method
from ._native import Array, thumbnail

# A picture with fewer pixels along its longer side is enlarged.
_LEAST_SIDE = 128


def _values(array: Array, **style: Any) -> str:
    """NumPy's text, which for a large array has the corners only."""
    options = np.get_printoptions()
    if array.size <= options["threshold"]:
        return np.array2string(array.numpy(), **style)
    edge = options["edgeitems"]
    for axis, length in enumerate(array.shape):
        # One element more than is shown makes NumPy put its dots there.
        if length > 2 * edge + 1:
            ends = slice(edge + 1), slice(length - edge, None)
            array = ops.concatenate([array[(slice(None),) * axis + (end,)] for end in ends], axis)
    return np.array2string(array.numpy(), threshold=0, **style)


@method
def __repr__(self: Array) -> str:
    values = _values(self, separator=", ", prefix="Array(")
    facts = f"shape={self.shape}, dtype={self.dtype}, storage={self.storage!r}"
    gap = "\n      " if "\n" in values or len(values) > 20 else " "
    return f"Array({values},{gap}{facts}, device={self.device.name!r})"


@method
def __str__(self: Array) -> str:
    return _values(self) if self.ndim else str(self.numpy())


@method
def __format__(self: Array, specification: str) -> str:
    return format(self.numpy(), specification) if specification else str(self)


@method
def _repr_html_(self: Array) -> str | None:
    picture = thumbnail(self)
    if picture is None:
        return None
    png, width, height = picture
    zoom = max(_LEAST_SIDE // max(width, height), 1)
    return (
        f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}" width="{width * zoom}" '
        f'height="{height * zoom}" style="image-rendering: pixelated">'
        f"<pre>{html.escape(repr(self))}</pre>"
    )
