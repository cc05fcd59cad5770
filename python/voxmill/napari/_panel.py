"""What both panels have: an image, work on another thread, results, and a run on a folder."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import (
    QDockWidget,
    QFileDialog,
    QFrame,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from .._batch import FileResult, batch
from .._errors import BatchError, Error
from ._chooser import Chooser
from ._results import Results
from ._showing import Display
from ._work import Job, Work

_MOST_LISTED = 5


class Panel(QScrollArea):
    """It scrolls, so that it never makes the window taller than a laptop's screen."""

    def __init__(self, viewer: Any, title: str, with_labels: bool) -> None:
        super().__init__()
        # napari hands plug-ins a proxy, through which no layer is identical to itself.
        self.viewer = getattr(viewer, "__wrapped__", viewer)
        self.chooser, self.work = Chooser(self.viewer, with_labels), Work()
        self.display = Display(self.viewer, f"{title} tables", self.work.complain)
        self.folder_button = QPushButton("Run on a folder\N{HORIZONTAL ELLIPSIS}")
        self.folder_button.setToolTip("Does the same for each image in a folder, and writes files.")
        self.folder_button.clicked.connect(self._ask_for_folders)
        body = QWidget()
        self.column = QVBoxLayout(body)
        self.column.setContentsMargins(6, 6, 6, 6)
        self.column.setSpacing(6)
        self.column.addWidget(self.chooser)
        self.setWidget(body)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(340)
        QTimer.singleShot(0, self._share_dock)

    def batch_options(self) -> Mapping[str, Any]:
        """The keywords of `batch` that do what the panel is set to."""
        raise NotImplementedError

    def tell(self, results: Results) -> None:
        notes = "".join(f"; {it}" for it in results.notes)
        self.work.say(
            re.sub(r"; choose[^;]* with --[\w-]+", "", f"{results.summary}{notes}"),
            results.warnings,
        )

    def run_on_folder(self, folder: str | Path, out: str | Path) -> None:
        work, options = self.work, self._folder_options()

        def run(job: Job) -> list[FileResult]:
            def count(done: int, count: int) -> None:
                job.files = done, count

            try:
                return batch(folder, out, progress=count, **options)
            except BatchError as error:
                return error.results

        def finish(results: list[FileResult]) -> None:
            errors = [str(it.error) for it in results if it.error]
            warnings = [f"{it.input.name}: {text}" for it in results for text in it.warnings]
            text = f"{len(results) - len(errors)} of {len(results)} images done, into {out}"
            work.say(text, _first(warnings), _first(errors))

        work.say("")
        work.submit(run, finish)

    def _share_dock(self) -> None:
        """The two panels become tabs, since each needs the window's height."""
        dock = self.parent()
        if not isinstance(dock, QDockWidget) or dock.isFloating():
            return
        for other in (it.parent() for it in dock.parent().findChildren(Panel)):
            if other is not dock and other.isVisible() and not other.isFloating():
                dock.parent().tabifyDockWidget(other, dock)
                dock.show()
                dock.raise_()

    def _folder_options(self) -> dict[str, Any]:
        return {**self.batch_options(), "axes": self.chooser.axes_for_files()}

    def _ask_for_folders(self) -> None:
        try:
            self._folder_options()
        except Error as error:
            return self.work.complain(error)
        folder = QFileDialog.getExistingDirectory(self, "The folder with the images")
        out = folder and QFileDialog.getExistingDirectory(self, "A folder for the results", folder)
        if out:
            self.run_on_folder(folder, out)


def _first(texts: list[str]) -> list[str]:
    more = len(texts) - _MOST_LISTED
    return texts[:_MOST_LISTED] + [f"and {more} more, which voxmill.json lists"] * (more > 0)
