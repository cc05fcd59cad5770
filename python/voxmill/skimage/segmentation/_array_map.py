"""The maps between old and new labels."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..._adapting import on_host
from ..._native import Array


class ArrayMap:
    """A table from `in_values` to `out_values`, which is indexed like an array of all ids.

    It holds only the ids that occur, and gives 0 for any other.
    """

    def __init__(self, in_values: Any, out_values: Any) -> None:
        self.in_values, self.out_values = on_host(in_values), on_host(out_values)

    def __len__(self) -> int:
        return int(self.in_values.max()) + 1

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.out_values.dtype

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        table = np.zeros(len(self), dtype or self.dtype)
        table[self.in_values] = self.out_values
        return table

    def __repr__(self) -> str:
        return f"ArrayMap({self.in_values!r}, {self.out_values!r})"

    def __call__(self, arr: Any) -> Any:
        return self[arr]

    def __getitem__(self, index: Any) -> Any:
        from ..util import map_array

        if isinstance(index, slice):
            index = np.arange(*index.indices(len(self)))
        elif not isinstance(index, Array):
            index = np.asarray(index)
        if index.dtype == bool:
            index = np.flatnonzero(index)
        found = map_array(index.reshape(index.shape or 1), self.in_values, self.out_values)
        return found if index.ndim else found[0]

    def __setitem__(self, index: Any, values: Any) -> None:
        table = np.asarray(self)
        table[index] = values
        self.in_values = np.flatnonzero(table)
        self.out_values = table[self.in_values]
