"""A file with several series is a batch of them."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tifffile

import voxmill as vm
from command_support import command, discs, names_in, rows_of, succeed

MEASURE = "threshold | label | regionprops_table properties=label,area"
WELLS = [("A1", 3), ("A2", 1), ("B1", 2)]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOXMILL_DEVICE", "cpu")


def put(path, series):
    """Each series is a name, and an image or its number of discs."""
    Path(path).parent.mkdir(exist_ok=True)
    with tifffile.TiffWriter(path, ome=True) as writer:
        for name, image in series:
            image = discs(image) if isinstance(image, int) else image
            writer.write(image, metadata={"Name": name, "axes": "CYX"[-image.ndim :]})


def measure(inputs, steps=MEASURE, **options):
    return vm.batch(inputs, "o", steps=steps, devices="cpu", progress=False, **options)


def counts(*columns):
    rows = rows_of(Path("o/combined.csv"))
    return list(Counter(" ".join(row[it] for it in columns) for row in rows).items())


def statuses(inputs, **options):
    return [it.status for it in measure(inputs, skip_existing=True, **options)]


def test_segment_takes_each_series():
    put("p/a.ome.tif", WELLS)
    tifffile.imwrite("p/b.tif", discs(4))
    printed = succeed("segment", "p", "--out", "o")
    assert f'{Path("p/a.ome.tif")}, series 2 "B1": 2 objects' in printed
    for stem, count in {"a_s0_A1": 3, "a_s1_A2": 1, "a_s2_B1": 2, "b": 4}.items():
        assert vm.io.read(f"o/{stem}.labels.tif").data.max() == count
    wanted = [("0 A1", 3), ("1 A2", 1), ("2 B1", 2), (" ", 4)]
    assert counts("series", "series_name") == wanted
    assert list(rows_of(Path("o/combined.csv"))[0])[:6] == [
        "file",
        "series",
        "series_name",
        "well",
        "site",
        "label",
    ]
    assert rows_of(Path("o/a_s1_A2.csv"))[0]["series"] == "1"
    assert "series" not in rows_of(Path("o/b.csv"))[0]
    [run] = json.loads(Path("o/voxmill.json").read_bytes())["runs"]
    found = [(it.get("series"), it.get("series_name")) for it in run["files"]]
    assert found == [(0, "A1"), (1, "A2"), (2, "B1"), (None, None)]


def test_names_from_a_file_stay_harmless_and_distinct():
    names = ["../../up", "same", "SAME", "=1+1", 'C:\\a*?"b,c"', "x" * 400, "...", "a.labels", "b"]
    put("a.tif", [(name, 1) for name in [*names, "c", "d"]])
    results = measure("a.tif")
    stems = ["00_up", "01_same", "02_SAME", "03_1_1", "04_C_a_b_c", "05_" + "x" * 63, "06"]
    assert [it.outputs for it in results[:8]] == [
        [Path(f"o/a_s{stem}.csv")] for stem in [*stems, "07_a_labels"]
    ]
    assert [(it.series, it.series_name) for it in results[:9]] == list(enumerate(names))
    assert [it[0] for it in counts("series_name")][3:5] == ["'=1+1", names[4]]
    assert (names_in(Path()), len(names_in(Path("o")))) == (["a.tif", "o"], 15)


def test_series_that_are_chosen_one_by_one_keep_their_results():
    put("a.tif", WELLS)
    outputs = [measure("a.tif", series=it)[0].outputs[0].name for it in (1, 0, 1)]
    assert outputs == ["a.csv", "a_s0_A1.csv", "a.csv"]
    assert statuses("a.tif") == ["skipped", "skipped", "done"]
    assert counts("series") == [("0", 3), ("1", 1), ("2", 2)]
    with pytest.raises(vm.BatchError, match=r"a\.tif: series is 3, and the file's are 0"):
        measure("a.tif", series=3)


def test_a_record_with_the_series_among_its_settings_still_opens():
    put("a.tif", WELLS)
    measure("a.tif", series=2)
    record = json.loads(Path("o/voxmill.json").read_bytes())
    [run] = record["runs"]
    run["settings"]["reading"]["series"] = run["files"][0].pop("series")
    del run["files"][0]["series_name"]
    Path("o/voxmill.json").write_text(json.dumps(record))
    assert statuses("a.tif") == ["done", "done", "skipped"]
    assert len(rows_of(Path("o/a.csv"))) == 2


def put_movie():
    vm.io.write("m.tif", np.array([discs(3), discs(1), discs(2)]), "TYX")


def test_time_points_that_are_chosen_one_by_one_keep_their_results():
    put_movie()
    results = [measure("m.tif", time=it)[0] for it in (2, 0, 2, 0)]
    assert [it.outputs[0].name for it in results] == ["m.csv", "m_t0.csv"] * 2
    assert results[1].notes == ["results named m_t0"]
    assert [statuses("m.tif", time=it)[0] for it in range(3)] == ["skipped", "done", "skipped"]
    assert counts("frame") == [("0", 3), ("1", 1), ("2", 2)]


def test_a_whole_series_and_its_time_points_count_once():
    put_movie()
    measure("m.tif", time=1)
    [whole] = measure("*.tif", skip_existing=True)
    assert whole.notes == ["replaces the results of time point 1 alone"]
    printed = succeed("run", "m.tif", "--out=o", "--time=1", "--steps", MEASURE)
    assert f"it leaves out {Path('o/m_t1.csv')}" in printed
    assert [len(rows_of(Path(f"o/{it}.csv"))) for it in ("m", "m_t1", "combined")] == [6, 1, 6]


def test_each_time_point_of_each_series_has_a_name():
    with tifffile.TiffWriter("a.tif", ome=True) as writer:
        for name in "AB":
            writer.write(np.array([discs(1), discs(2)]), metadata={"Name": name, "axes": "TYX"})
    stems = [it.outputs[0].stem for time in (0, 1) for it in measure("a.tif", time=time)]
    assert stems == ["a_s0_A", "a_s1_B", "a_s0_A_t1", "a_s1_B_t1"]
    assert counts("series", "frame") == [("0 0", 1), ("0 1", 2), ("1 0", 1), ("1 1", 2)]


def test_a_record_with_the_time_among_its_settings_still_opens():
    put_movie()
    measure("m.tif", time=2)
    record = json.loads(Path("o/voxmill.json").read_bytes())
    [run] = record["runs"]
    run["settings"]["time"] = run["files"][0].pop("time")
    Path("o/voxmill.json").write_text(json.dumps(record))
    assert [statuses("m.tif", time=it)[0] for it in (0, 2)] == ["done", "skipped"]
    assert len(rows_of(Path("o/m.csv"))) == 2


def test_skip_existing_goes_series_by_series():
    put("p/a.tif", WELLS)
    measure("p")
    Path("o/a_s1_A2.csv").unlink()
    assert statuses("p") == ["skipped", "done", "skipped"]
    shutil.move("p", "q")
    assert statuses("q") == ["skipped"] * 3
    put("q/a.tif", [(name, 4) for name, _ in WELLS])
    assert statuses("q") == ["done"] * 3


def test_results_of_series_that_are_gone_are_set_aside():
    put("a.tif", WELLS)
    measure("a.tif")
    put("a.tif", [WELLS[0], WELLS[2]])
    with pytest.warns(UserWarning, match="earlier results were moved"):
        measure("a.tif")
    assert counts("series", "series_name") == [("0 A1", 3), ("1 B1", 2)]
    assert names_in(Path("o/outdated")) == ["a_s1_A2.csv", "a_s2_B1.csv"]


def test_one_series_may_fail():
    pair = np.stack([discs(1), discs(2)])
    put("a.tif", [("pair", pair), ("single", 3), ("pair", pair)])
    seen = []
    with pytest.raises(vm.BatchError, match=r'a\.tif, series 1 "single": the channel is 1') as info:
        vm.batch("a.tif", "o", steps=MEASURE, channel=1, progress=lambda *it: seen.append(it))
    assert [it.status for it in info.value.results] == ["done", "failed", "done"]
    assert seen == [(done, 3) for done in range(4)]
    assert counts("series") == [("0", 2), ("2", 2)]


def test_files_of_one_name_stay_apart_and_other_files_are_kept():
    put("p/a.tif", WELLS[:2])
    put("q/a.tif", WELLS)
    Path("o").mkdir()
    Path("o/q_a_s2_B1.csv").write_text("mine")
    with pytest.raises(ValueError, match="no record lists it"):
        measure(["p", "q"])
    assert names_in(Path("o")) == ["q_a_s2_B1.csv"]
    stems = [it.outputs[0].stem for it in measure(["p", "q"], overwrite=True)]
    assert stems == ["p_a_s0_A1", "p_a_s1_A2", "q_a_s0_A1", "q_a_s1_A2", "q_a_s2_B1"]


def test_a_later_file_of_the_same_name_has_one_stem_for_all_its_series():
    put("p/a.tif", WELLS[:2])
    put("q/a.tif", WELLS)
    measure("p")
    assert [it.outputs[0].stem for it in measure("q")] == [
        f"q_a_s{number}_{name}" for number, (name, _) in enumerate(WELLS)
    ]


def test_more_files_than_stay_open():
    for number in range(12):
        put(f"p/{number}.tif", WELLS[:2])
    measure("p", tile=32)
    assert [it[1] for it in counts("file", "series")] == [3, 1] * 12


@pytest.mark.parametrize(
    "words", [["convert", "a.tif"], ["run", "a.tif", "--steps=input", "--out"]]
)
def test_a_named_output_gets_the_series_in_its_name(words):
    put("a.tif", WELLS)
    Path("b_s2_B1.ome.tif").write_text("mine")
    assert "no record lists it" in command(*words, "b.ome.tif").stderr
    assert names_in(Path()) == ["a.tif", "b_s2_B1.ome.tif"]
    succeed(*words, "b.ome.tif", "--overwrite")
    for number, (name, count) in enumerate(WELLS):
        np.testing.assert_array_equal(vm.io.read(f"b_s{number}_{name}.ome.tif").data, discs(count))
    succeed(*words, "c.npy", "--series=1")
    np.testing.assert_array_equal(np.load("c.npy"), discs(1))


def test_convert_goes_on_after_a_series_that_fails():
    put("a.tif", [("real", discs(1).astype(np.float32)), ("whole", 2)])
    done = command("convert", "a.tif", "b.png")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert names_in(Path()) == ["a.tif", "b_s1_whole.png"]
