"""Pipelines from Python, against the same operations called one by one."""

import pickle
import re

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from support import assert_same, noise
from voxmill._native import operations

STEPS = "gaussian_filter sigma=1.5 | threshold method=otsu | label"
SPACING = (2.0, 0.25, 0.5)
VOLUME = ndimage.gaussian_filter(noise((6, 20, 24)), 1)


def run(text, image=VOLUME, **options):
    return vm.Pipeline(text)(image, **options)


def segmented(image):
    return vm.label(vm.threshold(vm.gaussian_filter(image, 1.5)))


def assert_equal(actual, expected):
    assert_same(actual, np.asarray(expected))


def test_steps_run_in_order_and_pixels_stay_on_the_device(device):
    image = vm.asarray(VOLUME)
    before = device.stats()["bytes_downloaded"]
    labels = run(STEPS, image)
    assert device.stats()["bytes_downloaded"] - before < VOLUME.size
    assert labels.device == device
    assert_equal(labels, segmented(image))
    assert_equal(pickle.loads(pickle.dumps(vm.Pipeline(STEPS)))(image), labels)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("gaussian_filter sigma=1.5\r\nthreshold method=otsu\r\nlabel\r\n", "utf-8-sig"),
        ("# Zellkerne, 2 µm\n\ngaussian_filter 1.5 # glätten\n\n\nthreshold\nlabel", "cp1252"),
        ("gaussian_filter sigma=15e-1\rthreshold 'otsu'\rlabel", "utf-16"),
        ("  Gaussian_Filter\tSIGMA = 1.5 |\n| THRESHOLD\u00a0Method=Otsu|label|", "utf-8"),
        ("gaussian_filter(sigma=1.5, mode=reflect) | threshold() | label", "utf-8"),
        (
            "input | gaussian_filter sigma=[1.5,\n 1.5, 1.5], order=0,0,0 | threshold | label",
            "utf-8",
        ),
    ],
)
def test_files_as_people_save_them(tmp_path, text, encoding):
    path = tmp_path / "mes étapes.txt"
    path.write_bytes(text.encode(encoding))
    assert_equal(vm.Pipeline.from_file(path)(VOLUME), segmented(VOLUME))


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("label | gausian_filter 2", (1, 9), "did you mean gaussian_filter?"),
        ("label\n  gaussian_filter sigam=2", (2, 19), "did you mean sigma?"),
        ("threshold method=otso", (1, 18), "did you mean otsu?"),
        ("label as nuclei | add x2=nucleii", (1, 26), "did you mean nuclei?"),
        ("gaussian_filter sigma=1,5", (1, 23), "1,5 has a decimal comma: write 1.5"),
        ("gaussian_filter(0,5um)", (1, 17), "decimal comma: write 0.5um"),
        ("gaussian_filter sigma=-2um", (1, 23), "at least 0"),
        ("gaussian_filter sigma=2 sigma=3", (1, 25), "sigma twice"),
        ("gaussian_filter", (1, 1), "needs sigma"),
        ("label | median_filter", (1, 9), "needs size"),
        ("gaussian_filter sigma=", (1, 23), "expected a value"),
        ("gaussian_filter sigma=[1, 2", (1, 28), 'expected "," or "]"'),
        ("gaussian_filter sigma=input", (1, 23), "sigma is an image"),
        ("gaussian_filter 2 out=input", (1, 19), "no parameter"),
        ("median_filter size=2um", (1, 20), "takes no unit"),
        ("median_filter size=2.5", (1, 20), "whole number"),
        ("threshold_otsu | label", (1, 18), "label_image is a number"),
        ("label | regionprops_table | label", (1, 29), "is a table"),
        ("threshold as label", (1, 14), "is taken"),
        ("label as a, b", (1, 13), "only one result"),
        ("mask = threshold", (1, 1), "as mask"),
        ("correlate weights=[[1], [2, 3]]", (1, 19), "equal length"),
        ("label; label", (1, 6), "no meaning"),
        ("add x2=" + "[" * 50, (1, 24), "too deeply"),
    ],
)
def test_mistakes_are_found_before_any_image(text, place, words):
    with pytest.raises(vm.Error, match="^line {}, column {}: .*".format(*place) + re.escape(words)):
        vm.Pipeline(text)


