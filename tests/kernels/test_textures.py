"""Pixel formats, fills and regions."""

import numpy as np
import pytest

import voxmill as vm
from support import DTYPES, assert_same, expected_storage, noise

FORMATS = {
    "uint8": ("uint8", {}),
    "int16": ("int16", {}),
    "uint32": ("uint32", {}),
    "unorm8": ("uint8", {"normalized": True}),
    "unorm16": ("uint16", {"normalized": True}),
    "snorm8": ("int8", {"normalized": True}),
    "snorm16": ("int16", {"normalized": True}),
    "half": ("float32", {"half": True}),
    "float": ("float32", {}),
}
CHANNELS = [1, 2, 3, 4]


def textured(shape, channels, name):
    """Values that the format holds exactly, and an array of them."""
    dtype, options = FORMATS[name]
    values = noise((*shape, channels), "float16" if name == "half" else dtype).astype(dtype)
    return values, vm.asarray(values, storage=vm.Texture(channels, **options))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("channels", CHANNELS)
def test_whole_images_and_regions_are_read_written_copied_and_filled(device, name, channels):
    for shape, region in [
        ((9,), np.s_[2:7]),
        ((5, 9), np.s_[1:4, 3:]),
        ((3, 5, 9), np.s_[1, :2, 4:6]),
    ]:
        values, array = textured(shape, channels, name)
        assert array.physical_storage == expected_storage(array)
        assert_same(array[region], values[region])
        array[region] = values[region][::-1]
        values[region] = values[region][::-1].copy()
        array[:1] = array[-1:]
        values[:1] = values[-1:]
        assert_same(array.copy(), values)
        array[region].fill(range(7, 7 + channels))
        values[region] = range(7, 7 + channels)
        array[..., ::2, -1].fill(3.0)
        values[..., ::2, -1] = 3
        assert_same(array, values)
        assert (array.copy().storage, array.physical_storage) == (
            array.storage,
            expected_storage(array),
        )


@pytest.mark.parametrize("dtype", DTYPES)
def test_fill_takes_any_number_that_fits(put, dtype):
    for shape in [(), (0, 2), (7,), (3, 4, 5), (2, 2, 2, 3)]:
        array = put(np.zeros(shape, dtype))
        for value in (1, 0.0, True, np.uint64(0), np.float32(1)):
            array.fill(value)
            assert_same(array, np.full(shape, value, dtype))


def test_fill_is_exact_and_refuses_what_does_not_fit(put):
    wide, narrow = put(np.zeros(3, np.int64)), put(np.ones((2, 3), np.uint8))
    wide.fill(2**62 + 1)
    assert wide.min() == 2**62 + 1
    for value, message in [
        (300, "300 does not fit uint8"),
        (2.5, "2.5 is not a whole number"),
        ((1, 2, -3), "-3 does not fit"),
        ((1, 2), "one for each entry of the last axis"),
        ("red", "expected a number"),
    ]:
        with pytest.raises(vm.Error, match=message):
            narrow.fill(value)
    assert narrow.sum() == 6
    with pytest.raises(OverflowError, match="half float"):
        vm.empty(3, "float16", storage="image").fill(1e5)


def test_strided_host_memory(device):
    padded = noise((6, 16, 4), "uint8")
    rgb = vm.empty((6, 8, 3), "uint8", storage=vm.Texture(3))
    rgb[...] = padded[::-1, ::2, :3]
    target = np.zeros_like(padded)
    rgb[2:].numpy(out=target[1:5, 3:11, 1:])
    np.testing.assert_array_equal(target[1:5, 3:11, 1:], padded[3::-1, ::2, :3])
    assert target.sum() == padded[:4, ::2, :3].sum()
    with pytest.raises(ValueError, match=r"uint8 with shape \(6, 8, 3\)"):
        rgb.numpy(out=target)


def test_half_floats_round_on_every_device_but_results_do_not(device):
    values = noise((4, 5))
    half = vm.asarray(values, storage=vm.Texture(half=True))
    rounded = values.astype(np.float16).astype(np.float32)
    assert_same(half, rounded)
    assert_same(half / 3, rounded / 3)
    half /= 3
    assert_same(half, (rounded / 3).astype(np.float16).astype(np.float32))
    assert vm.asarray(values.astype(np.float16), storage="image").storage == half.storage


