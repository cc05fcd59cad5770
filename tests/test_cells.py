"""Cells and spots on generated images with a known truth, as operations and in `segment`."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import voxmill as vm
from cell_images import PITCH, REACH, field, spots_at
from command_support import command, names_in, rows_of

NAMES = ["DAPI", "GFP", "foci"]


@pytest.fixture(autouse=True)
def native():
    with vm.use("cpu"):
        yield


def positions(table):
    return np.transpose([values for name, values in table.items() if name.startswith("position")])


def count(image, **options):
    return len(vm.detect_spots(image, **options)["intensity"])


def save(path, channels, axes="CYX"):
    spacing = [1.5, 0.5, 0.5][-len(axes.strip("TC")) :]
    vm.io.write(path, channels, axes=axes, spacing=spacing, unit="um", channels=NAMES)
    return path


def segment(path, out, **options):
    options = {"cells": "GFP", "spots": "foci", "devices": "cpu"} | options
    return vm.batch(path, out, progress=False, **options)[0]


def table_in(path):
    rows = rows_of(path)
    names = [it for it in rows[0] if it not in ("unit", "channel_name")]
    return {name: np.array([float(row[name]) for row in rows]) for name in names}


def true_rows(table, truth):
    """For each row of a table, its cell's place in the truth."""
    centres = np.transpose([table["centroid_y"], table["centroid_x"]]) / 0.5
    return np.abs(centres[:, None] - truth.centres[:, -2:]).max(2).argmin(1)


@pytest.mark.parametrize(("depth", "blur"), [(None, 0), (None, 1.5), (18, 1)])
def test_cells_end_at_half_their_height(device, depth, blur):
    truth = field(2, 2, depth, blur=blur)
    spacing = [3, 1, 1][-truth.nuclei.ndim :]
    cells = vm.segment_cells(truth.nuclei, truth.channels[1], spacing=spacing)
    found, expected = (
        vm.measure_cells(truth.nuclei, it, truth.channels[1]) for it in (cells, truth.cells)
    )
    np.testing.assert_allclose(found["cell_area"], expected["cell_area"], rtol=0.05)
    np.testing.assert_allclose(found["nucleus_cytoplasm_ratio"], truth.ratios, rtol=0.05)


@pytest.mark.parametrize("gains", [[1, 0.12, 1, 0.3], [1, 0, 0, 0]])
def test_dim_and_unstained_cells_beside_bright_ones(gains):
    truth = field(2, 2)
    light = 100 + 1000 * np.r_[0, gains][truth.cells] * (truth.nuclei == 0)
    cells = vm.segment_cells(truth.nuclei, np.random.default_rng(0).poisson(light)).numpy()
    expected = np.where(np.r_[0, gains][truth.cells] > 0, truth.cells, truth.nuclei)
    np.testing.assert_allclose(np.bincount(cells.ravel()), np.bincount(expected.ravel()), rtol=0.05)


def test_a_closed_layer_is_shared_out_and_a_blank_channel_warns():
    truth, noise = field(), np.random.default_rng(0).poisson(400, (3 * PITCH, 3 * PITCH))
    assert vm.segment_cells(truth.nuclei, noise).numpy().all()
    lone = truth.nuclei * (truth.nuclei == 1)
    with pytest.warns(UserWarning, match="no cytoplasm stands out"):
        cells = vm.segment_cells(lone, noise)
    np.testing.assert_array_equal(cells, lone)
    assert np.isnan(vm.measure_cells(lone, cells, noise)["nucleus_cytoplasm_ratio"]).all()


def test_membranes_are_recognised_and_followed(device):
    truth, (y, x) = field(2, 2), np.indices((2 * PITCH, 2 * PITCH))
    # The walls do not lie halfway between the nuclei.
    walls = np.exp(-0.5 * np.minimum(abs(y - 48.5), abs(x - 63.5)) ** 2)
    image = np.random.default_rng(0).poisson(50 + 400 * walls)
    cells = vm.segment_cells(truth.nuclei, image).numpy()
    assert (cells == 1 + 2 * (y > 48.5) + (x > 63.5)).mean() > 0.98


