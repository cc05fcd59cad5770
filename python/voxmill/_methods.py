"""Array's methods that only pass a call on. Their types are declared in _native.pyi."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from . import _operations as ops
from ._errors import BadTypeError
from ._native import Array, Formula

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The operations whose parameters are those of NumPy's method.
_SAME = "all any argmax argmin cumsum max mean min nonzero prod ravel round squeeze std sum"
_SAME += " conjugate swapaxes take var"


def method(function: _Function) -> _Function:
    """Adds a function to Array."""
    function.__qualname__ = f"Array.{function.__name__}"
    setattr(Array, function.__name__, function)
    return function


def attribute(function: Callable[[Array], Any]) -> None:
    """Adds a property to Array."""
    setattr(Array, function.__name__, property(function))


@attribute
def T(self: Array) -> Array:
    """A view with the axes reversed."""
    return ops.transpose(self)


@attribute
def itemsize(self: Array) -> int:
    """Bytes an element."""
    return self.dtype.itemsize


@attribute
def nbytes(self: Array) -> int:
    """Bytes in all the elements."""
    return self.size * self.itemsize


@method
def reshape(self: Array, *shape: Any, order: str = "C") -> Array:
    """The elements in another shape, given as a tuple or as numbers. See `voxmill.reshape`."""
    return ops.reshape(self, shape[0] if len(shape) == 1 else shape, order)


@method
def transpose(self: Array, *axes: Any) -> Array:
    """A view with the axes in another order, by default reversed."""
    return ops.transpose(self, axes[0] if len(axes) == 1 else axes or None)


@method
def flatten(self: Array, order: str = "C") -> Array:
    """A copy with one axis."""
    return ops.ravel(self, order).copy()


@method
def clip(self: Array, min: Any = None, max: Any = None, out: Any = None) -> Array:
    """Each element brought into a range. See `voxmill.clip`."""
    return ops.clip(self, min, max, out)


@method
def sort(self: Array, axis: int = -1, kind: str | None = None) -> None:
    """Sort in place along an axis. Every `kind` gives the same. See `voxmill.sort`."""
    self[...] = ops.sort(self, axis)


@method
def tolist(self: Array) -> Any:
    """The elements as nested lists of Python numbers."""
    return self.numpy().tolist()


@method
def __iter__(self: Array) -> Iterator[Any]:
    """Views along the first axis; or NumPy numbers, if that is the only one."""
    return iter(self.numpy()) if self.ndim == 1 else map(self.__getitem__, range(len(self)))


@method
def __contains__(self: Array, value: Any) -> bool:
    return bool(ops.any(self == value))


@method
def __index__(self: Array) -> int:
    if self.ndim or self.dtype.kind not in "iu":
        raise BadTypeError("only an integer array with no axes can stand for an index")
    return int(self)


@method
def __round__(self: Array, digits: int | None = None) -> float:
    return round(self.item(), digits)


@method
def __copy__(self: Array) -> Array:
    return self.copy()


@method
def __deepcopy__(self: Array, _memo: object) -> Array:
    return self.copy()


@method
def __matmul__(self: Array, other: Any) -> Any:
    return ops.matmul(self, other)


@method
def __rmatmul__(self: Array, other: Any) -> Any:
    return ops.matmul(other, self)


for _name in _SAME.split():
    setattr(Array, _name, getattr(ops, _name))
setattr(Array, "conj", ops.conjugate)  # noqa: B010
for _name in ("clip", "conj", "conjugate", "round"):
    setattr(Formula, _name, getattr(Array, _name))
for _name in ("real", "imag"):
    setattr(Formula, _name, property(getattr(ops, _name)))
