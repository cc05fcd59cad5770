"""A typical call of every operation in the registry, and how each peer makes it."""

from voxmill._native import operations

from . import arrays, filters, objects, transforms
from .call import Call


def table() -> list[Call]:
    """In the registry's order. An operation with no call is an error, so none is left out."""
    calls = [it for module in (arrays, filters, objects, transforms) for it in module.CALLS]
    order = {operation.name: index for index, operation in enumerate(operations())}
    if odd := sorted(order.keys() ^ {it.name for it in calls}):
        raise LookupError(f"benchmarks/calls and the registry differ in {', '.join(odd)}")
    return sorted(calls, key=lambda it: order[it.name])
