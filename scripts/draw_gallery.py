"""Draw the pictures of docs/gallery.md from its own code. Run it from the repository's root."""

import re
from pathlib import Path
from typing import Any

from matplotlib import pyplot

import voxmill as vm

PAGE = Path("docs/gallery.md")


def draw(before: vm.Array, after: vm.Array, path: Path) -> None:
    figure, panels = pyplot.subplots(1, 2, figsize=(4.9, 1.92), dpi=100)
    figure.subplots_adjust(0, 0, 1, 1, wspace=0.04)
    for panel, image in zip(panels, (before, after), strict=True):
        vm.imshow(**{"labels" if image.dtype == "uint32" else "image": image}, ax=panel)
        panel.set_axis_off()
    figure.savefig(path, metadata={"Software": None})


if __name__ == "__main__":
    names: dict[str, Any] = {}
    examples = r"```python\n(.*?)```\n\n(?:!\[.*?\]\((.*?)\))?"
    for code, picture in re.findall(examples, PAGE.read_text(encoding="utf-8"), re.DOTALL):
        exec(code, names)
        if picture:
            draw(names["before"], names["after"], PAGE.parent / picture)
