"""Linking, on generated films with known truth and on small cases that each show one rule."""

import numpy as np
import pytest

import voxmill as vm
from command_support import command, rows_of, succeed
from generated_films import film, scores


@pytest.fixture(autouse=True)
def native():
    with vm.use("cpu"):
        yield


def assert_meets_targets(found):
    assert min(found[:2]) >= 0.98, found
    assert min(found[2:]) >= 0.9, found


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cover": 0.3, "dividing": 0.01, "missed": 0.02, "drift": 8},
        {"step": 5, "persistence": 0.9},
        {"ndim": 3, "cover": 0.1, "frames": 12, "dividing": 0.04},
    ],
    ids=str,
)
def test_links_and_divisions_of_labels(options):
    truth = film(**{"count": 150, "frames": 20, "seed": 7} | options)
    spacing = [2, 1, 1][-len(truth.shape) :]
    labels = truth.labels(spacing)
    table = vm.track_objects(labels, truth.image(labels), spacing=spacing)
    assert_meets_targets(scores(truth, table, table["label"] - 1))


def test_points_in_any_order_and_unit():
    truth = film(missed=0.01, drift=3, seed=8)
    table = vm.track_points(truth.position, truth.frame, truth.size)
    assert_meets_targets(scores(truth, table))
    rows = np.argsort(-truth.frame, kind="stable")
    other = vm.track_points(
        truth.position[rows] / 1024 + 50, truth.frame[rows] - 7, truth.size[rows] / 1024**2
    )
    assert scores(truth, other, rows) == scores(truth, table)


def walk(frames, missing=()):
    """Two points that move right, of which the second is missing from some frames."""
    rows = [(t, y, t) for t in range(frames) for y in (0, 40) if y == 0 or t not in missing]
    return np.array(rows)[:, 1:], np.array(rows)[:, 0]


def test_gaps_and_distances_have_their_limits():
    assert vm.track_points(*walk(9, [3, 4]))["track"].max() == 2
    assert vm.track_points(*walk(9, [3, 4]), max_gap=1)["track"].max() == 3
    assert vm.track_points(*walk(9, [3, 4, 5]))["track"].max() == 3
    assert vm.track_points(*walk(9), max_distance=0.5)["track"].max() == 18
    leap = [[0, 0], [0, 1], [0, 2], [0, 3], [0, 500]]
    assert vm.track_points(leap, range(5))["track"].max() == 2
    assert vm.track_points(leap, range(5), max_distance=600)["track"].max() == 1


def discs(*frames):
    """Labels from each frame's (x, radius) pairs. Discs that overlap are one object."""
    y, x = np.ogrid[-40:40, :160]
    masks = [np.any([np.hypot(y, x - at) < radius for at, radius in it], axis=0) for it in frames]
    return np.stack([vm.label(it).numpy() for it in masks])


MOTHER, SISTERS = [(80, 10)], [(69, 7), (91, 7)]


def test_a_division_ends_one_track_and_starts_two():
    labels = discs(*[MOTHER] * 3, *[SISTERS] * 3)
    table = vm.measure_tracks(labels)
    assert table["parent_track"].tolist() == [0, 1, 1]
    assert table["divides"].tolist() == [1, 0, 0]
    assert (table["first_frame"].tolist(), table["last_frame"].tolist()) == ([0, 3, 3], [2, 5, 5])
    assert not vm.measure_tracks(labels, divisions=False)["parent_track"].any()


def test_a_daughter_that_is_found_late_has_her_mother():
    labels = discs(*[MOTHER] * 6, SISTERS[:1], *[SISTERS] * 6)
    assert vm.measure_tracks(labels)["parent_track"].tolist() == [0, 1, 1]


def test_faults_of_segmentation_are_no_divisions():
    split = discs(*[MOTHER] * 4, [(72, 7), (88, 7)], *[MOTHER] * 4)
    apart, touching = [(69, 9), (91, 9)], [(72, 9), (88, 9)]
    clumped = discs(*[apart] * 4, *[touching] * 6, *[apart] * 4)
    for labels in (split, clumped):
        assert not vm.measure_tracks(labels)["parent_track"].any()


def test_a_clump_that_parts_among_condensing_nuclei_is_no_division():
    truth = film(count=40, frames=12, dividing=0.04, cover=0.08)
    labels = truth.labels()
    pair = discs(*[[(72, 9), (88, 9)]] * 6, *[[(70, 9), (90, 9)]] * 6)
    pair = np.pad(pair, [(0, 0), (0, labels.shape[1] - 80), (0, 0)])
    both = np.concatenate([labels, np.where(pair, pair + 10_000, 0)], axis=2)
    image = np.concatenate([truth.image(labels), 1020 + 300 * (pair > 0)], axis=2)
    table = vm.track_objects(both, image)
    assert table["parent_track"].any()
    assert not table["parent_track"][table["label"] > 10_000].any()


