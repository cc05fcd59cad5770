"""Plates of discs, and the tables that a batch makes of them."""

from pathlib import Path

import pytest
import tifffile

import voxmill as vm
from command_support import discs, rows_of

NAMES = "*_{well}_s{site}_w{channel}.tif"
MEASURE = (
    "channel0 | greater 100 | label"
    " | regionprops_table intensity_image=channel1 properties=label,area,intensity_mean"
)
COUNTS = {"A01": (3, 1), "A02": (0, 0), "B10": (2, 4)}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOXMILL_DEVICE", "cpu")


def put(path, image, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, image, photometric="minisblack", **options)


def put_plate(name="p/x_{well}_s{site}_w{channel}.tif", counts=COUNTS, **fields):
    """The second channel is even, at 10 times the site's number."""
    for well, sites in counts.items():
        row, column = ord(well[0]) - 64, int(well[1:])
        for site, count in enumerate(sites, 1):
            for channel, image in enumerate([discs(count), discs(0) * site], 1):
                place = {"well": well, "row": row, "column": column, "site": site, **fields}
                put(name.format(**place, channel=channel, number=row * 12 - 12 + column), image)


def measure(inputs="p", names=NAMES, steps=MEASURE, out="o", **options):
    return vm.batch(inputs, out, steps=steps, names=names, devices="cpu", progress=False, **options)


def table(name, columns):
    """Some columns of a table in the results, as a text for each row."""
    return [
        " ".join(row[it] for it in columns.split()) for row in rows_of(Path("o", f"{name}.csv"))
    ]


def assert_counts():
    assert table("wells", "well images count") == ["A01 2 4", "A02 2 0", "B10 2 6"]
    assert table("wells", "intensity_mean_mean") == ["12.5", "", "16.6666666667"]
