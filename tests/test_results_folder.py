"""A folder of results loses nothing, and its record and combined table describe what is in it."""

import json
import os
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr

import voxmill as vm
from command_support import command, discs, names_in, rows_of, succeed
from support import ROOT

MEASURE = ["--steps", "threshold | label save nuclei | regionprops_table properties=label,area"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOXMILL_DEVICE", "cpu")


def put(counts):
    for name, count in counts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(name, discs(count))


def counts(path="o/combined.csv"):
    return Counter(row["file"] for row in rows_of(Path(path)))


def contents():
    return {it: it.is_file() and it.read_bytes() for it in Path().rglob("*")}


def refusal(*arguments):
    before, done = contents(), command(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    assert contents() == before
    return done.stderr


def redone(*arguments):
    printed = succeed(*arguments, "--skip-existing").splitlines()
    return [it.split(":")[0] for it in printed if " in 0." in it or " in 1." in it]


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["run", "new", "--out", "raw", "--steps", "threshold"], "raw/a.tif"),
        (["run", "new/a.tif", "--out", "raw/a.tif", "--steps", "threshold"], "raw/a.tif"),
        (["run", "new", "--out", "raw", *MEASURE], "raw/a.nuclei.tif"),
        (["convert", "new/a.tif", "raw/a.tif"], "raw/a.tif"),
        (["segment", "new/a.tif", "--out", "raw"], "raw/a.csv"),
        (["segment", "new", "--out", "raw"], "raw/combined.csv"),
    ],
)
def test_a_file_that_voxmill_did_not_write_is_kept(arguments, name):
    put({"new/0.tif": 1, "new/a.tif": 3, name: 4})
    before = Path(name).read_bytes()
    assert f"{name}: exists, and no record lists it" in refusal(*arguments)
    succeed(*arguments, "--overwrite")
    assert Path(name).read_bytes() != before


def test_a_zarr_group_of_other_arrays_is_kept():
    put({"a.tif": 3})
    zarr.open_group("all.zarr", mode="w", zarr_format=2).create_array("A1", data=discs(1))
    assert "all.zarr" in refusal("run", "a.tif", "--out", "all.zarr", "--steps", "threshold")
    assert "all.zarr" in refusal("convert", "a.tif", "all.zarr")
    assert "Zarr store" in refusal("segment", "a.tif", "--out", "all.zarr")


def test_a_result_that_the_user_has_changed_is_kept():
    put({"p/a.tif": 3, "p/b.tif": 2})
    run = ["run", "p", "--out", "o", *MEASURE]
    succeed(*run, "--format", "ome.zarr")
    zarr.open("o/a.nuclei.ome.zarr")["0"][0, 0] = 9
    assert "a.nuclei.ome.zarr: has changed" in refusal(*run, "--format", "ome.zarr")
    succeed(*run)
    Path("o/a.csv").write_text(Path("o/a.csv").read_text().replace("3,", "4,"))
    assert "a.csv: has changed since voxmill wrote it" in refusal(*run)
    done = command(*run, "--skip-existing")
    assert (done.returncode, done.stdout.count("skipped")) == (0, 2)
    assert "a.csv has changed since voxmill wrote it, so combined.csv leaves it out" in done.stderr
    assert counts() == {"p/b.tif": 2}


def test_a_project_may_be_copied_and_moved():
    put({"one/p/a.tif": 3, "one/p/b.tif": 2})
    succeed("run", "one/p", "--out", "one/o", *MEASURE)
    shutil.copytree("one", "two", copy_function=shutil.copy)
    shutil.rmtree("one")
    assert redone("run", "two/p", "--out", "two/o", *MEASURE) == []
    succeed("run", "two/p", "--out", "two/o", *MEASURE)
    assert counts("two/o/combined.csv") == {"two/p/a.tif": 3, "two/p/b.tif": 2}


