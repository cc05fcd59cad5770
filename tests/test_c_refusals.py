"""A NULL or wrong argument of any C function is an error, which leaves the result alone."""

import ctypes as ct

import numpy as np
import pytest

import voxmill as vm
from c_library import FUNCTIONS, HANDLES, C, CError, calibration, library, passed, session, sizes

FALLIBLE = [name for name, (returns, _) in FUNCTIONS.items() if returns == "vxm_error *"]
FALLIBLE.remove("free")
MAY_BE_NULL = {"strides", "options", "constants", "seconds"}
HUGE = 2 ** (8 * ct.sizeof(ct.c_size_t)) - 1
IMAGE = np.ones((2, 3), "uint8")


@pytest.fixture
def c():
    with session() as opened:
        yield opened


def good_arguments(c, function, folder):
    """For each parameter, by its name, an argument with which the function works."""
    array, table = c.array(IMAGE), c.table({"a": [1]})
    steps = c.pipeline_new("negative save a")
    vm.io.write(folder / "a.tif", IMAGE)
    (folder / "a.txt").write_text("negative")
    values = {"value_item": c.call("nonzero", c.arguments(IMAGE))}
    values["value_saved"] = c.pipeline_run(steps, array, None)
    good = dict.fromkeys(["index", "storage", "address", "linear", "normalized", "half"], 0)
    good |= {"count": 1, "channels": 1, "real": 1, "imag": 1, "ndim": 2, "size": 6}
    good |= {"dtype": C["UINT8"], "shape": sizes([2, 3]), "start": sizes([0, 0])}
    good |= {"strides": sizes([3, 1]), "data": IMAGE.copy(), "calibration": calibration()}
    good |= {"values": sizes([array]), "columns": sizes([c.array([1])]), "seconds": np.zeros(1)}
    good |= {"names": (ct.c_char_p * 1)(b"a"), "result": np.zeros(32, "uint64")}
    good |= {"device": c.device, "array": array, "table": table, "pipeline": steps}
    good |= {"arguments": c.arguments(IMAGE), "options": c.arguments(), "constants": c.arguments()}
    good |= {"value": values.get(function) or c.call("sum", c.arguments(IMAGE))}
    good |= {"name": "a", "text": "a", "json": "1", "choice": "cpu", "operation": "negative"}
    good |= {"steps": "negative", "source": "kernel void a(global uchar* a) { *a = 1; }"}
    good |= {"path": folder / ("a.txt" if function == "pipeline_load" else "a.tif")}
    good |= {"kernel": c.kernel_new(good["source"], "a", None)}
    if function == "set_bool":
        good["value"] = 1
    return good


def bad_arguments(c, kind, name, good):
    bare = kind.removeprefix("const ").removesuffix(" *")
    if kind.endswith("*") and name not in MAY_BE_NULL:
        yield None
    if bare in HANDLES:
        freed = c.arguments_new()
        c.free(c.handles.pop())
        yield from [freed, good["data"], good["device" if bare != "vxm_device" else "array"]]
    if kind == "const char *" and name != "result":
        yield b"caf\xe9"
    if kind in ("vxm_dtype", "vxm_storage", "vxm_address"):
        yield from [-1, 14]
    if name in ("ndim", "count", "index", "channels"):
        yield HUGE
    if name in ("shape", "strides", "start"):
        yield from [sizes([HUGE, HUGE]), sizes([0, 0, 0]).view("uint8")[1:]]
    if name in ("columns", "names"):
        yield sizes([0])
    if name in ("array", "table"):
        yield good["value"]


def refuses_all(c, function, good):
    call, parameters = getattr(library(), f"vxm_{function}"), FUNCTIONS[function][1]
    for kind, name in parameters:
        for bad in bad_arguments(c, kind, name, good):
            error = call(*[passed(bad if it == name else good[it]) for _, it in parameters])
            assert error, (name, bad)
            failure = CError(error)
            assert C["OK"] < failure.code < C["ERROR_DEVICE"], (name, str(failure))
            assert not good["result"].any()
    assert call(*[passed(good[it]) for _, it in parameters]) is None
    if parameters[-1][0].removesuffix(" **") in HANDLES:
        c.free(int(good["result"][0]))


@pytest.mark.parametrize("function", [it for it in FALLIBLE if it != "kernel_run"])
def test_each_argument_is_checked(c, function, tmp_path):
    refuses_all(c, function, good_arguments(c, function, tmp_path))


def test_each_argument_of_a_launch_is_checked(c, opencl, tmp_path):
    good = good_arguments(c, "kernel_run", tmp_path)
    on_device = c.array_copy(good["array"], c.device_select(opencl.name), C["BUFFER"])
    refuses_all(c, "kernel_run", good | {"arguments": c.arguments(ct.c_void_p(on_device))})


def new(c, shape, strides=None, size=6, dtype="UINT8"):
    strides = strides and sizes(strides)
    return c.array_new(c.device, 0, C[dtype], len(shape), sizes(shape), strides, IMAGE, size)


def calibrate(c, *about):
    return c.array_calibrate(c.array(IMAGE), calibration(*about))


def steps(c, text, **options):
    return c.pipeline_run(c.pipeline_new(text), c.array(IMAGE), c.arguments(**options))


def with_sampler(c):
    c.set_sampler(arguments := c.arguments(), "x", 0, 0, 0)
    return c.call("negative", arguments)


def number(c, name, value):
    return c.call(name, c.arguments(value))


