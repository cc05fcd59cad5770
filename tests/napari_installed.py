"""Checks an installed `voxmill[napari]`, with nothing else and with no display."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

import voxmill as vm


def main():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    import npe2
    from napari.components import ViewerModel
    from qtpy.QtWidgets import QApplication

    application = QApplication([])
    manifest = npe2.PluginManifest.from_distribution("voxmill")
    manifest.validate_imports()
    plugins = npe2.PluginManager.instance()
    plugins.discover()

    viewer, pixels = ViewerModel(), np.arange(2 * 30 * 40, dtype="uint16").reshape(2, 30, 40)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "a.ome.tif"
        vm.io.write(path, pixels, "CYX", (0.5, 0.5), "um", ["DAPI", "GFP"])
        viewer.open(path, plugin="voxmill")
    assert [it.name for it in viewer.layers] == ["DAPI (a)", "GFP (a)"]
    assert list(viewer.layers[1].scale) == [0.5, 0.5]

    widgets = plugins["voxmill"].contributions.widgets
    panels = {it.display_name: it.get_callable()(viewer) for it in widgets}
    assert panels["Segment"].nuclei.itemText(2) == "1: GFP"
    panels["Pipeline"].editor.set_text("channel GFP | add 1")
    panels["Pipeline"].apply()
    while panels["Pipeline"].work.is_busy:
        application.processEvents()
        time.sleep(0.01)
    assert np.array_equal(viewer.layers[-1].data, pixels[1] + 1)
    print("napari finds the plug-in, its reader opens a file, and its panels work")


if __name__ == "__main__":
    main()
