"""Ctrl-C during work that would go on and on. benchmarks/endurance.py times it."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import voxmill as vm
from command_support import discs, names_in, rows_of, succeed
from support import noise, output_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
PREAMBLE = """
import os, signal, threading, numpy as np, voxmill as vm
image = vm.asarray(np.random.default_rng(0).random((1000, 1000), np.float32))

def interrupted(call):
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        call()
    except KeyboardInterrupt:
        return True

def endless(**options):
    return vm.richardson_lucy(image, np.ones((3, 3), "float32"), 100000, **options).numpy()
"""


def test_a_call_stops_and_leaves_its_output_and_the_device_as_they_were(device):
    code = """
out = vm.zeros_like(image)
before = out.device.stats()["bytes_in_use"]
print(interrupted(lambda: endless(out=out)), out.numpy().any(), vm.sum([1, 2]))
print(out.device.stats()["bytes_in_use"] - before)
"""
    assert output_of(PREAMBLE + code, VOXMILL_DEVICE=device.name) == "True False 3\n0"


def test_one_long_native_primitive_stops_and_other_threads_go_on():
    code = """
is_over, sums = threading.Event(), set()
def other():
    while not is_over.is_set():
        sums.add(vm.sum(vm.maximum_filter(vm.ones((500, 500)), 3)))
    sums.add("whole")
thread = threading.Thread(target=other)
thread.start()
print(interrupted(lambda: vm.denoise_bilateral(image, 1001, sigma_spatial=500)))
is_over.set()
thread.join()
print(sums == {250000, "whole"})
"""
    assert output_of(PREAMBLE + code, VOXMILL_DEVICE="cpu") == "True\nTrue"


def test_a_handler_that_raises_nothing_lets_the_call_finish():
    code = """
ticks, expected = [], vm.median_filter(image, 21).numpy()
signal.signal(signal.SIGALRM, lambda *_: ticks.append(vm.sum([1, 2])))
signal.setitimer(signal.ITIMER_REAL, 0.01, 0.06)
print((vm.median_filter(image, 21).numpy() == expected).all(), set(ticks))
signal.setitimer(signal.ITIMER_REAL, 0)
"""
    assert output_of(PREAMBLE + code, VOXMILL_DEVICE="cpu") == "True {3}"


def test_a_tiled_pipeline_stops_and_leaves_no_file(tmp_path):
    code = f"""
steps, out = vm.Pipeline("denoise_bilateral 401 0.1 200"), {str(tmp_path / "out.tif")!r}
print(interrupted(lambda: steps(np.tile(image.numpy(), (3, 3)), out=out, tile=1000)))
"""
    assert output_of(PREAMBLE + code, VOXMILL_DEVICE="cpu") == "True"
    assert names_in(tmp_path) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_batch_ends_with_only_its_finished_results(tmp_path, number):
    given, out = tmp_path / "in", tmp_path / "out"
    given.mkdir()
    vm.io.write(given / "a.tif", noise((3, 3)))
    vm.io.write(given / "b.tif", np.tile(noise((1000, 1000)), (3, 3)))
    run = ["run", given, "--steps", "denoise_bilateral 401 9 200", "--tile", "1000", "--out", out]
    with subprocess.Popen([sys.executable, "-m", "voxmill", *run, "--device", "cpu"]) as child:
        awaited = [out / "voxmill.json", out / ".voxmill-b.tif.unfinished" / "work" / "b.tif"]
        while not all(path.exists() for path in awaited) and child.poll() is None:
            time.sleep(0.01)
        child.send_signal(number)
    assert child.returncode == -number
    assert names_in(out) == ["a.tif", "voxmill.json"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_batch_that_is_stopped_among_many_files_goes_on(tmp_path, number):
    given, out = tmp_path / "in", tmp_path / "out"
    given.mkdir()
    for index in range(400):
        vm.io.write(given / f"{index}.tif", discs(1 + index % 4))
    steps = "threshold | label save nuclei | regionprops_table"
    run = ["run", given, "--steps", steps, "--out", out, "--device", "cpu"]
    succeed(*run, "--region", "x=:30")
    words = [sys.executable, "-m", "voxmill", *run]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(number)
    assert (child.returncode, (out / "combined.csv").exists()) == (-number, False)
    assert number == signal.SIGKILL or len(names_in(out)) == 801
    assert "skipped" in succeed(*run, "--skip-existing")
    assert (len(rows_of(out / "combined.csv")), len(names_in(out))) == (1000, 804)
