"""Drift and bleaching, as functions and as steps that need other frames."""

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from command_support import rows_of, succeed
from generated_films import film
from support import blobs


@pytest.fixture
def native():
    with vm.use("cpu"):
        yield


def drifting(shape, frames=6, step=3.0, seed=0):
    """A noisy film under fixed, uneven light, and the shifts that undo its drift."""
    random, margin = np.random.default_rng(seed), int(4 * step * frames**0.5)
    scene = blobs([it + 2 * margin for it in shape], 2, seed).astype(np.float32)
    offsets = random.normal(0, step, (frames, len(shape))).cumsum(axis=0)
    inner = (slice(margin, -margin),) * len(shape)
    moved = np.stack([ndimage.shift(scene, it)[inner] for it in offsets])
    glow = 2000 * np.hanning(shape[-1])
    return (moved + glow + random.normal(0, 20, moved.shape)).astype("f"), offsets[0] - offsets


def shifts_in(table):
    return np.transpose([column for name, column in table.items() if name.startswith("shift")])


@pytest.mark.parametrize(("shape", "step"), [((120, 150), 6), ((24, 48, 48), 1)])
def test_drift_is_found_to_a_fraction_of_a_pixel(device, shape, step):
    movie, shifts = drifting(shape, step=step)
    np.testing.assert_allclose(shifts_in(vm.measure_drift(movie)), shifts, atol=0.2)


def test_drift_of_a_changing_scene_past_a_dark_frame():
    truth = film(count=150, frames=20, step=0.7, drift=0, seed=1)
    image, steps = truth.image(truth.labels()), np.arange(20)[:, None] * [3, 5]
    movie = np.stack(
        [it[y : y + 340, x : x + 340] for it, (y, x) in zip(image, steps, strict=True)]
    )
    movie[9] = np.random.default_rng(0).poisson(1000, movie.shape[1:])
    with vm.use("cpu"), pytest.warns(UserWarning, match="in 1 of 20 frames, first in frame 9"):
        found = shifts_in(vm.measure_drift(movie))
    steps[9] = steps[8]
    np.testing.assert_allclose(found, steps, atol=1)


def test_large_frames_are_binned():
    scene = ndimage.zoom(blobs((290, 290), 2).astype("f"), 4, order=1)
    with vm.use("cpu"):
        table = vm.measure_drift([scene[:1101, :1101], scene[37:1138, 5:1106]], spacing=(2, 1))
    np.testing.assert_allclose(shifts_in(table)[1], [74, 5], atol=0.3)


def fading(curve):
    """More and more spots on a background that fades too, above a camera's offset."""
    y, x = np.ogrid[:128, :128]
    spot, number = np.hypot(y % 16 - 8, x % 16 - 8) < 5, y // 16 * 8 + x // 16
    scenes = [30 + 400 * (spot & (number < 16 + time)) for time in range(len(curve))]
    light = np.stack(scenes) * np.reshape(curve, (-1, 1, 1))
    return (500 + np.random.default_rng(0).poisson(light)).astype("uint16")


@pytest.mark.parametrize("method", ["exponential", "ratio"])
def test_bleaching_is_undone_while_cells_multiply(device, method):
    movie = fading(0.2 + 0.8 * np.exp(-np.arange(20) / 8))
    corrected = vm.correct_bleaching(movie, method).numpy()
    np.testing.assert_allclose(corrected[:, 6:11, 8:128:16].mean(axis=(1, 2)), 930, atol=16)
    np.testing.assert_allclose(corrected[:, 112:].mean(axis=(1, 2)), 530, atol=5)


def test_the_curve_keeps_a_flash_and_ignores_a_dark_frame():
    curve = np.exp(-np.arange(30) / 30)
    curve[[0, 12]] *= 0, 1.3
    with vm.use("cpu"):
        spots = vm.correct_bleaching(fading(curve)).numpy()[:, 6:11, 8:128:16].mean(axis=(1, 2))
        brightening = fading(np.linspace(1, 2, 8))
        np.testing.assert_array_equal(vm.correct_bleaching(brightening), brightening)
    np.testing.assert_allclose(np.delete(spots, [0, 12]), spots[1], rtol=0.025)
    assert spots[12] - 500 == pytest.approx(1.3 * (spots[1] - 500), rel=0.05)


@pytest.mark.parametrize("limits", [{}, {"tile": 50}], ids=str)
def test_steps_give_what_the_functions_do(native, limits):
    movie = drifting((70, 90), frames=4)[0] * np.float32([1, 0.8, 0.7, 0.65])[:, None, None]
    steps = vm.Pipeline("gaussian_filter 1 | correct_bleaching | correct_drift | add 1")
    expected = vm.correct_drift(vm.correct_bleaching(vm.gaussian_filter(movie, (0, 1, 1)))) + 1
    np.testing.assert_allclose(steps(movie, axes="TYX", **limits), expected, rtol=2e-3)


def test_channels_move_together_and_fade_apart():
    movie, shifts = drifting((100, 100), frames=4)
    ramp = np.broadcast_to(np.arange(100, dtype="f"), movie.shape)
    both = np.stack([np.ones_like(movie), movie], axis=1)
    with vm.use("cpu"):
        table = vm.Pipeline("measure_drift")(both, axes="TCYX")
        both[:, 0] = ramp
        steps = vm.Pipeline("channel0 | correct_drift reference=channel1")
        moved = steps(both, axes="TCYX").numpy()
        both[:, 0] = ramp * np.float32([8, 4, 2, 1])[:, None, None]
        restored = vm.Pipeline("correct_bleaching")(both, axes="TCYX").numpy()
    np.testing.assert_allclose(shifts_in(table), shifts.repeat(2, axis=0), atol=0.2)
    np.testing.assert_allclose(50 - moved[:, 50, 50], shifts[:, 1], atol=0.2)
    np.testing.assert_allclose(restored[:, 0], 8 * ramp, atol=2)
    np.testing.assert_allclose(restored[:, 1].mean(axis=(1, 2)), movie[0].mean(), rtol=0.05)


def test_a_film_larger_than_memory_and_one_of_its_frames(tmp_path):
    movie, shifts = drifting((160, 160), frames=12)
    vm.io.write(tmp_path / "film.tif", movie, axes="TYX", spacing=(0.5, 0.5), unit="um")
    steps = "measure_drift save drift | input | correct_drift"
    run = ("run", tmp_path / "film.tif", "--steps", steps, "--device", "cpu", "--out")
    succeed(*run, tmp_path / "all", "--memory", "1M")
    succeed(*run, tmp_path / "one", "--time", "7")
    with vm.use("cpu"):
        expected = vm.correct_drift(movie).numpy()
        np.testing.assert_allclose(
            vm.io.read(tmp_path / "all" / "film.tif").data, expected, rtol=1e-5
        )
        np.testing.assert_allclose(
            vm.io.read(tmp_path / "one" / "film.tif").data, expected[7], rtol=1e-5
        )
    found = [float(it["shift_x"]) for it in rows_of(tmp_path / "all" / "film.drift.csv")]
    np.testing.assert_allclose(found, shifts[:, 1] / 2, atol=0.1)


def test_dask_refuses_steps_that_need_other_frames():
    import dask.array

    import voxmill.dask

    with pytest.raises(ValueError, match="correct_drift: needs other frames"):
        voxmill.dask.apply("correct_drift", dask.array.zeros((3, 20, 20)), axes="TYX")
