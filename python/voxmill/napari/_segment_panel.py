"""The Segment panel: `voxmill segment` on a layer."""

from collections.abc import Mapping
from typing import Any

from napari.viewer import Viewer
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from .._errors import BadValueError, Error
from .._native import Task
from ._chooser import form_layout, narrow_box
from ._panel import Panel
from ._parameters import Ticks
from ._results import CELLS, LABELS, Results, run

_NAMES = {LABELS: "nuclei", CELLS: "cells", ".csv": "nuclei", ".overlay.png": None}
_TO_DISTANCE = "a distance"
_LENGTH = "Give pixels along x, or a unit as in 8um."
# The command's option, its label, what it is by default, and its help.
_FIELDS = {
    "diameter": ("Diameter", "estimated", f"The width of a typical nucleus. {_LENGTH}"),
    "distance": ("Distance", "5um, or 10 for pixels", "How far a cell reaches beyond its nucleus."),
    "spot_threshold": ("Threshold", "5", "How many times the noise a spot must rise."),
    "spot_sigma": ("Sigma", "1.5", f"The standard deviation of a small spot's profile. {_LENGTH}"),
    "max_distance": ("Farthest step", "estimated", f"From one frame to the next. {_LENGTH}"),
    "max_gap": ("Longest gap", "2", "For how many frames in a row a nucleus may be missing."),
    "before": ("Steps before", "none", "Steps of a pipeline to run first, such as max axis=0."),
    "model": ("Model", "built in", "The path of a model from voxmill train."),
}


class SegmentPanel(Panel):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer, "Segment", with_labels=False)
        self.fields = {name: QLineEdit() for name in _FIELDS}
        self.nuclei, self.cells_on, self.stain = narrow_box(), narrow_box(), narrow_box()
        self.spots_in, self.divisions = Ticks(), QCheckBox("Find divisions")
        self.one_frame = QCheckBox("Only this time point")
        self.cells, self.spots, self.track = map(QCheckBox, ["Cells", "Spots", "Tracks"])
        self.more, self.button = QCheckBox("More options"), QPushButton("Segment")
        self.nuclei.setToolTip("By default, the channel that is named after a nuclear stain.")
        self.stain.addItems(["auto", "cytoplasm", "membrane"])
        self.divisions.setChecked(True)
        self._shown_for: object = None

        self.chooser.form.addRow("Nuclei", self.nuclei)
        self._add_fields(self.chooser.form, "diameter")
        self.column.addWidget(self.one_frame)
        self._cell_form = self._section(
            self.cells, {"Grow on": self.cells_on, "Stain": self.stain}, "distance"
        )
        self._section(self.spots, {"Channels": self.spots_in}, "spot_threshold", "spot_sigma")
        self._section(self.track, {}, "max_distance", "max_gap").addRow(self.divisions)
        self._section(self.more, {}, "before", "model")
        buttons = QHBoxLayout()
        buttons.addWidget(self.button, 1)
        buttons.addWidget(self.folder_button)
        self.column.addLayout(buttons)
        self.column.addWidget(self.work)
        self.column.addStretch()

        self.button.clicked.connect(self.segment)
        self.work.busy.connect(self.button.setDisabled)
        self.work.busy.connect(self.folder_button.setDisabled)
        self.chooser.changed.connect(self._list_channels)
        self.cells_on.currentIndexChanged.connect(self._show_what_applies)
        self.track.toggled.connect(self._show_what_applies)
        self._list_channels()

    def batch_options(self) -> Mapping[str, Any]:
        options: dict[str, Any] = {"channel": self.nuclei.currentData()}
        typed = ["diameter"] + ["before", "model"] * self.more.isChecked()
        if self.cells.isChecked() and self.cells_on.currentData() is None:
            distance = self.fields["distance"].text().strip()
            if not distance:
                raise BadValueError("Give the cells' distance, or a channel to grow them on.")
            # The command takes a whole number for a channel.
            options["cells"] = distance + "px" * distance.isdigit()
        elif self.cells.isChecked():
            options |= {
                "cells": self.cells_on.currentData(),
                "cell_stain": self.stain.currentText(),
            }
        if self.spots.isChecked():
            options["spots"] = self.spots_in.values()
            if not options["spots"]:
                raise BadValueError("Choose a channel for the spots.")
            typed += ["spot_threshold", "spot_sigma"]
        if self.track.isChecked() and self.track.isEnabled():
            options |= {"track": True, "no_divisions": not self.divisions.isChecked()}
            typed += ["max_distance", "max_gap"]
        return options | {name: self.fields[name].text().strip() or None for name in typed}

    def segment(self) -> None:
        try:
            one_frame = self.one_frame.isChecked() and self.one_frame.isEnabled()
            input = self.chooser.take(one_frame)
            words = _words({**self.batch_options(), "time": input.time})
        except Error as error:
            return self.work.complain(error)
        subject = self.chooser.subject
        identity = (subject and (subject.known or subject.layer), input.box)

        def finish(results: Results) -> None:
            # Another image's results stay, and so do labels that the user has corrected.
            if identity != self._shown_for or self.display.is_edited:
                self.display.release()
            self._shown_for = identity
            self.display.show(results)
            self.tell(results)

        self.work.say("")
        self.work.submit(lambda job: run(Task.segment(words), input, _NAMES), finish)

    def _add_fields(self, form: QFormLayout, *names: str) -> None:
        for name in names:
            label, usual, help = _FIELDS[name]
            self.fields[name].setPlaceholderText(usual)
            self.fields[name].setToolTip(help)
            form.addRow(label, self.fields[name])

    def _section(self, switch: QCheckBox, rows: Mapping[str, QWidget], *names: str) -> QFormLayout:
        body = QWidget()
        form = form_layout(body)
        form.setContentsMargins(20, 0, 0, 4)
        for label, widget in rows.items():
            form.addRow(label, widget)
        self._add_fields(form, *names)
        self.column.addWidget(switch)
        self.column.addWidget(body)
        body.hide()
        switch.toggled.connect(body.setVisible)
        return form

    def _list_channels(self) -> None:
        choices = self.chooser.channel_choices()
        _refill(self.nuclei, [("automatic", None), *choices])
        _refill(self.cells_on, [(_TO_DISTANCE, None), *choices])
        self.spots_in.set_choices(choices)
        self._show_what_applies()

    def _show_what_applies(self) -> None:
        is_distance, is_film = self.cells_on.currentData() is None, "T" in self.chooser.letters
        for field, is_shown in (
            (self.fields["distance"], is_distance),
            (self.stain, not is_distance),
        ):
            field.setVisible(is_shown)
            self._cell_form.labelForField(field).setVisible(is_shown)
        self.track.setEnabled(is_film)
        self.track.setToolTip("" if is_film else "Needs a time series: one of the axes must be T.")
        self.one_frame.setVisible(is_film)
        self.one_frame.setEnabled(not self.track.isChecked())


def _refill(box: QComboBox, choices: list[tuple[str, Any]]) -> None:
    chosen = box.currentData()
    box.clear()
    for label, value in choices:
        box.addItem(label, value)
    box.setCurrentIndex(max(0, box.findData(chosen)))


def _words(options: Mapping[str, Any]) -> list[str]:
    """Keywords of `batch` as the command's options."""
    words = []
    for name, given in options.items():
        option = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                words.append(option if value is True else f"{option}={value}")
    return words
