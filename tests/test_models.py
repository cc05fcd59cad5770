"""Model files, and `voxmill train`. PyTorch runs in other processes, since it clashes with PoCL."""

import json
import re
import shutil

import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

import voxmill as vm
from command_support import command, discs, succeed
from models import network_field, parts_of, random_tensors, write_model
from support import ROOT, blobs, run_python
from voxmill import _native
from voxmill.train.scores import f1_score

BUILT_IN = ROOT / "crates" / "voxmill" / "models" / "nuclei.safetensors"


def test_the_built_in_model_is_the_repositorys_small_file(device):
    assert _native.built_in_model() == BUILT_IN.read_bytes()
    assert BUILT_IN.stat().st_size <= 4e6
    expected = vm.segment_nuclei(discs(3)).numpy()
    np.testing.assert_array_equal(vm.segment_nuclei(discs(3), model=BUILT_IN), expected)
    np.testing.assert_array_equal(
        vm.Pipeline(f"segment_nuclei model='{BUILT_IN}'")(discs(3)), expected
    )


def test_a_changed_file_is_read_again(tmp_path):
    path = shutil.copy(BUILT_IN, tmp_path / "a.safetensors")
    assert vm.segment_nuclei(discs(3), model=path).max() == 3
    write_model(path, {name: 0 * it for name, it in random_tensors().items()})
    assert vm.segment_nuclei(discs(3), model=str(path)).max() == 0


def flipped(path):
    contents = bytearray(BUILT_IN.read_bytes())
    contents[-1000] ^= 1
    path.write_bytes(contents)


def changed(name, value):
    tensors = {key: it for key, it in (random_tensors() | {name: value}).items() if it is not None}
    return lambda path: write_model(path, tensors)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "not a whole safetensors file"),
        (lambda path: path.write_bytes(BUILT_IN.read_bytes()[:-1]), "not a whole safetensors file"),
        (lambda path: path.write_text("version of a large file\n"), "not a whole safetensors file"),
        (lambda path: path.write_bytes(bytes(9 << 20)), "larger than 8 MiB"),
        (flipped, "damaged"),
        (lambda path: safetensors.numpy.save_file(random_tensors(), path), "another program"),
        (lambda path: write_model(path, random_tensors(), version="2"), "of version 2"),
        (lambda path: write_model(path, random_tensors((16, 24, 16, 16))), "24 channels"),
        (lambda path: write_model(path, random_tensors((16, 16, 16, 144))), "144 channels"),
        (changed("layers.14.bias", None), "29 tensors"),
        (changed("layers.3.bias", np.zeros(16, np.float32)), "layers.3.bias as F32"),
        (changed("layers.3.weight", np.zeros((16, 16, 5, 5), np.float16)), r"\[16, 16, 5, 5\]"),
        (changed("layers.3.bias", np.full(16, np.nan, np.float16)), "NaN"),
    ],
)
def test_a_bad_model_is_a_clear_error(tmp_path, make, cause):
    make(path := tmp_path / "bad.safetensors")
    with pytest.raises(vm.Error, match=f"^segment_nuclei: {re.escape(str(path))}: .*{cause}"):
        vm.segment_nuclei(discs(1), model=path)
    done = command("segment", "any.tif", "--out", tmp_path / "out", "--model", path)
    assert done.returncode == 1
    assert re.fullmatch(f"voxmill: {re.escape(str(path))}: .*{cause}.*\n", done.stderr)
    assert not (tmp_path / "out").exists()


@pytest.mark.filterwarnings("ignore:the network is unsure")
def test_weights_that_overflow_give_labels_and_no_crash(device, tmp_path):
    path = write_model(
        tmp_path / "a.safetensors", {n: it * 300 for n, it in random_tensors().items()}
    )
    labels = vm.segment_nuclei(discs(3), model=path).numpy()
    assert set(np.unique(labels)) - {0} == set(range(1, labels.max() + 1))


@pytest.mark.parametrize("kind", ["grey", "colour", "side view"])
def test_the_whole_network_agrees_with_training_in_float64(device, tmp_path, kind):
    volume = (blobs((6, 37, 70), 3) - 100) / 40
    zoom, view, channels = (1, 1), (0, 1, 0), [volume]
    planes = np.stack([volume, 0 * volume, 0 * volume], 1)
    if kind == "colour":
        zoom, channels = (1, 3), [volume, volume[::-1] / 9, -volume / 2]
        planes = np.stack(channels, 1)
    elif kind == "side view":
        zoom, view, padded = (
            (3, 1),
            (1, 1, 2),
            np.pad(volume.swapaxes(0, 1), [(2, 2), (0, 0), (0, 0)], "edge"),
        )
        planes = np.stack(
            [padded[2:-2], (padded[:-4] + padded[1:-3]) / 2, (padded[3:-1] + padded[4:]) / 2], 1
        )
    np.save(file := tmp_path / "planes.npy", planes)
    done = run_python(ROOT / "tests" / "training_reference.py", file, zoom, kind == "side view")
    assert done.returncode == 0, done.stderr
    expected = np.load(file)

    is_side = kind == "side view"
    parts = parts_of(network_field(channels, None, [3, 1, 1] if is_side else [1, *zoom], *view))
    actual = parts[[0, 1, 3, 4]].swapaxes(1, 2) if is_side else parts[[0, 2, 3, 4]]
    inside = expected[0] > -40
    assert 0.05 < np.mean(expected[0] > 0) < 0.5
    # Each is rounded to a whole number, and the layers' values to half floats.
    np.testing.assert_allclose(actual[0], expected[0], rtol=0, atol=1)
    np.testing.assert_allclose(actual[:, inside], expected[:, inside], rtol=0, atol=1)


