"""What the table in comparisons/thresholds.py cannot say."""

import numpy as np
import pytest
from skimage import filters

import voxmill as vm
from comparisons.thresholds import exhaustive_multiotsu, sauvola_by_windows
from support import EXAMPLE, assert_close, assert_same, blobs, noise

GLOBAL = ["otsu", "li", "yen", "triangle", "isodata", "mean"]


def level_of(method, image, **options):
    return getattr(vm, f"threshold_{method}")(image, **options)


@pytest.mark.parametrize("method", GLOBAL)
def test_levels_of_a_micrograph_and_its_negative(device, method):
    image = vm.io.read(EXAMPLE).data
    for values in (image, image.max() - image, image / np.float32(7)):
        level = level_of(method, values)
        assert_close(level, getattr(filters, f"threshold_{method}")(values))
        assert_same(vm.threshold(values, method), values > level)


@pytest.mark.parametrize("method", GLOBAL)
def test_a_constant_image_is_all_dark(device, method):
    for image in (np.full((3, 5), 7, "uint16"), np.full(9, 0.1, "float32"), np.ones(4, bool)):
        assert level_of(method, image) == image.flat[0]
        assert not vm.threshold(image, method).any()


@pytest.mark.parametrize("method", ["yen", "triangle", "isodata", "multiotsu"])
def test_levels_move_exactly_with_an_integer_offset(device, method):
    image, offset = blobs((60, 70)).astype("int64"), 2**60 + 1
    moved = np.asarray(level_of(method, image + offset))
    np.testing.assert_array_equal(moved, np.asarray(level_of(method, image)) + offset)


def test_integers_too_far_apart_for_a_bin_each(device):
    image = blobs((60, 70)).astype("int64")
    wide = image * 2**30 + 2**50
    assert_close(vm.threshold_li(wide), filters.threshold_li(wide.astype(float), tolerance=0.5))
    for method in ("yen", "isodata"):
        assert_same(vm.threshold(wide, method), image > level_of(method, image))


def test_li_leaves_out_what_is_not_finite(device):
    inf, nan = np.inf, np.nan
    for values in ([nan], [inf, nan], [-inf], [0, 0, 0, 1], [1, 2, 9, -inf]):
        image = np.float32(values)
        np.testing.assert_allclose(vm.threshold_li(image), filters.threshold_li(image), rtol=1e-6)
    assert vm.threshold_li(np.float32([inf, -inf])) == 0
    assert vm.threshold_li(np.float32([3, inf])) == 3


def test_li_stops_where_scikit_image_does_on_whole_floats(device):
    image = (blobs((60, 70)) // 5).astype("float32")
    assert_close(vm.threshold_li(image), filters.threshold_li(image.astype(float)))
    assert vm.threshold_li(image) != vm.threshold_li(image, tolerance=1e-9)


def test_multiotsu_finds_the_best_split():
    random = np.random.default_rng(0)
    with vm.use("cpu"):
        for classes in [2, 3, 4, 5, 6] * 10:
            image = np.repeat(random.choice(999, 14, replace=False), random.integers(1, 99, 14))
            assert_same(
                vm.threshold_multiotsu(image, classes), exhaustive_multiotsu(image, classes)
            )
        image = (vm.io.read(EXAMPLE).data // 16).astype("uint8")
        assert_same(vm.threshold_multiotsu(image), filters.threshold_multiotsu(image))
        # No search of all splits would end here.
        ramp = np.arange(2**16, dtype="uint16")
        assert_same(vm.threshold_multiotsu(ramp, 16), np.arange(1, 16) * 4096 - 1)
        assert_same(vm.threshold_multiotsu(np.uint8([1, 5, 5, 9]), 3), np.int64([1, 5]))
        assert_same(vm.threshold_multiotsu(np.uint8([0, 1, 2]), 2), np.int64([0]))


@pytest.mark.parametrize(("dtype", "offset"), [("float32", 1e7), ("int32", 2e9)])
def test_sauvolas_deviation_does_not_cancel(device, dtype, offset):
    """With these k and r the level is the mean times the deviation, so that its error shows."""
    image = (noise((9, 40, 70)).astype(float) / 30 + offset).astype(dtype)
    image[4, :, 35:] -= 1000
    expected = sauvola_by_windows(image, (3, 5, 7), k=1, r=1)
    np.testing.assert_allclose(vm.threshold_sauvola(image, (3, 5, 7), 1, 1), expected, rtol=1e-5)


def test_sauvola_over_many_jobs_and_with_the_longest_window(device):
    for shape, size in [((300, 530), 101), ((40000, 3), (31, 3)), ((9000,), 4095)]:
        image = blobs(shape)
        expected = filters.threshold_sauvola(image.astype(float), size, r=500)
        assert_close(vm.threshold_sauvola(image, size, r=500), expected, image)
    tiny = blobs((20, 30)) * np.float32(1e-30)
    assert_close(vm.threshold_sauvola(tiny), vm.threshold_sauvola(blobs((20, 30))).numpy() * 1e-30)


def test_hysteresis_follows_a_long_faint_path(device):
    image = np.zeros((201, 300), "uint8")
    image[::2] = image[1::4, -1] = image[3::4, 0] = 1
    image[0, 0] = 2
    assert_same(vm.apply_hysteresis_threshold(image, 0, 1), image > 0)
    image[100, 150] = 0
    assert_same(
        vm.apply_hysteresis_threshold(image, 0, 1), filters.apply_hysteresis_threshold(image, 0, 1)
    )


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("threshold", {"method": "ostu"}, "one of otsu, li"),
        ("threshold", {"k": 0.1}, 'k is given, and the method "otsu" does not take it'),
        ("threshold", {"method": "local", "block_size": 4}, "block_size holds 4, and must be odd"),
        ("threshold_local", {"block_size": (3, 3, 3)}, "block_size has 3 values"),
        ("threshold_local", {"method": "generic"}, "one of gaussian, mean, median"),
        ("threshold_sauvola", {"window_size": (3, 2)}, "window_size holds 2"),
        ("threshold_sauvola", {"window_size": 4097}, "at most 4095"),
        ("threshold_sauvola", {"r": 0}, "r is 0"),
        ("threshold_li", {"initial_guess": 5}, "between the image's 0 and 5"),
        ("threshold_multiotsu", {"classes": 7}, "at most 6 for pixels in 6 bins"),
        ("threshold_multiotsu", {"classes": 1}, "at least 2"),
        ("threshold_yen", {"nbins": 2**30}, "nbins is"),
        ("apply_hysteresis_threshold", {"low": np.ones((2, 1, 1), bool), "high": 3}, "must fit"),
    ],
)
def test_errors(name, options, message):
    with vm.use("cpu"), pytest.raises(ValueError, match=f"^{name}: .*{message}"):
        getattr(vm, name)(np.arange(6).reshape(2, 3), **options)


@pytest.mark.parametrize("method", [*GLOBAL, "local", "sauvola"])
@pytest.mark.parametrize("missing", [np.nan, np.inf])
def test_one_pixel_that_is_not_finite_never_empties_a_mask(method, missing):
    image = np.array([[0, 0, 9, 9, missing]], "float32")
    steps = vm.Pipeline(f"threshold method={method}")
    for tile in (None, 2):
        if method in ("li", "mean"):
            assert steps(image, tile=tile, devices="cpu").tolist()[0][:4] == [0, 0, 1, 1]
        else:
            with pytest.raises(ValueError, match="NaN"):
                steps(image, tile=tile, devices="cpu")
