"""Launch sizes, timing, threads, literals and build errors."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import voxmill as vm
from support import assert_same, output_of

COUNT = """
__kernel void count(__global int* counts, __global int* sizes) {
    %s
    const size_t at = (get_global_id(2) * 9 + get_global_id(1)) * 13 + get_global_id(0);
    counts[at] += 1 + get_group_id(0) + 10 * get_group_id(1) + 100 * get_group_id(2);
    if (at == 0) for (int axis = 0; axis < 3; axis++) {
        sizes[axis] = get_global_size(axis);
        sizes[3 + axis] = get_num_groups(axis);
    }
}"""


@pytest.mark.parametrize("wait", ["", "barrier(CLK_LOCAL_MEM_FENCE);"], ids=["alone", "together"])
@pytest.mark.parametrize("size", [(3, 7, 11), (4, 8, 12), (1, 1, 3), (0, 7, 11)], ids=str)
def test_exactly_the_global_size_runs_whatever_the_group(opencl, wait, size):
    group, expected = (2, 4, 4), np.zeros((5, 9, 13), np.int32)
    counts, sizes = vm.asarray(expected), vm.asarray(np.zeros(6, np.int32))
    vm.Kernel(COUNT % wait, "count")(
        counts, sizes, global_size=np.array(size), local_size=list(group)
    )
    z, y, x = np.indices(size)
    expected[: size[0], : size[1], : size[2]] = 1 + x // 4 + 10 * (y // 4) + 100 * (z // 2)
    assert_same(counts, expected)
    if all(size):
        assert sizes.numpy().tolist() == [*size[::-1], *np.ceil(np.divide(size, group))[::-1]]


def test_the_global_size_is_that_of_the_first_array_written(opencl):
    source = """__kernel void k(__global int* table, __global int* out) {
        out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = table[0] + get_global_id(1);
    }"""
    out = vm.empty((3, 67), "int32")
    vm.Kernel(source, "k")(np.int32([5]), out)
    assert_same(out, np.repeat(np.int32([[5], [6], [7]]), 67, axis=1))
    with pytest.raises(TypeError, match="writes no array, so give global_size"):
        vm.Kernel("__kernel void k(__global const int* a) {}", "k")(out)


def test_a_required_group_size_is_used(opencl):
    source = """__kernel __attribute__((reqd_work_group_size(4, 1, 1)))
        void k(__global int* out) { out[get_global_id(0)] = get_local_id(0); }"""
    kernel, out = vm.Kernel(source, "k"), vm.empty(6, "int32")
    kernel(out)
    assert_same(out, np.int32([0, 1, 2, 3, 0, 1]))
    with pytest.raises(ValueError, match=r"requires \(1, 1, 4\)"):
        kernel(out, local_size=2)


ADD = "__kernel void add(__global int* total, int amount) { total[get_global_id(0)] += amount; }"


def test_a_profile_gives_the_devices_time(opencl):
    total = vm.asarray(np.zeros(100, np.int32))
    assert vm.Kernel(ADD, "add").profile(total, 3).seconds > 0
    assert total.sum() == 300


@pytest.mark.parametrize("storage", ["buffer", "image"])
def test_threads_share_a_kernel_and_lose_no_update(opencl, storage):
    add, total = vm.Kernel(ADD, "add"), vm.asarray(np.zeros(20, np.int32), storage=storage)

    def work(amount):
        for _ in range(10):
            add(total, amount)
            add(total[5:], amount)
            assert total.min() > 0

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(1, 9)))
    assert_same(total, np.int32([360] * 5 + [720] * 15))


def test_double_literals_work_with_float_vectors(opencl):
    source = """__kernel void k(__global float4* out) {
        float4 v = (float4)(1, 2, 3, 4);
        v *= sqrt(0.5);
        *out = v;
    }
    __kernel void other(__global double* out) { *out = 0.1; }"""
    out = vm.empty(4)
    vm.Kernel(source, "k")(out)
    assert_same(out, np.float32([1, 2, 3, 4]) * np.sqrt(np.float32(0.5)))


@pytest.mark.parametrize("dtype", ["float64"])
def test_a_kernel_that_works_in_double_keeps_its_precision(opencl, dtype):
    source = """typedef double precise;
    __kernel void k(__global precise* wide, __global float4* narrow) {
        float4 v = (float4)(1, 2, 3, 4);
        wide[0] = 0.1; v *= sqrt(0.5); wide[1] = M_PI / 3.0;
        *narrow = v;
    }"""
    wide, narrow = vm.empty(2, dtype), vm.empty(4)
    vm.Kernel(source, "k")(wide, narrow, global_size=1)
    assert_same(wide, np.array([0.1, np.pi / 3]))
    assert_same(narrow, np.float32([1, 2, 3, 4]) * np.sqrt(np.float32(0.5)))


def test_a_product_is_rounded_before_it_is_added(opencl):
    source = "__kernel void k(__global float* v) { v[0] = v[0] * v[0] - v[1]; }"
    values = vm.asarray(np.float32([1 + 2**-12, 1 + 2**-11]))
    vm.Kernel(source, "k")(values, global_size=1)
    assert float(values[0]) == 0


BROKEN = """// A comment, so that line 1 is not the kernel.
float twice(float value) { return 2 * value; }
__kernel void k(IMAGE_out_TYPE out) {
    WRITE_IMAGE(out, 0, twice(1) + missing);
    also wrong;
}"""


def test_a_build_error_shows_the_users_own_line(opencl, tmp_path):
    (tmp_path / "my kernels.cl").write_text(BROKEN)
    for source, name in [(BROKEN, "<source>"), (tmp_path / "my kernels.cl", "my kernels.cl")]:
        with pytest.raises(vm.BuildError) as caught:
            vm.Kernel(source, "k", constants={"N": 1})(vm.empty(3, storage="image"))
        first, line, caret = str(caught.value).splitlines()
        assert re.fullmatch(
            f"kernel k: {name}, line 4, column 36: .*undeclared.* 'missing'.*", first
        )
        assert (line, caret.index("^")) == (BROKEN.splitlines()[3], line.index("missing"))
        assert "also" in caught.value.log


def test_a_changed_header_is_noticed(opencl, tmp_path):
    source = (
        f'#include "{tmp_path}/value.h"\n__kernel void k(__global int* out) {{ *out = VALUE; }}'
    )
    out = vm.empty(1, "int32")
    for value in (1, 2):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        vm.Kernel(source, "k")(out)
        assert int(out) == value


def test_the_native_device_says_what_to_select_or_install(opencl, tmp_path):
    with pytest.raises(RuntimeError, match='native CPU: select "opencl"'):
        vm.Kernel(ADD, "add")(vm.empty(3, "int32", device="cpu"), 1)
    code = f"""
import voxmill as vm
try:
    vm.Kernel({ADD!r}, "add")(vm.empty(3, "int32", device="cpu"), 1)
except vm.Error as error:
    print(any(device.is_opencl for device in vm.devices()), error)
"""
    printed = output_of(code, OCL_ICD_VENDORS=f"{tmp_path}/")
    assert ('select "opencl"' if printed.startswith("True") else "pocl-opencl-icd") in printed
