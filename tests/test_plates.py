"""Files are grouped into images by their names, and images into wells."""

import json
import shutil
import uuid
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr

import voxmill as vm
from command_support import command, discs, names_in, rows_of
from plate_support import NAMES, assert_counts, here, measure, put, put_plate, table  # noqa: F401
from vendor_writers import subblock, write_czi

COUNT = "greater 100 | label | regionprops_table properties=label,area"


def test_every_image_and_well_has_its_row():
    put_plate()
    results = measure()
    assert [it.outputs[0].name for it in results[:2]] == ["x_A01_s1.csv", "x_A01_s2.csv"]
    assert_counts()
    assert table("images", "file well site count")[1:3] == [
        "p/x_A01_s2_w1.tif A01 2 1",
        "p/x_A02_s1_w1.tif A02 1 0",
    ]
    assert table("combined", "well site label")[2:5] == ["A01 1 3", "A01 2 1", "B10 1 1"]
    well = rows_of(Path("o/wells.csv"))[0]
    assert list(well)[:4] == ["well", "images", "count", "count_per_image"]
    summaries = [float(well[f"intensity_mean_{it}"]) for it in ["mean", "median", "std"]]
    assert summaries == [12.5, 10, np.std([10, 10, 10, 20], ddof=1)]
    assert "label_mean" not in well


def test_a_plain_batch_lists_its_images_and_keeps_channels_apart():
    put("p/a.tif", np.stack([discs(1), discs(3)]), metadata={"axes": "CYX"})
    put("p/b.tif", np.stack([discs(0), discs(0)]), metadata={"axes": "CYX"})
    measure(names=None, steps=COUNT)
    assert table("images", "file count count_c0 count_c1") == ["p/a.tif 4 1 3", "p/b.tif 0 0 0"]
    assert not Path("o/wells.csv").exists()


def test_further_tables_are_not_counted():
    put_plate()
    steps = "channel1 | greater 0 | label | regionprops_table save fields\nchannel0 | " + COUNT
    measure(steps=steps)
    assert table("wells", "count") == ["4", "0", "6"]
    assert len(table("combined.fields", "well")) == 6


def identifier():
    return str(uuid.uuid4()).upper()


@pytest.mark.parametrize(
    "name",
    [
        "p/TimePoint_1/my screen_B07_{well}_s{site}_w{channel}.TIF",
        "p/{well}_s{site}_w{channel}.tif",
        "p/timepoint0/x_t0_{well}_s{site}_w{channel}_z0.tif",
        "p/Images/r{row:02}c{column:02}f{site:02}p01-ch{channel}sk1fk1fl1.tiff",
        "p/images/r{row:02}c{column:02}/r{row:02}c{column:02}f{site:02}p01-ch0{channel}t01.tiff",
        "p/AssayPlate_#655090_{well}_T0001F00{site}L01A0{channel}Z01C0{channel}.tif",
        "p/Image/W{number:04}F000{site}T0001Z001C{channel}.tif",
    ],
)
def test_instruments_names(name):
    put_plate(name)
    put("p/DC_DCAM#1_CAM1.tif", discs(1))
    if "/W" in name:
        Path("p/MeasurementResult.ome.xml").write_text('<OME><Plate Rows="8" Columns="12"/></OME>')
    measure(names="auto")
    assert_counts()


@pytest.mark.parametrize("names", ["auto", NAMES, "*_{well}_s{site}_w{channel}*.tif"])
def test_imagexpress_identifiers_and_thumbnails(names):
    put_plate()
    for path in [*Path("p").iterdir()]:
        put(f"p/{path.stem}_thumb{identifier()}.tif", discs(4)[::4, ::4])
        path.rename(f"p/{path.stem}{identifier()}.tif")
    measure(names=names)
    assert_counts()
    assert all("_w1" in it for it in table("images", "file"))


def test_a_cq1_plate_of_unknown_width_is_refused():
    put_plate("p/Image/W{number:04}F000{site}T0001Z001C{channel}.tif")
    with pytest.raises(vm.Error, match="how wide the plate is"):
        measure(names="auto")


def test_planes_and_time_points_are_stacked_without_projections():
    pixels = np.random.default_rng(0).integers(0, 99, (2, 11, 2, 5, 6), np.uint8)
    pixels[:, :, 1] = pixels[:, :1, 1]
    for t, z in np.ndindex(2, 11):
        folder = f"p/TimePoint_{t + 1}"
        put(f"{folder}/ZStep_{z + 1}/x_C03_w1.tif", pixels[t, z, 0])
        put(f"{folder}/ZStep_1/x_C03_w2.tif", pixels[t, 0, 1])
        put(f"{folder}/ZStep_0/x_C03_w1.tif", pixels[t, :, 0].max(0))
        put(f"{folder}/x_C03_w1.tif", pixels[t, :, 0].max(0))
    with pytest.warns(UserWarning, match="channel 2 have one plane, which is used for every"):
        measure(names="auto", steps="add 0")
    scan = vm.io.read("o/x_C03.tif")
    assert (scan.axes, scan.channels) == ("TZCYX", ("w1", "w2"))
    np.testing.assert_array_equal(scan.data, pixels)


