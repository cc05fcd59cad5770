"""Arguments are checked against the kernel's real signature."""

import ctypes
import re

import numpy as np
import pytest

import voxmill as vm
from support import STORAGES, assert_same, noise, output_of

SCALARS = {
    "uchar": "uint8",
    "char": "int8",
    "ushort": "uint16",
    "short": "int16",
    "uint": "uint32",
    "int": "int32",
    "ulong": "uint64",
    "long": "int64",
    "float": "float32",
    "double": "float64",
}

SOURCE = """
typedef float real;
typedef float2 pair;
typedef struct { float x, y; } Point;
typedef struct { int value; } Print;
typedef __global real* Reals;
enum Side { LEFT, RIGHT };

__kernel void mixed(__global float* out, float a, int b, uchar c, float2 d) {
    out[0] = a; out[1] = b; out[2] = c; out[3] = d.x; out[4] = d.y;
}
__kernel void named(Reals out, real a, pair b, Point p, Print q, enum Side side) {
    out[0] = a; out[1] = b.y; out[2] = p.x; out[3] = p.y; out[4] = q.value + (int)side;
}
__kernel void lengths(__global const Point* points, __global real* out) {
    out[get_global_id(0)] = points[get_global_id(0)].x + points[get_global_id(0)].y;
}
__kernel void reverse(__global int* values, __local int* shared) {
    shared[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
}
__kernel void scale(__global float* src, __constant float* factor, __global float4* dst) {
    dst[get_global_id(0)] = vload4(get_global_id(0), src) * factor[0];
}
"""
MIXED, NAMED = vm.Kernel(SOURCE, "mixed"), vm.Kernel(SOURCE, "named")
POINT = np.dtype([("x", "f4"), ("y", "f4")])


@pytest.fixture
def out(opencl):
    return vm.empty(5)


@pytest.mark.parametrize(("name", "dtype"), SCALARS.items())
def test_scalars_and_vectors_of_every_type(opencl, name, dtype):
    widths = (2, 3, 4, 8, 16)
    vectors = "".join(f", {name}{n} v{n}" for n in widths)
    stores = "".join(
        f"vstore{n}(v{n}, 0, out + {1 + sum(widths[:i])});" for i, n in enumerate(widths)
    )
    source = (
        f"__kernel void k(__global {name}* out, {name} one{vectors}) {{ *out = one; {stores} }}"
    )
    values, out = noise(34, dtype), vm.empty(34, dtype)
    one, *rest = np.split(values, np.cumsum([1, *widths[:-1]]))
    kernel = vm.Kernel(source, "k")
    kernel(out, one.item(), rest[0].tolist(), tuple(rest[1]), *rest[2:], global_size=1)
    assert_same(out, values)
    with pytest.raises(TypeError, match=f"v3 takes {name}3, and got"):
        kernel(out, 0, (0, 0), (0, 0, 0, 0), *rest[2:])


def test_arguments_bind_by_position_or_name_and_numbers_convert(out):
    MIXED(out, 2, d=(1, 2.5), c=True, b=np.int64(-7), global_size=1)
    assert_same(out, np.float32([2, -7, 1, 1, 2.5]))


