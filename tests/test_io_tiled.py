"""Tiled runs from file to file, and resuming them."""

import json
import os
import signal

import numpy as np
import pytest
import tifffile
import zarr

import voxmill as vm
from command_support import COMMAND, command, names_in, succeed
from support import EXAMPLE, blobs, noise, run_python

MAIN = "gaussian_filter 1.5 | threshold | label"
DIES_AT_A_LARGE_FILE = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
"""


@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif", "labels.tif", "a.npy", "a.png", "a.zarr"])
@pytest.mark.parametrize("axes", ["YX", "YXS", "SYX", "TZCYX", "XZY"])
@pytest.mark.parametrize("dtype", ["bool", "uint8"])
def test_a_file_is_the_same_box_by_box(tmp_path, name, axes, dtype):
    lengths = {"T": 2, "Z": 17, "C": 2, "S": 3, "Y": 21, "X": 270}
    image, steps = noise([lengths[it] for it in axes], dtype), vm.Pipeline("input")
    whole, tiled = tmp_path / "whole" / name, tmp_path / "tiled" / name
    whole.parent.mkdir()
    about = {"axes": axes, "spacing": [0.5] * len(set(axes) & set("ZYX")), "unit": "um"}
    try:
        vm.io.write(whole, image, **about)
    except vm.Error as error:
        with pytest.raises(type(error), match="PNG"):
            steps(image, **about, out=tiled, tile=[5, 8, 101], devices="cpu")
        assert names_in(tiled.parent) == []
        return
    steps(image, **about, out=tiled, tile=[5, 8, 101], devices="cpu")
    assert contents_of(tiled.parent) == contents_of(whole.parent)


def contents_of(folder):
    files = (it for it in folder.rglob("*") if it.is_file() and it.name != "voxmill.json")
    return {it.relative_to(folder): it.read_bytes() for it in files}


@pytest.mark.parametrize("given", ["in.tif", "in.ome.zarr"])
def test_run_within_a_memory_limit(device, tmp_path, given):
    vm.io.write(tmp_path / given, blobs((2, 40, 90, 110)), axes="TZYX")
    steps = f"{MAIN} save labels | regionprops_table properties=label,area,centroid"
    run = ["run", tmp_path / given, "--steps", steps, "--device", device.name, "--out"]
    assert "in tiles" not in succeed(*run, tmp_path / "whole")
    assert "(in tiles)" in succeed(*run, tmp_path / "tiled", "--memory", "4M")
    assert "in tiles" not in succeed(*run, tmp_path / "framewise", "--memory", "20M")
    for other in ("tiled", "framewise"):
        assert contents_of(tmp_path / other) == contents_of(tmp_path / "whole")


def test_segment_within_a_memory_limit(tmp_path):
    segment = ["segment", EXAMPLE, "--device", "cpu", "--out"]
    succeed(*segment, tmp_path / "whole")
    assert "24 objects" in succeed(*segment, tmp_path / "tiled", "--memory", "4M")
    assert contents_of(tmp_path / "tiled") == contents_of(tmp_path / "whole")
    succeed(*segment, tmp_path / "narrow", "--tile", "60", "--overlap", "1,4,4")
    assert contents_of(tmp_path / "narrow") == contents_of(tmp_path / "whole")


def test_the_picture_of_a_huge_image_is_reduced(tmp_path):
    y, x = np.ogrid[:2100, :2300]
    tifffile.imwrite(tmp_path / "a.tif", np.uint8(np.hypot(y % 99 - 50, x % 99 - 50) < 12) * 99)
    options = ["--device", "cpu", "--diameter", "24", "--tile", "1001"]
    succeed("segment", tmp_path / "a.tif", "--out", tmp_path, *options)
    coloured = np.ptp(vm.io.read(tmp_path / "a.overlay.png").data, axis=2) > 0
    inside = tifffile.imread(tmp_path / "a.labels.tif")[::2, ::2] > 0
    assert coloured[inside & ~np.roll(inside, 1, 0)].all()
    assert not coloured[~inside].any()


def test_a_step_that_cannot_be_tiled_leaves_nothing(tmp_path):
    run = ["run", EXAMPLE, "--steps", "threshold | skeletonize", "--out", tmp_path / "a.zarr"]
    done = command(*run, "--memory", "1M", "--device", "cpu")
    assert done.returncode == 1
    assert "column 13: skeletonize: cannot be tiled exactly" in done.stderr
    assert names_in(tmp_path) == []
    succeed(*run, "--memory", "1M", "--device", "cpu", "--overlap", "9")


@pytest.fixture
def killed(tmp_path):
    """The arguments of a run that was killed after some of its chunks, and those chunks."""
    image = noise((160, 256, 256), "uint16")
    # The system kills the run at its first large file: the first chunk that does not compress.
    image[:70, 8:] = 0
    vm.io.write(tmp_path / "in.tif", image)
    run = ["run", tmp_path / "in.tif", "--steps", "median_filter size=5", "--device", "cpu"]
    run += ["--out", tmp_path / "out.zarr"]
    done = run_python("-Bc", DIES_AT_A_LARGE_FILE + COMMAND, *run, "--tile", "16,256,256")
    assert done.returncode == -signal.SIGXFSZ
    chunks = sorted(tmp_path.glob(".*/**/0/*/0/0"))
    assert names_in(tmp_path) == [".voxmill-out.zarr.unfinished", "in.tif"]
    assert not list(tmp_path.rglob(".z*"))
    return run, chunks


def assert_finished(folder):
    expected = vm.median_filter(vm.asarray(tifffile.imread(folder / "in.tif"), device="cpu"), 5)
    np.testing.assert_array_equal(zarr.open(folder / "out.zarr")["0"], expected)
    assert names_in(folder) == ["in.tif", "out.zarr", "out.zarr.voxmill.json"]


def test_a_killed_run_resumes_from_its_whole_chunks(tmp_path, killed):
    run, (first, second, *_) = killed
    written = first.stat().st_mtime_ns
    second.write_bytes(second.read_bytes()[:-2])
    note = json.loads((tmp_path / ".voxmill-out.zarr.unfinished" / "run.json").read_text())
    assert (note["format"], note["image"]) == (1, "ZYX 160x256x256 uint16")
    succeed(*run, "--tile", "1")
    assert (tmp_path / "out.zarr/0/0/0/0").stat().st_mtime_ns == written
    assert_finished(tmp_path)


def test_chunks_of_a_changed_input_are_not_kept(tmp_path, killed):
    vm.io.write(tmp_path / "in.tif", noise((160, 256, 256), "uint16", seed=1))
    succeed(*killed[0], "--tile", "16,256,256")
    assert_finished(tmp_path)


def test_finished_time_points_are_not_read_again(tmp_path):
    image, given, out = noise((4, 300, 300), "uint8"), tmp_path / "in.zarr", tmp_path / "out.zarr"
    vm.io.write(given, image, axes="TYX")
    steps, (second, last) = vm.Pipeline("invert"), (given / f"0/{it}/0/0" for it in (1, 3))

    def overwrite(chunk, contents):
        before = chunk.stat()
        chunk.write_bytes(contents)
        os.utime(chunk, ns=(before.st_atime_ns, before.st_mtime_ns))

    # Damage that leaves sizes and times alone, so that the input counts as the same.
    whole = last.read_bytes()
    overwrite(last, bytes(len(whole)))
    with pytest.raises(ValueError, match="damaged"):
        steps(given, out=out, memory="2M", devices="cpu")
    assert not out.exists()
    overwrite(last, whole)
    overwrite(second, bytes(second.stat().st_size))
    steps(given, out=out, memory="2M", devices="cpu")
    np.testing.assert_array_equal(vm.io.read(out).data, ~image)
