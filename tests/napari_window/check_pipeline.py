"""The Pipeline panel, used as a person would, against what the command writes."""

import numpy as np
import pytest
import tifffile
from gestures import LEFT, UM, add_step, assert_same, choose, press, run_text
from pylibCZIrw import czi
from qtpy.QtTest import QTest

import voxmill as vm
from command_support import discs, succeed
from voxmill.napari import _reader, _results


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
