"""Arrays to and from PyTorch and CuPy on the GPU: values, ordering and lifetime.

Without CUDA, faults/test_pretend_cuda.py runs these on a stand-in.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest

import voxmill as vm
from cuda_support import (
    CuPy,
    Pretend,
    PretendTensor,
    Torch,
    assert_holds,
    interface_only,
    offering,
    slowly_copied,
    stat,
    staying_on_the_gpu,
)
from support import DTYPES, STORAGES, assert_same, noise, output_of

# Large enough that an Array keeps the shared block in which it arrived.
LARGE = np.arange(1 << 20, dtype="int32")


@pytest.fixture(scope="module", params=[Pretend] if "PRETEND_CUDA" in os.environ else [Torch, CuPy])
def library(request):
    for device in vm.devices():
        if device.is_gpu and hasattr(vm.empty(0, device=device), "__cuda_array_interface__"):
            with device:
                yield request.param()
            return
    pytest.skip("no GPU shares its memory with CUDA")


@pytest.fixture(params=["interface", "dlpack", "dlpack 0"])
def give(request, library):
    """Hands an Array to the library."""
    place = library.new(np.zeros(1)).__dlpack_device__()
    version = (1, 0) if request.param == "dlpack" else None

    def by_dlpack(array):
        capsule = array.__dlpack__(dl_device=place, max_version=version, stream=1)
        return library.from_dlpack(offering(capsule, place))

    return library.take if request.param == "interface" else by_dlpack


@pytest.fixture(params=["default stream", "own stream"])
def stream(request, library):
    return library.stream if request.param == "own stream" else nullcontext


@pytest.mark.parametrize("dtype", [*DTYPES, "complex64", "complex128"])
def test_every_type_passes_both_ways(library, give, dtype):
    for shape in (), (0,), (3, 0, 2), (1,), (19, 37), (2, 3, 1, 5, 7):
        values = np.asarray(noise(shape, dtype))
        tensor = library.new(values)
        with staying_on_the_gpu():
            arrays = vm.asarray(tensor), vm.from_dlpack(tensor), vm.asarray(interface_only(tensor))
            back = give(arrays[0])
        for array in arrays:
            assert_same(array, values)
        assert_holds(library, back, values)


def test_every_half_float_is_widened(library):
    values = np.arange(1 << 16, dtype="uint16").view("float16").reshape(256, 256)
    tensor = library.new(values)
    assert_same(vm.asarray(tensor), values.astype("float32"))
    assert_same(vm.asarray(interface_only(tensor[1:, ::3])), values[1:, ::3].astype("float32"))


def test_any_byte_but_zero_is_true(library):
    mask = interface_only(library.new(np.uint8([0, 1, 2, 255])), typestr="|b1")
    assert vm.asarray(mask).astype("uint8").tolist() == [0, 1, 1, 1]


def test_views_arrive_in_order(library):
    random, values = np.random.default_rng(0), noise((4, 3, 900, 700), "int32")
    tensor, steps = library.new(values), [1, 1, 2, 3, 400]
    steps += [-1, -2, -400] * library.has_negative_strides
    for _ in range(40):
        ends = [np.sort(random.choice(size + 1, 2, replace=False)) for size in values.shape]
        box = tuple(slice(*it.tolist()) for it in ends)
        stepped = tuple(slice(None, None, it) for it in random.choice(steps, 4).tolist())
        axes = random.integers(4, size=2).tolist()
        view = tensor[box][stepped].swapaxes(*axes)
        with staying_on_the_gpu():
            arrays = vm.asarray(view), vm.asarray(interface_only(view))
        for array in arrays:
            assert_same(array, values[box][stepped].swapaxes(*axes))
    repeated = library.broadcast(tensor[0, :, :1, :5], (2, 3, 4, 5))
    assert_same(vm.asarray(repeated), np.broadcast_to(values[0, :, :1, :5], (2, 3, 4, 5)))


def test_a_thin_slice_does_not_bring_its_gaps(library):
    values = noise((3, 1500, 1500), "int32")
    tensor = library.new(values)
    vm.current_device().release_memory()
    before = stat("bytes_in_use")
    assert_same(vm.asarray(tensor[:, :40, 7]), values[:, :40, 7])
    assert stat("peak_bytes_in_use") - before < 3 << 20


@pytest.mark.parametrize("storage", STORAGES)
def test_views_leave_in_order(library, give, storage):
    values = noise((5, 6, 7), "int16")
    array = vm.asarray(library.new(values), storage=storage)
    assert array.storage == storage
    for view in (lambda a: a[1:], lambda a: a[::-1, 2:, ::3], lambda a: a.T):
        assert_holds(library, give(view(array)), view(values))


def test_a_tensor_goes_wherever_an_array_does(library):
    values = noise((9, 11))
    tensor, mask, array = library.new(values), library.new(values > 0), vm.asarray(values)
    with staying_on_the_gpu():
        results = [vm.maximum(tensor, 0), array + tensor, vm.stack([tensor, array]), array[mask]]
        results += [vm.asarray(tensor, "int32"), vm.zeros_like(tensor)]
        results[-1][1:] = tensor[1:]
    expected = [np.maximum(values, 0), values * 2, np.stack([values] * 2), values[values > 0]]
    expected += [values.astype("int32"), np.where(np.arange(9)[:, None], values, 0)]
    for result, wanted in zip(results, expected, strict=True):
        assert_same(result, wanted)
    assert_same(vm.asarray([tensor[1], tensor[0]]), values[[1, 0]])
    assert_same(vm.asarray(tensor, device="cpu"), values)
    assert_same(vm.from_dlpack(tensor, device="cpu"), values)


def test_what_cannot_pass_is_refused(library):
    tensor, array = library.new(np.zeros(8, "float32")), vm.zeros(3)
    place = tensor.__dlpack_device__()
    for error, text, call in [
        (ValueError, "at most 5 axes", lambda: vm.asarray(library.new(np.zeros((1,) * 6)))),
        (ValueError, "strides", lambda: vm.asarray(interface_only(tensor, strides=(3,)))),
        (ValueError, "strides", lambda: vm.asarray(interface_only(tensor, strides=(4, 4)))),
        (ValueError, "has no shape", lambda: vm.asarray(interface_only(tensor, shape=None))),
        (TypeError, "no mask", lambda: vm.asarray(interface_only(tensor, mask=tensor))),
        (TypeError, "little-endian", lambda: vm.asarray(interface_only(tensor, typestr=">f4"))),
        (RuntimeError, "address", lambda: vm.asarray(interface_only(tensor, data=(8, False)))),
        (TypeError, "cannot be written", lambda: vm.sqrt(array, out=tensor[:3])),
        (BufferError, "copied", lambda: vm.from_dlpack(tensor, copy=False)),
        (BufferError, "copied", lambda: array.__dlpack__(dl_device=place, copy=False)),
        (BufferError, "own GPU", lambda: array.__dlpack__(dl_device=(2, place[1] + 1))),
    ]:
        with pytest.raises(error, match=text) as raised:
            call()
        assert isinstance(raised.value, vm.Error)
    assert np.from_dlpack(array).tolist() == [0, 0, 0]


@pytest.mark.parametrize("library", [Torch], indirect=True)
def test_pytorchs_own_kinds_of_tensor(library):
    torch, numbers = library.torch, library.new(np.complex64([1 + 2j]))
    assert vm.asarray(numbers.conj().imag).tolist() == [-2]
    assert vm.from_dlpack(torch.ones(2).pin_memory()).tolist() == [1, 1]
    assert torch.from_dlpack(vm.ones(2)).device.type == "cpu"
    with pytest.raises(TypeError, match="bfloat16: convert it to float32"):
        vm.asarray(numbers.real.bfloat16())
    with pytest.raises(BufferError, match="detach"):
        vm.asarray(numbers.requires_grad_())


@pytest.mark.parametrize("described", [lambda it: it, interface_only], ids=["dlpack", "interface"])
def test_a_tensor_is_read_after_its_queued_work_and_before_later_work(library, stream, described):
    tensor = library.new(LARGE)
    with stream():
        for count in 1, 2, 3:
            library.stall()
            library.add(tensor, 1)
            array = vm.asarray(described(tensor))
            library.add(tensor, 10)
            assert_same(array, LARGE + 11 * count - 10)
        library.host(tensor)


def test_an_array_is_read_after_its_queued_work(library, give, stream):
    with stream():
        for count in range(3):
            assert_holds(library, give(slowly_copied(vm.asarray(LARGE + count))), LARGE + count)


def test_a_block_is_not_refilled_before_voxmills_queued_work(library):
    tensors = [library.new(LARGE + count) for count in range(4)]
    results = [slowly_copied(vm.asarray(tensor)) for tensor in tensors]
    for count, result in enumerate(results):
        assert_same(result, LARGE + count)


@pytest.mark.parametrize("then", ["export", "import", "release"])
def test_a_dropped_tensors_queued_work_still_finds_its_memory(library, give, stream, then):
    other, theirs = vm.asarray(-LARGE), library.new(-LARGE)
    with stream():
        for _ in range(2):
            vm.current_device().release_memory()
            tensor = give(vm.asarray(LARGE))
            library.stall()
            clone = library.clone(tensor)
            del tensor
            if then == "release":
                vm.current_device().release_memory()
            else:
                give(other[...]) if then == "export" else vm.asarray(theirs)
            assert_holds(library, clone, LARGE)


def test_each_side_outlives_the_other(library, give):
    tensor, array = give(vm.asarray(LARGE)), vm.asarray(library.new(LARGE))
    for _ in range(3):
        give(vm.asarray(library.new(-LARGE)))
        vm.current_device().release_memory()
    assert_holds(library, tensor, LARGE)
    assert_same(array, LARGE)


@pytest.mark.parametrize("size", [1, 1001, 1002])
def test_neither_side_sees_the_others_writes(library, give, stream, size):
    values = LARGE[:size]
    array = vm.asarray(values)
    with stream():
        first = give(array)
        array[-1] = -5
        second = give(array)
        library.stall()
        library.add(second, 1)
        third, changed = give(array), np.append(values[:-1], np.int32(-5))
        assert_holds(library, first, values)
        assert_holds(library, second, changed + 1)
        assert_holds(library, third, changed)
    assert_same(array, changed)


def test_blocks_are_counted_reused_and_released(library, give):
    array, device = vm.asarray(LARGE), vm.current_device()
    device.release_memory()
    before, descriptors = stat("bytes_in_use"), len(os.listdir("/proc/self/fd"))
    for _ in range(12):
        tensor = give(array[...])
        assert stat("bytes_in_use") == before + LARGE.nbytes
        del tensor
        vm.asarray(library.new(LARGE))
        array.__dlpack__(dl_device=library.new(np.zeros(1)).__dlpack_device__())
    assert stat("bytes_in_use") == before
    assert LARGE.nbytes <= stat("bytes_cached") < 2 * LARGE.nbytes
    device.release_memory()
    assert stat("bytes_cached") == 0
    assert len(os.listdir("/proc/self/fd")) <= descriptors
    small = vm.asarray(library.new(LARGE[:10]))
    assert stat("bytes_in_use") - before == 512 > small.nbytes


def test_many_arrays_take_few_file_descriptors(library, give):
    tensor, descriptors = library.new(LARGE[: 1 << 19]), len(os.listdir("/proc/self/fd"))
    tensors = [give(vm.asarray([count])) for count in range(60)]
    arrays = [vm.asarray(tensor) for _ in range(20)]
    assert len(os.listdir("/proc/self/fd")) - descriptors < 40
    assert [library.host(it).item() for it in tensors] == list(range(60))
    assert_same(arrays[-1], LARGE[: 1 << 19])
    # The last ones lie in ordinary CUDA memory, which must wait for queued work too.
    library.stall()
    clone = library.clone(tensors.pop())
    tensors.append(give(vm.asarray([-1])))
    assert library.host(clone).item() == 59


def test_an_array_holds_one_copy_for_each_content_and_warns_of_many(library):
    array, before = vm.asarray(LARGE), stat("bytes_in_use")
    for _ in range(10):
        library.take(array)
    assert stat("bytes_in_use") == before + LARGE.nbytes
    for count in range(1, 8):
        array[0] = count
        with pytest.warns(RuntimeWarning, match="pass array") if count == 7 else nullcontext():
            library.take(array)
    del array
    assert stat("bytes_in_use") == before - LARGE.nbytes


def test_threads_pass_arrays_at_once(library, give):
    def there_and_back(count, device=vm.current_device()):  # noqa: B008
        return library.host(give(vm.asarray(library.new(LARGE + count), device=device)))

    with ThreadPoolExecutor(4) as pool:
        for count, result in enumerate(pool.map(there_and_back, range(12))):
            np.testing.assert_array_equal(result, LARGE + count)


def test_elsewhere_arrays_go_through_the_host(device):
    values = noise((4, 5))
    # No device has this number, so it stands for another GPU.
    tensor = type("Far", (PretendTensor,), {"__dlpack_device__": lambda _: (2, 99)})(values)
    for array in vm.asarray(tensor), vm.from_dlpack(tensor), vm.maximum(tensor, values):
        assert_same(array, values)
    if "NVIDIA" not in device.name:
        assert not hasattr(array, "__cuda_array_interface__")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this list of libraries")
def test_native_work_loads_no_cuda():
    code = """import voxmill as vm
hasattr(vm.ones(3, device="cpu") + [1], "__cuda_array_interface__")
print("libcuda" in open("/proc/self/maps").read())"""
    assert output_of(code, VOXMILL_DEVICE="cpu") == "False"
