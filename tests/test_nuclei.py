"""What segment_nuclei promises, on images whose nuclei are known."""

import runpy
import warnings

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from command_support import tangle
from support import EXAMPLE, ROOT, SHAPES, assert_same, noise
from voxmill.train.scores import f1_score

EXAMPLE_SPACING = (1.2, 0.4, 0.4)


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(ROOT / "examples" / "make_nuclei.py")["make_nuclei"]()


def drawn(centres, radius, brightness=1000, shape=(200, 260), deviation=10):
    """A blurred, noisy image of discs, and their labels."""
    distances = np.linalg.norm(np.indices(shape).T[..., None, :] - np.array(centres), axis=-1).T
    truth = np.where((distances / np.c_[radius][..., None]).min(0) < 1, distances.argmin(0) + 1, 0)
    image = np.r_[0, np.broadcast_to(brightness, len(centres))][truth]
    image = ndimage.gaussian_filter(image * 1.0, 1) + noise(shape) * deviation / 100
    return image.astype(np.float32), truth


def grid(step=40, shape=(200, 260)):
    return [(y, x) for y in range(25, shape[0] - 10, step) for x in range(25, shape[1] - 10, step)]


def score(image, truth, **options):
    return f1_score(vm.segment_nuclei(image, **options).numpy(), truth)


def test_the_example_is_what_its_generator_makes(example):
    scan = vm.io.read(EXAMPLE)
    np.testing.assert_array_equal(scan.data, example[0], strict=True)
    assert (scan.axes, scan.unit) == ("ZYX", "um")
    assert scan.spacing == pytest.approx(EXAMPLE_SPACING)


@pytest.mark.parametrize("diameter", [None, 8])
def test_every_nucleus_of_the_example_is_found(device, example, diameter):
    assert score(*example, diameter=diameter, spacing=EXAMPLE_SPACING) == 1


def test_the_unit_does_not_matter(device, example):
    in_micrometres = vm.segment_nuclei(example[0], spacing=EXAMPLE_SPACING).numpy()
    in_pixels = vm.segment_nuclei(example[0], spacing=(3, 1, 1)).numpy()
    assert np.mean(in_micrometres == in_pixels) >= 0.999


@pytest.mark.parametrize("radius", [3, 6, 15, 45, 150])
def test_the_size_is_estimated(device, radius):
    shape = (12 * radius + 40, 15 * radius + 40) if radius < 100 else (800, 1250)
    centres = np.array(grid(3 * radius, np.subtract(shape, 2 * radius))) + radius
    assert score(*drawn(centres, [radius], shape=shape)) == 1


@pytest.mark.parametrize("side", [3, 4, 5])
def test_packed_nuclei_of_a_few_pixels_are_no_noise_if_their_size_is_given(device, side):
    image = np.tile(np.pad(np.full((side, side), 200), 1), (20, 20))
    image = (image + noise(image.shape) / 30).astype(np.float32)
    assert vm.segment_nuclei(image, side).max() == 400


def test_touching_nuclei_are_split_and_numbered_without_gaps(device):
    image, truth = drawn([(y, x + shift) for y, x in grid(60) for shift in (0, 20)], [12])
    assert score(image, truth) == 1
    assert np.unique(vm.segment_nuclei(image)).tolist() == list(range(truth.max() + 1))
    assert vm.segment_nuclei(image[25]).max() >= 4


