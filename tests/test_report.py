"""report.html in the real Chromium, from a file: address."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import voxmill as vm
from command_support import command, discs, rows_of, succeed, tangle

QUIET = [
    "headless",
    "disable-gpu",
    "disable-quic",
    "no-first-run",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
    "window-size=1280,1400",
]
COUNTS = {"A01": 4, "A02": 0, "B03": 2, "H12": 1}
NAMES = "{well}_s{site}.tif"


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    assert driver, "install chromium and chromium-driver"
    options = webdriver.ChromeOptions()
    if binary := shutil.which("chromium"):
        options.binary_location = binary
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in QUIET + ["no-sandbox"] * is_root:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


class Page:
    """A report that is open. Leaving it checks that it asked only for its own folder's files."""

    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def __enter__(self):
        self.browser.get("about:blank")
        self.requests(), self.browser.get_log("browser")
        self.browser.get((self.folder / "report.html").as_uri())
        return self

    def __exit__(self, *failure):
        assert self.browser.get_log("browser") == []
        own = (f"{self.folder.as_uri()}/", "data:")
        assert [it for it in self.requests() if not it.startswith(own)] == []

    def requests(self):
        events = [
            json.loads(it["message"])["message"] for it in self.browser.get_log("performance")
        ]
        sent = [it["params"] for it in events if it["method"] == "Network.requestWillBeSent"]
        return [it["request"]["url"] for it in sent if it["documentURL"].startswith("file:")]

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, what="textContent"):
        script = "return [...document.querySelectorAll(arguments[0])].map(it => it[arguments[1]])"
        return self.browser.execute_script(script, selector, what)

    def choose(self, selector, text):
        Select(self.one(selector)).select_by_visible_text(text)

    def widths_of_pictures(self):
        self.browser.execute_script("document.getElementById('cards').scrollIntoView()")
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: all(self.each("img", "complete")))
        return self.each("img", "naturalWidth")


def test_a_plate_has_its_heat_map_doubts_failures_and_methods(browser, tmp_path):
    for well, count in COUNTS.items():
        for site in [1, 2]:
            vm.io.write(tmp_path / f"{well}_s{site}.tif", discs(count), "YX", (0.5, 0.5), "um")
    vm.io.write(tmp_path / "C05_s1.tif", tangle().astype("float32"), "YX", (0.5, 0.5), "um")
    (tmp_path / "D07_s1.tif").write_text("not an image")
    out = tmp_path / "out"
    done = command("segment", tmp_path, "--names", NAMES, "--out", out, "--diameter=9um")
    assert done.returncode == 1
    wells = {it["well"]: it for it in rows_of(out / "wells.csv")}
    with Page(browser, out) as page:
        cells = page.each(".well", "ariaLabel")
        assert len(cells) == 96
        for well, count in COUNTS.items():
            assert (
                cells["ABCDEFGH".index(well[0]) * 12 + int(well[1:]) - 1] == f"{well}: {2 * count}"
            )
        assert [it[:3] for it in page.each(".marked", "ariaLabel")] == ["C05", "D07"]
        page.choose("#column", "area_mean")
        labels = dict(it.split(": ") for it in page.each("button.well", "ariaLabel"))
        assert float(labels["A01"]) == pytest.approx(float(wells["A01"]["area_mean"]), 1e-3)
        assert labels["A02"] == labels["D07"] == "no value"

        failure, warning = page.each("#problem-list li")
        assert "D07_s1.tif" in failure
        assert "C05_s1.tif" in warning
        assert "confidence" in warning
        assert page.each(".card b")[:3] == ["C05_s1.tif", "A02_s1.tif", "A02_s2.tif"]
        assert page.widths_of_pictures() == [150] + [120] * 8
        page.one("[aria-label^=B03]").click()
        assert page.each(".card b") == ["B03_s1.tif", "B03_s2.tif"]
        page.one("[aria-label^=D07]").click()
        assert page.each(".card b") == ["D07_s1.tif"]
        assert len(page.each(".card .failure")) == 1
        page.one("#clear").click()
        assert len(page.each(".card")) == 9

        areas = [float(it["area"]) for it in rows_of(out / "combined.csv")]
        bins = page.each("#histograms figure:first-child .bin")
        assert sum(int(re.search(r": (\d+) object", it)[1]) for it in bins) == len(areas)
        median = re.match(r"Median ([\d.]+),", page.each("#histograms figcaption")[0])[1]
        assert float(median) == pytest.approx(np.median(areas), 1e-3)
        methods = page.one("#methods").text
        assert all(it in methods for it in [f"voxmill {vm.__version__}", "9um", NAMES, "9 images"])


