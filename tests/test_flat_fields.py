"""Uneven light is taken out, with a flat field that is given or estimated."""

from pathlib import Path

import numpy as np
import pytest

import voxmill as vm
from plate_support import here, measure, put  # noqa: F401

Y, X = np.indices((100, 130)) / 100
LIGHTS = np.stack([np.exp(-((Y - 0.4) ** 2) - (X - 0.7) ** 2), 1 - 0.3 * X + 0.1 * Y])
LIGHTS /= LIGHTS.mean((1, 2), keepdims=True)


def cells(seed, count=12):
    random, scene = np.random.default_rng(seed), np.full(Y.shape, 200.0)
    for y, x in random.uniform(0, [1, 1.3], (count, 2)):
        scene[np.hypot(Y - y, X - x) < 0.09] = random.uniform(600, 3000)
    return scene


def put_fields(count):
    for site in range(count):
        for channel, light in enumerate(LIGHTS):
            put(f"p/x_A01_s{site}_w{channel}.tif", (cells(site) * light + 100).round().astype("u2"))


@pytest.mark.parametrize(("count", "error"), [(5, 0.03), (25, 0.03), (60, 0.05)])
def test_the_estimate_leaves_out_the_cells(device, count, error):
    scenes = np.stack([cells(seed, count) for seed in range(48)])
    images = np.random.default_rng(0).poisson(scenes * LIGHTS[0]).astype(np.uint16) + 100
    flat = vm.estimate_flat_field(images, dark=100)
    np.testing.assert_allclose(flat, LIGHTS[0], rtol=error)
    expected = (images - 100) / np.asarray(flat)
    np.testing.assert_allclose(vm.correct_flat_field(images, flat, 100), expected, rtol=1e-5)


def test_a_black_background_gives_no_estimate(device):
    with pytest.warns(UserWarning, match="no background"):
        flat = vm.estimate_flat_field((cells(0) > 200).astype(np.uint8))
    np.testing.assert_array_equal(flat, np.ones(Y.shape))


def test_an_uncertain_estimate_is_not_used(device):
    with pytest.warns(UserWarning, match="too few or too crowded"):
        flat = vm.estimate_flat_field(np.stack([cells(it, 150) for it in range(4)]).astype("u2"))
    np.testing.assert_array_equal(flat, np.ones(Y.shape))


def test_dead_pixels_stay_as_they_are(device):
    corrected = vm.correct_flat_field([5, 6, 7, 8], [0, np.nan, 3, 9])
    np.testing.assert_allclose(corrected, [5, 6, 7 / 0.75, 8 / 2.25], rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"flat_field": "both.tif", "dark": 100},
        {"flat_field": ["0.tif", "1.tif"], "dark": "dark.tif", "tile": 64},
        {"steps": 'correct_flat_field "both.tif" dark=100'},
        {"steps": 'correct_flat_field "both.tif" dark="dark.tif"', "tile": 64},
    ],
)
def test_a_given_flat_field_for_each_channel(options):
    put_fields(1)
    flats = (LIGHTS * [[[9000]], [[20000]]] + 100).round().astype(np.uint16)
    put("both.tif", flats, metadata={"axes": "CYX"})
    put("dark.tif", np.full(Y.shape, 100, np.uint16))
    for channel, flat in enumerate(flats):
        put(f"{channel}.tif", flat)
    measure(**{"steps": "add 0", **options})
    np.testing.assert_allclose(vm.io.read("o/x_A01_s0.tif").data, [cells(0)] * 2, rtol=0.01)


def test_stacks_and_colours_are_corrected_plane_by_plane():
    pixels = (np.ones((3, 1, 1, 1)) * LIGHTS[[0, 1, 0]] * 1000).astype(np.float32)
    vm.io.write("p.tif", np.moveaxis(pixels, 1, -1), axes="ZYXS")
    vm.io.write("flat.tif", pixels[0], axes="CYX")
    measure("p.tif", names=None, steps="add 0", flat_field="flat.tif")
    np.testing.assert_allclose(vm.io.read("o/p.tif").data, 1000, rtol=1e-5)


def test_an_estimate_is_saved_and_is_part_of_the_settings():
    put_fields(12)

    def statuses(**options):
        results = measure(steps="add 0", dark=100, skip_existing=True, **options)
        np.testing.assert_allclose(vm.io.read("o/x_A01_s0.tif").data, [cells(0)] * 2, rtol=0.03)
        return {it.status for it in results}

    assert [statuses(flat_field="auto") for _ in range(2)] == [{"done"}, {"skipped"}]
    put_fields(13)
    assert statuses(flat_field="auto") == {"done"}
    assert statuses(flat_field="o/flat_field.tif") == {"done"}
    np.testing.assert_allclose(vm.io.read("o/flat_field.tif").data, LIGHTS, rtol=0.03)


@pytest.mark.parametrize(
    ("shape", "axes", "message"),
    [
        ((3, 100, 130), "CYX", "has 3 channels and the image has 2"),
        ((50, 130), "YX", "has 50x130 pixels, and the image has 100x130"),
        ((2, 100, 130), "ZYX", "is a stack"),
    ],
)
def test_a_flat_field_that_does_not_fit_is_refused(shape, axes, message):
    put_fields(1)
    vm.io.write("flat.tif", np.ones(shape, np.uint8), axes=axes)
    with pytest.raises(vm.Error, match=message):
        measure(flat_field="flat.tif")
    assert not Path("o").exists()
