"""Voxel sizes as microscopes and other programs state them, and images of a single slice."""

import mrcfile
import nibabel
import numpy as np
import pytest
import tifffile
import zarr

import voxmill as vm
from command_support import discs, rows_of, succeed
from file_support import assert_calibration, assert_reads, noise

STACK = noise((3, 12, 16), "uint16")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def write_pages(path, pages, description, dots=None, per="none", **tags):
    if dots:
        tags |= {"resolution": (dots, dots), "resolutionunit": per}
    with tifffile.TiffWriter(path) as file:
        for number, page in enumerate(pages):
            text = None if number else description.encode()
            file.write(page, description=text, metadata=None, **tags)


def ome(sizes, after=""):
    return (
        '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">'
        '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint16" '
        f'SizeX="16" SizeY="12" SizeC="1" {sizes}><TiffData/></Pixels></Image>{after}</OME>'
    )


def write_ome_zarr(path, data, z):
    """As bioformats2raw does, with five axes. `z` is that axis's size and unit."""
    axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
    for name, unit in zip("zyx", [z[1], "micrometer", "micrometer"], strict=True):
        axes.append({"name": name, "type": "space"} | ({"unit": unit} if unit else {}))
    scale = {"type": "scale", "scale": [1, 1, z[0], 0.25, 0.25]}
    root = zarr.open_group(path, mode="w", zarr_format=2)
    root.create_array("0", data=data[None, None])
    datasets = [{"path": "0", "coordinateTransformations": [scale]}]
    root.attrs["multiscales"] = [{"version": "0.4", "axes": axes, "datasets": datasets}]


# ImageJ and ImageJ2


@pytest.mark.parametrize(
    ("lines", "dots", "per", "spacing", "unit"),
    [
        ("unit=um\nspacing=2", 2e4, "centimeter", (2, 0.5, 0.5), "um"),
        ("unit=micron\nspacing=2", 2e4, "centimeter", (2, 0.5, 0.5), "um"),
        ("unit=nm\nspacing=900", 2e4, "centimeter", (900, 500, 500), "nm"),
        ("unit=um\nspacing=2", 2e3, "millimeter", (2, 0.5, 0.5), "um"),
        ("unit=cm\nspacing=0.0002", 2e4, "centimeter", (2e-4, 5e-5, 5e-5), "cm"),
        # Tags that cannot mean their unit are read as ImageJ reads them.
        ("unit=micron", 2, "centimeter", (1, 0.5, 0.5), "um"),
        ("unit=um", 2, "centimeter", (1, 5000, 5000), "um"),
        ("unit=um", 2, "inch", (1, 0.5, 0.5), "um"),
        ("unit=um\nspacing=-2.0", 4, "none", (2, 0.25, 0.25), "um"),
        ("min=0.0\nmax=999.0", 72, "inch", None, None),
        ("min=0.0", 300, "inch", None, None),
        ("min=0.0", 72, "none", None, None),
        ("min=0.0", 118, "centimeter", None, None),
        ("unit=um", 72, "inch", None, None),
        # Slices are not a centimetre apart.
        ("unit=cm", 2e4, "centimeter", None, None),
        ("hyperstack=true", 2e4, "centimeter", None, None),
    ],
)
def test_imagej_with_units_in_the_tags(path, lines, dots, per, spacing, unit):
    write_pages(path, STACK, f"ImageJ=1.52a\nimages=3\nslices=3\n{lines}\n", dots, per)
    assert_calibration(vm.io.read(path), spacing, unit)
    if spacing:
        write_pages(path, STACK[:1], f"ImageJ=1.52a\n{lines}\n", dots, per)
        assert_calibration(vm.io.read(path), spacing[1:], unit)


