"""Operations, pipelines and kernels give through C what they give in Python."""

import ctypes as ct
import doctest
import inspect
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import voxmill as vm
from c_library import C, CError, assert_same, calibration, library, session
from support import ROOT, noise
from voxmill._declarations import ALIASES, documentation, parameters
from voxmill._native import operations

OPERATIONS = {operation.name: operation for operation in operations()}
IMAGE = noise((9, 12), "uint8")
LABELS = np.array([[1, 1, 0, 2], [1, 0, 0, 2]], np.uint32)


@pytest.fixture
def c():
    with vm.use("cpu"), session() as opened:
        yield opened


class Mirror:
    """Stands in for the package, and makes each call of one operation through C too."""

    def __init__(self, c, name):
        self.c, self.name, self.calls = c, name, 0

    def __getattr__(self, name):
        return self.both if name == self.name else getattr(vm, name)

    def both(self, *positional, **named):
        function, self.calls = getattr(vm, self.name), self.calls + 1
        call = inspect.signature(function).bind(*positional, **named)
        call.apply_defaults()
        declared = [it.name for it in parameters(OPERATIONS[self.name])]
        given = {it: named.get(ALIASES.get(it), call.arguments[it]) for it in declared}
        found = self.c.call(self.name, self.c.arguments(**given))
        gives = self.c.operation_describe(self.name).gives
        assert self.c.value_describe(found).kind & gives
        expected = function(*positional, **named)
        assert_same(self.c.fetch(found), expected)
        return expected


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operations_example_gives_the_same_with_every_parameter_set(c, name):
    mirror = Mirror(c, name)
    namespace = {"np": np, "vm": mirror}
    for step in doctest.DocTestParser().get_examples(documentation(OPERATIONS[name]).example):
        exec(step.source, namespace)
    assert mirror.calls


