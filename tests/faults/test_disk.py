"""Disks that are full, and folders that may not be written."""

import sys

import pytest

from command_support import COMMAND, names_in
from support import EXAMPLE, run_python

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and modes")
# A limit on each file's size fails a write as a full disk does, and needs no privilege.
LIMITED = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "
RUN = ["run", EXAMPLE, "--steps", "gaussian_filter 1"]
JOBS = {
    "results": ["segment", EXAMPLE, "--out"],
    "whole.png": ["convert", EXAMPLE.parent.parent / "docs" / "nuclei.png"],
    "whole.zarr": ["convert", EXAMPLE],
    "whole.npy": [*RUN, "--out"],
    "tiled.tif": [*RUN, "--tile", "40", "--out"],
}


def assert_reported(done, folder, cause):
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert str(folder) in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize("name", JOBS)
def test_a_full_disk_is_reported_and_leaves_no_file(tmp_path, name):
    done = run_python("-Bc", LIMITED + COMMAND, *JOBS[name], tmp_path / name, VOXMILL_DEVICE="cpu")
    assert_reported(done, tmp_path, "File too large")
    assert [path for path in tmp_path.rglob("*") if path.name != "results"] == []


@pytest.mark.parametrize("name", JOBS)
def test_a_folder_that_may_not_be_written_is_reported(tmp_path, name):
    tmp_path.chmod(0o555)
    arguments = [*JOBS[name], tmp_path / name, "--device", "cpu"]
    done = run_python("-c", COMMAND, *arguments, obeys_modes=True)
    assert_reported(done, tmp_path, "Permission denied")


def test_a_failed_write_keeps_the_file_that_was_there(tmp_path):
    (tmp_path / "a.tif").write_text("earlier")
    code = f"import voxmill as vm; vm.io.write('a.tif', vm.io.read({str(EXAMPLE)!r}).data)"
    done = run_python("-Bc", LIMITED + code, cwd=tmp_path)
    assert "FileError: a.tif: File too large" in done.stderr
    assert (names_in(tmp_path), (tmp_path / "a.tif").read_text()) == (["a.tif"], "earlier")
