"""The `voxmill` command, run as users run it."""

import ctypes.util
import json
import re

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage import measure, segmentation

import voxmill as vm
from accuracy import SETS, scores
from command_support import command, discs, names_in, rows_of, succeed, tangle
from support import EXAMPLE, noise
from voxmill.train.scores import f1_score


def segment(device, out, *arguments):
    return succeed("segment", *arguments, "--out", out, "--device", device.name)


@pytest.fixture(autouse=True)
def optimised(monkeypatch):
    """See `optimise_network`."""
    monkeypatch.delenv("POCL_EXTRA_BUILD_FLAGS", raising=False)


@pytest.fixture
def cpu():
    return vm.use("cpu")


def test_the_example_gives_labels_a_table_and_a_picture(device, tmp_path):
    out = tmp_path / "new folder" / "résultats"
    printed = segment(device, out, EXAMPLE)
    assert device.name in printed
    assert re.search(r"nuclei.tif: 24 objects in \d+\.\d+ s", printed)
    diameter = re.search(r"\(axes ZYX\) \(channel 0\) \(estimated diameter (\S+) um\)", printed)[1]
    assert float(diameter) == pytest.approx(8, rel=0.2)
    [file] = json.loads((out / "voxmill.json").read_text())["runs"][0]["files"]
    assert file["choices"] == {
        "axes": "ZYX",
        "channel": 0,
        "diameter": float(diameter),
        "unit": "um",
    }
    names = ["nuclei.csv", "nuclei.labels.tif", "nuclei.overlay.png", "voxmill.json"]
    assert names_in(out) == names

    with tifffile.TiffFile(out / "nuclei.labels.tif") as file:
        labels, metadata = file.asarray(), file.imagej_metadata
        assert file.pages[0].resolution == pytest.approx((2.5, 2.5))
    assert (labels.dtype, labels.shape) == (np.uint16, (20, 128, 160))
    assert (metadata["slices"], metadata["spacing"], metadata["unit"]) == (20, 1.2, "um")

    spacing, rows = np.array([1.2, 0.4, 0.4]), rows_of(out / "nuclei.csv")
    regions = measure.regionprops(labels, tifffile.imread(EXAMPLE), spacing=spacing)
    assert next(iter(rows[0])) == "label"
    for row, region in zip(rows, regions, strict=True):
        assert row.pop("unit") == "um"
        assert 0.8 < float(row.pop("confidence")) <= 1
        expected = {"label": region.label, "area": region.area}
        expected["touches_border"] = int(region.label not in segmentation.clear_border(labels))
        corners = np.reshape(region.bbox, (2, 3)) * spacing
        for name, values in zip(
            ("centroid", "bbox_min", "bbox_max"), (region.centroid, *corners), strict=True
        ):
            expected |= {f"{name}_{axis}": value for axis, value in zip("zyx", values, strict=True)}
        for name in ("intensity_mean", "intensity_min", "intensity_max", "intensity_std"):
            expected[name] = region[name]
        assert {name: float(text) for name, text in row.items()} == pytest.approx(expected, 1e-9)

    # Three sections, each 4.5 times as large, that cross where the white marks are.
    overlay = np.asarray(Image.open(out / "nuclei.overlay.png"))
    assert overlay.shape == (576 + 12 + 270, 720 + 12 + 270, 3)
    y, z = np.flatnonzero(overlay[:, 725, 0] == 255) - [0, 588]
    x = np.flatnonzero(overlay[580, :, 0] == 255)[0]
    for picture, section in [
        (overlay[:576, :720], labels[int(z / 13.5)]),
        (overlay[588:, :720], labels[:, int(y / 4.5)]),
        (overlay[:576, 732:], labels[:, :, int(x / 4.5)].T),
    ]:
        enlarged = ndimage.zoom(
            section,
            np.divide(picture.shape[:2], section.shape),
            order=0,
            grid_mode=True,
            mode="nearest",
        )
        assert section.any()
        assert_outlined(picture, enlarged > 0, slack=1)


