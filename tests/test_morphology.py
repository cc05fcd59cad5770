"""What the table of comparisons cannot say about morphology with a structuring element."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from support import DTYPES, INTEGERS, assert_close, assert_same, noise
from windows import ragged, values_under


def test_one_pixel_grown_by_radius_ten_has_317(put):
    image = np.zeros((31, 31), bool)
    image[15, 15] = True
    assert vm.sum(vm.binary_dilation(put(image), vm.disk(10))) == 317
    assert vm.sum(vm.grey_dilation(put(image), footprint=vm.disk(10))) == 317


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_heights_on_integers_round_down_and_stop_at_the_ends(device, dtype):
    image = noise((7, 40), dtype)
    low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    image[:3, :5], image[4:, 30:] = low, high
    values = values_under(image, (3, 5)).astype(object)
    for level in (0, 40.5, -70, 1e30, -1e30):
        heights = noise((3, 5), "float64") / 5 + level
        whole = np.array(
            [[int(round_(it)) for it in heights.flat] for round_ in (np.floor, np.ceil)], object
        )
        grown, shrunk = (values + whole[0, ::-1]).max(-1), (values - whole[1]).min(-1)
        assert_same(vm.grey_dilation(image, structure=heights), grown.clip(low, high).astype(dtype))
        assert_same(vm.grey_erosion(image, structure=heights), shrunk.clip(low, high).astype(dtype))


def test_whole_heights_on_integers_agree_with_scipy(device):
    image, heights = noise((20, 30), "int16") // 2, noise((3, 4), "int8")
    for name in ("grey_erosion", "grey_dilation", "white_tophat"):
        expected = getattr(ndimage, name)(image, structure=heights)
        assert_same(getattr(vm, name)(image, structure=heights), expected)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "uint32", "uint64"])
def test_two_steps_with_heights_are_as_in_floats_up_to_the_types_ends(dtype):
    low, high = (
        (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**40))
    )
    image = np.array([low, low + 1, high - 1, high], dtype)[noise((12, 15), "uint8") // 7 % 4]
    image[:5], image[-4:] = low, high
    shapes = [np.ones((3, 3), bool), noise((3, 4), "int8") // 9]
    if image.itemsize <= 2:
        shapes.append(np.array([[0.5, 2.625, 0.125]]))
    names = "grey_opening grey_closing white_tophat black_tophat morphological_gradient"
    for name, heights, mode in itertools.product(names.split(), shapes, ["reflect", "constant"]):
        real = getattr(ndimage, name)(image.astype(float), structure=heights * 1.0, mode=mode)
        found = getattr(vm, name)(vm.asarray(image, device="cpu"), structure=heights, mode=mode)
        assert_same(found, np.rint(real).clip(low, high + 99 * (dtype == "uint64")).astype(dtype))


def test_a_top_hat_with_heights_leaves_black_alone(device):
    image = np.zeros((5, 5), np.uint8)
    image[2, 2] = 50
    assert_same(vm.white_tophat(image, structure=np.full((3, 3), 2)), image)
    assert_same(vm.white_tophat(image > 0, structure=np.ones((3, 3), bool)), image > 0)
    assert_same(vm.black_tophat(image + 9, size=3, mode="constant"), image * 0)
    with pytest.raises(ValueError, match="below 2 to the 63"):
        vm.white_tophat(vm.full(3, 2**63, "uint64", device="cpu"), structure=[1, 2, 1])


def test_heights_on_floats_keep_nan_to_its_windows(device):
    image, heights = noise((20, 30)), np.where(ragged(2), noise((3, 5)), -np.inf)
    image[5, 5], image[15, 20] = np.nan, -np.inf
    expected = (values_under(image, footprint=ragged(2)) - heights[ragged(2)]).min(-1)
    assert_close(vm.grey_erosion(image, structure=heights), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_footprint_on_every_type(device, dtype):
    image = noise((9, 35), dtype)
    expected = values_under(image, footprint=ragged(2), mode="constant", cval=1).min(-1)
    assert_same(vm.grey_erosion(image, footprint=ragged(2), mode="constant", cval=1), expected)


def test_a_huge_count_of_iterations_ends_when_nothing_changes(device):
    seed = np.arange(50) == 3
    assert vm.sum(vm.binary_dilation(seed, iterations=10**15)) == 50


def test_steps_that_never_settle_are_counted_or_refused(device):
    seed, neighbours = np.arange(9) == 3, [1, 0, 1]
    for count in (100, 101):
        expected = ndimage.binary_dilation(seed, neighbours, count, brute_force=True)
        assert_same(vm.binary_dilation(seed, neighbours, 10**15 + count), expected)
    with pytest.raises(ValueError, match="never settles"):
        vm.binary_dilation(seed, neighbours, iterations=0)


def test_a_ball_far_larger_than_the_image_is_nearly_flat(device):
    image = noise((20, 30), "uint8")
    assert_same(vm.rolling_ball(image, radius=1e6), np.full_like(image, image.min()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vm.ball(1e9), "^ball: .* limit"),
        (lambda: vm.diamond(2**63 - 1), "^diamond: .* limit"),
        (lambda: vm.disk(-1), "^disk: radius is -1"),
        (lambda: vm.footprint_rectangle((3, 0)), "^footprint_rectangle: shape is"),
        (lambda: vm.generate_binary_structure(6, 1), "rank is 6"),
    ],
)
def test_impossible_footprints_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def lopsided(ndim):
    """It holds its centre, and steps that cannot be taken back."""
    structure = noise((3,) * (ndim - 1) + (5,), "uint8", seed=3) > 170
    structure[tuple(length // 2 for length in structure.shape)] = True
    return structure


@pytest.mark.parametrize("shape", [(70,), (23, 37), (7, 11, 19)])
@pytest.mark.parametrize("name", ["binary_dilation", "binary_erosion", "binary_closing"])
def test_steps_until_nothing_changes_are_scipys(device, shape, name):
    image, mask = noise(shape, "uint8") > 245, noise(shape, "uint8", seed=1) > 90
    image = ~image if name == "binary_erosion" else image
    ndim = len(shape)
    elements = [
        (None, 0),
        (lopsided(ndim), 0),
        (np.ones((2,) * ndim), -1),
        (np.ones([3] * ndim), 1),
    ]
    for (structure, origin), within, border in itertools.product(elements, [None, mask], [0, 1]):
        options = {"iterations": 0, "mask": within, "border_value": border, "origin": origin}
        expected = getattr(ndimage, name)(image, structure, brute_force=True, **options)
        assert_same(getattr(vm, name)(image, structure, **options), expected)


@pytest.mark.parametrize("shape", [(999,), (41, 96), (37, 113), (12, 13, 77)])
def test_counted_steps_on_packed_rows_are_scipys(device, shape):
    """Rows end anywhere in a word, and one element's row is longer than a word."""
    image, mask = noise(shape, "uint8") > 252, noise(shape, "uint8", seed=1) > 40
    ndim = len(shape)
    line = np.ones((1,) * (ndim - 1) + (39,))
    steps = [(None, 70, 0), (lopsided(ndim), 2, 0), (ragged(ndim), 1, 0), (line, 1, 0)]
    steps += [(np.ones((2,) * ndim), 3, -1)]
    for (structure, count, origin), within, border in itertools.product(
        steps, [None, mask], [0, 1]
    ):
        options = {"iterations": count, "mask": within, "border_value": border, "origin": origin}
        for name, start in [("binary_dilation", image), ("binary_erosion", ~image)]:
            expected = getattr(ndimage, name)(start, structure, brute_force=True, **options)
            assert_same(getattr(vm, name)(start, structure, **options), expected)