REFUSALS = [
    ("VALUE", "size is 5 bytes.* needs 6", lambda c: new(c, [2, 3], size=5)),
    ("VALUE", "size is 6 bytes.* needs 7", lambda c: new(c, [2, 3], [4, 1])),
    ("VALUE", "size is 6 bytes.* needs 12", lambda c: new(c, [2, 3], dtype="INT16")),
    ("VALUE", "cannot be .* items long", lambda c: new(c, [2, 3], [HUGE, 1], HUGE)),
    ("VALUE", "at most 5 axes", lambda c: new(c, [1] * 6)),
    ("MEMORY", "too large", lambda c: new(c, [2**32, 2**32])),
    ("MEMORY", "too large", lambda c: new(c, [0, HUGE])),
    ("MEMORY", ".", lambda c: new(c, [2**28, 2**28], [0, 0])),
    ("VALUE", "size is 5", lambda c: c.array_read(c.array(IMAGE), None, IMAGE.copy(), 5)),
    ("VALUE", "size is 5", lambda c: c.array_write(c.array(IMAGE), None, IMAGE, 5)),
    ("VALUE", "has 2 rows", lambda c: c.table_read(c.table({"a": [1, 2]}), "a", 1, np.zeros(1))),
    ("VALUE", "mean area", lambda c: c.table_read(c.table({"area": [1]}), "are", 1, np.zeros(1))),
    ("VALUE", "as long as the others", lambda c: c.table({"a": [1], "b": [1, 2]})),
    ("INDEX", "leaves", lambda c: c.array_view(c.array(IMAGE), 2, sizes([1, 0]), sizes([2, 3]))),
    ("VALUE", "one letter for each axis", lambda c: calibrate(c, "ZYX")),
    ("VALUE", "at most 3", lambda c: calibrate(c, "YX", (1, 1, 1, 1))),
    ("VALUE", "positive and finite", lambda c: calibrate(c, "YX", (1, np.nan))),
    ("VALUE", "unit is not UTF-8", lambda c: calibrate(c, "YX", (1, 1), b"\xb5m")),
    ("VALUE", "mean gaussian_filter", lambda c: c.run("gausian_filter", IMAGE)),
    ("VALUE", "^gaussian_filter: .*mean sigma", lambda c: c.run("gaussian_filter", sigm=1)),
    ("VALUE", "^gaussian_filter: sigma is -1", lambda c: c.run("gaussian_filter", IMAGE, -1)),
    ("TYPE", "sigma is missing", lambda c: c.run("gaussian_filter", IMAGE)),
    ("TYPE", "both by position and by name", lambda c: c.run("negative", IMAGE, x=IMAGE)),
    ("TYPE", "too many", lambda c: c.run("negative", IMAGE, None, None, None)),
    ("TYPE", "out is 1", lambda c: c.run("negative", IMAGE, out=1)),
    ("TYPE", "only a kernel takes", with_sampler),
    ("VALUE", "^sum: a: .*equal length", lambda c: c.run("sum", [[1], [2, 3]])),
    ("OVERFLOW", "no integer type", lambda c: c.run("sum", [-1, HUGE])),
    ("OVERFLOW", "300", lambda c: c.run("add", IMAGE, 300)),
    ("VALUE", "json: ", lambda c: c.set_json(c.arguments(), "a", "[1,")),
    ("VALUE", "json: ", lambda c: c.set_json(c.arguments(), "a", "[" * 100_000)),
    ("TYPE", "an object", lambda c: c.set_json(c.arguments(), "a", "{}")),
    ("VALUE", "a struct has at most", lambda c: c.set_bytes(c.arguments(), "a", IMAGE, HUGE)),
    ("OVERFLOW", "int64_t", lambda c: c.value_integer(number(c, "max", [HUGE]))),
    ("OVERFLOW", "uint64_t", lambda c: c.value_unsigned(number(c, "max", [-1]))),
    ("TYPE", "not an integer", lambda c: c.value_integer(number(c, "max", [0.5]))),
    ("TYPE", "not a real", lambda c: c.value_real(number(c, "sum", [1j]))),
    ("VALUE", "line 1", lambda c: c.pipeline_new("nothing_like_it")),
    ("VALUE", "mean spacing", lambda c: steps(c, "negative", spacings=1)),
    ("VALUE", "tile has -1", lambda c: steps(c, "negative", tile=-1)),
    ("TYPE", "axes has 1", lambda c: steps(c, "negative", axes=1)),
    ("VALUE", r'saved \["a"\]', lambda c: c.value_saved(steps(c, "negative save a"), "b")),
    ("NOT_FOUND", "absent.tif", lambda c: c.file_read("absent.tif", c.device, None)),
    ("FORMAT", "test_c_refusals", lambda c: c.file_read(__file__, c.device, None)),
    ("VALUE", "mean level", lambda c: c.file_read("a.tif", c.device, c.arguments(levels=1))),
    ("DEVICE", "abacus", lambda c: c.device_select("abacus")),
]


@pytest.mark.parametrize(("code", "message", "mistake"), REFUSALS, ids=[it[1] for it in REFUSALS])
def test_a_mistake_is_named(c, code, message, mistake):
    with pytest.raises(CError, match=message) as caught:
        mistake(c)
    assert (caught.value.code, caught.value.log) == (C[f"ERROR_{code}"], b"")


def test_freeing_twice_and_asking_a_wrong_error_do_no_harm(c):
    c.free(None)
    freed = c.arguments()
    c.free(c.handles.pop())
    with pytest.raises(CError, match="freed already"):
        c.free(freed)
    assert (library().vxm_error_code(None), library().vxm_error_message(None)) == (C["OK"], b"")
    for wrong in (freed, c.device):
        assert library().vxm_error_code(wrong) == C["ERROR_VALUE"]
        assert b"never a vxm_error" in library().vxm_error_message(wrong)
        assert library().vxm_error_log(wrong) == b""
