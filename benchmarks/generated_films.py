"""Films of wandering and dividing nuclei whose true tracks are known, and scores against those."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, spatial

RADIUS = 8.0
# Frames from a nucleus's birth until it may divide, and over which it condenses before it does.
YOUTH, CONDENSING = 8, 2
# A nucleus that is unseen for more frames than this counts as a new one.
LONGEST_GAP = 2


@dataclass
class Film:
    """A row for each nucleus in each frame in which it is seen."""

    shape: NDArray[Any]
    frame: NDArray[Any]
    position: NDArray[Any]
    radius: NDArray[Any]
    brightness: NDArray[Any]
    track: NDArray[Any]
    parent: NDArray[Any]

    @property
    def size(self) -> NDArray[Any]:
        ndim = len(self.shape)
        return np.asarray(np.pi * self.radius**ndim * (1 if ndim == 2 else 4 / 3))

    def labels(self, spacing: Any = 1.0) -> NDArray[np.uint32]:
        """Each nucleus has its row plus 1. A contested pixel goes to the nearer centre."""
        spacing = np.broadcast_to(spacing, self.shape.shape)
        shape = np.ceil(self.shape / spacing).astype(int)
        labels = np.zeros((self.frame.max() + 1, *shape), np.uint32)
        depths = np.ones(labels.shape, np.float32)
        for row, (frame, centre) in enumerate(zip(self.frame, self.position, strict=True)):
            ends = (centre + np.array([[-1], [1]]) * self.radius[row]) / spacing + [[0], [1]]
            box = tuple(map(slice, *ends.astype(int).clip(0, shape)))
            offsets = zip(np.ogrid[box], spacing, centre, strict=True)
            depth = sum((at * size - own) ** 2 for at, size, own in offsets) / self.radius[row] ** 2
            is_own = depth < depths[frame][box]
            labels[frame][box][is_own], depths[frame][box][is_own] = row + 1, depth[is_own]
        return labels

    def image(self, labels: NDArray[np.uint32]) -> NDArray[np.uint16]:
        """Blurred, with photon noise and a camera's offset."""
        light = np.append(0, 300 * self.brightness).astype(np.float32)[labels]
        light = ndimage.gaussian_filter(light, [0] * (labels.ndim - 2) + [1, 1])
        return np.asarray(1000 + np.random.default_rng(0).poisson(light + 20), np.uint16)


