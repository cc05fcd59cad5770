"""Draw the speed-ups of the tables that run.py printed, as docs/performance.md holds them.

This needs matplotlib.
"""

import re
from pathlib import Path

from matplotlib import pyplot, ticker

DOCS = Path(__file__).parents[1] / "docs"
SECTIONS = ["GPU", "Native CPU"]
COLOURS = {"3D": "#1f5f9f", "2D": "#7fb2e0"}


def speed_ups(page: str, section: str) -> dict[str, dict[str, float]]:
    """For each row, those in 3D and in 2D."""
    text, rows = page.split(f"\n## {section}\n")[1].split("\n## ")[0], {}
    for row, axes, ratio in re.findall(
        r"^\| (.+?) ([23]D) \|.*\| ([\d.]+) \|$", text, re.MULTILINE
    ):
        rows.setdefault(row, {})[axes] = float(ratio)
    return rows


def main() -> None:
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    figure, panels = pyplot.subplots(len(SECTIONS), figsize=(10, 6), layout="constrained")
    for panel, section in zip(panels, SECTIONS, strict=True):
        rows = speed_ups(page, section)
        for shift, (axes, colour) in zip((-0.2, 0.2), COLOURS.items(), strict=True):
            bars = {at + shift: it[axes] for at, it in enumerate(rows.values()) if axes in it}
            heights = [ratio - 1 for ratio in bars.values()]
            panel.bar(list(bars), heights, 0.4, 1, color=colour, label=axes, zorder=2)
        panel.set(title=section, yscale="log", ylabel="times as fast as the fastest peer")
        panel.set_xticks(range(len(rows)), rows, rotation=30, ha="right")
        panel.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        panel.yaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_minor_locator(ticker.NullLocator())
        panel.axhline(1, color="black", linewidth=0.8)
        panel.grid(axis="y", color="0.9")
    panels[0].legend(ncols=2)
    figure.savefig(DOCS / "speed.png", dpi=90, metadata={"Software": None})


if __name__ == "__main__":
    main()
