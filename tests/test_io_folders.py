"""Folders whose files' names say channels and positions."""

import numpy as np
import pytest
import tifffile

import voxmill as vm
from file_support import assert_reads, assert_refused, noise
from tiff_dialects import metaseries_text, ome_files

DATA = noise((2, 3, 6, 7), "uint16")
GUID = "{c}F2E4D1C-AAAA-4BBB-8CCC-01234567890{z}"


def write(folder, pattern, dyes=("", ""), data=DATA):
    for c, z in np.ndindex(data.shape[:2]):
        name = pattern.format(c=c + 1, z=z + 1, dye=dyes[c], running=3 * c + z)
        tifffile.imwrite(folder / f"{name}.tif", data[c, z])


@pytest.mark.parametrize(
    ("pattern", "dyes"),
    [
        ("B07_s1_w{c}_z{z}", None),
        ("B07_s1_w{c}" + GUID + "_z{z}", None),
        ("scan{running}_ch{c}_z{z}", None),
        ("exp_w{c}{dye}_z{z}", ("DAPI", "Cy5")),
        ("exp_w{c}{dye}_z{z}", ("405nm", "488nm")),
        ("img_000000000_{dye}_00{z}", ("Left_cam", "Right_cam")),
        ("cell 4-{dye}_z{z}", ("DAPI", "Lamin")),
        ("{dye}_00{z}", ("Cy3", "Cy5")),
        ("cell_{dye}_z{z}", ("488", "561")),
    ],
)
def test_names_say_channels(tmp_path, pattern, dyes):
    write(tmp_path, pattern, dyes or ("", ""))
    assert assert_reads(tmp_path, DATA, "CZYX").channels == dyes


def test_a_file_a_dye(tmp_path):
    write(tmp_path, "{dye}", ("DAPI", "GFP"), DATA[:, :1])
    tifffile.imwrite(tmp_path / "DAPI_thumb.tif", DATA[0, 0, :2])
    assert assert_reads(tmp_path, DATA[:, 0], "CYX").channels == ("DAPI", "GFP")


def test_metadata_says_channels(tmp_path):
    for number, dye in enumerate(["DAPI", "FITC"]):
        text = metaseries_text(dye)
        tifffile.imwrite(tmp_path / f"{number}.tif", DATA[number, 0], description=text)
    assert assert_reads(tmp_path, DATA[:, 0], "CYX").channels == ("DAPI", "FITC")
    tifffile.imwrite(tmp_path / "2.tif", DATA[0, 0], description=text)
    assert_refused(tmp_path, "different channels")


@pytest.mark.parametrize(
    "pattern",
    ["B07_s{z}_w{c}", "B0{z}_w{c}", "cell{z}_ch{c}", "r01c0{z}f01p01-ch{c}sk1fk1fl1"],
)
def test_positions_are_series(tmp_path, pattern):
    write(tmp_path, pattern)
    for series in range(3):
        assert_reads(tmp_path, DATA[:, series], "CYX", series=series)


@pytest.mark.parametrize(
    ("pattern", "dyes"),
    [
        ("{dye}_z{z}", ("control", "treated")),
        ("{dye}_z{z}", ("DAPI", "anti_rabbit_GFP")),
        ("{running}_ch{c}", ("", "")),
    ],
)
def test_no_axis_is_guessed(tmp_path, pattern, dyes):
    write(tmp_path, pattern, dyes)
    assert_refused(tmp_path, "is not one stack")


def test_a_dye_that_only_leads_up_to_a_number_is_no_channel(tmp_path):
    write(tmp_path, "dapi{z}", data=DATA[:1])
    assert_reads(tmp_path, DATA[0], "ZYX")


def test_a_data_set_is_not_stacked_with_other_files(tmp_path):
    ome_files(tmp_path)
    vm.io.write(tmp_path / "z.tif", DATA[0])
    assert_refused(tmp_path, "part of a data set")
