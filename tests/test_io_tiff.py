"""TIFF, with tifffile and Pillow as the oracles."""

import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image

import voxmill as vm
from file_support import (
    JPEG_ROUNDING,
    TYPES,
    assert_calibration,
    assert_reads,
    assert_refused,
    assert_same,
    labels_in_runs,
    noise,
    shape_of,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "image.tif"


def assert_reads_like_tifffile(path):
    with tifffile.TiffFile(path) as tiff:
        wanted, axes = tiff.asarray(), tiff.series[0].axes
        lossy = tiff.pages[0].compression == tifffile.COMPRESSION.JPEG
    if not lossy:
        return assert_reads(path, wanted, axes)
    scan = vm.io.read(path)
    assert (scan.axes, scan.data.shape, scan.data.dtype) == (axes, wanted.shape, wanted.dtype)
    assert np.abs(scan.data.astype(int) - wanted).max() <= JPEG_ROUNDING
    return scan


# TIFF layouts


@pytest.mark.parametrize("dtype", [*TYPES, "float16"])
def test_types_in_both_byte_orders_and_sizes_of_offset(path, dtype):
    data = noise(shape_of("ZYX"), dtype)
    for order, big, tile in itertools.product("<>", [False, True], [None, (16, 16)]):
        tifffile.imwrite(path, data, byteorder=order, bigtiff=big, tile=tile, metadata=None)
        assert_reads(path, data, "ZYX")


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "deflate", "packbits", "zstd"])
@pytest.mark.parametrize("axes", ["ZYX", "YXS", "SYX"])
def test_codecs_on_strips_and_partial_tiles(path, compression, axes):
    data = noise(shape_of(axes), "uint16")
    options = {"compression": compression, "byteorder": ">"}
    if "S" in axes:
        options |= {"photometric": "rgb", "planarconfig": "separate" if axes == "SYX" else "contig"}
    tiles = [{"tile": tile} for tile in [(16, 16), (16, 48), (64, 64)]]
    for chunks in [{}, {"rowsperstrip": 4}, *tiles]:
        tifffile.imwrite(path, data, **options, **chunks)
        assert_reads(path, data, axes)


def test_lzw_with_long_strings_and_full_tables(path):
    shape = (300, 501)
    for data in (noise(shape), noise(shape) % 3, labels_in_runs(shape, "u2"), np.ones(shape, "u4")):
        tifffile.imwrite(path, data, compression="lzw", rowsperstrip=299)
        assert_reads(path, data, "YX")
    Image.fromarray(noise(shape) % 7).save(path, compression="tiff_lzw")
    assert_reads(path, noise(shape) % 7, "YX")


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "float16", "float32", "float64"])
def test_predictors(path, dtype):
    for axes, order, tile in itertools.product(["YX", "YXS"], "<>", [None, (16, 16)]):
        data, photometric = noise(shape_of(axes), dtype), "rgb" if "S" in axes else None
        options = {"byteorder": order, "tile": tile, "photometric": photometric}
        tifffile.imwrite(path, data, compression="zlib", predictor=True, **options)
        assert_reads(path, data, axes)


@pytest.mark.parametrize(("bits", "dtype"), [(2, "u1"), (4, "u1"), (10, "u2"), (12, "u2")])
def test_packed_samples(path, bits, dtype):
    data = noise(shape_of("YX"), dtype) % (1 << bits)
    tifffile.imwrite(path, data, bitspersample=bits, byteorder="<", rowsperstrip=4)
    assert_reads(path, data, "YX")
    # In this byte order tifffile swaps wide samples before it packs them, so it stores others.
    tifffile.imwrite(path, data, bitspersample=bits, byteorder=">", rowsperstrip=4)
    assert_reads_like_tifffile(path)


def test_24_bits_are_in_the_files_byte_order_unless_tifffile_wrote_them(path):
    data = np.uint32([[0x010203, 5]])
    tifffile.imwrite(path, data, bitspersample=24, byteorder="<")
    assert_reads(path, data, "YX")
    tifffile.imwrite(path, data, bitspersample=24, byteorder="<", software="another")
    assert_reads(path, np.uint32([[0x030201, 0x050000]]), "YX")