@pytest.mark.parametrize("depth", [None, 18])
def test_spots_are_counted_exactly_and_placed_within_a_pixel(device, depth):
    truth = field(2, 3, depth)
    spacing = np.array([3, 1, 1][-truth.nuclei.ndim :])
    spots = vm.detect_spots(truth.channels[2], truth.cells, spacing=spacing.tolist())
    gaps = np.abs(positions(spots)[:, None] / spacing - truth.spots).max(2)
    assert sorted(gaps.argmin(1)) == list(range(len(truth.spots)))
    assert gaps.min(1).max() < 0.4
    np.testing.assert_array_equal(spots["parent"], truth.parents[gaps.argmin(1)])
    counts = vm.count_spots(spots, truth.cells)["spots"]
    np.testing.assert_array_equal(counts, np.bincount(truth.parents, minlength=7)[1:])
    for smooth in truth.channels[:2]:
        assert count(smooth, labels=truth.nuclei, spacing=spacing.tolist()) == 0


@pytest.mark.parametrize("shape", [(600, 600), (12, 128, 128), (30, 30)])
def test_noise_has_no_spots(shape):
    random = np.random.default_rng(0)
    normal = random.normal(size=shape).astype("float32")
    images = [random.poisson(mean, shape).astype("uint16") for mean in (0.02, 0.3, 5, 1000)]
    smooth = ndimage.gaussian_filter(normal, [0, 1, 1][-len(shape) :])
    hot = images[3] + np.uint16(30_000) * (random.random(shape) < 1e-3)
    steps = (smooth + 21).round().astype("uint8")
    images += [images[1] * 7 + 100, normal, normal.clip(0.5), smooth, hot, steps, 0 * normal]
    assert [count(it) for it in images] == [0] * len(images)


@pytest.mark.parametrize("height", [30, 100, 3000])
def test_smooth_nuclei_have_no_spots(height):
    distance = np.hypot(*np.indices((380, 380)) % 38 - 19.0)
    nuclei, random = vm.label(distance < 11), np.random.default_rng(0)
    shapes = [distance < 11, np.exp(-(distance**2) / 50), (1 - distance**2 / 121).clip(0) ** 0.5]
    assert [count(random.poisson(100 + height * it), labels=nuclei) for it in shapes] == [0] * 3


@pytest.mark.parametrize(("sigma", "height"), [(0.8, 200), (1.5, 80), (2.5, 80), (1.2, 50_000)])
def test_spots_of_any_usual_width_and_brightness(sigma, height):
    random = np.random.default_rng(1)
    places = 12 + 24 * np.argwhere(np.ones((8, 8))) + random.uniform(-3, 3, (64, 2))
    assert count(random.poisson(100 + spots_at((192, 192), places, sigma, height))) == 64


def test_wide_spots_count_once_in_large_nuclei_and_ties_too():
    nucleus = np.hypot(*np.indices((128, 128)) - 64.0) < 50
    light = 100 + 200 * nucleus + spots_at((128, 128), [(50, 40), (70, 85)], 4.5, 300)
    assert count(np.random.default_rng(0).poisson(light), labels=nucleus) == 2
    between = vm.detect_spots(spots_at((40, 40), [(19.5, 19.5)], 1.5, 100).astype("float32"))
    np.testing.assert_allclose(positions(between), [[19.5, 19.5]], atol=0.01)


@pytest.mark.parametrize("depth", [None, 18])
def test_segment_gives_the_true_ratios_and_counts(tmp_path, depth):
    truth = field(2, 3, depth)
    path = save(tmp_path / "a.tif", truth.channels, "CZYX" if depth else "CYX")
    result = segment(path, tmp_path / "out")
    assert result.summary == f"6 objects and {len(truth.spots)} spots"
    assert 'cells on channel 1 "GFP", as a cytoplasm stain' in result.notes
    table, spots = (table_in(tmp_path / "out" / it) for it in ["a.csv", "a.spots.csv"])
    rows = true_rows(table, truth)
    np.testing.assert_allclose(table["nucleus_cytoplasm_ratio_c1"], truth.ratios[rows], rtol=0.05)
    radius = REACH / 2
    area = 4 / 3 * np.pi * radius**3 if depth else np.pi * radius**2
    np.testing.assert_allclose(table["cell_area"], area, rtol=0.05)
    np.testing.assert_array_equal(table["spots_c2"], (rows + 1) % 5 + (rows + 1) % 2)
    np.testing.assert_array_equal(table["nucleus_spots_c2"], (rows + 1) % 5)

    nuclei, cells = (vm.io.read(tmp_path / f"out/a.{it}.tif").data for it in ["labels", "cells"])
    np.testing.assert_array_equal(cells[nuclei > 0], nuclei[nuclei > 0])
    pixels = tuple((positions(spots) / [1.5, 0.5, 0.5][-cells.ndim :]).round().astype(int).T)
    np.testing.assert_array_equal(spots["parent"], cells[pixels])
    means = ndimage.mean(truth.channels[0], cells * (nuclei == 0), table["label"])
    np.testing.assert_allclose(table["cytoplasm_intensity_mean_c0"], means)