def test_a_plate_that_was_put_away_keeps_its_results():
    put({"p/a.tif": 3, "q/a.tif": 2})
    succeed("run", "p", "--out", "o", *MEASURE)
    shutil.rmtree("p")
    succeed("run", "q", "--out", "o", *MEASURE)
    assert counts() == {"p/a.tif": 3, "q/a.tif": 2}


def test_skip_existing_redoes_what_has_changed():
    put({"p/a.tif": 3, "p/b.tif": 2, "dark.tif": 0})
    run = ["run", "p", "--out", "o", "--steps", f"maximum x2='dark.tif' | {MEASURE[1]}"]
    assert redone(*run) == ["p/a.tif", "p/b.tif"]
    Path("p/b.tif").touch()
    before = Path("p/a.tif").stat()
    put({"p/a.tif": 1})
    os.utime("p/a.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone(*run) == ["p/a.tif"]
    assert counts() == {"p/a.tif": 1, "p/b.tif": 2}
    put({"dark.tif": 4})
    assert redone(*run) == ["p/a.tif", "p/b.tif"]
    assert counts() == {"p/a.tif": 4, "p/b.tif": 4}
    assert redone(*run, "--spacing", "2,2") == ["p/a.tif", "p/b.tif"]
    assert redone("segment", "p", "--out", "o") == ["p/a.tif", "p/b.tif"]
    assert "intensity_mean" in rows_of(Path("o/combined.csv"))[0]


@pytest.mark.parametrize("name", ["slices", "a.zarr"])
def test_a_change_within_a_folder_is_seen(name):
    def save(count):
        put({"slices/z0.tif": 1, "slices/z1.tif": count})
        vm.io.write("a.zarr", np.stack([discs(1), discs(count)]))

    save(1)
    run = ["run", name, "--stack", "--out", "slices/o", *MEASURE]
    assert (redone(*run), redone(*run)) == ([name], [])
    save(2)
    assert redone(*run) == [name]


def test_a_huge_input_is_told_by_its_times():
    image = np.lib.format.open_memmap("a.npy", "w+", np.uint8, (17_000, 17_000))
    run = ["run", "a.npy", "--region", "y=20:30,x=:10", "--out", "b.npy", "--steps", "flip"]
    assert (redone(*run), redone(*run)) == (["a.npy"], [])
    image[20, 0] = 7
    image.flush()
    assert redone(*run) == ["a.npy"]
    assert np.load("b.npy")[-1, -1] == 7


def test_an_input_that_failed_does_not_get_its_old_rows_back():
    put({"p/a.tif": 3, "p/b.tif": 4})
    run = ["run", "p", "--out", "o", *MEASURE]
    succeed(*run)
    table = Path("o/a.csv").read_bytes()
    assert command(*run, "--channel", "7").returncode == 1
    assert counts() == {"p/a.tif": 3, "p/b.tif": 4}
    Path("p/a.tif").write_bytes(Path("p/a.tif").read_bytes()[:1000])
    assert "earlier results were moved to o/outdated" in command(*run).stderr
    assert command(*run, "--skip-existing").returncode == 1
    assert counts() == {"p/b.tif": 4}
    assert (Path("o/a.csv").exists(), Path("o/outdated/a.csv").read_bytes()) == (False, table)


def test_the_combined_table_follows_the_folder(monkeypatch):
    put({"p/a.tif": 3, "q/a.tif": 4, "q/b.tif": 2})
    succeed("run", "q/a.tif", "--out", "o", *MEASURE)
    assert not Path("o/combined.csv").exists()
    succeed("run", "p/a.tif", "--out", "o", *MEASURE)
    assert list(counts().items()) == [("p/a.tif", 3), ("q/a.tif", 4)]
    put({"q/a.tif": 1})
    Path("o/p_a.csv").unlink(missing_ok=True)
    Path("o/a_tif.csv").unlink(missing_ok=True)
    succeed("run", "q", "--out", "o", *MEASURE)
    assert counts() == {"q/a.tif": 1, "q/b.tif": 2}
    printed = succeed("run", "p", "--out", "o", *MEASURE, "--region", "x=:60")
    assert "were not all made in the same way" in printed

    root = Path.cwd()
    for plate in "pq":
        monkeypatch.chdir(root / plate)
        succeed("run", "a.tif", "--out", "../both", *MEASURE)
    assert counts("../both/combined.csv") == {str(root / "p/a.tif"): 3, str(root / "q/a.tif"): 1}


@pytest.mark.parametrize("options", [[], ["--tile", "30"]])
def test_runs_at_once_into_one_folder_lose_and_mix_nothing(options):
    plates = {"p": 1, "q": 2, "r": 3, "s": 4}
    wanted = {f"{plate}/{it}.tif": count for plate, count in plates.items() for it in range(12)}
    put(wanted)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda it: succeed("run", it, "--out=o", *MEASURE, *options), [*plates, "p"]))
    assert counts() == wanted
    [run] = json.loads(Path("o/voxmill.json").read_bytes())["runs"]
    assert len(names_in(Path("o"))) == 2 * len(run["files"]) + 4 == 2 * len(wanted) + 4
    for file in run["files"]:
        table, labels = (Path("o", it) for it in file["outputs"])
        assert len(rows_of(table)) == tifffile.imread(labels).max() == wanted[file["given"]]


