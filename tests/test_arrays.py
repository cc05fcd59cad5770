"""Arrays: transfers, storages, views and destinations."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import voxmill as vm
from support import DTYPES, SHAPES, assert_close, assert_same, noise


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_round_trip_keeps_every_value(put, dtype):
    for shape in [(), (0,), (2, 0, 3), *SHAPES, (2, 3, 4, 5, 6)]:
        image = noise(shape, dtype)
        array = put(image)
        assert (array.shape, array.ndim, array.size) == (image.shape, image.ndim, image.size)
        assert_same(array, image)


@pytest.mark.parametrize("size", [2**18, 2**18 + 1, 2**21 + 3, 45 * 2**20 + 12345])
def test_large_transfers_arrive_whole(device, size):
    data = noise(size, "uint8")
    array = vm.asarray(data)
    assert np.array_equal(array.numpy(), data)
    assert np.array_equal(array[7:].numpy(), data[7:])


def test_numpy_never_shares_memory_with_an_array(put):
    image = np.arange(600_000, dtype=np.int32).reshape(600, 1000)
    array = put(image)
    image[:] = 0
    array.numpy()[:] = 0
    assert array.max() == 599_999
    with pytest.raises(ValueError, match="never shares"):
        np.asarray(array, copy=False)


def test_any_numpy_layout_is_accepted(put):
    image = noise((6, 8), "uint16")
    assert_same(put(image.astype(">u2")), image)
    assert_same(put(image.T[::-2]), image.T[::-2])
    assert_same(put(np.broadcast_to(image[0], (3, 8))), np.tile(image[0], (3, 1)))
    assert_same(put(np.float16([0.5, 3])), np.float32([0.5, 3]))
    assert_same(put([2**31 + 5]), np.int64([2**31 + 5]))
    assert put(np.asarray(Image.new("1", (3, 2), 255))).sum() == 6


def test_unsupported_input_is_refused(device):
    for data in (np.zeros(3, "datetime64[s]"), "text", [None]):
        with pytest.raises(TypeError, match="arrays hold bool"):
            vm.asarray(data)
    with pytest.raises(ValueError, match="at most 5 axes"):
        vm.asarray(np.zeros((1,) * 6, "float32"))
    with pytest.raises(ValueError, match="storage is 'texture'"):
        vm.asarray([1], storage="texture")
    with pytest.raises(ValueError, match="shape is"):
        vm.empty((3, -1))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "uint16", "int32", "float32"])
def test_image_storage_is_a_real_image_where_the_device_has_one(device, dtype):
    expected = "image" if device.is_opencl else "buffer"
    for shape in [(1,), (37,), (5, 7), (3, 5, 7)]:
        array = vm.asarray(noise(shape, dtype), storage="image")
        assert (array.storage, array.physical_storage) == ("image", expected)
        assert array.copy().physical_storage == expected


def test_an_array_that_no_image_can_hold_uses_a_buffer(device):
    for image in (noise((70000, 2)), noise((3, 4), "int64"), noise((2, 2, 2, 2))):
        array = vm.asarray(image, storage="image")
        assert (array.storage, array.physical_storage) == ("image", "buffer")
        assert_same(array + 1, image + 1)


def test_results_take_the_storage_of_their_first_input(put):
    array = put(noise((9, 11)))
    results = [array + 1, vm.gaussian_filter(array, 1), vm.label(array > 0), vm.add(1, array)]
    for other in (vm.asarray(noise(11), storage="image"), vm.asarray(noise(11))):
        results += [array + other, vm.evaluate("a - b", b=other, a=array)]
    assert {result.storage for result in results} == {array.storage}


def test_to_moves_converts_and_shares(device):
    image = noise((4, 5), "uint8")
    array = vm.asarray(image, device="cpu")
    moved = array.to(device=device, storage="image", dtype="float32")
    assert (moved.device, moved.storage) == (device, "image")
    assert_same(moved.to(device="cpu"), image.astype(np.float32))
    assert vm.asarray(moved) is moved
    array.to()[0, 0] = 99
    array.copy()[0, 0] = 1
    assert int(array[0, 0]) == 99


def random_index(random, shape):
    def entry(size):
        if random.random() < 0.25 and size:
            return int(random.integers(-size, size))
        ends = [None, *range(-size - 2, size + 3)]
        return slice(random.choice(ends), random.choice(ends), random.choice([None, 1, 2, -1, -3]))

    index = [entry(size) for size in shape]
    cut = random.integers(len(shape) + 1)
    return random.choice(3), (tuple(index[:cut]), (..., *index[cut:]), (None, *index))


def test_views_read_and_write_as_in_numpy(put):
    random = np.random.default_rng(0)
    image = noise((5, 6, 7), "int16")
    array = put(image)
    for trial in range(200):
        view, expected = array, image
        for _ in range(1 + trial % 2):
            which, indices = random_index(random, expected.shape)
            index = indices[which] if which == 1 else (*indices[which], ...)
            view, expected = view[index], expected[index]
        assert_same(view, expected)
        view[...] = expected[...] = noise(expected.shape, "int16", trial)
        assert_same(array, image)


def test_indexing_at_the_limits(put):
    image = np.arange(60, dtype=np.uint16).reshape(3, 4, 5)
    array = put(image)
    assert_same(array[-1], image[-1])
    assert_same(array[2:2], image[2:2])
    assert_same(array[-(10**30) : 10**30 : 10**30], image[:1])
    assert [plane.shape for plane in array] == [(4, 5)] * 3
    for index in (5, -4, (0, 0, 0, 0), (..., ...), 1.5, True):
        with pytest.raises(IndexError):
            array[index]


def test_assignment_broadcasts_converts_and_may_overlap(put):
    image = noise((6, 7), "uint8")
    array = put(image)
    for target in (image, array):
        target[1:] = target[:-1]
        target[:, 2] = 3.9
        target[::2] = np.arange(7)
        target[...] = target[::-1, ::-1]
    assert_same(array, image)
    with pytest.raises(OverflowError, match="300 does not fit uint8"):
        array[0] = 300
    with pytest.raises(ValueError, match="cannot be broadcast"):
        array[0] = np.arange(3)


def test_operations_read_views(put):
    image = noise((8, 30, 40))
    for index in (np.s_[0], np.s_[3], np.s_[:, ::-2, 5:], np.s_[..., 7]):
        view = put(image)[index]
        assert_same(vm.maximum_filter(view, 3), ndimage.maximum_filter(image[index], 3))
        assert view.max() == image[index].max()


def test_out_may_be_a_view_or_the_input(put):
    image = noise((4, 30, 40))
    stack = put(image)
    for z in range(4):
        plane = stack[z]
        assert vm.maximum_filter(plane, 3, out=plane) is plane
    assert_same(stack, ndimage.maximum_filter(image, (1, 3, 3)))

    array = put(image)
    earlier_view = array[1]
    vm.gaussian_filter(array, 1, out=array)
    assert_close(earlier_view, ndimage.gaussian_filter(image, 1)[1], image)


def test_a_float_is_rounded_and_saturated_into_an_integer_out(put):
    values = put(np.float32([-5, 0.5, 1.5, 2.6, 300, 3e9, np.nan]))
    small = vm.add(values, 0, out=put(np.zeros(7, np.uint8)))
    assert_same(small, np.uint8([0, 0, 2, 3, 255, 255, 0]))
    assert_same(vm.add(values, 0, out=np.int32), np.int32([-5, 0, 2, 3, 300, 2**31 - 1, 0]))


def test_a_numpy_out_is_filled(put):
    image, out = noise((5, 6)), np.zeros((6, 5), np.float32).T
    assert vm.maximum_filter(put(image), 3, output=out) is out
    np.testing.assert_array_equal(out, ndimage.maximum_filter(image, 3))


def test_an_out_of_the_wrong_shape_is_refused_and_left_alone(put):
    for out in (put(np.ones((1, 5, 6), np.float32)), np.ones((6, 5), np.float32)):
        with pytest.raises(ValueError, match=r"gaussian_filter: out has shape .* \(5, 6\)"):
            vm.gaussian_filter(put(noise((5, 6))), 1, out=out)
        assert out.min() == out.max() == 1


def test_only_one_element_is_a_number(put):
    array = put(np.float32([2.5, 0]))
    assert (float(array[0]), int(array[0]), bool(array[1]), len(array)) == (2.5, 2, False, 2)
    assert np.max(array) == 2.5
    with pytest.raises(ValueError, match="2 elements"):
        bool(array)
