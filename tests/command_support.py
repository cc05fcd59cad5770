"""Running the `voxmill` command, and reading what it wrote."""

import csv
import json

import numpy as np
from scipy import ndimage

from support import blobs, run_python

COMMAND = "import sys; from voxmill.__main__ import main; sys.exit(main())"


def command(*arguments, **environment):
    return run_python("-m", "voxmill", *arguments, cwd=None, **environment)


def succeed(*arguments):
    done = command(*arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def discs(count):
    y, x = np.indices((48, 120))
    distance = np.hypot(y - 24, x % 30 - 15)
    return np.where((distance < 9) & (x < 30 * count), 200 - distance**2, 10).astype(np.uint8)


def tangle():
    """Blobs that run into each other, and could be nuclei or not."""
    return ndimage.gaussian_filter(blobs((120, 150), 4) ** 0.5, 1)


def series_names(path):
    return [it["name"] for it in json.loads(succeed("info", path, "--json"))["series"]]
