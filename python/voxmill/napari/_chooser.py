"""The top of both panels: which image to work on, and what is known of it."""

import html
from typing import Any

from napari.layers import Image
from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QCheckBox, QComboBox, QFormLayout, QHBoxLayout, QLineEdit, QWidget

from .._errors import BadValueError, Error
from ._images import HELD
from ._inputs import Input, Subject, subjects, take
from ._work import wrapped_label

_AXES_HELP = (
    "What each of the layer's axes is: T for time, Z, C for channel, Y and X. "
    f"Along an axis with {HELD}, only the slider's place is used."
)


def narrow_box() -> QComboBox:
    """One whose longest entry does not set the panel's width."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


def form_layout(parent: QWidget | None = None) -> QFormLayout:
    form = QFormLayout(parent)
    form.setContentsMargins(0, 0, 0, 0)
    form.setVerticalSpacing(4)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form


class Chooser(QWidget):
    changed = Signal()
    """Another image is chosen, or its axes, scale or pixels are different."""

    def __init__(self, viewer: Any, with_labels: bool) -> None:
        super().__init__()
        self._viewer, self._with_labels = viewer, with_labels
        self._subjects: list[Subject] = []
        self._watched: tuple[Any, ...] = ()
        self.images, self.axes, self.about = narrow_box(), QLineEdit(), wrapped_label()
        self.in_view = QCheckBox("Only the part in view")
        self.in_view.setToolTip("Works on what the window shows, at full resolution.")
        self.axes.setToolTip(_AXES_HELP)
        self.axes.setMaximumWidth(64)
        row = QHBoxLayout()
        row.setSpacing(10)
        row.addWidget(self.axes)
        row.addWidget(self.in_view)
        self.form = form_layout(self)
        self.form.addRow("Image", self.images)
        self.form.addRow("Axes", row)
        self.form.addRow(self.about)
        self.images.activated.connect(self._choose)
        self.axes.textEdited.connect(self._describe)
        viewer.layers.events.inserted.connect(self._on_inserted)
        viewer.layers.events.removed.connect(self.refresh)
        self.refresh()

    @property
    def subject(self) -> Subject | None:
        return self._subjects[self.images.currentIndex()] if self._subjects else None

    @property
    def letters(self) -> str:
        return str(self.axes.text()).strip().upper()

    def channel_choices(self) -> list[tuple[str, int | str]]:
        try:
            subject = self._checked()
        except Error:
            return []
        return subject.channel_choices(self.letters)

    def take(self, one_frame: bool) -> Input:
        return take(
            self._viewer, self._checked(), self.letters, one_frame, self.in_view.isChecked()
        )

    def axes_for_files(self) -> str | None:
        """The axes that a batch must be given, if the user has corrected those of this file."""
        known = self.subject and self.subject.known
        if not known or not known.stored_axes or self.letters == known.axes:
            return None
        self._checked()
        renamed = dict(zip(known.axes, self.letters, strict=True))
        axes = "".join(renamed.get(it, it) for it in known.stored_axes)
        if HELD in axes or renamed.get(HELD, HELD) != HELD:
            raise BadValueError(
                f"A batch takes whole images, so the axes cannot be {self.letters}."
            )
        return axes

    def select(self, layer: Any) -> None:
        for place, subject in enumerate(self._subjects):
            if layer in subject.layers:
                self.images.setCurrentIndex(place)
                self._choose()

    def refresh(self) -> None:
        before = self._watched
        self._subjects = subjects(self._viewer.layers, self._with_labels)
        kept = [at for at, it in enumerate(self._subjects) if set(it.layers) & set(before)]
        shown = [at for at, it in enumerate(self._subjects) if it.layer.visible]
        with QSignalBlocker(self.images):
            self.images.clear()
            self.images.addItems([it.title for it in self._subjects])
            self.images.setCurrentIndex([*kept, *shown, 0][0])
        self._choose()

    def _checked(self) -> Subject:
        if not self.subject:
            raise BadValueError("Open an image first.")
        self.subject.check_axes(self.letters)
        return self.subject

    def _on_inserted(self, event: Any) -> None:
        self.refresh()
        source = event.value.source
        # A file that was just opened is what the user wants next, and a result is not.
        if (
            event.value.visible
            and (source.path or source.sample)
            and isinstance(event.value, Image)
        ):
            self.select(event.value)

    def _choose(self) -> None:
        layers = self.subject.layers if self.subject else ()
        if layers == self._watched and layers:
            return
        if not set(layers) & set(self._watched):
            self.axes.setText(self.subject.usual_axes() if self.subject else "")
        for watched, action in ((self._watched, "disconnect"), (layers, "connect")):
            for layer in watched:
                for event in ("data", "scale", "units", "translate"):
                    getattr(getattr(layer.events, event), action)(self._describe)
                getattr(layer.events.name, action)(self.refresh)
        self._watched = layers
        self._describe()

    def _describe(self) -> None:
        try:
            subject = self._checked()
        except Error as error:
            self.about.setText(html.escape(str(error)))
        else:
            spacing, unit, interval = subject.calibration(self.letters)
            sizes = " \N{MULTIPLICATION SIGN} ".join(f"{it:.4g}" for it in spacing or [])
            unit = "\N{MICRO SIGN}m" if unit == "um" else unit or "(no unit)"
            text = (
                f"Voxels of {sizes} {unit}" if spacing else "No voxel size: lengths are in pixels"
            )
            self.about.setText(
                html.escape(text + (f", every {interval:.4g} s" if interval else ""))
            )
        self.changed.emit()
