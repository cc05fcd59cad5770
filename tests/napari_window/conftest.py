"""A real napari window. These files are not collected with the others, since they load Qt."""

import time
from pathlib import Path

import napari
import npe2
import numpy as np
import pytest
from gestures import UM
from pylibCZIrw import czi
from qtpy.QtCore import QEvent
from qtpy.QtWidgets import QApplication

import voxmill as vm
import voxmill.napari
from cell_images import field
from command_support import discs


class Window:
    def __init__(self):
        plugins = npe2.PluginManager.instance()
        plugins.discover()
        # A checkout that is not installed has no entry point.
        if "voxmill" not in plugins:
            plugins.register(
                npe2.PluginManifest.from_file(
                    Path(voxmill.napari.__file__).with_name("napari.yaml")
                )
            )
        self.viewer = napari.Viewer()
        self.viewer.window.resize(1280, 900)

    def open(self, path):
        return self.viewer.open(path, plugin="voxmill")

    def panel(self, name):
        _, panel = self.viewer.window.add_plugin_dock_widget("voxmill", name)
        self.until(panel.isVisible)
        self.settle(panel)
        return panel

    def until(self, condition):
        deadline = time.monotonic() + 300
        while QApplication.processEvents() or not condition():
            assert time.monotonic() < deadline
            time.sleep(0.002)

    def settle(self, panel):
        """Waits for the panel's work, and gives its message."""
        pause = getattr(panel, "_pause", None)
        self.until(lambda: not panel.work.is_busy and not (pause and pause.isActive()))
        return panel.work.message.text()

    def reset(self):
        for name, widget in list(self.viewer.window.dock_widgets.items()):
            if "voxmill" in name or name.endswith("tables"):
                self.viewer.window.remove_dock_widget(widget)
                widget.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.viewer.layers.clear()
        self.viewer.dims.ndisplay = 2


@pytest.fixture(scope="session")
def only_window():
    vm.use("cpu")
    window = Window()
    yield window
    window.viewer.close()


@pytest.fixture
def window(only_window, monkeypatch):
    """An exception in a slot fails the test, where napari would only show it."""
    raised = []
    monkeypatch.setattr("sys.excepthook", lambda kind, error, trace: raised.append(error))
    yield only_window
    only_window.reset()
    if raised:
        raise raised[0]


@pytest.fixture
def cells(tmp_path):
    """The nuclei are in the second channel."""
    path = tmp_path / "in" / "cells.czi"
    path.parent.mkdir()
    with czi.create_czi(str(path)) as file:
        for number, pixels in enumerate(field().channels[[1, 0, 2]]):
            file.write(pixels[..., None], plane={"C": number})
        names = dict(enumerate(["GFP", "DAPI", "foci"]))
        file.write_metadata(channel_names=names, scale_x=5e-7, scale_y=5e-7)
    return path


@pytest.fixture
def film(tmp_path):
    frames = np.stack([np.roll(discs(3), 2 * time, axis=1) for time in range(3)])
    vm.io.write(tmp_path / "film.tif", frames, "TYX", interval=60, **UM)
    return tmp_path / "film.tif"
