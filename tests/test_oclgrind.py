"""The kernels under Oclgrind, which finds stray accesses, races and divergent barriers."""

import os
from pathlib import Path

import pytest

from support import run_python


def oclgrind_library():
    if chosen := os.environ.get("VOXMILL_TEST_OCLGRIND"):
        return chosen
    patterns = ("lib*/**/liboclgrind-rt.so", "local/lib*/liboclgrind-rt.so")
    found = next((path for pattern in patterns for path in Path("/usr").glob(pattern)), None)
    assert found, "install Oclgrind, or name liboclgrind-rt.so in VOXMILL_TEST_OCLGRIND"
    return found


@pytest.mark.parametrize("hidden", ["", "int64_atomics,large_groups"])
def test_oclgrind_finds_no_fault(tmp_path, hidden):
    log = tmp_path / "faults.log"
    done = run_python(
        Path(__file__).with_name("oclgrind_session.py"),
        OPENCL_DYLIB_PATH=oclgrind_library(),
        OCLGRIND_DATA_RACES=1,
        OCLGRIND_CHECK_API=1,
        OCLGRIND_LOG=log,
        VOXMILL_CACHE_DIR=tmp_path,
        VOXMILL_OPENCL_DISABLE=hidden,
    )
    # Oclgrind exits with 0 after a fault, and a wrong library path falls back to the usual loader.
    assert log.read_text()[:4000] == ""
    assert done.returncode == 0, done.stderr
    assert "Oclgrind" in done.stdout
