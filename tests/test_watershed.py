"""The watershed on real masks, on long and winding plateaus, and on bad input."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import feature, measure, morphology, segmentation

import voxmill as vm
from comparisons.watershed import by_peer, scattered, without_ties
from flooding import flooded
from support import assert_same, blobs


def marked(shape, positions):
    markers = np.zeros(shape, np.uint32)
    markers[tuple(np.transpose(positions))] = 1 + np.arange(len(positions))
    return markers


@pytest.mark.parametrize("shape", [(150, 333), (21, 40, 70)])
@pytest.mark.parametrize("seed", [0, 1], ids=["smooth", "noise"])
def test_without_ties_every_pixel_is_as_in_scikit_image(device, shape, seed):
    image = without_ties(shape, "float32", seed)
    for connectivity in range(1, image.ndim + 1):
        for markers in (None, scattered(shape, 1e-4), scattered(shape, 0.02)):
            expected = by_peer(image, markers, connectivity)
            assert_same(vm.watershed(image, markers, connectivity), expected)


def deepest_points(depths, truth):
    ids = np.unique(truth)[1:]
    boxes = ndimage.find_objects(truth)
    within = [
        ndimage.maximum_position(depths[boxes[it - 1]] * (truth[boxes[it - 1]] == it)) for it in ids
    ]
    corners = [[side.start for side in boxes[it - 1]] for it in ids]
    return marked(truth.shape, np.add(within, corners))


MARKERS = {
    "deepest": deepest_points,
    "peak_local_max": lambda depths, truth: marked(
        truth.shape, feature.peak_local_max(depths, 5, exclude_border=False)
    ),
    "h_maxima": lambda depths, truth: measure.label(morphology.h_maxima(depths, 1)),
}


@pytest.mark.parametrize("kind", MARKERS)
def test_nuclei_are_split_as_in_scikit_image(shared_data, kind):
    """Natively, since the other tests show that every device gives the same."""
    matches = {1: [], 2: []}
    for path in sorted((shared_data / "nuclei" / "labels").iterdir()):
        truth = vm.io.read(path).data
        with vm.use("cpu"):
            depths = vm.distance_transform_edt(truth).numpy()
            markers, mask = MARKERS[kind](depths, truth), truth > 0
            for connectivity, found in matches.items():
                ours = vm.watershed(-depths, markers, connectivity, mask=mask).numpy()[mask]
                theirs = segmentation.watershed(-depths, markers, connectivity, mask=mask)[mask]
                shared = np.bincount(ours, ours == theirs)
                union = np.bincount(ours) + np.bincount(theirs) - shared
                found.extend(shared[1:] >= 0.9 * union[1:])
    print(kind, {key: (len(it), np.mean(it)) for key, it in matches.items()})
    assert min(map(np.mean, matches.values())) >= 0.98


@pytest.mark.parametrize("shape", [(130, 170), (24, 40, 50)])
def test_ties_in_a_distance_map_follow_the_rules(device, shape):
    mask = blobs(shape, 5) > 150
    image, markers = (
        -ndimage.distance_transform_edt(mask).astype(np.float32),
        scattered(shape, 0.004),
    )
    for connectivity in (1, len(shape)):
        expected = flooded(image, markers, connectivity, mask)
        assert_same(vm.watershed(image, markers, connectivity, mask=mask), expected)


def test_a_plateau_is_split_by_distance_and_a_tie_goes_to_the_first(device):
    assert (
        vm.watershed(np.zeros(7, bool), np.uint8([9, 0, 0, 0, 0, 0, 4])).tolist()
        == [9] * 4 + [4] * 3
    )
    flat, markers = np.zeros((5, 5), np.uint8), marked((5, 5), [(0, 4), (4, 0)])
    assert vm.watershed(flat, markers, spacing=(3, 1))[:, 0].tolist() == [1, 1, 2, 2, 2]
    assert vm.watershed(flat, markers, spacing=(1, 3))[:, 0].tolist() == [2] * 5


def test_a_basin_without_a_marker_fills_over_its_lowest_pass(device):
    image, markers = np.int16([0, 5, 1, 1, 1, 1, -9, 6, 0]), np.uint8([1, 0, 0, 0, 0, 0, 0, 0, 2])
    assert vm.watershed(image, markers).tolist() == [1] * 7 + [2] * 2


def serpentine(shape, width):
    mask = np.zeros(shape, bool)
    for count, start in enumerate(range(0, shape[-2], width + 1)):
        mask[..., start : start + width, :] = True
        mask[..., start : start + width + 1, slice(width) if count % 2 else slice(-width, None)] = (
            True
        )
    return mask


@pytest.mark.parametrize(
    ("shape", "width"), [((91, 200), 1), ((120, 200), 3), ((150, 230), 7), ((2, 60, 100), 2)]
)
def test_winding_plateaus_are_split_exactly(device, shape, width):
    """They are long enough for an OpenCL device to contract them."""
    mask, flat = serpentine(shape, width), np.zeros(shape, np.float32)
    mask &= np.random.default_rng(0).random(shape) < (0.98 if width > 3 else 1)
    ends = np.argwhere(mask)[[0, -1]]
    for markers in (marked(shape, ends), marked(shape, ends[:1])):
        for connectivity, spacing in ((1, 1), (len(shape), (3, 1.7, 1)[-len(shape) :])):
            actual = vm.watershed(flat, markers, connectivity, mask=mask, spacing=spacing)
            assert_same(actual, flooded(flat, markers, connectivity, mask, spacing))


def test_a_thick_plateau_at_the_end_of_a_winding_one(device):
    mask = np.zeros((24, 70, 90), bool)
    mask[0], mask[:, :24, :24] = serpentine(mask.shape[1:], 1), True
    flat, markers = np.zeros(mask.shape, np.uint8), marked(mask.shape, [(0, 68, 40), (0, 68, 45)])
    mask[0, 68] = np.isin(np.arange(90), [42, 43], invert=True)
    mask[0, 67, 0] = mask[0, 67, -1] = True
    assert_same(vm.watershed(flat, markers, 3, mask=mask), flooded(flat, markers, 3, mask))


def test_a_long_slope_leads_to_its_marker(device):
    ramp = np.arange(100_000, dtype=np.float32)
    for image in (ramp, ramp[::-1]):
        assert_same(vm.watershed(image), np.ones(ramp.size, np.uint32))


def test_a_plateau_too_long_to_measure_is_an_error(device):
    flat = np.zeros((50_000, 2), np.uint8)
    with pytest.raises(ValueError, match=r"^watershed: .* too long"):
        vm.watershed(flat, marked(flat.shape, [(0, 0), (0, 1)]), spacing=(4000.1, 1))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"markers": np.ones((3, 2), int)}, ValueError, r"markers has shape \(3, 2\)"),
        ({"markers": np.ones((2, 3), np.float32)}, TypeError, "markers is float32"),
        ({"markers": np.full((2, 3), -1)}, ValueError, "markers holds -1"),
        ({"markers": np.full((2, 3), 2**32)}, ValueError, "markers holds 4294967296"),
        ({"mask": np.ones(3, bool)}, ValueError, r"mask has shape \(3,\)"),
        ({"connectivity": 3}, ValueError, "connectivity is 3"),
        ({"connectivity": "shpere"}, TypeError, 'connectivity is "shpere"'),
        ({"spacing": (1, 0)}, ValueError, "spacing is"),
    ],
)
def test_bad_arguments_are_named(device, options, error, message):
    with pytest.raises(error, match=f"^watershed: .*{message}"):
        vm.watershed(np.zeros((2, 3), np.float32), **options)
