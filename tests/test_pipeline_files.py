"""The files that steps load: how they meet the input, and that a pipeline keeps them."""

import pickle
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
import tifffile

import voxmill as vm
import voxmill.dask
from command_support import discs, rows_of, succeed
from support import assert_same, noise

MOVIE = noise((3, 2, 10, 12))
FLAT = np.abs(noise((3, 2, 10, 12), seed=1)) + 1


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with vm.use("cpu"):
        yield


def run(text, **options):
    return vm.Pipeline(text)(MOVIE, axes="TCYX", **options)


@pytest.mark.parametrize(
    ("axes", "part"),
    [("TCYX", np.s_[:]), ("CYX", np.s_[0]), ("TYX", np.s_[:, :1]), ("YX", np.s_[0, 0])],
)
def test_a_file_meets_the_input_frame_by_frame(axes, part):
    vm.io.write("flat.tif", FLAT[part].squeeze(), axes)
    steps, expected = 'divide "flat.tif"', MOVIE / FLAT[part]
    assert_same(run(steps), expected)
    assert_same(run(steps, tile=7), expected)
    assert_same(run(f"channel1 | {steps}"), expected[:, 1])
    lazy = vm.dask.apply(steps, da.from_array(MOVIE, 7), axes="TCYX", device="cpu")
    np.testing.assert_array_equal(lazy.compute(), expected)


def test_what_is_made_from_files_takes_the_channel_that_it_meets():
    vm.io.write("flat.tif", FLAT[0], "CYX")
    vm.io.write("dark.tif", FLAT[1], "CYX")
    gain, made = FLAT[0] - FLAT[1], 'subtract x1="flat.tif" x2="dark.tif" | multiply 2 as gain'
    assert_same(run(f"{made} | input | divide gain"), MOVIE / (gain * 2))
    both = f"{made} | channel1 | divide gain as a | channel0 | divide gain | add a"
    assert_same(run(both), (MOVIE / (gain * 2)).sum(axis=1))
    with pytest.raises(ValueError, match=r"flat\.tif has several channels, and meets a mixture"):
        vm.Pipeline(f"{made} | channel0 | add channel1 | divide gain")


def test_a_pictures_colours_are_channels():
    picture = noise((10, 12, 3), "uint8")
    vm.io.write("dark.png", picture // 2, "YXS")
    assert_same(vm.Pipeline('subtract "dark.png"')(picture, axes="YXS"), picture - picture // 2)


@pytest.mark.parametrize(
    ("name", "axes", "words"),
    [
        ("flat.tif", "CYX", "flat.tif has 4 channels and the image has 2"),
        ("flat.tif", "TYX", "flat.tif has 4 time points and the image has 3"),
        ("flat.npy", "ZYX", "flat.npy is a stack .* names its axes"),
    ],
)
def test_a_file_that_does_not_match_is_refused(name, axes, words):
    vm.io.write(name, np.ones((4, 10, 12), "float32"), axes)
    with pytest.raises(ValueError, match=words):
        run(f'divide "{name}"')
    with pytest.raises(ValueError, match=words):
        vm.dask.apply(f'divide "{name}"', da.from_array(MOVIE), axes="TCYX")


def test_stacks_that_become_planes():
    np.save("flats.npy", FLAT[:, 0])
    assert_same(run('divide max(a="flats.npy", axis=0)'), MOVIE / FLAT[:, 0].max(axis=0))
    np.save("slice.npy", FLAT[:1, 0])
    assert_same(run('divide "slice.npy"'), MOVIE / FLAT[0, 0])


def test_coordinates_are_taken_whole():
    np.save("places.npy", np.indices((10, 12), "float32"))
    assert_same(run('map_coordinates "places.npy" order=0'), MOVIE)


def test_pickles_and_dask_go_by_what_was_loaded():
    made = []
    for weight in (1, 5):
        np.save("w.npy", np.full((3, 3), weight, "float32"))
        made.append(vm.Pipeline('convolve weights="w.npy"'))
    Path("w.npy").unlink()
    ones = da.ones((32, 32), dtype="float32", chunks=16)
    results = dask.compute(*(vm.dask.apply(it, ones, device="cpu") for it in made))
    assert [it[5, 5] for it in results] == [9, 45]
    copy = pickle.loads(pickle.dumps(made[0]))
    assert vm.dask.apply(copy, ones).name == vm.dask.apply(made[0], ones).name
    np.save("ones.npy", ones.compute())
    copy("ones.npy", out="sums.zarr")
    assert vm.io.read("sums.zarr").data[5, 5] == 9


def test_a_pipeline_keeps_its_model():
    model, text = Path("own.safetensors"), 'segment_nuclei diameter=16 model="own.safetensors"'
    model.write_bytes(vm._native.built_in_model())
    steps = vm.Pipeline(text)
    model.write_bytes(b"something else")
    assert steps._digest() != vm.Pipeline(text)._digest()
    assert pickle.loads(pickle.dumps(steps))(discs(3)).max() == 3


def test_masked_chunks_are_refused():
    image = da.ma.masked_greater(da.from_array(MOVIE[0, 0], 7), 0)
    with pytest.raises(TypeError, match="masked"):
        vm.dask.apply("add 1", image, device="cpu").compute()


def test_from_the_command_line():
    image = np.stack([discs(1), discs(2)]).astype("uint16")
    flat = np.stack([np.full(image.shape[1:], it, "float32") for it in (2, 4)])
    about = {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "CYX", "unit": "um"}}
    tifffile.imwrite("a.tif", image, **about)
    tifffile.imwrite("flat.tif", flat, **about)
    steps = """
        subtract 100 save dimmed | input | divide x2="flat.tif" save even
        channel0 | peak_local_max save peaks
        channel0 | greater 100 | label as n
        regionprops_table properties=area,inertia_tensor save areas
        n | regionprops_table properties=area,bbox spacing=none save pixels
        n | regionprops_table properties=area spacing=3 save typed
        n | overlap_table other=n
    """
    succeed("run", "a.tif", "--out", "o", "--steps", steps, "--device", "cpu")
    np.testing.assert_array_equal(tifffile.imread("o/a.dimmed.tif"), np.maximum(image, 100) - 100)
    np.testing.assert_array_equal(tifffile.imread("o/a.even.tif"), image / flat)
    overlap, peak, area, pixels, typed = (
        rows_of(Path(f"o/a{it}.csv"))[0] for it in ("", ".peaks", ".areas", ".pixels", ".typed")
    )
    count = (image[0] > 100).sum()
    assert peak == {"position_y": "12", "position_x": "7.5", "unit": "um"}
    assert float(overlap["intersection"]) == float(area["area"]) == count / 4
    assert overlap["unit"] == area["unit"] == "um"
    assert "inertia_tensor_y_x" in area
    assert (pixels["area"], pixels["bbox_min_y"], pixels["unit"]) == (str(count), "16", "pixel")
    assert (typed["area"], typed["unit"]) == (str(9 * count), "unknown")
