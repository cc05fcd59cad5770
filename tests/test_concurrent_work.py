"""What makes whole commands quick changes none of their results."""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import voxmill as vm
from command_support import discs, names_in, rows_of, succeed, tangle
from support import noise, run_python

MEASURE = "threshold | label save nuclei | regionprops_table properties=label,area,centroid"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p").mkdir()


def results_in(folder):
    """Without the record and the report, which name the folder and the run."""
    files = [it for it in Path(folder).iterdir() if it.suffix not in (".json", ".html")]
    return {it.name: it.read_bytes() for it in files}


@pytest.mark.parametrize("steps", [None, MEASURE])
def test_a_batch_equals_its_files_alone_and_keeps_their_order(device, steps):
    # The first file takes the longest.
    images = [np.tile(discs(4), (4, 1)), *(discs(1 + it % 4) for it in range(9))]
    paths = [Path(f"p/{it}.tif") for it in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        tifffile.imwrite(path, image)
    results = vm.batch("p", "together", steps=steps, progress=False)
    assert [it.input for it in results] == paths
    assert [int(it.summary.split()[0]) for it in results[:4]] == [16, 1, 2, 3]
    for path in paths:
        vm.batch(path, "alone", steps=steps, progress=False)
    assert results_in("together") == results_in("alone")


@pytest.mark.parametrize("steps", [None, MEASURE])
def test_frames_at_once_equal_frames_alone(device, steps):
    movie = np.array([[discs(1 + it % 4), discs(2)] for it in range(5)])
    vm.io.write("movie.tif", movie, axes="TCYX")
    [result] = vm.batch("movie.tif", "all", steps=steps, progress=False)
    image, table = sorted(result.outputs[:2], key=lambda it: it.suffix, reverse=True)
    rows = []
    for time, labels in enumerate(tifffile.imread(image)):
        vm.batch("movie.tif", f"{time}", steps=steps, time=time, progress=False)
        alone = tifffile.imread(Path(f"{time}", image.name))
        np.testing.assert_array_equal(labels, alone.squeeze())
        rows += rows_of(Path(f"{time}", table.name))
    assert rows_of(table) == rows


def test_a_later_frame_s_warning_and_error_are_told():
    frames = np.float32([np.zeros_like(tangle()), tangle(), tangle()])
    vm.io.write("movie.tif", frames, axes="TYX")
    with pytest.warns(UserWarning, match="movie.tif: the network is unsure"):
        vm.batch("movie.tif", "o", devices="cpu", progress=False)
    frames[2, 5, 5] = np.nan
    vm.io.write("movie.tif", frames, axes="TYX")
    with pytest.raises(vm.BatchError, match="NaN"):
        vm.batch("movie.tif", "new", devices="cpu", progress=False)


def test_files_are_shared_among_devices(opencl):
    for index in range(40):
        tifffile.imwrite(f"p/{index}.tif", discs(1 + index % 4))
    vm.batch("p", "both", steps="flip", devices=["cpu", opencl], progress=False)
    vm.batch("p", "one", steps="flip", devices="cpu", progress=False)
    assert results_in("both") == results_in("one")
    [run] = json.loads(Path("both/voxmill.json").read_bytes())["runs"]
    assert {it["device"] for it in run["files"]} == {"native CPU", opencl.name}


@pytest.mark.parametrize("out", ["a.tif", "a.zarr"])
def test_a_large_image_goes_to_the_device_and_back_in_slabs(opencl, out):
    image = np.tile(noise((37, 700, 7), "uint32") % 5, 100)
    np.save("a.npy", image)
    vm.batch("a.npy", out, steps="input", progress=False)
    np.testing.assert_array_equal(vm.io.read(out).data, image)


@pytest.mark.filterwarnings("ignore:a.tif. the network is unsure")
@pytest.mark.parametrize("shape", [(48, 120), (48, 120, 3), (9, 48, 120)])
def test_devices_draw_the_same_overlay(opencl, shape):
    image = discs(3) if shape[-1] != 3 else 255 - discs(3)[..., None]
    vm.io.write("a.tif", np.broadcast_to(image, shape) + noise(shape, "uint8") % 9)
    native, other = (
        np.asarray(Image.open(vm.batch("a.tif", "o", devices=it, progress=False)[0].outputs[2]))
        for it in ("cpu", opencl)
    )
    # The labels may differ in a few pixels.
    assert (native != other).any(axis=2).mean() < 0.002
    assert (native.min(), native.max()) == (0, 255)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_pointwise_steps_in_one_pass_equal_separate_ones(device, dtype):
    image = vm.asarray(noise((300, 400), dtype))
    steps = ["subtract 100", "multiply 3", "add input", "isclose 7", "where 90 input", "add 120"]
    steps += ["divide 7", "multiply 1.1", "add 0.3"]
    apart = " | ".join(f"{step} save s{index}" for index, step in enumerate(steps))
    expected = vm.Pipeline(apart)(image).numpy()
    device.release_memory()
    before = device.stats()["peak_bytes"]
    fused = vm.Pipeline(" | ".join(steps))(image)
    assert device.stats()["peak_bytes"] - before < 1.2 * expected.nbytes
    np.testing.assert_array_equal(fused, expected)


def test_a_long_chain_of_pointwise_steps_is_cut_into_passes():
    image = vm.asarray(np.ones((3, 4), np.int32), device="cpu")
    names = " | ".join(f"input | flip as a{it}" for it in range(30))
    sums = " | ".join(f"add a{it}" for it in range(30))
    np.testing.assert_array_equal(vm.Pipeline(f"{names} | {sums}")(image), 31)
    with pytest.raises(TypeError, match="column 16: invert"):
        vm.Pipeline("multiply 1.5 | invert | add 1")(image)


def test_the_command_does_not_import_numpy():
    tifffile.imwrite("a.tif", discs(1))
    words = ["segment", "a.tif", "--out", "o", "--device", "cpu"]
    Path("voxmill").write_text("from voxmill.__main__ import main; main()")
    for start in (["-m", "voxmill"], ["voxmill"]):
        done = run_python("-X", "importtime", *start, *words, cwd=None)
        assert ("1 object" in done.stdout, "numpy" in done.stderr) == (True, False)
    Path("voxmill").write_text("import voxmill as vm; print(vm.ones(3, device='cpu').sum())")
    assert run_python("voxmill", cwd=None).stdout == "3.0\n"


def test_python_s_batch_is_the_command_s(capsys):
    for name, count in {"p/a.tif": 1, "p/c.tif": 3, "-d.tif": 2}.items():
        tifffile.imwrite(name, discs(count))
    options = {"spacing": (0.5, 0.25), "region": "x=:100", "devices": "cpu"}
    vm.batch([Path("p"), "-d.tif"], "python", steps=vm.Pipeline(MEASURE), **options)
    assert "3/3 images" in capsys.readouterr().err
    words = ["--spacing=0.5,0.25", "--region=x=:100", "--device=cpu", "--", "p", "-d.tif"]
    succeed("run", "--out=command", "--steps", MEASURE, *words)
    assert results_in("python") == results_in("command")

    Path("p/b.tif").write_text("broken")
    seen, options = [], options | {"steps": MEASURE, "skip_existing": True}
    with pytest.raises(vm.BatchError, match=r"1 of 3 inputs failed: p/b\.tif: not a") as caught:
        vm.batch("p/*.tif", "python", **options, progress=lambda *it: seen.append(it))
    assert [it.status for it in caught.value.results] == ["skipped", "failed", "skipped"]
    assert caught.value.results[0].outputs == [Path("python/a.csv"), Path("python/a.nuclei.tif")]
    assert (seen, capsys.readouterr().err) == ([(it, 3) for it in range(4)], "")
    for wrong in ({"channel": -1}, {"format": "png"}, {"steps": "flip", "diameter": 3}):
        with pytest.raises(ValueError, match=list(wrong)[-1]):
            vm.batch("p", "new", **wrong)
    with pytest.raises(TypeError, match="inputs must be"):
        vm.batch([discs(1)], "new")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_in_python_leaves_a_batch_that_can_go_on():
    for index in range(300):
        tifffile.imwrite(f"p/{index}.tif", np.tile(discs(1), (3, 3)))
    options = {"devices": "cpu", "skip_existing": True}
    with pytest.raises(KeyboardInterrupt):
        vm.batch(
            "p", "o", **options, progress=lambda n, _: n and os.kill(os.getpid(), signal.SIGINT)
        )
    tables = len(list(Path("o").glob("[0-9]*.csv")))
    assert 0 < tables < 300
    assert len(rows_of(Path("o/combined.csv"))) == 9 * tables
    assert len(names_in(Path("o"))) == 3 * tables + 4
    results = vm.batch([f"p/{it}.tif" for it in range(tables + 1)], "o", **options, progress=False)
    assert [it.status for it in results] == ["skipped"] * tables + ["done"]
