"""`__cuda_array_interface__`, through which CuPy and PyTorch take an Array on its GPU."""

import warnings
import weakref
from typing import Any

from ._methods import attribute
from ._native import Array, CudaCopy, cuda_ordinal

# A consumer keeps the Array object and never says when it is done, so a copy can be neither freed
# nor overwritten while that object lives. They are listed by its id.
_copies: dict[int, list[CudaCopy]] = {}
_MANY_COPIES = 8


def _current_copy(array: Array) -> CudaCopy:
    copies = _copies.setdefault(id(array), [])
    if not copies:
        weakref.finalize(array, _copies.pop, id(array), None).atexit = False
    # Consumers read the attribute more than once.
    elif (latest := copies[-1]).is_current():
        return latest
    copies.append(copy := CudaCopy(array))
    if len(copies) == _MANY_COPIES:
        warnings.warn(
            f"this Array has passed to CUDA with {_MANY_COPIES} different contents, and holds a "
            "copy of each until it is deleted: pass array[...] so that each goes with its tensor",
            RuntimeWarning,
            stacklevel=3,
        )
    return copy


@attribute
def __cuda_array_interface__(self: Array) -> dict[str, Any]:
    """Describes a copy of the elements in CUDA's memory. Only arrays on NVIDIA's GPUs have this."""
    if cuda_ordinal(self) is None:
        raise AttributeError(f"an Array on {self.device.name} has no __cuda_array_interface__")
    return {
        "version": 3,
        "shape": self.shape,
        "typestr": self.dtype.str,
        "strides": None,
        "data": (_current_copy(self).address, False),
        # The copy is complete, so no stream has to wait.
        "stream": None,
    }