TABLE = {"label": np.array([1, 2]), "größe": np.array([0.5, 2.0])}
KINDS = {
    "a list for an array": ("correlate", [IMAGE, [[1, 2], [3, 4.5]]], {}),
    "truth values for an array": ("median_filter", [IMAGE], {"footprint": [[True, False]]}),
    "huge integers for an array": ("max", [[2**63, 2**64 - 1]], {}),
    "a list of arrays": ("stack", [[IMAGE, IMAGE]], {"axis": -1}),
    "arrays for an array": ("add", [[IMAGE, IMAGE], 1], {}),
    "a list of lists for those": ("concatenate", [[[1, 2], [3]]], {}),
    "an array for a list": ("gaussian_filter", [IMAGE, np.array([1.0, 0.5])], {}),
    "an integer operand": ("add", [IMAGE, 200], {}),
    "a huge operand": ("add", [IMAGE.astype("uint64"), 2**63 + 1], {}),
    "a real operand": ("multiply", [0.5, IMAGE], {}),
    "a complex operand": ("multiply", [IMAGE, 1 - 2j], {}),
    "a true operand": ("add", [IMAGE > 99, True], {}),
    "a list for an operand": ("add", [IMAGE[:, :2], [1, -2]], {}),
    "no operand": ("clip", [IMAGE, None, 99], {}),
    "infinity": ("nan_to_num", [np.float32([np.nan])], {"nan": np.inf}),
    "choices": ("uniform_filter", [IMAGE, 3], {"mode": ["wrap", "nearest"]}),
    "a type": ("astype", [IMAGE, "complex64"], {}),
    "a pair": ("histogram", [IMAGE], {"bins": 4, "range": (0.0, 99.5), "density": True}),
    "a list of pairs": ("pad", [IMAGE, [[1, 2], [0, 3]]], {}),
    "text or a pair": ("rescale_intensity", [IMAGE, (9, 99), "uint8"], {}),
    "tables and text": ("join_tables", [TABLE, {"label": np.array([2]), "b": np.array([7])}], {}),
    "a true result": ("any", [IMAGE], {}),
    "a negative result": ("min", [[-3, 4]], {}),
    "a complex result": ("sum", [np.complex64([1j, 2])], {}),
    "several results": ("unique", [IMAGE], {"return_counts": True}),
    "an empty table": ("regionprops_table", [0 * LABELS], {}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_argument_and_result(c, kind):
    name, positional, named = KINDS[kind]
    assert_same(c.run(name, *positional, **named), getattr(vm, name)(*positional, **named))


def test_text_is_a_path_for_a_file(c, tmp_path):
    (path := tmp_path / "modèle.safetensors").write_text("no model")
    with pytest.raises(vm.Error, match="modèle") as expected:
        vm.segment_nuclei(IMAGE, model=path)
    with pytest.raises(CError) as found:
        c.run("segment_nuclei", IMAGE, model=path)
    assert str(found.value) == str(expected.value)


def test_out_receives_the_result(c):
    out, expected = c.array(0 * IMAGE), 0 * IMAGE
    result = c.run("gaussian_filter", IMAGE, 1.5, out=ct.c_void_p(out))
    vm.gaussian_filter(IMAGE, 1.5, out=expected)
    assert_same((result, c.fetch(out)), (expected, expected))


def test_arguments_are_replaced_by_name_and_outlive_their_handles(c):
    arguments = c.arguments(sigma=9, input=IMAGE)
    c.free(c.handles.pop())
    for sigma in (1, 2):
        c.set_real(arguments, "sigma", sigma)
        found = c.fetch(c.call("gaussian_filter", arguments))
        assert_same(found, vm.gaussian_filter(IMAGE, sigma))


def test_the_listing_is_the_registry(c):
    assert library().vxm_version().decode() == vm.__version__
    assert [c.operation_name(it).decode() for it in range(c.operation_count())] == [*OPERATIONS]
    for name, operation in OPERATIONS.items():
        info = c.operation_describe(name)
        assert info.family.decode() == operation.family
        assert info.doc.decode().replace("\n", " ").startswith(info.summary.decode())
        found = [c.parameter_describe(name, it) for it in range(info.parameter_count)]
        for own, it in zip(found, parameters(operation), strict=True):
            texts = own.name, own.doc, own.allowed, own.default_value
            assert [x and x.decode() for x in texts] == [it.name, it.doc, it.allowed, it.default]
            assert bool(own.takes & C["KIND_NONE"]) == it.annotation.endswith("None")
    assert c.parameter_describe("gaussian_filter", 1).takes == C["KIND_REAL"] | C["KIND_LIST"]


def test_a_pipeline_takes_and_gives_a_calibration(c, tmp_path):
    film = noise((2, 2, 12, 16), "uint8")
    about = {"axes": "TCYX", "spacing": (0.5, 0.25), "unit": "um", "interval": 3.0}
    text = """channel GFP | gaussian_filter 0.5um | downscale_local_mean 2 save small
        threshold | label | regionprops_table properties=label,area"""
    table, saved = vm.Pipeline(text)(film, **about, channels=["DAPI", "GFP"], return_saved=True)

    (tmp_path / "steps.txt").write_text(text)
    steps, plain = c.pipeline_load(tmp_path / "steps.txt"), c.array(film)
    calibrated = c.array_calibrate(plain, calibration(**about, channels="DAPI\nGFP"))
    c.file_write(tmp_path / "film.ome.tif", calibrated)
    for result in [
        c.pipeline_run(steps, calibrated, None),
        c.pipeline_run(steps, plain, c.arguments(**about, channels=["DAPI", "GFP"])),
        c.pipeline_run_file(steps, tmp_path / "film.ome.tif", c.device, None),
    ]:
        small = c.value_saved(result, "small")
        assert_same((c.fetch(result), c.fetch(small)), (table, saved["small"]))
        assert c.value_describe(result).saved == b"small"
        assert c.about(small) == ("TYX", (1.0, 0.5), "um", ["GFP"], 3.0)
    c.table_read(result, "label", len(ids := np.empty(len(table["label"]))), ids)
    assert_same(ids, table["label"].astype(float))


def test_a_pipeline_works_in_tiles_and_into_a_file(c, tmp_path):
    options = c.arguments(tile=[5, 7], overlap=2, memory="1G", devices="cpu")
    c.set_text(options, "out", tmp_path / "out.tif")
    result = c.pipeline_run(c.pipeline_new("maximum_filter 3"), c.array(IMAGE), options)
    assert c.fetch(result) is None
    assert_same(vm.io.read(tmp_path / "out.tif").data, vm.maximum_filter(IMAGE, 3))


def test_a_warning_comes_with_its_result(c):
    film = np.zeros((2, 16, 16), "uint8")
    with pytest.warns(UserWarning, match="no drift") as caught:
        vm.correct_drift(film)
    steps, options = c.pipeline_new("correct_drift"), c.arguments(axes="TYX")
    called = c.call("correct_drift", c.arguments(film))
    for result in (called, c.pipeline_run(steps, c.array(film), options)):
        assert str(caught[0].message) in c.value_describe(result).warnings.decode()
    assert c.value_describe(c.call("negative", c.arguments(film))).warnings is None


def test_threads_share_handles(c):
    arguments, steps = c.arguments(IMAGE, size=3), c.pipeline_new("minimum_filter 3")
    image, expected = c.array(IMAGE), vm.minimum_filter(IMAGE, 3)

    def work(turn):
        c.set_integer(arguments, "size", 3)
        assert_same(c.fetch(c.call("minimum_filter", arguments)), expected)
        assert_same(c.fetch(c.pipeline_run(steps, image, None)), expected)
        with pytest.raises(CError, match=f'called "no{turn}"'):
            c.call(f"no{turn}", arguments)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(24)))


