"""Outlines for other programs: the real ImageJ measures the zips, and GEOS reads the GeoJSON."""

import json
import subprocess
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import shapely

import voxmill as vm
from command_support import command, discs, names_in, rows_of, succeed
from comparisons.outlines import speckled, unions
from test_io_java import IMAGEJ

NUCLEI = Path(__file__).parents[1] / "examples" / "nuclei.tif"


def features_in(path):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    collection = json.loads(path.read_text(), parse_constant=refuse)
    assert collection["type"] == "FeatureCollection"
    assert all(it["type"] == "Feature" for it in collection["features"])
    return collection["features"]


def shape_of(geometry):
    shape = shapely.from_geojson(json.dumps(geometry))
    assert shape.is_valid, shapely.is_valid_reason(shape)
    return shape


def measured_by_imagej(*pairs):
    source = Path(__file__).with_name("MeasureOutlines.java")
    java = ["java", "-Djava.awt.headless=true", "-XX:TieredStopAtLevel=1", "-cp", IMAGEJ, source]
    done = subprocess.run([*java, *sum(pairs, ())], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = [json.loads(line) for line in done.stdout.splitlines()]
    return [{it["name"]: it for it in found if it["pair"] == at} for at in range(len(pairs))]


def test_imagej_measures_the_same_areas_on_the_same_planes(tmp_path):
    wide = np.zeros((6, 70_000), np.uint16)
    wide[1:5, 3:9], wide[1:5, 32_760:32_770], wide[2:6, 69_990:] = 1, 2, 3
    # One ring with more corners than 16 bits count.
    comb = np.zeros((3, 20_000), np.uint16)
    comb[0], comb[1, ::2] = 5, 5
    shapes = {"YX": (30, 40), "ZYX": (3, 20, 30), "TYX": (3, 20, 30), "TZYX": (2, 3, 20, 30)}
    shapes |= {"CYX": (2, 20, 30), "TZCYX": (2, 3, 2, 12, 14)}
    cases = [(axes, speckled(shape, "uint16", 1)) for axes, shape in shapes.items()]
    cases += [("YX", wide), ("YX", comb)]
    parts = shapely.get_parts(unions(cases[0][1])["shapes"][1, 0])
    assert len(parts) > 1
    assert any(it.interiors for it in parts)
    pairs = []
    for number, (axes, labels) in enumerate(cases):
        path = tmp_path / f"{number}.tif"
        vm.io.write(path, labels, axes, (2, 0.5, 0.25)[-2 - ("Z" in axes) :], "um")
        (result,) = vm.batch(path, tmp_path / "out", steps="find_outlines", outlines="imagej")
        pairs.append((path, result.outputs[0]))
    (result,) = vm.batch(NUCLEI, tmp_path / "nuclei", outlines="imagej")
    *found, nuclei = measured_by_imagej(*pairs, (NUCLEI, result.outputs[-1]))

    for (axes, labels), own in zip(cases, found, strict=True):
        expected = {}
        for index in np.ndindex(labels.shape[:-2]):
            at = dict(zip(axes.lower(), index, strict=False))
            ending = "".join(f"_{axis}{at[axis]}" for axis in "czt" if axis in at)
            for label, count in Counter(labels[index][labels[index] > 0]).items():
                expected[f"{label}{ending}"] = (count * 0.125, [label, label])
        assert {name: (it["area"], it["range"]) for name, it in own.items()} == expected, axes

    rows, depth = rows_of(tmp_path / "nuclei" / "nuclei.csv"), vm.io.read(NUCLEI).spacing[0]
    assert len(rows) > 5
    for row in rows:
        planes = [it for name, it in nuclei.items() if name.split("_")[0] == row["label"]]
        assert sum(it["area"] for it in planes) * depth == pytest.approx(float(row["area"]))
        mean = np.average([it["mean"] for it in planes], weights=[it["pixels"] for it in planes])
        assert mean == pytest.approx(float(row["intensity_mean"]))


def test_geojson_has_holes_pieces_planes_frames_and_measurements(tmp_path):
    labels = speckled((2, 3, 20, 30), "uint16", 2)
    vm.io.write(tmp_path / "a.tif", labels, "TZYX", (2, 0.3, 0.3), "um")
    steps = "input as labels | find_outlines save shapes | labels | regionprops_table"
    vm.batch(tmp_path / "a.tif", tmp_path / "out", steps=f"{steps} properties=label,area")
    areas = {
        (int(it["frame"]), int(it["label"])): float(it["area"])
        for it in rows_of(tmp_path / "out" / "a.csv")
    }
    expected = {
        (frame, *key): shape
        for frame in range(2)
        for key, shape in unions(labels[frame])["shapes"].items()
    }
    holes = 0
    for feature in features_in(tmp_path / "out" / "a.shapes.geojson"):
        plane, properties = feature["geometry"]["plane"], feature["properties"]
        label, shape = int(properties["name"]), shape_of(feature["geometry"])
        assert shape.equals(expected.pop((plane["t"], label, plane["z"])))
        assert properties["objectType"] == "detection"
        assert properties["measurements"]["area"] == areas[plane["t"], label]
        holes += sum(len(it.interiors) for it in shapely.get_parts(shape))
    assert holes
    assert not expected


def test_segment_writes_the_same_outlines_in_tiles_and_none_for_an_empty_image(tmp_path):
    vm.io.write(tmp_path / "film.tif", np.stack([discs(4), discs(2)]), "TYX", (0.5, 0.5), "um")
    vm.io.write(tmp_path / "empty.tif", discs(0))
    options = {"outlines": ["geojson", "imagej"], "diameter": 18}
    vm.batch(tmp_path / "*.tif", tmp_path / "out", **options)
    assert features_in(tmp_path / "out" / "empty.outlines.geojson") == []
    assert zipfile.ZipFile(tmp_path / "out" / "empty.outlines.zip").namelist() == []
    rows = rows_of(tmp_path / "out" / "film.csv")
    features = features_in(tmp_path / "out" / "film.outlines.geojson")
    assert len(rows) == 6
    for row, feature in zip(rows, features, strict=True):
        numbers = {name: float(cell) for name, cell in row.items() if name != "unit"}
        assert feature["properties"]["measurements"] == numbers
        assert feature["geometry"]["plane"]["t"] == numbers["frame"]
        assert shape_of(feature["geometry"]).area * 0.25 == numbers["area"]

    vm.batch(tmp_path / "film.tif", tmp_path / "tiled", tile=32, **options)
    for name in ["film.outlines.geojson", "film.outlines.zip"]:
        assert (tmp_path / "tiled" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()


def test_cells_are_outlined_with_their_nuclei(tmp_path):
    vm.io.write(tmp_path / "a.tif", np.stack([discs(3), discs(3)]), "CYX")
    options = ["--diameter=18", "--cells=4px", "--outlines=geojson,imagej"]
    succeed("segment", tmp_path / "a.tif", "--out", tmp_path / "out", *options)
    features = features_in(tmp_path / "out" / "a.outlines.geojson")
    for row, feature in zip(rows_of(tmp_path / "out" / "a.csv"), features, strict=True):
        cell, nucleus = shape_of(feature["geometry"]), shape_of(feature["nucleusGeometry"])
        assert feature["properties"]["objectType"] == "cell"
        assert cell.covers(nucleus)
        assert (cell.area, nucleus.area) == (float(row["cell_area"]), float(row["area"]))
    names = zipfile.ZipFile(tmp_path / "out" / "a.outlines.zip").namelist()
    assert names == [f"{label}{ending}.roi" for label in "123" for ending in ["", "_cell"]]


def test_a_name_chooses_the_format_and_mistakes_are_refused(tmp_path):
    vm.io.write(tmp_path / "a.tif", discs(2))
    run = ["run", tmp_path / "a.tif", "--steps", "threshold | label | find_outlines", "--out"]
    assert "2 outlines" in succeed(*run, tmp_path / "RoiSet.zip")
    assert zipfile.ZipFile(tmp_path / "RoiSet.zip").namelist() == ["1.roi", "2.roi"]
    before = names_in(tmp_path)
    for words, cause in [
        ([*run, tmp_path / "b.csv"], "gives outlines"),
        ([*run, tmp_path / "b.zip", "--outlines=geojson"], "gives outlines"),
        ([*run, tmp_path / "b", "--outlines=svg"], "must be geojson"),
        ([*run[:3], "label", "--out", tmp_path / "b", "--outlines=imagej"], "find_outlines"),
    ]:
        done = command(*words)
        assert done.returncode
        assert cause in done.stderr, done.stderr
    assert names_in(tmp_path) == before


def test_outlines_of_other_nuclei_are_not_left_beside_new_ones(tmp_path):
    (first,) = vm.batch(NUCLEI, tmp_path, outlines="geojson")
    outlines = Path(first.outputs[-1])
    vm.batch(NUCLEI, tmp_path, outlines="imagej")
    text = outlines.read_text()
    with pytest.warns(UserWarning, match="belong to other nuclei were moved"):
        vm.batch(NUCLEI, tmp_path, diameter=30)
    assert not outlines.exists()
    assert (tmp_path / "outdated" / outlines.name).read_text() == text
    assert len(list((tmp_path / "outdated").iterdir())) == 2
