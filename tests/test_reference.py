"""Every operation's documentation is whole, and its example gives what it shows."""

import doctest
import inspect
import json

import numpy as np
import pytest

import voxmill as vm
from command_support import command
from support import ROOT
from voxmill._declarations import documentation
from voxmill._native import operations

NAMES = {operation.name for operation in operations()}


@pytest.mark.parametrize("operation", operations(), ids=lambda operation: operation.name)
def test_an_operation_has_a_result_an_example_and_relatives(operation):
    description, returns, example, related = documentation(operation)
    assert description
    assert returns.startswith("Returns ")
    assert f"vm.{operation.name}(" in example
    assert related
    assert set(related) <= NAMES - {operation.name}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", sorted(NAMES))
def test_the_example_in_help_gives_what_it_shows(name):
    text, report = inspect.getdoc(getattr(vm, name)), []
    session = doctest.DocTestParser().get_doctest(text, {"np": np, "vm": vm}, name, None, 0)
    assert any(step.want for step in session.examples)
    with vm.use("cpu"):
        failed, _ = doctest.DocTestRunner(verbose=False).run(session, out=report.append)
    assert not failed, "".join(report)


def test_help_has_numpys_sections():
    text = inspect.getdoc(vm.label)
    assert "Returns\n-------\nArray\n    Returns uint32 labels" in text
    assert "See Also\n--------\nthreshold, watershed, regionprops_table\n" in text
    assert "\n- Intensity: " in inspect.getdoc(vm.regionprops_table)


def test_the_command_describes_an_operation():
    text = command("ops", "label").stdout
    assert all(part in text for part in ("Returns uint32", ">>> print(vm.label(", "See also: "))
    described = json.loads(command("ops", "label", "--json").stdout)
    assert (described["family"], described["see_also"][0]) == ("segmentation", "threshold")


def test_the_command_lists_a_family():
    listed = json.loads(command("ops", "fourier", "--json").stdout)
    assert {it["name"] for it in listed} == {name for name in NAMES if "fft" in name}
    assert command("ops", "fourier").stdout.startswith("Fourier transforms (fourier): ")


def test_the_crates_front_page_leads_to_each_family():
    page = (ROOT / "crates" / "voxmill" / "src" / "lib.rs").read_text(encoding="utf-8")
    for family in {operation.family for operation in operations()}:
        assert f"//! | [`{family}`](mod@{family}) |" in page