def test_a_distance_needs_its_unit_and_spots_alone_belong_to_nuclei(tmp_path):
    path = save(tmp_path / "a.tif", field(2, 2).channels)
    for name, distance in [("a", "2um"), ("b", "4px")]:
        segment(path, tmp_path / name, cells=distance, spots=None)
        labels, cells = (
            vm.io.read(tmp_path / name / f"a.{it}.tif").data for it in ["labels", "cells"]
        )
        np.testing.assert_array_equal(cells, vm.expand_labels(labels, 4))
    segment(path, tmp_path / "c", cells=None, spots=["foci", 1, 2])
    table = table_in(tmp_path / "c/a.csv")
    assert (sorted(table["spots_c2"]), table["spots_c1"].sum()) == ([1, 2, 3, 4], 0)
    assert (table_in(tmp_path / "c/a.spots.csv")["parent"] == 0).sum() == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cells", "7"], "A distance needs a unit"),
        (["--cells", "-2um"], "a distance above 0"),
        (["--spots", "RFP"], 'spots: the channel is "RFP"'),
        (["--spots", "2", "--spot-threshold", "0"], "a number above 0"),
        (["--before", "label | regionprops_table"], "before: the last step must give an image"),
        (["--before", "gaussian_filter 1 save a"], "cannot save"),
        (["--before", "channel0 | zoom 0.5"], "must work on every channel"),
        (["--before", "gausian_filter 1"], "before: line 1, column 1"),
    ],
)
def test_mistakes_are_named(tmp_path, options, message):
    path = save(tmp_path / "a.tif", field(1, 1).channels)
    done = command("segment", path, "--device", "cpu", "--out", tmp_path / "out", *options)
    assert done.returncode != 0
    assert message in done.stderr
    assert not (tmp_path / "out/a.csv").exists()


@pytest.mark.parametrize(
    "options", [{"tile": 64}, {"tile": 64, "format": "zarr"}, {"format": "zarr"}]
)
def test_films_in_tiles_and_in_zarr_give_the_same(tmp_path, options):
    frames = [field(2, 2, seed=0).channels, np.full((3, 112, 112), 100, "uint16")]
    path = save(tmp_path / "a.tif", np.stack([*frames, field(2, 2, seed=1).channels]), "TCYX")
    segment(path, tmp_path / "whole")
    for _ in range(2):
        segment(path, tmp_path / "out", **options)
    for name in ["a.csv", "a.spots.csv"]:
        found, expected = (table_in(tmp_path / it / name) for it in ["out", "whole"])
        assert set(expected["frame"]) == {0, 2}
        assert list(found) == list(expected)
        np.testing.assert_allclose(list(found.values()), list(expected.values()), rtol=1e-5)
    cells = "a.segmented.ome.zarr/labels/cells" if "format" in options else "a.cells.tif"
    found, expected = (
        vm.io.read(tmp_path / it).data for it in [f"out/{cells}", "whole/a.cells.tif"]
    )
    np.testing.assert_array_equal(found.squeeze(), expected)
    assert [it for it in names_in(tmp_path / "out") if "cells.ome" in it] == []


def test_other_options_are_not_up_to_date(tmp_path):
    path, out = save(tmp_path / "a.tif", field(1, 1).channels), tmp_path / "out"
    changes = [{}, {}, {"spot_threshold": 9}, {"cells": "3px"}, {"before": "add 1"}]
    statuses = [segment(path, out, skip_existing=True, **it).status for it in changes]
    assert statuses == ["done", "skipped", "done", "done", "done"]


