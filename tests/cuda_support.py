"""PyTorch, CuPy and a stand-in for them, behind the few calls that the tests of CUDA need.

`stall` queues long work on the current stream, and `add` and `clone` queue theirs behind it.
"""

import ctypes
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

import voxmill as vm

STALL_CYCLES = 60_000_000
SLOW = """
__kernel void slow(__global const int *from, __global int *to, int rounds) {
    uint x = from[get_global_id(0)];
    if (get_global_id(0) == 0) for (int i = 0; i < rounds; i++) x = x * x + i;
    to[get_global_id(0)] = get_global_id(0) ? x : x == 12345;
}"""


def stat(name):
    return vm.current_device().stats()[name]


@contextmanager
def staying_on_the_gpu():
    """Only the answers of comparisons may cross."""
    before = stat("bytes_uploaded") + stat("bytes_downloaded")
    yield
    assert stat("bytes_uploaded") + stat("bytes_downloaded") - before <= 64


def interface_only(tensor, **changed):
    interface = tensor.__cuda_array_interface__ | changed
    return SimpleNamespace(__cuda_array_interface__=interface, owner=tensor)


def slowly_copied(array):
    """Queues a long kernel, and a copy behind it."""
    first, result = vm.empty_like(array), vm.empty_like(array)
    vm.Kernel(SLOW, "slow")(array, first, 4_000_000, global_size=array.shape)
    result[...] = vm.maximum(first * 0, array)
    return result


def assert_holds(library, tensor, expected):
    np.testing.assert_array_equal(library.host(tensor), expected, strict=True)


def offering(capsule, device):
    """An object that hands over a capsule which was made before."""
    return SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: device)


class Torch:
    has_negative_strides = False

    def __init__(self):
        self.torch = pytest.importorskip("torch")
        if not self.torch.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")
        self.from_dlpack, self.clone = self.torch.from_dlpack, self.torch.clone

    def new(self, array):
        return self.torch.from_numpy(array).cuda()

    def host(self, tensor):
        return tensor.cpu().numpy()

    def take(self, array):
        return self.torch.as_tensor(array, device="cuda")

    def broadcast(self, tensor, shape):
        return tensor.expand(shape)

    def stream(self):
        self.torch.cuda.synchronize()
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def stall(self):
        self.torch.cuda._sleep(STALL_CYCLES)

    def add(self, tensor, number):
        tensor += number


class CuPy:
    has_negative_strides = True

    def __init__(self):
        cupy = self.cupy = pytest.importorskip("cupy")
        self.new = self.take = cupy.asarray
        self.host, self.from_dlpack, self.clone = cupy.asnumpy, cupy.from_dlpack, cupy.copy
        self.broadcast = cupy.broadcast_to
        body = f"for (long long t = clock64(); clock64() - t < {STALL_CYCLES};);"
        self.spin = cupy.RawKernel(f'extern "C" __global__ void spin() {{ {body} }}', "spin")

    def stream(self):
        self.cupy.cuda.runtime.deviceSynchronize()
        return self.cupy.cuda.Stream(non_blocking=True)

    def stall(self):
        self.spin((1,), (1,), ())

    def add(self, tensor, number):
        tensor += number


class PretendTensor:
    """Host memory that says it is CUDA's, on the second device of faults/pretending_cuda.c."""

    def __init__(self, values, owner=None):
        self.values, self.owner, self.shape, self.dtype = values, owner, values.shape, values.dtype

    def __len__(self):
        return len(self.values)

    def __getitem__(self, key):
        return PretendTensor(self.values[key], self)

    def swapaxes(self, *axes):
        return PretendTensor(self.values.swapaxes(*axes), self)

    def __dlpack_device__(self):
        return (2, 1)

    def __dlpack__(self, stream=None, **options):
        if stream != -1:
            Pretend.run_queued()
        return self.values.__dlpack__(**options)

    @property
    def __cuda_array_interface__(self):
        return self.values.__array_interface__


class Pretend:
    """Queued work runs as late as it may: when something waits for it."""

    has_negative_strides = True
    queued = []  # noqa: RUF012
    stream, stall = staticmethod(nullcontext), staticmethod(lambda: None)

    def queue(self, work):
        self.queued.append(work)
        hook = ctypes.c_void_p.in_dll(ctypes.CDLL("libcuda.so.1"), "on_synchronize")
        hook.value = ctypes.cast(_RUN_QUEUED, ctypes.c_void_p).value

    @classmethod
    def run_queued(cls):
        while cls.queued:
            cls.queued.pop(0)()

    def new(self, array):
        return PretendTensor(array.copy())

    def host(self, tensor):
        self.run_queued()
        return tensor.values.copy()

    def take(self, array):
        """Like PyTorch and CuPy, this asks twice and keeps only the Array."""
        assert hasattr(array, "__cuda_array_interface__")
        interface = array.__cuda_array_interface__
        if not array.size:
            return PretendTensor(np.empty(interface["shape"], interface["typestr"]))
        return PretendTensor(np.asarray(SimpleNamespace(__array_interface__=interface)), array)

    def from_dlpack(self, source):
        """NumPy takes the capsule once that names the host."""
        capsule, pointer = source.__dlpack__(), ctypes.pythonapi.PyCapsule_GetPointer
        pointer.restype, pointer.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
        name, start = ("dltensor_versioned", 32) if "vers" in repr(capsule) else ("dltensor", 0)
        device = (ctypes.c_int32 * 2).from_address(pointer(capsule, name.encode()) + start + 8)
        assert tuple(device) == (2, 1)
        device[:] = 1, 0
        return PretendTensor(np.from_dlpack(offering(capsule, (1, 0))))

    def broadcast(self, tensor, shape):
        return PretendTensor(np.broadcast_to(tensor.values, shape), tensor)

    def add(self, tensor, number):
        values = _unowned(tensor)
        self.queue(lambda: np.add(values, number, out=values))

    def clone(self, tensor):
        values, copy = _unowned(tensor), np.zeros_like(tensor.values)
        self.queue(lambda: np.copyto(copy, values))
        return PretendTensor(copy)


def _unowned(tensor):
    """As a kernel has it: by its address alone."""
    interface = tensor.values.__array_interface__
    interface["data"] = (interface["data"][0], False)
    return np.asarray(SimpleNamespace(__array_interface__=interface))


_RUN_QUEUED = ctypes.CFUNCTYPE(None)(Pretend.run_queued)
