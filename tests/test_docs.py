"""The manual's Python examples run."""

import re

import pytest

import voxmill as vm
from support import ROOT, run_python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(opencl, page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"vm": vm}
    for example in examples(page):
        exec(example, namespace)


def test_the_kernel_example_runs(opencl):
    done = run_python("examples/kernels.py", opencl.name)
    assert (done.returncode, done.stdout.count("same result")) == (0, 2), done.stderr