def assert_outlined(picture, inside, slack=0):
    coloured = np.ptp(picture, axis=2) > 0
    near_outline, near_inside = (
        ndimage.maximum_filter(it, 2 * slack + 1) for it in (coloured, inside)
    )
    assert near_outline[inside & ~np.roll(inside, 1, axis=1)].all()
    assert not coloured[~near_inside].any()
    assert coloured.sum() < inside.sum() / 3


def test_an_unsure_image_gets_a_warning(cpu, tmp_path):
    vm.io.write(tmp_path / "a.tif", tangle())
    done = command("segment", tmp_path / "a.tif", "--out", tmp_path)
    assert done.returncode == 0
    assert re.fullmatch(r"voxmill: warning: \S+a.tif: the network is unsure .*\n", done.stderr)
    [file] = json.loads((tmp_path / "voxmill.json").read_text())["runs"][0]["files"]
    assert file["warnings"][0] in done.stderr


@pytest.mark.parametrize("name", ["a.png", "a.tif", "stack"])
@pytest.mark.parametrize("is_grey", [True, False])
def test_a_palette_picture_is_segmented_as_it_looks(tmp_path, name, is_grey):
    colours = np.outer(range(256), [1, 1, 1] if is_grey else [0, 0.5, 1]).astype(np.uint8)
    (tmp_path / "stack").mkdir()
    paths = (
        [tmp_path / name] if name != "stack" else [tmp_path / name / f"z{z}.png" for z in range(3)]
    )
    for seed, path in enumerate(paths):
        order = np.random.default_rng(seed).permutation(256)
        picture = Image.fromarray(np.argsort(order).astype(np.uint8)[discs(3)])
        picture.putpalette(colours[order].tobytes())
        picture.save(path)
    seen = discs(3) if is_grey else colours[discs(3)]
    assert (vm.io.read(tmp_path / name, apply_palette=True).data == seen).all()
    assert (vm.io.read(paths[-1]).data == np.asarray(picture)).all()
    assert "3 objects" in succeed("segment", tmp_path / name, "--stack", "--out", tmp_path / "out")
    brightest = {
        row["intensity_max" if is_grey else "intensity_max_c2"]
        for row in rows_of(next((tmp_path / "out").glob("*.csv")))
    }
    assert brightest == {"200"}


def test_a_lookup_table_leaves_the_intensities_alone(tmp_path):
    fire = (np.clip(np.arange(256) * 3 - np.c_[[0, 255, 510]], 0, 255) * 257).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", discs(3), photometric="palette", colormap=fire)
    assert "3 objects" in succeed("segment", tmp_path / "a.tif", "--out", tmp_path)
    assert {row["intensity_max"] for row in rows_of(tmp_path / "a.csv")} == {"200"}


def test_an_uncalibrated_png_is_measured_in_pixels(device, tmp_path):
    Image.fromarray(discs(3)).save(tmp_path / "discs.png")
    segment(device, tmp_path, tmp_path / "discs.png")
    rows, labels = rows_of(tmp_path / "discs.csv"), tifffile.imread(tmp_path / "discs.labels.tif")
    assert_outlined(np.asarray(Image.open(tmp_path / "discs.overlay.png")), labels > 0)
    assert [(row["centroid_y"], row["centroid_x"], row["unit"]) for row in rows] == [
        ("24", x, "pixel") for x in ("15", "45", "75")
    ]


def test_a_blank_image_gives_zero_objects(device, tmp_path):
    tifffile.imwrite(tmp_path / "blank.tif", np.full((5, 30, 40), 100, np.uint16))
    assert "0 objects" in segment(device, tmp_path, tmp_path / "blank.tif")
    assert (tmp_path / "blank.csv").read_text().startswith("label,")
    assert rows_of(tmp_path / "blank.csv") == []
    assert not tifffile.imread(tmp_path / "blank.labels.tif").any()


