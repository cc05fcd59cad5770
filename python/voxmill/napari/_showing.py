"""Putting results into the viewer, where each takes the place of the run before."""

from collections.abc import Callable
from typing import Any

import numpy as np
from napari.layers import Labels, Layer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QTabWidget

from ._images import LayerData
from ._results import CELLS, Results, Table
from ._table import TableView

_FOLLOWING = ("scale", "translate", "units", "metadata")
_CONTRAST_SLACK = 0.2
_SPOT_PIXELS = 9
_TABLE_HEIGHT = 200


class Display:
    """The layers and the tables of one panel."""

    def __init__(self, viewer: Any, title: str, complain: Callable[[Exception], None]) -> None:
        self._viewer, self._title, self._complain = viewer, title, complain
        self._shown: dict[tuple[str, int], tuple[Any, LayerData]] = {}
        self._tabs: QTabWidget | None = None
        self._dock: Any = None
        self.is_edited = False
        """Whether the user has painted on the labels."""
        self.tables: dict[str, TableView] = {}

    @property
    def layers(self) -> list[Any]:
        return [it[0] for it in self._shown.values() if it[0] in self._viewer.layers]

    def release(self) -> None:
        """Leaves the layers to the user, so that the next results come beside them."""
        self._shown, self.is_edited = {}, False

    def _note_edit(self, event: Any) -> None:
        self.is_edited |= event.source in self.layers

    def clear(self) -> None:
        self.show(Results("", "", [], []))

    def show(self, results: Results) -> None:
        wanted = {
            (suffix, number): layer
            for suffix, layers in (results.layers | _marks(results)).items()
            for number, layer in enumerate(layers)
        }
        before, self._shown = self._shown, {}
        for key, (layer, data) in list(before.items()):
            if layer not in self._viewer.layers or not _can_follow(data, wanted.get(key)):
                del before[key]
                if layer in self._viewer.layers:
                    self._viewer.layers.remove(layer)
        for key, data in wanted.items():
            if key in before:
                layer = _follow(*before[key], data)
            else:
                layer = self._viewer.add_layer(Layer.create(*data))
                if isinstance(layer, Labels):
                    layer.events.paint.connect(self._note_edit)
                    # Filled cells would hide their nuclei.
                    layer.contour = int(key[0] == CELLS)
            self._shown[key] = layer, data
        self._show_tables(results)

    def _show_tables(self, results: Results) -> None:
        if not results.tables and not self.tables:
            return
        if self._tabs is None or self._title not in self._viewer.window.dock_widgets:
            self._tabs, self.tables = QTabWidget(), {}
            self._dock = self._viewer.window.add_dock_widget(
                self._tabs, name=self._title, area="bottom"
            )
            # The panel needs the window's whole height.
            main = self._dock.parent()
            main.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
            main.resizeDocks([self._dock], [_TABLE_HEIGHT], Qt.Orientation.Vertical)
        for suffix in [it for it in self.tables if it not in results.tables]:
            view = self.tables.pop(suffix)
            view.unlink()
            self._tabs.removeTab(self._tabs.indexOf(view))
            view.deleteLater()
        for suffix, table in results.tables.items():
            if suffix not in self.tables:
                self.tables[suffix] = TableView(self._viewer, self._complain)
                self._tabs.addTab(self.tables[suffix], "")
            view, (linked, _) = self.tables[suffix], self._shown.get((suffix, 0), (None, None))
            labels = self._shown.get((table.labels or "", 0), (None, None))[0]
            if linked is None or "label" in table.rows:
                linked = labels if isinstance(labels, Labels) else None
            view.set_table(table, linked, results)
            self._tabs.setTabText(self._tabs.indexOf(view), f"{table.name} ({len(table.rows)})")
        self._dock.setVisible(bool(self.tables))


def _can_follow(old: LayerData, new: LayerData | None) -> bool:
    """Whether a layer can take the new data, and so keep the look that the user has given it."""

    def likeness(data: LayerData) -> object:
        pixels, options, kind = data
        return kind, options["name"], options["axis_labels"], options.get("rgb"), pixels.dtype

    def is_plain(data: LayerData) -> bool:
        is_array = data[2] in ("image", "labels") and not data[1]["multiscale"]
        return is_array and "affine" not in data[1]

    return new is not None and is_plain(old) and is_plain(new) and likeness(old) == likeness(new)


def _follow(layer: Any, old: LayerData, new: LayerData) -> Any:
    for name in _FOLLOWING:
        if old[1][name] != new[1][name]:
            setattr(layer, name, new[1][name])
    layer.data = new[0]
    if new[2] == "image":
        wanted, shown = new[1]["contrast_limits"], old[1]["contrast_limits"]
        # The user's own contrast stays, and a small change would only make the image flicker.
        is_users = not np.allclose(layer.contrast_limits, shown, 1e-6, 0)
        if is_users or np.allclose(wanted, shown, 0, _CONTRAST_SLACK * (shown[1] - shown[0])):
            new[1]["contrast_limits"] = shown
        else:
            layer.contrast_limits = wanted
    return layer


def _marks(results: Results) -> dict[str, list[LayerData]]:
    """Points for each table of positions, and tracks for one that follows objects."""
    marks: dict[str, list[LayerData]] = {}
    for suffix, table in results.tables.items():
        rows, places = table.rows, table.placement.positions(table.rows)
        if places is None or not len(rows):
            continue
        options = table.placement.geometry | {"name": f"{table.name} of {results.title}"}
        if "position_x" in rows:
            look = {"size": _SPOT_PIXELS, "face_color": "transparent", "border_color": "white"}
            look |= {"border_width": 0.12, "projection_mode": "all"}
            marks[suffix] = [(places, options | look | {"features": rows.copy()}, "points")]
        elif "parent_track" in rows and table.placement.axes.lstrip("-").startswith("T"):
            marks[suffix] = [_tracks(table, places, f"tracks of {results.title}")]
    return marks


def _tracks(table: Table, places: Any, name: str) -> LayerData:
    """napari's tracks start with time, so they go without any axes before that."""
    first, rows = table.placement.axes.index("T"), table.rows
    geometry = table.placement.geometry
    if first:
        geometry = {key: it[first:] for key, it in geometry.items() if isinstance(it, list)}
    daughters = rows[rows["parent_track"] > 0]
    pairs = zip(daughters["track"].tolist(), daughters["parent_track"].tolist(), strict=True)
    graph = {track: [parent] for track, parent in pairs}
    data = np.column_stack([rows["track"], places[:, first:]])
    return data, geometry | {"name": name, "graph": graph}, "tracks"
