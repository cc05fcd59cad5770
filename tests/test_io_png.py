"""PNG, with Pillow as the oracle."""

import itertools
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import voxmill as vm
from file_support import (
    assert_calibration,
    assert_reads,
    assert_same,
    noise,
)


def write_png(path, data, bits, colour_type, interlaced):
    """Pillow writes neither interlaced files nor every bit depth."""

    def chunk(kind, body):
        return struct.pack(f">I4s{len(body)}sI", len(body), kind, body, zlib.crc32(kind + body))

    def line(row):
        return b"\0" + np.packbits(row.reshape(-1, 1) >> np.arange(bits)[::-1] & 1).tobytes()

    parts = [data]
    if interlaced:
        parts = [data[::8, ::8]]
        for step in [8, 4, 2]:
            parts += [data[::step, step // 2 :: step], data[step // 2 :: step, :: step // 2]]
    header = struct.pack(">IIBBBBB", *data.shape[1::-1], bits, colour_type, 0, 0, interlaced)
    chunks = [
        chunk(b"IHDR", header),
        chunk(b"PLTE", noise(3 << bits).tobytes()) if colour_type == 3 else b"",
        chunk(b"IDAT", zlib.compress(b"".join(line(row) for part in parts for row in part))),
        chunk(b"IEND", b""),
    ]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("colour_type", "bits"),
    [*itertools.product([0, 3], [1, 2, 4]), (3, 8), *itertools.product([0, 2, 4, 6], [8, 16])],
)
def test_png_gives_stored_values_whatever_its_name(tmp_path, colour_type, bits, interlaced):
    path = tmp_path / "image.tif"
    samples = {2: (3,), 4: (2,), 6: (4,)}.get(colour_type, ())
    dtype = "bool" if (colour_type, bits) == (0, 1) else "uint16" if bits == 16 else "uint8"
    data = (noise((11, 13, *samples), "uint16") >> (16 - bits)).astype(dtype)
    write_png(path, data, bits, colour_type, interlaced)
    scan = assert_reads(path, data, "YXS" if samples else "YX")
    assert_calibration(scan, None, None)


@pytest.mark.parametrize(
    ("dtype", "samples"),
    [
        ("bool", ()),
        ("uint8", ()),
        ("uint16", ()),
        ("uint8", (2,)),
        ("uint8", (3,)),
        ("uint8", (4,)),
    ],
)
def test_png_to_and_from_pillow(tmp_path, dtype, samples):
    path, axes = tmp_path / "image.png", "YXS" if samples else "YX"
    data = noise((11, 13, *samples), dtype)
    vm.io.write(path, data, axes=axes)
    with Image.open(path) as image:
        assert_same(np.asarray(image), data)
    Image.fromarray(data).save(path)
    assert_reads(path, data, axes)


def test_real_png_files(shared_data):
    paths = sorted((shared_data / "nuclei").rglob("*.png"))
    assert paths
    for path in paths:
        with Image.open(path) as image:
            assert_reads(path, np.asarray(image), "YX")
