"""Reading and assigning by integer arrays and masks, and the views that rearrange axes."""

import numpy as np
import pytest

import voxmill as vm
from support import DTYPES, assert_same, noise

SIZES = ["uint8", "int16", "float32", "int64"]


def sent(key, put):
    return tuple(put(it) if isinstance(it, np.ndarray) else it for it in key)


def random_key(random, shape):
    """Integers, slices, new axes, an ellipsis, masks, and index arrays that broadcast together."""
    key, axis, count, has_mask = [], 0, int(random.integers(1, 5)), False
    while axis < len(shape):
        kind, size = random.choice(["at", "slice", "list", "list", "mask", "new"]), shape[axis]
        if kind == "mask" and not has_mask:
            covered = shape[axis : axis + random.integers(1, 4)]
            mask = np.zeros(covered, bool)
            mask.flat[random.permutation(mask.size)[:count]] = True
            key.append(mask)
            axis, has_mask = axis + len(covered), True
            continue
        if kind == "at":
            key.append(int(random.integers(-size, size)))
        elif kind == "list":
            key.append(random.integers(-size, size, [(count,), (2, 1), (1,)][random.integers(3)]))
        elif kind == "new" and not any(it is None for it in key):
            key.append(None)
            continue
        else:
            key.append(slice(random.choice([None, 1]), None, random.choice([None, 2, -1])))
        axis += 1
    start = random.integers(len(key) + 1)
    stop = start + random.integers(2)
    return tuple(key) if random.random() < 0.5 else (*key[:start], ..., *key[stop:])


def random_view(random, ndim):
    order, steps = random.permutation(ndim).tolist(), random.choice([1, 1, -1, 2], ndim).tolist()
    if random.random() < 0.3:
        return lambda array: array
    return lambda array: array.transpose(order)[tuple(slice(None, None, it) for it in steps)]


def assign_in_order(image, key, value):
    """NumPy does not promise which of several values for one element it keeps."""
    places = np.arange(image.size).reshape(image.shape)[key]
    for place, item in zip(
        np.ravel(places), np.broadcast_to(value, places.shape).flat, strict=True
    ):
        image[np.unravel_index(place, image.shape)] = item


def test_random_subscripts_read_and_write_as_in_numpy(put):
    random, done = np.random.default_rng(0), 0
    for trial in range(400):
        image = noise(random.integers(2, 7, random.integers(1, 4)), "int16", trial)
        array, view = put(image), random_view(random, image.ndim)
        key = random_key(random, view(image).shape)
        try:
            expected = view(image)[key]
        except IndexError:
            with pytest.raises(IndexError):
                view(array)[key]
            continue
        given = sent(key, put) if trial % 2 else key
        assert_same(view(array)[given], expected)
        shape = [size if random.random() < 0.7 else 1 for size in expected.shape]
        value = noise(shape[random.integers(3) :] if trial % 3 == 0 else shape, "int16", trial + 1)
        assign_in_order(view(image), key, value)
        view(array)[given] = value
        assert_same(array, image)
        done += 1
    assert done > 300


def test_a_mask_clears_only_what_it_chooses(put):
    y = put(np.arange(60, dtype=np.uint16).reshape(3, 4, 5))
    y[y > 50] = 0
    assert y.ravel().tolist() == [*range(51), *[0] * 9]


def test_the_last_plane_one_beyond_and_none(put):
    image = np.arange(60, dtype=np.uint16).reshape(3, 4, 5)
    y = put(image)
    assert_same(y[-1], image[2])
    assert y[2:2].shape == (0, 4, 5)
    with pytest.raises(IndexError, match="5"):
        y[5]


def test_planes_by_list(put):
    image = np.arange(60, dtype=np.uint16).reshape(3, 4, 5)
    y = put(image)
    for key in ([0, 2], [], range(2), [True, False, True], np.array(1), ([], []), (0, (1, 2))):
        assert_same(y[key], image[key])
    y[[0, 2]][:] = 0
    assert_same(y, image)


@pytest.mark.parametrize("dtype", SIZES)
def test_masks_of_every_density_over_many_groups(device, dtype):
    image = noise((3, 211, 257), dtype)
    for density in (0, 0.002, 0.5, 1):
        mask = np.random.default_rng(1).random(image.shape) < density
        array, expected = vm.asarray(image), image.copy()
        assert_same(array[mask], image[mask])
        array[mask] = expected[mask] = 7
        assert_same(array, expected)
        array[mask] = expected[mask] = image[mask][::-1]
        assert_same(array, expected)


