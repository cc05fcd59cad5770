"""Tiled runs give what whole ones do."""

import re

import numpy as np
import pytest
import zarr
from scipy import ndimage
from skimage import measure

import voxmill as vm
from support import DTYPES, EXAMPLE, blobs, noise, output_of
from tiling_cases import SUMS, UNBOUNDED, assert_equivalent, exact_steps, sample

MAIN = "gaussian_filter 1.5 | threshold | label"


def random_tile(shape, random):
    return [int(random.integers(length // 5 + 1, length + 1)) for length in shape]


def check(steps, image, **tiling):
    pipeline, about = vm.Pipeline(steps), {it: tiling[it] for it in {"axes", "spacing"} & {*tiling}}
    try:
        assert_equivalent(pipeline(image, **tiling), pipeline(image, **about))
    except Exception as error:
        error.add_note(f"{steps} on {image.shape} {image.dtype} with {tiling}")
        raise


class Watched:
    """An array that notes what is read of it."""

    chunks = None

    def __init__(self, array):
        self.array, self.shape, self.dtype, self.reads = array, array.shape, array.dtype, []

    def __getitem__(self, box):
        self.reads.append(self.array[box].size)
        return self.array[box]


@pytest.mark.parametrize("ndim", [1, 2, 3])
@pytest.mark.parametrize("dtype", ["float32", "uint16"])
def test_every_exact_step(device, ndim, dtype):
    # Building every kernel once more would take minutes on a CPU's OpenCL driver.
    is_slow = device.is_opencl and not device.is_gpu
    random, image = np.random.default_rng(ndim), sample(ndim, dtype)
    for steps in exact_steps(ndim):
        if not is_slow or re.search("label$|holes|otsu|percentile 9|gaussian_filter 1.5", steps):
            check(steps, image, tile=random_tile(image.shape, random))


def test_unbounded_steps_refuse_at_once_and_take_an_overlap():
    image = Watched(sample(2))
    with vm.use("cpu"):
        for steps in UNBOUNDED:
            with pytest.raises(ValueError, match=r"line 1, column \d+: \w+: .*give an overlap"):
                vm.Pipeline(f"threshold as mask | {steps}")(image, tile=30)
            assert image.reads == []
            check(steps, image.array, tile=30, overlap=71)
        check("greater 400 | distance_transform_edt", image.array, tile=9, overlap=[8, 9])
        edt = vm.Pipeline("distance_transform_edt")
        solid = np.pad(np.ones((40, 40), bool), 1)
        assert (edt(solid, tile=10, overlap=2) > edt(solid)).any()


@pytest.mark.parametrize("steps", ["canny", "denoise_tv_chambolle eps=0 max_num_iter=4"])
def test_tiles_with_an_overlap_share_the_whole_images_defaults(steps):
    image = sample(2)
    image[:, 30:] /= 50
    check(steps, image, tile=20, overlap=15, devices="cpu")


@pytest.mark.parametrize(
    "steps",
    [
        "fftn",
        "rotate 30",
        "ravel",
        "pad 1",
        "nonzero",
        "cumsum",
        "equalize_adapthist",
        "canny use_quantiles=true",
        "label | regionprops_table properties=euler_number",
    ],
)
def test_steps_that_need_all_pixels_refuse_even_an_overlap(steps):
    image = Watched(sample(2))
    with pytest.raises(ValueError, match="cannot be run tile by tile"):
        vm.Pipeline(f"threshold | {steps}")(image, memory="16K", overlap=9, devices="cpu")
    assert image.reads == []


def test_every_operation_that_can_be_tiled_has_a_case():
    named = set(
        re.findall(r"\w+", " ".join([*UNBOUNDED, *map(" ".join, map(exact_steps, (1, 2, 3)))]))
    )
    untiled = ("each pixel alone", "the whole image at once")
    claimed = {it.name for it in vm._native.operations() if it.reach not in untiled}
    # Steps on films are tiled in test_films.py and test_tracking.py.
    claimed -= {it.name for it in vm._native.operations() if it.reach.startswith("every frame")}
    # It needs a voxel size, and test_optics.py tiles it.
    claimed -= {"point_spread_function"}
    assert claimed - named == {"segment_nuclei"}


@pytest.mark.parametrize("seed", range(4))
def test_labels_of_random_images_in_random_tiles(device, seed):
    random = np.random.default_rng(seed)
    for _ in range(25):
        shape = tuple(random.integers(1, 14, random.integers(1, 4)))
        values = random.integers(1, random.integers(2, 4), shape, "uint8")
        image = values * (random.random(shape) < random.uniform(0.1, 0.9))
        connectivity, tile = random.integers(1, len(shape) + 1), random_tile(shape, random)
        labels = vm.Pipeline(f"label connectivity={connectivity}")(image, tile=tile)
        expected = measure.label(image, connectivity=connectivity)
        np.testing.assert_array_equal(labels, expected, f"{shape} {tile}")
        filled = vm.Pipeline("binary_fill_holes")(image, tile=tile)
        np.testing.assert_array_equal(filled, ndimage.binary_fill_holes(image))


def test_objects_that_meet_only_at_the_tiles_corners(device):
    diagonal = np.zeros((8, 8, 8), bool)
    diagonal[range(8), range(8), range(7, -1, -1)] = True
    counts = [vm.Pipeline(f"label connectivity={it}")(diagonal, tile=2).max() for it in (2, 3)]
    assert counts == [8, 1]


@pytest.mark.parametrize("dtype", DTYPES)
def test_ranks_and_totals_of_every_type(device, dtype):
    image = noise((9, 40), dtype)
    for q in (0, 37.5, 100):
        found = vm.Pipeline(f"percentile {q} method=higher")(image, tile=[4, 15])["value"][0]
        assert found == pytest.approx(np.percentile(image * 1, q, method="higher"), 1e-16)
    if not device.is_opencl or device.is_gpu:
        for steps in ("sum", "argmax", "threshold", "threshold method=li", "unique"):
            check(steps, image, tile=[4, 15])


@pytest.mark.parametrize("odd", [np.nan, np.inf, -0.0])
def test_values_that_are_not_ordinary(odd):
    image = sample(2)
    image[40, 50] = image[45, 3] = odd
    labels = "greater 400 | logical_or isnan(x=input) | label"
    measures = f"{labels} | regionprops_table input properties={SUMS},intensity_median"
    with vm.use("cpu"):
        for steps in ("min", "argmax", "median", "percentile 100", "mean", "std", measures):
            check(steps, image, tile=20)
        check("threshold_li", image, tile=20)
        for steps in (MAIN, "threshold method=li", "segment_nuclei", "rescale_intensity"):
            check(steps, np.full((30, 40), 7, "float32"), tile=20)


def test_measures_in_physical_units(device):
    steps = f"greater 400 | label | regionprops_table input properties={SUMS},surface_area"
    check(steps, sample(3), tile=[5, 9, 11], spacing=[2, 0.5, 0.7])


def test_time_points_channels_and_components():
    image = blobs((2, 5, 3, 20, 30), 1.5)
    measured = "channel0 | threshold | label | regionprops_table input properties=intensity_max"
    with vm.use("cpu"):
        for steps in (MAIN, measured, "max axis=0", "structure_tensor 1", "subtract channel2"):
            check(steps, image, axes="TZCYX", tile=[2, 9, 11])
            check(steps, np.moveaxis(image[0], 1, -1), axes="ZYXS", tile=[2, 9, 11])


def test_the_memory_limit_sets_the_tiles(device):
    image = Watched(blobs((48, 200, 200)))
    whole = vm.Pipeline(MAIN)(image)
    assert image.reads == [image.array.size]
    expected, out, image.reads = whole.numpy(), np.empty(image.shape, "uint32"), []
    del whole
    device.release_memory()
    before = device.stats()["peak_bytes"]
    assert vm.Pipeline(MAIN)(image, memory="6M", out=out) is out
    assert device.stats()["peak_bytes"] - before <= 6 << 20
    assert max(image.reads) < image.array.size / 4
    np.testing.assert_array_equal(out, expected)


def test_an_image_beyond_the_largest_allocation_is_tiled_unasked(opencl):
    code = """
import numpy as np, pytest, voxmill as vm
image = np.broadcast_to(np.arange(35, dtype="uint8")[:, None, None], (35, 1000, 1000))
with pytest.raises(MemoryError, match="128 MiB an array"):
    vm.empty(image.shape)
print(vm.Pipeline("multiply 0.5 | max")(image)["value"][0])
"""
    limited = {"VOXMILL_DEVICE": opencl.name, "VOXMILL_OPENCL_DISABLE": "large_arrays"}
    assert output_of(code, **limited) == "17.0"


def test_images_from_files_are_cut_with_the_input(tmp_path):
    image = sample(3)
    vm.io.write(tmp_path / "dark.tif", image[0])
    vm.io.write(tmp_path / "mask.tif", image > 300)
    with vm.use("cpu"):
        check(f'subtract "{tmp_path / "dark.tif"}" | gaussian_filter 1', image, tile=7)
        check(f'greater 900 | binary_dilation mask="{tmp_path / "mask.tif"}"', image, tile=7)
        check(
            f'greater 400 | label | regionprops_table "{tmp_path / "mask.tif"}" [intensity_sum]',
            image,
            tile=7,
        )


def test_large_boxes_move_in_pieces(device):
    image = noise((7, 500, 701), "int32")
    for out in (None, np.empty_like(image)):
        np.testing.assert_array_equal(
            vm.Pipeline("negative")(image, tile=[5, 300, 333], out=out), -image
        )


def test_steps_that_look_too_far_say_how_much_they_need():
    image = Watched(np.broadcast_to(np.float32(0), (2000, 2000, 2000)))
    with pytest.raises(MemoryError, match=r"a tile needs about .* GiB of memory, .* 64 MiB"):
        vm.Pipeline("gaussian_filter 100")(image, memory="64M", devices="cpu")
    assert image.reads == []


def test_devices_share_the_tiles(opencl):
    image, before = sample(3, "uint16"), opencl.stats()["bytes_uploaded"]
    steps = vm.Pipeline("median_filter size=1")
    shared = steps(image, tile=[2, 4, 29], devices=[opencl, "cpu"])
    assert 0 < opencl.stats()["bytes_uploaded"] - before < image.nbytes
    np.testing.assert_array_equal(shared, image)
    check("threshold | label", image, tile=7, devices=f"cpu,{opencl.name}:all")


def test_two_tiles_go_to_two_devices_whichever_starts_first(opencl):
    image, steps = noise((2, 30, 40), "uint16"), vm.Pipeline("median_filter size=1")
    for devices in [[opencl, "cpu"], ["cpu", opencl]] * 10:
        before = opencl.stats()["bytes_uploaded"]
        np.testing.assert_array_equal(steps(image, tile=[1, 30, 40], devices=devices), image)
        assert opencl.stats()["bytes_uploaded"] - before == image[0].nbytes


def test_inputs_and_outputs_of_every_kind(device, tmp_path):
    image, steps = sample(3), vm.Pipeline(MAIN)
    expected = steps(image).numpy()
    assert steps(image, tile=9).device.name == "native CPU"
    assert steps(vm.asarray(image, storage="image"), tile=9).device == device
    store = zarr.create_array(tmp_path / "in.zarr", data=image, chunks=(4, 8, 8))
    outs = [
        np.zeros(image.shape, ">i2", order="F"),
        np.zeros(image.shape, "uint8"),
        vm.zeros(image.shape, "uint16"),
        zarr.zeros(image.shape, chunks=(5, 7, 7), dtype="uint32"),
    ]
    for given, out in zip(
        [store, np.asfortranarray(image), tmp_path / "in.zarr", image], outs, strict=True
    ):
        np.testing.assert_array_equal(steps(given, tile=9, out=out)[...], expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": "much"}, "must be a size such as 512M"),
        ({"memory": 512}, "give a unit"),
        ({"memory": -1}, "must be a size"),
        ({"tile": 0}, "above 0"),
        ({"tile": [1, 2, 3, 4]}, "one for each of z, y and x"),
        ({"overlap": -1}, "whole numbers of pixels"),
        ({"devices": []}, "at least one"),
        ({"out": np.zeros((3, 3))}, r"must have the result's \[53, 71\]"),
        ({"out": "labels.jpg"}, "the name must end in"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        vm.Pipeline(MAIN)(sample(2), **{"devices": "cpu"} | options)


def test_out_cannot_be_the_input():
    image = sample(2)
    with pytest.raises(ValueError, match="shares memory"):
        vm.Pipeline("gaussian_filter 1")(image, out=image[::-1], tile=9)


@pytest.mark.parametrize("steps", ["segment_nuclei", "segment_nuclei diameter=20"])
def test_nuclei_are_the_same_in_tiles(device, steps):
    scan = vm.io.read(EXAMPLE)
    check(steps, scan.data[:12, :70, :90], spacing=scan.spacing, tile=[7, 37, 51])


@pytest.mark.filterwarnings("ignore:the network is unsure")
@pytest.mark.parametrize(
    ("shape", "size", "tile", "options"),
    [
        ((2500,), 8, 611, ""),
        ((530, 701), 5, [171, 233], ""),
        ((310, 401), 2, [97, 131], " diameter=6"),
        ((1101, 1502), 20, [411, 533], ""),
        ((1300, 1301), 5, [611, 733], ""),
        ((23, 40, 520), 4, [9, 21, 111], ""),
        ((130, 101, 99), 12, [55, 41, 50], " diameter=50"),
    ],
)
def test_nuclei_at_every_scale_are_the_same_in_tiles(shape, size, tile, options):
    """The images are larger than the network's reach, and its blobs are in doubt."""
    image = blobs(shape, size)
    image.flat[::9001] = 1e6
    with vm.use("cpu"):
        assert vm.Pipeline(f"segment_nuclei{options}")(image).max() > 3
        check(f"segment_nuclei{options}", image, tile=tile)


def test_real_nuclei_are_the_same_in_tiles(shared_data):
    first, second, third, *_ = sorted(shared_data.glob("nuclei/images/*.png"))
    with vm.use("cpu"):
        for file in (first, second, third):
            check("segment_nuclei", vm.io.read(file).data, tile=100)