def test_typedefs_and_structs_are_what_they_stand_for(out):
    class Point(ctypes.Structure):
        _fields_ = (("x", ctypes.c_float), ("y", ctypes.c_float))

    record = np.array((3, 4), POINT)
    for point in (record, record[()], record.tobytes(), Point(3, 4), np.float32([3, 4])):
        out.fill(0)
        NAMED(out, 2, (0, 7), point, np.int32(5).tobytes(), 1, global_size=1)
        assert_same(out, np.float32([2, 7, 3, 4, 6]))
    vm.Kernel(SOURCE, "lengths")(np.array([(1, 2)] * 5, POINT), out)
    assert_same(out, np.float32([3] * 5))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"b": 2.5}, TypeError, "b takes int, and got 2.5"),
        ({"c": 300}, OverflowError, "c takes uchar, and got 300"),
        ({"c": -1}, OverflowError, "c takes uchar, and got -1"),
        ({"b": np.nan}, TypeError, "b takes int, and got NaN"),
        ({"a": 1e300}, OverflowError, "a takes float, and got 1e300"),
        ({"a": (1, 2)}, TypeError, "a takes float, and got (1, 2)"),
        ({"d": 1}, TypeError, "d takes float2, and got 1"),
        ({"a": "2"}, TypeError, "a: expected a number"),
        ({"a": None}, TypeError, "a: expected a number"),
        ({"a": vm.Sampler()}, TypeError, "a takes float, and got a sampler"),
        ({"b": b"1234"}, TypeError, "b takes int, and got 4 bytes"),
        ({"a": np.zeros(9, "f4")}, TypeError, "a takes float, and got an array of float32"),
        (
            {"out": np.zeros(5, "i4")},
            TypeError,
            "out takes an array of float, and got an array of int32",
        ),
        ({"e": 1}, TypeError, "there is no parameter e; the parameters are out, a, b, c, d"),
        ({"c": ...}, TypeError, "c is missing, and takes uchar"),
        ({"global_size": (1, 1, 1, 1)}, ValueError, "global_size is (1, 1, 1, 1)"),
        ({"local_size": (1, 1)}, ValueError, "local_size is (1, 1), and must have 1"),
        ({"local_size": 10**6}, ValueError, "local_size is (1000000,), and this device allows"),
    ],
    ids=str,
)
def test_an_error_names_kernel_parameter_and_both_types(out, changes, error, message):
    arguments = {"out": out, "a": 1, "b": 1, "c": 1, "d": (1, 1), "global_size": 1} | changes
    with pytest.raises(error, match=re.escape(f"kernel mixed: {message}")) as caught:
        MIXED(**{name: value for name, value in arguments.items() if value is not ...})
    assert isinstance(caught.value, vm.Error)


def test_wrong_counts_structs_and_names(out):
    point, four = bytes(8), bytes(4)
    for call, message in [
        (lambda: MIXED(out, 1, 1, 1, (1, 1), 1), "too many arguments"),
        (lambda: MIXED(out, 1, 1, 1, (1, 1), a=1), "a is given twice"),
        (lambda: NAMED(out, 2, (0, 7), 3, four, 1), r"p takes Point \(8 bytes of plain data\)"),
        (lambda: NAMED(out, 2, (0, 7), four, four, 1), "p takes Point .* got 4 bytes"),
        (lambda: NAMED(out, 2, (0, 7), point, 5, 1), "q takes Print .* got 5"),
        (
            lambda: NAMED(out.astype("i4"), 2, (0, 7), point, four, 1),
            r"out takes an array of \w+ \(float\)",
        ),
        (lambda: vm.Kernel(SOURCE, "lengths")(out, out), "points takes .* not a whole number"),
        (lambda: vm.Kernel(SOURCE, "mixd")(out), "no kernel mixd; it has: .*mixed"),
    ]:
        with pytest.raises(vm.Error, match=message):
            call()


def test_checks_are_the_same_for_a_cached_program(opencl, tmp_path):
    code = f"""
import voxmill as vm
out, kernel = vm.empty(5), vm.Kernel({SOURCE!r}, "named")
kernel(side=0, q=bytes(4), p=bytes(8), b=(0, 0), a=2, out=out, global_size=1)
try:
    kernel(out, 2, (0, 0), 3, bytes(4), 0)
except TypeError as error:
    print(float(out[0]), error, out.device.stats()["programs_compiled"] > 0)
"""
    runs = [output_of(code, VOXMILL_DEVICE=opencl.name, VOXMILL_CACHE_DIR=tmp_path) for _ in "12"]
    start = "2.0 kernel named: p takes Point (8 bytes of plain data), and got 3"
    assert runs == [f"{start} True", f"{start} False"]


