"""Channel names and the time between frames, from a file to the results."""

import json
from pathlib import Path

import dask.array as da
import numpy as np
import pytest

import voxmill as vm
import voxmill.dask
from command_support import discs, rows_of, succeed

NAMES = ("=GFP", "Hoechst 33342", "488")
ABOUT = {"axes": "TCYX", "channels": NAMES, "interval": 2.5}
MOVIE = np.array([[discs(1), discs(2), discs(3)], [discs(1), discs(4), discs(3)]])
COUNT = "threshold | label | regionprops_table properties=label"


@pytest.fixture(autouse=True)
def movie(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOXMILL_DEVICE", "cpu")
    vm.io.write("a.tif", MOVIE, **ABOUT)
    with vm.use("cpu"):
        yield


def described(path, **options):
    scan = vm.io.read(path, **options)
    return scan.channels, scan.interval


def batch(path="a.tif", out="o", **options):
    return vm.batch(path, out, progress=False, **options)[0]


@pytest.mark.parametrize(
    ("region", "wanted"),
    [
        ({"Y": slice(5)}, (NAMES, 2.5)),
        ({"C": 1}, (NAMES[1:2], 2.5)),
        ({"C": slice(1, None), "T": 0}, (NAMES[1:], None)),
    ],
)
def test_a_region_has_the_names_of_its_channels(region, wanted):
    assert described("a.tif", region=region) == wanted


@pytest.mark.parametrize(
    ("about", "message"),
    [
        ({"channels": NAMES[:2]}, "need 3"),
        ({"channels": ["a", "b\n", "c"]}, "one line"),
        ({"interval": 0}, "positive"),
        ({"interval": float("nan")}, "positive"),
        ({"axes": "ZCYX"}, "no time axis"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(about, message):
    with pytest.raises(ValueError, match=message):
        vm.io.write("b.tif", MOVIE, **ABOUT | about)
    with pytest.raises(ValueError, match=message):
        vm.Pipeline("flip")(MOVIE, **ABOUT | about)


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        (["b.ome.tif"], (NAMES, 2.5)),
        (["b.zarr"], (NAMES, 2.5)),
        (["b.tif", "--axes=ZCYX"], (NAMES, None)),
        (["b.tif", "--axes=TZYX"], (None, 2.5)),
        (["b.tif", "--region=c=2"], (NAMES[2:], 2.5)),
    ],
)
def test_convert_keeps_what_still_holds(options, wanted):
    succeed("convert", "a.tif", *options)
    assert described(options[0]) == wanted


def test_info_shows_them():
    printed = succeed("info", "a.tif")
    assert '0 "=GFP", 1 "Hoechst 33342", 2 "488"\n  time between frames: 2.5 s' in printed
    [series] = json.loads(succeed("info", "a.tif", "--json"))["series"]
    assert (series["channels"], series["interval"]) == (list(NAMES), 2.5)


@pytest.mark.parametrize("tile", [None, 40])
@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"steps": "gaussian_filter 1"}, (NAMES, 2.5)),
        ({"steps": "gaussian_filter 1", "format": "ome.zarr"}, (NAMES, 2.5)),
        ({"steps": "input", "channel": "=gfp", "time": 1}, (NAMES[:1], None)),
        ({"steps": "channel 488 | threshold | label"}, (NAMES[2:], 2.5)),
        ({"steps": "channel0 | add channel1"}, (None, 2.5)),
        ({"steps": "hessian_matrix sigma=1 | hessian_matrix_eigvals", "channel": 0}, (None, 2.5)),
    ],
)
def test_a_result_is_named_after_the_channel_that_it_comes_from(options, wanted, tile):
    assert described(batch(tile=tile, **options).outputs[0]) == wanted


def test_a_pipeline_writes_them_to_its_file():
    vm.Pipeline("flip")("a.tif", out="b.tif")
    vm.Pipeline("flip")(MOVIE, out="c.tif", **ABOUT)
    vm.Pipeline("flip")("a.tif", axes="ZTYX", out="d.tif")
    assert [described(f"{it}.tif") for it in "bcd"] == [(NAMES, 2.5), (NAMES, 2.5), (None, None)]


