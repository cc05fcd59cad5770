"""Region properties against scikit-image."""

import numpy as np
import pytest
from skimage import measure

import voxmill as vm
from comparisons.measurement import (
    GEOMETRY,
    HULL,
    INERTIA,
    INTENSITY,
    SHAPE,
    WEIGHTED,
    every_property,
    reference_table,
    same_table,
)
from support import DTYPES, INTEGERS, SHAPES, blobs, noise


def check(put, labels, image, properties=GEOMETRY + INTENSITY, **options):
    table = vm.regionprops_table(put(labels), put(image), properties, **options)
    same_table(table, reference_table(labels, image, properties, **options), image)


def column(labels, name, image=None, **options):
    return vm.regionprops_table(labels, image, [name], **options)[name]


def test_regionprops_table_on_every_shape(put):
    for shape in SHAPES:
        image = blobs(shape)
        check(put, measure.label(image > 300).astype(np.uint32), image)
        spacing = (2.5, 0.7, 0.3)[-len(shape) :]
        check(put, noise(shape, "uint8") % 5, image, spacing=spacing)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_intensity_type(put, dtype):
    shape = (5, 37, 70)
    check(put, measure.label(blobs(shape) > 300).astype(np.uint32), noise(shape, dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_every_label_type(put, dtype):
    labels = noise((20, 30), "int8") // 32
    check(put, (labels if dtype[0] == "i" else labels + 4).astype(dtype), noise((20, 30)))


@pytest.mark.parametrize("shape", [(70, 90), (2, 40, 50)])
def test_many_labels_in_one_tile(device, shape):
    check(vm.asarray, noise(shape, "uint16") % 300, noise(shape), every_property(len(shape)))


@pytest.mark.parametrize("shape", [(3000,), (300, 520), (40, 70, 90)])
def test_one_object_that_fills_the_image(device, shape):
    check(vm.asarray, np.ones(shape, np.uint32), blobs(shape), every_property(len(shape)))


@pytest.mark.parametrize("gaps", [False, True])
def test_thousands_of_rows_outlive_the_call_and_can_be_changed(device, gaps):
    labels = np.arange(800 * 900, dtype=np.uint32).reshape(800, 900) // 150
    labels[labels % 7 == 3] *= not gaps
    areas = vm.regionprops_table(labels, properties=["label", "area"])
    ids = areas.pop("label")
    ids -= 1
    vm.regionprops_table(labels[::-1, :450], properties=["label", "area"])
    np.testing.assert_array_equal(ids + 1, np.unique(labels)[1:])
    assert (areas["area"] == 150).all()


def test_only_labels_that_occur_get_a_row(put):
    table = vm.regionprops_table(put(np.uint8([[0, 2, 2, 0, 7]])))
    assert {name: column.tolist() for name, column in table.items()} == {
        "label": [2, 7],
        "bbox-0": [0, 0],
        "bbox-1": [1, 4],
        "bbox-2": [1, 1],
        "bbox-3": [3, 5],
    }
    for shape in [(4, 5), (0, 5)]:
        nothing = put(np.zeros(shape, np.uint8))
        table = vm.regionprops_table(nothing, nothing, every_property(2))
        assert [len(column) for column in table.values()] == [0] * 35


def test_a_huge_id_takes_little_memory(device):
    labels = np.zeros((30, 40), np.uint32)
    labels[3:5, 6:9] = 4_000_000_000
    device.release_memory()
    before = device.stats()["peak_bytes"]
    table = vm.regionprops_table(labels, labels, every_property(2))
    assert (table["label"].tolist(), table["area"].tolist()) == ([4_000_000_000], [6])
    assert table["intensity_sum"].tolist() == [24_000_000_000]
    assert device.stats()["peak_bytes"] - before < 1 << 20


def test_many_scattered_ids(put):
    labels, image = noise((150, 200), "uint32"), noise((150, 200))
    table = vm.regionprops_table(put(labels), put(image), ["label", "intensity_mean"])
    ids, first, counts = np.unique(labels, return_index=True, return_counts=True)
    np.testing.assert_array_equal(table["label"], ids)
    np.testing.assert_array_equal(
        table["intensity_mean"][counts == 1], image.flat[first][counts == 1]
    )


@pytest.mark.parametrize(
    ("dtype", "offset"), [("float32", 1e6), ("uint32", 4e9), ("float64", 1e12)]
)
def test_a_large_offset_does_not_cancel_the_deviation(put, dtype, offset):
    image = (offset + noise((300, 400), "uint8") % 7.0).astype(dtype)
    table = vm.regionprops_table(put(np.ones(image.shape, np.uint8)), put(image), INTENSITY)
    assert table["intensity_std"] == pytest.approx((image - image.min()).std(dtype=float), rel=1e-5)
    assert table["intensity_mean"] == pytest.approx(image.mean(dtype=float), rel=1e-13)


def test_a_dim_region_keeps_its_precision_beside_a_bright_one(put):
    labels = np.uint8([[1, 1, 1, 2, 2]])
    image = np.float32([[1e-20, 2e-20, 6e-20, -3e38, 3e38]])
    table = vm.regionprops_table(put(labels), put(image), INTENSITY)
    assert table["intensity_mean"][0] == pytest.approx(3e-20, rel=1e-6, abs=0)
    assert table["intensity_std"] == pytest.approx([image[0, :3].std(dtype=float), 3e38], 1e-6, 0)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_non_finite_pixels_affect_only_their_region(put, dtype):
    labels = np.uint8([[1, 1, 2, 2, 3, 3, 4, 4, 0]])
    image = np.array([[1, np.nan, 2, 4, np.inf, 1, -np.inf, np.inf, np.nan]], dtype)
    table = vm.regionprops_table(put(labels), put(image), INTENSITY + WEIGHTED)
    nan, inf = np.nan, np.inf
    expected = [[nan, 3, inf, nan], [nan, 2, 1, -inf], [nan, 4, inf, inf], [nan, 1, nan, nan]]
    expected += [[nan, 6, inf, nan], [nan, 3, inf, nan], [nan, 0, nan, nan], [nan, 8 / 3, nan, nan]]
    np.testing.assert_array_equal(list(table.values()), expected)


def test_results_are_the_same_from_run_to_run(device):
    image = vm.asarray(blobs((40, 100, 130)))

    def measured():
        labels = vm.voronoi_otsu(image)
        table = vm.regionprops_table(labels, image, every_property(3))
        return [column.tobytes() for column in (labels.numpy(), *table.values())], image.sum()

    assert measured() == measured() == measured()


def test_sparse_ids_change_only_the_label_column(device):
    labels, image = measure.label(blobs((90, 140)) > 300).astype(np.uint32), noise((90, 140))
    expected = vm.regionprops_table(labels, image, every_property(2))
    expected["label"] *= 70_000_001
    table = vm.regionprops_table(labels * 70_000_001, image, every_property(2))
    np.testing.assert_equal(table, expected)


def test_a_million_labels(device):
    """Each is two pixels, one above the other."""
    ids = np.arange(1, 1_000_001, dtype=np.uint32)
    labels, image = ids.reshape(1000, 1000).repeat(2, axis=0), noise((2000, 1000))
    names = ["label", "intensity_median", "axis_major_length", "feret_diameter_max"]
    table = vm.regionprops_table(labels, image, names)
    medians = (image[::2].astype(float) + image[1::2]).ravel() / 2
    for name, expected in zip(names, [ids, medians, 2, 2], strict=True):
        np.testing.assert_array_equal(table[name], expected)


@pytest.mark.parametrize("spacing", [1, (0.7, 0.2)])
def test_every_pattern_of_three_by_three(device, spacing):
    patterns = (np.arange(1, 512)[:, None] >> np.arange(9) & 1) * np.arange(1, 512)[:, None]
    labels = np.hstack(patterns.reshape(-1, 3, 3)).astype(np.uint32)
    check(vm.asarray, labels, labels, SHAPE[2], spacing=spacing)


def test_hulls_of_scattered_points_that_span_more_rows_than_there_are_pixels(device):
    labels = noise((600, 23), "uint16")
    labels = np.where(labels < 2500, labels % 120, 0)
    check(vm.asarray, labels, labels, HULL)
    check(vm.asarray, labels.T, labels.T, HULL, spacing=(3.1, 0.2))


def test_moments_do_not_change_far_from_the_origin(device):
    shape = (blobs((3, 12)) > 100).astype(np.uint32)
    far = np.pad(shape, [(0, 0), (1_000_000, 0)])
    for near, moved in [(shape, far), (shape.T, far.T)]:
        names = [*INERTIA, "orientation", "eccentricity"]
        tables = [vm.regionprops_table(it, properties=names) for it in (near, moved)]
        np.testing.assert_equal(*tables)


def test_sums_are_exact_for_integers_and_keep_dim_pixels_beside_a_hot_one(device):
    labels = np.ones((300, 400), np.uint32)
    whole = np.full(labels.shape, 3, np.int64)
    whole[0, :2] = 2**62 + 1, -(2**62)
    assert column(labels, "intensity_sum", whole) == 3 * (labels.size - 2) + 1
    image = np.full(labels.shape, 0.1, np.float32)
    image[7, 9] = 1e9
    assert column(labels, "intensity_sum", image) == pytest.approx(image.sum(dtype=float), 1e-12)
    for extreme in np.float32([1e-30, 3e38]):
        image[:] = extreme
        assert column(labels, "intensity_sum", image) == float(extreme) * labels.size


@pytest.mark.parametrize("dtype", ["int8", "float32", "int64"])
def test_medians_of_few_different_values(device, dtype):
    labels = noise((60, 70), "uint16") % 500
    image = (noise(labels.shape, "int8") // 50 * 31).astype(dtype)
    check(vm.asarray, labels, image, ["intensity_median"])


def test_channels_have_a_column_each(device):
    labels, image = measure.label(blobs((30, 40)) > 300), noise((30, 40, 3))
    names = ["intensity_max", "area", "centroid_weighted", "intensity_median", "label"]
    for channels in (image, image[..., :1]):
        expected = measure.regionprops_table(labels, channels.astype(float), names)
        same_table(vm.regionprops_table(labels, channels, names), expected, image)
    assert list(vm.regionprops_table(labels, image, ["area"])) == ["area"]


@pytest.mark.parametrize(
    ("ndim", "name"),
    [(1, "inertia_tensor"), (1, "perimeter"), (2, "surface_area")]
    + [(3, name) for name in SHAPE[2] if name not in SHAPE[3] + HULL],
)
def test_a_property_of_other_dimensions_is_refused(ndim, name):
    with pytest.raises(ValueError, match=f"the labels are {ndim}D, and {name} exists only in"):
        column(np.ones((2,) * ndim, int), name)


def test_a_boundary_refuses_an_absurd_spacing():
    with pytest.raises(ValueError, match="within a factor"):
        column(np.ones((2, 2), int), "perimeter", spacing=(1e-200, 1))
