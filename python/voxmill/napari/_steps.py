"""Edits of a pipeline's text. Each changes only what it must, so comments and layout stay."""

import re
from dataclasses import dataclass

from .. import _native
from .._errors import BadValueError


@dataclass(frozen=True)
class Value:
    parameter: str | None
    name_start: int
    """The same as `start` for a value that is given by position."""
    start: int
    end: int


@dataclass(frozen=True)
class Step:
    """Its places count the text's characters."""

    start: int
    end: int
    operation: str | None
    takes_previous: str | None
    values: list[Value]
    values_end: int
    is_enclosed: bool
    names: list[str]
    is_saved: bool


class Steps:
    """A text whose grammar is right, with only `\\n` between its lines. Edits give another."""

    def __init__(self, text: str) -> None:
        self.text = text
        lines = [0, *(it.end() for it in re.finditer("\n\ufeff*", text))]

        def offset(place: tuple[int, int]) -> int:
            return lines[place[0] - 1] + place[1] - 1

        self.steps: list[Step] = []
        layout = _native.pipeline_layout(text)
        for span, operation, previous, given, end, enclosed, names, saved in layout:
            values = [Value(name, *map(offset, places)) for name, *places in given]
            start, stop = map(offset, span)
            self.steps.append(
                Step(start, stop, operation, previous, values, offset(end), enclosed, names, saved)
            )

    def __len__(self) -> int:
        return len(self.steps)

    def source(self, number: int) -> str:
        return self.text[self.steps[number].start : self.steps[number].end]

    def up_to(self, number: int) -> str:
        return self.text[: self.steps[number].end]

    def values(self, number: int) -> dict[str, str]:
        given = self.steps[number].values
        return {it.parameter: self.text[it.start : it.end] for it in given if it.parameter}

    def with_value(self, number: int, parameter: str, value: str) -> "Steps":
        """An empty value leaves the parameter at its default."""
        step, value = self.steps[number], value.strip()
        old = next((it for it in step.values if it.parameter == parameter), None)
        if not value:
            return self._without(number, old) if old else self
        # Within brackets a bare list would be several values, and elsewhere 1,5 is refused.
        if re.fullmatch(r"[^\[(\"']*,[^\[(\"']*", value) and (step.is_enclosed or " " in value):
            value = f"[{value}]"
        if old:
            edited = self._replaced(old.start, old.end, value)
        else:
            gap = (", " if step.values else "") if step.is_enclosed else " "
            edited = self._replaced(step.values_end, step.values_end, f"{gap}{parameter}={value}")
        if len(edited) != len(self) or edited.values(number).get(parameter) != value:
            raise BadValueError(f"{parameter} is {value!r}, which is not one value")
        return edited

    def _without(self, number: int, old: Value) -> "Steps":
        step = self.steps[number]
        place = step.values.index(old)
        # Later values by position would move up to its parameter, so they get their names.
        for later in step.values[place + 1 :] if old.name_start == old.start else []:
            if later.parameter and later.name_start == later.start:
                named = self._replaced(later.start, later.start, f"{later.parameter}=")
                return named._without(number, old)
        start, end = old.name_start, old.end
        before = self.text[:start].rstrip(", \t")
        if before.endswith(("(", "\n")):
            end = len(self.text) - len(self.text[end:].lstrip(", \t"))
        else:
            start = len(before)
        return self._replaced(start, end, "")

    def with_names(self, number: int, names: str, is_saved: bool) -> "Steps":
        step, names = self.steps[number], names.strip()
        end = step.values_end
        if step.is_enclosed:
            end = re.compile(r"(#.*|[^)])*\)").match(self.text, end).end()  # type: ignore[union-attr]
        naming = f"{'save' if is_saved else 'as'} {names}" if names else ""
        if end == step.start and not naming:
            return self.removed(number)
        edited = self._replaced(
            end, step.end, f" {naming}" if naming and end > step.start else naming
        )
        if len(edited) != len(self):
            raise BadValueError(f"the name is {names!r}, and must be one word")
        return edited

    def inserted(self, place: int, source: str) -> "Steps":
        """The new step gets a line of its own, unless it comes between two that share one."""
        if not self.steps:
            gap = "\n" if self.text and not self.text.endswith("\n") else ""
            return Steps(f"{self.text}{gap}{source}\n")
        if place == 0:
            start = self.steps[0].start
            return self._replaced(start, start, f"{source}\n{self._indent(start)}")
        before = self.steps[place - 1]
        end = self._line_end(before.end)
        if place < len(self) and self.steps[place].start < end:
            return self._replaced(before.end, before.end, f" | {source}")
        return self._replaced(end, end, f"\n{self._indent(before.start)}{source}")

    def replaced(self, number: int, source: str) -> "Steps":
        return self._replaced(self.steps[number].start, self.steps[number].end, source)

    def removed(self, number: int) -> "Steps":
        """A comment on its line stays."""
        step = self.steps[number]
        first, last = self._line_start(step.start), self._line_end(step.end)
        before, after = self.text[first : step.start], self.text[step.end : last]
        if after.lstrip().startswith("|") or not before.strip():
            after = after.lstrip(" \t|")
        else:
            before = before.rstrip(" \t|")
        line = before + after
        return self._replaced(first, last + (not line.strip()), line if line.strip() else "")

    def swapped(self, number: int) -> "Steps":
        """With the next step. Steps with lines of their own take their comments along."""
        spans = [(it.start, it.end) for it in self.steps[number : number + 2]]
        lines = [(self._line_start(start), self._line_end(end)) for start, end in spans]
        if all(
            sum(start <= it.start <= end for it in self.steps) == 1 for start, end in lines
        ) and all(not any(it.start < start <= it.end for it in self.steps) for start, _ in lines):
            spans = lines
        (a, b), (c, d) = spans
        return self._replaced(a, d, self.text[c:d] + self.text[b:c] + self.text[a:b])

    def channel(self) -> str | None:
        """The number or the name of the channel that the first step chooses, if it does."""
        step = self.steps[0] if self.steps else None
        if not step or step.operation:
            return None
        source = self.source(0).lower()
        if found := re.match(r"channel(\d+)\b", source):
            return found[1]
        if re.match(r"channel\b", source) and len(step.values) == 1:
            return self.text[step.values[0].start : step.values[0].end].strip("\"'")
        return None

    def with_channel(self, channel: int | str | None) -> "Steps":
        source = (
            f"channel{channel}" if isinstance(channel, int) else f"channel {quoted(channel or '')}"
        )
        if self.channel() is None:
            return self if channel is None else self.inserted(0, source)
        step = self.steps[0]
        if channel is None and not step.names:
            return self.removed(0)
        edited = self.replaced(0, "input" if channel is None else source)
        return edited.with_names(0, ", ".join(step.names), step.is_saved)

    def _replaced(self, start: int, end: int, text: str) -> "Steps":
        return Steps(self.text[:start] + text + self.text[end:])

    def _line_start(self, place: int) -> int:
        return self.text.rfind("\n", 0, place) + 1

    def _line_end(self, place: int) -> int:
        return (self.text + "\n").index("\n", place)

    def _indent(self, place: int) -> str:
        line = self.text[self._line_start(place) : place]
        return line[: len(line) - len(line.lstrip(" \t"))]


def quoted(text: str) -> str:
    """Text as one value. A plain word, and what has its quotes already, stay as they are."""
    is_word = re.fullmatch(r"[A-Za-z_]\w*", text) and text.lower() not in ("as", "save")
    if is_word or re.fullmatch(r"\"[^\"]*\"|'[^']*'", text):
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'
