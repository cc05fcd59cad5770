"""A store and an unfinished run in the layout that voxmill 0.1.0 wrote."""

import json
import zlib

import numpy as np

import voxmill as vm
from command_support import names_in, succeed
from file_support import assert_calibration, assert_reads, assert_same, noise

DATA = noise((20, 70, 260), "uint16")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def write_chunks(folder, data):
    """Returns their shape."""
    sides = np.minimum(data.shape, (16, 256, 256))
    padded = np.pad(data, [(0, it) for it in -np.array(data.shape) % sides])
    for place in np.ndindex(*(padded.shape // sides)):
        box = tuple(map(slice, sides * place, sides * place + sides))
        write(folder.joinpath(*map(str, place)), zlib.compress(padded[box].tobytes(), 2))
    return sides.tolist()


def test_a_store_opens_whole(tmp_path):
    path, datasets = tmp_path / "a.ome.zarr", []
    levels = {str(level): DATA[:, :: 2**level, :: 2**level] for level in range(4)}
    for name, data in levels.items():
        array = {
            "chunks": write_chunks(path / name, data),
            "compressor": {"id": "zlib", "level": 2},
            "dimension_separator": "/",
            "dtype": "<u2",
            "fill_value": 0,
            "filters": None,
            "order": "C",
            "shape": data.shape,
            "zarr_format": 2,
        }
        write(path / name / ".zarray", array)
        scale = {"scale": [2.0, *[0.5 * 2 ** int(name)] * 2], "type": "scale"}
        datasets.append({"coordinateTransformations": [scale], "path": name})
    axes = [{"name": it, "type": "space", "unit": "micrometer"} for it in "zyx"]
    pyramid = {"axes": axes, "datasets": datasets, "name": "a", "version": "0.4"}
    write(path / ".zattrs", {"multiscales": [pyramid]})
    write(path / ".zgroup", {"zarr_format": 2})
    for level, data in enumerate(levels.values()):
        scan = assert_reads(path, data, "ZYX", level=level)
        assert_calibration(scan, (2, 0.5 * 2**level, 0.5 * 2**level), "um")


def test_an_unfinished_run_resumes(tmp_path):
    given, folder = tmp_path / "in.npy", tmp_path / ".voxmill-out.zarr.unfinished"
    np.save(given, DATA)
    reading = {"axes": None, "level": 0, "region": None, "series": None, "spacing": None}
    settings = {"channel": None, "command": "run", "steps": "invert", "time": None}
    stamp = {"bytes": given.stat().st_size, "changed": given.stat().st_mtime_ns // 1000}
    run = {
        "devices": ["native CPU"],
        "inputs": [stamp | {"files": 1, "path": str(given.resolve())}],
        "limits": None,
        "settings": settings | {"reading": reading},
    }
    write(folder / "run.json", {"format": 1, "image": "ZYX 20x70x260 uint16", "run": run})
    write(folder / "lock", b"")
    # What the step would not give shows that these chunks are kept.
    write_chunks(folder / "work/out.zarr/0", DATA[:16])
    write(folder / "work/out.zarr/0/1/0/0", zlib.compress(bytes(16 * 70 * 256 * 2))[:-2])
    out = tmp_path / "out.zarr"
    succeed("run", given, "--steps", "invert", "--out", out, "--device", "cpu", "--tile", "16")
    assert_same(vm.io.read(out).data, np.concatenate([DATA[:16], ~DATA[16:]]))
    assert names_in(tmp_path) == ["in.npy", "out.zarr", "out.zarr.voxmill.json"]
