"""The formats that microscopes build on TIFF."""

import hashlib
import io
import json

import numpy as np
import pytest
import tifffile
from PIL import Image

import tiff_dialects as write
import voxmill as vm
from command_support import succeed
from file_support import JPEG_ROUNDING, assert_calibration, assert_reads, assert_refused, noise
from tiff_dialects import TZCYX, ome_xml, smooth, write_pages

DYES = ("DAPI", "FITC")
PLANES = TZCYX[0, :, 0]


def assert_says(scan, spacing, channels=None, interval=None):
    assert_calibration(scan, spacing, spacing and "um")
    assert scan.channels == channels
    assert scan.interval == (interval and pytest.approx(interval))


def assert_has_no(path, **part):
    assert_refused(path, next(iter(part)), IndexError, **part)


@pytest.mark.parametrize("options", [{}, {"lzw": True}, {"gap": 100 << 20}])
def test_lsm(tmp_path, options):
    positions = [TZCYX, ~TZCYX]
    path = write.lsm(tmp_path, positions, **options)
    # tifffile unwraps offsets through the thumbnails too, which here share their pixels.
    if "gap" not in options:
        np.testing.assert_array_equal(tifffile.imread(path), positions)
    for series, data in enumerate(positions):
        scan = assert_reads(path, data, "TZCYX", series=series)
        assert_says(scan, (1.5, 0.3, 0.2), ("Ch1-T1", "Ch2-T2"), 2.5)
    assert_has_no(path, series=2)
    assert_has_no(path, level=1, series=0)
    path.unlink()


def test_stk(tmp_path):
    np.testing.assert_array_equal(tifffile.imread(write.stk(tmp_path)), PLANES)
    assert_says(assert_reads(tmp_path / "a.stk", PLANES, "ZYX"), (2, 0.25, 0.25))
    assert_says(assert_reads(write.stk(tmp_path, step=0), PLANES, "TYX"), (0.25, 0.25), None, 1.5)
    path = write.stk(tmp_path, wavelengths=(450, 450, 525, 525))
    scan = assert_reads(path, PLANES.reshape(2, 2, 6, 8), "CZYX")
    assert_says(scan, (2, 0.25, 0.25), ("450", "525"))


def test_metaseries(tmp_path):
    assert_says(assert_reads(write.metaseries(tmp_path), TZCYX, "TZCYX"), (0.5, 0.7, 0.7), DYES, 2)


def test_scanimage_volumes_leave_out_the_flyback(tmp_path):
    scan = assert_reads(write.scanimage(tmp_path), TZCYX, "TZCYX")
    assert_says(scan, (3, 0.5, 0.5), ("Green", "Red"), 0.5)


def test_scanimage_takes_several_frames_at_each_slice(tmp_path):
    settings = "hStackManager.numSlices = 4,hStackManager.stackZStepSize = 2,hFastZ.enable = false,"
    settings += "hStackManager.framesPerSlice = 6,hScan2D.logAverageFactor = 2,"
    settings += "hRoiManager.scanFrameRate = 8"
    path = write.scanimage(tmp_path, settings, TZCYX.swapaxes(0, 1).reshape(-1, 6, 8))
    assert_says(assert_reads(path, TZCYX, "TZCYX"), (2, 0.5, 0.5), ("Green", "Red"), 0.25)


def test_early_scanimage(tmp_path):
    text = "state.configPath=''\rstate.acq.numberOfChannelsSave=2\rstate.acq.numberOfFrames=3\r"
    write_pages(tmp_path / "a.tif", TZCYX[:, 0].reshape(-1, 6, 8), text)
    assert_reads(tmp_path / "a.tif", TZCYX[:, 0], "TCYX")


def test_qptiff(tmp_path):
    path, data, names = write.qptiff(tmp_path), noise((2, 32, 48)), ("DAPI", "CD3 & CD8")
    assert_says(assert_reads(path, data, "CYX"), (0.5, 0.5), names)
    assert_says(assert_reads(path, data[:, ::2, ::2], "CYX", level=1), (1, 1), names)
    assert_has_no(path, level=2)


def test_svs(tmp_path):
    path, slide = write.svs(tmp_path), smooth(64, 96)
    assert_says(assert_reads(path, slide[::2, ::2], "YXS", level=1), (0.998, 0.998))
    assert_has_no(path, level=2)
    slide[48:, 80:] = 0
    assert_says(assert_reads(path, slide, "YXS"), (0.499, 0.499))
    found = vm.io.read(write.svs(tmp_path, 33003)).data
    np.testing.assert_allclose(found, slide.astype(int), atol=JPEG_ROUNDING)