def test_a_kernel_in_the_dialect_takes_either_storage(opencl):
    source = (ROOT / "examples" / "box_mean.cl").read_text()
    expected = vm.zeros(IMAGE.shape, "float32")
    vm.Kernel(source, "box_mean")(vm.asarray(IMAGE, storage="image"), expected, 2)
    with session(opencl.name) as c:
        src, dst, seconds = c.array(IMAGE, "image"), c.array(0 * np.float32(IMAGE)), np.zeros(1)
        arguments = c.arguments(ct.c_void_p(src), dst=ct.c_void_p(dst), gain=2)
        c.kernel_run(c.kernel_new(source, "box_mean", None), arguments, seconds)
        assert_same(c.fetch(dst), expected)
        assert seconds[0] > 0


def test_a_kernel_takes_every_kind_of_argument(images):
    source = """typedef struct { int whole; float real; } Pair;
    kernel void all_kinds(global float* out, read_only image2d_t picture, sampler_t sampler,
                          local int* shared, Pair pair, int2 lanes) {
        shared[get_local_id(0)] = get_local_size(0);
        out[get_global_id(0)] = read_imagef(picture, sampler, (float2)(-9, 0.5f)).y
            + shared[get_local_id(0)] + pair.whole * pair.real + lanes.y * SIGN + TWICE;
    }"""
    with session(images.name) as c:
        out = c.array(np.zeros(5, "float32"))
        picture = c.array_texture(c.array(np.full((2, 3, 4), 255, "uint8")), 4, True, False)
        given = {"out": ct.c_void_p(out), "picture": ct.c_void_p(picture), "lanes": [1, 100]}
        arguments = c.arguments(**given, global_size=4, local_size=[2])
        c.set_local_memory(arguments, "shared", 8)
        c.set_bytes(arguments, "pair", struct.pack("if", 20, 0.5), 8)
        kernel = c.kernel_new(source, "all_kinds", c.arguments(SIGN=-1, TWICE="(2 * 500)"))
        for address, outside in [("CLAMP_TO_EDGE", 1), ("CLAMP", 0)]:
            c.set_sampler(arguments, "sampler", C[f"ADDRESS_{address}"], False, False)
            c.kernel_run(kernel, arguments, None)
            assert c.fetch(out).tolist() == [outside + 2 + 10 - 100 + 1000] * 4 + [0]

        broken = c.kernel_new("kernel void k(global int* a) { a[0] = nothing; }", "k", None)
        with pytest.raises(CError, match="nothing") as caught:
            c.kernel_run(broken, c.arguments(np.int32([0])), None)
        assert caught.value.code == C["ERROR_BUILD"]
        assert b"nothing" in caught.value.log
