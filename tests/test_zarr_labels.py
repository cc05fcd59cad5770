"""`segment --format zarr`, with ome-zarr's reader, which napari uses, as the oracle."""

import numpy as np
import pytest
from ome_zarr.io import parse_url
from ome_zarr.reader import Label, Reader

import voxmill as vm
from command_support import discs, names_in, succeed
from file_support import assert_same

FRAMES = np.array([[discs(1) // 2, discs(2)], [discs(1) // 3, discs(3)]])


def segment(image, out, **options):
    return vm.batch(image, out, diameter=18, devices="cpu", progress=False, **options)[0].outputs


@pytest.mark.parametrize(
    ("data", "axes", "options"),
    [
        (discs(2), "YX", {}),
        (np.dstack([discs(2)] * 3), "YXS", {"channel": 1}),
        (FRAMES, "TCYX", {"channel": 1}),
        (FRAMES, "TCYX", {"channel": 1, "time": 1}),
        (FRAMES, "TCYX", {"channel": 1, "tile": 100}),
        (FRAMES[:, :, :, :60], "ZCYX", {"channel": 1}),
    ],
)
def test_labels_lie_over_their_image(tmp_path, data, axes, options):
    given, spacing = tmp_path / "a.tif", (2, 0.5, 0.5)[-2 - ("Z" in axes) :]
    vm.io.write(given, data, axes, spacing, "um")
    wanted, table, _ = segment(given, tmp_path / "tif", **options)
    store, same_table, _ = segment(given, tmp_path / "zarr", format="zarr", **options)
    assert same_table.read_text() == table.read_text()
    image, _, labels = Reader(parse_url(store))()
    if "time" in options:
        data, axes = data[options["time"]], axes[1:]
    order = "".join(it for it in "TCSZYX" if it in axes)
    assert_same(np.asarray(image.data[0]), np.einsum(f"{axes}->{order}", data))
    assert labels.load(Label)
    for key in ("axes", "coordinateTransformations"):
        assert labels.metadata[key] == image.metadata[key]
    wanted = vm.io.read(wanted).data
    assert wanted.any()
    for level, (pixels, ids) in enumerate(zip(image.data, labels.data, strict=True)):
        assert ids.shape == tuple(
            1 if axis in "CS" else length for axis, length in zip(order, pixels.shape, strict=True)
        )
        assert_same(np.asarray(ids).squeeze(), wanted[..., :: 2**level, :: 2**level])


def test_the_command_replaces_its_own_store_and_no_ones_additions(tmp_path):
    given, out = tmp_path / "a.ome.zarr", tmp_path / "a.segmented.ome.zarr"
    vm.io.write(given, FRAMES, "TCYX", channels=["actin", "DAPI"], interval=2.5)
    succeed("segment", given, "--out", tmp_path, "--format", "zarr", "--device", "cpu")
    segment(given, tmp_path, format="zarr")
    assert names_in(tmp_path) == ["a.csv", given.name, "a.overlay.png", out.name, "voxmill.json"]
    image, labels = vm.io.read(out), vm.io.read(out / "labels/nuclei")
    assert (image.channels, image.interval, labels.interval) == (("actin", "DAPI"), 2.5, 2.5)
    assert [len(np.unique(it)) - 1 for it in labels.data] == [2, 3]
    vm.io.write(out / "labels/mine.zarr", labels.data, labels.axes)
    with pytest.raises(OSError, match="more than one image"):
        segment(given, tmp_path, format="zarr", overwrite=True)
