"""Region properties against scikit-image."""

import numpy as np
import pytest
from skimage import measure

import voxmill as vm
from comparisons.segmentation import GEOMETRY, INTENSITY, reference_table, same_table
from support import DTYPES, INTEGERS, SHAPES, blobs, noise


def check(put, labels, image, **options):
    table = vm.regionprops_table(put(labels), put(image), GEOMETRY + INTENSITY, **options)
    same_table(table, reference_table(labels, image, GEOMETRY + INTENSITY, **options), image)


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


def test_many_labels_in_one_tile(put):
    check(put, noise((70, 90), "uint16") % 700, noise((70, 90)))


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
        table = vm.regionprops_table(nothing, nothing, GEOMETRY + INTENSITY)
        assert [len(column) for column in table.values()] == [0] * 12


def test_a_huge_id_takes_little_memory(device):
    labels = np.zeros((30, 40), np.uint32)
    labels[3:5, 6:9] = 4_000_000_000
    device.release_memory()
    before = device.stats()["peak_bytes"]
    table = vm.regionprops_table(labels, properties=["label", "area"])
    assert (table["label"].tolist(), table["area"].tolist()) == ([4_000_000_000], [6])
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
    table = vm.regionprops_table(put(labels), put(image), INTENSITY)
    nan, inf = np.nan, np.inf
    expected = [[nan, 3, inf, nan], [nan, 2, 1, -inf], [nan, 4, inf, inf], [nan, 1, nan, nan]]
    np.testing.assert_array_equal(list(table.values()), expected)


def test_results_are_the_same_from_run_to_run(device):
    image = vm.asarray(blobs((40, 100, 130)))

    def measured():
        labels = vm.voronoi_otsu(image)
        table = vm.regionprops_table(labels, image, GEOMETRY + INTENSITY)
        return [column.tobytes() for column in (labels.numpy(), *table.values())], image.sum()

    assert measured() == measured() == measured()
