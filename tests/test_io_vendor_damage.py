"""Cut and changed files of microscopes' makers give an error or an image, within limits."""

import shutil
import struct

import imagecodecs
import numpy as np
import pytest

from file_support import assert_refused
from support import run_python
from vendor_writers import (
    JPEG_XR,
    subblock,
    write_czi,
    write_deltavision,
    write_imaris,
    write_lif,
    write_nd2,
    write_oif,
    write_oir,
)

MOST_SECONDS = 300
DATA = (np.arange(2 * 2 * 2 * 8 * 12) // 3).astype("uint16").reshape(2, 2, 2, 8, 12)
PLANE = DATA[0, 0, 0]


def czi_of_each_kind(path):
    zstd = b"\3\1\1" + imagecodecs.zstd_encode(PLANE)
    subblocks = [
        subblock(PLANE, mask=PLANE > 9, M=0),
        subblock(PLANE, codec=6, payload=zstd, X=10, M=1),
        subblock(PLANE, codec=JPEG_XR, Y=6, M=2),
        subblock(PLANE, 2),
        *(subblock(PLANE, S=1, T=it) for it in range(2)),
    ]
    write_czi(path, subblocks, ["DAPI"], times=[1, 2])


WRITERS = {
    "a.czi": czi_of_each_kind,
    "a.nd2": lambda path: write_nd2(path, np.stack([DATA] * 2)[..., None], "TPZ"),
    "lossless.nd2": lambda path: write_nd2(path, DATA[..., None], "TZ", is_lossless=True),
    "a.lif": lambda path: write_lif(path, {"a": ("TMCYX", DATA), "b": ("LYX", DATA[0, 0])}),
    "a.oif": lambda path: write_oif(path, DATA[:, :, :1]),
    "a.oir": lambda path: write_oir(path, DATA),
    "a.ims": lambda path: write_imaris(path, [DATA[:1], DATA[:1, ..., ::2]], compression="gzip"),
    "a.dv": lambda path: write_deltavision(path, DATA, "TCZYX"),
}


def assert_survives(rounds, paths):
    """A panic prints to stderr even if it is caught."""
    done = run_python(
        "tests/damaging.py", rounds, *paths, timeout=MOST_SECONDS, RAYON_NUM_THREADS=2
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", WRITERS)
def test_made_files(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_survives(400, [tmp_path / name])


@pytest.mark.parametrize("kind", ["czi", "nd2", "lif", "oib", "ims", "dv"])
def test_real_files(tmp_path, shared_data, kind):
    smallest = min((shared_data / "vendor" / kind).iterdir(), key=lambda it: it.stat().st_size)
    assert_survives(50, [shutil.copyfile(smallest, tmp_path / smallest.name)])


def huge_deltavision(path):
    write_deltavision(path, DATA, "TCZYX")
    path.write_bytes(struct.pack("<ii", 10**6, 10**6) + path.read_bytes()[8:])


HUGE = {"X": (10**6, 10**6), "Y": (10**6, 10**6)}
CLAIMS = [
    lambda path: write_czi(path, [subblock(PLANE, sizes=HUGE)]),
    lambda path: write_czi(path, [subblock(PLANE, codec=JPEG_XR, sizes=HUGE)]),
    lambda path: write_czi(path, [subblock(PLANE), subblock(PLANE, X=10**9)]),
    lambda path: write_czi(path, [subblock(PLANE), subblock(PLANE, T=10**9)]),
    lambda path: write_nd2(path, DATA[..., None], "TZ", uiHeight=10**5),
    lambda path: write_nd2(path, DATA[..., None], "TZ", is_lossless=True, uiHeight=10**9),
    lambda path: write_lif(path, {"a": ("TMCYX", DATA)}, claimed={"T": 10**9}),
    lambda path: write_lif(path, {"a": ("TMCYX", DATA)}, claimed={"M": 10**9}),
    huge_deltavision,
]


@pytest.mark.parametrize("write", CLAIMS)
def test_a_header_that_claims_too_much_is_refused_before_any_pixel_is_read(tmp_path, write):
    write(tmp_path / "a")
    assert_refused(tmp_path / "a", "claims more|truncated", region={"Y": 0, "X": 0})
