"""Cuts and changes files by seeded chance, and reads them: `damaging.py ROUNDS FILE...`."""

import itertools
import resource
import sys
from pathlib import Path

import numpy as np

import voxmill as vm

MOST_BYTES = 1 << 30


def read_all(path):
    """Its first series, and the first two levels of each."""
    scans = []
    for series, level in itertools.product(range(3), range(2)):
        try:
            scans.append(vm.io.read(path, series=series, level=level))
        except IndexError:
            continue
    return [(it.axes, it.data.shape, it.data.tobytes(), it.spacing, it.channels) for it in scans]


def outcome(path):
    try:
        return read_all(path)
    except vm.Error as error:
        refusal = error
    assert isinstance(refusal, ValueError), refusal
    assert "\n" not in str(refusal)
    assert "gave up" not in str(refusal)
    return None


def damage(path, rounds, seed=5):
    """For a process of its own, which this limits."""
    whole, rng = read_all(path), np.random.default_rng(seed)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    files = [path, *sorted(path.parent.glob(f"{path.name}.files/*"))[1:3]]
    for file in files:
        original, refusals = file.read_bytes(), 0
        # Pixels are most of a real file, and its headers lie at the ends and beside runs of zeros.
        content = np.frombuffer(original, "uint8")
        places = np.flatnonzero((content != 0) & (np.roll(content, -1) == 0))
        for number in range(rounds // len(files)):
            changed = content.copy()
            chosen = rng.choice(places, 3) + rng.integers(4, size=3) * (number % 2)
            chosen = np.append(chosen[: rng.integers(3)], rng.integers(len(content))) % len(content)
            changed[chosen] = rng.choice(
                [0, 1, 127, 255, rng.integers(256), *b"0159-"], len(chosen)
            )
            file.write_bytes(changed)
            refusals += outcome(path) is None
        # The settings of an OIF are text, which ends anywhere.
        for length in rng.integers(
            len(original), size=rounds // 10 * (file.suffix not in ".oif.pty")
        ):
            file.write_bytes(original[:length])
            found = outcome(path)
            assert found in (None, whole), length
            refusals += found is None
        file.write_bytes(original)
        assert refusals or file.suffix in ".oif.pty"


if __name__ == "__main__":
    for name in sys.argv[2:]:
        damage(Path(name), int(sys.argv[1]))
