"""Choosing devices, and working on those that lack features."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import voxmill as vm
from support import ROOT, assert_close, blobs, output_of, run_python


def test_the_default_is_the_best_gpu_or_else_the_native_cpu():
    best = next(device for device in vm.devices() if device.is_gpu or not device.is_opencl)
    code = "import voxmill as vm; print(vm.asarray([1]).device.name)"
    assert output_of(code, VOXMILL_DEVICE="") == best.name


def test_a_device_is_chosen_by_kind_name_or_environment(opencl):
    assert vm.use(opencl.name[1:-1].upper()) == opencl
    assert vm.use("opencl:0").is_opencl
    assert not vm.use("cpu").is_opencl
    code = "import voxmill as vm; print(vm.current_device().name)"
    assert output_of(code, VOXMILL_DEVICE=opencl.name) == opencl.name
    for name in ("abacus", "opencl:99", ""):
        with pytest.raises(RuntimeError, match=r"no device fits .* \"native CPU\""):
            vm.use(name)


def test_with_overrides_the_default_for_one_thread(opencl):
    with vm.asarray(0, device="cpu").device, ThreadPoolExecutor() as pool:
        assert not vm.asarray([1]).device.is_opencl
        assert pool.submit(vm.current_device).result() == opencl
    assert vm.current_device() == opencl


def test_mixed_devices_are_an_error(opencl):
    here, there = vm.asarray(np.uint8([1])), vm.asarray(np.uint8([1]), device="cpu")
    for call in (
        lambda: here + there,
        lambda: vm.regionprops_table(here, there),
        lambda: vm.add(here, 1, out=there),
        lambda: here.__setitem__(0, there),
    ):
        with pytest.raises(ValueError, match="different devices"):
            call()


@pytest.mark.skipif(not os.path.exists("/proc/self/maps"), reason="needs Linux's /proc")
def test_importing_and_native_work_load_no_opencl():
    loaded = "print('libOpenCL' in open('/proc/self/maps').read());"
    # Looking for a name that is absent imports all the modules that might have it.
    start = "import voxmill as vm; hasattr(vm, 'absent');"
    code = f"{start} {loaded} vm.use('cpu'); vm.label([1]); {loaded}"
    assert output_of(f"{code} vm.devices(); {loaded}").split() == ["False", "False", "True"]


def test_pixels_stay_on_the_device(opencl):
    image = vm.asarray(blobs((64, 200, 200), 6), storage="image")
    before = opencl.stats()
    vm.regionprops_table(vm.segment_nuclei(image), image, ["intensity_mean"])
    for moved in ("bytes_uploaded", "bytes_downloaded"):
        assert 0 < opencl.stats()[moved] - before[moved] < image.size / 10


def test_the_portable_paths_give_the_same_results(opencl):
    """Reruns a test of each primitive with every optional feature hidden."""
    chosen = [
        "test_gaussian_filter_on_every_shape and reflect",
        "test_histogram_on_every_shape",
        "test_label_on_hard_patterns",
        "test_voronoi_otsu_is_exact",
        "test_regionprops_table_on_every_shape",
        "test_many_scattered_ids",
        "test_a_large_offset and uint32",
    ]
    hidden = {"VOXMILL_OPENCL_DISABLE": "images,float64,int64_atomics,vendor_helpers,large_groups"}
    selection = f"({' or '.join(f'({name})' for name in chosen)}) and image-"
    files = "filters", "measurement", "segmentation", "statistics"
    options = ["-qk", selection, *(ROOT / "tests" / f"test_{it}.py" for it in files)]
    done = run_python("-m", "pytest", *options, VOXMILL_TEST_DEVICES=opencl.name, **hidden)
    assert f"{len(chosen)} passed" in done.stdout, done.stdout


def test_vendor_helpers_agree_with_their_portable_twins(opencl, tmp_path):
    if "NVIDIA" not in opencl.name:
        pytest.skip("only NVIDIA's GPUs have helpers of their own")
    code = """
import os
import numpy as np, voxmill as vm
from support import blobs
image = vm.asarray(blobs((20, 90, 130)))
labels, with_nan = vm.label(image > 300), vm.where(image > 2000, np.nan, image)
results = [
    labels,
    vm.remove_small_objects(labels, max_size=200),
    vm.watershed(-image, labels),
    vm.reconstruction(image - 50, image),
    vm.skeletonize(labels > 0),
    vm.regionprops_table(labels, image, ["intensity_max"])["intensity_max"],
    vm.contact_table(vm.expand_labels(labels, 3))["contact_area"],
    vm.maximum_filter(with_nan, 5),
    vm.max(with_nan, 0),
    vm.denoise_bilateral(image[0]),
    vm.denoise_tv_chambolle(image[0], max_num_iter=5),
    vm.hessian_matrix_eigvals(vm.hessian_matrix(image)),
    vm.fftconvolve(image, image[:5, :7, :9]),
]
np.savez(os.environ["RESULTS"], *map(np.asarray, results))
"""
    paths = {"": tmp_path / "own.npz", "vendor_helpers": tmp_path / "portable.npz"}
    for hidden, path in paths.items():
        output_of(code, VOXMILL_DEVICE=opencl.name, VOXMILL_OPENCL_DISABLE=hidden, RESULTS=path)
    for own, portable in zip(*(np.load(it).values() for it in paths.values()), strict=True):
        if own.dtype.kind == "f":
            assert_close(own, portable)
        else:
            np.testing.assert_array_equal(own, portable)


@pytest.mark.parametrize("hidden", ["images", "narrow_images,3d_image_writes,float64"])
def test_kernels_and_textures_fall_back(opencl, hidden):
    """Reruns tests that assert which storage was used, on a device with fewer kinds of image."""
    selection = [
        "every_storage and image and uint16",
        "borders_and_filtering and image and float32 and 5",
        "sees_a_format and unorm8",
        "whole_images and (half or unorm16)",
        "cannot_do or writes",
        "large_ids_survive",
    ]
    done = run_python(
        *("-m", "pytest", "tests/kernels", "-qk", " or ".join(f"({it})" for it in selection)),
        VOXMILL_TEST_DEVICES=opencl.name,
        VOXMILL_OPENCL_DISABLE=hidden,
    )
    assert done.returncode == 0, done.stdout


def test_a_plain_image_on_a_device_without_images_is_an_error(opencl):
    code = """
import voxmill as vm
vm.Kernel("kernel void k(write_only image1d_t a) {}", "k")(vm.empty(3))
"""
    done = run_python("-c", code, VOXMILL_DEVICE=opencl.name, VOXMILL_OPENCL_DISABLE="images")
    assert "the device has no images; declare it as a pointer or as IMAGE_a_TYPE" in done.stderr
