"""What the table of comparisons cannot say about filters."""

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from support import DTYPES, MODES, SHAPES, assert_close, assert_same, noise
from windows import ragged, values_under


def check_gaussian(put, image, *arguments, **options):
    result = vm.gaussian_filter(put(image), *arguments, **options)
    assert result.dtype == (np.float64 if image.dtype == np.float64 else np.float32)
    expected = ndimage.gaussian_filter(image.astype(np.float64), *arguments, **options)
    assert_close(result, expected, image)


def check_maximum(put, image, **options):
    assert_same(vm.maximum_filter(put(image), **options), ndimage.maximum_filter(image, **options))


@pytest.mark.parametrize("mode", MODES)
def test_gaussian_filter_on_every_shape(put, mode):
    for shape in SHAPES:
        for sigma in (0.6, 2, 7.3):
            check_gaussian(put, noise(shape), sigma, mode=mode, cval=30)


@pytest.mark.parametrize("dtype", DTYPES)
def test_gaussian_filter_on_every_type(put, dtype):
    check_gaussian(put, noise((9, 21, 35), dtype), 1.5)


@pytest.mark.parametrize(
    "options",
    [
        {"sigma": 0},
        {"sigma": (0, 2, 0)},
        {"sigma": (3, 0, 1)},
        {"sigma": (0, 0, 25)},
        {"sigma": 300},
        {"sigma": 2, "order": 1},
        {"sigma": (1, 2, 3), "order": (0, 2, 3), "mode": "nearest"},
        {"sigma": 2, "truncate": 1.2},
        {"sigma": 2, "radius": (0, 3, 70)},
        {"sigma": (1, 4), "axes": (-1, 0)},
        {"sigma": 2, "axes": 1},
        {"sigma": 2, "mode": ("wrap", "constant", "mirror"), "cval": -50},
        {"sigma": 2, "order": (0, 1, 0), "mode": "constant", "cval": 80},
    ],
    ids=str,
)
def test_gaussian_filter_options(put, options):
    check_gaussian(put, noise((11, 23, 301)), **options)


def test_filters_take_channel_and_time_axes(put):
    image = noise((2, 3, 17, 19, 3))
    check_gaussian(put, image, 1.5, axes=(2, 3))
    check_maximum(put, image, size=3)


def test_gaussian_filter_keeps_a_constant_exactly_constant(put):
    result = vm.gaussian_filter(put(np.full((20, 40, 300), 1000, np.uint16)), 3).numpy()
    assert np.ptp(result) == 0
    assert result[0, 0, 0] == pytest.approx(1000, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "argument", "reach"),
    [
        ("gaussian_filter", 1.5, 6),
        ("uniform_filter", 5, 2),
        ("uniform_filter", 27, 13),
        ("variance_filter", 3, 1),
        ("correlate", noise((3, 3, 3)), 1),
    ],
    ids=lambda it: str(it)[:15],
)
def test_a_filter_does_not_depend_on_where_a_tile_starts(device, name, argument, reach):
    image, inner = noise((40, 70, 400)), np.s_[reach:, reach:, reach:]
    whole = getattr(vm, name)(image, argument).numpy()[3:, 5:, 37:]
    part = getattr(vm, name)(image[3:, 5:, 37:], argument).numpy()
    np.testing.assert_array_equal(part[inner], whole[inner])


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_non_finite_pixel_reaches_only_its_windows(put, value):
    image = noise((21, 40, 50))
    image[10, 20, 30] = image[0, 0, 0] = value
    check_gaussian(put, image, 1.2)
    ring = np.ones((3, 3, 5), bool)
    ring[1, 1, 1:4] = False
    for window in ({"size": 4}, {"footprint": ring}):
        expected = ndimage.maximum_filter(np.nan_to_num(image), **window)
        expected[ndimage.maximum_filter(~np.isfinite(image), **window)] = value
        assert_same(vm.maximum_filter(put(image), **window), expected)


@pytest.mark.parametrize("mode", MODES)
def test_maximum_filter_on_every_shape(put, mode):
    for shape in SHAPES:
        for size in (1, 2, 3, 12, 150):
            check_maximum(put, noise(shape), size=size, mode=mode, cval=120)


@pytest.mark.parametrize("dtype", DTYPES)
def test_maximum_filter_on_every_type(put, dtype):
    image = noise((9, 21, 35), dtype)
    if dtype == "bool":
        image = noise(image.shape) > 200
    # SciPy passes 64-bit integers through float64, so NumPy is the oracle here.
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "symmetric"), (3, 3, 3))
    assert_same(vm.maximum_filter(put(image), 3), windows.max(axis=(3, 4, 5)))


