"""A control for each parameter of a step, as the registry declares it."""

import html
import math
import re
from collections.abc import Sequence
from typing import Any

from qtpy.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSlider,
    QWidget,
)

from ._chooser import form_layout, narrow_box
from ._registry import Parameter
from ._steps import quoted

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([^\W\d]*)", re.IGNORECASE)
_POSITIONS = 100


class Ticks(QPushButton):
    """A menu in which several entries can be ticked."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._menu = QMenu(self)
        self.setMenu(self._menu)
        self.setMinimumWidth(60)
        self._menu.triggered.connect(self._on_tick)

    def set_choices(self, choices: Sequence[tuple[str, Any]]) -> None:
        ticked = self.values()
        self._menu.clear()
        for label, value in choices:
            action = self._menu.addAction(label.replace("&", "&&"))
            action.setCheckable(True)
            action.setData(value)
        self.set_values([choices[0][1]] if len(choices) == 1 else ticked)

    def values(self) -> list[Any]:
        return [it.data() for it in self._menu.actions() if it.isChecked()]

    def set_values(self, values: Sequence[Any]) -> None:
        for action in self._menu.actions():
            action.setChecked(action.data() in values)
        labels = [it.text() for it in self._menu.actions() if it.isChecked()]
        self.setText(", ".join(labels) or "choose" if len(labels) < 3 else f"{len(labels)} chosen")

    def _on_tick(self) -> None:
        self.set_values(self.values())
        self.changed.emit()


class Control(QWidget):
    """Its value is text as a pipeline has it, which is empty for the default."""

    edited = Signal(str)

    def __init__(self, parameter: Parameter, *parts: QWidget) -> None:
        super().__init__()
        self.parameter = parameter
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for part in parts:
            row.addWidget(part)

    def show_value(self, text: str) -> None:
        raise NotImplementedError


class Typed(Control):
    def __init__(self, parameter: Parameter, *before: QWidget) -> None:
        self.field = QLineEdit()
        super().__init__(parameter, *before, self.field)
        self.field.setPlaceholderText(parameter.default or "needed")
        self.field.editingFinished.connect(self._on_typed)
        self._shown = ""

    def show_value(self, text: str) -> None:
        self._shown = text
        self.field.setText(text)
        self.field.setCursorPosition(0)

    def _on_typed(self) -> None:
        text = self.field.text().strip()
        if text == self._shown:
            return
        if text and self.parameter.form == "file" and text[0] not in "\"'":
            text = f'"{text}"'
        elif text and self.parameter.form == "text" and not text.startswith("["):
            text = quoted(text)
        self.edited.emit(text)


class Number(Typed):
    """The field takes anything, such as 2um or a list. The slider moves a single number."""

    def __init__(self, parameter: Parameter, brightest: float) -> None:
        self.slider = QSlider(Qt.Orientation.Horizontal)
        super().__init__(parameter, self.slider)
        self.field.setFixedWidth(72)
        self.slider.valueChanged.connect(self._on_slide)
        self.slider.sliderReleased.connect(lambda: self.show_value(self._shown))
        self._step, self._unit, self._range = 1.0, "", (0.0, 0.0)
        self._least_reach = brightest if parameter.form == "operand" else 0.0

    def show_value(self, text: str) -> None:
        super().show_value(text)
        usual = self.parameter.default if self.parameter.default != "none" else None
        found = _NUMBER.fullmatch(text or usual or "0")
        value = float(found[1]) if found else math.inf
        can_slide = value == 0 or 1e-15 < abs(value) < 1e15
        self.slider.setEnabled(can_slide)
        if not found or not can_slide:
            return
        with QSignalBlocker(self.slider):
            if not self.slider.isSliderDown() and (
                found[2] != self._unit or not self._holds(value)
            ):
                self._fit(value)
            self._unit = found[2]
            self.slider.setValue(
                round(min(max(value, self._range[0]), self._range[1]) / self._step)
            )

    def _holds(self, value: float) -> bool:
        """At an end that the registry does not set, the slider makes more room."""
        (low, high), it = self._range, self.parameter
        return (
            low < high
            and (low < value or low == value == (it.least or 0))
            and (value < high or value == it.most)
        )

    def _fit(self, value: float) -> None:
        it = self.parameter
        is_fine = it.form != "integer" and 0 < abs(value) < 1
        reach = _round_up(max(4 * abs(value), self._least_reach, 0 if is_fine else 10))
        if it.name.startswith(("axis", "axes", "connectivity")):
            reach = max(3, abs(value) + 1)
        low = it.least if it.least is not None else -reach if value < 0 else 0
        high = max(min(reach, math.inf if it.most is None else it.most), low)
        self._step = 10.0 ** math.floor(math.log10(max(high - low, 1e-300) / _POSITIONS))
        if it.form == "integer":
            self._step = max(self._step, 1.0)
        self._range = low, high
        first = math.ceil(low / self._step) + it.is_least_refused
        self.slider.setRange(first, round(high / self._step))

    def _on_slide(self, position: int) -> None:
        value = position * self._step
        self.edited.emit(
            f"{value:.0f}{self._unit}" if self._step >= 1 else f"{value:.10g}{self._unit}"
        )


def _round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return next(it * power for it in (1, 2, 5, 10) if it * power >= value)


class Switch(Control):
    def __init__(self, parameter: Parameter) -> None:
        self.box = QCheckBox()
        super().__init__(parameter, self.box)
        self.box.clicked.connect(self._on_click)

    def show_value(self, text: str) -> None:
        self.box.setChecked((text or self.parameter.default or "").lower() in ("true", "1"))

    def _on_click(self, is_checked: bool) -> None:
        text = str(is_checked).lower()
        self.edited.emit("" if text == self.parameter.default else text)


class Choice(Control):
    """One of the registry's words, or the name of an earlier result. Anything can be typed."""

    def __init__(self, parameter: Parameter, words: Sequence[str]) -> None:
        self.box = narrow_box()
        super().__init__(parameter, self.box)
        self.box.setEditable(parameter.form == "result" or " or " in parameter.allowed)
        self.box.addItems(
            ["none"] * (parameter.default == "none" and "none" not in words) + [*words]
        )
        self.box.textActivated.connect(self._on_choice)

    def show_value(self, text: str) -> None:
        text = text or self.parameter.default or ""
        place = self.box.findText(text, Qt.MatchFlag.MatchFixedString)
        if place < 0 and text:
            self.box.addItem(text)
            place = self.box.count() - 1
        self.box.setCurrentIndex(place)

    def _on_choice(self, text: str) -> None:
        self.edited.emit("" if text == self.parameter.default else text)