HARMONY = """<Image><PlaneID>{z}</PlaneID><ChannelID>{channel}</ChannelID>
<ChannelName>{name}</ChannelName><ImageResolutionX Unit="m">5E-07</ImageResolutionX>
<PositionZ Unit="m">{height}E-06</PositionZ></Image>"""
YOKOGAWA = """<bts:MeasurementChannel bts:Ch="{channel}" bts:HorizontalPixelDimension="0.5"/>
<bts:Channel bts:Ch="{channel}" bts:Target="{name}"/>
<bts:MeasurementRecord bts:ZIndex="{z}" bts:Ch="{channel}" bts:Z="{height}"/>"""


@pytest.mark.parametrize(
    ("name", "sidecar", "entry"),
    [
        ("p/Images/r02c03f01p0{z}-ch{channel}sk1fk1fl1.tiff", "p/Images/Index.idx.xml", HARMONY),
        ("p/B03_T0001F001L01A01Z0{z}C0{channel}.tif", "p/MeasurementData.mlf", YOKOGAWA),
    ],
)
def test_channel_names_and_voxel_size_come_from_the_instruments_files(name, sidecar, entry):
    text = ""
    for z in [1, 2, 3]:
        for channel, stain in enumerate(["R&amp;D", "HOECHST 33342"], 1):
            put(name.format(z=z, channel=channel), discs(channel))
            text += entry.format(z=z, channel=channel, name=stain, height=2 * z - 5)
    Path(sidecar).write_text(f"<Root>{text}</Root>", encoding="utf-8-sig")
    measure(names="auto", steps="add 0")
    scan = vm.io.read("o/B03_s1.tif")
    assert (scan.channels, scan.unit) == (("R&D", "HOECHST 33342"), "um")
    assert scan.spacing == pytest.approx((2, 0.5, 0.5))


def test_channels_are_in_natural_order_and_named():
    for count, channel in enumerate(["2", "10", "Cy5", "dapi"]):
        put(f"p/x_A01_s1_w{channel}.tif", discs(count))
    measure(steps=COUNT)
    assert table("images", "count_c1 count_c2 count_c3") == ["1 2 3"]
    measure(steps=COUNT, channel="DAPI")
    assert table("images", "count") == ["3"]


def test_other_fields_are_columns_and_stay_text():
    put_plate("p/=cmd/{site}-{row}.{column}-{channel} {channel}0ms.tif")
    measure(names="{label}/{tile}-{row}.{col}-{channel} *.tif")
    assert_counts()
    assert table("images", "name_label tile")[:2] == ["'=cmd 1", "'=cmd 1"]
    assert "tile" not in rows_of(Path("o/wells.csv"))[0]
    assert table("wells", "name_label") == ["'=cmd"] * 3


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("p/{plate}/Images/r{row:02}c{column:02}f{site:02}p01-ch{channel}sk1fk1fl1.tiff", "auto"),
        ("p/{plate}_{well}_s{site}_w{channel}.tif", NAMES),
        ("p/{plate}_{well}_s{site}_w{channel}.tif", "{plate}_{well}_s{site}_w{channel}.tif"),
    ],
)
def test_two_plates_are_kept_apart(name, names):
    put_plate(name, {"A01": (1,)}, plate="one")
    put_plate(name, {"A01": (2,)}, plate="two")
    Path("map.csv").write_text("plate,well,drug\ntwo,A1,b\none,A1,a\n")
    measure(names=names, plate_map="map.csv")
    assert table("wells", "well plate drug count") == ["A01 one a 1", "A01 two b 2"]


@pytest.mark.parametrize("channel", [1, 2])
def test_a_missing_file_fails_its_image_alone(channel):
    put_plate()
    measure()
    lost = Path(f"p/x_A01_s2_w{channel}.tif").rename("lost.tif")
    with (
        pytest.raises(vm.BatchError, match=f"1 of 6 .* missing the file for channel {channel}"),
        pytest.warns(UserWarning, match="earlier results were moved"),
    ):
        measure(skip_existing=True)
    assert table("wells", "well images failed count")[:2] == ["A01 1 1 3", "A02 2 0 0"]
    assert [bool(it) for it in table("images", "error")] == [0, 1, 0, 0, 0, 0]
    assert table("images", "count") == ["3", "", "0", "0", "2", "4"]
    lost.rename(f"p/x_A01_s2_w{channel}.tif")
    assert [it.status for it in measure(skip_existing=True)].count("done") == 1
    assert_counts()
    assert len(table("images", "file")) == 6


def test_a_missing_frame_is_noticed_in_a_single_film():
    for time in [1, 2, 4, 5]:
        put(f"p/film_t{time:03}.tif", discs(time - 1))
    with pytest.raises(vm.BatchError, match="missing the file for t 3"):
        measure(names="*_t{t}.tif", steps=COUNT)
    put("p/film_t003.tif", discs(2))
    measure(names="*_t{t}.tif", steps=COUNT)
    assert table("images", "frames count") == ["5 10"]


