"""The napari plug-in. What needs a window is in `napari_window`, and runs in its own process."""

import os
import shutil
import subprocess
import sys
import threading
import tomllib

import numpy as np
import pytest

import voxmill as vm
from command_support import discs
from file_support import noise
from support import ROOT, run_python
from voxmill import _native
from voxmill.napari import _lazy, _reader
from voxmill.napari._lazy import Lazy
from voxmill.napari._registry import new_step, operations, search
from voxmill.napari._steps import Steps

WRITTEN = """\
# Nuclei, by hand
Channel "Höchst 😀"   # the stain
  gaussian_filter 0.8um  as smooth|subtract x2=gaussian_filter(10)

convolve([[1, 2],   # weights
          [2, 1]], mode=wrap) save sharp
threshold | label  # the end"""


@pytest.mark.long
def test_the_window(tmp_path):
    display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1400x1000x24"]
    folder = ROOT / "tests" / "napari_window"
    files = sorted(folder.glob("check_*.py"))
    homes = {f"XDG_{it}_HOME": str(tmp_path / it) for it in ("CONFIG", "CACHE", "DATA")}
    done = subprocess.run(
        [*display * (sys.platform == "linux"), sys.executable, "-m", "pytest", "-q", *files],
        env=os.environ | homes | {"VOXMILL_TEST_DEVICES": "cpu", "QT_API": "pyqt6"},
        capture_output=True,
        text=True,
        timeout=900,
        cwd=ROOT,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_entry_point_names_the_manifest():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    package, name = project["entry-points"]["napari.manifest"]["voxmill"].split(":")
    manifest = (ROOT / "python").joinpath(*package.split("."), name)
    assert manifest.read_text(encoding="utf-8").startswith("name: voxmill\n")


def test_neither_voxmill_nor_the_reader_imports_napari_or_qt():
    code = "import sys, voxmill.napari._reader; print({'napari', 'qtpy'} & set(sys.modules))"
    assert run_python("-c", code).stdout == "set()\n"


def test_a_lazy_view_is_indexed_as_numpy_is(monkeypatch):
    monkeypatch.setattr(_lazy, "_BAND_BYTES", 64)
    whole, random = noise((4, 9, 11)), np.random.default_rng(0)
    image = Lazy.of(lambda box: whole[tuple(slice(*it) for it in box)], whole.shape, whole.dtype)
    keys = [0, -1, None, *np.s_[:, 1:, ::2, ::-3, 1:3, :-1]]
    for _ in range(200):
        view, expected = image, whole
        for _ in range(2):
            picks = [keys[it] for it in random.integers(len(keys), size=expected.ndim)]
            key = tuple(
                it if length > 1 else slice(None)
                for it, length in zip(picks, expected.shape, strict=True)
            )
            if None in key or 0 in expected.shape:
                key = (None, ...)
            view, expected = view[key], expected[key]
            if not expected.ndim:
                break
            order = random.permutation(expected.ndim)
            view, expected = view.transpose(order), expected.transpose(order)
        np.testing.assert_array_equal(np.asarray(view), expected, strict=True)


@pytest.mark.parametrize("name", ["a.ome.tif", "a.ome.zarr"])
@pytest.mark.parametrize("is_large", [False, True])
def test_the_reader_gives_a_calibrated_layer_for_each_channel(
    tmp_path, monkeypatch, name, is_large
):
    data = noise((3, 2, 4, 40, 50), "uint16")
    about = {"spacing": (2, 0.5, 0.25), "unit": "um", "channels": ["GFP", "DAPI"], "interval": 30}
    vm.io.write(tmp_path / name, data, "TCZYX", **about)
    if is_large:
        monkeypatch.setattr(_reader, "EAGER_BYTES", 0)
    layers = _reader.read(tmp_path / name)
    assert [(it[1]["name"], it[1]["colormap"]) for it in layers] == [
        ("GFP (a)", "green"),
        ("DAPI (a)", "blue"),
    ]
    for channel, (pixels, options, kind) in enumerate(layers):
        pixels = pixels[0] if options["multiscale"] else pixels
        assert (kind, isinstance(pixels, Lazy)) == ("image", is_large)
        np.testing.assert_array_equal(pixels, data[:, channel])
        assert options["scale"] == [30, 2, 0.5, 0.25]
        assert options["units"] == ["second"] + ["micrometer"] * 3


def test_a_large_plane_gets_a_pyramid_and_is_read_once_for_it(tmp_path, monkeypatch):
    data = noise((2, 70, 9000))
    vm.io.write(tmp_path / "wide.tif", data, "ZYX")
    boxes, lazy = [], _reader.lazy

    def counted(image):
        return Lazy.of(
            lambda box: boxes.append(box) or image.read(box), image.shape, lazy(image).dtype
        )

    monkeypatch.setattr(_reader, "lazy", counted)
    ((levels, options, _),) = _reader.read(tmp_path / "wide.tif")
    assert options["multiscale"]
    assert [it.shape[2] for it in levels] == [9000, 4500, 2250, 1125, 563]
    for number in (4, 3, 2):
        np.testing.assert_array_equal(levels[number][1], data[1, :: 2**number, :: 2**number])
    assert len(boxes) == 1
    np.testing.assert_array_equal(levels[1][0, 5:9, 100:200], data[0, 10:18:2, 200:400:2])
    assert boxes[1] == [(0, 1), (10, 17), (200, 399)]


def test_every_shared_file_opens_with_its_pixels(shared_data):
    count = 0
    for path in sorted((shared_data / "vendor").glob("*/*.*")):
        try:
            scan = vm.io.read(path, series=0, apply_palette=True)
        except vm.Error:
            continue
        layers = [it for it in _reader.read(path) if it[1]["visible"]]
        shown = [it[0][0] if it[1]["multiscale"] else it[0] for it in layers]
        firsts = [it[0] if layers[0][1]["axis_labels"][0] == "series" else it for it in shown]
        assert sum(np.asarray(it).sum(dtype=float) for it in firsts) == pytest.approx(
            scan.data.sum(dtype=float), 1e-12
        )
        assert layers[0][1]["scale"][-1] == (scan.spacing or [1])[-1]
        # Layers are aligned by their last axes, which must mean the same in each.
        labels = [it[1]["axis_labels"] for it in _reader.read(path)]
        assert all(it == max(labels, key=len)[-len(it) :] for it in labels)
        count += 1
    assert count > 15


def test_labels_are_told_by_their_name(tmp_path):
    vm.io.write(tmp_path / "a.labels.tif", noise((20, 30), "uint16"))
    shutil.copy(tmp_path / "a.labels.tif", tmp_path / "a.tif")
    assert [_reader.read(tmp_path / it)[0][2] for it in ("a.labels.tif", "a.tif")] == [
        "labels",
        "image",
    ]


def test_a_store_opens_with_its_labels(tmp_path):
    vm.io.write(tmp_path / "a.tif", discs(3), spacing=(0.5, 0.5), unit="um")
    vm.batch(tmp_path / "a.tif", tmp_path / "out", format="zarr", devices="cpu", progress=False)
    _, (labels, options, kind) = _reader.read(tmp_path / "out" / "a.segmented.ome.zarr")
    assert (labels.max(), options["scale"], kind) == (3, [0.5, 0.5], "labels")


def test_a_value_is_changed_and_nothing_else():
    steps = Steps(WRITTEN)
    assert [it.operation for it in steps.steps[:4]] == [
        None,
        "gaussian_filter",
        "subtract",
        "convolve",
    ]
    assert steps.values(2) == {"x2": "gaussian_filter(10)"}
    for number, parameter, value, old, new in [
        (1, "sigma", "1.5um", "0.8um", "1.5um"),
        (1, "mode", "wrap", "0.8um", "0.8um mode=wrap"),
        (3, "mode", "", ", mode=wrap", ""),
        (3, "origin", "0,1", "wrap)", "wrap, origin=[0,1])"),
        (4, "method", "li", "threshold", "threshold method=li"),
    ]:
        assert steps.with_value(number, parameter, value).text == WRITTEN.replace(old, new)
    assert steps.channel() == "Höchst 😀"
    assert steps.with_channel(1).text == WRITTEN.replace('Channel "Höchst 😀"', "channel1")
    assert steps.with_names(3, "b", False).text == WRITTEN.replace("save sharp", "as b")
    assert steps.with_names(1, "", False).text == WRITTEN.replace("  as smooth", "")


def test_values_by_position_keep_their_parameters():
    assert Steps("clip 1 9").with_value(0, "a_min", "").text == "clip a_max=9"
    assert Steps("clip(1, 9)").with_value(0, "a_min", "").text == "clip(a_max=9)"


@pytest.mark.parametrize("value", ["2 | label", "2 # so", "2 as x", "2 3", "[2", "1,5"])
def test_what_is_not_one_value_is_refused(value):
    with pytest.raises(vm.Error):
        Steps("gaussian_filter 1").with_value(0, "sigma", value)


def test_adding_moving_and_removing_steps_keeps_the_others_and_the_comments():
    steps = Steps(WRITTEN)

    def check(edited, expected):
        assert [edited.source(it) for it in range(len(edited))] == expected
        assert all(it in edited.text for it in ("# Nuclei, by hand", "# the stain", "# the end"))

    sources = [steps.source(it) for it in range(len(steps))]
    for at in range(len(steps) + 1):
        check(steps.inserted(at, "sqrt"), [*sources[:at], "sqrt", *sources[at:]])
    for at in range(len(steps)):
        check(steps.removed(at), sources[:at] + sources[at + 1 :])
    for at in range(len(steps) - 1):
        check(steps.swapped(at), [*sources[:at], sources[at + 1], sources[at], *sources[at + 2 :]])
    assert Steps("sqrt # a\nlabel # b\n").swapped(0).text == "label # b\nsqrt # a\n"


def test_a_new_step_lacks_at_most_another_image_or_a_list():
    for name, operation in operations().items():
        steps = Steps(new_step(name))
        given = {*steps.values(0), steps.steps[0].takes_previous}
        lacking = [it for it in operation.parameters if it.default is None and it.name not in given]
        assert all(it.form in ("result", "list", "text") for it in lacking), name
        takes = next(
            (it for it in operation.parameters if it.name == steps.steps[0].takes_previous), None
        )
        if not lacking and takes and "table" not in takes.allowed:
            vm.Pipeline(steps.text)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("gauss", "gaussian_filter"),
        ("label", "label"),
        ("fill holes", "binary_fill_holes"),
        ("blur", "gaussian_filter"),
    ],
)
def test_the_search_puts_the_likeliest_first(query, first):
    assert search(query)[0].name == first


def test_a_monitor_stops_its_own_call_and_no_other(device):
    """The endless film can only end by being cancelled."""
    monitor, begun, errors = _native.Monitor(), threading.Event(), []

    def read(box):
        if box[0][0] == 2:
            begun.set()
        return np.ones([stop - start for start, stop in box], "float32")

    def work():
        film, task = Lazy.of(read, (10**7, 8, 8), "float32"), _native.Task.steps("sum", None, None)
        try:
            with vm.use(device):
                monitor.run(lambda: task.run(film, (None, "TYX", None, None, None), ".", None))
        except vm.Error as error:
            errors.append(str(error))
        begun.set()

    thread = threading.Thread(target=work)
    thread.start()
    begun.wait()
    assert (errors, monitor.frames[1]) == ([], 10**7)
    assert 2 <= monitor.frames[0] < 10**7
    monitor.cancel()
    while thread.is_alive():
        assert vm.gaussian_filter(np.ones((300, 300)).astype("float32"), 1).mean() == pytest.approx(
            1
        )
    assert "interrupted" in errors[0]
