"""The formats of microscopes' makers other than CZI, real files of all, and those not read."""

import hashlib
import json
import shutil

import h5py
import imagecodecs
import liffile
import mrc
import numpy as np
import oiffile
import pytest
import tifffile
from PIL import Image

import voxmill as vm
from command_support import command, discs, names_in, rows_of, series_names
from file_support import assert_calibration, assert_reads, assert_refused, assert_same, noise
from vendor_writers import (
    subblock,
    write_czi,
    write_deltavision,
    write_imaris,
    write_lif,
    write_nd2,
    write_oif,
    write_oir,
)

LENGTHS = {"T": 3, "Z": 4, "C": 2, "P": 2, "M": 2, "L": 5, "Y": 11, "X": 13, "S": 3}


def filled(axes, dtype="uint16"):
    return noise([LENGTHS[axis] for axis in axes], dtype)


@pytest.mark.parametrize("is_lossless", [False, True])
@pytest.mark.parametrize("loops", ["TPZ", "PTZ", "ZPT"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_nd2(tmp_path, loops, dtype, is_lossless):
    path, data = tmp_path / "a.nd2", filled(f"{loops}CYX", dtype)
    write_nd2(path, data[..., None], loops, is_lossless)
    for series, wanted in enumerate(np.moveaxis(data, loops.index("P"), 0)):
        scan = assert_reads(path, wanted, loops.replace("P", "") + "CYX", series=series)
        assert_calibration(scan, (1.5, 0.25, 0.25), "um")
        assert (scan.channels, scan.interval) == (("dye 0", "dye 1"), 2)


@pytest.mark.parametrize("is_lossless", [False, True])
@pytest.mark.parametrize("shape", [(1, 9, 13, 3), (2, 9, 13, 3), (1, 9, 13, 1), (3, 700, 301, 1)])
def test_one_nd2_frame_keeps_the_order_of_its_samples(tmp_path, shape, is_lossless):
    data = noise(shape)
    write_nd2(tmp_path / "a.nd2", data, "", is_lossless)
    axes = "".join(axis for axis, length in zip("CYXS", shape, strict=True) if length > 1)
    assert_reads(tmp_path / "a.nd2", data.squeeze(), axes)


def test_an_nd2_run_that_was_late_and_then_stopped(tmp_path):
    path, data = tmp_path / "a.nd2", filled("TPZCYX")
    write_nd2(path, data[..., None], "TPZ", frames=18, period=3.0, uiSequenceCount=24)
    data[2, 0, 2:] = 0
    assert series_names(path) == ["well 0", "well 1"]
    assert assert_reads(path, data[:, 0], "TZCYX", series=0).interval == 3
    assert_reads(path, data[:2, 1], "TZCYX", series=1)
    write_nd2(path, data[..., None], "TPZ", eCompression=1)
    assert_refused(path, "does not read: ND2's lossy compression")


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16", "float32"])
@pytest.mark.parametrize("axes", ["TZCYX", "TCZYX", "ZYXS", "TZX", "YZX", "X"])
def test_lif(tmp_path, axes, dtype, padding):
    path, data = tmp_path / "a.lif", filled(axes, dtype)
    write_lif(path, {"first": ("YX", filled("YX")), "second": (axes, data)}, padding=padding)
    if not padding:
        np.testing.assert_array_equal(liffile.imread(path, image=1), data)
    scan = assert_reads(path, data, axes, series=1)
    sizes = {"Z": 2, "Y": 0.5, "X": 0.25}
    assert_calibration(scan, tuple(size for axis, size in sizes.items() if axis in axes), "um")
    assert scan.interval == (1.5 if "T" in axes else None)
    assert scan.channels == (None if "S" in axes else ("Blue", "Green")[: 1 + ("C" in axes)])


def test_lif_tiles_are_series_and_spectra_channels(tmp_path):
    path, tiles, spectra = tmp_path / "a.lif", filled("TMCYX"), filled("LCYX")
    write_lif(path, {"scan": ("TMCYX", tiles), "sweep": ("LCYX", spectra)}, dyes=["DAPI"])
    names = ["scan tile 0", "scan tile 1", "sweep channel 0", "sweep channel 1"]
    assert series_names(path) == names
    for index in range(2):
        assert assert_reads(path, tiles[:, index], "TCYX", series=index).channels == (
            "DAPI",
            "Green",
        )
        scan = assert_reads(path, spectra[:, index], "CYX", series=2 + index)
    assert scan.channels == tuple(f"Green {it} nm" for it in range(500, 550, 10))


def test_each_colour_channel_of_a_lif_image_is_a_series(tmp_path):
    data = filled("ZCYXS", "uint8")
    write_lif(tmp_path / "a.lif", {"a": ("ZCYXS", data)})
    for channel in range(2):
        assert_reads(tmp_path / "a.lif", data[:, channel], "ZYXS", series=channel)


def test_oif(tmp_path):
    path, data = tmp_path / "a.oif", filled("CZTYX")
    write_oif(path, data)
    np.testing.assert_array_equal(oiffile.imread(path), data)
    scan = assert_reads(path, data, "CZTYX")
    assert_calibration(scan, (1.5, 0.5, 0.25), "um")
    assert (scan.channels, scan.interval) == (("dye 0", "dye 1"), 2.5)
    for plane in tmp_path.glob("*/*Z002*"):
        plane.unlink()
    assert_refused(path, "planes are missing")
    shutil.rmtree(tmp_path / "a.oif.files")
    assert_refused(path, 'the folder "a.oif.files", which is not beside it')


def test_oir(tmp_path):
    path, data = tmp_path / "a.oir", filled("TZCYX")
    write_oir(path, data)
    scan = assert_reads(path, data, "TZCYX")
    assert_calibration(scan, (1.5, 0.25, 0.25), "um")
    assert (scan.channels, scan.interval) == (("CH1", "CH2"), 2.5)


@pytest.mark.parametrize("options", [{}, {"compression": "gzip", "shuffle": True}])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_imaris(tmp_path, dtype, options):
    path, data = tmp_path / "a.ims", noise((2, 2, 10, 22, 36), dtype)
    levels = [data, data[..., ::2, ::2, ::2], data[..., :1, ::2, ::4]]
    write_imaris(path, levels, **options)
    for level, spacing in enumerate([(2, 0.5, 0.25), (4, 1, 0.5), (1, 1)]):
        axes = "TCZYX" if level < 2 else "TCYX"
        scan = assert_reads(path, levels[level].squeeze(), axes, level=level)
        assert_calibration(scan, spacing, "um")
        assert (scan.channels, scan.interval) == (("dye 0", "dye 1"), 5)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "float32"])
