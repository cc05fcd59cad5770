"""Work on another thread, with its progress, a button that cancels it, and its messages."""

import html
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from qtpy.QtCore import QCoreApplication, QObject, Qt, QTimer, Signal
from qtpy.QtWidgets import QGridLayout, QLabel, QProgressBar, QPushButton, QSizePolicy, QWidget

from .._errors import Error
from .._native import Monitor

PATIENCE = 0.25
"""For so many seconds a job shows no progress, and one that is superseded may still finish."""
_COLOURS = {"warning": "#d9921a", "error": "#f0564e"}


@dataclass(eq=False)
class Job:
    work: Callable[["Job"], Any]
    """Runs on the other thread."""
    finish: Callable[[Any], None]
    """Gets what that returned, on the interface's thread."""
    monitor: Monitor = field(default_factory=Monitor)
    files: tuple[int, int] = (0, 0)
    """How many of a batch's images are done, and of how many."""
    start: float = 0.0


class _Relay(QObject):
    """It has no parent, so that a thread can still emit from it after the panel has closed."""

    ended = Signal(object, object, object)

    def __init__(self) -> None:
        super().__init__()
        self.running: Job | None = None

    def cancel(self) -> None:
        if self.running:
            self.running.monitor.cancel()

    def serve(self, job: Job) -> None:
        try:
            self.ended.emit(job, job.monitor.run(lambda: job.work(job)), None)
        # A panic in the extension is no `Exception`, and must not leave the panel waiting.
        except BaseException as error:
            self.ended.emit(job, None, error)


class Work(QWidget):
    """Runs one job at a time. Of those that come meanwhile, only the last is run."""

    busy = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self._relay, self._waiting = _Relay(), list[Job]()
        self.bar, self.cancel_button = QProgressBar(), QPushButton("Cancel")
        self.message = wrapped_label()
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.bar, 0, 0)
        layout.addWidget(self.cancel_button, 0, 1)
        layout.addWidget(self.message, 1, 0, 1, 2)
        self._show_progress(False)
        self._timer = QTimer(self)
        self._timer.setInterval(50)
        self._timer.timeout.connect(self._tick)
        self._relay.ended.connect(self._end)
        self.cancel_button.clicked.connect(self.cancel)
        self.destroyed.connect(self._relay.cancel)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self._relay.cancel)

    @property
    def is_busy(self) -> bool:
        return self._relay.running is not None

    def submit(self, work: Callable[[Job], Any], finish: Callable[[Any], None]) -> None:
        self._waiting = [Job(work, finish)]
        if not self.is_busy:
            self.busy.emit(True)
            self._start()

    def cancel(self) -> None:
        self._waiting = []
        self._relay.cancel()

    def say(self, text: str, warnings: Sequence[str] = (), errors: Sequence[str] = ()) -> None:
        lines = [html.escape(text)] if text else []
        for kind, own in (("warning", warnings), ("error", errors)):
            lines += [
                f'<span style="color:{_COLOURS[kind]}">{html.escape(it)}</span>' for it in own
            ]
        self.message.setText("<br>".join(lines))

    def complain(self, error: BaseException) -> None:
        if isinstance(error, Error | OSError | UnicodeError):
            self.say("", errors=[str(error)])
        else:
            traceback.print_exception(error)
            self.say("", errors=[f"{type(error).__name__}: {error}"])

    def _start(self) -> None:
        job = self._relay.running = self._waiting.pop()
        job.start = time.monotonic()
        self._timer.start()
        threading.Thread(target=self._relay.serve, args=(job,), name="voxmill").start()

    def _tick(self) -> None:
        job = self._relay.running
        if not job or time.monotonic() - job.start < PATIENCE:
            return
        if self._waiting:
            job.monitor.cancel()
        stages = {"images": job.files, "frames": job.monitor.frames, "tiles": job.monitor.tiles}
        noun, (done, count) = next((it for it in stages.items() if it[1][1] > 1), ("", (0, 0)))
        self.bar.setRange(0, count)
        self.bar.setValue(done)
        self.bar.setFormat(f"%v of %m {noun}")
        self._show_progress(True)

    def _show_progress(self, is_shown: bool) -> None:
        self.bar.setVisible(is_shown)
        self.cancel_button.setVisible(is_shown)

    def _end(self, job: Job, result: Any, error: BaseException | None) -> None:
        self._relay.running = None
        # The next job computes while this one is drawn.
        is_superseded = bool(self._waiting)
        if is_superseded:
            self._start()
        try:
            if job.monitor.is_cancelled:
                if not is_superseded:
                    self.say("Cancelled.")
            elif error:
                self.complain(error)
            else:
                job.finish(result)
        except Exception as failure:
            self.complain(failure)
        if not self.is_busy:
            self._timer.stop()
            self._show_progress(False)
            self.busy.emit(False)


def wrapped_label() -> QLabel:
    """Rich text that never widens its panel."""
    label = QLabel()
    label.setWordWrap(True)
    label.setTextFormat(Qt.TextFormat.RichText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    policy = label.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    label.setSizePolicy(policy)
    return label