def test_more_objects_than_uint16_holds_give_uint32_ome(cpu, tmp_path):
    image = np.zeros((2100, 2100), np.uint8)
    image[:1000] = np.tile(np.pad(np.full((3, 3), 200), 1), (200, 420))
    vm.io.write(tmp_path / "many.ome.tif", image, spacing=(0.5, 0.25), unit="um")
    assert "84000 objects" in segment(cpu, tmp_path, tmp_path / "many.ome.tif", "--diameter", "3")
    with tifffile.TiffFile(tmp_path / "many.labels.tif") as file:
        assert (file.is_ome, file.asarray().dtype, file.asarray().max()) == (True, np.uint32, 84000)
        assert 'PhysicalSizeX="0.25"' in file.ome_metadata


def test_a_diameter_is_in_pixels_or_has_a_unit(cpu, tmp_path):
    def labels(diameter):
        segment(cpu, tmp_path, EXAMPLE, "--diameter", diameter)
        return tifffile.imread(tmp_path / "nuclei.labels.tif")

    assert f1_score(labels("20"), labels("8um")) == f1_score(labels("8 µm"), labels("8000nm")) == 1
    assert "(diameter 8 um)" in segment(cpu, tmp_path, EXAMPLE, "--diameter", "20")
    command("segment", EXAMPLE, "--out", tmp_path, "--diameter", "120um")
    assert len(rows_of(tmp_path / "nuclei.csv")) < 10
    for wrong in ("-3", "0", "8furlong", "1,5"):
        done = command("segment", EXAMPLE, "--out", tmp_path, "--diameter", wrong)
        assert (done.returncode, "a length is a number above 0" in done.stderr) == (2, True)


def test_channels_and_frames(cpu, tmp_path):
    movie = np.array([[discs(1), discs(2)], [discs(3), discs(4)]])
    tifffile.imwrite(tmp_path / "movie.tif", movie, imagej=True, metadata={"axes": "TCYX"})
    printed = segment(cpu, tmp_path, tmp_path / "movie.tif")
    assert re.search("4 objects over 2 frames .*channel 0 of 0 to 1", printed)
    segment(cpu, tmp_path, tmp_path / "movie.tif", "--channel", "1")
    rows = rows_of(tmp_path / "movie.csv")
    assert [row["frame"] for row in rows] == list("001111")
    assert [row["intensity_max_c0"] for row in rows] == ["200", "10", "200", "200", "200", "10"]
    assert all(row["intensity_mean"] == row["intensity_mean_c1"] for row in rows)
    assert vm.io.read(tmp_path / "movie.labels.tif").axes == "TYX"

    blue = np.dstack([np.zeros((48, 120, 2), np.uint8), discs(2)])
    Image.fromarray(blue).save(tmp_path / "blue.png")
    assert "2 objects" in segment(cpu, tmp_path, tmp_path / "blue.png")


def test_objects_at_the_border_are_flagged(cpu, tmp_path):
    vm.io.write(tmp_path / "cut.png", discs(4)[:, 10:110])
    segment(cpu, tmp_path, tmp_path / "cut.png")
    rows = sorted(rows_of(tmp_path / "cut.csv"), key=lambda row: float(row["centroid_x"]))
    assert [row["touches_border"] for row in rows] == list("1001")


def assert_refused(done, path, cause):
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert re.match(f"voxmill: {re.escape(str(path))}: .*{cause}", done.stderr), done.stderr


def test_a_bad_file_gives_one_line_and_no_output(tmp_path):
    Image.fromarray(noise((90, 90), "uint8")).save(tmp_path / "good.png")
    tifffile.imwrite(tmp_path / "nan.tif", np.float32([[1, np.nan], [3, 4]]))
    (tmp_path / "empty.tif").touch()
    (tmp_path / "short.tif").write_bytes(EXAMPLE.read_bytes()[:300_000])
    (tmp_path / "short.png").write_bytes((tmp_path / "good.png").read_bytes()[:4000])
    (tmp_path / "text.tif").write_text("not an image at all")
    (tmp_path / "folder.tif").mkdir()
    for name, options, cause in [
        ("missing.tif", [], "no such file"),
        ("empty.tif", [], "empty"),
        ("short.tif", [], "truncated"),
        ("short.png", [], "truncated"),
        ("text.tif", [], "not a TIFF, PNG"),
        ("folder.tif", [], "folder"),
        ("nan.tif", [], "NaN"),
        ("good.png", ["--channel", "1"], "the channel is 1"),
        ("good.png", ["--diameter", "8um"], "no physical voxel size"),
    ]:
        done = command("segment", tmp_path / name, "--out", tmp_path / "out", *options)
        assert_refused(done, tmp_path / name, cause)
        assert done.stdout == ""
        assert not (tmp_path / "out").exists()


