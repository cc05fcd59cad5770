"""Users never compile without optimising, as the other tests do on PoCL to save time."""

from pathlib import Path

import pytest

from support import run_python


@pytest.mark.long
def test_one_case_of_every_kernel(opencl, monkeypatch):
    monkeypatch.delenv("POCL_EXTRA_BUILD_FLAGS", raising=False)
    done = run_python(Path(__file__).with_name("whole_check.py"), timeout=3600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert opencl.name in done.stdout