@pytest.mark.parametrize("start", [0, 5 << 30])
def test_ndpi(tmp_path, start):
    path = write.ndpi(tmp_path, start)
    for level, shrink in enumerate([1, 2]):
        streams = [write.ndpi_stream(smooth(64, 96)[::shrink, ::shrink] + z) for z in (0, 1)]
        wanted = np.array([Image.open(io.BytesIO(stream)) for stream in streams], int)
        scan = assert_reads(path, vm.io.read(path, level=level).data, "ZYXS", level=level)
        np.testing.assert_allclose(scan.data, wanted, atol=JPEG_ROUNDING)
        assert_says(scan, (1.2, shrink / 4, shrink / 4))
    assert_has_no(path, level=2)
    path.unlink()


def test_ndtiff(tmp_path):
    data = TZCYX.swapaxes(1, 2)
    for path in [write.ndtiff(tmp_path), tmp_path, tmp_path / "NDTiff.index"]:
        assert_says(assert_reads(path, data, "TCZYX"), (2, 0.5, 0.5), DYES, 1.5)
    assert_reads(write.ndtiff(tmp_path, planes=19), data[:2], "TCZYX")
    for name in ["a_NDTiffStack_2.tif", "NDTiff.index"]:
        (tmp_path / name).unlink()
        assert_refused(tmp_path / "a_NDTiffStack.tif", f"{name} is missing", FileNotFoundError)


def test_a_micro_manager_stack_that_was_never_closed(tmp_path):
    for path in [write.unclosed_stack(tmp_path), tmp_path]:
        for series in range(2):
            scan = assert_reads(path, TZCYX ^ series, "TZCYX", series=series)
            assert_says(scan, (2, 0.5, 0.5), DYES, 1.5)


@pytest.mark.parametrize("master", [None, "a.companion.ome", "t0.ome.tif"])
def test_ome_tiff_across_files(tmp_path, master):
    for path in [write.ome_files(tmp_path, master), tmp_path, tmp_path / (master or "t2.ome.tif")]:
        assert_says(assert_reads(path, TZCYX, "TZCYX"), (2, 0.5, 0.5), DYES, 1.5)
        assert_says(
            assert_reads(path, TZCYX[..., ::2, ::2], "TZCYX", level=1), (2, 1, 1), DYES, 1.5
        )
    for name in filter(None, ["t2.ome.tif", master]):
        (tmp_path / name).unlink()
        assert_refused(tmp_path / "t1.ome.tif", f"{name} is missing", FileNotFoundError)


def test_a_batch_takes_a_data_set_once(tmp_path):
    (tmp_path / "in").mkdir()
    write.ome_files(tmp_path / "in")
    files = sorted((tmp_path / "in").iterdir())
    said = succeed("run", *files, "--steps", "median_filter 3", "--out", tmp_path / "out")
    assert said.count(".ome.tif") == 1
    assert len(list((tmp_path / "out").glob("*.tif"))) == 1


def test_a_position_needs_only_its_own_file(tmp_path):
    runs = '<TiffData PlaneCount="4"><UUID FileName="p{0}.ome.tif">urn:uuid:p{0}</UUID></TiffData>'
    images = [('SizeC="1" SizeZ="4" SizeT="1"', runs.format(position)) for position in range(2)]
    write_pages(tmp_path / "p1.ome.tif", PLANES, ome_xml(*images))
    assert_reads(tmp_path / "p1.ome.tif", PLANES, "ZYX", series=1)
    assert_refused(tmp_path / "p1.ome.tif", "p0.ome.tif is missing", FileNotFoundError, series=0)
    write_pages(tmp_path / "p0.ome.tif", ~PLANES, ome_xml(*images))
    assert_reads(tmp_path / "p1.ome.tif", ~PLANES, "ZYX", series=0)
    write_pages(tmp_path / "renamed.tif", PLANES[::-1], ome_xml(*images, uuid="p1"))
    assert_reads(tmp_path / "renamed.tif", PLANES[::-1], "ZYX", series=1)


