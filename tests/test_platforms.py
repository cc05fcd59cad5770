"""What differs on Windows, macOS and ARM, as far as Linux can stand in for them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import tifffile

from command_support import command, discs, rows_of, succeed
from support import output_of

STEPS = ["--device", "cpu", "--steps", "threshold method=otsu | label | regionprops_table"]


def write_discs(path, count):
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, discs(count))
    return path


@pytest.mark.parametrize(
    "names", [("Cell", "cell"), ("caf\u00e9", "cafe\u0301"), ("\u03b1\u03c2", "\u03b1\u03c3")]
)
def test_results_differ_in_more_than_letter_case_or_the_form_of_an_accent(names, tmp_path):
    inputs = [write_discs(tmp_path / f"d{at}" / f"{it}.tif", at + 1) for at, it in enumerate(names)]
    succeed("run", *inputs, "--out", tmp_path / "out", *STEPS)
    tables = [tmp_path / "out" / f"d{at}_{name}.csv" for at, name in enumerate(names)]
    assert [len(rows_of(it)) for it in tables] == [1, 2]


def test_brackets_in_a_pattern_are_letters_if_they_choose_nothing(tmp_path):
    write_discs(tmp_path / "plate [1]" / "a.tif", 1)
    arguments = ["run", tmp_path / "plate [1]" / "*.tif", *STEPS, "--out"]
    succeed(*arguments, tmp_path / "first")
    write_discs(tmp_path / "plate 1" / "a.tif", 2)
    succeed(*arguments, tmp_path / "second")
    assert [len(rows_of(tmp_path / it / "a.csv")) for it in ("first", "second")] == [1, 2]


def test_the_deepest_formula_and_a_long_pipeline_fit_the_stack_of_a_thread_on_macos(tmp_path):
    image = write_discs(tmp_path / "a.tif", 1)
    code = f"""
import threading, voxmill as vm
from voxmill._native import run_command
def work():
    print(vm.max(vm.evaluate("(" * 98 + "a" + " + 1)" * 98, a=vm.ones(4))), flush=True)
    steps = " | ".join(["flip axis=0 | add 1"] * 100)
    out = ["--out", {str(tmp_path / "b.tif")!r}]
    run_command(["voxmill", "run", {str(image)!r}, *out, "--tile", "32", "--steps", steps])
threading.stack_size(512 << 10)
threading.Thread(target=work).start()
"""
    assert output_of(code, VOXMILL_DEVICE="cpu").startswith("99.0\n")
    assert tifffile.imread(tmp_path / "b.tif").min() == 110


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is for Linux")
def test_the_functions_of_opencl_1_2_are_enough(tmp_path):
    library, source = tmp_path / "opencl.so", Path(__file__).parent / "faults" / "opencl_1_2.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    code = f"""
import ctypes, numpy as np, voxmill as vm
assert not hasattr(ctypes.CDLL({str(library)!r}), "clCreateCommandQueueWithProperties")
copy = vm.Kernel('''
__kernel void copy(read_only image2d_t src, sampler_t sampler, __global float *dst) {{
    int x = get_global_id(0);
    dst[x] = read_imagef(src, sampler, (int2)(x, 0)).x;
}}''', "copy")
src, dst = vm.asarray(np.float32([[1, 2, 3]]), storage="image"), vm.zeros((1, 3))
copy.profile(src, vm.Sampler(), dst)
large = np.asarray(vm.asarray(np.ones(1 << 23, np.float32)))
print(np.asarray(dst).sum(), float(large.sum()))
"""
    settings = {"OPENCL_DYLIB_PATH": library, "VOXMILL_DEVICE": "opencl"}
    assert output_of(code, **settings) == f"6.0 {float(1 << 23)}"


def test_a_result_that_another_machine_has_otherwise_is_reported(tmp_path):
    path = tmp_path / "results.json"
    succeed("check", "--save-native", path)
    results = json.loads(path.read_text(encoding="utf-8"))
    results["map: a formula of uint16"][0]["bits"][0] ^= 1 << 62
    path.write_text(json.dumps(results), encoding="utf-8")
    done = command("check", "--compare-native", path)
    assert done.returncode == 1
    assert "a formula of uint16: FAILED, 1 of " in done.stdout
    assert f"Of {len(results)} cases, {len(results) - 1} are equal and 0 " in done.stdout