def test_steps_find_a_channel_wherever_a_file_has_it():
    vm.io.write("b.tif", MOVIE[:, ::-1], **ABOUT | {"channels": NAMES[::-1]})
    vm.io.write("gain.tif", np.ones_like(MOVIE[0]) * np.uint8([1, 2, 3])[:, None, None], "CYX")
    steps = vm.Pipeline('channel "=GFP" | maximum x2=channel(488)')
    for path in ("a.tif", "b.tif"):
        np.testing.assert_array_equal(steps(path), np.maximum(MOVIE[:, 0], MOVIE[:, 2]))
    found = vm.Pipeline('channel 488 | subtract "gain.tif"')("a.tif")
    np.testing.assert_array_equal(found, MOVIE[:, 2] - 3)


@pytest.mark.parametrize(
    ("names", "channel", "message"),
    [
        (NAMES, "DAPI", 'is "DAPI", and the image\'s are 0 "=GFP", 1 "Hoechst 33342", 2 "488"'),
        (NAMES, 3, 'are 0 "=GFP"'),
        (("a", "gfp", "Gfp"), "GFP", 'several channels are called "GFP".*: 0 "a", 1 "gfp"'),
        (None, "DAPI", "have no names: choose 0 to 2"),
    ],
)
def test_an_unknown_or_ambiguous_name_is_an_error(names, channel, message):
    vm.io.write("b.tif", MOVIE, "TCYX", channels=names)
    with pytest.raises(vm.BatchError, match=message):
        batch("b.tif", channel=channel)
    with pytest.raises(ValueError, match=f"line 1, column 1: .*{message}"):
        vm.Pipeline(f"channel {channel}")("b.tif")


def test_tables_have_the_time_and_the_channels_names():
    rows = rows_of(batch(steps="max").outputs[0])
    assert list(rows[0]) == ["value", "frame", "time", "channel", "channel_name"]
    names = ["'=GFP", *NAMES[1:]]
    wanted = [(time, name) for time in ("0", "2.5") for name in names]
    assert [(it["time"], it["channel_name"]) for it in rows] == wanted
    assert {it["time"] for it in rows_of(batch(steps=COUNT, time=1).outputs[0])} == {"2.5"}
    assert "time" not in vm.Pipeline(COUNT)(MOVIE, axes="TCYX")


@pytest.mark.parametrize("start", ["input", "channel 'hoechst 33342'"])
def test_dask_gives_the_same_table(start):
    steps = vm.Pipeline(f"{start} | {COUNT}")
    wanted = steps(MOVIE, **ABOUT)
    lazy = voxmill.dask.apply(steps, da.from_array(MOVIE, (1, 1, 48, 60)), device="cpu", **ABOUT)
    found = lazy.compute(scheduler="sync")
    assert list(found) == list(wanted)
    for name in wanted:
        np.testing.assert_array_equal(found[name], wanted[name])
    np.testing.assert_array_equal(found["time"], found["frame"] * 2.5)


def test_segment_takes_the_nuclear_stain_and_says_so():
    result = batch()
    assert 'channel 1 "Hoechst 33342", a nuclear stain' in result.notes
    assert [it["time"] for it in rows_of(Path("o/a.csv"))] == ["0"] * 2 + ["2.5"] * 4
    assert described("o/a.labels.tif") == (None, 2.5)
    [run] = json.loads(Path("o/voxmill.json").read_bytes())["runs"]
    wanted = {"channel": 1, "channel_name": NAMES[1], "channels": list(NAMES)}
    assert {name: run["files"][0]["choices"][name] for name in wanted} == wanted
    chosen = batch(channel=0, time=0)
    assert (chosen.summary, chosen.notes[1]) == ("1 object", 'channel 0 "=GFP"')


def test_a_batch_says_if_its_channels_differ():
    vm.io.write("b.tif", MOVIE[0], "CYX", channels=NAMES)
    assert "different channels" not in succeed("segment", "*.tif", "--out=o", "--time=0")
    vm.io.write("b.tif", MOVIE[0, ::-1], "CYX", channels=NAMES[::-1])
    assert "different channels" in succeed("segment", "*.tif", "--out=o", "--time=0")