def test_a_changed_or_doubled_channel_is_noticed():
    put_plate()
    measure()
    put("p/x_A02_s1_w2.tif", discs(1))
    assert [it.status for it in measure(skip_existing=True)].count("done") == 1
    shutil.copy("p/x_A02_s1_w2.tif", f"p/x_A02_s1_w2{identifier()}.tif")
    with (
        pytest.raises(vm.BatchError, match=r"1 of 6 .* the same part"),
        pytest.warns(UserWarning, match="earlier results were moved"),
    ):
        measure()


def test_files_that_are_grouped_anew_count_once():
    put_plate()
    measure(names=None, steps=COUNT)
    for names in [NAMES, "x_{well}_s{tile}_w{channel}.tif", NAMES]:
        with pytest.warns(UserWarning, match="now grouped differently"):
            measure(names=names, skip_existing=True)
        assert_counts()
        assert len(table("images", "file")) == 6


@pytest.mark.parametrize("out", ["p", "p/results"])
def test_results_may_lie_among_the_images(out):
    put_plate()
    for _ in range(2):
        results = measure(names="*_{well}_s{site}_w{channel}.tif", steps="add 1", out=out)
    assert len(results) == 6


def test_wells_of_a_zarr_plate():
    root = zarr.open_group("p.zarr", mode="w", zarr_format=2)
    root.attrs["plate"] = {"wells": [{"path": "B/10"}, {"path": "B/2"}]}
    for path, count in {"B/10/0": 1, "B/10/1": 2, "B/2/0": 0}.items():
        field = root.require_group(path)
        field["0"] = discs(count)
        axes = [{"name": it, "type": "space"} for it in "yx"]
        field.attrs["multiscales"] = [{"name": "x", "axes": axes, "datasets": [{"path": "0"}]}]
    measure("p.zarr", names=None, steps=COUNT)
    assert table("wells", "well images count") == ["B02 1 0", "B10 2 3"]
    assert table("images", "site") == ["0", "0", "1"]


def test_wells_of_czi_scenes():
    blocks = [subblock(discs(it), S=it) for it in range(3)]
    write_czi(Path("p.czi"), blocks, scenes=["P1", "P2", "P1"], wells=["B2", "B2", "C11"])
    measure("p.czi", names="auto", steps=COUNT)
    assert table("images", "well site count") == ["B02 1 0", "B02 2 1", "C11 1 2"]


@pytest.mark.parametrize(
    ("names", "wells"),
    [
        (["B3-Site_0", "B3-Site_1"], ["B03 2"]),
        (["B03_0001", "C04_0001"], ["B03 1", "C04 1"]),
        (["TileScan 1/B/3/R1", "TileScan 1/B/12/R1"], ["B03 1", "B12 1"]),
        (["Well B-3, Field #1", "W15(R2C3),A1,F2"], ["B03 2"]),
        (["P1", "P2"], None),
        (["A1", "overview"], None),
    ],
)
def test_wells_in_the_names_of_series(names, wells):
    with tifffile.TiffWriter("p.ome.tif", ome=True) as writer:
        for name in names:
            writer.write(discs(1), metadata={"Name": name})
    measure("p.ome.tif", names=None, steps=COUNT)
    assert (table("wells", "well count") if Path("o/wells.csv").exists() else None) == wells


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("*.tif", "a pattern with fields"),
        ("{well.tif", "a field is a word in braces"),
        ("{site}_{site}.tif", "is there twice"),
        ("{well}.png", "no file's name fits"),
        ("auto", "knows the names of ImageXpress"),
        ("*_{well}_*.tif", "its well may be B02 or C03"),
    ],
)
def test_bad_names_are_refused(names, message):
    put("p/x_B02_C03_y.tif", discs(1))
    with pytest.raises(vm.Error, match=message):
        measure(names=names)
    assert not Path("o").exists()


def test_files_that_do_not_fit_are_named():
    put_plate()
    put("p/overview.tif", discs(1))
    with pytest.warns(UserWarning, match="leaves out 1 file, such as p/overview.tif"):
        measure()


def test_summaries_never_replace_other_files():
    put_plate()
    Path("o").mkdir()
    Path("o/wells.csv").write_text("mine")
    with pytest.raises(vm.Error, match=r"wells\.csv: exists"):
        measure()
    assert names_in(Path("o")) == ["wells.csv"]
    put("q/images.tif", discs(3))
    put("q/b.tif", discs(1))
    done = command("run", "q", "--out", "o", "--steps", COUNT)
    assert (done.returncode, "images.csv was not written" in done.stderr) == (0, True)
    assert (table("images", "label"), Path("o/wells.csv").read_text()) == (["1", "2", "3"], "mine")
    assert list(json.loads(Path("o/voxmill.json").read_text())["summaries"]) == ["report.html"]