def test_what_a_killed_run_left_hidden_is_removed():
    put({"a.tif": 1, "o/.voxmill-dead/a.labels.tif": 1})
    Path("o/.voxmill-dead/in-use.lock").touch()
    Path("o/.voxmill-lock").touch()
    succeed("run", "a.tif", "--out", "o", "--steps", "flip")
    assert names_in(Path("o")) == ["a.tif", "voxmill.json"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not Unicode")
def test_names_that_are_not_unicode_stay_apart():
    put({os.fsdecode(b"p/\xb5.tif"): 1, os.fsdecode(b"p/\xe4.tif"): 2})
    for _ in range(2):
        succeed("run", "p", "--out", "o", *MEASURE)
    assert (len(rows_of(Path("o/combined.csv"))), len(names_in(Path("o")))) == (3, 8)


def test_a_record_of_0_1_0_still_opens(tmp_path):
    put({"p/a.tif": 3, "p/b.1.tif": 2, "p/c.tif": 1, "q/a.tif": 4})
    record = (ROOT / "tests/stored/voxmill-0.1.0.json").read_text()
    Path("o").mkdir()
    Path("o/voxmill.json").write_text(record.replace("/data", str(tmp_path)))
    for stem in ("a", "b.1"):
        put({f"o/{stem}.labels.tif": 1, f"o/{stem}.overlay.png": 1})
        Path(f"o/{stem}.csv").write_text("label,area\n1,9\n")
    Path("o/combined.csv").write_text("file,label,area\n")
    assert command("segment", "q", "--out", "o").returncode == 0
    assert {Path(it).name: n for it, n in counts().items()} == {"a.tif": 4, "b.1.tif": 1}
    assert counts()[str(tmp_path / "p/a.tif")] == 1
    assert redone("segment", "p", "--out", "o") == ["p/a.tif", "p/b.1.tif", "p/c.tif"]
    assert counts() == {"p/a.tif": 3, "p/b.1.tif": 2, "p/c.tif": 1, "q/a.tif": 4}


def test_an_unknown_extension_is_not_made_a_folder():
    put({"a.tif": 3})
    assert "outlines.shp" in refusal("run", "a.tif", "--out=outlines.shp", "--steps", "threshold")
    assert "must end in .csv" in refusal("run", "a.tif", "--out=rows.parquet", *MEASURE)
    assert "need a folder" in refusal("segment", "a.tif", "--out=labels.tif")
    for folder in ("sigma0.5um", "2027.01.02", "results.v2", "results.old/", "results.old"):
        succeed("run", "a.tif", "--out", folder, "--steps", "threshold")
        assert Path(folder, "a.tif").is_file()