@pytest.mark.parametrize("mode", MODES)
def test_maximum_filter_with_every_origin_of_windows_around_the_image_size(device, mode):
    for length in (1, 2, 3, 6):
        image = noise((length, length + 1), seed=length)
        for size in range(1, 2 * length + 4):
            for origin in range(-(size // 2), (size - 1) // 2 + 1):
                check_maximum(vm.asarray, image, size=size, origin=origin, mode=mode, cval=-500)


@pytest.mark.parametrize("shape", [(35, 4000), (35, 16_500), (9, 5, 1000), (9, 5, 4200)])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_native_footprints_on_whole_rows_and_on_parts_of_them(shape, dtype):
    image, weights = noise(shape, dtype), noise((3,) * len(shape))
    with vm.use("cpu"):
        check_maximum(vm.asarray, image, footprint=weights > 0)
        assert_close(vm.correlate(image, weights), ndimage.correlate(image.astype(float), weights))


@pytest.mark.parametrize("width", [2300, 2500, 7001, 33_000])
@pytest.mark.parametrize("mode", MODES)
def test_native_separable_filters_on_whole_rows_and_on_strips(mode, width):
    """Tall windows make narrow strips, and wide ones then take a pass of their own."""
    image, border = noise((45, width)), {"mode": ("wrap", mode), "cval": 700}
    with vm.use("cpu"):
        for sigma in (1, 10, (10, 60)):
            check_gaussian(vm.asarray, image, sigma, **border)
        # A derivative would make 0 of a constant that went through it.
        check_gaussian(vm.asarray, image, 10, order=(1, 0), mode=("constant", mode), cval=700)
        for origin in (-15, 0, 14):
            window = {"size": (43, 30), "origin": (0, origin)} | border
            check_maximum(vm.asarray, image, **window)
            expected = ndimage.uniform_filter(image.astype(float), **window)
            assert_close(vm.uniform_filter(image, **window), expected, image)


@pytest.mark.parametrize("mode", MODES)
def test_maximum_filter_with_a_footprint(put, mode):
    for shape in SHAPES:
        image = noise(shape, "int16")
        footprint = noise((4, 3, 5)[-len(shape) :], "bool", seed=3)
        footprint.flat[0], footprint.flat[1] = True, False
        check_maximum(put, image, footprint=footprint, mode=mode, cval=9000)
        check_maximum(put, image, footprint=footprint, mode=mode, origin=-1)


def test_maximum_filter_options(put):
    image = noise((11, 23, 45), "uint16")
    check_maximum(put, image, size=(1, 4, 7), origin=(0, -2, 3))
    check_maximum(put, image, size=(3, 6), axes=(0, 2), mode=("wrap", "constant"), cval=60000)
    check_maximum(put, image, footprint=np.ones((2, 3, 4)))
    check_maximum(put, image, footprint=np.eye(3, 4), axes=(0, 2))


def test_filters_of_an_empty_image_are_empty(put):
    image = np.zeros((0, 5), np.float32)
    assert_same(vm.gaussian_filter(put(image), 2), image)
    assert_same(vm.maximum_filter(put(image), 3), image)
    assert_same(vm.maximum_filter(put(image), footprint=np.eye(2)), image)


@pytest.mark.parametrize("mode", ["reflect", "constant"])
def test_boxes_of_every_size(device, mode):
    """Each size takes its own mix of doubled, shared and single taps."""
    image, words = noise((150, 301)), noise((150, 301), "uint16")
    for size in [*range(1, 70), 101, 128, 129, 225, 226, 257, 700]:
        expected = ndimage.uniform_filter(image.astype(float), size, mode=mode, cval=7)
        assert_close(vm.uniform_filter(image, size, mode=mode, cval=7), expected, expected)
        check_maximum(vm.asarray, words, size=size, mode=mode, cval=65000)


@pytest.mark.parametrize("shape", [(70001,), (3, 20011), (2, 3, 9001), (1100, 3, 5), (700, 530)])
def test_rows_and_columns_that_span_many_tiles(device, shape):
    image = noise(shape)
    expected = ndimage.uniform_filter(image.astype(float), 19, mode="mirror")
    assert_close(vm.uniform_filter(image, 19, mode="mirror"), expected, expected)
    check_maximum(vm.asarray, image, footprint=ragged(len(shape)), mode="wrap")
    assert_same(vm.median_filter(image, 3), ndimage.median_filter(image, 3))


def test_the_mean_of_equal_integers_is_exact(device):
    for size in (3, 7, 11, 49):
        result = vm.uniform_filter(np.full((60, 60, 60), 65533, np.uint16), size)
        assert_same(result, np.full((60, 60, 60), 65533, np.float32))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_mean_near_the_end_of_its_type_does_not_overflow(device, dtype):
    if dtype == "float64" and not device.has_float64:
        dtype = "float32"
    scale, unit = np.finfo(dtype).max * 0.9, np.random.default_rng(0).uniform(0.9, 1, (9, 40, 70))
    for size in (2, 3, 16, 37):
        expected = ndimage.uniform_filter(unit, size) * float(scale)
        assert_close(vm.uniform_filter((unit * scale).astype(dtype), size), expected)


def test_a_bright_pixel_leaves_no_trail_in_a_box_mean(device):
    image = np.ones((60, 300), np.float32)
    image[5, 5] = 1e30
    assert np.all(vm.uniform_filter(image, 21).numpy()[:, 16:] == 1)


def test_a_long_weighted_sum_does_not_drift(device):
    weights = np.full((121, 121), 1 / 121**2)
    assert_close(vm.correlate(np.full((5, 70), 0.7, np.float32), weights), np.full((5, 70), 0.7))


@pytest.mark.parametrize(("dtype", "offset"), [("float32", 1e6), ("float64", 1e13)])
def test_a_local_variance_does_not_cancel_on_a_large_offset(device, dtype, offset):
    image = (noise((30, 41)) / 100).astype(dtype) + offset
    assert_close(vm.variance_filter(image, 7), values_under(image - offset, 7).var(axis=-1))
    assert vm.max(vm.variance_filter(np.full((9, 9), offset + 1, dtype), 5)) == 0


@pytest.mark.parametrize("shape", [(90, 201), (12, 17, 70), (900,)])
def test_large_footprints_of_any_shape(device, shape):
    image, sides = noise(shape), {1: (201,), 2: (45, 71), 3: (5, 37, 40)}[len(shape)]
    ball = ((np.indices(sides).T / sides - 0.5) ** 2).sum(axis=-1).T < 0.25
    for footprint in (ball, ball ^ np.roll(ball, 3, -1), noise(sides) > 200):
        check_maximum(vm.asarray, image, footprint=footprint, mode="wrap")
        expected = ndimage.correlate(image.astype(float), footprint * 1.0, mode="wrap")
        assert_close(vm.correlate(image, footprint, mode="wrap"), expected)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((9, 11, 3), (0, 1)),
        ((2, 5, 9, 20), (1, 2, 3)),
        ((5, 9, 11, 2), (0, 1, 2)),
        ((6, 2, 7, 3, 20), (0, 2)),
    ],
)
def test_footprints_leave_channel_and_time_axes_alone(put, shape, axes):
    image, window = noise(shape), {"footprint": ragged(len(axes)), "axes": axes}
    check_maximum(put, image, **window)
    assert_same(vm.median_filter(put(image), **window), ndimage.median_filter(image, **window))