def test_a_mask_over_the_pixels_of_a_colour_image(put):
    image, mask = noise((190, 230, 3), "uint8"), noise((190, 230), "bool")
    array = put(image)
    assert_same(array[put(mask)], image[mask])
    for target, key in ((array, put(mask)), (image, mask)):
        target[key] //= 2
        target[~key] = (255, 0, 9)
        target[key, 1] = 3
    assert_same(array, image)


def test_a_number_goes_under_a_mask_in_place_and_uncounted(device):
    array, mask = vm.zeros((300, 300)), vm.asarray(noise((300, 300), "bool"))
    device.release_memory()
    before = device.stats()
    array[mask] = 1
    after = device.stats()
    assert after["bytes_downloaded"] == before["bytes_downloaded"]
    assert after["peak_bytes"] - before["peak_bytes"] < array.size // 8
    assert_same(array, mask.numpy().astype(np.float32))


def test_pixels_stay_on_the_device(opencl):
    array, indices = vm.asarray(noise((300, 300))), vm.arange(90_000) % 300
    before = opencl.stats()["bytes_downloaded"]
    array[array > 0] *= 2
    array[indices, indices] += 1
    assert opencl.stats()["bytes_downloaded"] - before < array.size


def test_the_last_of_equal_indices_wins(device):
    random = np.random.default_rng(2)
    for length in (1, 7, 50_000):
        indices = random.integers(-length, length, 100_000)
        expected = np.full(length, -1, np.int16)
        for place, value in zip(indices.tolist(), noise(100_000, "int16").tolist(), strict=True):
            expected[place] = value
        array = vm.full(length, -1, "int16")
        array[indices] = noise(100_000, "int16")
        assert_same(array, expected)


def test_a_table_is_looked_up_by_any_integer_type(device):
    table = noise(300)
    for dtype in DTYPES[1:9] if device.is_gpu or not device.is_opencl else ["int8", "uint32"]:
        labels = (noise((190, 230), "uint16") % 256).astype(dtype)
        assert_same(vm.asarray(table)[labels], table[labels])


def test_an_array_may_index_and_fill_itself(put):
    order, mask = np.random.default_rng(3).permutation(999), noise(999, "bool")
    array, flags, expected = put(order), put(mask), order.copy()
    array[array] = array[::-1]
    expected[order] = order[::-1]
    assert_same(array, expected)
    flags[flags[::-1]] = False
    assert_same(flags, mask & ~mask[::-1])


def test_a_bad_subscript_changes_nothing(put):
    image = noise((3, 4), "int16")
    array = put(image)
    for key, message in [
        ([0, 3], "index 3 is outside an axis of size 3"),
        ((0, put(np.int64([-5]))), "index -5 is outside"),
        (np.uint64([2**64 - 1]), "index 18446744073709551615 is outside"),
        (([0, 1], [0, 1, 2]), "cannot be broadcast"),
        (np.ones(4, bool), r"mask has shape \(4,\)"),
        (np.ones((3, 4, 1), bool), "too many"),
        ([0.5], "integers or bool"),
        (put(np.float32([0])), "integers or bool"),
        ("x", "an index is"),
    ]:
        with pytest.raises(IndexError, match=message):
            array[key]
        with pytest.raises(IndexError, match=message):
            array[key] = 0
    with pytest.raises(ValueError, match="cannot be broadcast"):
        array[np.eye(3, 4, dtype=bool)] = [1, 2]
    for value in (70_000, [1, 70_000, 1]):
        with pytest.raises(OverflowError):
            array[np.eye(3, 4, dtype=bool)] = value
    assert_same(array, image)


def test_one_element_is_a_value(put):
    array = put(np.int16([1, 2, 3]))
    array[0], array[2] = array[2], array[0]
    array[1] += 5
    assert array.tolist() == [3, 7, 1]
    assert "abcd"[array[0]] == "d"
    single = put(np.int16(4))
    assert_same(single[single > 0], np.int16([4]))
    single[single > 9] = 0
    assert single.item() == 4


