"""Pipelines on Dask arrays."""

import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import voxmill as vm
import voxmill.dask
from support import EXAMPLE, blobs, output_of
from tiling_cases import UNBOUNDED, assert_equivalent, exact_steps, sample

MEASURED = """gaussian_filter 1.5 | threshold | binary_fill_holes | label save labels
regionprops_table input properties=label,area,centroid,intensity_mean,intensity_median"""


def random_chunks(shape, random):
    cuts = (np.unique([0, *random.integers(0, length, 2), length]) for length in shape)
    return tuple(tuple(np.diff(it).tolist()) for it in cuts)


def check(steps, image, chunks, device="cpu", overlap=None, **about):
    lazy = vm.dask.apply(
        steps, da.from_array(image, chunks), device=device, overlap=overlap, **about
    )
    try:
        found = lazy.compute(scheduler="threads")
        assert_equivalent(found, vm.Pipeline(steps)(image, devices=device, **about))
    except Exception as error:
        error.add_note(f"{steps} on {image.dtype} in {chunks}")
        raise
    if isinstance(lazy, da.Array):
        assert (lazy.shape, lazy.dtype) == (found.shape, found.dtype)


@pytest.mark.parametrize(("ndim", "dtype"), [(1, "int32"), (2, "uint16"), (3, "float32")])
def test_every_exact_step(ndim, dtype):
    random, image = np.random.default_rng(ndim), sample(ndim, dtype)
    for steps in exact_steps(ndim):
        chunks = random_chunks(image.shape, random)
        if "draw_overlay" in steps or "segment_cells" in steps:
            with pytest.raises(ValueError, match="cannot be run on chunks"):
                check(steps, image, chunks)
        else:
            check(steps, image, chunks)


def test_unbounded_steps_need_an_overlap():
    for steps in UNBOUNDED:
        with pytest.raises(ValueError, match="give an overlap"):
            vm.dask.apply(steps, da.from_array(sample(2), 30))
        check(steps, sample(2), 40, overlap=71)


def test_on_each_device(device):
    check(MEASURED, sample(3), (5, 12, 11), device.name)


def test_pixels_that_skip_passes():
    for steps in (MEASURED, "segment_nuclei diameter=9", "threshold method=li | label"):
        check(steps, np.full((30, 40), 7, "float32"), 17)


def test_time_points_and_channels():
    image = blobs((2, 5, 2, 20, 30), 1.5)
    for steps in (MEASURED, "threshold | label", "max axis=0", "structure_tensor 1", "channel1"):
        check(steps, image, (2, 3, 1, 11, 30), axes="TZCYX")


@pytest.mark.filterwarnings("ignore:the network is unsure")
def test_nuclei():
    scan = vm.io.read(EXAMPLE)
    check("segment_nuclei diameter=6um", scan.data, (20, 70, 90), spacing=scan.spacing, unit="um")
    for diameter, size in [(6, 2), (50, 12)]:
        image = blobs((450, 600), size)
        image[::97, ::89] = 1e6
        check(f"segment_nuclei diameter={diameter}", image, (170, 250))
    with pytest.raises(ValueError, match="needs a diameter"):
        vm.dask.apply("segment_nuclei", da.from_array(scan.data))


def test_nothing_is_computed_early_and_a_chunk_reads_only_its_neighbours():
    read = []

    def noted(chunk, block_id=None):
        read.append(block_id)
        return chunk

    image = da.ones(100, chunks=10).map_blocks(noted, meta=np.ones(0))
    vm.dask.apply(MEASURED, image)
    smooth = vm.dask.apply("gaussian_filter 2", image, device="cpu")
    assert read == []
    smooth[42:47].compute(scheduler="sync")
    assert sorted(read) == [(3,), (4,), (5,)]


def test_bad_input():
    with pytest.raises(TypeError, match="must be a Dask array"):
        vm.dask.apply("label", np.ones(3))
    with pytest.raises(ValueError, match="sizes are unknown"):
        vm.dask.apply("label", da.ones(3)[da.ones(3) > 0])
    with pytest.raises(ValueError, match="give the axes"):
        vm.dask.apply("label", da.ones((2, 2, 2, 2)))
    code = "import sys; sys.modules['dask'] = None\ntry: import voxmill.dask\n"
    assert "voxmill[dask]" in output_of(code + "except ImportError as error: print(error)")


def test_two_workers_of_which_one_is_killed(tmp_path):
    image, mark = blobs((24, 60, 70), 2), tmp_path / "killed"
    expected, saved = vm.Pipeline(MEASURED)(image, return_saved=True, devices="cpu")

    def fatal_once(chunk, block_id=None):
        if block_id == (1, 1, 1) and not mark.exists():
            mark.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        processes = set(client.run(os.getpid).values())
        chunks = da.from_array(image, (9, 25, 30))
        table, lazy = vm.dask.apply(MEASURED, chunks, device="cpu", return_saved=True)
        # This worker dies after the passes, with blocks and records that others still need.
        fatal = lazy["labels"].map_blocks(fatal_once, meta=lazy["labels"]._meta)
        for labels in (lazy["labels"], fatal):
            found = dask.compute(table, labels)
            assert_equivalent(found[0], expected)
            assert_equivalent(found[1], saved["labels"])
        assert len(processes) == 2
        assert int(mark.read_text()) in processes


def test_each_process_takes_another_device(tmp_path):
    code = """
import subprocess, sys, voxmill.dask, voxmill as vm
print(vm.devices().index(vm.dask.worker_device("portable")), flush=True)
if int(sys.argv[1]):
    subprocess.run([sys.executable, sys.argv[0], str(int(sys.argv[1]) - 1)], check=True)
"""
    (script := tmp_path / "worker.py").write_text(code)
    start = f"import runpy, sys; sys.argv = [{str(script)!r}, '2']; runpy.run_path(sys.argv[0])"
    first, second, third = output_of(start, POCL_DEVICES="pthread pthread", TMPDIR=tmp_path).split()
    assert first == third != second