def test_shuffled_text_never_panics():
    pieces = [*"|=,()[]#\n'µ", "label", "add", "disk", "as", "save", "a", "x2", "1", "2um", "input"]
    rng, accepted = np.random.default_rng(0), 0
    for _ in range(5000):
        try:
            run(
                " ".join(rng.choice(pieces, rng.integers(8))),
                vm.ones((3, 3), "uint8", device="cpu"),
            )
            accepted += 1
        except vm.Error:
            pass
    assert accepted > 20


def test_every_operation_is_a_step():
    for operation in operations():
        takes_table = "a table" in operation.parameters[0][4]
        try:
            vm.Pipeline("regionprops_table | " * takes_table + operation.name)
        except vm.Error as error:
            needed = re.search(f"{operation.name} needs (\\w+):", str(error))[1]
            defaults = {it[0]: it[2] for it in operation.parameters}
            assert defaults[needed] is None or needed == "size"


def test_results_are_second_inputs(device, tmp_path):
    smooth = vm.gaussian_filter(VOLUME, 3)
    assert_equal(run("gaussian_filter 3 as ground | input | subtract ground"), VOLUME - smooth)
    assert_equal(run("subtract x2=gaussian_filter(3)"), VOLUME - smooth)
    level = vm.threshold_otsu(VOLUME)
    assert_equal(
        run("threshold_otsu | multiply 0.5 as level | input | greater level"), level / 2 < VOLUME
    )
    assert_equal(
        run("maximum_filter footprint=ball(1)"), vm.maximum_filter(VOLUME, None, vm.ball(1))
    )
    np.save(tmp_path / "flat field.npy", VOLUME + 1)
    assert_equal(run(f"divide '{tmp_path}/flat field.npy'"), vm.divide(VOLUME, VOLUME + 1))
    assert_equal(run("correlate1d weights=[1, 0.5, 2]"), vm.correlate1d(VOLUME, [1, 0.5, 2]))
    last, saved = run("histogram bins=4 save counts, edges | input | max", return_saved=True)
    assert last["value"].tolist() == [VOLUME.max()]
    assert saved["counts"]["value"].tolist() == np.histogram(VOLUME, 4)[0].tolist()
    assert len(saved["edges"]["value"]) == 5


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("gaussian_filter 2", lambda: vm.gaussian_filter(VOLUME, (0.5, 4, 2))),
        ("gaussian_filter 1 µm", lambda: vm.gaussian_filter(VOLUME, (0.5, 4, 2))),
        ("gaussian_filter [1, 2, 3]", lambda: vm.gaussian_filter(VOLUME, (1, 2, 3))),
        ("gaussian_filter [2um, 500nm, 3]", lambda: vm.gaussian_filter(VOLUME, (1, 2, 3))),
        ("gaussian_filter 2 axes=[1]", lambda: vm.gaussian_filter(VOLUME, (0, 4, 0))),
        ("gaussian_filter1d 1um axis=1", lambda: vm.gaussian_filter1d(VOLUME, 4, 1)),
        ("uniform_filter size=3", lambda: vm.uniform_filter(VOLUME, 3)),
        ("voronoi_otsu spot_sigma=2um", lambda: vm.voronoi_otsu(VOLUME, 2, 1, spacing=SPACING)),
        (
            "greater 0 | distance_transform_edt",
            lambda: vm.distance_transform_edt(VOLUME > 0, SPACING),
        ),
        ("max axis=0 | gaussian_filter 1um", lambda: vm.gaussian_filter(VOLUME.max(0), (4, 2))),
    ],
)
def test_lengths_follow_the_voxel_size(device, text, call):
    assert_equal(run(text, spacing=SPACING, unit="um"), call())


def test_a_derivative_is_never_too_narrow_for_coarse_planes():
    about = {"spacing": SPACING, "unit": "um"}
    for text, expected in [
        ("gaussian_laplace 1", vm.gaussian_laplace(VOLUME, (0.7, 2, 1))),
        ("gaussian_gradient_magnitude 0.5um", vm.gaussian_gradient_magnitude(VOLUME, (0.7, 2, 1))),
        ("gaussian_filter 1 order=[2, 0, 0]", vm.gaussian_filter(VOLUME, (0.7, 2, 1), (2, 0, 0))),
        ("gaussian_filter 1 order=[0, 0, 2]", vm.gaussian_filter(VOLUME, (0.25, 2, 1), (0, 0, 2))),
    ]:
        assert_equal(run(text, **about), expected)
    with pytest.raises(ValueError, match="name the others with axes"):
        run("gaussian_laplace [0, 2, 2]")


