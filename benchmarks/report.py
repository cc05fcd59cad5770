"""What report.html adds to a batch, and how long Chromium takes to show it and to answer."""

import os
import shutil
import tempfile
import time
import warnings
from pathlib import Path

from selenium import webdriver

import voxmill as vm
from commands import nuclei

STEPS = (
    "greater 300 | label | regionprops_table intensity_image=input properties=label,area,centroid,"
    "bbox,intensity_mean,intensity_min,intensity_max,intensity_std"
)
WELLS = [f"{row}{column:02}" for row in "ABCDEFGHIJKLMNOP" for column in range(1, 25)]
CHANGE_COLUMN = """
    const [column, start] = [document.getElementById("column"), performance.now()];
    column.selectedIndex += 1;
    column.onchange();
    document.body.offsetHeight;
    return performance.now() - start;
"""


def run(folder: Path) -> float:
    start = time.perf_counter()
    names = "{well}_s{site}.tif"
    vm.batch(
        folder / "in", folder / "out", steps=STEPS, names=names, skip_existing=True, progress=False
    )
    return time.perf_counter() - start


def in_browser(report: Path) -> str:
    options = webdriver.ChromeOptions()
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as browser:
        start = time.perf_counter()
        browser.get(report.as_uri())
        opening = time.perf_counter() - start
        changing = browser.execute_script(CHANGE_COLUMN) / 1000
    return f"opens in {opening:.2f} s, and shows another column in {changing:.2f} s"


def measure(folder: Path, count: int) -> None:
    (folder / "in").mkdir()
    for number in range(count):
        path = folder / "in" / f"{WELLS[number % 384]}_s{number // 384}.tif"
        vm.io.write(path, nuclei((266, 266), number % 50, False))
    run(folder)
    report = folder / "out" / "report.html"
    with_report = min(run(folder) for _ in range(3))
    print(f"{count} images: {report.stat().st_size / 1e6:.1f} MB, {in_browser(report)}")
    # A batch leaves another's file alone, and so makes no report.
    report.write_text("")
    with warnings.catch_warnings(action="ignore"):
        print(f"  written in {with_report - min(run(folder) for _ in range(3)):.3f} s")


if __name__ == "__main__":
    for count in (192, 10_000):
        with tempfile.TemporaryDirectory() as temporary:
            measure(Path(temporary), count)
