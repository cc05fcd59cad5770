"""A field that finds operations as the user types."""

import html

from qtpy.QtCore import QEvent, QObject, Qt, Signal
from qtpy.QtGui import QKeyEvent
from qtpy.QtWidgets import (
    QApplication,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
)

from ._registry import Operation, search


class Search(QObject):
    """Its owner lays out the field and the matches."""

    is_listing = Signal(bool)
    chosen = Signal(str)
    explained = Signal(str)
    """The summary of the operation that Enter would add."""

    def __init__(self) -> None:
        super().__init__()
        self.field, self.matches, self._found = QLineEdit(), QListWidget(), list[Operation]()
        self.field.setPlaceholderText(
            "Add a step: search for blur, threshold\N{HORIZONTAL ELLIPSIS}"
        )
        self.field.setToolTip("Enter adds the marked step. The down arrow lists them all.")
        self.field.installEventFilter(self)
        self.matches.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.matches.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.matches.hide()
        self.field.textChanged.connect(lambda text: self._list(bool(text)))
        self.field.returnPressed.connect(self._choose)
        self.matches.itemClicked.connect(self._choose)
        self.matches.currentRowChanged.connect(self._explain)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        elif event.key() not in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            return False
        elif self.matches.isHidden():
            self._list(True)
        else:
            QApplication.sendEvent(self.matches, event)
        return True

    def _list(self, is_wanted: bool) -> None:
        self.matches.clear()
        self._found = search(self.field.text()) if is_wanted else []
        for it in self._found:
            item = QListWidgetItem(f"{it.name}  \N{MIDDLE DOT}  {it.summary}", self.matches)
            item.setToolTip(f"<p>{html.escape(it.summary)}</p>")
        self.is_listing.emit(bool(self._found))
        self.matches.setVisible(bool(self._found))
        self.matches.setCurrentRow(0)
        if is_wanted and not self._found:
            self.explained.emit("No operation has these words.")

    def _explain(self, row: int) -> None:
        if 0 <= row < len(self._found):
            it = self._found[row]
            self.explained.emit(f"<b>{it.name}</b>: {html.escape(it.summary)}")

    def _choose(self) -> None:
        if self._found:
            name = self._found[self.matches.currentRow()].name
            self._close()
            self.chosen.emit(name)

    def _close(self) -> None:
        self.field.clear()
        self._list(False)
