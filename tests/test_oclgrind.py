"""Kernels under Oclgrind, which finds stray accesses, races and divergent barriers."""

import os
from pathlib import Path

import pytest

from support import ROOT, run_python


def oclgrind_library():
    if chosen := os.environ.get("VOXMILL_TEST_OCLGRIND"):
        return chosen
    patterns = ("lib*/**/liboclgrind-rt.so", "local/lib*/liboclgrind-rt.so")
    found = next((path for pattern in patterns for path in Path("/usr").glob(pattern)), None)
    assert found, "install Oclgrind, or name liboclgrind-rt.so in VOXMILL_TEST_OCLGRIND"
    return found


def assert_clean(folder, *arguments, hidden=""):
    log = folder / "faults.log"
    done = run_python(
        *arguments,
        OPENCL_DYLIB_PATH=oclgrind_library(),
        OCLGRIND_DATA_RACES=1,
        OCLGRIND_CHECK_API=1,
        OCLGRIND_LOG=log,
        VOXMILL_CACHE_DIR=folder,
        VOXMILL_OPENCL_DISABLE=hidden,
        VOXMILL_TEST_DEVICES="oclgrind",
    )
    # Oclgrind exits with 0 after a fault, and a wrong library path falls back to the usual loader.
    assert log.read_text()[:4000] == ""
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    assert "Oclgrind Simulator" in done.stdout


@pytest.mark.parametrize("hidden", ["", "int64_atomics,large_groups"])
def test_built_in_kernels(tmp_path, hidden):
    assert_clean(tmp_path, Path(__file__).with_name("built_in_kernels.py"), hidden=hidden)


@pytest.mark.parametrize(
    "file", sorted((ROOT / "tests" / "kernels").glob("test_*.py")), ids=lambda it: it.stem
)
def test_users_kernels(tmp_path, file):
    # Oclgrind itself cannot be called from several threads.
    assert_clean(tmp_path, "-m", "pytest", "--tb=short", "-k", "not threads", file)