def test_dim_nuclei_beside_bright_ones_survive(device):
    centres = [(y, x + shift) for y, x in grid(60) for shift in (0, 28)]
    assert score(*drawn(centres, [12], [1000, 160] * (len(centres) // 2))) == 1


def test_uneven_background_is_removed(device):
    image, truth = drawn(grid(), [10], 300)
    y, x = np.indices(image.shape)
    glow = 600 * np.exp(-((y - 80) ** 2 + (x - 100) ** 2) / 2 / 110**2)
    for background in (2.0 * x + y, 4.0 * x, glow, 3 * glow):
        assert score((image + background).astype(np.float32), truth) == 1


def test_nuclei_on_bright_tissue_are_found(device):
    shape, middle = (360, 360), np.array([180, 180])
    centres = [it for it in grid(16, shape) if np.linalg.norm(it - middle) < 130]
    image, truth = drawn(centres, [5], 500, shape)
    assert score(image + drawn([middle], [145], 600, shape, 0)[0], truth) == 1


@pytest.mark.parametrize("radius", [5, 40])
def test_a_lone_nucleus_is_no_background(device, radius):
    assert score(*drawn([(50, 50)], [radius], shape=(100, 110))) == 1


def test_debris_is_dropped(device):
    image, truth = drawn(grid(60), [15])
    assert score(image + drawn(np.add(grid(60), 30), [2.5], 1500, deviation=0)[0], truth) == 1


def test_faint_nuclei_in_strong_noise_are_found(device):
    assert score(*drawn(grid(), [12], 15)) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda it: (it * 1e-30).astype(np.float32),
        lambda it: (it * 1e34).astype(np.float32),
        lambda it: (it - 30000).astype(np.int16),
        lambda it: it.astype(np.int64) * 7 + 2**60,
        lambda it: np.where(noise(it.shape, seed=1) > 330, 65535, it).astype(np.uint16),
    ],
    ids=["tiny", "huge", "negative", "offset", "hot pixels"],
)
def test_scale_offset_and_hot_pixels_change_little(device, change):
    image = np.rint(drawn(grid(), [11], 200)[0].astype(float) + 100)
    before, after = (vm.segment_nuclei(it).numpy() for it in (image.astype("u2"), change(image)))
    assert before.max() == len(grid())
    assert f1_score(after, before) == 1
    assert np.mean((before > 0) == (after > 0)) >= 0.999


def test_axes_of_one_pixel_do_not_count(device):
    image, _ = drawn(grid(), [11])
    expected = vm.segment_nuclei(image).numpy()[None]
    assert_same(vm.segment_nuclei(image[None], spacing=(0.01, 1, 1)), expected)


def test_a_blank_image_has_no_objects(put):
    for shape in [(0, 3), *SHAPES]:
        nothing = np.zeros(shape, np.uint32)
        assert_same(vm.segment_nuclei(put(np.full(shape, 1234.5, np.float32))), nothing)


@pytest.mark.parametrize("shape", [(20000,), (200, 300), (20, 64, 64)])
def test_noise_has_no_objects(device, shape):
    counts = [np.random.default_rng(0).poisson(it, shape).astype("u2") for it in (0.5, 3)]
    ramp = np.linspace(0, 100, shape[-1], dtype=np.float32)
    for image in (noise(shape) + 1000, *counts, noise(shape) + ramp):
        assert vm.segment_nuclei(image).max() == 0
        assert vm.segment_nuclei(image, 12).max() == 0


def stained(truth, nuclei, ground):
    """Light through a section, from the optical densities in red, green and blue."""
    fibres = np.exp(ndimage.gaussian_filter(noise(truth.shape), (1, 4)) / 40)[..., None]
    density = np.where(truth[..., None] > 0, nuclei, fibres * ground)
    light = 240 * np.exp(-ndimage.gaussian_filter(density, (1, 1, 0)))
    return (light + noise(light.shape) / 50).clip(0, 255).astype(np.uint8)


def test_sections_in_colour(device):
    truth = drawn(grid(), [10])[1]
    blue, pink, brown = np.array([[0.65, 0.7, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]])
    some_brown = np.where(truth[..., None] % 3 == 0, 1.5 * brown, 0.7 * blue)
    for image in (stained(truth, 1.2 * blue, 0.3 * pink), stained(truth, some_brown, 0.1 * blue)):
        labels = vm.segment_nuclei(image, channel_axis=-1)
        assert f1_score(labels.numpy(), truth) == 1
        with_alpha = np.concatenate([image.transpose(2, 0, 1), noise((1, *truth.shape), "uint8")])
        assert_same(vm.segment_nuclei(with_alpha, channel_axis=0, spacing=(1, 1)), labels)
    with pytest.raises(ValueError, match="channel_axis has 2 channels"):
        vm.segment_nuclei(image[..., :2], channel_axis=2)


def test_a_stack_without_a_voxel_size(device, example):
    assert score(*example) == 1


def test_a_wide_stack_of_large_nuclei_is_enlarged_back(device):
    z, y, x = np.ogrid[:31, :131, :203]
    squares = [(3 * (z - 15)) ** 2 + (y - 65) ** 2 + (x - at) ** 2 for at in (58, 141)]
    truth = np.where(np.minimum(*squares) < 42**2, np.argmin(squares, 0) + 1, 0)
    labels = vm.segment_nuclei(1000 * (truth > 0) + noise(truth.shape), spacing=(3, 1, 1)).numpy()
    assert f1_score(labels, truth) == 1
    assert np.mean((labels > 0) == (truth > 0)) > 0.95


def test_confidence_and_the_warning(device):
    image, truth = drawn(grid(), [11])
    with warnings.catch_warnings(action="error"):
        labels, confidence = vm.segment_nuclei(image, return_confidence=True)
    assert confidence.shape == (labels.max(),) == (truth.max(),)
    assert 0.9 < confidence.min() <= confidence.max() <= 1
    for segment in (vm.segment_nuclei, vm.Pipeline("segment_nuclei")):
        with pytest.warns(UserWarning, match=r"unsure of this image, .* confidence of 0\.[0-6]"):
            segment(tangle())


@pytest.mark.parametrize(("depth", "spacing"), [(3, None), (5, (5, 1, 1)), (12, None)])
def test_nuclei_that_run_through_all_planes(device, depth, spacing):
    image, truth = drawn(grid(shape=(80, 120)), [10], shape=(80, 120))
    stack = image + noise((depth, *image.shape), seed=1) / 10
    with warnings.catch_warnings(action="ignore"):
        assert score(stack, np.broadcast_to(truth, stack.shape), spacing=spacing) == 1