@pytest.mark.parametrize(
    ("units", "spacing", "unit"),
    [
        ("micrometer,micrometer,micrometer,null", (0.8, 0.5, 0.25), "um"),
        ("um,um,mm,null", (800, 0.5, 0.25), "um"),
        ("null,null,null,null", (0.8, 0.5, 0.25), None),
    ],
)
def test_scifio_lists_its_axes_and_their_sizes(path, units, spacing, unit):
    text = "SCIFIO=0.40.0\naxes=X,Y,Z,Channel\nlengths=16,12,3,2\nscales=0.25,0.5,0.8,1.0\n"
    text += f"units={units}\nimages=6\nchannels=2\nslices=3\nframes=1\nunit={units.split(',')[0]}"
    write_pages(path, [*STACK, *STACK // 2], text, 4e4, "centimeter")
    assert_calibration(assert_reads(path, np.stack([STACK, STACK // 2]), "CZYX"), spacing, unit)


# Other TIFF files


@pytest.mark.parametrize(
    ("state", "spacing", "unit"), [("on", (0.6, 0.7), "um"), ("off", None, None)]
)
def test_metamorph_pixel_size(path, state, spacing, unit):
    values = {"state": state, "x": 0.7, "y": 0.6, "units": "um"}
    text = "".join(f'<prop id="spatial-calibration-{k}" value="{v}"/>' for k, v in values.items())
    text = f"<MetaData><PlaneInfo>{text}</PlaneInfo></MetaData>"
    write_pages(path, STACK[:1], text, 72, "inch", software="MetaSeries")
    assert_calibration(vm.io.read(path), spacing, unit)


@pytest.mark.parametrize("start", ["<OME\r\n  ", "<OME\t", "<!-- a note -->\n<OME "])
def test_white_space_in_ome_xml(path, start):
    write_pages(path, STACK, ome('SizeZ="1" SizeT="3"').replace("<OME ", start))
    assert_reads(path, STACK, "TYX")


def test_ome_annotations_may_hold_any_element(path):
    own = '<UUID>12</UUID><Pixels>2048</Pixels><TiffData IFD="9"/><BinaryOnly/>'
    own += '<OME UUID="a"><Image><Pixels/></Image></OME>'
    note = f'<XMLAnnotation ID="Annotation:0"><Value><Camera>{own}</Camera></Value></XMLAnnotation>'
    note = f"<StructuredAnnotations>{note}</StructuredAnnotations>"
    write_pages(path, STACK, ome('SizeZ="3" SizeT="1"', note))
    assert_reads(path, STACK, "ZYX")


def test_ome_sizes_with_a_sign_a_reference_or_only_in_the_tags(path):
    sizes = 'SizeZ="3" SizeT="1" PhysicalSizeZ="-2" PhysicalSizeZUnit="&#181;m"'
    write_pages(path, STACK, ome(f'{sizes} PhysicalSizeX="0.25" PhysicalSizeY="0.25"'))
    assert_calibration(vm.io.read(path), (2, 0.25, 0.25), "um")
    write_pages(path, STACK, ome(sizes), 2e4, "centimeter")
    assert_calibration(vm.io.read(path), (2e-4, 5e-5, 5e-5), "cm")


def test_a_plane_of_a_stack_without_a_step_has_its_pixel_size(path, tmp_path):
    write_pages(path, STACK, ome('SizeZ="3" SizeT="1" PhysicalSizeX="0.5" PhysicalSizeY="0.5"'))
    write_ome_zarr(tmp_path / "a.zarr", STACK, (1, None))
    (tmp_path / "slices").mkdir()
    for z, plane in enumerate(STACK):
        vm.io.write(tmp_path / f"slices/{z}.zarr", plane[None], spacing=(1, 0.1, 0.1), unit="um")
    assert_reads(tmp_path / "slices", STACK, "ZYX")
    for name, size in [("a.tif", 0.5), ("a.zarr", 0.25), ("slices", 0.1)]:
        assert_calibration(vm.io.read(tmp_path / name), None, None)
        assert_calibration(vm.io.read(tmp_path / name, region={"Z": 1}), (size, size), "um")
    succeed("convert", path, tmp_path / "times.tif", "--axes", "TYX")
    assert_calibration(vm.io.read(tmp_path / "times.tif"), (0.5, 0.5), "um")
    # The step that ImageJ's time series lack is not made up.
    succeed("convert", tmp_path / "times.tif", tmp_path / "again.tif", "--axes", "ZYX")
    assert_calibration(vm.io.read(tmp_path / "again.tif"), None, None)


def test_early_ome_zarr_has_its_sizes_in_xml(tmp_path):
    root = zarr.open_group(tmp_path, zarr_format=2)
    image, levels = root.create_group("0"), [{"path": "0"}, {"path": "1"}]
    image.create_array("0", data=STACK[None, None])
    image.create_array("1", data=STACK[None, None, :, ::2, ::2])
    image.attrs["multiscales"] = [{"version": "0.2", "datasets": levels}]
    (tmp_path / "OME").mkdir()
    sizes = 'PhysicalSizeX="0.5" PhysicalSizeY="0.25" PhysicalSizeZ="2"'
    (tmp_path / "OME/METADATA.ome.xml").write_text(ome(f'SizeZ="3" SizeT="1" {sizes}'))
    assert_calibration(vm.io.read(tmp_path), (2, 0.25, 0.5), "um")
    assert_calibration(vm.io.read(tmp_path / "0", level=1), (2, 0.5, 1), "um")


# A single slice


def test_a_single_slice_needs_no_thickness(path, tmp_path):
    plane = STACK[:1]
    tifffile.imwrite(path, plane, resolution=(4e4, 4e4), resolutionunit="centimeter")
    assert_calibration(vm.io.read(path), (1, 2.5e-5, 2.5e-5), "cm")
    for z, thickness in [((1, None), 1), ((0, "micrometer"), 1), ((3, "micrometer"), 3)]:
        write_ome_zarr(tmp_path / "a.zarr", plane, z)
        assert_calibration(vm.io.read(tmp_path / "a.zarr"), (thickness, 0.25, 0.25), "um")
    image = nibabel.Nifti1Image(plane.T, None)
    image.header["pixdim"][1:4] = (0.5, 0.5, 0)
    image.header.set_xyzt_units("mm")
    nibabel.save(image, tmp_path / "a.nii")
    assert_calibration(vm.io.read(tmp_path / "a.nii"), (1, 0.5, 0.5), "mm")
    with mrcfile.new(tmp_path / "a.mrc", plane) as file:
        file.voxel_size = (1.5, 1.5, 0)
    assert_calibration(vm.io.read(tmp_path / "a.mrc"), (1, 1.5, 1.5), "angstrom")
    (tmp_path / "slices").mkdir()
    vm.io.write(tmp_path / "slices/0.tif", plane[0], spacing=(2, 2), unit="nm")
    assert_calibration(vm.io.read(tmp_path / "slices"), (1, 2, 2), "nm")


STEPS = "threshold | binary_fill_holes | binary_erosion | label | regionprops_table "
STEPS += "properties=area,perimeter,centroid"


@pytest.mark.parametrize("task", [["segment"], ["run", "--steps", STEPS]])
def test_commands_take_a_single_slice_as_a_plane(tmp_path, task):
    image, given = discs(3), tmp_path / "in"
    given.mkdir()
    vm.io.write(given / "plane.tif", image, spacing=(0.25, 0.25), unit="um")
    write_ome_zarr(given / "thin.zarr", image[None], (1, None))
    write_ome_zarr(given / "thick.zarr", image[None], (3, "micrometer"))
    succeed(*task, given, "--out", tmp_path, "--device", "cpu")
    vm.io.write(tmp_path / "stack.tif", np.stack([image] * 2), spacing=(3, 0.25, 0.25), unit="um")
    succeed(
        *task, tmp_path / "stack.tif", "--region", "z=1:2", "--out", tmp_path, "--device", "cpu"
    )
    wanted = rows_of(tmp_path / "plane.csv")
    assert [row["unit"] for row in wanted] == ["um"] * 3
    for name in ("thin", "thick", "stack"):
        assert rows_of(tmp_path / f"{name}.csv") == wanted


def test_pipelines_measure_areas_in_a_single_layer(tmp_path):
    mask = discs(2) > 50
    area, measure = mask.sum() / 2 / 16, "label | regionprops_table properties=area"
    write_ome_zarr(tmp_path / "a.zarr", mask[None], (3, "micrometer"))
    sizes = {"spacing": (3, 0.25, 0.25), "devices": "cpu"}
    for table in [
        vm.Pipeline(measure)(tmp_path / "a.zarr", devices="cpu"),
        vm.Pipeline(measure)(tmp_path / "a.zarr", tile=32, **sizes),
        vm.Pipeline(measure)(mask[None], **sizes),
        vm.Pipeline(measure)(mask[:, None], spacing=(0.25, 3, 0.25), devices="cpu"),
        vm.Pipeline(f"max axis=0 keepdims=true | {measure}")(np.stack([mask] * 2), **sizes),
    ]:
        assert list(table["area"]) == [area, area]