def test_one_bad_file_does_not_stop_the_others(tmp_path):
    done = command("segment", tmp_path / "missing.tif", EXAMPLE, "--out", tmp_path)
    assert_refused(done, tmp_path / "missing.tif", "no such file")
    assert len(rows_of(tmp_path / "combined.csv")) == len(rows_of(tmp_path / "nuclei.csv")) == 24


def test_an_output_that_cannot_be_written_leaves_nothing(tmp_path):
    (tmp_path / "nuclei.overlay.png").mkdir()
    done = command("segment", EXAMPLE, "--out", tmp_path)
    assert_refused(done, tmp_path / "nuclei.overlay.png", "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["nuclei.overlay.png"]
    assert_refused(command("segment", EXAMPLE, "--out", EXAMPLE), EXAMPLE, "cannot write here")


def test_devices_lists_what_was_found():
    done = command("devices")
    assert done.returncode == 0
    assert all(device.name in done.stdout for device in vm.devices())
    assert ("There is no GPU" in done.stdout) == (not vm.devices()[0].is_gpu)


@pytest.mark.skipif(not ctypes.util.find_library("OpenCL"), reason="needs an ICD loader")
def test_with_no_driver_announced(tmp_path):
    hidden = {"OCL_ICD_VENDORS": f"{tmp_path}/", "VOXMILL_DEVICE": ""}
    nvidia = [device for device in vm.devices() if "NVIDIA" in device.driver]
    listed = command("devices", **hidden).stdout
    if nvidia:
        assert listed.count("NVIDIA CUDA") == len(nvidia)
    else:
        assert re.search("loader is installed, but no driver: install .*-opencl-icd", listed)
        assert "no gpu device, because" in command("devices", "--device", "gpu", **hidden).stderr
    done = command("segment", EXAMPLE, "--out", tmp_path, **hidden)
    assert (nvidia[0].name if nvidia else "native CPU") in done.stdout


def test_help_comes_from_the_declarations():
    assert all(name in command("ops").stdout for name in ("gaussian_filter", "segment_nuclei"))
    assert 'mode = "reflect": one of reflect, constant' in command("ops", "maximum_filter").stdout
    assert "a typical nucleus's diameter" in command("segment", "--help").stdout
    assert "did you mean gaussian_filter?" in command("ops", "gausian_filter").stderr


# The embryos fall short of their target, and must stay at what docs/model.md says.
@pytest.mark.parametrize("name", SETS)
def test_the_job_reaches_its_scores(shared_data, name):
    folder, pattern, target = SETS[name]
    own = scores(shared_data / folder, pattern, "--device", "cpu")
    assert np.mean(list(own.values())) >= (0.72 if name == "embryos" else target)


def test_opencl_reaches_the_same_score(opencl, shared_data):
    own = scores(shared_data / "nuclei", "*", "--device", opencl.name)
    assert np.mean(list(own.values())) >= SETS["BBBC038"].target


def test_devices_agree_on_a_real_stack(device, shared_data, tmp_path):
    stack = shared_data / "microscopy" / "xyz_8bit__nuclei_autothresh.tif"
    segment(device, tmp_path, stack)
    scan = vm.io.read(stack)
    native = vm.segment_nuclei(vm.asarray(scan.data, device="cpu"), spacing=scan.spacing).numpy()
    assert native.max() > 50
    assert f1_score(tifffile.imread(tmp_path / f"{stack.stem}.labels.tif"), native) > 0.98
