"""Both panels, used as a person would, against what the commands write."""

import numpy as np
import pytest
import tifffile
from pylibCZIrw import czi
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest

import voxmill as vm
from cell_images import field
from command_support import discs, succeed
from voxmill.napari import _reader, _results

UM = {"spacing": (0.5, 0.5), "unit": "um"}
LEFT = Qt.MouseButton.LeftButton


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


def test_a_pipeline_of_three_steps_is_saved_and_run_by_the_command(window, cells, tmp_path):
    window.open(cells)
    layers, panel = window.viewer.layers, window.panel("Pipeline")
    add_step(window, panel, "gauss")
    assert [it.name for it in layers[3:]] == [
        f"{it} (result preview)" for it in ("GFP", "DAPI", "foci")
    ]
    choose(panel.channel, "1: DAPI")
    window.settle(panel)
    preview, slider = layers["result preview"], panel.editor.form.controls["sigma"].slider
    for position in (10, 12, 15):
        slider.setValue(position)
    window.settle(panel)
    np.testing.assert_array_equal(preview.data, vm.gaussian_filter(layers[1].data, 1.5))
    add_step(window, panel, "threshold")
    add_step(window, panel, "label")
    panel.save(tmp_path / "steps.txt")
    assert (
        tmp_path / "steps.txt"
    ).read_text() == "channel DAPI\ngaussian_filter sigma=1.5\nthreshold\nlabel\n"

    succeed(
        "run",
        cells,
        "--steps-file",
        tmp_path / "steps.txt",
        "--out",
        tmp_path / "run.tif",
        "--device=cpu",
    )
    assert layers["result preview"].data.max() == 9
    assert_same(layers["result preview"], tmp_path / "run.tif")
    press(window, panel, panel.apply_button)
    assert [type(it).__name__ for it in layers[3:]] == ["Labels"]
    assert_same(layers["result of cells"], tmp_path / "run.tif")

    (cells.parent / "broken.tif").write_bytes(b"II*\0")
    panel.run_on_folder(cells.parent, tmp_path / "out")
    message = window.settle(panel)
    assert "1 of 2 images done" in message
    assert "broken.tif" in message
    assert_same(layers["result of cells"], tmp_path / "out" / "cells.tif")


def test_a_written_pipeline_loses_nothing(window, film, tmp_path):
    text = "# Größe\u00a0😀\r\nGaussian_Filter 0.5um as s # why\r\n"
    text += "\r\n\tthreshold|label save n\r\nregionprops_table s"
    (tmp_path / "a.txt").write_bytes(text.encode("utf-16"))
    window.open(film)
    panel = window.panel("Pipeline")
    panel.open(tmp_path / "a.txt")
    assert "3 rows" in window.settle(panel)
    for row in reversed(range(4)):
        panel.editor.list.setCurrentRow(row)
    panel.editor.form.controls["sigma"].slider.setValue(75)
    panel.save(tmp_path / "b.txt")
    assert (tmp_path / "b.txt").read_bytes() == text.replace("0.5um", "0.75um").encode()
    panel.stops.setChecked(True)
    window.settle(panel)
    assert ([it.data.dtype for it in panel.display.layers], panel.display.tables) == (
        ["float32"],
        {},
    )
    panel.stops.setChecked(False)
    assert "line 2, column 1" in run_text(window, panel, "label\nlabell")
    assert "not closed" in run_text(window, panel, "divide 'a")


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


@pytest.mark.parametrize(
    ("text", "shape", "scale"),
    [
        ("gaussian_filter 1um", (2, 6, 20, 30), (5, 2, 0.5, 0.5)),
        ("max axis=0", (2, 6, 20, 30), (5, 2, 0.5, 0.5)),
        ("zoom 0.5 order=0 grid_mode=true mode=nearest", (2, 3, 10, 15), (5, 4, 1, 1)),
    ],
)
def test_results_keep_their_calibration_and_their_place(window, tmp_path, text, shape, scale):
    data = np.random.default_rng(0).random((2, 6, 20, 30), "float32")
    about = {
        "scale": (5, 2000, 0.5, 0.5),
        "units": ("min", "nm", "um", "um"),
        "translate": (0, 0, 7, 9),
    }
    image = window.viewer.add_image(data, **about)
    panel = window.panel("Pipeline")
    panel.follows.setChecked(False)
    run_text(window, panel, text)
    press(window, panel, panel.apply_button)
    result = window.viewer.layers[-1]
    expected = np.asarray(vm.Pipeline(text)(data, axes="TZYX", spacing=(2, 0.5, 0.5), unit="um"))
    np.testing.assert_array_equal(
        result.data, np.broadcast_to(expected.reshape(2, -1, *shape[2:]), shape)
    )
    assert result.scale / [1, 1000, 1, 1] == pytest.approx(scale)
    assert result.units == image.units
    assert result.data_to_world([0, -0.5, -0.5, -0.5]) == pytest.approx(
        image.data_to_world([0, -0.5, -0.5, -0.5])
    )
    result.save(tmp_path / "saved.ome.tif")
    saved = vm.io.read(tmp_path / "saved.ome.tif")
    np.testing.assert_array_equal(saved.data, expected)
    assert (saved.spacing, saved.interval) == (scale[5 - expected.ndim :], 300)
    panel.chooser.select(result)
    taken = panel.chooser.take(one_frame=False)
    assert taken.pixels.shape == expected.shape
    assert (taken.description.interval, taken.description.unit) == (300, "um")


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