def crosses(seed):
    """A shape that the built-in model does not take for a nucleus, beside discs that it does."""
    random, labels, image = np.random.default_rng(seed), np.zeros((160, 160), np.uint16), 0
    y, x = np.indices(labels.shape)
    for number, place in enumerate(random.permutation(16), 1):
        dy, dx = (
            abs(it - 20 - 40 * at - random.integers(-4, 5))
            for it, at in zip((y, x), divmod(place, 4), strict=True)
        )
        if number <= 10:
            labels[(np.minimum(dy, dx) < 3) & (np.maximum(dy, dx) < 13)] = number
        else:
            image = image + (np.hypot(dy, dx) < 9)
    return random.poisson(20 + 100 * (image + (labels > 0))).astype(np.uint8), labels


@pytest.fixture
def folder(tmp_path):
    for seed in range(4):
        for name, array in zip(("images", "labels"), crosses(seed), strict=True):
            (tmp_path / "mine" / name).mkdir(parents=True, exist_ok=True)
            vm.io.write(
                tmp_path / "mine" / name / f"{seed}.{'png' if name == 'images' else 'tif'}", array
            )
    return tmp_path / "mine"


def test_fine_tuning_learns_other_objects(folder, tmp_path):
    model = tmp_path / "new" / "crosses.safetensors"
    printed = succeed(
        "train", folder, "--out", model, "--steps=150", "--batch=3", "--hold-out=mine/3*"
    )
    new, old = map(
        float, re.search(r"mine: F1 (\S+) on 1 held out; .* has (\S+)", printed).groups()
    )
    assert new > 0.9 > 0.6 > old

    image, labels = crosses(9)
    vm.io.write(tmp_path / "a.png", image)
    succeed("segment", tmp_path / "a.png", "--out", tmp_path, "--model", model)
    assert f1_score(vm.io.read(tmp_path / "a.labels.tif").data, labels) > 0.9
    with safetensors.safe_open(model, "numpy") as file:
        [run] = json.loads((tmp_path / "voxmill.json").read_text())["runs"]
        assert run["settings"]["model"] == file.metadata()["crc32"]


def test_training_from_scratch_is_seeded(folder, tmp_path):
    """With a stack and a colour image among the examples, and every kind of synthetic image."""
    image, labels = crosses(5)
    vm.io.write(folder / "images" / "rgb.png", np.dstack([255 - image] * 3), axes="YXS")
    vm.io.write(folder / "labels" / "rgb.png", labels)
    for name, array in (("images", image), ("labels", labels)):
        vm.io.write(folder / name / "stack.tif", array[None, :60].repeat(5, 0), spacing=(3, 1, 1))
    models = []
    for seed in (1, 1, 2):
        options = ["--from-scratch", "--steps=6", "--batch=1", "--synthetic=6", f"--seed={seed}"]
        succeed(
            "train",
            tmp_path,
            "--out",
            tmp_path / "a.safetensors",
            "--overwrite",
            "--device=cpu",
            *options,
        )
        models.append(
            safetensors.numpy.load_file(tmp_path / "a.safetensors")["layers.3.weight"].tobytes()
        )
    assert models[0] == models[1] != models[2]


def replaced(name, array):
    return lambda folder: vm.io.write(folder / name, array)


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda it: shutil.rmtree(it / "images"), [], "holds no images/"),
        (lambda it: (it / "labels" / "1.tif").unlink(), [], "1.png: .* has no file of this name"),
        (lambda it: (it / "images" / "1.png").write_text("words"), [], "1.png: .*not a TIFF"),
        (
            replaced("labels/1.tif", np.ones((5, 6), "u1")),
            [],
            r"1.tif: the labels have shape \(5, 6\)",
        ),
        (replaced("labels/1.tif", crosses(1)[1] / 3), [], "must be whole numbers"),
        (replaced("labels/1.tif", crosses(1)[1] > 0), [], "is a mask"),
        (
            lambda it: Image.new("RGB", (160, 160)).save(it / "labels" / "1.tif"),
            [],
            "labels have shape",
        ),
        (lambda it: (it / "a.safetensors").touch(), [], "exists: .* --overwrite"),
        (None, ["--out=a.tif"], "ends in .safetensors"),
        (None, ["--channel=1"], "channels are 0 to 0"),
        (None, ["--hold-out=other/*"], "matches no name such as mine/0.png"),
        (None, ["--hold-out=*"], "leaves no image"),
        (None, ["--steps=0"], "above 0"),
        (None, ["--model", ROOT / "README.md"], "not a whole safetensors file"),
        (None, ["--device=nonsense"], "PyTorch cannot use"),
    ],
)
def test_bad_training_input_gives_one_line(folder, spoil, options, cause):
    if spoil:
        spoil(folder)
    done = command("train", folder, "--out", folder / "a.safetensors", *options)
    assert done.returncode == 1
    assert re.fullmatch(f"voxmill: .*{cause}.*\n", done.stderr), done.stderr
    assert not [it for it in folder.glob("*safetensors*") if it.stat().st_size]
