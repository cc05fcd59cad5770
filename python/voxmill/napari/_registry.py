"""The operations as the Pipeline panel offers them."""

from dataclasses import dataclass
from functools import cache

from .. import _native
from .._declarations import documentation, parameters

# Where a step cannot run without a value, it starts with one that shows its effect.
_STARTING = {"real": "2", "integer": "3", "operand": "1", "bool": "false"}
# Everyday words, and how the operations' names say them.
_SYNONYMS = {
    "blur": "gaussian filter",
    "smooth": "gaussian filter",
    "projection": "max",
    "measure": "regionprops",
    "split": "watershed",
    "erode": "erosion",
    "dilate": "dilation",
    "deconvolve": "richardson",
}
_MEASURED = "label,area,centroid"
_WINDOWS = {"size", "footprint", "structure"}


@dataclass(frozen=True)
class Parameter:
    name: str
    help: str
    allowed: str
    default: str | None
    """As a pipeline would write it, or None if it must be given."""
    form: str
    """bool, integer, real, operand, choice, choices, result, list, text or file."""
    words: list[str]
    least: float | None
    most: float | None
    is_least_refused: bool
    is_length: bool


@dataclass(frozen=True)
class Operation:
    name: str
    family: str
    summary: str
    description: str
    parameters: list[Parameter]


@cache
def operations() -> dict[str, Operation]:
    return {it.name: _operation(it) for it in _native.operations()}


def _operation(declared: _native.Operation) -> Operation:
    own = [
        Parameter(
            it.name, _plain(it.doc), it.allowed, it.default and _as_written(it.default), *control
        )
        for it, control in zip(parameters(declared), declared.controls, strict=True)
        if control[0] != "out"
    ]
    text = documentation(declared)
    paragraphs = [*map(_plain, text.description.split("\n\n")), _plain(text.returns)]
    return Operation(
        declared.name, declared.family_heading[0], paragraphs[0], "\n\n".join(paragraphs), own
    )


def _plain(text: str) -> str:
    return text.replace("\n", " ").replace("`", "")


def _as_written(default: str) -> str:
    if default in ("None", "True", "False"):
        return default.lower()
    return default.replace('"', "").replace("(", "[").replace(",)", "]").replace(")", "]")


def search(query: str) -> list[Operation]:
    """Those that have every word: by name first, then by summary, then anywhere in their help."""
    words = query.lower().replace("_", " ").split()
    typed = " ".join(words)
    others = [
        it.split() for word, it in _SYNONYMS.items() if len(typed) > 3 and word.startswith(typed)
    ]

    def rank(it: Operation) -> tuple[int, bool, int] | None:
        if any(all(word in it.name for word in other) for other in others):
            return 0, False, len(it.name)
        texts = [it.name, it.summary, it.family, it.description]
        for count in range(1, len(texts) + 1):
            if all(word in " ".join(texts[:count]).lower() for word in words):
                return count, not it.name.startswith(words[0]), len(it.name)
        return None

    if not words:
        return list(operations().values())
    ranked = [(place, it) for it in operations().values() if (place := rank(it))]
    return [it for _, it in sorted(ranked, key=lambda it: it[0])]


def new_step(name: str) -> str:
    """An operation as a step, with a value for each number or choice that it needs."""
    own, values = operations()[name].parameters, []
    images = [it for it in own if it.default is None and it.form in ("result", "operand")]
    needs_window = len(_WINDOWS & {it.name for it in own}) > 1
    for it in own:
        if it in images[:1] or not (it.default is None or (needs_window and it.name == "size")):
            continue
        if it.form == "choice":
            values.append(f"{it.name}={'float32' if 'float32' in it.words else it.words[0]}")
        elif it.form in _STARTING:
            values.append(f"{it.name}={'0' if 'axis' in it.name else _STARTING[it.form]}")
    values += [
        f"{it.name}={_MEASURED}" for it in own if it.form == "choices" and "area" in it.words
    ]
    return " ".join([name, *values])