def test_buds_are_told_from_newcomers():
    random = np.random.default_rng(0)
    old = 100.0 * np.indices((6, 6)).reshape(2, -1).T
    angles, since = random.uniform(0, 7, 16), np.append(np.zeros(36), 1 + np.arange(16) // 2)
    inner = old[((old > 0) & (old < 500)).all(axis=1)]
    for reach, expected in [(18, 16), (random.uniform(15, 50, 16), 0)]:
        homes = np.concatenate(
            [old, inner + (reach * np.array([np.cos(angles), np.sin(angles)])).T]
        )
        frames, cells = np.nonzero(np.arange(12)[:, None] >= since)
        positions = homes[cells] + random.normal(0, 1, (len(cells), 2))
        table = vm.track_points(positions, frames, np.full(len(cells), 200))
        assert len(set(table["parent_track"]) - {0}) == expected


def test_empty_frames_and_points_that_coincide():
    labels = discs(*[SISTERS] * 5)
    labels[[0, 2]] = 0
    assert vm.track_objects(labels)["track"].tolist() == [1, 2] * 3
    assert len(vm.measure_tracks(labels * 0)["speed"]) == 0
    assert len(vm.track_points(np.zeros((0, 2)), [])["track"]) == 0
    assert len(vm.track_points(np.ones((300, 2)), np.arange(300) % 3)["track"]) == 300


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [0, 1]), "positions has shape"),
        (([[1], [2]], [0]), "frames has shape"),
        (([[1], [2]], [0, 0.5]), "frames holds 0.5"),
        (([[1], [np.nan]], [0, 1]), "a position is NaN"),
        (([[1], [2]], [0, 1], [3, 0]), "sizes holds 0"),
    ],
)
def test_wrong_points_are_refused(arguments, message):
    with pytest.raises(ValueError, match=f"^track_points: {message}"):
        vm.track_points(*arguments)


@pytest.mark.parametrize("limits", [{}, {"tile": 70}], ids=str)
def test_pipelines_give_what_the_functions_do(limits):
    truth = film(count=20, frames=8, dividing=0.1)
    labels = truth.labels()
    steps = vm.Pipeline("""
        track_labels save tracked
        input | measure_tracks max_distance=15um save tracks
        input | track_objects
    """)
    about = {"axes": "TYX", "spacing": (0.5, 0.5), "unit": "um", "interval": 60}
    objects, saved = steps(labels, **about, **limits, return_saved=True)
    np.testing.assert_array_equal(saved["tracked"], vm.track_labels(labels))
    tracks = vm.measure_tracks(labels, spacing=0.5, interval=60, max_distance=15)
    for found, expected in [
        (objects, vm.track_objects(labels, spacing=0.5)),
        (saved["tracks"], tracks),
    ]:
        for name, column in expected.items():
            np.testing.assert_allclose(found[name], column, err_msg=name)


def test_segment_follows_nuclei(tmp_path):
    truth = film(count=40, frames=16, dividing=0.04, missed=0.01, drift=4, seed=3)
    labels, path = truth.labels(), tmp_path / "film.tif"
    vm.io.write(path, truth.image(labels), axes="TYX", spacing=(0.5, 0.5), unit="um", interval=1800)
    said = succeed("segment", path, "--track", "--out", tmp_path, "--device", "cpu")
    rows, tracks = rows_of(tmp_path / "film.csv"), rows_of(tmp_path / "film.tracks.csv")
    table = {name: np.array([float(it[name]) for it in rows]) for name in rows[0] if name != "unit"}
    at = (table["frame"], table["centroid_y"] * 2, table["centroid_x"] * 2)
    true_rows = labels[*np.round(at).astype(int)].astype(int) - 1
    assert true_rows.min() >= 0
    assert len(set(true_rows)) >= 0.98 * len(truth.frame)
    assert_meets_targets(scores(truth, table, true_rows))
    assert f"{len(tracks)} tracks with {sum(it['divides'] == '1' for it in tracks)} div" in said
    for track in tracks:
        own = table["track"] == int(track["track"])
        length = np.hypot(*(np.diff(table[f"centroid_{it}"][own]) for it in "yx")).sum()
        seconds = np.ptp(table["time"][own])
        found = [float(track[it]) for it in ("length", "duration", "speed")]
        np.testing.assert_allclose(
            found, [length, seconds, length / seconds if seconds else np.nan]
        )
        assert (track["unit"], track["time_unit"]) == ("um", "s")


def test_batches_take_the_options_and_refuse_a_stack(tmp_path):
    image = (discs(*[MOTHER] * 2, *[SISTERS] * 2) > 0).astype("uint8") * 200
    path = tmp_path / "film.tif"
    vm.io.write(path, image, axes="ZYX")
    done = command("segment", path, "--track", "--out", tmp_path / "refused")
    assert done.returncode == 1
    assert "if Z is time, give --axes TYX" in done.stderr
    common = {
        "axes": "TYX",
        "track": True,
        "skip_existing": True,
        "progress": False,
        "devices": "cpu",
    }
    for options, parents in [
        ({}, "011"),
        ({"no_divisions": True, "max_distance": 3, "max_gap": 0}, "000"),
    ]:
        vm.batch(path, tmp_path / "out", **common, **options)
        tracks = rows_of(tmp_path / "out" / "film.tracks.csv")
        assert "".join(it["parent_track"] for it in tracks) == parents
        assert tracks[0]["time_unit"] == "frame"