def test_methods_and_tables_cover_cells_spots_and_tracks(browser, tmp_path):
    film = np.stack([np.stack([discs(3)] * 2)] * 3)
    film[:, 1, 24, 15] = 255
    for name in ["a", "b"]:
        (tmp_path / name).mkdir()
        vm.io.write(tmp_path / name / "film.tif", film, "TCYX")
    options = {"before": "gaussian_filter 0.5", "cells": "4px", "spots": 1, "track": True}
    vm.batch(tmp_path / "*/film.tif", tmp_path / "out", diameter=18, **options)
    with Page(browser, tmp_path / "out") as page:
        assert sorted(page.each(".card b")) == ["a/film.tif", "b/film.tif"]
        methods = page.one("#methods").text
        for words in ["distance of 4", "detected in channel 1", "linked", "gaussian_filter 0.5"]:
            assert words in methods
        assert not any(it in methods for it in ["undefined", "null", "Further"])
        page.choose("#table-choice", "combined.tracks.csv")
        assert "of 6 objects" in page.each("#histograms figcaption")[0]


def test_names_stay_text(browser, tmp_path, monkeypatch):
    markup = "<img src=x onerror=document.title=1><!--<script>"
    names = [markup, "=1+1 & 50%23 #?\"'é {facts}", "javascript:document.title=1"]
    channel = "DAPI</script><script>document.title=1</script>\u2028<b>"
    for name in names:
        path = tmp_path / f"{name}.ome.tif"
        vm.io.write(path, np.stack([discs(2)] * 2), "CYX", channels=[channel, "__proto__"])
    (tmp_path / f"broken{markup}.tif").write_text(markup)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(vm.BatchError):
        vm.batch("*.tif", "<i>out", diameter=18, channel=0)
    with Page(browser, tmp_path / "<i>out") as page:
        assert page.widths_of_pictures() == [120] * 3
        assert sorted(page.each(".card b")) == sorted(f"{it}.ome.tif" for it in names)
        assert all("count 2" in it for it in page.each(".card figcaption"))
        assert browser.title == "<i>out: voxmill report"
        assert len(page.each("script")) == 2
        assert channel in page.each("#methods")[0]
        assert page.each("#methods b") == []
        assert f"broken{markup}.tif" in page.each("#problem-list")[0]


def test_a_long_batch_of_steps_is_shown_a_page_at_a_time(browser, tmp_path):
    dots = np.zeros((40, 80), np.uint8)
    for number in range(30):
        dots[::2, : 2 * number + 2 : 2] = 1
        vm.io.write(tmp_path / f"image{number}.tif", dots)
    steps = "label | regionprops_table properties=label,area,centroid"
    vm.batch(tmp_path, tmp_path / "out", steps=steps)
    with Page(browser, tmp_path / "out") as page:
        assert page.one("#totals").text == "30 images · 9,300 rows"
        assert "8,000 out of 9,300" in page.one("#sample-note").text
        assert page.one(".dots").get_attribute("d").count("M") == 30
        page.choose("#order", "highest in the column first")
        page.one("#next").click()
        assert page.each(".card b") == [f"image{it}.tif" for it in range(17, 5, -1)]
        page.one("#find").send_keys("image29")
        assert page.each(".card figcaption") == ["image29.tifcount 600"]
        assert page.one("#methods pre").text == steps

    vm.batch(tmp_path, tmp_path / "pictures", steps="multiply 255", format="png")
    with Page(browser, tmp_path / "pictures") as page:
        assert page.widths_of_pictures() == [80] * 12
        assert not page.one("#measurements").is_displayed()


def test_the_report_covers_the_folder_and_replaces_only_itself(browser, tmp_path):
    for name in "abc":
        vm.io.write(tmp_path / f"{name}.tif", discs(2))
    out, report = tmp_path / "out", tmp_path / "out" / "report.html"
    succeed("segment", tmp_path / "a.tif", "--out", out)
    assert not report.exists()
    succeed("segment", tmp_path / "b.tif", "--out", out, "--diameter=18")
    with Page(browser, out) as page:
        assert sorted(page.each(".card b")) == ["a.tif", "b.tif"]
        estimated, given = page.each("#methods p")
        assert "estimated" in estimated
        assert "18 pixels" in given
    report.write_text("mine")
    done = command("segment", tmp_path / "c.tif", "--out", out)
    assert done.returncode == 0
    assert "report.html was not written" in done.stderr
    assert report.read_text() == "mine"
    succeed("segment", tmp_path / "c.tif", "--out", out, "--skip-existing", "--overwrite")
    with Page(browser, out) as page:
        assert len(page.each(".card")) == 3
