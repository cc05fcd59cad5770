"""The Pipeline panel: `voxmill run` on a layer, with a result that follows every change."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from napari.viewer import Viewer
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QHBoxLayout, QPushButton

from .._errors import BadValueError, Error
from .._native import Pipeline, Task
from ._chooser import narrow_box
from ._inputs import Input, slider_places
from ._panel import Panel
from ._results import Results, run
from ._step_editor import StepEditor

_FILES = "Pipelines (*.txt);;All files (*)"
_TYPING_PAUSE_MS = 300
_LONGEST_FILE = 1 << 20


class PipelinePanel(Panel):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer, "Pipeline", with_labels=True)
        self.editor, self.channel = StepEditor(), narrow_box()
        self.follows, self.stops = QCheckBox("Preview"), QCheckBox("Up to the selected step")
        self.apply_button = QPushButton("Apply")
        self.open_button = QPushButton("Open\N{HORIZONTAL ELLIPSIS}")
        self.save_button = QPushButton("Save\N{HORIZONTAL ELLIPSIS}")
        self._path, self._newline, self._places = "steps.txt", "\n", list[int]()
        self._is_held = False
        """Whether work that the user asked for is running, which no preview may supersede."""
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._lay_out()
        self._pause.timeout.connect(self.preview)
        self.editor.changed.connect(self._on_text)
        self.editor.selected.connect(lambda: self.stops.isChecked() and self._pause.start(0))
        self.editor.failed.connect(self.work.complain)
        self.channel.activated.connect(self._on_channel)
        self.chooser.changed.connect(self._on_image)
        for switch in (self.follows, self.stops, self.chooser.in_view):
            switch.toggled.connect(lambda: self._pause.start(0))
        self.apply_button.clicked.connect(self.apply)
        self.open_button.clicked.connect(self._ask_to_open)
        self.save_button.clicked.connect(self._ask_to_save)
        self.work.busy.connect(lambda is_busy: self._hold(is_busy and self._is_held))
        self.viewer.dims.events.point.connect(self._on_sliders)
        self.viewer.scene.camera.events.center.connect(self._on_view)
        self.viewer.scene.camera.events.zoom.connect(self._on_view)
        self._on_image()

    def _lay_out(self) -> None:
        self.follows.setChecked(True)
        self.follows.setToolTip("Shows the result for this time point after every change.")
        self.apply_button.setToolTip("Runs the steps on every time point, and keeps the results.")
        self.chooser.form.addRow("Channel", self.channel)
        switches, buttons = QHBoxLayout(), QGridLayout()
        switches.addWidget(self.follows)
        switches.addWidget(self.stops, 1)
        own = [self.apply_button, self.folder_button, self.open_button, self.save_button]
        for place, button in enumerate(own):
            buttons.addWidget(button, *divmod(place, 2))
        self.column.addWidget(self.editor, 1)
        self.column.addLayout(switches)
        self.column.addLayout(buttons)
        self.column.addWidget(self.work)

    def batch_options(self) -> Mapping[str, Any]:
        return {"steps": Pipeline(self.editor.text).text}

    def run_on_folder(self, folder: str | Path, out: str | Path) -> None:
        super().run_on_folder(folder, out)
        self._hold(True)

    def preview(self) -> None:
        """Runs the steps on the time point in view."""
        if self._is_held or not self.isVisible():
            return
        steps, text = self.editor.steps, self.editor.text
        if (
            not self.follows.isChecked()
            or not self.chooser.subject
            or (steps is not None and not steps)
        ):
            self.work.cancel()
            self.work.say("")
            return self.display.clear()
        if steps and self.stops.isChecked() and self.editor.current >= 0:
            text = steps.up_to(self.editor.current)
        try:
            self._places = self._slider_places()
            self._run(text, self.chooser.take(one_frame=True), is_preview=True)
        except Error as error:
            self.work.complain(error)

    def apply(self) -> None:
        """Runs the steps on every time point, for layers that stay."""
        try:
            self._run(self.editor.text, self.chooser.take(one_frame=False), is_preview=False)
        except Error as error:
            return self.work.complain(error)
        self._hold(True)

    def open(self, path: str | Path) -> None:
        """Takes any text, so that a mistake in it can be mended here."""
        try:
            with Path(path).open("rb") as file:
                stored = file.read(_LONGEST_FILE + 1)
            if len(stored) > _LONGEST_FILE:
                raise BadValueError(f"{path} is too large to be a pipeline")
            is_wide = stored.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            text = stored.decode("utf-16" if is_wide else "utf-8-sig")
        except UnicodeError:
            return self.work.complain(BadValueError(f"{path} is not text in UTF-8 or UTF-16"))
        except (Error, OSError) as error:
            return self.work.complain(error)
        self._path, self._newline = str(path), "\r\n" if "\r\n" in text else "\n"
        self.editor.set_text(re.sub("\r\n?", "\n", text))
        self.editor.list.setCurrentRow(self.editor.list.count() - 1)

    def save(self, path: str | Path) -> None:
        try:
            Path(path).write_text(self.editor.text, encoding="utf-8", newline=self._newline)
        except OSError as error:
            return self.work.complain(error)
        self._path = str(path)
        self.work.say(f"Saved as {path}")

    def showEvent(self, event: Any) -> None:
        self._pause.start(0)

    def _run(self, text: str, input: Input, is_preview: bool) -> None:
        def finish(results: Results) -> None:
            if not is_preview:
                self.display.clear()
                self._places = []
            self.display.show(results)
            if not is_preview:
                self.display.release()
            self.tell(results)

        self.work.submit(
            lambda job: run(Task.steps(text, input.time, None), input, {}, is_preview), finish
        )

    def _hold(self, is_held: bool) -> None:
        self._is_held = is_held
        for widget in (
            self.editor,
            self.chooser,
            self.apply_button,
            self.folder_button,
            self.open_button,
        ):
            widget.setEnabled(not is_held)

    def _on_text(self) -> None:
        self._show_channel()
        self._pause.start(_TYPING_PAUSE_MS if self.editor.source.hasFocus() else 0)

    def _on_channel(self) -> None:
        had_step, row = bool(self.editor.steps and self.editor.steps.channel()), self.editor.current
        chosen = self.channel.currentData()
        self.editor.edit(
            lambda it: it.with_channel(chosen), max(row + (chosen is not None) - had_step, 0)
        )

    def _show_channel(self) -> None:
        written = (self.editor.steps.channel() if self.editor.steps else None) or ""
        places = [
            place
            for place in range(1, self.channel.count())
            if written.lower() in (str(place - 1), str(self.channel.itemData(place)).lower())
        ]
        self.channel.setCurrentIndex(places[0] if places else -1 if written else 0)

    def _on_image(self) -> None:
        choices, subject = self.chooser.channel_choices(), self.chooser.subject
        self.channel.clear()
        for label, value in [("each in turn", None), *choices]:
            self.channel.addItem(label, value)
        for widget in (self.channel, self.chooser.form.labelForField(self.channel)):
            widget.setVisible(len(choices) > 1)
        self._show_channel()
        limits = (
            [getattr(it, "contrast_limits", [0, 0])[1] for it in subject.layers] if subject else [0]
        )
        self.editor.set_image([f"channel{it}" for it in range(len(choices))], float(max(limits)))
        self._pause.start(0)

    def _slider_places(self) -> list[int]:
        subject = self.chooser.subject
        places = slider_places(self.viewer, subject.layer) if subject else []
        return [
            it for it, letter in zip(places, self.chooser.letters, strict=False) if letter in "T-"
        ]

    def _on_sliders(self) -> None:
        subject = self.chooser.subject
        is_present = subject and subject.layer in self.viewer.layers
        if is_present and self._places and self._slider_places() != self._places:
            self._pause.start(0)

    def _on_view(self) -> None:
        if self.chooser.in_view.isChecked():
            self._pause.start(_TYPING_PAUSE_MS)

    def _ask_to_open(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Open a pipeline", self._path, _FILES)
        if path:
            self.open(path)

    def _ask_to_save(self) -> None:
        path, _ = QFileDialog.getSaveFileName(self, "Save the pipeline", self._path, _FILES)
        if path:
            self.save(path)
