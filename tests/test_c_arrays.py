"""Devices, arrays and files through C."""

import ctypes as ct

import numpy as np
import pytest

import voxmill as vm
from c_library import C, assert_same, calibration, session, sizes
from support import DTYPES, STORAGES, noise


@pytest.fixture
def c(device):
    with session(device.name if device.is_opencl else "cpu") as opened:
        yield opened


def test_the_devices_are_pythons(c, device):
    for index, expected in zip(range(c.device_count()), vm.devices(), strict=True):
        it = c.device_describe(c.device_at(index))
        assert (it.name.decode(), it.driver.decode()) == (expected.name, expected.driver)
        assert (it.is_gpu, it.is_opencl) == (expected.is_gpu, expected.is_opencl)
        assert it.has_float64 == expected.has_float64
        assert bool(it.total_memory) == expected.is_opencl
    assert c.device_describe(c.array_device(c.array([1]))).name.decode() == device.name
    assert c.device_describe(c.device_best()).name.decode() in {it.name for it in vm.devices()}
    c.device_synchronize(c.device)
    c.device_release_memory(c.device)


@pytest.mark.parametrize("dtype", [*DTYPES, "complex64"])
def test_every_type_comes_back_from_either_storage(c, dtype):
    for shape in [(), (0, 3), (3, 5), (2, 1, 3, 2, 2)]:
        pixels = np.asarray(noise(shape, "int8")).astype(dtype)
        for storage in STORAGES:
            array = c.array(pixels, storage)
            assert c.array_describe(array).storage == C[storage.upper()]
            assert_same(c.fetch(array), pixels)


VIEWS = {
    "padded rows": lambda it: it[:, :, :5],
    "padded planes": lambda it: it[:, :3],
    "one of several channels": lambda it: it[..., 1],
    "steps": lambda it: it[::2, 1::2, ::3],
    "transposed": lambda it: it.T,
    "dense": lambda it: it[1:2],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_strides_lead_in_and_out(c, view):
    whole = noise((3, 4, 7), "uint16")
    part, target = view(whole), np.zeros_like(whole)
    strides = sizes(part.strides)
    size = 2 + sum(
        (length - 1) * step for length, step in zip(part.shape, part.strides, strict=True)
    )
    form = C["UINT16"], part.ndim, sizes(part.shape)
    array = c.array_new(c.device, C["BUFFER"], *form, strides, part, size)
    assert_same(c.fetch(array), part)

    other = c.array_zeros(c.device, C["IMAGE"], *form)
    assert not c.fetch(other).any()
    c.array_write(other, strides, part, size)
    c.array_read(other, strides, view(target), size)
    assert_same(view(target), part)
    view(target)[...] = 0
    assert not target.any()


def test_memory_need_not_be_aligned_and_any_byte_is_true(c):
    pixels = noise((9,), "float32")
    shifted = np.frombuffer(b"." + pixels.tobytes(), "uint8")[1:]
    assert_same(
        c.fetch(c.array_new(c.device, 0, C["FLOAT32"], 1, sizes([9]), None, shifted, 36)), pixels
    )
    mask = c.array_new(c.device, 0, C["BOOL"], 1, sizes([3]), None, np.uint8([0, 255, 2]), 3)
    assert c.fetch(mask).view("uint8").tolist() == [0, 1, 1]
    assert c.run("sum", ct.c_void_p(mask)) == 2


def test_a_view_shares_pixels_and_a_copy_does_not(c):
    pixels = noise((3, 4, 5), "uint8")
    array = c.array_calibrate(c.array(pixels), calibration("CYX", (2, 3), "nm", "a\nb\nc"))
    places = [(c.device, "BUFFER"), (c.device, "IMAGE"), (c.device_select("cpu"), "BUFFER")]
    copies = [c.array_copy(array, device, C[storage]) for device, storage in places]
    view = c.array_view(array, 3, sizes([1, 2, 0]), sizes([2, 2, 3]))
    assert c.about(view) == ("CYX", (2, 3), "nm", ["b", "c"], None)
    c.array_write(view, sizes([0, 0, 0]), np.uint8([7]), 1)
    for copy in copies:
        assert_same(c.fetch(copy), pixels)
        assert c.about(copy) == c.about(array)
    pixels[1:, 2:, :3] = 7
    assert_same(c.fetch(array), pixels)
    assert c.about(c.array(pixels)) == (None,) * 5


def test_files_keep_their_calibration(c, tmp_path):
    pixels, path = noise((2, 3, 2, 4, 5), "uint16"), tmp_path / "Zellkerne µ 核.ome.tif"
    about = "TZCYX", (2.0, 0.5, 0.25), "um", ["DAPI", "α-tubulin"], 1.5  # noqa: RUF001
    given = calibration(*about[:3], "\n".join(about[3]), about[4])
    c.file_write(path, c.array_calibrate(c.array(pixels), given))
    scan = vm.io.read(path)
    assert_same(scan.data, pixels)
    assert (scan.axes, scan.spacing, scan.unit, list(scan.channels), scan.interval) == about

    whole = c.file_read(path, c.device, None)
    assert c.about(whole) == about
    assert_same(c.fetch(whole), pixels)
    options = c.arguments(series=0, level=0, apply_palette=False, T=-1, C=1, X=[1, 3])
    part = c.file_read(path, c.device, options)
    assert c.about(part) == ("ZYX", about[1], "um", about[3][1:], None)
    assert_same(c.fetch(part), pixels[-1, :, 1, :, 1:3])

    c.file_write(tmp_path / "plain.tif", c.array(pixels[0, 0]))
    assert vm.io.read(tmp_path / "plain.tif").axes == "ZYX"
