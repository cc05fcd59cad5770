"""pyclesperanto's interface on voxmill: `import voxmill.cle as cle`.

The manual's page on migrating lists where the results differ, and why.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._native import VERSION as __version__  # noqa: F401

# These register the operations, and `_variants` builds on the others.
from . import _arranging, _filters, _labels, _neighbours, _resampling, fft, transform  # noqa: F401

# isort: split
from . import _catalogue, _creation, _devices, _variants  # noqa: F401
from ._array import Array
from ._declaring import OPERATIONS as _OPERATIONS
from ._devices import Device
from ._expressions import evaluate
from ._kernels import execute, native_execute
from ._matrix import AffineTransform
from ._showing import imshow

Image = np.ndarray | Array

_OPERATIONS.update(
    (function.__name__, function)  # type: ignore[misc]
    for function in [
        *_creation.FUNCTIONS,
        *_devices.FUNCTIONS,
        *(_catalogue.categories, _catalogue.operation, _catalogue.operations),
        *(_labels.artificial_tissue, evaluate, execute, imshow, native_execute),
    ]
)
_catalogue.assign_categories()
globals().update(_OPERATIONS)

__all__ = ["AffineTransform", "Array", "Device", "Image", "fft", "transform"]
__all__ += sorted(_OPERATIONS)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
