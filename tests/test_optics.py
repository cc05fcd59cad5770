"""The point spread function against diffraction theory."""

import numpy as np
import pytest
from scipy import signal, special

import voxmill as vm


@pytest.fixture(autouse=True)
def native():
    with vm.use("cpu"):
        yield


def psf(aperture, spacing, shape, **options):
    image = np.zeros((1,) * len(shape))
    made = vm.point_spread_function(image, aperture, 0.5, spacing=spacing, shape=shape, **options)
    return made.numpy() / made.numpy().max()


def width(line, step):
    """At half the maximum."""
    falling = line[len(line) // 2 :]
    falling = falling[: np.argmax(falling < 0.5) + 1]
    return 2 * step * np.interp(0.5, falling[::-1], np.arange(len(falling))[::-1])


def airy(radius, aperture):
    v = np.maximum(2 * np.pi * aperture * radius / 0.5, 1e-9)
    return (2 * special.j1(v) / v) ** 2


@pytest.mark.parametrize("aperture", [0.3, 1.4])
def test_the_focus_is_the_airy_pattern(aperture):
    step = 0.02 / aperture
    y, x = np.ogrid[-40:41, -32:32]
    expected = airy(np.hypot(y, x / 2) * step, aperture)
    np.testing.assert_allclose(psf(aperture, (step, step / 2), (81, 64)), expected, atol=2e-3)


def test_the_axis_has_the_known_profile_and_width():
    z = np.arange(-60, 61) * 2.0
    line = psf(0.1, (2, 0.1, 0.1), (121, 1, 1))[:, 0, 0]
    np.testing.assert_allclose(line, np.sinc(z * 0.1**2 / (2 * 0.5)) ** 2, atol=3e-3)
    for aperture, index in [(0.75, 1), (1.2, 1.333), (1.4, 1.518)]:
        line = psf(aperture, (0.02, 0.01, 0.01), (121, 1, 1))[:, 0, 0]
        # On the axis, the integral over the rays' axial parts has a closed form.
        phase, rim = 2j * np.pi / 0.5 * (z / 100 + 1e-6), np.sqrt(index**2 - aperture**2)
        upper, lower = (np.exp(phase * it) * (it / phase - 1 / phase**2) for it in (index, rim))
        expected = np.abs(upper - lower) ** 2
        np.testing.assert_allclose(line, expected / expected.max(), atol=2e-3)
    # The usual formula for the width holds up to moderate angles.
    line = psf(0.75, (0.02, 0.01, 0.01), (121, 1, 1))[:, 0, 0]
    assert width(line, 0.02) == pytest.approx(0.88 * 0.5 / (1 - np.sqrt(1 - 0.75**2)), rel=0.02)


def test_widefield_planes_hold_equal_light_even_in_coarse_pixels():
    sums = psf(0.8, (0.5, 0.6, 0.6), (5, 61, 61)).sum(axis=(1, 2))
    np.testing.assert_allclose(sums, sums[2], rtol=0.01)


def test_a_confocal_multiplies_excitation_by_what_the_pinhole_passes():
    grid = (1.0, (0.2, 0.02, 0.02), (5, 101, 101))
    wide = psf(*grid)
    np.testing.assert_allclose(psf(*grid, microscope="confocal", pinhole=0), wide**2, atol=4e-3)
    y, x = np.ogrid[-20:21, -20:21]
    disc = np.clip(0.61 * 0.5 / 0.02 + 0.5 - np.hypot(y, x), 0, 1)[None]
    lit = vm.point_spread_function(wide, 1.0, 0.45, spacing=grid[1], shape=grid[2]).numpy()
    expected = lit * signal.fftconvolve(wide, disc, "same")
    found = psf(*grid, microscope="confocal", excitation_wavelength=0.45)
    np.testing.assert_allclose(found, expected / expected.max(), atol=4e-3)


@pytest.mark.parametrize("limits", [{}, {"tile": 40, "overlap": 60}], ids=str)
def test_a_pipeline_deconvolves_with_the_files_voxel_size(limits):
    points = np.zeros((15, 48, 48), "f")
    points[7, 24, [20, 26]] = 1000
    blur = vm.point_spread_function(points, 1.4, 520, spacing=(200, 65, 65)).numpy()
    blurred = signal.fftconvolve(points, blur, "same")
    steps = vm.Pipeline("richardson_lucy psf=point_spread_function(1.4, 520nm) num_iter=10")
    sharp = steps(blurred, spacing=(0.2, 0.065, 0.065), unit="um", **limits).numpy()
    expected = vm.richardson_lucy(blurred, blur, 10).numpy()
    np.testing.assert_allclose(sharp, expected, atol=1e-3 * expected.max())
    assert sharp.max() > 3 * blurred.max()


def test_wrong_optics_are_refused():
    image = np.zeros((9, 9))
    for options, message in [
        ({}, "spacing is missing"),
        ({"spacing": 100}, "give it in the unit of spacing"),
        ({"spacing": 0.1, "refractive_index": 1.33}, "below the refractive_index"),
        ({"spacing": 5, "shape": 4000}, "too many wavelengths"),
    ]:
        with pytest.raises(ValueError, match=message):
            vm.point_spread_function(image, 1.4, 0.5, **options)
    with pytest.raises(ValueError, match="wavelength needs a unit"):
        vm.Pipeline("point_spread_function 1.4 0.52")(image, spacing=(0.1, 0.1), unit="um")
