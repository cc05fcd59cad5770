"""Drivers that are wrong, crash, allow small groups or do not load, and their check.

The whole check compiles for long, so it is in whole_check.py, which scripts/check-drivers runs.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, output_of, run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is for Linux")

PRIMITIVES = ROOT / "crates" / "voxmill-core" / "src" / "primitives"
DEFAULT = "import voxmill as vm; print(vm.current_device().is_gpu, vm.max(vm.arange(7, 12)))"
# The first case of the short form builds this text, and launches this kernel.
FIRST_SOURCE, FIRST_KERNEL = "KERNEL map", "map"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("driver") / "opencl.so"
    source = Path(__file__).with_name("pretending_opencl.c")
    linking = ["-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"]
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, source, *linking], check=True)
    return path


@pytest.fixture
def on_new_gpu(library, tmp_path):
    """Runs Python with one cache, where the OpenCL devices are GPUs with an untried driver."""
    usual = {"OPENCL_DYLIB_PATH": library, "PRETEND_GPU": "Acme", "VOXMILL_DEVICE": ""}
    usual["VOXMILL_CACHE_DIR"] = tmp_path
    return lambda *arguments, **changed: run_python(*arguments, **usual | changed)


def test_a_good_driver_is_checked_once_and_becomes_the_default(on_new_gpu):
    first = on_new_gpu("-c", DEFAULT, VOXMILL_CACHE_DIR="/dev/null", PRETEND_GPU="NVIDIA CUDA")
    assert (first.stdout, first.stderr) == ("True 11\n", "")
    second = on_new_gpu("-c", DEFAULT)
    assert second.stdout == "True 11\n"
    assert "checking the results of" in second.stderr
    third = on_new_gpu("-c", DEFAULT)
    assert (third.stdout, third.stderr) == ("True 11\n", "")


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"PRETEND_IDLE": FIRST_KERNEL}, "values differ"),
        ({"PRETEND_CRASH": FIRST_SOURCE}, "the driver crashed"),
        ({"PRETEND_GROUPS": 1}, "allows a kernel groups of 1 work-items"),
    ],
)
def test_a_bad_driver_gives_way_to_the_native_cpu(on_new_gpu, fault, told):
    for is_first in (True, False):
        done = on_new_gpu("-c", DEFAULT, **(fault if is_first else {}))
        assert done.stdout == "False 11\n", done.stderr
        assert re.search(f"failed its check .*{told}.* the native CPU is used", done.stderr)
        assert ("checking the results" in done.stderr) == is_first
    assert told in on_new_gpu("-m", "voxmill", "devices").stdout
    chosen = "import voxmill as vm; print(vm.current_device().is_gpu)"
    assert on_new_gpu("-c", chosen, VOXMILL_DEVICE="gpu").stdout == "True\n"
    in_dask = "import voxmill.dask as d; print(d.worker_device().is_gpu)"
    assert on_new_gpu("-c", in_dask).stdout == "False\n"
    # Another driver starts afresh.
    assert "checking the results" in on_new_gpu("-c", DEFAULT, PRETEND_GPU="Acme 2", **fault).stderr


def test_a_program_that_cannot_start_another_process_crashes_only_once(on_new_gpu):
    code = f"import sys; sys.executable = 'viewer'; {DEFAULT}"
    assert on_new_gpu("-c", code, PRETEND_CRASH=FIRST_SOURCE).returncode < 0
    done = on_new_gpu("-c", code, PRETEND_CRASH=FIRST_SOURCE)
    assert done.stdout == "False 11\n"
    assert "the program ended within the check" in done.stderr


def test_the_report_names_every_primitive_and_each_failing_case(on_new_gpu):
    done = on_new_gpu(
        "-m", "voxmill", "check", PRETEND_CRASH="KERNEL sort_tiles", PRETEND_REFUSAL=1
    )
    assert done.returncode == 1
    assert re.search(r"^sort +FAILED\n    short lines: the driver crashed", done.stdout, re.M)
    assert re.search(r"^flow +FAILED\n    finding nuclei: .*CL_INVALID_VALUE", done.stdout, re.M)
    assert on_new_gpu("-c", DEFAULT).stdout == "False 11\n"
    folders = [it.parent for it in PRIMITIVES.glob("*/*/mod.rs")]
    primitives = {it.name for it in folders if it.parent.name != "common"} | {"network"}
    assert sorted(re.findall(r"^(\w+) +FAILED$", done.stdout, re.M)) == sorted(primitives)


def test_a_long_product_is_launched_in_pieces(on_new_gpu, opencl):
    if opencl.is_gpu or not opencl.has_float64:
        pytest.skip("the sizes are for one slow compute unit with float64")
    code = """
import numpy as np, voxmill as vm
a = np.random.default_rng(0).normal(size=(448, 448))
np.testing.assert_allclose(vm.matmul(a, a), a @ a, atol=1e-9)
"""
    done = on_new_gpu("-c", code, VOXMILL_DEVICE="gpu", VOXMILL_TRACE=1)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("multiply_tiles") == 2


def test_a_driver_that_does_not_load_is_reported(library, tmp_path, opencl):
    if opencl.is_gpu:
        pytest.skip("NVIDIA's driver is found without the loader")
    (tmp_path / "libacme.so").write_bytes(b"cut short")
    (tmp_path / "acme.icd").write_text(f"{tmp_path / 'libacme.so'}\n")
    said = run_python("-m", "voxmill", "devices", OCL_ICD_VENDORS=tmp_path).stdout
    assert re.search(
        r"acme.icd is installed but fails to load \(.*libacme.so: file too short", said
    )
    said = run_python(
        "-m", "voxmill", "devices", OPENCL_DYLIB_PATH=library, PRETEND_BROKEN=1
    ).stdout
    assert "is installed but fails to start (CL_OUT_OF_HOST_MEMORY)" in said


def test_without_float64_values_are_narrowed_if_they_fit(opencl):
    code = """
import json, numpy as np, voxmill as vm
def outcome(call):
    try:
        array = call()
        return [array.dtype.name, abs(array.numpy()).tolist()]
    except TypeError as error:
        return str(error)
print(json.dumps([outcome(call) for call in [
    lambda: vm.asarray([1., 2.]),
    lambda: vm.asarray(np.array([0.5, 1e-300, np.inf])),
    lambda: vm.asarray([3j]),
    lambda: vm.zeros_like(np.ones(2)),
    lambda: vm.flip(np.array([1., 2.])),
    lambda: vm.asarray([1., 2.], device="cpu"),
    lambda: vm.asarray([1., 2.], "float64"),
    lambda: vm.asarray([1., 1e39]),
    lambda: vm.asarray([0., 1e-50]),
    lambda: vm.asarray([1., 2. ** 24 + 1]),
]]))
"""
    said = output_of(code, VOXMILL_DEVICE=opencl.name, VOXMILL_OPENCL_DISABLE="float64")
    *made, named, large, small, whole = json.loads(said)
    assert made == [
        ["float32", [1, 2]],
        ["float32", [0.5, 0, float("inf")]],
        ["complex64", [3]],
        ["float32", [0, 0]],
        ["float32", [2, 1]],
        ["float64", [1, 2]],
    ]
    assert "has no float64: convert to float32" in named
    assert "1e39 lies beyond the range of float32" in large
    assert "1e-50 lies beyond the range of float32" in small
    assert "cannot hold the whole number 16777217" in whole
