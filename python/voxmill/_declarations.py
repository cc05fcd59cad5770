"""An operation's declaration as Python source text."""

import textwrap
from typing import NamedTuple

from ._native import Operation

IMPORTS = """\
from collections.abc import Sequence
from os import PathLike
from typing import Any

from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._native import Array
"""

# SciPy's and NumPy's other names for the same parameters.
ALIASES = {"out": "output", "spacing": "sampling", "a_min": "min", "a_max": "max"}


class Parameter(NamedTuple):
    name: str
    annotation: str
    default: str | None
    keyword_only: bool
    allowed: str
    doc: str


class Documentation(NamedTuple):
    description: str
    returns: str
    example: str
    related: list[str]


def documentation(operation: Operation) -> Documentation:
    return Documentation(*operation.documentation)


def parameters(operation: Operation) -> list[Parameter]:
    return [Parameter(*fields) for fields in operation.parameters]


def header(operation: Operation) -> str:
    """The function's `def` line and docstring."""
    declared = parameters(operation)
    aliases = [
        parameter._replace(name=ALIASES[parameter.name], keyword_only=True)
        for parameter in declared
        if parameter.name in ALIASES
    ]
    formals: list[str] = []
    for name, annotation, default, keyword_only, *_ in declared + aliases:
        if keyword_only and "*" not in formals:
            formals.append("*")
        formals.append(f"{name}: {annotation}" + (f" = {default}" if default else ""))

    lines = [f"def {operation.name}(", *(f"    {formal}," for formal in formals)]
    lines.append(f") -> {operation.returns}:")
    lines.append(textwrap.indent(f'"""{_docstring(operation)}\n"""', "    "))
    return "\n".join(lines) + "\n"


def _docstring(operation: Operation) -> str:
    """In NumPy's layout."""
    description, returns, example, related = documentation(operation)
    text = "\n\n".join([*map(_paragraph, description.split("\n\n")), "Parameters\n----------"])
    for parameter in parameters(operation):
        alias = f" Also `{ALIASES[parameter.name]}`." if parameter.name in ALIASES else ""
        text += "\n" + _wrapped(f"{parameter.name} : {parameter.allowed}", hanging=8)
        text += "\n" + _wrapped(parameter.doc + alias, first=4, hanging=4)
    text += f"\n\nReturns\n-------\n{operation.returns}\n"
    text += _wrapped(returns, first=4, hanging=4)
    return f"{text}\n\nSee Also\n--------\n{', '.join(related)}\n\nExamples\n--------\n{example}"


def _paragraph(text: str) -> str:
    if not text.startswith("- "):
        return _wrapped(text)
    items = text.replace("\n  ", " ").split("\n")
    return "\n".join(_wrapped(item, hanging=2) for item in items)


def _wrapped(text: str, first: int = 0, hanging: int = 0) -> str:
    return textwrap.fill(text, 92, initial_indent=" " * first, subsequent_indent=" " * hanging)