@pytest.mark.parametrize("chunks", [{"rowsperstrip": 16}, {"tile": (16, 32)}])
@pytest.mark.parametrize("colours", ["grey", "rgb", "ycbcr", "subsampled"])
def test_jpeg(path, chunks, colours):
    y, x = np.mgrid[:40, :50]
    data = np.dstack([3 * x + y, 200 - 2 * y, x + 2 * y]).astype("uint8")
    options = {
        "grey": {},
        "rgb": {"subsampling": (1, 1), "compressionargs": {"outcolorspace": "rgb"}},
        "ycbcr": {"subsampling": (1, 1)},
        "subsampled": {"subsampling": (2, 2)},
    }[colours]
    data = data[..., 0] if colours == "grey" else data
    tifffile.imwrite(path, data, compression="jpeg", **options, **chunks)
    assert_reads_like_tifffile(path)


@pytest.mark.parametrize(
    ("mode", "compression"), [("1", "group4"), ("L", "tiff_lzw"), ("L", "jpeg"), ("CMYK", "raw")]
)
def test_files_from_pillow(path, mode, compression):
    Image.fromarray(noise(shape_of("YX"))).convert(mode).save(path, compression=compression)
    assert_reads_like_tifffile(path)


@pytest.mark.parametrize("samples", [4, 6])
def test_extra_samples_are_kept(path, samples):
    data = noise((7, 9, samples))
    tifffile.imwrite(path, data, photometric="rgb", extrasamples=[0] * (samples - 3))
    assert_reads(path, data, "YXS")


@pytest.mark.parametrize("tile", [None, (1, 16, 16), (2, 16, 16), (8, 32, 48)])
@pytest.mark.parametrize("axes", ["ZYX", "ZYXS", "SZYX"])
def test_volume_stored_with_image_depth(path, tile, axes):
    data = noise(shape_of(axes), "uint16")
    options = {"volumetric": True, "tile": tile, "rowsperstrip": 8, "metadata": None}
    if "S" in axes:
        options |= {"photometric": "rgb", "planarconfig": 2 if axes[0] == "S" else 1}
    for compression in [None, "zlib"]:
        tifffile.imwrite(path, data, compression=compression, **options)
        assert_reads(path, data, axes)


def test_palette_gives_the_stored_indices(path):
    data = noise(shape_of("YX"))
    tifffile.imwrite(path, data, photometric="palette", colormap=noise((3, 256), "uint16"))
    assert_reads(path, data, "YX")


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "float32"])
def test_min_is_white_gives_the_stored_values(path, dtype):
    data = noise(shape_of("YX"), dtype)
    tifffile.imwrite(path, data, photometric="miniswhite", compression="zlib")
    assert_reads(path, data, "YX")


def test_image_over_256_mib_in_one_strip(path):
    data = np.zeros((16400, 16400), "uint8")
    data[-1] = noise(16400)
    tifffile.imwrite(path, data, rowsperstrip=len(data))
    assert np.array_equal(vm.io.read(path).data, data)
    path.unlink()


def test_metadata_over_1_mib(path):
    data = noise(shape_of("TYX"))
    tifffile.imwrite(path, data, metadata={"notes": "x" * (2 << 20), "axes": "TYX"})
    assert_reads(path, data, "TYX")


# Axes


@pytest.mark.parametrize("axes", ["YX", "ZYX", "TYX", "CYX", "ZCYX", "TZCYX", "YXS", "TZYXS"])
@pytest.mark.parametrize("one_directory", [False, True])
def test_imagej_hyperstacks(path, axes, one_directory):
    data = noise(shape_of(axes), "uint8" if "S" in axes else "uint16")
    options = {"imagej": True, "truncate": one_directory, "byteorder": ">"}
    tifffile.imwrite(path, data, metadata={"axes": axes}, **options)
    assert_reads(path, data, axes)


@pytest.mark.parametrize("axes", ["YX", "CYX", "CZYX", "ZTCYX", "TCZYX", "CYXS", "ZSYX"])
def test_ome_dimension_orders(path, axes):
    data = noise(shape_of(axes), "int16")
    photometric = "rgb" if "S" in axes else "minisblack"
    tifffile.imwrite(path, data, ome=True, photometric=photometric, metadata={"axes": axes})
    assert_reads(path, data, axes)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((5, 6, 7), "ZYX"),
        ((1, 6, 7), "ZYX"),
        ((5, 1, 7), "ZYX"),
        ((6, 7, 1), "YXS"),
        ((2, 5, 6, 7), "TZYX"),
        ((2, 5, 1, 6, 7), "TZCYX"),
    ],
)
@pytest.mark.parametrize("one_directory", [False, True])
def test_shape_description_without_axes(path, shape, axes, one_directory):
    data = noise(shape)
    tifffile.imwrite(path, data, truncate=one_directory, metadata={"gain": float("nan")})
    assert_reads(path, data, axes)


