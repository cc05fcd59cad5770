"""The C library through ctypes, with the types that its header declares."""

import ctypes as ct
import json
import os
import re
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

import voxmill as vm
from support import ROOT

CRATE = ROOT / "crates" / "voxmill-c"
CARGO_TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
BUILT = Path(os.environ.get("VOXMILL_TEST_C_LIBRARY", CARGO_TARGET / "debug" / "deps"))
FILE_NAME = {"darwin": "libvoxmill_c.dylib", "win32": "voxmill_c.dll"}.get(
    sys.platform, "libvoxmill_c.so"
)

HEADER = re.sub(r"//.*", "", (CRATE / "include" / "voxmill.h").read_text(encoding="utf-8"))
C = {name: int(value) for name, value in re.findall(r"#define VXM_(\w+) (\d+)", HEADER)}
HANDLES = re.findall(r"typedef struct (\w+) \1;", HEADER)
TYPES = {"int32_t": ct.c_int32, "int64_t": ct.c_int64, "uint64_t": ct.c_uint64}
TYPES |= {"size_t": ct.c_size_t, "double": ct.c_double, "const char *": ct.c_char_p}
TYPES |= dict.fromkeys(re.findall(r"typedef int32_t (\w+);", HEADER), ct.c_int32)


def declarations(text, separator):
    """The type, the name and any length of each."""
    found = (re.fullmatch(r"\s*(.*?) ?(\w+)(?:\[(\w+)\])?\s*", it) for it in text.split(separator))
    return [it.groups() for it in found if it and it[1]]


def ctype(declared, length=None):
    item = TYPES.get(declared, ct.c_void_p)
    return item * int(C.get(length.removeprefix("VXM_"), length)) if length else item


for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", HEADER, re.DOTALL):
    fields = [(field, ctype(kind, length)) for kind, field, length in declarations(body, ";")]
    TYPES[name] = type(name, (ct.Structure,), {"_fields_": fields})

FUNCTIONS = {
    name: (returns.strip(), [it[:2] for it in declarations(parameters, ",")])
    for returns, name, parameters in re.findall(r"^(\w.*?)vxm_(\w+)\(([^)]*)\);", HEADER, re.M)
}


@cache
def library():
    assert (BUILT / FILE_NAME).exists(), "build the library with `cargo test -p voxmill-c`"
    loaded = ct.CDLL(str(BUILT / FILE_NAME))
    for name, (returns, parameters) in FUNCTIONS.items():
        function = getattr(loaded, f"vxm_{name}")
        function.restype, function.argtypes = ctype(returns), [ctype(it[0]) for it in parameters]
    return loaded


class CError(Exception):
    def __init__(self, handle):
        self.code, self.log = library().vxm_error_code(handle), library().vxm_error_log(handle)
        super().__init__(library().vxm_error_message(handle).decode())
        assert library().vxm_free(handle) is None


def passed(value):
    if isinstance(value, str | Path):
        return str(value).encode()
    if isinstance(value, np.ndarray):
        return value.ctypes.data_as(ct.c_void_p)
    return ct.byref(value) if isinstance(value, ct.Structure) else value


def sizes(values):
    return np.array(values, np.uintp)


