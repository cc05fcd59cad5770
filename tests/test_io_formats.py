"""NPY, NIfTI, MRC, JPEG and folders of slices, against the libraries that write them."""

import gzip
import itertools

import mrcfile
import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image

import voxmill as vm
from file_support import (
    INTEGERS,
    JPEG_ROUNDING,
    TYPES,
    assert_calibration,
    assert_reads,
    assert_refused,
    assert_same,
    noise,
    shape_of,
)


@pytest.mark.parametrize("dtype", [*TYPES, "float16", "complex64", ">i4", ">c16"])
def test_npy(tmp_path, dtype):
    path = tmp_path / "a.npy"
    for axes, order, version in itertools.product(["X", "ZYX", "TZCYX"], "CF", [(1, 0), (3, 0)]):
        data = np.asarray(noise(shape_of(axes), dtype), order=order)
        with path.open("wb") as file:
            np.lib.format.write_array(file, data, version)
        assert_reads(path, data, axes)
        vm.io.write(path, data, axes)
        assert_same(np.load(path), data)


def test_npy_without_pixels_or_numbers(tmp_path):
    path = tmp_path / "a.npy"
    for data, axes in [(np.array(3.5), ""), (np.zeros((0, 4)), "YX")]:
        np.save(path, data)
        assert_reads(path, data, axes)
    for data in (np.array([{}]), np.array(["a"]), np.zeros(2, "u1,f4")):
        np.save(path, data)
        assert_refused(path, "not supported|records")


def test_a_colour_picture_without_metadata_is_no_narrow_volume(tmp_path):
    for shape, axes in [((40, 50, 3), "YXS"), ((2, 40, 50, 4), "ZYXS"), ((40, 50, 5), "ZYX")]:
        np.save(tmp_path / "a.npy", noise(shape))
        assert_reads(tmp_path / "a.npy", noise(shape), axes)


def test_rows_longer_than_a_read(tmp_path):
    data = noise((3, 700, 1100), "uint32")
    np.save(tmp_path / "a.npy", data.astype(">u4"))
    assert_reads(tmp_path / "a.npy", data, "ZYX")


@pytest.mark.parametrize("dtype", [*INTEGERS, "float32", "float64", "complex64"])
@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_nifti(tmp_path, dtype, kind):
    for axes, name, order in itertools.product(["YX", "ZYX", "TZYX"], ["a.nii", "a.nii.gz"], "<>"):
        data = noise(shape_of(axes), dtype)
        image = kind(data.T, None, kind.header_class(endianness=order), dtype=dtype)
        image.header.set_zooms((0.1, 0.25, 3, 9)[: len(axes)])
        image.header.set_xyzt_units("micron", "sec")
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"a note"))
        nibabel.save(image, tmp_path / name)
        assert_same(np.asarray(nibabel.load(tmp_path / name).dataobj).T.astype(dtype), data)
        scan = assert_reads(tmp_path / name, data, axes)
        assert_calibration(scan, (3, 0.25, 0.1)[-len(axes) :], "um")


def test_nifti_scaling_and_colours(tmp_path):
    path = tmp_path / "a.nii"
    nibabel.save(nibabel.Nifti1Image(noise((4, 5, 6), "float32"), None, dtype="int16"), path)
    assert nibabel.load(path).dataobj.slope != 1
    assert_calibration(assert_reads(path, nibabel.load(path).get_fdata().T, "ZYX"), None, None)
    data = noise((4, 5, 6, 3))
    records = data.view([(it, "u1") for it in "RGB"])[..., 0]
    nibabel.save(nibabel.Nifti1Image(records.T, None), path)
    assert_reads(path, data, "ZYXS")
    nibabel.save(nibabel.Nifti1Pair(data, None), tmp_path / "a.img")
    assert_refused(tmp_path / "a.hdr", "save it as one .nii")


@pytest.mark.parametrize("dtype", ["i1", "u1", "<i2", ">i2", "u2", "f2", "<f4", ">f4", "c8"])
def test_mrc(tmp_path, dtype):
    path = tmp_path / "a.mrc"
    for axes, compression in itertools.product(["YX", "ZYX", "TZYX"], [None, "gzip"]):
        with mrcfile.new(path, noise(shape_of(axes), dtype), compression, overwrite=True) as file:
            file.set_extended_header(np.arange(10, dtype="u1"))
            file.voxel_size = (1.5, 2.25, 7)
        scan = assert_reads(path, mrcfile.read(path), axes)
        assert_calibration(scan, (7, 2.25, 1.5)[-len(axes) :], "angstrom")