def test_a_stack_is_called_a_film_and_keeps_its_pixel_size(window, tmp_path):
    about = {"resolution": (2e4, 2e4), "resolutionunit": "centimeter", "metadata": None}
    tifffile.imwrite(tmp_path / "a.tif", np.stack([discs(2)] * 2), **about)
    window.open(tmp_path / "a.tif")
    panel = window.panel("Pipeline")
    assert (panel.chooser.letters, panel.chooser.about.text()[:13]) == ("ZYX", "No voxel size")
    panel.chooser.axes.selectAll()
    QTest.keyClicks(panel.chooser.axes, "tyx")
    run_text(window, panel, "threshold | label | regionprops_table properties=label,area")
    press(window, panel, panel.apply_button)
    table = panel.display.tables[".csv"].table
    assert (list(table.rows["frame"]), set(table.rows["unit"])) == ([0, 0, 1, 1], {"cm"})
    panel.run_on_folder(tmp_path, tmp_path / "out")
    window.settle(panel)
    assert table.csv == (tmp_path / "out" / "a.csv").read_bytes()


def test_series_share_a_slider_and_are_worked_on_one_at_a_time(window, tmp_path):
    with czi.create_czi(str(tmp_path / "a.czi")) as file:
        for scene in range(3):
            file.write(discs(scene + 1)[..., None], (200 * scene, 0), scene=scene)
    (image,) = window.open(tmp_path / "a.czi")
    assert image.data.shape == (3, 48, 120)
    panel = window.panel("Pipeline")
    run_text(window, panel, "threshold | label | regionprops_table")
    for scene in (0, 2):
        window.viewer.dims.set_current_step(0, scene)
        window.settle(panel)
        assert (
            len(panel.display.tables[".csv"].table.rows),
            panel.display.layers[0].data.max(),
        ) == (scene + 1,) * 2


def test_a_large_image_is_worked_on_in_tiles_or_in_part(window, tmp_path, monkeypatch):
    data = np.tile(discs(3), (2, 70))
    vm.io.write(tmp_path / "wide.tif", data, **UM)
    monkeypatch.setattr(_reader, "EAGER_BYTES", 0)
    monkeypatch.setattr(_results, "MEMORY", 2 << 20)
    (image,) = window.open(tmp_path / "wide.tif")
    assert image.multiscale
    panel = window.panel("Pipeline")
    assert "in tiles" in run_text(window, panel, "threshold | label")
    (labels,) = panel.display.layers
    assert labels.multiscale
    np.testing.assert_array_equal(labels.data[0], vm.Pipeline("threshold | label")(data))

    window.viewer.scene.camera.center, window.viewer.scene.camera.zoom = (24, 2000), 10
    window.viewer.screenshot(flash=False)
    panel.chooser.in_view.setChecked(True)
    run_text(window, panel, "add 1")
    (part,) = panel.display.layers
    start, width = round(part.translate[1] / 0.5), part.data.shape[1]
    assert 3500 < start < 4000 < start + width < 4500
    np.testing.assert_array_equal(part.data, data[:, start : start + width] + 1)


def test_long_work_shows_its_progress_and_is_cancelled(window):
    """The film is too long to end by itself."""
    window.viewer.add_image(
        np.broadcast_to(discs(3), (10**7, 48, 120)),
        contrast_limits=(0, 255),
        axis_labels=list("tyx"),
    )
    panel = window.panel("Pipeline")
    run_text(window, panel, "median_filter size=9 | mean")
    QTest.mouseClick(panel.apply_button, LEFT)
    window.until(lambda: panel.work.bar.isVisible() and panel.work.bar.value() > 0)
    assert panel.work.bar.maximum() == 10**7
    assert press(window, panel, panel.work.cancel_button) == "Cancelled."
    assert panel.apply_button.isEnabled()
