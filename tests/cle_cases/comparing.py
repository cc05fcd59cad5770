"""Whether two answers are the same."""

import numpy as np

# Of the largest value: each side may have the error of 1e-5 that voxmill allows itself.
TOLERANCE = 2e-5


def difference(ours, theirs):
    """The first way in which they differ, or None."""
    if "error" in (ours["kind"], theirs["kind"]):
        is_same = ours["kind"] == theirs["kind"] and ours["type"] == theirs["type"]
        summaries = (f"{it.get('type')} {it.get('text', '')[:60]}" for it in (ours, theirs))
        return None if is_same else "error: {} / {}".format(*summaries)
    for fact in ("kind", "type", "shape", "value"):
        if ours.get(fact) != theirs.get(fact):
            return f"{fact}: {ours.get(fact)} / {theirs.get(fact)}"
    if "items" in ours:
        own, other = (
            dict(zip(it.get("keys", range(len(it["items"]))), it["items"], strict=True))
            for it in (ours, theirs)
        )
        if own.keys() != other.keys():
            return f"entries: {own.keys() ^ other.keys()}"
        found = ((key, difference(own[key], other[key])) for key in own)
        return next((f"[{key}] {text}" for key, text in found if text), None)
    own, other = (np.array(it.get("values", []), float) for it in (ours, theirs))
    is_real = ours.get("type", ours["kind"]).startswith("float")
    limit = TOLERANCE * np.abs(other[np.isfinite(other)]).max(initial=1) if is_real else 0
    wrong = np.flatnonzero(~np.isclose(own, other, rtol=0, atol=limit, equal_nan=True))
    if wrong.size:
        first = wrong[:3]
        return f"{wrong.size} of {own.size} values, at {first}: {own[first]} / {other[first]}"
    return None