def test_mrc_with_other_axes_or_no_size(tmp_path):
    path, data = tmp_path / "a.mrc", noise((4, 5, 6), "int16")
    with mrcfile.new(path, data) as file:
        file.header.mapc, file.header.mapr, file.header.maps = 3, 1, 2
    assert_calibration(assert_reads(path, data, "YXZ"), None, None)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"subsampling": 0}])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_jpeg(tmp_path, mode, options):
    path, (y, x) = tmp_path / "a.png", np.mgrid[:41, :50]
    picture = Image.fromarray(np.dstack([3 * x + y, 200 - 2 * y, x + 2 * y]).astype("uint8"))
    picture.convert(mode).save(path, "jpeg", **options)
    scan, wanted = vm.io.read(path), np.asarray(Image.open(path))
    assert (scan.axes, scan.data.shape) == ("YXS"[: wanted.ndim], wanted.shape)
    assert np.abs(scan.data.astype(int) - wanted).max() <= JPEG_ROUNDING
    path.write_bytes(path.read_bytes()[:-30])
    assert_refused(path, "truncated")


def test_a_folder_is_a_stack_in_natural_order(tmp_path):
    data = noise((12, 6, 7), "uint16")
    for z, plane in enumerate(data):
        tifffile.imwrite(tmp_path / f"{'Cell' if z % 2 else 'cell'} z{z}.TIF", plane)
    (tmp_path / "notes.txt").write_text("63x oil")
    (tmp_path / "._cell z1.TIF").write_text("from a Mac")
    assert_calibration(assert_reads(tmp_path, data, "ZYX"), None, None)
    tifffile.imwrite(tmp_path / "cell z12.TIF", data[0, :5])
    assert_refused(tmp_path, "first image is YX 6x7 uint16, and cell z12.TIF is YX 5x7")
    (tmp_path / "cell z12.TIF").write_text("broken")
    assert_refused(tmp_path, "cell z12.TIF: not a TIFF")


def test_a_folders_names_give_its_axes(tmp_path):
    data = noise((2, 11, 3, 4, 5))
    for t, z, c in np.ndindex(data.shape[:3]):
        vm.io.write(tmp_path / f"Series1_t{t}_z{z}_ch0{c}.png", data[t, z, c])
    assert_reads(tmp_path, data, "TZCYX")
    (tmp_path / "Series1_t1_z4_ch01.png").unlink()
    assert_refused(tmp_path, "is not one stack")


def test_a_folder_of_volumes_is_a_time_series(tmp_path):
    data = noise((3, 4, 5, 6))
    for number, volume in enumerate(data):
        vm.io.write(tmp_path / f"{number}.tif", volume, spacing=(2, 1, 1), unit="um")
    assert_calibration(assert_reads(tmp_path, data, "TZYX"), (2, 1, 1), "um")


def test_gzip_with_no_image_or_a_wrong_checksum(tmp_path):
    path = tmp_path / "a.gz"
    path.write_bytes(gzip.compress(b"some text"))
    assert_refused(path, "unpack it first")
    np.save(tmp_path / "a.npy", noise(50_000))
    packed = bytearray(gzip.compress((tmp_path / "a.npy").read_bytes(), 0))
    packed[-100] ^= 1
    path.write_bytes(packed)
    assert_refused(path, "cannot be decompressed")


def test_regions(tmp_path):
    path, data = tmp_path / "a.tif", noise(shape_of("ZCYX"))
    vm.io.write(path, data, "ZCYX", (3, 2, 1), "um")
    for region, wanted, axes, spacing in [
        (np.s_[-1], data[-1], "CYX", (2, 1)),
        (np.s_[..., 5:999], data[..., 5:], "ZCYX", (3, 2, 1)),
        ({"c": 1, "Y": slice(-4, None)}, data[:, 1, -4:], "ZYX", (3, 2, 1)),
    ]:
        scan = vm.io.read(path, region=region)
        assert (scan.axes, scan.spacing) == (axes, spacing)
        assert_same(scan.data, wanted)
    for region in (5, -6, np.s_[3:3], (0,) * 5):
        assert_refused(path, "the region has", IndexError, region=region)
    assert_refused(path, "step of 1", region=np.s_[::2])
    assert_refused(path, "names the axis T", region={"T": 0})