def test_a_footprint_may_be_on_any_device(device):
    image, expected = vm.asarray(noise((9, 9))), vm.maximum_filter(noise((9, 9)), 3).numpy()
    for footprint in (vm.footprint_rectangle((3, 3)), vm.asarray(np.ones((3, 3)), "uint8")):
        assert_same(vm.maximum_filter(image, footprint=footprint), expected)
        assert vm.maximum_filter(image.numpy(), footprint=footprint).device == device


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("uniform_filter", {"size": 0}, "size is 0"),
        ("uniform_filter", {"size": (3, 3, 3)}, "size has 3 values"),
        ("correlate", {"weights": [1, 2]}, r"weights has shape \(2,\)"),
        ("convolve", {"weights": np.ones((0, 2))}, r"weights has shape \(0, 2\)"),
        ("convolve", {"weights": np.ones((2, 2)), "origin": 1}, "origin is 1"),
        ("correlate", {"weights": np.eye(2), "mode": ("wrap", "mirror")}, "a single mode"),
        ("correlate1d", {"weights": np.eye(2)}, "weights has shape"),
        ("convolve1d", {"weights": []}, "weights has shape"),
        ("convolve1d", {"weights": [1], "axis": 2}, "axis holds 2"),
        ("median_filter", {}, "either size or footprint"),
        ("median_filter", {"size": 10**5}, "at most 16777216 pixels"),
        ("rank_filter", {"rank": 9, "size": 3}, "rank is 9, and must be from -9 to 8"),
        ("percentile_filter", {"percentile": 101, "size": 3}, "percentile is 101"),
        ("percentile_filter", {"percentile": np.nan, "size": 3}, "percentile is NaN"),
        ("grey_erosion", {"structure": [[np.nan]]}, "structure holds NaN"),
        ("grey_opening", {"size": 3, "structure": np.eye(2)}, "structure has shape"),
        ("binary_erosion", {"structure": np.zeros((3, 3))}, "structure is all false"),
        ("binary_dilation", {"mask": np.ones(3, bool)}, "mask has shape"),
        ("rolling_ball", {"radius": -1}, "radius is -1"),
        ("rolling_ball", {"kernel": [[np.inf]]}, "kernel holds inf at its centre"),
    ],
)
def test_a_wrong_window_is_named(device, name, options, message):
    with pytest.raises(ValueError, match=f"^{name}: .*{message}"):
        getattr(vm, name)(noise((6, 7)), **options)


def test_a_footprint_spans_at_most_three_axes(device):
    with pytest.raises(ValueError, match="more than 3 axes"):
        vm.median_filter(noise((3, 3, 3, 3)), 3)
