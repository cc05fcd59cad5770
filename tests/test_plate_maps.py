"""A plate map as spreadsheets save it, and the table of conditions."""

import runpy
from pathlib import Path

import pytest

import voxmill as vm
from command_support import rows_of
from plate_support import here, measure, put_plate, table  # noqa: F401
from support import ROOT

LIST = "well,compound,dose\nA01,µ-toxin,0.5\nA02,µ-toxin,0.5\nB10,DMSO,-7\n"
EUROPEAN = "Well ID;compound;dose;;\r\na1;µ-toxin;0,5;;\r\nA 2; µ-toxin ;0,5;;\r\n"
EUROPEAN += "B10;DMSO;-7;;\r\n;;;;\r\n"
GRID = "compound,1,2,3,4,5,6,7,8,9,10\nA,µ-toxin,µ-toxin\nB,,,,,,,,,,DMSO\n\n"
GRID += "dose\n,1,2,3,4,5,6,7,8,9,10\nA,0.5,0.5\nB,,,,,,,,,,-7\n"
SAVED = {
    "plain": LIST.encode(),
    "marked": LIST.encode("utf-8-sig"),
    "unicode text": LIST.replace(",", "\t").encode("utf-16"),
    "old mac": LIST.replace("\n", "\r").encode(),
    "european": EUROPEAN.encode("cp1252"),
    "separator line": f"sep=;\n{EUROPEAN}".encode(),
    "title": f'"Screen 4, by Ada",,\n,,\n{LIST}C01,,\n'.encode(),
    "quoted commas": LIST.replace("0.5", '"0,5"').encode(),
    "rows": "Row,Col,compound,dose\nA,1,µ-toxin,0.5\n1,2,µ-toxin,0.5\nB,10,DMSO,-7".encode(),
    "grids": GRID.encode(),
}


@pytest.mark.parametrize("saved", SAVED)
def test_every_way_of_saving_gives_one_table(saved):
    put_plate()
    Path("map.csv").write_bytes(SAVED[saved])
    measure(plate_map="map.csv")
    columns = "compound dose wells images count_mean count_sem"
    assert table("conditions", columns) == ["µ-toxin 0.5 2 4 2 2", "DMSO -7 1 2 6 "]
    assert table("wells", "compound") == ["µ-toxin", "µ-toxin", "DMSO"]
    assert table("combined", "dose")[3:5] == ["0.5", "-7"]


def test_a_map_is_added_without_measuring_again():
    put_plate()
    measure()
    lines = [
        "well,dose,unit,Replicate,who",
        'A1,"1,000",nM,1,=A1',
        "A2,20,nM,1,b",
        "B10,2e1,nM,2,b",
    ]
    Path("map.csv").write_text("\n".join(lines))
    assert {it.status for it in measure(plate_map="map.csv", skip_existing=True)} == {"skipped"}
    assert table("conditions", "dose map_unit who wells") == ["20 nM b 2", "1000 nM '=A1 1"]
    measure(plate_map="map.csv", group_by=["unit"], skip_existing=True)
    assert table("conditions", "wells intensity_mean_mean") == ["3 14.5833333333"]
    measure(skip_existing=True)
    assert not Path("o/conditions.csv").exists()


def test_wells_that_only_one_side_has_are_named():
    put_plate()
    Path("map.csv").write_text("well,drug\nA1,a\nA2,a\nH12,b")
    with pytest.warns(UserWarning, match="1 well") as caught:
        measure(plate_map="map.csv")
    assert [str(it.message)[-3:] for it in caught] == ["B10", "H12"]
    assert table("wells", "drug count") == ["a 4", "a 0", " 6"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "needs a column called well"),
        ("PK\x03\x04", {}, "save the sheet as CSV"),
        ("well\nA1", {}, "says nothing"),
        ("well,dose\nA1,1\nA01,2", {}, "A01 has two rows that differ"),
        ("well,dose\nall,1", {}, '"all,1" names no well'),
        ("well,dose\nA1,0,5", {}, "more cells than there are headings"),
        ("well,dose\nA1,1", {"group_by": "drug"}, "the map's columns are"),
        ("well,dose\nA1,1", {"names": None}, "needs the images' wells"),
        ("well,dose\nA1,1", {"steps": "add 1"}, "steps that give a table"),
    ],
)
def test_bad_maps_are_refused_before_any_work(text, options, message):
    put_plate()
    Path("map.csv").write_text(text)
    with pytest.raises(vm.Error, match=message):
        measure(plate_map="map.csv", **options)
    assert not Path("o").exists()


def test_the_example_plate_has_exact_counts():
    counts = runpy.run_path(ROOT / "examples" / "make_plate.py")["make_plate"](Path("p"))
    measure(names="auto", steps=None, plate_map="p/map.csv", flat_field="auto", dark=100)
    assert {it["well"]: int(it["count"]) for it in rows_of(Path("o/wells.csv"))} == counts
    assert 0 in counts.values()
    for row in rows_of(Path("o/conditions.csv")):
        dose = float(row["dose_uM"])
        if float(row["count_mean"]):
            protein = 400 * (0.5 + 2 * dose / (dose + 1) * (row["compound"] == "toxin"))
            assert float(row["intensity_mean_c1_mean"]) == pytest.approx(protein, rel=0.05)