def test_local_memory(opencl):
    reverse, values = vm.Kernel(SOURCE, "reverse"), vm.asarray(np.arange(10), "int32")
    reverse(values, vm.LocalMemory(16), local_size=4)
    assert_same(values, np.int32([3, 2, 1, 0, 7, 6, 5, 4, 9, 8]))
    for wrong, message in [
        (values, "shared takes local memory of int"),
        (vm.LocalMemory(6), "not a whole number"),
        (vm.LocalMemory(1 << 30), "bytes of local memory, and the device has"),
    ]:
        with pytest.raises(vm.Error, match=message):
            reverse(values, wrong, local_size=4)


@pytest.mark.parametrize("storage", STORAGES)
def test_a_pointer_gets_a_buffer_and_is_written_back(opencl, storage):
    source = noise(24)
    dst = vm.empty((6, 4), storage=storage)
    used = vm.Kernel(SOURCE, "scale").profile(
        vm.asarray(source, storage=storage), np.float32([2]), dst
    )
    assert used.storages == dict.fromkeys(("src", "factor", "dst"), "buffer")
    assert_same(dst, source.reshape(6, 4) * 2)


def test_a_numpy_argument_is_written_back(opencl):
    host = np.zeros(10, np.float32)
    MIXED(host[::2], 1, 2, 3, (4, 5), global_size=1)
    assert host.tolist() == [1, 0, 2, 0, 3, 0, 4, 0, 5, 0]
    host.flags.writeable = False
    with pytest.raises(ValueError, match="read-only NumPy array"):
        MIXED(host, 1, 2, 3, (4, 5), global_size=1)


def test_a_pointer_to_3_vectors_needs_room_for_4(opencl):
    kernel = vm.Kernel("kernel void k(global float3* a) { a[get_global_id(0)].z = 5; }", "k")
    padded = vm.asarray(np.zeros((2, 4), np.float32))
    kernel(padded)
    assert_same(padded[:, :3], np.float32([[0, 0, 5]] * 2))
    with pytest.raises(ValueError, match="takes the room of 4"):
        kernel(vm.empty((4, 3)))


def test_a_bool_array_stays_bool(opencl):
    mask = vm.empty(4, bool)
    vm.Kernel("kernel void k(global uchar* m) { m[get_global_id(0)] = get_global_id(0); }", "k")(
        mask
    )
    assert mask.sum() == 3


IMAGES = """
typedef sampler_t How;
typedef image2d_t Plane;
__kernel void shift(Plane src, __write_only image2d_t dst, How how) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x > 0) write_imagef(dst, at, read_imagef(src, how, at + (int2)(1, 0)));
}"""


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("shape", [(6,), (3, 6), (1, 3, 6)], ids=str)
def test_an_image_parameter_gets_an_image_and_is_written_back(images, storage, shape):
    source = noise(shape)
    src, dst = vm.asarray(source, storage=storage), vm.asarray(source * 2, storage=storage)
    used = vm.Kernel(IMAGES, "shift").profile(src, dst, vm.Sampler("clamp")).storages
    assert used == {"src": "image", "dst": "image"}
    assert_same(
        dst, np.concatenate([source[..., :1] * 2, source[..., 2:], source[..., :1] * 0], -1)
    )


def test_what_cannot_be_the_declared_image_is_refused(images):
    shift, good = vm.Kernel(IMAGES, "shift"), vm.empty((3, 6))
    for arguments, message in [
        ((good, 3, vm.Sampler()), "dst takes an array as a write-only image2d_t, and got 3"),
        (
            (vm.empty((5, 5, 5)), good, vm.Sampler()),
            "src takes .* read-only image2d_t.* too many axes",
        ),
        ((good.astype("u1"), good, vm.Sampler()), "read_imagef .* need the suffix ui"),
        ((vm.empty((2, 70000)), good, vm.Sampler()), "from one pixel to .* IMAGE_src_TYPE"),
        ((good, good, 0), "how takes sampler_t"),
        ((good, good, vm.Sampler("repeat")), "repeats only with normalized"),
    ]:
        with pytest.raises(vm.Error, match=message):
            shift(*arguments)
