"""Every operation, with each of its arguments replaced in turn by a wrong or extreme one."""

import contextlib
import inspect
import itertools
import warnings

import numpy as np
import pytest

import voxmill as vm
from comparisons import table
from test_operations import as_tuple, calls, on_device

ROWS = [*{row.name: row for row in reversed(table())}.values()]
each_operation = pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
SHAPES = {1: (19,), 2: (9, 12), 3: (5, 8, 9)}
# Between these and the usual ones lie sizes that are allowed, and rightly take long.
HUGE = [2**40, 2**63 - 1, -(2**63), 2**64, 1e30, 1e300, -1e300]
ODD = [0, -1, -2.5, 0.5, np.nan, np.inf, -np.inf]
NUMBERS = [*ODD, 1e-30, 1e-300, *HUGE]
NO_NUMBERS = [None, True, 1j, "", "nonsense", [], [[]], [1] * 7, {}, object(), np.array(["a"])]
# Where the oracle is none for an odd number.
OTHERWISE = {
    ("apply_hysteresis_threshold", "low"): "with NaN, scikit-image marks the background",
    ("deskew", "cval"): "SciPy spreads NaN and infinities through weights of 0",
    ("detect_spots", "threshold"): "the oracle is the planted spots, whatever the threshold",
    ("optical_flow_ilk", "radius"): "a window of one pixel gives singular equations",
    ("point_spread_function", "spacing"): "the oracle samples centres, and large pixels average",
    ("random_walker", "tol"): "the oracle solves exactly, whatever the tolerance",
    ("structural_similarity", "K1"): "it then divides by nearly 0",
    ("structural_similarity", "data_range"): "it then divides by nearly 0",
}


def wrong_arrays(image):
    shapes = [(), (3,), (0, 3), (4, 3), (4, 3, 2), (2,) * 4, (2,) * 5, (1,) * 6]
    values = [np.float32("nan"), np.float32(3e38), np.int64(-7), np.uint64(2**63 + 5)]
    values += [np.complex64(1j), np.True_]
    return [np.ones(it, image.dtype) for it in shapes] + [np.full(image.shape, it) for it in values]


def valid_call(row, ndim):
    """The image, and all the arguments by name."""
    image = row.image(SHAPES[ndim], row.dtypes[0], 0)
    signature = inspect.signature(getattr(vm, row.name))
    bound = signature.bind(*row.arguments(image), **calls(row, image)[0])
    return image, bound.arguments, list(signature.parameters)


def outcome(row, arguments):
    """The results on the host, or the error, which must be one of ours and name the operation."""
    try:
        results = getattr(vm, row.name)(**arguments)
        results = results.values() if isinstance(results, dict) else as_tuple(results)
        return [np.asarray(it) for it in results]
    except vm.Error as error:
        if not str(error).startswith(f"{row.name}: "):
            raise
        return error
    except BaseException as error:
        error.add_note(f"with {arguments}")
        raise


@each_operation
def test_a_clear_error_or_a_result(row):
    with vm.use("cpu"):
        for ndim in row.ndims:
            image, arguments, names = valid_call(row, ndim)
            lists = [[number] * ndim for number in NUMBERS]
            for name in names:
                for value in NUMBERS + lists + NO_NUMBERS + wrong_arrays(image):
                    outcome(row, arguments | {name: value})


def answered_by_both(row):
    """The calls with an odd number that neither the operation nor its oracle objects to."""
    image, arguments, names = valid_call(row, row.ndims[-1])
    given, options = row.arguments(image), calls(row, image)[0]
    for name, value in itertools.product(names[len(given) :], ODD):
        if name not in ("out", "output") and (row.name, name) not in OTHERWISE:
            with contextlib.suppress(Exception), warnings.catch_warnings(action="error"):
                actual = getattr(vm, row.name)(**arguments | {name: value})
                yield actual, row.oracle(*given, **options | {name: value}), image


def test_a_result_for_an_odd_number_is_the_oracles():
    with vm.use("cpu"):
        answers = [(row, *answer) for row in ROWS for answer in answered_by_both(row)]
    assert len(answers) > 600
    for row, actual, expected, image in answers:
        for pair in zip(as_tuple(actual), as_tuple(expected), strict=True):
            row.check(*pair, image)


@each_operation
def test_opencl_refuses_what_the_native_device_does(opencl, row):
    """A CPU's driver would compile for minutes, so it gets only the refused arguments."""
    image, arguments, names = valid_call(row, row.ndims[-1])
    for name, value in itertools.product(names, NUMBERS + wrong_arrays(image)):
        changed = arguments | {name: value}
        with vm.use("cpu"):
            native = outcome(row, changed)
        is_number = not isinstance(value, np.ndarray)
        if not (opencl.is_gpu or (is_number and isinstance(native, vm.Error))):
            continue
        with opencl:
            own = outcome(row, changed)
        if "has no float64" not in str(own):
            assert type(own) is type(native), (name, value, own, native)
        if isinstance(own, list):
            assert [(it.shape, it.dtype) for it in own] == [(it.shape, it.dtype) for it in native]


def takes_an_image_and_out(row):
    _, arguments, names = valid_call(row, row.ndims[-1])
    return "out" in names and isinstance(next(iter(arguments.values())), np.ndarray | list)


@pytest.mark.parametrize("row", [*filter(takes_an_image_and_out, ROWS)], ids=lambda row: row.name)
def test_arrays_on_two_devices_are_refused(opencl, row):
    _, arguments, _ = valid_call(row, row.ndims[-1])
    name, image = next(iter(arguments.items()))
    error = outcome(
        row, arguments | {name: on_device(image, "buffer"), "out": vm.zeros(1, device="cpu")}
    )
    assert "different devices" in str(error)
