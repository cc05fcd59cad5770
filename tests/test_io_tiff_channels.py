"""Channel names and the time between frames, in ImageJ TIFF and OME-TIFF."""

import pytest
import tifffile

import voxmill as vm
from file_support import noise, shape_of

NAMES = ("DAPI", "β-tubulin <488>", "", "Cy5 & more")


@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif", "a.labels.tif"])
@pytest.mark.parametrize("axes", ["TZCYX", "CTYX", "TYX"])
def test_they_are_kept(tmp_path, name, axes):
    names = NAMES if "C" in axes else NAMES[:1]
    vm.io.write(tmp_path / name, noise(shape_of(axes)), axes, channels=names, interval=0.1)
    scan = vm.io.read(tmp_path / name)
    assert (scan.channels, scan.interval) == (names, 0.1)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["DAPI\nmore", "GFP"] * 2, ("DAPI", "GFP")),
        (["DAPI", "GFP", "", ""], ("DAPI", "GFP")),
        (["a", "b", "c", "d"], None),
        (["c:1/2 - scan.czi", "c:2/2 - scan.czi"] * 2, None),
    ],
)
def test_imagej_labels_name_the_channels(tmp_path, order, labels, names):
    about = {"axes": "TCYX", "Info": "x", "Labels": labels, "finterval": 1.5, "tunit": "min"}
    data = noise((2, 2, 5, 6))
    tifffile.imwrite(tmp_path / "a.tif", data, imagej=True, byteorder=order, metadata=about)
    scan = vm.io.read(tmp_path / "a.tif")
    assert (scan.channels, scan.interval) == (names, 90)


@pytest.mark.parametrize(
    ("times", "interval"),
    [
        ({"TimeIncrement": 250, "TimeIncrementUnit": "ms"}, 0.25),
        ({"TimeIncrement": 0, "Plane": {"DeltaT": [1, 1.1, 3, 3.1, 5, 5.1]}}, 2),
        ({}, None),
    ],
)
def test_ome_states_the_interval_or_each_planes_time(tmp_path, times, interval):
    about = {"axes": "TCYX", "Channel": {"Name": ["DAPI", "GFP"]}, **times}
    tifffile.imwrite(tmp_path / "a.ome.tif", noise((3, 2, 5, 6)), metadata=about)
    scan = vm.io.read(tmp_path / "a.ome.tif")
    assert (scan.channels, scan.interval) == (("DAPI", "GFP"), interval)
