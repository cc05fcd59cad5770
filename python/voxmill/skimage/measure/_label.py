"""Connected regions."""

from typing import Any

import numpy as np

from ... import _operations as ops
from ..._adapting import adapted, on_device
from ..._errors import BadValueError


@adapted
def label(
    label_image: Any,
    background: Any = None,
    return_num: bool = False,
    connectivity: int | None = None,
) -> Any:
    """Numbers the connected regions of equal value, in an image of 1 to 3 axes."""
    image = on_device(label_image)
    if not 1 <= image.ndim <= 3:
        raise NotImplementedError(f"label takes images of 1 to 3 axes, not {image.ndim}")
    connectivity = image.ndim if connectivity is None else connectivity
    if not 1 <= connectivity <= image.ndim:
        raise BadValueError(f"connectivity is {connectivity}, and must be from 1 to {image.ndim}")
    dtype = np.int32 if image.dtype == np.bool_ else np.int64
    if image.dtype.kind == "f":
        image = image.astype(np.int64)
    labels = ops.label(image, background=int(background or 0), connectivity=connectivity)
    result = labels.astype(dtype)
    return (result, int(labels.max()) if labels.size else 0) if return_num else result