def test_points_and_overlaps_are_in_the_unit_of_the_voxel_size():
    image = np.zeros((6, 20, 24), "float32")
    image[3, 8, 12] = 1
    place = {"position-0": [6], "position-1": [2], "position-2": [6]}
    for text, expected in [
        ("peak_local_max", place),
        ("nonzero", place),
        ("local_maxima indices=true", place),
        ("nonzero as z, y | y", {"position-1": [2]}),
        ("max axis=1 | peak_local_max", {"position-0": [6], "position-1": [6]}),
        (
            "max axis=0 keepdims=true | label as spots | overlap_table spots",
            {"label": [1], "other": [1], "intersection": [0.125], "iou": [1]},
        ),
        ("peak_local_max | add 0", {"value-0": [3], "value-1": [8], "value-2": [12]}),
        (
            "phase_cross_correlation roll([1, 2, -3], [0, 1, 2])",
            {"shift-0": [-2], "shift-1": [-0.5], "shift-2": [1.5]},
        ),
        (
            "label as spots | match_table spots",
            {"label": [1], "other": [1], "intersection": [0.25], "iou": [1]},
        ),
    ]:
        table = run(text, image, spacing=SPACING, devices="cpu")
        assert {name: it.tolist() for name, it in table.items()} == expected, text


def test_lengths_that_cannot_be_converted():
    with pytest.raises(ValueError, match=r"column 9: .*no physical voxel size"):
        run("label | gaussian_filter 2um", spacing=SPACING)
    with pytest.raises(ValueError, match="not cubes"):
        run("rolling_ball radius=2um", spacing=SPACING, unit="um")


@pytest.mark.parametrize(
    ("text", "voxel"),
    [
        ("pad 1", 0.25),
        ("max axis=1", 1),
        ("transpose | sum axis=2", 0.125),
        ("swapaxes 0 1 | mean axis=0", 1),
        ("moveaxis 0 2 | min axis=0", 1),
        ("downscale_local_mean [1, 2, 4]", 2),
        ("zoom 2 grid_mode=true mode=nearest", 0.25 / 8),
        ("zoom [1, 1, 2]", 0.25 * 23 / 47),
        ("resample_isotropic voxel_size=2", 1),
        ("deskew angle=30", 0.125),
        ("rotate 90 | max axis=0", 1),
        ("hessian_matrix | hessian_matrix_eigvals | max axis=0", 0.25),
    ],
)
def test_the_voxel_size_follows_the_geometry(text, voxel):
    text += " | isfinite | label | regionprops_table properties=area,num_pixels"
    table = run(text, spacing=SPACING)
    assert table["area"] / table["num_pixels"] == pytest.approx([voxel])


@pytest.mark.parametrize("axes", ["TCYX", "CTYX", "TYXS", "XTYC"])
def test_time_points_and_channels_are_looped_over(device, axes):
    movie = noise((2, 3, 20, 24))
    given = np.einsum(f"TCYX->{axes.replace('S', 'C')}", movie)
    expected = np.array([[segmented(it).numpy() for it in frame] for frame in movie])
    assert_equal(
        run(STEPS, given, axes=axes), np.einsum(f"TCYX->{axes.replace('S', 'C')}", expected)
    )

    text = (
        f"channel2 | {STEPS} save nuclei | regionprops_table input properties=label,intensity_max"
    )
    table, saved = run(text, given, axes=axes, return_saved=True)
    assert_equal(saved["nuclei"], np.einsum(f"TYX->{re.sub('[CS]', '', axes)}", expected[:, 2]))
    rows = [
        (label, movie[t, c][expected[t, 2] == label].max(), t, c)
        for t, c in np.ndindex(2, 3)
        for label in range(1, expected[t, 2].max() + 1)
    ]
    assert list(table) == ["label", "intensity_max", "frame", "channel"]
    assert list(zip(*table.values(), strict=True)) == rows
    with pytest.raises(ValueError, match="the channel is 3, and the image's are 0 to 2"):
        run("channel3", given, axes=axes)


def test_components_become_channels():
    expected = np.stack([vm.structure_tensor(it) for it in VOLUME])
    assert_equal(run("structure_tensor", axes="TYX"), expected)
