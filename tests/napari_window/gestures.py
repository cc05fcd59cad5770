"""What a person does in the window."""

import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest

import voxmill as vm

UM = {"spacing": (0.5, 0.5), "unit": "um"}
LEFT = Qt.MouseButton.LeftButton


def press(window, panel, button):
    QTest.mouseClick(button, LEFT)
    return window.settle(panel)


def add_step(window, panel, query):
    QTest.keyClicks(panel.editor.search.field, query)
    QTest.keyClick(panel.editor.search.field, Qt.Key.Key_Return)
    return window.settle(panel)


def choose(box, text):
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def run_text(window, panel, text):
    panel.editor.set_text(text)
    return window.settle(panel)


def click_pixel(window, layer, pixel):
    viewer, canvas = window.viewer, window.viewer.window._qt_viewer.canvas.native
    viewer.scene.camera.center = layer.data_to_world(pixel)[-2:]
    window.until(lambda: True)
    QTest.mouseClick(canvas, LEFT, pos=QPoint(canvas.width() // 2, canvas.height() // 2))
    window.until(lambda: True)


def assert_same(layer, path):
    scan = vm.io.read(path)
    np.testing.assert_array_equal(layer.data, scan.data)
    assert tuple(layer.scale[-len(scan.spacing) :]) == pytest.approx(scan.spacing, 1e-8)
    assert (str(layer.units[-1]), scan.unit) == ("micrometer", "um")
