"""Kernels under Oclgrind, which finds stray accesses, races and divergent barriers."""

import os
import re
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


def assert_clean(folder, *arguments, hidden="", **environment):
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
        **environment,
    )
    # Oclgrind exits with 0 after a fault, and a wrong library path falls back to the usual loader.
    assert log.read_text()[:4000] == ""
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    assert "Oclgrind Simulator" in done.stdout
    return done.stderr


@pytest.mark.long
def test_every_built_in_kernel(tmp_path):
    """With all that Oclgrind has, and with no more than Apple's devices have, in small groups."""
    script, launched = Path(__file__).with_name("built_in_kernels.py"), set()
    for hidden in ["", "float64,int64_atomics,large_groups,large_local_memory,narrow_images"]:
        trace = assert_clean(tmp_path, script, hidden=hidden, VOXMILL_TRACE=1)
        launched |= set(re.findall(r"^voxmill: (\w+): ", trace, re.MULTILINE))
    sources = "".join(path.read_text() for path in (ROOT / "crates").rglob("*.cl"))
    declared = re.findall(r"^(?:KERNEL |REDUCTION\()(\w+)", sources, re.MULTILINE)
    assert len(set(declared)) == len(declared) > 100, "each needs a name of its own"
    assert not sorted(set(declared) - launched)


@pytest.mark.parametrize(
    "file", sorted((ROOT / "tests" / "kernels").glob("test_*.py")), ids=lambda it: it.stem
)
def test_users_kernels(tmp_path, file):
    # Oclgrind itself cannot be called from several threads.
    assert_clean(tmp_path, "-m", "pytest", "--tb=short", "-k", "not threads", file)
