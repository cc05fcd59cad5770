"""The steps of a pipeline as a list with controls, and as text. Each follows the other."""

import html
from collections.abc import Callable

from qtpy.QtCore import QSignalBlocker, Qt, Signal
from qtpy.QtGui import QFontDatabase, QTextCursor
from qtpy.QtWidgets import (
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from .._errors import Error
from ._parameters import Form
from ._registry import new_step, operations
from ._search import Search
from ._steps import Steps
from ._work import wrapped_label

# Their operand is a factor, whatever the image's intensities are.
_SCALING = ("multiply", "divide", "power", "floor_divide", "left_shift", "right_shift")


class StepEditor(QTabWidget):
    changed = Signal()
    """The text is different."""
    selected = Signal()
    failed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.steps: Steps | None = Steps("")
        """None while the text's grammar is wrong."""
        self.brightest, self.channels = 0.0, list[str]()
        self.form: Form | None = None
        self._form_for: object = None
        self.search, self.list, self.source = Search(), QListWidget(), QPlainTextEdit()
        self.up, self.down, self.remove = map(QPushButton, ["Up", "Down", "Remove"])
        self.name, self.saved, self.help = QLineEdit(), QCheckBox("Output"), wrapped_label()
        self._scroll = QScrollArea()
        self._lay_out()
        self.search.chosen.connect(self.add)
        self.search.explained.connect(self.help.setText)
        self.list.currentRowChanged.connect(self._on_selection)
        self.source.textChanged.connect(self._on_text)
        self.up.clicked.connect(lambda: self.move_step(-1))
        self.down.clicked.connect(lambda: self.move_step(1))
        self.remove.clicked.connect(lambda: self.edit(lambda it: it.removed(self.current)))
        self.name.editingFinished.connect(self._on_naming)
        self.saved.clicked.connect(self._on_naming)
        self._show_step()

    def _lay_out(self) -> None:
        self.list.setFixedHeight(5 * self.fontMetrics().height() + 24)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.source.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.source.setPlaceholderText("gaussian_filter sigma=2 | threshold | label")
        self.name.setPlaceholderText("a name for this result")
        self.name.setToolTip("Later steps can take a result by its name.")
        self.saved.setToolTip("Makes this result an output too, beside that of the last step.")
        self.help.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.help.setMinimumHeight(3 * self.fontMetrics().height() + 4)
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        page, buttons, listing, naming = QWidget(), QVBoxLayout(), QHBoxLayout(), QHBoxLayout()
        for button in (self.up, self.down, self.remove):
            buttons.addWidget(button)
        listing.addWidget(self.list, 1)
        listing.addLayout(buttons)
        naming.setSpacing(10)
        naming.addWidget(self.name, 1)
        naming.addWidget(self.saved)
        column = QVBoxLayout(page)
        column.setContentsMargins(4, 6, 4, 2)
        column.setSpacing(4)
        column.addWidget(self.search.field)
        chosen = QWidget()
        below = QVBoxLayout(chosen)
        below.setContentsMargins(0, 0, 0, 0)
        below.addLayout(listing)
        below.addWidget(self._scroll, 1)
        below.addLayout(naming)
        column.addWidget(chosen, 1)
        column.addWidget(self.search.matches, 1)
        self.search.is_listing.connect(chosen.setHidden)
        column.addWidget(self.help)
        self.addTab(page, "Steps")
        self.addTab(self.source, "Text")

    @property
    def text(self) -> str:
        # The plain text would have other spaces in place of those that do not break.
        return str(self.source.document().toRawText()).replace("\u2029", "\n")

    @property
    def current(self) -> int:
        return int(self.list.currentRow())

    def set_text(self, text: str) -> None:
        """It can be undone in the text's tab, as any edit can."""
        cursor = QTextCursor(self.source.document())
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(text)

    def edit(self, change: Callable[[Steps], Steps], select: int | None = None) -> None:
        try:
            edited = change(self.steps if self.steps is not None else Steps(self.text))
        except Error as error:
            self.failed.emit(error)
            return
        if edited.text != self.text:
            self.set_text(edited.text)
        if select is not None:
            self.list.setCurrentRow(select)

    def add(self, operation: str) -> None:
        place = self.current + 1
        self.edit(lambda it: it.inserted(place, new_step(operation)), place)

    def move_step(self, by: int) -> None:
        self.edit(lambda it: it.swapped(min(self.current, self.current + by)), self.current + by)

    def set_image(self, channels: list[str], brightest: float) -> None:
        """What the controls offer depends on the image's channels and intensities."""
        self.channels, self.brightest = channels, brightest
        self._show_step()

    def _on_naming(self) -> None:
        if self.steps is None or self.current < 0:
            return
        step, is_saved = self.steps.steps[self.current], self.saved.isChecked()
        names = self.name.text().strip()
        if is_saved and not names and not step.is_saved:
            names = f"step{self.current + 1}"
        if (names, is_saved) != (", ".join(step.names), step.is_saved):
            self.edit(lambda it: it.with_names(self.current, names, is_saved))

    def _on_value(self, parameter: str, value: str) -> None:
        self.edit(lambda it: it.with_value(self.current, parameter, value))

    def _on_text(self) -> None:
        try:
            self.steps = steps = Steps(self.text)
        except Error:
            self.steps = None
        else:
            row = self.current
            with QSignalBlocker(self.list):
                if self.list.count() != len(steps):
                    self.list.clear()
                    self.list.addItems([""] * len(steps))
                    self.list.setCurrentRow(row if 0 <= row < len(steps) else len(steps) - 1)
                for number in range(len(steps)):
                    self.list.item(number).setText(" ".join(steps.source(number).split()))
        self.widget(0).setEnabled(self.steps is not None)
        self._show_step()
        self.changed.emit()

    def _on_selection(self) -> None:
        self._show_step()
        self.selected.emit()

    def _show_step(self) -> None:
        steps, number = self.steps, self.current
        if steps is None:
            return
        step = steps.steps[number] if number >= 0 else None
        self.up.setEnabled(number > 0)
        self.down.setEnabled(0 <= number < len(steps) - 1)
        for widget in (self.remove, self.name, self.saved):
            widget.setEnabled(step is not None)
        self.name.setText(", ".join(step.names) if step else "")
        self.saved.setChecked(bool(step and step.is_saved))
        operation = operations().get(step.operation or "") if step else None
        results = [
            "input",
            *self.channels,
            *(name for it in steps.steps[:number] for name in it.names),
        ]
        form_for = (
            number,
            operation and operation.name,
            step and step.takes_previous,
            results,
            self.brightest,
        )
        if self.form is None or form_for != self._form_for:
            own = operation.parameters if operation else []
            own = [it for it in own if step and it.name != step.takes_previous]
            brightest = 0 if operation and operation.name in _SCALING else self.brightest
            self.form, self._form_for = Form(own, results, brightest), form_for
            self.form.edited.connect(self._on_value)
            self.form.explained.connect(self.help.setText)
            # The old form may be in the middle of its own signal.
            if old := self._scroll.takeWidget():
                old.blockSignals(True)
                old.setParent(self)
                old.deleteLater()
            self._scroll.setWidget(self.form)
            self.help.setText(
                f"<b>{operation.name}</b>: {html.escape(operation.summary)}" if operation else ""
            )
            self.help.setToolTip(
                f"<p>{html.escape(operation.description)}</p>".replace("\n\n", "</p><p>")
                if operation
                else ""
            )
        if step:
            self.form.show_values(steps.values(number))
