"""A process in a control group, as under Slurm, where a job's limit lies above the task's group."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import output_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")

MIB = 2**20
VERSIONS = {
    1: ("4:memory:", "cgroup cgroup rw,memory", "limit_in_bytes", "usage_in_bytes", 2**63 - 4096),
    2: ("0::", "cgroup2 cgroup2 rw", "max", "current", "max"),
}


@pytest.fixture(params=VERSIONS)
def in_a_job(request, tmp_path):
    """Runs code in a job of 256 MiB, whose programs hold 100 MiB."""
    line, kind, limit, usage, unlimited = VERSIONS[request.param]
    library, source = tmp_path / "groups.so", Path(__file__).with_name("other_groups.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    (tmp_path / "cgroup").write_text(f"{line}/slurm/job/task\n")
    (tmp_path / "mountinfo").write_text(f"40 36 0:36 / {tmp_path / 'groups'} rw - {kind}\n")
    group = tmp_path
    for name in ("groups", "slurm", "job", "task"):
        (group := group / name).mkdir()
        (group / f"memory.{limit}").write_text(f"{256 * MIB if name == 'job' else unlimited}\n")
        (group / f"memory.{usage}").write_text(f"{100 * MIB}\n")
        (group / "memory.stat").write_text(f"anon {100 * MIB}\ntotal_rss {100 * MIB}\n")
    changed = {"LD_PRELOAD": library, "PRETEND_PROC": tmp_path, "VOXMILL_DEVICE": "cpu"}
    return lambda code: output_of(code, **changed)


def test_the_jobs_limit_bounds_arrays_and_sets_the_default_which_memory_can_raise(in_a_job):
    code = """
import numpy as np, voxmill as vm
vm.empty(150 << 20, "uint8")
vm.current_device().release_memory()
image = np.broadcast_to(np.uint8(0), (20000, 20000))
calls = [lambda: vm.empty(170 << 20, "uint8")]
steps = vm.Pipeline("fftn | absolute")
calls += [lambda it=it: steps(image, memory=it) for it in (None, "200M", "1T")]
for call in calls:
    try:
        call()
    except vm.Error as error:
        print(error)
"""
    array, default, raised, too_high = in_a_job(code).splitlines()
    assert "cannot allocate" in array
    assert "to fit in 192 MiB" in default
    assert "to fit in 200 MiB" in raised
    assert "to fit in 230.4 MiB" in too_high