def test_steps_before_change_every_channel_or_only_the_search(tmp_path):
    truth = field(2, 2)
    path, tables = save(tmp_path / "a.tif", truth.channels), []
    for name, steps in enumerate([None, "subtract 10", "channel DAPI | multiply 2"]):
        segment(path, tmp_path / str(name), before=steps)
        tables.append(table_in(tmp_path / f"{name}/a.csv"))
    for name in ["intensity_mean", "intensity_mean_c1"]:
        np.testing.assert_allclose(tables[1][name], tables[0][name] - 10)
        np.testing.assert_allclose(tables[2][name], tables[0][name])

    stack = save(tmp_path / "b.tif", np.stack([truth.channels // 2, truth.channels], 1), "CZYX")
    segment(stack, tmp_path / "flat", before="max axis=0")
    assert (tmp_path / "flat/b.csv").read_text() == (tmp_path / "0/a.csv").read_text()
    assert vm.io.read(tmp_path / "flat/b.cells.tif").spacing == (0.5, 0.5)


def test_a_pipeline_joins_tables_computes_a_column_and_draws(tmp_path):
    truth = field(2, 2)
    steps = """
        channel DAPI | gaussian_filter 1 | threshold | label as nuclei
        segment_cells channel(GFP) as cells
        channel foci | detect_spots cells as spots | count_spots cells as counts
        cells | draw_overlay channel(GFP) spots=spots save picture
        cells | regionprops_table properties=label,area,bbox as outer
        nuclei | regionprops_table properties=label,area,bbox,centroid
        join_tables outer suffix=_Cell | join_tables counts
        compute_column Share "area / area_Cell" | compute_column right "centroid_x > 28"
    """
    path = save(tmp_path / "a.tif", truth.channels)
    vm.batch(path, tmp_path / "out", steps=steps, devices="cpu", progress=False)
    table = table_in(tmp_path / "out/a.csv")
    rows = true_rows(table, truth)
    assert rows_of(tmp_path / "out/a.csv")[0]["unit"] == "um"
    np.testing.assert_allclose(table["Share"], (11 / REACH) ** 2, rtol=0.05)
    np.testing.assert_allclose(table["bbox_max_x_Cell"] - table["bbox_min_x_Cell"], REACH, atol=1)
    np.testing.assert_array_equal(table["spots"], (rows + 1) % 5 + (rows + 1) % 2)
    np.testing.assert_array_equal(table["right"], rows % 2)
    picture = np.asarray(Image.open(tmp_path / "out/a.picture.png"))
    y, x = truth.spots[0].round().astype(int)
    assert picture.shape == (112, 112, 3)
    assert (picture[y, x + 3 : x + 6] == 255).all(1).any()


def test_joins_match_several_columns_and_refuse_doubtful_ones():
    rows = {"frame": [0, 0, 1], "label": [1, 2, 1], "area": [5, 6, 7]}
    spots = {"frame": [1, 0, 0, 1], "parent": [1.0, 2.0, 2.0, np.nan]}
    joined = vm.join_tables(spots, rows, ["frame", "label"], left_on=["frame", "parent"])
    np.testing.assert_array_equal(joined["area"], [7, 6, 6, np.nan])
    for call, message in [
        (lambda: vm.join_tables(rows, rows), "rows 0 and 2 of right have the same label"),
        (lambda: vm.join_tables(spots, rows, "area"), 'left has no column "area"'),
        (lambda: vm.join_tables({"a": [1], "b": [1, 2]}, rows), "as long as the others"),
        (lambda: vm.compute_column(rows, "=x", "area"), "must be a letter"),
        (lambda: vm.compute_column(rows, "x", "aera * 2"), '"aera" has no value'),
        (lambda: vm.Pipeline("label | compute_column x '1'"), "table is an image"),
        (lambda: vm.Pipeline("label | draw_overlay input | sobel"), "is a picture"),
    ]:
        with pytest.raises(vm.Error, match=message):
            call()


@pytest.mark.parametrize(
    ("name", "nuclei", "stain"),
    [("xyc_8bit__cyto_nuclei", 1, "membrane"), ("xyc_16bit__nuclei_golgi", 0, "cytoplasm")],
)
def test_real_stains_are_recognised(tmp_path, shared_data, name, nuclei, stain):
    path = shared_data / "microscopy" / f"{name}.tif"
    result = segment(path, tmp_path, channel=nuclei, cells=1 - nuclei, spots=None)
    assert result.notes[-1].endswith(f"as a {stain} stain")
    table = table_in(tmp_path / f"{name}.csv")
    assert 2 < np.median(table["cell_area"] / table["area"]) < 12
