"""The Segment panel, used as a person would, against what the command writes."""

import numpy as np
import pytest
from gestures import UM, assert_same, choose, click_pixel, press, run_text
from qtpy.QtCore import Qt

import voxmill as vm
from cell_images import field
from command_support import discs, succeed


def test_a_czi_is_segmented_as_the_command_does(window, cells, tmp_path):
    layers, panel = window.viewer.layers, window.panel("Segment")
    assert "Open an image first" in press(window, panel, panel.button)
    window.open(cells)
    assert [it.name for it in layers] == ["GFP (cells)", "DAPI (cells)", "foci (cells)"]
    assert "9 objects" in press(window, panel, panel.button)
    panel.cells.setChecked(True)
    choose(panel.cells_on, "0: GFP")
    panel.spots.setChecked(True)
    panel.spots_in.set_values(["foci"])
    # A channel keeps its number and is still measured without its layer.
    layers.remove("GFP (cells)")
    assert "9 objects and 25 spots" in press(window, panel, panel.button)

    succeed("segment", cells, "--out", tmp_path, "--cells=GFP", "--spots=foci", "--device=cpu")
    assert [it.name for it in layers[2:]] == [
        f"{it} of cells" for it in ("nuclei", "cells", "spots")
    ]
    assert_same(layers["nuclei of cells"], tmp_path / "cells.labels.tif")
    assert_same(layers["cells of cells"], tmp_path / "cells.cells.tif")
    for suffix, view in panel.display.tables.items():
        view.save(tmp_path / "saved.csv")
        assert (tmp_path / "saved.csv").read_bytes() == (tmp_path / f"cells{suffix}").read_bytes()
    distances = np.linalg.norm(layers["spots of cells"].data[:, None] - field().spots, axis=2)
    assert distances.min(axis=1).max() < 0.5

    labels, table = layers["nuclei of cells"], panel.display.tables[".csv"]
    table.view.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    table.view.selectRow(0)
    row = table.table.rows.iloc[table.selected]
    assert (row["area"], row["label"]) == (table.table.rows["area"].max(), labels.selected_label)
    assert window.viewer.scene.camera.center[-2:] == pytest.approx(
        row[["centroid_y", "centroid_x"]].tolist()
    )
    for centre in field().centres[[2, 6]].round().astype(int):
        click_pixel(window, labels, centre)
        assert table.table.rows["label"][table.selected] == labels.data[tuple(centre)]
        assert layers["selected object"].data[0] == pytest.approx(centre, abs=1)
    layers["spots of cells"].selected_data = {4}
    assert panel.display.tables[".spots.csv"].selected == 4

    labels.paint((1, 1), 77)
    press(window, panel, panel.button)
    assert (labels in layers, labels.data[1, 1]) == (True, 77)
    labels.save(tmp_path / "corrected.ome.tif")
    assert_same(labels, tmp_path / "corrected.ome.tif")
    panel.fields["diameter"].setText("<b>wide")
    assert "&lt;b&gt;wide" in press(window, panel, panel.button)


def test_a_film_is_tracked_and_previewed_frame_by_frame(window, film, tmp_path):
    (image,) = window.open(film)
    viewer, panel = window.viewer, window.panel("Segment")
    panel.track.setChecked(True)
    assert "3 tracks" in press(window, panel, panel.button)
    succeed("segment", film, "--out", tmp_path / "out", "--track", "--device=cpu")
    labels, tables = viewer.layers["nuclei of film"], panel.display.tables
    assert_same(labels, tmp_path / "out" / "film.labels.tif")
    assert tables[".tracks.csv"].table.csv == (tmp_path / "out" / "film.tracks.csv").read_bytes()
    tracks = viewer.layers["tracks of film"]
    assert (tracks.data.shape, list(tracks.scale)) == ((9, 4), [60, 0.5, 0.5])
    tables[".csv"].view.selectRow(7)
    assert (viewer.dims.current_step[0], labels.selected_label) == (2, 2)
    viewer.dims.set_current_step(0, 1)
    labels.selected_label = 3
    assert tables[".csv"].selected == 5

    panel = window.panel("Pipeline")
    run_text(window, panel, "add 1")
    for time in (2, 0):
        viewer.dims.set_current_step(0, time)
        window.settle(panel)
        (preview,) = panel.display.layers
        np.testing.assert_array_equal(preview.data, image.data[time : time + 1] + 1)
        assert (preview.translate[0], viewer.dims.current_step[0]) == (60 * time, time)


def test_colour_and_stacks_are_segmented_as_the_command_does(window, tmp_path):
    dark = 255 - discs(4)
    vm.io.write(tmp_path / "rgb.tif", np.stack([dark, dark // 2, dark], -1), "YXS", **UM)
    stack = field(1, 2, depth=12).channels[0]
    vm.io.write(tmp_path / "stack.tif", stack, "ZYX", (1.5, 0.5, 0.5), "um")
    succeed("segment", tmp_path, "--out", tmp_path / "out", "--device=cpu")
    panel = window.panel("Segment")
    for name in ("rgb", "stack"):
        assert window.open(tmp_path / f"{name}.tif")[0].rgb == (name == "rgb")
        press(window, panel, panel.button)
        assert_same(window.viewer.layers[-1], tmp_path / "out" / f"{name}.labels.tif")
        assert (
            panel.display.tables[".csv"].table.csv
            == (tmp_path / "out" / f"{name}.csv").read_bytes()
        )
    assert len(window.viewer.layers) == 4
