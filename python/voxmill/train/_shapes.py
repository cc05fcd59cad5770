"""Synthetic nuclei's shapes and places, and the random textures that they are painted with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft, ndimage, spatial

from ._scenes import Labels, Reals

Random = np.random.Generator


def spread(random: Random, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def blurred(values: Reals, sigma: ArrayLike) -> Reals:
    return np.asarray(ndimage.gaussian_filter(values.astype(np.float32), sigma, truncate=3.0))


def texture(random: Random, shape: Sequence[int], sigma: float, elongation: float = 1) -> Reals:
    """Smooth noise of unit deviation, drawn out along a random direction."""
    axes = [fft.fftfreq(length) for length in shape[:-1]] + [fft.rfftfreq(shape[-1])]
    waves = np.meshgrid(*(it.astype(np.float32) for it in axes), indexing="ij", sparse=True)
    direction = random.normal(size=len(shape)).astype(np.float32)
    direction /= np.linalg.norm(direction)
    along = sum(wave * part for wave, part in zip(waves, direction, strict=True))
    squares = sum(wave * wave for wave in waves) + (elongation**2 - 1) * along * along
    gain = np.exp(np.maximum(-2 * np.pi**2 * sigma**2 * squares, -30))
    gain.flat[0] = 0
    values = fft.irfftn(fft.rfftn(random.standard_normal(shape, np.float32)) * gain, shape)
    return np.asarray(values / (values.std() + 1e-30))


def ramp(values: Reals, low: float, high: float) -> Reals:
    """0 at `low` and 1 at `high`."""
    return np.clip((values - low) / (high - low), 0, 1)


@dataclass
class Layout:
    labels: Labels
    # The label of the nearest nucleus, also around it.
    nearest: Labels
    # The distance from that one's centre, with 1 at its edge, and the same for the next nearest.
    radius: Reals
    next_radius: Reals
    count: int
    diameter: float

    def each(self, values: NDArray[np.generic]) -> Reals:
        """A value for each label, spread over the pixels."""
        return values.astype(np.float32)[self.nearest]

    def covered(self, radius: Reals) -> Reals:
        """1 within an outline and 0 beyond, with a pixel in between."""
        return np.clip((1 - radius) * self.diameter / 2 + 0.5, 0, 1)


def layout(random: Random, shape: Sequence[int], diameter: float, crowding: float) -> Layout:
    """Bent ellipsoids that flatten each other where they meet. `crowding` is from 0 to 1."""
    ndim = len(shape)
    variety, elongation = random.uniform(0.02, 0.3), spread(random, 0.04, 0.5)
    closest, is_ordered = random.uniform(0.72, 1.12), random.random() < 0.3
    wanted = max(int(crowding * 1.5 * np.prod(np.divide(shape, diameter))), 1)
    # Nuclei gather in colonies or tissues.
    odds = texture(random, shape, diameter * random.uniform(1, 3))
    lowest = random.uniform(-1, 1) if random.random() < 0.5 else -9

    bend = random.uniform(0, 0.07) * diameter
    positions = np.indices(shape, np.float32)
    for axis in positions:
        axis += bend * texture(random, shape, diameter * random.uniform(0.2, 0.45))
    radius, next_radius = np.full((2, *shape), 9, np.float32)
    nearest = np.zeros(shape, np.int32)
    centres, forms = np.zeros((wanted, ndim)), np.zeros((wanted, ndim, ndim))
    count, common = 0, random.normal(size=(ndim, ndim))
    for centre in random.uniform(0, shape, (wanted * 8, ndim)):
        if count == wanted or (count and odds[tuple(centre.astype(int))] < lowest):
            continue
        gaps = centres[:count] - centre
        theirs = np.linalg.norm(np.einsum("nij,nj->ni", forms[:count], gaps), axis=1)
        if (theirs < 1.3).any():
            continue
        stretches = random.normal(0, elongation, ndim)
        size = (
            diameter / 2 * np.exp(random.normal(0, variety)) * (1 + 0.6 * (random.random() < 0.03))
        )
        sides = size * np.exp(np.sort(stretches - stretches.mean()))
        turn = np.linalg.qr(4 * is_ordered * common + random.normal(size=(ndim, ndim)))[0]
        form = turn.T / sides[:, None]
        if (1 / theirs + 1 / np.linalg.norm(gaps @ form.T, axis=1) > 1 / closest).any():
            continue
        centres[count], forms[count], count = centre, form, count + 1
        reach = 1.9 * np.linalg.norm(turn * sides, axis=1) + 2
        ends = zip(centre - reach, centre + reach, strict=True)
        box = tuple(slice(max(int(low), 0), int(high) + 1) for low, high in ends)
        offsets = np.moveaxis(positions[(slice(None), *box)], 0, -1) - centre
        own = np.sqrt(((offsets @ form.T) ** 2).sum(-1))
        next_radius[box] = np.minimum(next_radius[box], np.maximum(radius[box], own))
        nearest[box][own < radius[box]] = count
        radius[box] = np.minimum(radius[box], own)
    return Layout(nearest * (radius < 1), nearest, radius, next_radius, count, diameter)


def regular_layout(random: Random, shape: Sequence[int], diameter: float) -> Labels:
    """Exact discs, ellipses or rounded squares: one, a few or a lattice, perhaps in pairs."""
    ndim, pitch = (
        len(shape),
        diameter * random.choice([spread(random, 1, 1.5), spread(random, 1.2, 4)]),
    )
    pitch = np.ceil(pitch) if random.random() < 0.5 else pitch
    is_hexagonal, counts = random.random() < 0.5, [int(it / pitch * 1.2) + 2 for it in shape]
    centres = np.indices(counts).reshape(ndim, -1).T.astype(float)
    if is_hexagonal:
        centres[:, -1] += centres[:, -2] % 2 / 2
        centres[:, -2] *= 0.866
    centres = (centres - random.random(ndim)) * pitch
    centres = centres.round() if random.random() < 0.5 else centres
    if random.random() < 0.45:
        inside = centres[((centres > 0) & (centres < shape)).all(1)]
        few = random.permutation(inside)[: int(spread(random, 1, 12))]
        centres = np.vstack([few[1:], few[:1] if len(few) else np.divide(shape, 2)])
    elif pitch > 1.3 * diameter and random.random() < 0.5:
        centres += random.uniform(-0.5, 0.5, centres.shape) * (pitch - 0.85 * diameter)
    if pitch > 2 * diameter and random.random() < 0.4:
        aside = np.eye(ndim)[-1] if random.random() < 0.5 else random.normal(size=ndim)
        aside *= diameter * random.uniform(0.78, 1.1) / np.linalg.norm(aside)
        centres = np.vstack([centres, centres + aside])
    sides = diameter / 2 * np.exp(random.normal(0, 0.15, ndim) * (random.random() < 0.25))
    power = 2 if random.random() < 0.85 or pitch < diameter + 1.5 else spread(random, 2, 12)
    pixels = np.indices(shape).reshape(ndim, -1).T / sides
    radius, nearest = spatial.KDTree(centres / sides).query(pixels, p=power, distance_upper_bound=1)
    return np.asarray((nearest + 1) * (radius < 1)).reshape(shape)
