"""A driver whose calls fail, each in its turn."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import run_python

SOURCE = Path(__file__).with_name("faulty_opencl.c")


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in library is for Linux")
def test_a_failing_call_gives_an_error_or_the_right_result_and_leaks_nothing(images, tmp_path):
    library = tmp_path / "faulty_opencl.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, SOURCE, "-ldl"], check=True)
    done = run_python(
        SOURCE.with_name("injecting.py"),
        OPENCL_DYLIB_PATH=library,
        RAYON_NUM_THREADS=1,
        VOXMILL_CACHE_DIR=tmp_path / "cache",
        VOXMILL_DEVICE="opencl",
    )
    assert done.returncode == 0, done.stderr[-3000:]
    report = json.loads(done.stdout)
    assert report["objects"] == report["usual objects"]
    fallible = re.findall(r"^(?:PLAIN|CREATES|ENQUEUES|CALL)\((\w+)", SOURCE.read_text(), re.M)
    assert set(report["failed"]) == set(fallible)
