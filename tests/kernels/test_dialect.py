"""One kernel in the CLIJ dialect gives one result from buffers and images of every kind."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

import voxmill as vm
from support import DTYPES, STORAGES, assert_same, expected_storage, noise

IDS = "const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);"
SHAPES = [(7,), (5, 7), (3, 5, 7)]
ROW = np.float32([1, 2, 3, 4])


def kernel(body, before="", parameters="", **constants):
    head = f"__kernel void k(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst{parameters})"
    return vm.Kernel(f"{before}\n{head} {{ {IDS}\n{body}\n}}", "k", constants)


def applied(kernel, source, storages, *arguments, dtype=None, shape=None, **sizes):
    """Also asserts that images reach the kernel as real images."""
    src = vm.asarray(source, storage=storages[0])
    dst = vm.asarray(np.zeros(shape or source.shape, dtype or source.dtype), storage=storages[1])
    used = kernel.profile(src, dst, *arguments, **sizes).storages
    assert used == {"src": expected_storage(src), "dst": expected_storage(dst, written=True)}
    return dst


@pytest.fixture(params=STORAGES)
def both(request, opencl):
    return (request.param,) * 2


SHIFT = kernel(
    """WRITE_IMAGE(dst, POS_dst_INSTANCE(x, y, z, 0),
                   READ_IMAGE(src, sampler, POS_src_INSTANCE(x + 1, y - 1, z + 1, 0)).x);""",
    "__constant sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;",
)


def shifted(source):
    window = (slice(2, None), slice(0, -2), slice(2, None))[-source.ndim :]
    return np.pad(source, 1)[window]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_storage_dimension_and_type(both, shape, dtype):
    source = noise(shape, dtype)
    assert_same(applied(SHIFT, source, both), shifted(source))


@pytest.mark.parametrize("storages", [("buffer", "image"), ("image", "buffer")], ids=str)
def test_mixed_storages_and_types(opencl, storages):
    for shape in SHAPES:
        source = noise(shape, "int16")
        assert_same(applied(SHIFT, source, storages, dtype="float32"), shifted(source).astype("f4"))


def test_any_position_type_fits_any_dimension(both):
    positions = ["x", "(int2)(x, 9)", "(int4)(x, 9, 9, 0)", "(float2)(x, 9)", "get_global_id(0)"]
    reads = " + ".join(f"READ_src_IMAGE(src, sampler, {at}).x" for at in positions)
    summed = kernel(f"WRITE_dst_IMAGE(dst, (int4)(x, 5, 5, 0), {reads});")
    assert_same(applied(summed, ROW, both), ROW * 5)
    first_row = kernel("WRITE_IMAGE(dst, x, READ_IMAGE(src, sampler, x + 0.5f).x);")
    volume = noise((2, 3, 4))
    assert_same(applied(first_row, volume, both, shape=(4,)), volume[0, 0])


@pytest.mark.parametrize("shape", SHAPES[1:], ids=str)
def test_one_kernel_reduces_any_dimension(both, shape):
    project = kernel("""
        float sum = 0;
        for (int i = 0; i < GET_IMAGE_WIDTH(src); i++)
            sum += READ_IMAGE(src, sampler, (int4)(i, x, y, 0)).x;
        WRITE_IMAGE(dst, (int2)(x, y), sum);""")
    source = noise(shape, "uint8")
    result = applied(project, source, both, dtype="float32", shape=shape[:-1])
    assert_same(result, source.sum(axis=-1, dtype="float32"))


SAMPLE = kernel(
    "WRITE_IMAGE(dst, (int4)(x, y, z, 0), READ_IMAGE(src, s, (float4)(x, y, z, 0) * by + at).x);",
    parameters=", sampler_t s, float4 by, float4 at",
)
BORDERS = {
    "clamp_to_edge": "nearest",
    "clamp": "grid-constant",
    "repeat": "grid-wrap",
    "mirrored_repeat": "reflect",
}


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_borders_and_filtering_agree_with_scipy(both, shape, dtype):
    source = noise(shape, "uint8").astype(dtype)
    positions = np.indices(shape) * 2.5 - 4.3
    for address, linear, normalized in itertools.product(BORDERS, (False, True), (False, True)):
        unit = np.resize(shape[::-1], 4) if normalized else np.ones(4)
        arguments = (
            vm.Sampler(address, linear=linear, normalized=normalized),
            2.5 / unit,
            -4.3 / unit,
        )
        result = applied(SAMPLE, source, both, *arguments, dtype="float32")
        expected = ndimage.map_coordinates(
            source.astype(float), positions - 0.5, order=int(linear), mode=BORDERS[address]
        )
        np.testing.assert_allclose(result, expected, atol=255e-5, err_msg=address)


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_a_sampler_may_be_global_local_or_handed_to_a_helper(both, dtype):
    samplers = kernel(
        """const sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
           const POS_src_TYPE between = POS_src_INSTANCE(x + 0.75f, 0, 0, 0);
           WRITE_IMAGE(dst, (int2)(x, 0), at(src, zero_border, x - 2));
           WRITE_IMAGE(dst, (int2)(x, 1), READ_IMAGE(src, linear, between).x);""",
        """const sampler_t zero_border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP;
           float at(IMAGE_src_TYPE image, sampler_t how, int x) {
               return READ_src_IMAGE(image, how, x).x;
           }""",
    )
    result = applied(samplers, ROW.astype(dtype), both, dtype="float32", shape=(2, 4))
    assert_same(result, np.float32([[0, 0, 1, 2], [1.25, 2.25, 3.25, 4]]))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_a_position_variable_keeps_its_fraction(both, shape):
    half_left = kernel("""
        const POS_src_TYPE at = POS_src_INSTANCE(x - 0.5f, y, z, 0);
        WRITE_IMAGE(dst, (int4)(x, y, z, 0), READ_IMAGE(src, CLK_ADDRESS_CLAMP, at).x);""")
    source = noise(shape)
    assert_same(applied(half_left, source, both), np.insert(source[..., :-1], 0, 0, axis=-1))


def test_a_typedef_of_a_sampler_is_a_sampler(both):
    left = kernel(
        "WRITE_IMAGE(dst, x, READ_IMAGE(src, how, x - by).x);",
        "typedef sampler_t How; typedef const How Way; typedef uint Steps;",
        ", Way how, Steps by",
    )
    assert_same(applied(left, ROW, both, vm.Sampler("clamp"), 0), ROW)
    with pytest.raises(TypeError, match="by takes Steps"):
        applied(left, ROW, both, vm.Sampler(), vm.Sampler())


def test_a_numpy_vector_is_not_one_of_the_arrays(opencl):
    body = "#ifndef USE_DOUBLE\nWRITE_IMAGE(dst, x, v.y);\n#endif"
    result = applied(
        kernel(body, parameters=", float2 v"), ROW, ("buffer",) * 2, np.array([1.0, 2])
    )
    assert_same(result, np.float32([2] * 4))


def test_large_ids_survive_a_nearest_read_at_a_fraction(both):
    ids = np.uint32([16777216, 16777217, 16777219, 4_000_000_001])
    arguments = vm.Sampler(normalized=True), (0.25, 0, 0, 0), (0.1, 0, 0, 0)
    assert_same(applied(SAMPLE, ids, both, *arguments), ids)


def test_conversions_saturate_and_keep_integers_exact(both):
    convert = kernel("WRITE_IMAGE(dst, x, CONVERT_dst_PIXEL_TYPE(READ_IMAGE(src, sampler, x).x));")
    reals = np.float32([3e9, -3e9, np.nan, 2.9, -2.9])
    assert_same(
        applied(convert, reals, both, dtype="i4"), np.int32([2**31 - 1, -(2**31), 0, 2, -2])
    )
    assert_same(applied(convert, reals, both, dtype="u1"), np.uint8([255, 0, 0, 2, 0]))
    ids = np.uint32([16777217, 4_000_000_000])
    assert_same(applied(convert, ids, both, dtype="i4"), np.int32([16777217, 2**31 - 1]))


def test_a_write_outside_is_ignored_and_other_pixels_stay(both):
    scatter = kernel("WRITE_IMAGE(dst, (int2)(3 * x - 3, 1), READ_IMAGE(src, sampler, x).x);")
    dst = vm.asarray(np.full((2, 4), 9, np.float32), storage=both[1])
    scatter(vm.asarray(ROW, storage=both[0]), dst, global_size=4)
    assert_same(dst, np.float32([[9, 9, 9, 9], [2, 9, 9, 3]]))


@pytest.mark.parametrize(
    "body",
    [
        "WRITE_IMAGE(dst, x, READ_IMAGE(dst, sampler, x).x + READ_IMAGE(src, sampler, x).x);",
        "dst[x] += READ_IMAGE(src, sampler, x).x;",
        "atomic_add(dst + x, READ_IMAGE(src, sampler, x).x);",
        "#define AT(it) READ_IMAGE(it, sampler, x).x\nWRITE_IMAGE(dst, x, AT(dst) + AT(src));",
    ],
    ids=["read and written", "indexed", "atomic", "behind a macro"],
)
def test_a_buffer_stands_in_where_an_image_cannot_do(opencl, body):
    src, dst = (vm.asarray(ROW * scale, "int32", storage="image") for scale in (1, 10))
    before = opencl.stats()
    assert kernel(body).profile(src, dst).storages["dst"] == "buffer"
    assert opencl.stats()["bytes_downloaded"] == before["bytes_downloaded"]
    assert opencl.stats()["bytes_uploaded"] == before["bytes_uploaded"]
    assert dst.physical_storage == expected_storage(dst)
    assert_same(dst, np.int32([11, 22, 33, 44]))


def test_an_array_too_wide_for_an_image_works_the_same(opencl):
    source = noise((2, 70000), "uint8")
    src, dst = vm.asarray(source, storage="image"), vm.empty(source.shape, "uint8", storage="image")
    assert SHIFT.profile(src, dst, global_size=(2, 100)).storages["src"] == "buffer"
    assert (src.storage, src.physical_storage) == ("image", "buffer")
    assert_same(dst[:, :100], shifted(source)[:, :100])


def test_views_and_one_array_as_both_arguments(both):
    source = noise((3, 5, 7))
    stack = vm.asarray(source, storage=both[0])
    SHIFT(stack[0, ::-1], stack[2])
    source[2] = shifted(source[0, ::-1])
    assert_same(stack, source)
    SHIFT(stack, stack)
    assert_same(stack, shifted(source))


def builds(device):
    return device.stats()["programs_compiled"] + device.stats()["programs_loaded"]


def test_a_new_size_builds_nothing_even_with_helpers(opencl):
    flip = kernel(
        "WRITE_IMAGE(dst, (int2)(x, y), READ_IMAGE(src, sampler, (int2)(last() - x, y)).x);",
        "int last(void);\nint width(void) { return GET_IMAGE_WIDTH(src); }\n"
        "int last(void) { return width() - 1; }",
    )
    before = builds(opencl)
    for shape in [(3, 4), (9, 70), (2, 2)]:
        assert_same(applied(flip, noise(shape), ("image", "buffer")), noise(shape)[:, ::-1])
    assert builds(opencl) == before + 1


def test_a_size_may_be_a_constant_expression(both):
    reverse = kernel("""
        float row[IMAGE_SIZE_src_WIDTH];
        for (int i = 0; i < IMAGE_SIZE_src_WIDTH; i++) row[i] = READ_IMAGE(src, sampler, i).x;
        #if IMAGE_SIZE_src_WIDTH > 4
        row[0] = -1;
        #endif
        WRITE_IMAGE(dst, x, row[IMAGE_SIZE_src_WIDTH - 1 - x]);""")
    assert_same(applied(reverse, ROW, both), ROW[::-1])
    assert_same(applied(reverse, np.arange(5, dtype="f4"), both), np.float32([4, 3, 2, 1, -1]))


def test_constants_and_the_macros_for_what_is_present(opencl):
    body = """
        #if defined(USE_UCHAR) && defined(USE_FLOAT) && defined(USE_1D) && !defined(USE_2D)
        const KIND value = sizeof(IMAGE_src_PIXEL_TYPE) + N-OFFSET + sizeof(M_PI);
        WRITE_IMAGE(dst, x, value + READ_IMAGE(src, sampler, x).x);
        #endif"""
    with_constants = kernel(body, N=30, OFFSET=-0.5, KIND="float")
    assert_same(applied(with_constants, ROW.astype("u1"), ("buffer",) * 2, dtype="f4"), ROW + 35.5)


