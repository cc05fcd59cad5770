"""Time reading a stack of 1 GiB as TIFF against tifffile, and as CZI against czifile.

The files are in the system's cache, and the readers take turns. The exit status is 1 if voxmill is
slower than tifffile, or not twice as fast as czifile.
"""

import argparse
import importlib
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from numpy.typing import NDArray
from pylibCZIrw import czi

import voxmill as vm
from harness import seconds
from rows import make_inputs

ROUNDS = 5


def write_tiff(path: Path, stack: NDArray[np.uint16], codec: str | None) -> None:
    tifffile.imwrite(path, stack, compression=codec, maxworkers=os.cpu_count())


def write_czi(path: Path, stack: NDArray[np.uint16], codec: str | None) -> None:
    with czi.create_czi(str(path), exist_ok=True, compression_options=codec) as file:
        for z, plane in enumerate(stack):
            file.write(plane[..., None], plane={"Z": z})


class Format(NamedTuple):
    peer: str
    write: Callable[[Path, NDArray[np.uint16], str | None], None]
    codecs: dict[str, str | None]
    least_speedup: float


ZEN_ZSTD = "zstd1:ExplicitLevel=1;PreProcess=HiLoByteUnpack"
FORMATS = {
    "tif": Format("tifffile", write_tiff, {"uncompressed": None, "Deflate": "zlib"}, 1),
    "czi": Format("czifile", write_czi, {"uncompressed": None, "Zstandard": ZEN_ZSTD}, 2),
}


def compare(path: Path, stack: NDArray[np.uint16], kind: Format) -> bool:
    """Prints a table, and tells whether voxmill met its target."""
    peer, is_met = importlib.import_module(kind.peer), True
    print(f"{kind.peer} {peer.__version__}, {os.cpu_count()} cores\n")
    print(f"| Stack | voxmill, s | {kind.peer}, s | {kind.peer} on every core, s |")
    print("|---|---|---|---|")
    readers = [
        lambda: vm.io.read(path).data,
        partial(peer.imread, path),
        partial(peer.imread, path, maxworkers=os.cpu_count()),
    ]
    for name, codec in kind.codecs.items():
        kind.write(path, stack, codec)
        if not all(np.array_equal(read(), stack) for read in readers):
            sys.exit("the readers disagree")
        rounds = [[seconds(read, lambda: None) for read in readers] for _ in range(ROUNDS)]
        times = [statistics.median(column) for column in zip(*rounds, strict=True)]
        print(f"| {name} |", *(f"{it:.3f} |" for it in times))
        is_met &= times[0] * kind.least_speedup <= min(times[1:])
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planes", type=int, default=512, help="of 1024x1024 uint16")
    parser.add_argument(
        "--format", choices=FORMATS, default="tif", help="czi needs czifile 2026 or later"
    )
    options = parser.parse_args()
    stack = np.resize(make_inputs((16, 1024, 1024)).u, (options.planes, 1024, 1024))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"stack.{options.format}")
        return 0 if compare(path, stack, FORMATS[options.format]) else 1


if __name__ == "__main__":
    sys.exit(main())
