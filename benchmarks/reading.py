"""Time reading a stack of 1 GiB, uncompressed and with Deflate, against tifffile.

The files are in the system's cache, and the readers take turns. The exit status is 1 if voxmill is
slower than tifffile.
"""

import argparse
import os
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tifffile

import voxmill as vm
from harness import seconds
from rows import make_inputs

ROUNDS = 5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planes", type=int, default=512, help="of 1024x1024 uint16")
    planes = parser.parse_args().planes
    stack, is_fastest = np.resize(make_inputs((16, 1024, 1024)).u, (planes, 1024, 1024)), True
    print(f"tifffile {tifffile.__version__}, {os.cpu_count()} cores\n")
    print("| Stack | voxmill, s | tifffile, s | tifffile on every core, s |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stack.tif")
        readers = [
            lambda: vm.io.read(path).data,
            partial(tifffile.imread, path),
            partial(tifffile.imread, path, maxworkers=os.cpu_count()),
        ]
        for name, compression in [("uncompressed", None), ("Deflate", "zlib")]:
            tifffile.imwrite(path, stack, compression=compression, maxworkers=os.cpu_count())
            if not all(np.array_equal(read(), stack) for read in readers):
                sys.exit("the readers disagree")
            rounds = [[seconds(read, lambda: None) for read in readers] for _ in range(ROUNDS)]
            times = [statistics.median(column) for column in zip(*rounds, strict=True)]
            print(f"| {name} |", *(f"{it:.2f} |" for it in times))
            is_fastest &= times[0] <= min(times[1:])
    return 0 if is_fastest else 1


if __name__ == "__main__":
    sys.exit(main())
