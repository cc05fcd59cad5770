"""Ordinary faults of an image, which must not change the count of its nuclei."""

import imagecodecs
import numpy as np
import pytest
from scipy import ndimage as ndi

import voxmill as vm

pytestmark = pytest.mark.usefixtures("device")


def field(side=10, radius=12, background=500, contrast=150):
    """A grid of side x side nuclei with photon noise."""
    y, x = np.indices((side * 50, side * 50)) % 50 - 25
    clean = ndi.gaussian_filter((y**2 + x**2 <= radius**2) * float(contrast), 1) + background
    return np.random.default_rng(0).poisson(clean).astype("uint16")


def count(image):
    return int(vm.segment_nuclei(image).max())


def test_padding_of_zeros():
    assert count(np.pad(field(), 40)) == 100


def test_corners_of_zeros_after_a_rotation():
    assert count(ndi.rotate(field(), 10, order=1)) == 100


def test_mosaic_with_a_missing_tile():
    tile = field()
    assert count(np.block([[tile, tile], [tile, 0 * tile]])) == 300


@pytest.mark.parametrize("brightness", [3500, 65535])
def test_one_bright_speck_hides_no_nucleus(brightness):
    image = field()
    y, x = np.indices(image.shape)
    image[(y - 250) ** 2 + (x - 250) ** 2 <= 36] = brightness
    assert count(image) in (100, 101)


def test_few_nuclei_in_smooth_noise():
    y, x = np.indices((1024, 1024))
    discs = sum(((y - c) ** 2 + (x - 500) ** 2 <= 100) * 30.0 for c in (200, 500, 800))
    noise = ndi.gaussian_filter(np.random.default_rng(0).normal(size=y.shape), 1.5)
    assert (
        count((ndi.gaussian_filter(discs, 1) + 20 + 2 * noise / noise.std()).astype("float32")) == 3
    )


@pytest.mark.parametrize(
    "treat",
    [
        lambda a: imagecodecs.jpeg8_decode(imagecodecs.jpeg8_encode(a, level=75)),
        lambda a: ndi.gaussian_filter(a.astype("float32"), 1),
        lambda a: ndi.zoom(a.astype("float32"), 2, order=1),
        lambda a: np.pad(a.astype("uint16") + 500, 50),
    ],
    ids=["saved as JPEG", "denoised", "enlarged", "in a margin of zeros"],
)
def test_an_empty_field_stays_empty(treat):
    assert (
        count(treat(np.random.default_rng(0).normal(8, 2, (512, 512)).clip(0).astype("uint8"))) == 0
    )


@pytest.mark.parametrize("seed", range(6))
def test_confluent_layer(seed):
    random, (y, x), radius = np.random.default_rng(seed), np.indices((512, 512)), 20
    clean, drawn, pitch = np.zeros(y.shape), 0, 2 * radius + 1
    for row, cy in enumerate(np.arange(radius, 512 - radius, pitch * 0.866)):
        for cx in np.arange(radius + row % 2 * pitch / 2, 512 - radius, pitch):
            clean[(y - cy) ** 2 + (x - cx) ** 2 <= radius**2] = random.uniform(400, 700)
            drawn += 1
    found = count(random.poisson(ndi.gaussian_filter(clean, 1) + 100).astype("uint16"))
    assert found == pytest.approx(drawn, rel=0.05)


def test_one_large_nucleus():
    y, x = np.indices((320, 320)) - 160
    assert (
        count(np.random.default_rng(0).poisson(3 + 300 * (y**2 + x**2 < 80**2)).astype("uint16"))
        == 1
    )


@pytest.mark.parametrize("options", [{"spacing": (2, 0.1, 0.1)}, {"diameter": 100}])
def test_one_nucleus_in_a_thin_stack(options):
    z, y, x = np.indices((7, 200, 200))
    inside = ((z - 3) / 2.5) ** 2 + ((y - 100) / 50) ** 2 + ((x - 100) / 50) ** 2 < 1
    labels = vm.segment_nuclei(
        np.random.default_rng(0).poisson(3 + 60 * inside).astype("uint16"), **options
    ).numpy()
    assert labels.max() == 1
    assert (labels > 0).sum() == pytest.approx(inside.sum(), rel=0.3)


def test_dark_nuclei_on_a_bright_ground():
    assert count(1000 - field()) == 100