@pytest.mark.parametrize("listed", [0, 4, 10])
def test_an_acquisition_that_stopped_early(tmp_path, listed):
    runs = "".join(f'<TiffData FirstT="{t}" IFD="{t}"/>' for t in range(listed)) or "<TiffData/>"
    path = tmp_path / "a.ome.tif"
    write_pages(path, PLANES, ome_xml(('SizeC="1" SizeZ="1" SizeT="10"', runs)))
    np.testing.assert_array_equal(vm.io.read(path, region={"T": slice(0, 4)}).data, PLANES)
    assert_refused(path, "no plane at T=4")
    write_pages(path, PLANES, ome_xml(('SizeC="1" SizeZ="1" SizeT="2000000000"', runs)))
    assert_refused(path, "describes 2000000000 planes", region={"T": 0})


def test_a_converted_slides_label_is_no_series(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as tiff:
        tiff.write(smooth(20, 30), metadata={"Name": "slide"})
        tiff.write(smooth(10, 10), metadata={"Name": "label image"})
    assert_reads(tmp_path / "a.ome.tif", smooth(20, 30), "YXS")


def test_planes_appended_one_at_a_time_are_a_stack(tmp_path):
    for plane in PLANES:
        tifffile.imwrite(tmp_path / "a.tif", plane, append=True)
    assert_reads(tmp_path / "a.tif", PLANES, "ZYX")


def test_bioformats_counts_the_samples_of_one_page_as_images(tmp_path):
    text = "ImageJ=\nhyperstack=true\nimages=3\nchannels=3\nslices=1\nframes=1"
    tifffile.imwrite(tmp_path / "a.tif", smooth(6, 8), description=text, metadata=None)
    assert_reads(tmp_path / "a.tif", smooth(6, 8), "YXS")


WRITERS = "lsm stk metaseries scanimage qptiff svs ndpi ndtiff unclosed_stack ome_files"


@pytest.mark.parametrize("writer", WRITERS.split())
def test_damage_gives_an_error_or_an_image(tmp_path, writer):
    path, rng, refusals = getattr(write, writer)(tmp_path), np.random.default_rng(5), []
    files, whole = sorted(tmp_path.iterdir()), vm.io.read(path, series=0).data
    for attempt in range(200):
        file, is_cut = files[rng.integers(len(files))], attempt % 4 == 0
        original = file.read_bytes()
        changed = np.frombuffer(original, "uint8").copy()
        places = rng.integers(len(original), size=rng.integers(1, 6))
        changed[places] = rng.choice([0, 1, 127, 255, rng.integers(256), *b"0159-"], len(places))
        file.write_bytes(original[: places[0]] if is_cut else changed)
        try:
            scan = vm.io.read(path, series=0)
            assert len(scan.axes) == scan.data.ndim
            # An index that ends between two entries is that of a shorter acquisition.
            if is_cut and file.suffix != ".index":
                np.testing.assert_array_equal(scan.data, whole)
        except vm.Error as error:
            refusals.append(str(error))
        file.write_bytes(original)
    assert len(refusals) > 10
    assert not [it for it in refusals if "\n" in it or not it.startswith(str(path))]


@pytest.mark.parametrize("folder", ["lsm", "stk", "svs", "ndpi", "micromanager", "ome-multi"])
def test_real_files(shared_data, folder):
    manifest = json.loads((shared_data / "vendor/manifest.json").read_text())
    entries = [it for it in manifest.items() if it[0].startswith(folder) and it[1]["series"]]
    assert entries
    for name, entry in entries:
        # The others are labels and thumbnails.
        path, wanted = shared_data / "vendor" / name, entry["series"][0]
        count = wanted["shape"][0] if wanted["axes"][0] == "P" else 1
        scans = [vm.io.read(path, series=series) for series in range(count)]
        assert_has_no(path, series=count)
        scan, data = scans[0], np.stack([it.data for it in scans]).reshape(wanted["shape"])
        assert (scan.axes, data.dtype) == (wanted["axes"].lstrip("P"), wanted["dtype"])
        assert scan.data.shape == data.shape[count > 1 :]
        sizes = wanted["voxel_um"]
        assert_calibration(
            scan, sizes and [sizes[it] for it in "ZYX" if it in sizes], sizes and "um"
        )
        assert scan.channels == (wanted["channels"] and tuple(wanted["channels"]))
        if wanted.get("compression") == "JPEG":
            difference = np.abs(data.astype("int16") - tifffile.imread(path))
            assert difference.max() <= JPEG_ROUNDING
        else:
            assert hashlib.sha256(data.tobytes()).hexdigest() == wanted["sha256"]