class Choices(Control):
    def __init__(self, parameter: Parameter) -> None:
        self.ticks, self._chosen = Ticks(), list[str]()
        super().__init__(parameter, self.ticks)
        self.ticks.set_choices([(it, it) for it in parameter.words])
        self.ticks.changed.connect(self._on_tick)

    def show_value(self, text: str) -> None:
        self._chosen = re.findall(r"\w+", (text or self.parameter.default or "").lower())
        self.ticks.set_values(self._chosen)

    def _on_tick(self) -> None:
        ticked = self.ticks.values()
        kept = [it for it in self._chosen if it in ticked]
        self.edited.emit(",".join(kept + [it for it in ticked if it not in kept]))


class Form(QWidget):
    edited = Signal(str, str)
    """A parameter's name, and its new value."""
    explained = Signal(str)
    """The help of the parameter that the pointer is on."""

    def __init__(
        self, parameters: Sequence[Parameter], results: Sequence[str], brightest: float
    ) -> None:
        """`results` are the names that a value can be. Sliders of intensities reach `brightest`."""
        super().__init__()
        self.controls = {it.name: _control_for(it, results, brightest) for it in parameters}
        form = form_layout(self)
        for name, control in self.controls.items():
            form.addRow(name, control)
            control.edited.connect(lambda text, name=name: self.edited.emit(name, text))
            for widget in (control, form.labelForField(control)):
                widget.setToolTip(_help_for(control.parameter))
                widget.installEventFilter(self)
            for part in control.findChildren(QSlider) + control.findChildren(QComboBox):
                part.installEventFilter(self)

    def show_values(self, values: dict[str, str]) -> None:
        for name, control in self.controls.items():
            control.show_value(values.get(name, ""))

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        kind = event and event.type()
        if kind == QEvent.Type.Enter and isinstance(watched, QWidget) and watched.toolTip():
            self.explained.emit(watched.toolTip())
        # The wheel scrolls the form, and must not change each value that it passes.
        if event and kind == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False


def _help_for(it: Parameter) -> str:
    unit = ", in pixels along x or with a unit as in 2um" * it.is_length
    return f"<b>{it.name}</b>: {html.escape(it.help)} It is {html.escape(it.allowed)}{unit}."


def _control_for(it: Parameter, results: Sequence[str], brightest: float) -> Control:
    match it.form:
        case "integer" | "real" | "operand":
            return Number(it, brightest)
        case "bool":
            return Switch(it)
        case "choice":
            return Choice(it, it.words)
        case "choices":
            return Choices(it)
        case "result":
            shapes = ["disk(2)", "ball(2)"] if it.name in ("footprint", "structure") else []
            return Choice(it, [*shapes, *results])
    return Typed(it)
