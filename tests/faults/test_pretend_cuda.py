"""Runs test_cuda.py without a GPU, on stand-ins for CUDA's driver and for its libraries."""

import subprocess
import sys
from pathlib import Path

import pytest

import voxmill as vm
from support import output_of, run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is for Linux")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    sources = [Path(__file__).with_name(f"pretending_{name}.c") for name in ("opencl", "cuda")]
    linking = ["-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"]
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, *sources, *linking], check=True)
    return path


@pytest.fixture
def pretending(library, opencl):
    if any(device.is_gpu for device in vm.devices()):
        pytest.skip("the stand-in needs a machine whose OpenCL devices are CPUs")
    return {
        "OPENCL_DYLIB_PATH": library,
        "LD_LIBRARY_PATH": library.parent,
        "PRETEND_GPU": "NVIDIA CUDA",
        "PRETEND_CUDA": 1,
        "VOXMILL_DEVICE": "gpu",
        "VOXMILL_TEST_DEVICES": "gpu",
    }


def test_arrays_pass_to_and_from_the_stand_in(pretending):
    done = run_python("-m", "pytest", "-q", "-k", "Pretend", "tests/test_cuda.py", **pretending)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


def test_sharing_can_be_turned_off(pretending):
    code = "import voxmill as vm; print(hasattr(vm.asarray([1]), '__cuda_array_interface__'))"
    assert output_of(code, **pretending) == "True"
    assert output_of(code, **pretending, VOXMILL_OPENCL_DISABLE="cuda") == "False"
