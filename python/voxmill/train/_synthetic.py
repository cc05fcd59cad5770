"""Synthetic images: the stains, faults and crowds that public collections have too few of."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from ._scenes import Reals, Scene, scenes_of
from ._shapes import Layout, Random, blurred, layout, ramp, regular_layout, spread, texture

SIDE = 224
STACK = (56, 112, 112)
# Optical densities in red, green and blue (Ruifrok and Johnston, 2001).
HAEMATOXYLIN, EOSIN, DAB = (0.65, 0.70, 0.29), (0.07, 0.99, 0.11), (0.27, 0.57, 0.78)


Kind = Callable[[Random], list[Scene]]


def _chromatin(random: Random, nuclei: Layout) -> Reals:
    """The brightness within nuclei, around 1."""
    shape, size, radius = nuclei.labels.shape, nuclei.diameter, nuclei.radius
    grain = texture(random, shape, size * spread(random, 0.015, 0.09))
    values = np.exp(spread(random, 0.02, 0.35) * grain)
    values *= np.exp(random.uniform(0, 0.15) * texture(random, shape, size * 0.2))
    if random.random() < 0.55:
        values *= 1 - random.uniform(0, 0.6) * np.minimum(radius, 1) ** 2
    elif random.random() < 0.4:
        values *= 1 + spread(random, 0.2, 2.5) * ramp(radius, random.uniform(0.5, 0.85), 0.95)
    if random.random() < 0.4:
        spots, least = (
            texture(random, shape, size * random.uniform(0.05, 0.11)),
            random.uniform(0.7, 1.5),
        )
        nucleoli = ramp(spots, least, least + 0.4) * ramp(radius, 0.85, 0.65)
        values *= 1 - random.uniform(0.3, 0.95) * nucleoli
    elif random.random() < 0.2:
        edge = random.uniform(0.25, 0.55)
        values *= 1 - random.uniform(0.4, 0.95) * ramp(radius + 0.04 * grain, edge + 0.1, edge)
    if random.random() < 0.35:
        spots, least = (
            texture(random, shape, size * random.uniform(0.02, 0.06)),
            random.uniform(1, 2),
        )
        values *= 1 + spread(random, 0.4, 3) * ramp(spots, least, least + 0.7)
    return np.asarray(values)


def _nuclear_stain(random: Random, nuclei: Layout) -> tuple[Reals, Reals]:
    """Its light, and the brightness of the nucleus nearest each pixel."""
    variety = spread(random, 0.08, 0.9)
    gain = nuclei.each(np.exp(random.normal(0, variety, nuclei.count + 1).clip(-2, 2.5)))
    light = _chromatin(random, nuclei) * nuclei.covered(nuclei.radius)
    if random.random() < 0.75:
        apart = (nuclei.next_radius - nuclei.radius) * nuclei.diameter / 2
        light *= 1 - random.uniform(0.1, 1) * ramp(apart, random.uniform(1.5, 4), 0)
    else:
        light *= 1 + random.uniform(0, 0.6) * nuclei.covered(nuclei.next_radius)
    return light * gain, gain


def _cytoplasm(random: Random, nuclei: Layout) -> Reals:
    shape, size = nuclei.labels.shape, nuclei.diameter
    reach = nuclei.radius + 0.25 * texture(random, shape, size * 0.4, spread(random, 1, 3))
    bodies = blurred(ramp(reach, 1.9, random.uniform(0.8, 1.7)), size * spread(random, 0.03, 0.25))
    grain = texture(random, shape, size * spread(random, 0.03, 0.15), spread(random, 1, 5))
    return np.asarray(bodies * np.exp(random.uniform(0.05, 0.5) * grain))


def _fluorescence(random: Random, nuclei: Layout) -> Reals:
    shape, size = nuclei.labels.shape, nuclei.diameter
    light, gain = _nuclear_stain(random, nuclei)
    # The dimmest nuclei must stay brighter than what is no nucleus.
    dim = float(np.percentile(gain[nuclei.labels > 0], 15)) if nuclei.labels.any() else 1
    if random.random() < 0.35:
        light += dim * spread(random, 0.05, 0.5) * _cytoplasm(random, nuclei)
    if random.random() < 0.3:
        tissue = ramp(texture(random, shape, size * 2), -0.6, random.uniform(-0.5, 0.5))
        fibres = texture(random, shape, size * spread(random, 0.04, 0.3), spread(random, 1, 6))
        light += dim * spread(random, 0.05, 0.6) * tissue * (1 + random.uniform(0, 0.3) * fibres)
    if random.random() < 0.25:
        debris = texture(random, shape, size * spread(random, 0.02, 0.06))
        light += spread(random, 0.3, 3) * ramp(debris, random.uniform(2.6, 3.4), 3.8)
    light += random.uniform(0, 0.4) * blurred(light, size * spread(random, 0.15, 0.6))
    return np.asarray(light)


def _photons(random: Random, light: Reals, fewest: float) -> Reals:
    count = spread(random, fewest, 3000 if light.ndim == 2 else 300)
    means = (light.clip(0) + spread(random, 0.01, 0.5)) * count
    return np.asarray(random.poisson(means), np.float32)


def _plane(random: Random, largest: float) -> Layout:
    diameter = spread(random, 12, largest)
    crowding = random.uniform(0.5, 1) if random.random() < 0.5 else spread(random, 0.02, 0.5)
    return layout(random, (SIDE, SIDE), diameter, crowding)


def fluorescent_plane(random: Random) -> list[Scene]:
    nuclei = _plane(random, 44 if random.random() < 0.85 else 110)
    light = _fluorescence(random, nuclei)
    if random.random() < 0.06:
        light = (nuclei.labels > 0) * ramp(nuclei.next_radius - nuclei.radius, 0.05, 0.2)
    light = blurred(light, nuclei.diameter * spread(random, 0.015, 0.08))
    image = _photons(random, light, 8) if random.random() < 0.85 else light
    return scenes_of(image[None], nuclei.labels, random)


def merged_channels(random: Random) -> list[Scene]:
    """Nuclei in blue, beside other stains in red and green."""
    nuclei = _plane(random, 44)
    shape, size = nuclei.labels.shape, nuclei.diameter
    sheet = ramp(texture(random, shape, size * spread(random, 0.3, 1.5)), -0.9, -0.6)
    others = []
    for _ in range(2):
        fibres = texture(random, shape, size * spread(random, 0.02, 0.1), spread(random, 1, 10))
        spread_out = sheet * np.exp(0.5 * fibres) * random.uniform(-1, 1.5)
        others.append((_cytoplasm(random, nuclei) + spread_out.clip(0)) * spread(random, 0.1, 2))
    hole = 1 - random.random() * nuclei.covered(nuclei.radius)
    channels = [others[0] * hole, others[1] * hole, _nuclear_stain(random, nuclei)[0]]
    image = np.stack([_photons(random, blurred(it, 0.7), 2000) for it in channels])
    return scenes_of(image, nuclei.labels, random)


def fluorescent_stack(random: Random) -> list[Scene]:
    diameter, crowding = spread(random, 12, 26), random.choice([spread(random, 0.02, 0.6), 1])
    nuclei = layout(random, STACK, diameter, crowding)
    sigma = diameter * spread(random, 0.02, 0.07)
    light = blurred(_fluorescence(random, nuclei), [sigma * random.uniform(1, 3), sigma, sigma])
    if random.random() < 0.3:
        # Without a pinhole, each nucleus glows far above and below itself.
        light += random.uniform(0.3, 1.5) * blurred(light, np.array([0.7, 0.2, 0.2]) * diameter)
    light *= np.exp(-random.uniform(0, 1.2) * np.linspace(0, 1, STACK[0]))[:, None, None]
    step = int(random.integers(1, 1 + int(diameter / 3.5)))
    planes = _photons(random, light[step // 2 :: step], 1.5)
    # A stack's voxel size may be wrong or unknown.
    factor = step * (1 if random.random() < 0.7 else spread(random, 0.35, 1.7))
    # People draw outlines in stacks generously.
    labels = nuclei.nearest * (nuclei.radius < random.uniform(1, 1.12))
    return scenes_of(planes[None], labels[step // 2 :: step], random, (factor, 1, 1), 14)


def stained_section(random: Random) -> list[Scene]:
    """Haematoxylin with eosin or DAB."""
    nuclei = _plane(random, 40)
    shape, size = nuclei.labels.shape, nuclei.diameter
    within, stain = nuclei.covered(nuclei.radius), _nuclear_stain(random, nuclei)
    dense = stain[0] / stain[1] ** 0.6 * spread(random, 0.35, 1.3)
    tissue = ramp(texture(random, shape, size * spread(random, 0.2, 1.5)), -1.1, -0.8)
    fibres = texture(random, shape, size * spread(random, 0.03, 0.12), spread(random, 1, 8))
    stroma = tissue * np.exp(random.uniform(0.1, 0.5) * fibres) * ramp(fibres, -2.2, -1)
    around = (stroma * random.random() + _cytoplasm(random, nuclei)) * (1 - 0.7 * within)
    blue = dense + around * float(np.mean(dense[within > 0.5])) * random.uniform(0.05, 0.4)
    red, brown = around * spread(random, 0.1, 0.6), np.zeros(shape, np.float32)
    if random.random() < 0.5:
        is_positive = random.random(nuclei.count + 1) < random.random()
        share = nuclei.each(is_positive * random.uniform(0.4, 1, nuclei.count + 1)) * within
        brown = dense * share * random.uniform(1, 2.5) + red * random.choice([0, 0.3, 1.2])
        blue, red = blue * (1 - share), red * 0
    elif random.random() < 0.4:
        cells = layout(random, shape, size * 0.6, spread(random, 0.01, 0.15))
        red += random.uniform(0.5, 1.4) * cells.covered(cells.radius) * ramp(nuclei.radius, 1, 1.2)
    colours = np.array([HAEMATOXYLIN, EOSIN, DAB]) + random.normal(0, 0.06, (3, 3))
    light = np.exp(-np.tensordot(colours.clip(0.02).T, np.stack([blue, red, brown]), 1))
    sigma = size * spread(random, 0.02, 0.06)
    image = blurred(light, [0, sigma, sigma]) + random.normal(0, spread(random, 0.002, 0.02), shape)
    return scenes_of(image, nuclei.labels, random)


def phantom(random: Random) -> list[Scene]:
    """Flat, exact shapes, as beads, saturated nuclei and simulations are."""
    is_stack = random.random() < 0.04
    shape, size = (
        (STACK, spread(random, 10, 40)) if is_stack else ((SIDE, SIDE), spread(random, 4, 70))
    )
    labels = regular_layout(random, shape, size)
    gains = np.exp(random.normal(0, 0.3, labels.max() + 1) * (random.random() < 0.5))
    sigma = random.choice([0, min(size / 8, 1), size * spread(random, 0.02, 0.1)])
    light = blurred(gains[labels] * (labels > 0), sigma)
    noisy = light + random.normal(0, spread(random, 0.001, 0.3), shape)
    image = [light, noisy, noisy, _photons(random, light, 10)][random.integers(4)]
    step = int(random.integers(1, 1 + int(size / 4))) if is_stack else 1
    return scenes_of(image[None, ::step], labels[::step], random, (step, 1, 1), 3)


def empty_field(random: Random) -> list[Scene]:
    shape = (SIDE, SIDE)
    image = texture(random, shape, random.choice([0, 0, spread(random, 0.5, 8)]))
    if random.random() < 0.3:
        image = random.poisson(spread(random, 0.02, 3), shape).astype(np.float32)
    elif random.random() < 0.4:
        image = (image * spread(random, 0.3, 3) + random.random()).round().clip(random.normal(-1))
    if random.random() < 0.3:
        # As JPEG leaves it: in blocks of 8x8 that have lost their weaker cosines.
        steps = spread(random, 0.5, 6) * (1 + np.add.outer(range(8), range(8)) / 3)[:, None]
        cosines = fft.dctn(image.reshape(SIDE // 8, 8, -1, 8), axes=(1, 3), norm="ortho")
        image = fft.idctn((cosines / steps).round() * steps, axes=(1, 3), norm="ortho")
        image = (image.reshape(shape) * 2).round()
    return scenes_of(image[None], np.zeros(shape, np.int32), random)


# Each kind's share of the synthetic crops, and of the synthetic images.
SHARES: dict[Kind, tuple[float, float]] = {
    fluorescent_plane: (0.38, 0.48),
    merged_channels: (0.04, 0.06),
    fluorescent_stack: (0.25, 0.04),
    stained_section: (0.12, 0.18),
    phantom: (0.13, 0.16),
    empty_field: (0.08, 0.08),
}
