"""A table whose selected row and the viewer's selected object follow each other."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from napari.layers import Labels, Points
from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt
from qtpy.QtWidgets import (
    QAbstractItemView,
    QFileDialog,
    QHBoxLayout,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from ._inputs import slider_places
from ._results import Results, Table

RING = "selected object"
_CLICK_PIXELS = 4
_LEAST_RING = 15


class Rows(QAbstractTableModel):
    """Cells are made only as they are shown, so that a million rows cost nothing."""

    def __init__(self, rows: pd.DataFrame) -> None:
        super().__init__()
        self.rows, self.order = rows, np.arange(len(rows))
        self._columns = [rows[it].to_numpy() for it in rows]

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self._columns)

    def headerData(
        self, section: int, orientation: Any, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        is_heading = (
            role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        )
        return str(self.rows.columns[section]) if is_heading else None

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        value = self._columns[index.column()][self.order[index.row()]]
        is_short = isinstance(value, np.floating) and abs(value) < 1e5
        return (
            f"{value:.5g}"
            if is_short
            else f"{value:.0f}"
            if isinstance(value, np.floating)
            else str(value)
        )

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self.order = np.arange(len(self.rows))
        if 0 <= column < len(self._columns):
            ascends = order == Qt.SortOrder.AscendingOrder
            self.order = (
                self.rows.iloc[:, column]
                .sort_values(ascending=ascends, kind="stable")
                .index.to_numpy()
            )
        self.endResetModel()


class TableView(QWidget):
    def __init__(self, viewer: Any, complain: Callable[[Exception], None]) -> None:
        super().__init__()
        self._viewer, self._complain = viewer, complain
        self._layer: Any = None
        self._ring: Any = None
        self._is_following = False
        self.view, self.save_button = (
            QTableView(),
            QPushButton("Save as CSV\N{HORIZONTAL ELLIPSIS}"),
        )
        self.view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.view.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
        self.view.setSortingEnabled(True)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.view.horizontalHeader().setResizeContentsPrecision(20)
        self.save_button.clicked.connect(self._ask_to_save)
        buttons, layout = QVBoxLayout(), QHBoxLayout(self)
        buttons.addWidget(self.save_button)
        buttons.addStretch()
        layout.setContentsMargins(2, 2, 2, 2)
        layout.addWidget(self.view)
        layout.addLayout(buttons)

    def set_table(self, table: Table, layer: Any, results: Results) -> None:
        """`layer` has the labels or the points that the rows are about, or is None."""
        self.unlink()
        self.table, self._layer, self._results = table, layer, results
        self.model, self._places = Rows(table.rows), table.placement.positions(table.rows)
        self.view.setModel(self.model)
        header = self.view.horizontalHeader()
        self.model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self.view.resizeColumnsToContents()
        self.view.selectionModel().currentRowChanged.connect(self._on_row)
        if isinstance(layer, Labels) and "label" in table.rows:
            layer.events.selected_label.connect(self._on_label)
            self._viewer.mouse_drag_callbacks.append(self._on_mouse)
        elif isinstance(layer, Points):
            layer.selected_data.events.items_changed.connect(self._on_points)

    def unlink(self) -> None:
        if self._on_mouse in self._viewer.mouse_drag_callbacks:
            self._viewer.mouse_drag_callbacks.remove(self._on_mouse)
            self._layer.events.selected_label.disconnect(self._on_label)
        elif isinstance(self._layer, Points):
            self._layer.selected_data.events.items_changed.disconnect(self._on_points)
        if self._ring in self._viewer.layers:
            self._viewer.layers.remove(self._ring)
        self._layer = self._ring = None

    @property
    def selected(self) -> int | None:
        """The row's number in the table as it was made, whatever the sorting."""
        index = self.view.currentIndex()
        return int(self.model.order[index.row()]) if index.isValid() else None

    def select(self, row: int) -> None:
        """Shows a row without moving the view, since the user is looking at its object."""
        self._is_following = True
        try:
            self.view.selectRow(int(np.flatnonzero(self.model.order == row)[0]))
        finally:
            self._is_following = False

    def save(self, path: str | Path) -> None:
        try:
            Path(path).write_bytes(self.table.csv)
        except OSError as error:
            self._complain(error)

    def _ask_to_save(self) -> None:
        path, _ = QFileDialog.getSaveFileName(
            self, "Save the table", f"{self.table.name}.csv", "*.csv"
        )
        if path:
            self.save(path)

    def _on_mouse(self, viewer: Any, event: Any) -> Iterator[None]:
        """A click picks an object, and a drag is left to move the view."""
        start, position = np.array(event.pos), event.position
        ray = {"view_direction": event.view_direction, "dims_displayed": event.dims_displayed}
        yield
        while event.type == "mouse_move":
            if np.abs(np.array(event.pos) - start).max() > _CLICK_PIXELS:
                return
            yield
        layer = self._layer
        # While the user paints, the selected label is the brush's.
        if self._is_linked() and layer.visible and layer.mode == "pan_zoom":
            value = layer.get_value(position, world=True, **ray)
            label = value[1] if isinstance(value, tuple) else value
            if label:
                layer.selected_label = int(label)
                self._on_label()

    def _is_linked(self) -> bool:
        return self._layer is not None and self._layer in self._viewer.layers

    def _on_label(self) -> None:
        if self._is_following or not self._is_linked():
            return
        rows, placement = self.table.rows, self.table.placement
        matches = rows["label"].to_numpy() == self._layer.selected_label
        if "frame" in rows and "T" in placement.axes:
            frame = slider_places(self._viewer, self._layer)[placement.axes.index("T")]
            matches = matches & (rows["frame"].to_numpy() == frame + placement.first_frame)
        if matches.any() and not (self.selected is not None and matches[self.selected]):
            self.select(int(matches.argmax()))

    def _on_points(self) -> None:
        chosen = list(self._layer.selected_data)
        is_intact = len(self._layer.data) == len(self.table.rows)
        if not self._is_following and len(chosen) == 1 and is_intact:
            self.select(chosen[0])

    def _on_row(self) -> None:
        row, was_following = self.selected, self._is_following
        if row is None:
            return
        self._is_following = True
        try:
            self._mark(*self._object_of(row), moves=not was_following)
            if isinstance(self._layer, Labels) and "label" in self.table.rows:
                self._layer.selected_label = int(self.table.rows["label"].iloc[row])
            elif isinstance(self._layer, Points) and row < len(self._layer.data):
                self._layer.selected_data = {row}
        finally:
            self._is_following = was_following

    def _object_of(self, row: int) -> tuple[Table, pd.DataFrame]:
        """A track has no place of its own, and is shown where its object is first seen."""
        own = self.table.rows.iloc[[row]]
        if self._places is None and "track" in own:
            for table in self._results.tables.values():
                if {"track", "centroid_x"} <= set(table.rows):
                    return table, table.rows[table.rows["track"] == own["track"].iloc[0]].iloc[:1]
        return self.table, own

    def _mark(self, table: Table, row: pd.DataFrame, moves: bool) -> None:
        viewer, placement = self._viewer, table.placement
        place = placement.positions(row)
        if place is None or not np.isfinite(place).all() or not len(row):
            return
        spans = [
            (row[f"bbox_max_{it}"] - row[f"bbox_min_{it}"]).iloc[0] / placement.sizes.get("X", 1)
            for it in "yx"
            if f"bbox_max_{it}" in row
        ]
        size = max(1.5 * max(spans, default=0), _LEAST_RING)
        # The ring lies in the plane that the sliders stop at.
        place[:, :-2] = place[:, :-2].round()
        if self._ring not in viewer.layers:
            selection = list(viewer.layers.selection)
            look = {"face_color": "transparent", "border_color": "yellow", "border_width": 0.04}
            self._ring = viewer.add_points(
                place, name=RING, opacity=1, **look, **placement.geometry
            )
            self._ring.editable = False
            viewer.layers.selection = selection
        self._ring.data, self._ring.size = place, size
        if moves:
            world = np.array(self._ring.data_to_world(place[0]))
            if units := viewer.layers.units:
                pairs = zip(units[-len(world) :], self._ring.units, strict=True)
                world *= [(1.0 * own).m_as(shown) for shown, own in pairs]
            point = [*viewer.dims.point[: viewer.dims.ndim - len(world)], *world]
            for axis in viewer.dims.not_displayed:
                viewer.dims.set_point(axis, point[axis])
            viewer.scene.camera.center = [point[axis] for axis in viewer.dims.displayed]
