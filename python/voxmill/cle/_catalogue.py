"""Finding operations by name and by clEsperanto's categories."""

import re
from collections.abc import Sequence
from importlib import resources

from ._declaring import OPERATIONS, Operation

_LISTING = resources.files(__package__).joinpath("categories.txt").read_text(encoding="utf-8")
_MEMBERS = {name: text.split() for name, text in re.findall(r"\[(.*)\]([^[]*)", _LISTING)}
_Categories = Sequence[str] | str | None


def assign_categories() -> None:
    for name, function in OPERATIONS.items():
        function.__dict__["categories"] = [it for it in _MEMBERS if name in _MEMBERS[it]] or None


def categories() -> list[str]:
    """The names of all categories."""
    return list(_MEMBERS)


def operations(
    must_have_categories: _Categories = None, must_not_have_categories: _Categories = None
) -> dict[str, Operation]:
    """The operations, by name, that are in all of some categories and in none of others."""
    wanted, unwanted = (
        {it} if isinstance(it, str) else set(it or ())
        for it in (must_have_categories, must_not_have_categories)
    )
    own = {
        name: set(function.__dict__["categories"] or ()) for name, function in OPERATIONS.items()
    }
    return {
        name: OPERATIONS[name]
        for name in sorted(own)
        if wanted <= own[name] and not unwanted & own[name]
    }


def operation(name: str) -> Operation:
    """The operation with this name."""
    return OPERATIONS[name]