def random_step(random, shape):
    """A function of NumPy or voxmill and an array, which rearranges the array."""
    factors = np.ones(random.integers(1, 6), int)
    for prime in (2, 3, 5):
        while np.prod(shape) % (factors.prod() * prime) == 0:
            factors[random.integers(len(factors))] *= prime
    order, axis = random.permutation(len(shape)).tolist(), int(random.integers(len(shape)))
    step = slice(random.integers(shape[axis]), None, random.choice([1, 2]))
    return [
        lambda xp, a: xp.reshape(a, factors.tolist()),
        lambda xp, a: xp.transpose(a, order),
        lambda xp, a: xp.flip(a, axis),
        lambda xp, a: a[(slice(None),) * axis + (step,)],
    ][random.integers(4)]


def test_chains_of_views_write_through_where_numpys_do(put):
    random = np.random.default_rng(4)
    for trial in range(300):
        image = noise((4, 6, 5), "int16", trial)
        view = array = put(image)
        expected = image
        for _ in range(3):
            step = random_step(random, expected.shape)
            view, expected = step(vm, view), step(np, expected)
        assert_same(view, expected)
        assert_same(view + view, expected + expected)
        view[...] = expected[...] = noise(expected.shape, "int16", trial + 1)
        assert_same(array, image)


@pytest.mark.parametrize("dtype", SIZES)
def test_transposes_and_crops_of_many_tiles(device, dtype):
    for shape in [(301, 517), (35, 66, 72), (200, 300, 3), (3, 200, 304), (5, 4, 6, 9, 70)]:
        image, random = noise(shape, dtype), np.random.default_rng(len(shape))
        for trial in range(6):
            array, expected = vm.asarray(image), image.copy()
            view = random_view(random, image.ndim) if trial else lambda it: it[..., :64].T
            assert_same(view(array), view(image))
            view(array)[...] = view(expected)[...] = noise(view(image).shape, dtype, 1)
            assert_same(array, expected)


def test_formulas_and_filters_read_large_transposes(put):
    image = noise((300, 300), "int16")
    array = put(image)
    assert_same(array - array.T[None, ::-1], image - image.T[None, ::-1])
    assert_same(vm.maximum_filter(array.T, (3, 1)), vm.maximum_filter(array, (1, 3)).numpy().T)


def test_a_broadcast_view_follows_its_array_and_cannot_be_written(put):
    row = put(np.int16([1, 2, 3]))
    rows = vm.broadcast_to(row, (2, 3))
    row[0] = 9
    for key in (..., rows > 2, [0]):
        with pytest.raises(ValueError, match="broadcast view cannot be written"):
            rows[key] = 0
    assert rows.tolist() == [[9, 2, 3]] * 2


def test_kernels_take_rearranged_views(images):
    source = """__kernel void twice(__global short* from, __global short* to) {
        to[get_global_id(0)] = 2 * from[get_global_id(0)];
    }"""
    twice, image = vm.Kernel(source, "twice"), noise((4, 6), "int16")
    for storage in ("buffer", "image", vm.Texture()):
        out = vm.zeros((6, 4), "int16", storage=storage)
        twice(vm.asarray(image, storage=storage), out.T, global_size=24)
        assert_same(out, 2 * image.T)
        twice(vm.broadcast_to(vm.asarray(image[0]), (4, 6)), out.reshape(2, 12), global_size=24)
        assert_same(out, np.tile(2 * image[0], 4).reshape(6, 4))


def test_views_of_textures_keep_their_format(device):
    image = noise((5, 6, 4), "uint8")
    rgba = vm.asarray(image, storage=vm.Texture(4, normalized=True))
    for target in (image, rgba):
        target.transpose(2, 0, 1)[1] = 7
        target.reshape(-1, 4)[::3] = (1, 2, 3, 4)
        target[target[..., 0] > 99] = 0
    assert_same(rgba, image)
    assert_same(rgba.T.copy(), image.T)
    assert_same(rgba.reshape(4, 30).copy(), image.reshape(4, 30))
    halves = vm.zeros(3, "float16", storage="image")
    halves[[0]] = halves[np.array([False, True, False])] = 0.1
    assert_same(halves, np.float16([0.1, 0.1, 0]).astype(np.float32))


def test_flip_may_write_into_its_input(put):
    image = noise((70, 90), "int16")
    array = put(image)
    assert vm.flip(array, 1, out=array) is array
    assert_same(array, image[:, ::-1])


def test_large_ids_stay_distinct(put):
    ids = np.arange(16777216, 16777220, dtype=np.uint32)
    array = put(ids)
    assert_same(vm.flip(array), ids[::-1])
    assert_same(vm.roll(array, 1), np.roll(ids, 1))
    assert_same(array == vm.flip(array), np.zeros(4, bool))
    assert_same(vm.maximum(array, vm.flip(array)), ids[[3, 2, 2, 3]])


