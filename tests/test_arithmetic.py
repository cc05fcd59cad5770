"""Arithmetic, comparisons and conversions against NumPy."""

import operator

import numpy as np
import pytest

import voxmill as vm
from support import DTYPES, assert_same, noise

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ARITHMETIC = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
}
BITWISE = {"bitwise_and": operator.and_, "bitwise_or": operator.or_, "bitwise_xor": operator.xor}
BITWISE |= {"left_shift": operator.lshift, "right_shift": operator.rshift}
COMPARISONS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
UNARY = {"negative": operator.neg, "absolute": operator.abs, "invert": operator.invert}


def awkward(dtype):
    """The ends of a type, and the values around zero and around float32's last exact integer."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    small = [0, 1, -1, 2, 3, -7, 100, 2**24, 2**24 + 1, -(2**24) - 1]
    if dtype.kind == "f":
        return np.array([*small, -0.0, 0.1, -2.5, 2**31, 1e30, np.inf, -np.inf, np.nan], dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([n for n in [*small, low, low + 1, high - 1, high] if low <= n <= high], dtype)


def all_pairs(first, second):
    return [np.ascontiguousarray(a) for a in np.meshgrid(awkward(first), awkward(second))]


def numpy_result(function, *operands):
    """NumPy's result, computed in float32 where it would make float64 from no float64 array."""
    result = function(*operands)
    has_float64 = any(isinstance(a, np.ndarray) and a.dtype == np.float64 for a in operands)
    if result.dtype == np.float64 and not has_float64:
        return function(*(np.asarray(a, np.float32) for a in operands))
    return result


def check(put, function, *operands):
    on_device = [put(a) if isinstance(a, np.ndarray) else a for a in operands]
    try:
        expected = numpy_result(function, *operands)
    except (TypeError, OverflowError) as error:
        with pytest.raises(TypeError if isinstance(error, TypeError) else OverflowError):
            function(*on_device)
    else:
        assert_same(function(*on_device), expected)


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int16", "uint32", "int64", "float32", "float64"]
)
def test_operators_at_the_ends_of_a_type(device, dtype):
    for function in (ARITHMETIC | BITWISE).values():
        check(vm.asarray, function, *all_pairs(dtype, dtype))
    for function in (operator.le, operator.ne):
        check(vm.asarray, function, *all_pairs(dtype, dtype))
    for function in UNARY.values():
        check(vm.asarray, function, awkward(dtype))


def test_every_pair_of_types_is_promoted_as_by_numpy():
    # Promotion happens before a device is involved, so one device shows it for all.
    with vm.use("cpu"):
        for first in DTYPES:
            for second in DTYPES:
                for function in (ARITHMETIC | BITWISE | COMPARISONS).values():
                    check(vm.asarray, function, *all_pairs(first, second))


def test_python_and_numpy_scalars_mix_as_in_numpy():
    scalars = [True, 3, -3, 300, 2.5, -0.5, 2**24 + 1, np.nan, np.int8(-3), np.uint32(7)]
    with vm.use("cpu"):
        for dtype in DTYPES:
            for scalar in scalars:
                for function in (ARITHMETIC | BITWISE | COMPARISONS).values():
                    check(vm.asarray, function, awkward(dtype), scalar)
                    check(vm.asarray, function, scalar, awkward(dtype))


@pytest.mark.parametrize(
    "types", [("int32", "float32"), ("uint64", "int8"), ("float32", "uint64"), ("uint8", "int8")]
)
def test_mixed_types(device, types):
    for function in (operator.add, operator.lt, operator.eq):
        check(vm.asarray, function, *all_pairs(*types))


def test_comparisons_with_scalars_are_exact(put):
    ids = np.uint32([16777216, 16777217, 16777218, 16777219])
    for scalar in (16777217, 16777217.0, 16777217.5, -1, 2**40):
        check(put, operator.eq, ids, scalar)
        check(put, operator.gt, ids, scalar)
    for scalar in (0.1, np.float64(0.1), np.float32(0.1)):
        check(put, operator.gt, np.float32([0.1, 0.2]), scalar)


def test_power(put):
    bases, exponents = np.int16([-3, 0, 2, 7, 200]), np.int16([3, 0, 15, 1, 9])
    check(put, operator.pow, bases, 2)
    check(put, operator.pow, 3, np.uint8([0, 1, 5, 200]))
    assert_same(vm.power(put(bases), put(exponents)), bases**exponents)
    reals = np.float32([0, 0.5, 2, 900, -1])
    np.testing.assert_allclose(put(reals) ** 1.7, reals**1.7, rtol=1e-5)
    whole = np.arange(-200, 200, dtype="float32")
    assert_same(put(whole) ** put(whole % 3), (whole.astype(int) ** (whole % 3)).astype("float32"))
    for exponent in (-1, put(np.int16([1, 1, -2, 1, 1]))):
        with pytest.raises(ValueError, match="cannot be raised to the power -"):
            put(bases) ** exponent


def test_broadcasting(put):
    for shapes in [
        ((5, 1, 7), (3, 1)),
        ((), (4, 3)),
        ((2, 1, 3, 1, 5), (4, 1, 6, 1)),
        ((0, 1), (3,)),
    ]:
        check(put, operator.sub, *(noise(shape, seed=len(shape)) for shape in shapes))
    with pytest.raises(ValueError, match=r"shapes \(2, 3\) and \(4,\) cannot be broadcast"):
        put(noise((2, 3))) + put(noise(4))


def test_numpy_operands_go_to_the_device_from_either_side(device):
    image = noise((4, 5))
    assert_same(image * vm.asarray(image), image * image)
    assert_same(np.float32(2) - vm.asarray(image), 2 - image)
    assert_same(image < vm.asarray(image[0]), image < image[0])
    assert (vm.asarray(image) == None) is False  # noqa: E711


def test_in_place_operators_write_through(put):
    image = noise((6, 7), "uint8")
    array = put(image)
    for target in (image, array):
        row = target[2]
        row += 200
        target //= 3
    assert_same(array, image)
    with pytest.raises(TypeError, match="float32 result cannot update a uint8 array"):
        array += 1.5


def test_astype_between_every_pair_of_types():
    with vm.use("cpu"):
        for source in DTYPES:
            values = awkward(source)
            for target in DTYPES:
                if values.dtype.kind == "f" and np.dtype(target).kind in "iu":
                    # NumPy leaves floats outside the target's range undefined.
                    kept = values[np.abs(values) < 2**62]
                    assert_same(
                        vm.asarray(kept).astype(target), kept.astype("int64").astype(target)
                    )
                else:
                    assert_same(vm.asarray(values).astype(target), values.astype(target))


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float32", "float64"])
def test_astype_is_the_same_on_every_device(opencl, dtype):
    values = awkward(dtype)
    for target in ("bool", "uint8", "int32", "uint64", "float32"):
        expected = vm.asarray(values, device="cpu").astype(target)
        assert_same(vm.asarray(values).astype(target), expected)