class Session:
    """`session.name(...)` calls vxm_name, raises its error, and returns its result."""

    def __init__(self, device):
        self.handles = []
        self.device = self.device_select(device)

    def __getattr__(self, name):
        kind, last = FUNCTIONS[name][1][-1]

        def call(*arguments):
            result = ctype(kind.removesuffix("*").strip())() if last == "result" else None
            tail = [] if result is None else [ct.byref(result)]
            if error := getattr(library(), f"vxm_{name}")(*map(passed, arguments), *tail):
                raise CError(error)
            if isinstance(result, ct.c_void_p):
                self.handles.append(result.value)
            return getattr(result, "value", result)

        return call

    def array(self, pixels, storage="buffer"):
        pixels = np.array(pixels, order="C")
        form = C[pixels.dtype.name.upper()], pixels.ndim, sizes(pixels.shape)
        return self.array_new(self.device, C[storage.upper()], *form, None, pixels, pixels.nbytes)

    def table(self, columns):
        names = (ct.c_char_p * len(columns))(*map(passed, columns))
        return self.table_new(len(columns), names, sizes([*map(self.array, columns.values())]))

    def put(self, arguments, name, value):
        """Sets an argument by the function that a C program would choose."""
        kinds = {type(it) for it in value} if isinstance(value, list | tuple) else set()
        if isinstance(value, ct.c_void_p):
            self.set_value(arguments, name, value)
        elif isinstance(value, np.ndarray | vm.Array):
            self.set_value(arguments, name, self.array(value))
        elif isinstance(value, dict):
            self.set_value(arguments, name, self.table(value))
        elif isinstance(value, np.generic):
            self.put(arguments, name, value.item())
        elif isinstance(value, np.dtype | type):
            self.set_text(arguments, name, np.dtype(value).name)
        elif isinstance(value, str | Path):
            self.set_text(arguments, name, value)
        elif isinstance(value, complex):
            self.set_complex(arguments, name, value.real, value.imag)
        elif isinstance(value, float):
            self.set_real(arguments, name, value)
        elif isinstance(value, int) and value < 2**63:
            (self.set_bool if isinstance(value, bool) else self.set_integer)(arguments, name, value)
        elif kinds & {np.ndarray, vm.Array}:
            self.set_values(arguments, name, len(value), sizes([*map(self.array, value)]))
        elif kinds == {int} and max(value) < 2**63:
            self.set_integers(arguments, name, len(value), np.array(value, np.int64))
        elif float in kinds and kinds <= {int, float}:
            self.set_reals(arguments, name, len(value), np.array(value, float))
        else:
            try:
                self.set_json(arguments, name, json.dumps(value, allow_nan=False))
            except (TypeError, ValueError):
                self.put(arguments, name, np.array(value))

    def arguments(self, /, *positional, **named):
        arguments = self.arguments_new()
        for name, value in [*(("", it) for it in positional), *named.items()]:
            self.put(arguments, name, value)
        return arguments

    def fetch(self, value):
        """As the Python package would give it."""
        info = self.value_describe(value)
        if info.kind == C["KIND_ARRAY"]:
            about = self.array_describe(value)
            pixels = np.empty(about.shape[: about.ndim], numpy_type(about.dtype))
            self.array_read(value, None, pixels, about.size)
            return pixels
        if info.kind == C["KIND_TABLE"]:
            columns = [self.table_column(value, index) for index in range(info.column_count)]
            return {
                it.name.decode(): np.frombuffer(
                    ct.string_at(it.data, 8 * it.rows), numpy_type(it.dtype)
                )
                for it in columns
            }
        if info.kind == C["KIND_LIST"]:
            return tuple(self.fetch(self.value_item(value, it)) for it in range(info.length))
        if info.kind == C["KIND_COMPLEX"]:
            number = self.value_complex(value)
            return complex(number.real, number.imag)
        if info.kind == C["KIND_INTEGER"]:
            return (self.value_integer if info.text[:1] == b"-" else self.value_unsigned)(value)
        if info.kind == C["KIND_BOOL"]:
            return bool(self.value_integer(value))
        return None if info.kind == C["KIND_NONE"] else self.value_real(value)

    def run(self, operation, /, *positional, **named):
        return self.fetch(self.call(operation, self.arguments(*positional, **named)))

    def about(self, array):
        """Its axes, voxel size, unit, channels and interval."""
        it = self.array_calibration(array)
        axes, unit, names = (text and text.decode() for text in (it.axes, it.unit, it.channels))
        spacing = tuple(it.spacing[: it.spacing_count]) or None
        return axes, spacing, unit, names and names.split("\n"), it.interval or None


def numpy_type(number):
    names = [name for name in C if re.fullmatch(r"BOOL|(U?INT|FLOAT|COMPLEX)\d+", name)]
    return next(name.lower() for name in names if C[name] == number)


def calibration(axes=None, spacing=(), unit=None, channels=None, interval=0):
    texts = [*map(passed, (axes, unit, channels))]
    return TYPES["vxm_calibration"](texts[0], len(spacing), spacing[:3], *texts[1:], interval)


@contextmanager
def session(device="cpu"):
    """Frees every handle that it was given, and checks that there are no others."""
    before, opened = library().vxm_handle_count(), Session(device)
    yield opened
    for handle in opened.handles:
        opened.free(handle)
    assert library().vxm_handle_count() == before


def assert_same(found, expected):
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        found, expected = tuple(found.values()), tuple(expected.values())
    if isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        assert isinstance(found, np.ndarray) == isinstance(expected, np.ndarray | vm.Array)
        np.testing.assert_array_equal(np.asarray(found), np.asarray(expected), strict=True)