def film(
    count: int = 150,
    frames: int = 30,
    ndim: int = 2,
    cover: float = 0.15,
    step: float = 2.0,
    persistence: float = 0.0,
    dividing: float = 0.02,
    missed: float = 0.0,
    drift: float = 0.0,
    jump: float = 1.0,
    seed: int = 0,
) -> Film:
    """About `count` nuclei start in view, and fill the share `cover` of it. Others wander in.

    `step` and `drift` are the deviations of a nucleus's and of the stage's steps along each axis.
    In each frame the share `dividing` start to shrink and brighten. Each daughter then lands about
    `jump` times 1.4 radii from her mother, and grows back. The share `missed` are left out.
    """
    random = np.random.default_rng(seed)
    side = (count * np.pi * RADIUS**ndim * (1 if ndim == 2 else 4 / 3) / cover) ** (1 / ndim)
    margin = 3 * RADIUS + 2 * drift * frames**0.5
    total = int(count * (1 + 2 * margin / side) ** ndim)
    place, velocity = random.uniform(-margin, side + margin, (total, ndim)), np.zeros((total, ndim))
    grown, lit = RADIUS * random.lognormal(0, 0.1, total), random.lognormal(0, 0.25, total)
    track, parent = np.arange(1, total + 1), np.zeros(total, int)
    age, mitosis, stage, rows = np.full(total, YOUTH), np.zeros(total, int), np.zeros(ndim), []
    for frame in range(frames):
        mitosis += (mitosis > 0) | (age >= YOUTH) & (random.random(len(age)) < dividing)
        mothers = np.flatnonzero(mitosis > CONDENSING)
        axis = random.normal(size=(len(mothers), ndim))
        reach = 1.4 * jump * RADIUS * random.lognormal(0, 0.2, (len(mothers), 1))
        axis *= reach / np.linalg.norm(axis, axis=1, keepdims=True)
        source = np.append(np.arange(len(age)), mothers)
        born = np.append(mothers, len(age) + np.arange(len(mothers)))
        state: list[Any] = [place, velocity, grown, lit, track, parent, age, mitosis]
        place, velocity, grown, lit, track, parent, age, mitosis = (it[source] for it in state)
        place[born] += np.concatenate([axis, -axis])
        parent[born], track[born] = track[born], track.max() + 1 + np.arange(len(born))
        age[born], mitosis[born] = 0, 0
        swelling = np.minimum(0.4 + 0.2 * age, 1) * (1 - 0.17 * mitosis)
        radius = grown * (swelling * random.lognormal(0, 0.04, len(age))) ** (1 / ndim)
        brightness = lit * swelling**-0.6 * random.lognormal(0, 0.03, len(age))
        kick = random.normal(0, step, place.shape) * np.where(mitosis > 0, 2, 1)[:, None]
        velocity = persistence * velocity + (1 - persistence**2) ** 0.5 * kick
        place = pushed_apart(place + velocity, radius, 30 if frame == 0 else 3)
        stage = stage + random.normal(0, drift, ndim)
        seen = place + stage
        is_seen = ((seen >= 0) & (seen <= side - 1)).all(axis=1)
        is_seen &= random.random(len(age)) >= missed
        order = random.permutation(np.flatnonzero(is_seen))
        columns = (np.full(len(age), frame), seen, radius, brightness, track, parent)
        rows.append([it[order] for it in columns])
        age += 1
    return Film(np.full(ndim, side), *map(np.concatenate, zip(*rows, strict=True)))


def pushed_apart(place: NDArray[Any], radius: NDArray[Any], rounds: int) -> NDArray[Any]:
    for _ in range(rounds):
        a, b = spatial.KDTree(place).query_pairs(2 * radius.max() + 1, output_type="ndarray").T
        between = place[a] - place[b]
        apart = np.linalg.norm(between, axis=1)
        push = between * (np.maximum(radius[a] + radius[b] + 1 - apart, 0) / apart / 2)[:, None]
        np.add.at(place, a, push)
        np.subtract.at(place, b, push)
    return place


def lineage(frame: Any, track: Any, parent: Any) -> tuple[set[Any], set[Any]]:
    """The links, as pairs of rows, and the divisions, as the mother's row and her daughters'."""
    order = np.lexsort((frame, track))
    is_link = track[order][1:] == track[order][:-1]
    links = set(zip(order[:-1][is_link].tolist(), order[1:][is_link].tolist(), strict=True))
    last = {track[row]: row for row in order[np.append(~is_link, True)]}
    daughters: dict[int, list[int]] = {}
    for row in order[np.append(True, ~is_link)]:
        if parent[row] in last:
            daughters.setdefault(last[parent[row]], []).append(row)
    links |= {(mother, row) for mother, rows in daughters.items() for row in rows}
    links = {(a, b) for a, b in links if frame[b] - frame[a] <= LONGEST_GAP + 1}
    whole = {it: rows for it, rows in daughters.items() if all((it, row) in links for row in rows)}
    return links, {(it, *sorted(rows)) for it, rows in whole.items() if len(rows) == 2}


def scores(truth: Film, table: Any, rows: Any = slice(None)) -> list[float]:
    """The shares of true links that were found and of found ones that are true, then of divisions.

    `rows` has the true row for each of the table's. A division counts if the mother's last frame
    and both daughters' first are right.
    """
    frame = truth.frame[rows]
    true = lineage(frame, truth.track[rows], truth.parent[rows])
    found = lineage(frame, np.asarray(table["track"]), np.asarray(table["parent_track"]))
    pairs = zip(true, found, strict=True)
    return [len(a & b) / len(it) if it else 1.0 for a, b in pairs for it in (a, b)]
