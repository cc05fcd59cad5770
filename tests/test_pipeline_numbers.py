"""In a pipeline, integers stop at the ends of their type."""

import math
import operator

import numpy as np
import pytest

import voxmill as vm
from support import INTEGERS, assert_same

STEPS = {
    "add channel1": operator.add,
    "subtract channel1": operator.sub,
    "multiply channel1": operator.mul,
    "floor_divide channel1": lambda a, b: a // b if b else 0,
    "subtract 100": lambda a, _: a - 100,
    "add -100": lambda a, _: a - 100,
    "subtract x1=100": lambda a, _: 100 - a,
    "multiply 3": lambda a, _: a * 3,
    "power 3": lambda a, _: a**3,
    "power 70": lambda a, _: a**70,
    "square": lambda a, _: a * a,
    "negative": lambda a, _: -a,
    "absolute": lambda a, _: abs(a),
}


def pairs(dtype):
    """Two channels with every pair of some values, the type's ends among them."""
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = {low, low + 1, -12, -2, -1, 0, 1, 2, 11, 16, 100, high // 2 + 1, high - 1, high}
    row = np.array(sorted(it for it in values if it >= low), dtype)
    return np.array(np.meshgrid(row, row))


def stopped(values, dtype):
    return np.array(values, object).clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def check(text, formula, dtype, result=None, **options):
    image = pairs(dtype)
    exact = np.frompyfunc(formula, 2, 1)(*image.astype(object))
    found = vm.Pipeline(f"channel0 | {text}")(image, axes="CYX", **options)
    assert_same(found, stopped(exact, result or dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_every_step_on_every_type(dtype):
    for text, formula in STEPS.items():
        check(text, formula, dtype, devices="cpu")
        check(text, formula, dtype, devices="cpu", tile=5)
    for other in INTEGERS:
        check(f"astype {other}", lambda a, _: a, dtype, other, devices="cpu")
    check("round -1", lambda a, _: round(a, -1), dtype, devices="cpu")
    if np.dtype(dtype).itemsize < 8:
        check("multiply -70000", lambda a, _: a * -70000, dtype, devices="cpu")
        check("add 5000000000", lambda a, _: a + 5000000000, dtype, devices="cpu")


@pytest.mark.parametrize("dtype", INTEGERS)
def test_on_opencl(opencl, dtype):
    for text in ("add channel1", "subtract channel1", "multiply channel1", "power 3"):
        check(text, STEPS[text], dtype)


def test_conversions_sums_and_products():
    image = np.array([[200, 3], [100, 4]], "uint8")

    def run(text, image=image):
        return vm.Pipeline(text)(image, devices="cpu")

    assert_same(run("astype uint8", np.float32([-5, 3.9, 300, np.nan])), np.uint8([0, 3, 255, 0]))
    assert_same(run("sum axis=0 dtype=uint8"), np.uint8([255, 7]))
    assert_same(run("cumsum axis=0 dtype=int8"), np.int8([[127, 3], [127, 7]]))
    assert_same(run("concatenate [input] dtype=int8"), np.int8([[127, 3], [100, 4]]))
    assert_same(run("matmul input"), np.uint8([[255, 255], [255, 255]]))
    assert run("sum dtype=uint8")["value"].tolist() == [255]
    factors = np.array([[30000, -30000, 3]] * 5, "int16")
    assert_same(
        run("prod axis=0", factors), stopped([*map(math.prod, factors.T.tolist())], "int64")
    )
    assert run("prod", factors)["value"].tolist() == [-(2**63)]
    assert not run("isclose -7", np.int16([-5])).any()


def test_operators_and_functions_still_wrap():
    image = vm.asarray([3], "uint8", device="cpu")
    assert (image - 4).item() == vm.subtract(image, 4).item() == 255
