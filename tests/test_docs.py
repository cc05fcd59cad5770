"""The manual's examples run, and its links lead somewhere. The guides' Rust runs as doctests."""

import json
import os
import re
import runpy
import shlex
import shutil
import textwrap

import numpy as np
import pytest

import voxmill as vm
from command_support import command, rows_of
from support import EXAMPLE, ROOT, run_python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """Its calls of `voxmill`, in which a quotation may span lines."""
    lines = re.findall(r'^voxmill ((?:"[^"]*"|.)*)', "".join(examples(page, "sh")), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def folder(tmp_path, monkeypatch, request):
    """The working folder, with the files that the examples name."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plate").mkdir()
    shutil.copy(EXAMPLE, "huge.tif")
    stack = vm.io.read(EXAMPLE).data
    vm.io.write("huge.ome.zarr", stack, axes="ZYX")
    vm.io.write("plate/a1.tif", stack[:, None].repeat(2, axis=1), axes="ZCYX")
    film = [np.roll(stack.max(axis=0), time, axis=1) for time in range(3)]
    vm.io.write("film.tif", np.stack(film), axes="TYX", spacing=(0.4, 0.4), unit="um", interval=60)
    (tmp_path / "steps.txt").write_text(examples(ROOT / "docs" / "pipelines.md", "text")[0])
    page = getattr(request.node, "callspec", None) and request.node.callspec.params.get("page")
    if page and "example-plate" in page.read_text(encoding="utf-8"):
        runpy.run_path(ROOT / "examples" / "make_plate.py", run_name="__main__")
    return tmp_path


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(opencl, page, folder):
    namespace = {"vm": vm}
    # These two take long to compile for a CPU's driver, and show nothing of OpenCL's.
    with vm.use("cpu" if page.stem in ("gallery", "tutorial") and not opencl.is_gpu else opencl):
        for example in examples(page):
            exec(example, namespace)


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.name)
def test_commands_run(page, folder):
    for arguments in commands(page):
        done = command(*("cpu" if it == "gpu:all" else it for it in arguments))
        assert (done.returncode, done.stderr) == (0, ""), arguments
    if page.stem == "tutorial":
        assert len(rows_of(folder / "measured" / "combined.csv")) == 24
        conditions = rows_of(folder / "screen" / "conditions.csv")
        for row in conditions[:5]:
            dose = float(row["dose_uM"])
            ratio = float(row["nucleus_cytoplasm_ratio_c1_mean"])
            assert ratio == pytest.approx(0.5 + 2 * dose / (dose + 1), rel=0.05)
        assert [len(conditions), conditions[5]["count_mean"]] == [12, "0"]


def test_the_local_cluster_example_runs(folder):
    script = examples(ROOT / "docs" / "large.md", "py")[0]
    (folder / "script.py").write_text(script)
    done = run_python("script.py", cwd=folder)
    assert done.returncode == 0, done.stderr
    expected = vm.Pipeline("gaussian_filter 2 | threshold | label")(vm.io.read(EXAMPLE).data)
    assert vm.io.read("labels.zarr").data.max() == expected.max()


def test_the_slurm_example_runs(folder, monkeypatch):
    """Slurm's commands are stand-ins: the first job runs here, and the others stay queued."""
    stand_ins = {
        "sbatch": """
            cat "$1" >>jobs.txt
            if mkdir started 2>/dev/null; then
                setsid bash -c "$(cat "$1")" >worker.log 2>&1 &
                echo $! >started/job
                echo $!
            else
                echo $$
            fi""",
        "scancel": '[[ $1 != "$(cat started/job)" ]] || kill -- "-$1" || true',
    }
    for name, script in stand_ins.items():
        (folder / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("DASK_JOBQUEUE__SLURM__INTERFACE", "lo")
    use = """
        import dask.array as da, voxmill as vm, voxmill.dask
        with cluster, client:
            client.wait_for_workers(1, timeout=300)
            vm.dask.apply("threshold | label", da.from_zarr("huge.ome.zarr/0")).to_zarr("out.zarr")
    """
    script = examples(ROOT / "docs" / "large.md", "py")[1] + textwrap.dedent(use)
    (folder / "script.py").write_text(script)
    done = run_python("script.py", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert (folder / "jobs.txt").read_text().count("#SBATCH --gres=gpu:1") == 8
    expected = vm.Pipeline("threshold | label")(vm.io.read(EXAMPLE).data)
    assert vm.io.read("out.zarr").data.max() == expected.max()


def test_the_readmes_rust_is_the_example_that_is_run():
    program = (ROOT / "crates" / "voxmill" / "examples" / "nuclei.rs").read_text()
    imports, body = examples(PAGES[0], "rust")[0].split("\n\n")
    assert imports in program
    assert textwrap.indent(body, "    ") in program


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")


def test_the_site_builds_with_no_broken_link_and_can_be_searched(tmp_path):
    done = run_python("-m", "mkdocs", "build", "--site-dir", str(tmp_path))
    assert done.returncode == 0, done.stderr
    index = json.loads((tmp_path / "search" / "search_index.json").read_text(encoding="utf-8"))
    places = {entry["location"] for entry in index["docs"]}
    assert {"operations/filters.html#gaussian_filter", "CHANGELOG.html"} <= places


def test_the_kernel_example_runs(opencl):
    done = run_python("examples/kernels.py", opencl.name)
    assert (done.returncode, done.stdout.count("same result")) == (0, 2), done.stderr


def test_the_walk_through_quotes_the_real_operation():
    files = ["crates/voxmill/src/ops/filters/kuwahara.rs", "tests/comparisons/kuwahara.py"]
    sources = "".join((ROOT / it).read_text() for it in files)
    text = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    quoted = re.findall(r"^(`{3,})(?:rust|python)\n(.*?)^\1$", text, re.DOTALL | re.MULTILINE)
    assert len(quoted) == 4
    assert [code for _, code in quoted if code not in sources] == []
