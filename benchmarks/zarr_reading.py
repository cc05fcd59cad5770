"""Time reading Zarr arrays in their usual layouts, against zarr-python.

The files are in the system's cache, and the readers take turns.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import zarr

import voxmill as vm
from harness import seconds
from rows import make_inputs

ROUNDS = 5
LAYOUTS: dict[str, dict[str, Any]] = {
    "uncompressed": {"compressors": None},
    "Blosc with LZ4": {"zarr_format": 2, "compressors": numcodecs.Blosc("lz4")},
    "Blosc with Zstandard": {"zarr_format": 2, "compressors": numcodecs.Blosc("zstd", 1)},
    "zlib": {"zarr_format": 2, "compressors": numcodecs.Zlib(1)},
    "Zstandard": {},
    "Zstandard, in shards": {"chunks": (16, 64, 64), "shards": (16, 1024, 1024)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planes", type=int, default=64, help="of 1024x1024 uint16")
    stack = np.resize(make_inputs((16, 1024, 1024)).u, (parser.parse_args().planes, 1024, 1024))
    print(f"zarr-python {zarr.__version__}\n")
    print("| Chunks | voxmill, ms | zarr-python, ms |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stack.zarr")
        readers = [lambda: vm.io.read(path).data, lambda: zarr.open_array(path)[...]]
        for name, options in LAYOUTS.items():
            layout = {"chunks": (16, 256, 256)} | options
            zarr.create_array(path, data=stack, overwrite=True, **layout)
            if not all(np.array_equal(read(), stack) for read in readers):
                sys.exit("the readers disagree")
            rounds = [[seconds(read, lambda: None) for read in readers] for _ in range(ROUNDS)]
            times = [statistics.median(column) for column in zip(*rounds, strict=True)]
            print(f"| {name} |", *(f"{1000 * it:.0f} |" for it in times))


if __name__ == "__main__":
    main()