def test_operations_take_textures_and_keep_their_channels(device):
    values, rgb = textured((5, 9), 3, "unorm8")
    assert (rgb // 2).storage == vm.Texture(3, normalized=True)
    assert vm.gaussian_filter(rgb, 1, axes=(0, 1)).storage == vm.Texture(3)
    assert rgb[..., 0].storage == vm.Texture(1, normalized=True)
    assert rgb.sum() == values.sum()
    assert_same(rgb.to(device="cpu").to(storage="buffer"), values)


def test_a_format_must_suit_its_array(device):
    for make, message in [
        (lambda: vm.Texture(5), "channels is 5"),
        (lambda: vm.empty((4, 4), storage=vm.Texture(3)), "last axis must be the 3 channels"),
        (lambda: vm.empty(4, storage=vm.Texture(normalized=True)), "integers, not float32"),
        (lambda: vm.empty(4, "uint8", storage=vm.Texture(half=True)), "float32 array, not uint8"),
    ]:
        with pytest.raises(vm.Error, match=message):
            make()


def test_write_imagef_gives_the_bytes_of_magenta(images):
    source = """__kernel void k(__write_only image2d_t image) {
        write_imagef(image, (int2)(0, 0), (float4)(1, 0, 1, 1));
    }"""
    rgba = vm.empty((512, 512, 4), "uint8", storage=vm.Texture(channels=4, normalized=True))
    rgba.fill((1, 2, 3, 4))
    vm.Kernel(source, "k")(rgba, global_size=(1, 1))
    pixels = rgba.numpy().view("<u4")[..., 0]
    assert (rgba.physical_storage, pixels[0, 0]) == ("image", 0xFFFF00FF)
    assert (pixels.flat[1:] == 0x04030201).all()


def test_padding_reads_as_an_image_without_it_does(images):
    source = """__kernel void k(__read_only image1d_t image, __global float4* out) {
        *out = read_imagef(image, 0);
    }"""
    kernel, out = vm.Kernel(source, "k"), vm.empty(4)
    for channels in CHANNELS:
        storage = vm.Texture(channels, normalized=True)
        kernel(vm.asarray(np.full((2, channels), 255, np.uint8), storage=storage), out)
        assert out.numpy().tolist() == [*[1] * min(channels, 3), *[0] * (3 - channels), 1]


EXCHANGE = vm.Kernel(
    """__kernel void k(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst, __global float4* seen) {
        const int x = get_global_id(0);
        seen[x] = convert_float4(READ_IMAGE(src, sampler, x));
        WRITE_IMAGE(dst, x, READ_IMAGE(src, sampler, GET_IMAGE_WIDTH(src) - 1 - x));
    }""",
    "k",
)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("channels", CHANNELS)
def test_the_dialect_sees_a_format_alike_in_an_image_and_a_buffer(opencl, name, channels):
    values, src = textured((40,), channels, name)
    scale = np.iinfo(values.dtype).max if "norm" in name else 1
    values = np.maximum(values, -scale) if "snorm" in name else values
    expected = np.tile(np.float32([0, 0, 0, 1]), (40, 1))
    expected[:, :channels] = values.astype(np.float32) / np.float32(scale)
    # A part of an image is passed as a buffer.
    for part in (np.s_[:], np.s_[1:]):
        dst, seen = src.copy()[part], vm.empty((40, 4))[part]
        used = EXCHANGE.profile(src[part], dst, seen).storages
        assert used["src"] == used["dst"] == (expected_storage(src) if len(dst) == 40 else "buffer")
        assert_same(seen, expected[part])
        assert_same(dst, values[part][::-1])


def test_the_dialect_rounds_and_clamps_normalised_writes(opencl):
    source = """__kernel void k(IMAGE_dst_TYPE dst, __global const float* values) {
        WRITE_IMAGE(dst, get_global_id(0), values[get_global_id(0)]);
    }"""
    dst = vm.empty(5, "uint8", storage=vm.Texture(normalized=True))
    vm.Kernel(source, "k")(dst, np.float32([-1, 10.49 / 255, 10.51 / 255, 7, np.nan]))
    assert_same(dst, np.uint8([0, 10, 11, 255, 0]))