def test_other_kernels_in_the_file_do_not_get_in_the_way(opencl):
    source = """
        __kernel void count(IMAGE_counts_TYPE counts, IMAGE_out_TYPE out) { atomic_inc(counts); }
        float unused(IMAGE_other_TYPE other) { return READ_IMAGE(other, sampler, 0).x; }
        __kernel void seven(IMAGE_out_TYPE out) { WRITE_IMAGE(out, get_global_id(0), 7); }"""
    out = vm.empty(3, storage="image")
    assert vm.Kernel(source, "seven").profile(out).storages == {"out": expected_storage(out)}
    assert_same(out, np.float32([7, 7, 7]))


def test_a_kernel_that_a_macro_defines_takes_arguments_by_name(opencl):
    source = """
        #define DEFINE(name) __kernel void name(IMAGE_out_TYPE out) { \\
            WRITE_IMAGE(out, get_global_id(0), GET_IMAGE_WIDTH(out)); }
        DEFINE(width)"""
    width, out = vm.Kernel(source, "width"), vm.empty(3)
    width(out=out)
    assert_same(out, np.float32([3, 3, 3]))
    with pytest.raises(TypeError, match="pass it by name"):
        width(out)


def test_a_plain_image_beside_the_dialect(images):
    source = """
        __constant sampler_t sampler = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP;
        __kernel void k(__read_only image1d_t src, IMAGE_dst_TYPE dst) {
            const int x = get_global_id(0);
            WRITE_IMAGE(dst, x, read_imagef(src, sampler, x + 0.75f).x);
        }"""
    dst = vm.empty(4)
    vm.Kernel(source, "k")(vm.asarray(ROW), dst)
    assert_same(dst, np.float32([1.25, 2.25, 3.25, 3]))
