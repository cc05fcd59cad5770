"""One function for each operation in the registry, with its real signature and docstring."""

from typing import Any

from ._declarations import ALIASES, IMPORTS, header, parameters
from ._errors import BadTypeError
from ._native import Operation, operations


def _either(operation: str, name: str, value: Any, alias: Any) -> Any:
    if value is not None and alias is not None:
        raise BadTypeError(
            f"{operation}: give either {name} or {ALIASES[name]}, which mean the same"
        )
    return alias if value is None else value


def _source(operation: Operation) -> str:
    arguments = [
        f"_either({operation.name!r}, {name!r}, {name}, {ALIASES[name]})"
        if name in ALIASES
        else name
        for name, *_ in parameters(operation)
    ]
    return f"{header(operation)}    return _ALL[{operation.name!r}]({', '.join(arguments)})\n"


_ALL = {operation.name: operation for operation in operations()}
__all__ = sorted(_ALL)

_namespace: dict[str, Any] = {
    "__name__": "voxmill",
    "__package__": "voxmill",
    "_ALL": _ALL,
    "_either": _either,
}
exec(compile(IMPORTS + "".join(map(_source, _ALL.values())), "<voxmill>", "exec"), _namespace)
globals().update({name: _namespace[name] for name in __all__})
