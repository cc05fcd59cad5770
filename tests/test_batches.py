"""`voxmill run`, batches, `info` and `convert`, run as users run them."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import tifffile

import voxmill as vm
from command_support import command, discs, names_in, rows_of, succeed
from support import EXAMPLE

MEASURE = "threshold | label | regionprops_table properties=label,area,centroid,bbox"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOXMILL_DEVICE", "cpu")


def put(folder, counts):
    for name, count in counts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        vm.io.write(folder / name, discs(count))


def fail(*arguments):
    done = command(*arguments)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def test_one_file_to_one_file(device, tmp_path):
    steps = "gaussian_filter sigma=2 | threshold method=otsu | label"
    succeed(
        "run", EXAMPLE, "--out", "à b/étiquettes.TIF", "--steps", steps, "--device", device.name
    )
    scan, found = vm.io.read(EXAMPLE), vm.io.read(tmp_path / "à b/étiquettes.TIF")
    np.testing.assert_array_equal(found.data, vm.Pipeline(steps)(scan.data, spacing=scan.spacing))
    assert (found.axes, found.spacing, found.unit) == (scan.axes, scan.spacing, scan.unit)
    (run,) = json.loads((tmp_path / "à b/étiquettes.TIF.voxmill.json").read_bytes())["runs"]
    assert (run["version"], run["settings"]["steps"]) == (vm.__version__, steps)
    assert device.name in run["device"]


def test_label_one_channel_and_measure_another(tmp_path):
    movie = np.array([[discs(1) // 2, discs(2)], [discs(3) // 4, discs(3)]])
    vm.io.write("movie.tif", movie, "TCYX", (2, 0.5), "um")
    (tmp_path / "steps.txt").write_text(
        "channel1 | threshold | label save nuclei\n"
        "regionprops_table channel0 properties=area,centroid,bbox,intensity_max"
    )
    succeed("run", "movie.tif", "--out", "out", "--steps-file", "steps.txt", "--format", "ome.zarr")
    assert names_in(tmp_path / "out") == ["movie.csv", "movie.nuclei.ome.zarr", "voxmill.json"]
    labels = vm.io.read("out/movie.nuclei.ome.zarr")
    assert (labels.axes, labels.spacing, labels.data.max()) == ("TYX", (2, 0.5), 3)
    rows = rows_of(tmp_path / "out/movie.csv")
    assert [it["frame"] + ":" + it["intensity_max"] for it in rows] == [
        "0:100",
        "0:5",
        *["1:50"] * 3,
    ]
    wanted = {"centroid_y": "48", "centroid_x": "7.5", "bbox_min_y": "32", "unit": "um"}
    assert wanted.items() <= rows[0].items()

    succeed("run", "movie.tif", "--out", "a.npy", "--steps", "flip", "--time=1", "--channel=0")
    np.testing.assert_array_equal(np.load("a.npy"), np.flip(movie[1, 0]))


def test_mistakes_come_before_any_reading(tmp_path):
    for steps, out, words in [
        ("lable", "out", 'line 1, column 1: there is no operation "lable": did you mean label?'),
        ("label", "a.csv", "gives an image"),
        (MEASURE, "a.tif", "gives a table"),
        ("label", "a.jpg", "must end in"),
        (str(EXAMPLE), "out", "use --steps-file"),
    ]:
        assert words in fail("run", "missing.tif", "--out", out, "--steps", steps)
    assert "give a folder" in fail("run", "a", "b", "--out", "c.tif", "--steps", "label")
    assert names_in(tmp_path) == []


def test_a_batch_goes_on_after_a_bad_file_and_combines_the_tables(tmp_path):
    put(tmp_path, {"in/z10.tif": 2, "in/z2.png": 1, "=1+1.tif": 3, "deep/er/-a.tif": 1})
    vm.io.write("in/z20.zarr", np.stack([discs(1)] * 2))
    (tmp_path / "in/z5.tif").write_text("broken")
    (tmp_path / "in/notes.txt").write_text("63x oil")
    done = command(
        "run", "in", "=1+1.tif", "deep/**/*.tif", "./in/z2.png", "--out=out", "--steps", MEASURE
    )
    assert (done.returncode, done.stderr.startswith("voxmill: in/z5.tif: not a TIFF")) == (1, True)
    assert done.stdout.endswith("1 of 6 inputs failed\n")
    assert "\r" not in done.stdout + done.stderr
    rows = rows_of(tmp_path / "out/combined.csv")
    files = ["in/z2.png", *["in/z10.tif"] * 2, "in/z20.zarr", *["'=1+1.tif"] * 3, "deep/er/-a.tif"]
    assert [row["file"] for row in rows] == files
    assert [row["centroid_z"] for row in rows] == ["", "", "", "0.5", "", "", "", ""]
    (run,) = json.loads((tmp_path / "out/voxmill.json").read_bytes())["runs"]
    assert [it["status"] for it in run["files"]] == ["done", "failed", *["done"] * 4]


def test_inputs_with_one_stem_get_outputs_of_their_own(tmp_path):
    counts = {"a/x.tif": 1, "b/x.tif": 2, "b/X.png": 3, "a/combined.tif": 4}
    put(tmp_path, counts | {"c/a_x.tif": 1})
    succeed("segment", *counts, "--out", "out")
    succeed("segment", "c/a_x.tif", "a/x.tif", "--out", "out")
    runs = json.loads((tmp_path / "out/voxmill.json").read_bytes())["runs"]
    tables = {it["input"]: it["outputs"][1] for run in runs for it in run["files"]}
    assert len({name.lower() for name in tables.values()} - {"combined.csv"}) == 5
    for name, count in counts.items():
        assert len(rows_of(tmp_path / "out" / tables[str(tmp_path / name)])) == count


def test_skip_existing_resumes(tmp_path):
    put(tmp_path, {"a.tif": 1, "b.tif": 2})
    succeed("segment", ".", "--out", ".")
    before = (tmp_path / "a.labels.tif").stat()
    (tmp_path / "b.overlay.png").unlink()
    put(tmp_path, {"c.tif": 3})
    printed = succeed("segment", ".", "--out", ".", "--skip-existing")
    assert (printed.count("skipped"), printed.count("object")) == (1, 2)
    assert (tmp_path / "a.labels.tif").stat().st_ino == before.st_ino
    assert len(rows_of(tmp_path / "combined.csv")) == 6
    printed = succeed("segment", ".", "--out", ".", "--skip-existing", "--diameter=18")
    assert (printed.count("skipped"), printed.count("object")) == (0, 3)


def test_no_input_is_overwritten(tmp_path):
    put(tmp_path, {"a.tif": 1, "a.labels.tif": 2, "stack/z0.tif": 1, "s.zarr": 1})
    (tmp_path / "link.tif").symlink_to("a.tif")
    before = {it: it.read_bytes() for it in tmp_path.rglob("*") if it.is_file()}
    for arguments in [
        ("segment", "a.tif", "a.labels.tif", "--out", "."),
        ("run", "a.tif", "--out", "stack/..", "--steps", "label"),
        ("run", "link.tif", "--out", "a.tif", "--steps", "label"),
        ("run", "a.labels.tif", "--out", "a.tif", "--steps", "add 'a.tif'"),
        ("run", "s.zarr/0", "--out", "s.zarr", "--steps", "label"),
        ("convert", "a.tif", "link.tif"),
        ("convert", "stack", "stack/z0.tif"),
    ]:
        assert "would overwrite" in fail(*arguments)
    assert before == {it: it.read_bytes() for it in tmp_path.rglob("*") if it.is_file()}


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_a_terminal_gets_a_progress_bar(tmp_path):
    put(tmp_path, {"a.tif": 1, "b.tif": 2})
    reader, terminal = os.openpty()
    arguments = [sys.executable, "-m", "voxmill", "segment", "*.tif", "--out", "out"]
    subprocess.run(arguments, stderr=terminal, check=True, env=os.environ | {"TERM": "xterm"})
    assert b"/2 images" in os.read(reader, 1 << 16)


def test_a_folder_of_slices_is_converted_or_segmented_as_a_stack(tmp_path):
    put(tmp_path, {f"my slices/z{z}.png": 2 for z in range(5)})
    succeed("convert", "my slices", "a.tif", "--spacing", "2,0.5,0.5um", "--region", "z=1:,x=:50")
    with tifffile.TiffFile("a.tif") as file:
        np.testing.assert_array_equal(file.asarray(), [discs(2)[:, :50]] * 4)
        assert (file.imagej_metadata["spacing"], file.imagej_metadata["unit"]) == (2, "um")
    succeed("convert", "a.tif", "b.ome.tif", "--axes", "tyx")
    assert (vm.io.read("b.ome.tif").axes, vm.io.read("b.ome.tif").spacing) == ("TYX", (0.5, 0.5))
    assert "decimal comma" in fail("convert", "a.tif", "c.tif", "--spacing", "0,5um")
    assert "2 rows" in succeed("run", "my slices", "--stack", "--out", "out", "--steps", MEASURE)
    assert names_in(tmp_path / "out") == ["my slices.csv", "voxmill.json"]


def test_data_comes_as_json():
    assert "ZYX 20x128x160 uint16, 800 KiB, voxels of 1.2 x 0.4 x 0.4 um" in succeed(
        "info", EXAMPLE
    )
    (series,) = json.loads(succeed("info", EXAMPLE, "--json"))["series"]
    assert (series["shape"], series["spacing"]) == ([20, 128, 160], [1.2, 0.4, 0.4])
    sigma = json.loads(succeed("ops", "gaussian_filter", "--json"))["parameters"][1]
    assert (sigma["name"], sigma["is_length"], sigma["default"]) == ("sigma", True, None)
    assert "label" in [it["name"] for it in json.loads(succeed("ops", "--json"))]
    devices = json.loads(succeed("devices", "--json"))
    assert [it["kind"] for it in devices if it["chosen"]] == ["cpu"]


def test_bash_completes_options():
    script = succeed("completions", "bash") + "COMP_WORDS=(voxmill run --sk) COMP_CWORD=2\n"
    script += '_voxmill voxmill --sk run; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash"], input=script, text=True) == "--skip-existing\n"


@pytest.mark.parametrize("axes", ["ZX", "ZY"])
def test_a_section_along_z_is_a_plane(axes):
    np.save("a.npy", discs(3))
    section = ["a.npy", "--axes", axes, "--spacing=0.5,0.4um"]
    assert f"(axes {axes}, taken as YX)" in succeed("segment", *section, "--out=o")
    assert f"the axes {axes} become YX" in succeed("convert", *section, "b.tif")
    for path, highest in [("o/a.labels.tif", 3), ("b.tif", 200)]:
        scan = vm.io.read(path)
        assert (scan.axes, scan.data.max()) == ("YX", highest)
        assert scan.spacing == pytest.approx((0.5, 0.4))