@pytest.mark.parametrize("mode", ["edge", "reflect", "symmetric", "wrap"])
def test_pads_far_wider_than_the_axis(device, mode):
    for length in range(1, 6):
        row = noise(length, "int16")
        for width in [(0, 1), (length, length - 1), (2 * length + 1, 3), (1000, 37)]:
            assert_same(vm.pad(row, width, mode), np.pad(row, width, mode))


def test_joined_arrays_are_promoted_and_may_come_from_the_host(put):
    joined = vm.concatenate([np.int8([-1]), put(np.uint8([200])), [True]])
    assert_same(joined, np.int16([-1, 200, 1]))
    assert_same(vm.concatenate(put(np.int16([[1, 2], [3, 4]]))), np.int16([1, 2, 3, 4]))


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("reshape", [(4, -1)], ValueError, r"shape is \(4, -1\), and must hold .* 6 elements"),
        ("reshape", [(-1, -1)], ValueError, "shape is"),
        ("reshape", [(0, -1)], ValueError, "shape is"),
        ("reshape", [(1, 1, 1, 1, 1, 6)], ValueError, "at most 5 axes"),
        ("transpose", [(0,)], ValueError, "must name each of 2 axes"),
        ("transpose", [(0, -2)], ValueError, "axis 0 twice"),
        ("swapaxes", [0, 2], ValueError, "axis2 holds 2"),
        ("moveaxis", [0, (0, 1)], ValueError, "source has 1 axes"),
        ("squeeze", [1], ValueError, "must have length 1"),
        ("expand_dims", [3], ValueError, "axis holds 3"),
        ("broadcast_to", [(2, 4)], ValueError, "cannot be broadcast"),
        ("broadcast_to", [3], ValueError, "has more axes"),
        ("roll", [(1, 2, 3), (0, 1)], ValueError, "shift has 3 values"),
        ("pad", [-1], ValueError, "pad_width is -1"),
        ("pad", [1.5], TypeError, "whole numbers"),
        ("pad", [(1, 2, 3)], ValueError, "must be a number, a pair"),
        ("pad", [1, "mean"], ValueError, "one of constant, edge"),
        ("pad", [2**70], MemoryError, "too large"),
        ("take", [[6]], IndexError, "index 6 is outside"),
        ("take", [[0.5]], TypeError, "must hold integers"),
    ],
)
def test_an_error_names_the_operation(name, arguments, error, message):
    with pytest.raises(error, match=f"^{name}: .*{message}"):
        getattr(vm, name)(vm.zeros((2, 3), device="cpu"), *arguments)


def test_what_cannot_be_joined_or_continued_is_refused(device):
    for call, message in [
        (lambda: vm.concatenate([]), "at least one array"),
        (lambda: vm.concatenate([vm.zeros((2, 3)), vm.zeros((2, 4))]), "differ only along axis 0"),
        (lambda: vm.concatenate([vm.zeros((2, 3)), vm.zeros(3)]), "differ only along axis 0"),
        (lambda: vm.stack([vm.zeros(2), vm.zeros(3)]), "must be equal"),
        (lambda: vm.pad(vm.zeros(0), 1, "edge"), "axis 0 is empty"),
        (lambda: vm.nonzero(vm.zeros(())), "no axes"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_more_than_2_to_the_31_voxels(device):
    ramp = (np.arange(1030 * 2048) % 251).astype(np.uint8).reshape(1030, 1, 2048)
    try:
        array = vm.broadcast_to(ramp, (1030, 1024, 2048)).copy()
    except MemoryError as error:
        if device.is_gpu or not device.is_opencl:
            raise
        pytest.skip(str(error))
    last = np.broadcast_to(ramp[-1], array.shape[1:])
    assert_same(array[-1], last)
    assert_same(array[-1] + 1, last + 1)
    array[[-1, -2], -1, [-1, -2]] = [255, 254]
    assert array[[-1, -2], -1, [-1, -2]].tolist() == [255, 254]
    assert (array[-1, -1, -1].item(), array[-2, -1, -2].item()) == (255, 254)
    # A CPU takes too long to get another 2 GiB.
    if device.is_gpu:
        assert vm.flatnonzero(array > 253).tolist() == [array.size - 2**21 - 2, array.size - 1]
    del array
    device.release_memory()