@pytest.mark.parametrize(("axes", "interval"), [("CTZYX", 2), ("TZCYX", 4), ("TCZYX", 4)])
def test_deltavision(tmp_path, axes, interval, dtype):
    path, data = tmp_path / "a.dv", filled(axes, dtype)
    write_deltavision(path, data, axes)
    with mrc.DVFile(path) as file:
        assert "".join(file.sizes) == axes
    scan = assert_reads(path, data, axes)
    assert_calibration(scan, (0.2, 0.1, 0.1), "um")
    assert (scan.channels, scan.interval) == (("435", "525"), interval)


@pytest.mark.parametrize("name", ["a.czi", "a.nd2", "a.lif"])
def test_segment_needs_no_options(tmp_path, name):
    path, data = tmp_path / name, np.stack([discs(1), discs(3)])
    if name == "a.czi":
        write_czi(path, [subblock(data[c], C=c) for c in range(2)], ["GFP", "DAPI"])
    elif name == "a.lif":
        write_lif(path, {"cells": ("CYX", data)}, dyes=["GFP", "DAPI"])
    else:
        write_nd2(path, data[1:, ..., None], "")
    done = command("segment", path, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert len(rows_of(tmp_path / "out" / "a.csv")) == 3, names_in(tmp_path / "out")


def with_tiff_preview(path, changes):
    tifffile.imwrite(path, noise((4, 4)))
    content = bytearray(path.read_bytes())
    for start, bytes_ in changes.items():
        content[start : start + len(bytes_)] = bytes_
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "write", "words"),
    [
        ("a", lambda it: it.write_bytes(bytes(128) + b"DICM" + bytes(99)), "a DICOM file"),
        ("a", lambda it: with_tiff_preview(it, {128: b"DICM"}), "a DICOM file"),
        ("a.vsi", lambda it: with_tiff_preview(it, {}), "an Olympus VSI file"),
        ("a.tif", lambda it: with_tiff_preview(it, {8: b"\x18\0IS"}), "an Olympus VSI file"),
        ("a.mrxs", lambda it: Image.new("L", (4, 4)).save(it, "JPEG"), "MIRAX slide"),
        ("a.h5", lambda it: h5py.File(it, "w").close(), "HDF5 file with no Imaris image"),
        ("a.jp2", lambda it: imagecodecs.imwrite(it, noise((40, 40))), "a JPEG 2000 file"),
        ("a.gif", lambda it: Image.new("L", (4, 4)).save(it), "a GIF file"),
        ("a.ZVI", lambda it: it.write_bytes(b"\xd0\xcf\x11\xe0"), "a Zeiss ZVI file"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_the_remedy(tmp_path, name, write, words):
    write(tmp_path / name)
    assert_refused(tmp_path / name, f"{words}.*bfconvert")


def real_files(shared_data, kind):
    manifest = json.loads((shared_data / "vendor" / "manifest.json").read_text(encoding="utf-8"))
    files = {shared_data / "vendor" / name: it for name, it in manifest.items()}
    return [(path, it) for path, it in files.items() if path.parent.name == kind]


@pytest.mark.parametrize("kind", ["czi", "nd2", "lif", "oib", "ims", "dv"])
def test_real_files_give_what_their_usual_readers_do(shared_data, kind):
    assert real_files(shared_data, kind)
    for path, entry in real_files(shared_data, kind):
        count = 0
        for wanted in entry["series"]:
            lengths = dict(zip(wanted["axes"], wanted["shape"], strict=True))
            scans = [vm.io.read(path, series=count + it) for it in range(lengths.get("M", 1))]
            count, scan = count + len(scans), scans[0]
            data = np.stack([it.data for it in scans], max(wanted["axes"].find("M"), 0))
            data = data if "M" in lengths else scan.data
            assert (data.shape, data.dtype) == (tuple(wanted["shape"]), wanted["dtype"]), path
            assert hashlib.sha256(data.tobytes()).hexdigest() == wanted["sha256"], path
            axes = wanted["axes"].translate({ord("M"): "", ord("λ"): "C", ord("Λ"): "C"})
            assert_reads(path, scan.data, axes, series=count - len(scans))
            sizes = wanted["voxel_um"] and [wanted["voxel_um"][it] for it in "ZYX" if it in axes]
            assert scan.spacing == (sizes and pytest.approx(sizes, rel=1e-7)), path
            assert scan.unit == (sizes and "um")
            if "λ" in wanted["axes"].lower():
                assert {it.rsplit(" ", 2)[0] for it in scan.channels} == set(wanted["channels"])
            else:
                assert scan.channels == tuple(wanted["channels"]), path
        assert_refused(path, "series is", IndexError, series=count)


@pytest.mark.parametrize(("kind", "words"), [("dicom", "a DICOM file"), ("vsi", "Olympus VSI")])
def test_real_files_that_are_not_read_are_named(shared_data, kind, words):
    assert real_files(shared_data, kind)
    for path, _ in real_files(shared_data, kind):
        assert_refused(path, words)


def test_a_tiled_run_gives_the_whole_ones_result(tmp_path):
    data = noise((3, 2, 90, 70), "uint16")
    tiles = [
        subblock(it, Y=80 * y, X=64 * x, M=2 * y + x)
        for (y, x) in np.ndindex(3, 2)
        for it in [data[y, x]]
    ]
    write_czi(tmp_path / "a.czi", tiles)
    options = "--steps", "median_filter size=3", "--tile", "64,64", "--out", tmp_path / "b.tif"
    done = command("run", tmp_path / "a.czi", *options)
    assert done.returncode == 0, done.stderr
    whole = vm.median_filter(vm.io.read(tmp_path / "a.czi").data, 3)
    assert_same(vm.io.read(tmp_path / "b.tif").data, np.asarray(whole))