@pytest.mark.parametrize(("stated", "axes"), [("CZYX", "CZYX"), ("QZYX", "TZYX"), ("TYXC", "TYXC")])
def test_shape_description_with_axes(path, stated, axes):
    data = noise((2, 5, 6, 7))
    tifffile.imwrite(path, data, metadata={"axes": stated})
    assert_reads(path, data, axes)


def test_metadata_in_the_first_of_two_descriptions(path):
    data = noise(shape_of("TYX"))
    tifffile.imwrite(path, data, description="ImageJ=1.54f\nimages=2\nframes=2")
    assert_reads(path, data, "TYX")


@pytest.mark.parametrize("subifds", [None, 1])
def test_smaller_copies_are_levels(path, subifds):
    data = noise(shape_of("ZYX"))
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(data, subifds=subifds)
        tiff.write(data[:, ::2, ::2], subfiletype=1)
        tiff.write(noise((4, 4, 3)), subfiletype=1)
    assert_reads(path, data, "ZYX")
    assert_reads(path, data[:, ::2, ::2], "ZYX", level=1)
    assert_refused(path, "level is 2", IndexError, level=2)


def test_ome_series_with_pyramids(path):
    images = [noise(shape_of("CYX"), "uint16"), noise(shape_of("CYX"), "uint16") // 2]
    with tifffile.TiffWriter(path, ome=True) as tiff:
        for name, data in zip(["left", "a <b>"], images, strict=True):
            metadata = {"axes": "CYX", "Name": name, "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25}
            tiff.write(data, subifds=2, tile=(16, 16), photometric="minisblack", metadata=metadata)
            for step in (2, 4):
                tiff.write(data[:, ::step, ::step], subfiletype=1, photometric="minisblack")
    assert_refused(path, r'0 "left" \(CYX 4x21x37 uint16\), 1 "a <b>"')
    assert_refused(path, "series is 2", IndexError, series=2)
    for series, level in itertools.product(range(2), range(3)):
        wanted = tifffile.imread(path, series=series, level=level)
        scan = assert_reads(path, wanted, "CYX", series=series, level=level)
        assert_calibration(scan, (0.25 * 2**level, 0.5 * 2**level), "um")


# Calibration


@pytest.mark.parametrize(
    ("lines", "spacing", "unit"),
    [
        *(
            (f"unit={name}\nspacing=3", (3, 0.25, 0.5), "um")
            for name in ["micron", "microns", "um", "micrometer", "\u00b5m", "\u03bcm", "\\u00B5m"]
        ),
        *((f"unit={name}", (1, 0.25, 0.5), name) for name in ["nm", "mm", "cm", "m", "inch", "au"]),
        ("unit=um\nyunit=mm\nzunit=nm\nspacing=200", (0.2, 250, 0.5), "um"),
        ("unit=pixel\nspacing=2", (2, 0.25, 0.5), None),
        ("", (1, 0.25, 0.5), None),
        ("unit=um\nzunit=sec", None, None),
        *((f"unit=um\nspacing={step}", None, None) for step in ["0", "NaN", "Infinity"]),
    ],
)
def test_imagej_calibration(path, lines, spacing, unit):
    text = f"ImageJ=1.54f\nimages=5\nslices=5\n{lines}".encode()
    options = {"resolution": (2, 4), "resolutionunit": "none", "metadata": None}
    tifffile.imwrite(path, noise(shape_of("ZYX")), description=text, **options)
    assert_calibration(vm.io.read(path), spacing, unit)


@pytest.mark.parametrize(
    ("sizes", "spacing", "unit"),
    [
        ({"X": 0.5, "Y": 0.25, "Z": 2}, (2, 0.25, 0.5), "um"),
        ({"X": 5, "XUnit": "nm", "Y": 6, "YUnit": "nm", "Z": 2}, (2000, 6, 5), "nm"),
        ({"X": 0.5, "Y": 0.25}, None, None),
    ],
)
def test_ome_calibration(path, sizes, spacing, unit):
    metadata = {"axes": "ZYX"} | {f"PhysicalSize{key}": value for key, value in sizes.items()}
    tifffile.imwrite(path, noise(shape_of("ZYX")), ome=True, metadata=metadata)
    assert_calibration(vm.io.read(path), spacing, unit)


@pytest.mark.parametrize(
    ("resolution", "per", "spacing", "unit"),
    [
        (72, "inch", None, None),
        (72, "none", None, None),
        (118, "centimeter", None, None),
        (1, "none", None, None),
        (0, "none", None, None),
        (4, "none", (0.25, 0.25), None),
        (20000, "centimeter", (5e-5, 5e-5), "cm"),
        (1200, "inch", None, None),
        (50800, "inch", (0.5, 0.5), "um"),
    ],
)
def test_resolution_tags_alone(path, resolution, per, spacing, unit):
    tifffile.imwrite(path, noise((6, 7)), resolution=(resolution, resolution), resolutionunit=per)
    assert_calibration(vm.io.read(path), spacing, unit)


# Writing


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("axes", ["YX", "ZYX", "TZCYX", "CZYX", "ZYXS", "SYX"])
def test_tifffile_reads_what_is_written(path, dtype, axes):
    data = noise(shape_of(axes), dtype)
    vm.io.write(path, data, axes=axes)
    imagej_types = ["uint8"] if "S" in axes else ["uint8", "uint16", "float32"]
    imagej = dtype in imagej_types and axes not in ["CZYX", "SYX"]
    with tifffile.TiffFile(path) as tiff:
        assert (tiff.series[0].kind, tiff.series[0].axes) == ("imagej" if imagej else "ome", axes)
        assert_same(tiff.asarray(), data)
    assert_calibration(assert_reads(path, data, axes), None, None)


@pytest.mark.parametrize(
    ("name", "dtype", "is_compressed"),
    [
        ("a.labels.tif", "uint16", True),
        ("Labels.ome.tiff", "uint8", True),
        ("a.tif", "uint32", True),
        ("a.tif", "int64", True),
        ("a.tif", "uint16", False),
        ("a.labels.tif", "float32", False),
    ],
)
def test_labels_are_compressed(tmp_path, name, dtype, is_compressed):
    path, data = tmp_path / name, labels_in_runs((2, 700, 501), dtype)
    vm.io.write(path, data, spacing=(2, 0.5, 0.25), unit="um")
    assert (path.stat().st_size < data.nbytes / 5) == is_compressed
    assert_calibration(assert_reads_like_tifffile(path), (2, 0.5, 0.25), "um")
    assert_same(tifffile.imread(path), data)


def test_imagej_calibration_is_written(path):
    spacing = (1 / 3, 0.1083, np.pi)
    vm.io.write(path, noise(shape_of("ZYX"), "uint16"), spacing=spacing, unit="micron")
    with tifffile.TiffFile(path) as tiff:
        assert (tiff.imagej_metadata["spacing"], tiff.imagej_metadata["unit"]) == (1 / 3, "um")
        assert tiff.pages[0].resolution == pytest.approx((1 / np.pi, 1 / 0.1083), rel=1e-9)
        assert tiff.series[0].dataoffset is not None
    assert_calibration(vm.io.read(path), spacing, "um")


@pytest.mark.parametrize(("name", "dtype"), [("a.tif", "uint32"), ("a.OME.tiff", "uint8")])
@pytest.mark.parametrize(
    ("unit", "stored"),
    [("um", "\u00b5m"), ("km", "km"), ('<"&>', "reference frame"), (None, "pixel")],
)
def test_ome_calibration_is_written(tmp_path, name, dtype, unit, stored):
    path, spacing = tmp_path / name, (1 / 3, 0.1083, np.pi)
    vm.io.write(path, noise(shape_of("ZYX"), dtype), spacing=spacing, unit=unit)
    pixels = ElementTree.fromstring(tifffile.tiffcomment(path)).find(".//{*}Pixels").attrib
    assert tuple(float(pixels[f"PhysicalSize{axis}"]) for axis in "ZYX") == spacing
    assert {pixels[f"PhysicalSize{axis}Unit"] for axis in "ZYX"} == {stored}
    assert_calibration(vm.io.read(path), spacing, unit)


def test_the_name_is_escaped_in_ome_xml(tmp_path):
    path = tmp_path / "é <a> & 'b' \"c\"\x01.ome.tif"
    vm.io.write(path, noise((4, 5)))
    image = ElementTree.fromstring(tifffile.tiffcomment(path)).find("{*}Image")
    assert image.attrib["Name"] == "é <a> & 'b' \"c\" "


@pytest.mark.parametrize(("axes", "stored"), [("YXC", "CYX"), ("XYZ", "ZYX"), ("SZYX", "ZYXS")])
def test_planes_are_written_as_y_by_x(path, axes, stored):
    data = noise(shape_of(axes), "uint16")
    vm.io.write(path, data, axes=axes)
    assert_same(assert_reads_like_tifffile(path).data, np.einsum(f"{axes}->{stored}", data))


@pytest.mark.parametrize("dtype", ["uint8", "uint32"])
def test_axes_of_length_one_are_not_stored(path, dtype):
    data = noise((1, 1, 7), dtype)
    vm.io.write(path, data, spacing=(3, 2, 1), unit="nm")
    assert_calibration(assert_reads(path, data[0], "YX"), (2, 1), "nm")


@pytest.mark.parametrize(
    ("name", "data", "options", "kind"),
    [
        ("a.png", noise((4, 5), "float32"), {}, TypeError),
        ("a.png", noise((4, 5, 3)), {"axes": "ZYX"}, ValueError),
        ("a.bmp", noise((4, 5)), {}, ValueError),
        ("a.tif", noise((4, 5)), {"axes": "ZYX"}, ValueError),
        ("a.tif", noise((4, 5)), {"spacing": (1, -1)}, ValueError),
        ("absent/a.tif", noise((4, 5)), {}, FileNotFoundError),
    ],
)
def test_refused_write_leaves_nothing(tmp_path, name, data, options, kind):
    with pytest.raises(kind) as caught:
        vm.io.write(tmp_path / name, data, **options)
    assert isinstance(caught.value, vm.Error)
    assert not list(tmp_path.iterdir())


# Files that cannot be read


def test_what_is_no_image(path):
    assert_refused(path, "no such file", FileNotFoundError)
    assert_refused(path.parent, "is a folder with no images", OSError)
    path.touch()
    assert_refused(path, "is empty")
    path.write_text("label,area\n")
    assert_refused(path, "not a TIFF, PNG")


@pytest.mark.parametrize(
    "options",
    [{}, {"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}, {"compression": 8}],
)
def test_truncated_stack(path, options):
    tifffile.imwrite(path, noise(shape_of("ZYX")), **options)
    whole = path.read_bytes()
    for length in [6, 100, len(whole) // 2, len(whole) - 200, len(whole) - 40]:
        path.write_bytes(whole[:length])
        assert_refused(path, "the file is truncated")


@pytest.mark.parametrize("second", [(6, 7), (3, 7)])
@pytest.mark.parametrize("ome", [False, True])
def test_several_series(path, second, ome):
    with tifffile.TiffWriter(path, ome=ome) as tiff:
        tiff.write(noise((6, 7)), metadata={"name": "first"})
        tiff.write(noise(second))
    assert_refused(path, "holds several images")
    assert_reads(path, noise(second), "YX", series=1)


def test_several_series_with_one_directory_each(path):
    with tifffile.TiffWriter(path) as tiff:
        for offset in range(2):
            tiff.write(noise((2, 6, 7)) + offset, truncate=True)
    assert_refused(path, "holds several images")
    assert_reads(path, noise((2, 6, 7)) + 1, "ZYX", series=1)


def test_unsupported_content(path):
    data = noise((6, 7))
    tifffile.imwrite(path, data, compression="lzma")
    assert_refused(path, "LZMA")
    tifffile.imwrite(path, data.astype("complex64"))
    assert_refused(path, "complex samples")
    tifffile.imwrite(path, noise((2, 2, 2, 2, 6, 7)))
    assert_refused(path, "has 6 axes")
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(data, subifds=1)
        tiff.write(data)
    assert_refused(path, "holds several images")
    Image.fromarray(data).save(path, "png", save_all=True, append_images=[Image.fromarray(~data)])
    assert_refused(path, "animated")


# Files from other programs


@pytest.mark.parametrize("folder", ["microscopy", "tiff", "nuclei3d"])
def test_real_tiff_files(shared_data, folder):
    paths = sorted((shared_data / folder).rglob("*.tif*"))
    assert paths
    for path in paths:
        assert_reads_like_tifffile(path)


def test_real_calibrations(shared_data):
    for name, spacing, unit in [
        ("microscopy/xy_16bit__nuclei_with_background.tif", (0.32, 0.32), "um"),
        ("microscopy/xy_8bit_labels__four_objects.tif", (0.4, 0.4), "um"),
        ("microscopy/xyzc_16bit__spots.tif", (0.4, 1 / 10.623103, 1 / 10.623103), "um"),
        ("microscopy/xyc_8bit__cyto_nuclei.tif", (0.001, 0.001), None),
        ("microscopy/xy_8bit_binary__two_cells_matlabstyle.tif", None, None),
        ("microscopy/xyt_8bit_polyp.tif", None, None),
        ("tiff/predictor-3-gray-f32.tif", None, None),
        ("nuclei3d/images/z4.tif", (1.6, 0.4, 0.4), "um"),
    ]:
        assert_calibration(vm.io.read(shared_data / name), spacing, unit)
