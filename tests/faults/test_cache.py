"""The kernel cache, whole and in every kind of trouble."""

import json
from concurrent.futures import ThreadPoolExecutor

from support import output_of

SUMS = """
import json, voxmill as vm
numbers = vm.asarray([1, 2, 4])
assert [(numbers + 1).tolist(), (-numbers).tolist()] == [[2, 3, 5], [-1, -2, -4]]
print(json.dumps([numbers.device.stats()[f"programs_{how}"] for how in ("compiled", "loaded")]))
"""


def compiled_and_loaded(device, cache, **options):
    options |= {"VOXMILL_DEVICE": device.name, "VOXMILL_CACHE_DIR": cache}
    return json.loads(output_of(SUMS, **options))


def test_a_new_size_and_a_new_process_compile_nothing(opencl, tmp_path):
    code = """
import json
import voxmill as vm
from support import blobs
compiled = []
for shape, sigma in [((12, 40, 50), 2), ((33, 301, 97), 5)]:
    image = blobs(shape, sigma)
    labels = vm.segment_nuclei(image)
    assert vm.regionprops_table(labels, image, ["intensity_std"])["intensity_std"].size
    compiled.append(vm.current_device().stats()["programs_compiled"])
print(json.dumps([*compiled, vm.current_device().stats()["programs_loaded"]]))
"""

    def counts():
        return json.loads(output_of(code, VOXMILL_DEVICE=opencl.name, VOXMILL_CACHE_DIR=tmp_path))

    first_image, both_images, loaded = counts()
    assert (first_image > 0, both_images, loaded) == (True, first_image, 0)
    assert counts() == [0, 0, first_image]
    damaged = next(tmp_path.iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-9])
    assert counts() == [1, 1, first_image - 1]


def test_an_unusable_cache_folder_only_costs_time(opencl, tmp_path):
    (tmp_path / "file").touch()
    code = "import voxmill as vm; print(vm.sum([1, 2]))"
    cache = tmp_path / "file" / "cache"
    assert output_of(code, VOXMILL_DEVICE=opencl.name, VOXMILL_CACHE_DIR=cache) == "3"


def test_entries_that_are_corrupt_or_belong_to_another_key_are_rebuilt(opencl, tmp_path):
    assert compiled_and_loaded(opencl, tmp_path) == [2, 0]
    first, second = tmp_path.iterdir()
    whole = first.read_bytes()
    # Driver and version are part of the key, so theirs is another program's entry under this name.
    second.write_bytes(whole)
    first.write_bytes(whole[:99] + bytes([whole[99] ^ 1]) + whole[100:])
    assert compiled_and_loaded(opencl, tmp_path) == [2, 0]
    assert compiled_and_loaded(opencl, tmp_path) == [0, 2]


def test_a_read_only_cache_is_read(opencl, tmp_path):
    compiled_and_loaded(opencl, tmp_path)
    next(tmp_path.iterdir()).unlink()
    tmp_path.chmod(0o555)
    assert compiled_and_loaded(opencl, tmp_path, obeys_modes=True) == [1, 1]
    assert len([*tmp_path.iterdir()]) == 1


def test_processes_fill_one_cache_at_once(opencl, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        counts = pool.map(compiled_and_loaded, [opencl] * 3, [tmp_path] * 3)
    assert [*map(sum, counts)] == [2] * 3
    assert compiled_and_loaded(opencl, tmp_path) == [0, 2]
    assert len([*tmp_path.iterdir()]) == 2
