"""Every test that takes `device` or `put` runs on the native device and on OpenCL."""

import os
import signal
from functools import cache
from pathlib import Path

import pytest

import voxmill as vm
from models import network_field
from support import run_python

# Left alone, PoCL compiles each kernel once more for its launch shape.
os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
# A shell's background job ignores Ctrl-C, and so would the tests that press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# It loads Qt, and so test_napari.py runs it in a process of its own.
collect_ignore = ["napari_window"]

ROOT = Path(__file__).parent.parent
DEVICES = os.environ.get("VOXMILL_TEST_DEVICES", "cpu,opencl").split(",")
OPENCL_DEVICES = [name for name in DEVICES if name != "cpu"]


def pytest_report_header():
    """From another process, since some oracles crash if they are imported after PoCL is open."""
    code = f"""
import voxmill as vm
for name in {DEVICES}:
    print(f"device {{name}}: {{vm.use(name).name}} ({{vm.use(name).driver}})")
"""
    done = run_python("-c", code)
    if done.returncode:
        raise pytest.UsageError(done.stderr.strip().rpartition("\n")[2])
    return done.stdout.splitlines()


def pytest_collection_modifyitems(items):
    """A long test that came last would leave the other cores idle."""
    items.sort(key=lambda it: it.get_closest_marker("long") is None)


@cache
def optimise_network(device):
    """PoCL compiles faster without optimising, but the network would then take most of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("POCL_EXTRA_BUILD_FLAGS", raising=False)
        network_field([vm.zeros((1, 2, 2), "float32", device=device)], None, [1, 1, 1], 0, 1, 0)


def able(request, device):
    """A test whose `dtype` has 64-bit floats is skipped where the device refuses them."""
    if request.node.callspec.params.get("dtype") == "float64" and not device.has_float64:
        with pytest.raises(TypeError, match="has no float64: convert to float32"):
            vm.zeros(3, "float64")
        pytest.skip("the device has no float64")
    return device


@pytest.fixture(params=DEVICES)
def device(request):
    with vm.use(request.param) as chosen:
        optimise_network(chosen)
        yield able(request, chosen)


@pytest.fixture(params=OPENCL_DEVICES)
def opencl(request):
    with vm.use(request.param) as chosen:
        optimise_network(chosen)
        yield able(request, chosen)


@pytest.fixture
def images(opencl):
    """An OpenCL device that has images, which plain OpenCL C with an image parameter needs."""
    assert vm.empty(1, storage="image").physical_storage == "image"
    return opencl


@pytest.fixture(params=["buffer", "image"])
def put(request, device):
    """Copies a NumPy array to the device, in each storage."""
    return lambda array: vm.asarray(array, storage=request.param)


@pytest.fixture
def shared_data():
    folder = Path(os.environ.get("VOXMILL_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no test data: set VOXMILL_TEST_DATA")
    return folder
