"""Zeiss CZI files, from Zeiss's own writer where that can make them."""

import imagecodecs
import numpy as np
import pytest
from pylibCZIrw import czi

import voxmill as vm
from command_support import series_names
from file_support import (
    JPEG_ROUNDING,
    assert_calibration,
    assert_reads,
    assert_refused,
    noise,
)
from vendor_writers import JPEG, JPEG_XR, subblock, write_czi

CODECS = ["uncompressed:", "zstd0:", "zstd1:", "zstd1:PreProcess=HiLoByteUnpack"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.czi"


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize(
    ("dtype", "samples"), [("uint8", 1), ("uint16", 1), ("float32", 1), ("uint8", 3), ("uint16", 3)]
)
def test_zeisss_writer(path, codec, dtype, samples):
    data = noise((2, 2, 2, 3, 21, 37, samples), dtype)
    with czi.create_czi(str(path), compression_options=codec) as file:
        for scene, t, c, z in np.ndindex(data.shape[:4]):
            pixels = np.ascontiguousarray(data[scene, t, c, z, ..., ::-1])
            file.write(pixels, (50 * scene - 70, 9), {"T": t, "C": c, "Z": z}, scene=scene)
        names = {0: "DAPI", 1: "GFP"}
        file.write_metadata(channel_names=names, scale_x=1e-7, scale_y=2e-7, scale_z=3e-6)
    for scene, wanted in enumerate(data):
        scan = assert_reads(path, wanted.squeeze(), "TCZYX" + "S" * (samples > 1), series=scene)
        assert_calibration(scan, (3, 0.2, 0.1), "um")
        assert (scan.channels, scan.interval) == (("DAPI", "GFP"), None)


@pytest.mark.parametrize("codec", CODECS)
def test_a_mosaic_is_as_zeiss_shows_it(path, codec):
    tiles = noise((5, 20, 30, 1), "uint16")
    with czi.create_czi(str(path), compression_options=codec) as file:
        for tile, place in zip(tiles, [(0, 0), (25, 2), (-9, 15), (70, 40), (20, 12)], strict=True):
            file.write(tile, place)
    with czi.open_czi(str(path)) as file:
        assert_reads(path, file.read()[..., 0], "YX")


def test_the_later_tile_shows_where_its_mask_lets_it(path):
    (below, above), mask = noise((2, 9, 11)), noise((9, 11)) > 99
    write_czi(path, [subblock(above, mask=mask, M=1), subblock(below, M=0)])
    assert_reads(path, np.where(mask, above, below), "YX")


@pytest.mark.parametrize("zoom", [2, 3])
def test_a_pyramid_of_jpeg_xr_tiles(path, zoom):
    levels = [noise((145 // zoom**it, 217 // zoom**it), "uint16") for it in range(3)]
    subblocks = [
        subblock(level[y : y + 48, x : x + 48], scale, JPEG_XR, X=scale * x - 50, Y=scale * y + 7)
        for scale, level in zip([1, zoom, zoom**2], levels, strict=True)
        for y in range(0, level.shape[0], 48)
        for x in range(0, level.shape[1], 48)
    ]
    write_czi(path, subblocks[::-1])
    for number, level in enumerate(levels):
        scan = assert_reads(path, level, "YX", level=number)
        assert_calibration(scan, (0.5 * zoom**number, 0.25 * zoom**number), "um")


def test_a_level_that_lacks_planes_is_none(path):
    plane = noise((16, 16))
    write_czi(path, [subblock(plane, Z=0), subblock(plane, Z=1), subblock(plane[:8, :8], 2, Z=0)])
    assert_refused(path, "level is 1", IndexError, level=1)


@pytest.mark.parametrize(
    ("dtype", "samples", "codec"), [("uint8", 3, JPEG_XR), ("uint16", 3, JPEG_XR), ("uint8", 4, 0)]
)
def test_colours_start_with_red(path, dtype, samples, codec):
    data = noise((20, 30, samples), dtype)
    write_czi(path, [subblock(data, codec=codec)])
    data[..., 3:] = 255
    assert_reads(path, data, "YXS")


def test_jpeg(path):
    data = np.full((16, 24, 3), [200, 90, 20], "uint8")
    write_czi(path, [subblock(data, codec=JPEG)])
    np.testing.assert_allclose(vm.io.read(path).data, data, atol=JPEG_ROUNDING)


def test_a_picture_is_cut_or_padded_to_its_subblock(path):
    picture, wanted = noise((21, 29)), np.zeros((20, 30), "uint8")
    wanted[:, :29] = picture[:20]
    payload = imagecodecs.jpegxr_encode(picture, level=1.0)
    write_czi(path, [subblock(wanted, codec=JPEG_XR, payload=payload)])
    assert_reads(path, wanted, "YX")


def test_a_region_leaves_other_tiles_undecoded(path):
    tile = noise((8, 8))
    write_czi(path, [subblock(tile), subblock(tile, codec=5, payload=b"no Zstandard", X=8, M=1)])
    np.testing.assert_array_equal(vm.io.read(path, region=np.s_[:, :8]).data, tile)
    assert_refused(path, "cannot be decompressed")


def test_other_dimensions_and_unlike_channels_are_series(path):
    first, second, fine = *noise((2, 6, 8)), noise((12, 16))
    wide = first.astype("uint16")
    subblocks = [subblock(first, H=0), subblock(second, H=1), subblock(wide, C=1, H=0)]
    write_czi(path, [*subblocks, subblock(fine, 0.5, C=2, H=0)], "abc", scenes=["B2"])
    assert series_names(path) == ["B2 H0 C0", "B2 H0 C1", "B2 H0 C2", "B2 H1 C0"]
    for series, (data, name) in enumerate(zip([first, wide, fine, second], "abca", strict=True)):
        scan = assert_reads(path, data, "YX", series=series)
        assert (scan.channels, scan.spacing[1] * data.shape[1]) == ((name,), 2)


def test_a_plane_that_was_not_acquired_is_zero(path):
    data = noise((2, 2, 5, 6))
    data[1, 1] = 0
    write_czi(path, [subblock(data[t, c], T=t + 4, C=c) for t, c in [(0, 0), (0, 1), (1, 0)]])
    assert_reads(path, data, "TCYX")


def test_a_line_scan_has_its_times_in_one_subblock(path):
    data = noise((7, 1, 30), "uint16")
    write_czi(path, [subblock(data[0], payload=data.tobytes(), sizes={"T": (7, 7)}, T=0)])
    assert_reads(path, data, "TYX")


@pytest.mark.parametrize(
    ("planned", "times", "wanted"),
    [(2, [], 2), (2, [5, 7.02, 9.04], 2), (2, [5, 8, 11], 3), (0, [1, 2, 4], 1.5), (0, [], None)],
)
def test_the_interval_is_the_one_that_was_kept(path, planned, times, wanted):
    subblocks = [subblock(noise((2, 2)), T=it) for it in range(3)]
    write_czi(path, subblocks, increment=planned, times=times)
    assert vm.io.read(path).interval == wanted


def test_a_document_in_several_files(path):
    data, later = noise((2, 5, 6)), path.with_stem("a (1)")
    write_czi(path, [subblock(data[z], part=z, Z=z) for z in range(2)])
    assert_reads(path, data, "ZYX")
    assert_reads(later, data, "ZYX")
    later.unlink()
    assert_refused(path, r'continues in "a \(1\).czi".*missing')
