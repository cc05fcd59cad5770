"""Pointwise functions, and formulas that run as one pass."""

import numpy as np
import pytest

import voxmill as vm
from support import assert_same, noise, run_python

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EXACT = ["sqrt", "floor", "ceil", "trunc", "rint", "isnan", "minimum", "maximum"]
ROUNDED = ["exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh"]
ROUNDED += ["arcsin", "arccos", "arctan", "arctan2", "hypot"]
A, B = noise((31, 67)), noise((67,), seed=1)


@pytest.mark.parametrize("name", EXACT + ROUNDED)
def test_functions_agree_with_numpy(put, name):
    reals = np.float32([*noise(200) / 70, 0, 0.5, 1.5, -2.5, np.nan, np.inf, -np.inf])
    operands = [reals, reals[::-1]][: getattr(np, name).nin]
    result, expected = getattr(vm, name)(*map(put, operands)), getattr(np, name)(*operands)
    assert result.dtype == expected.dtype
    np.testing.assert_allclose(result, expected, rtol=0 if name in EXACT else 2e-6)


def test_functions_of_integers(device):
    values = np.uint32([0, 4, 16777217])
    assert_same(vm.sqrt(values[:2]), np.float32([0, 2]))
    assert_same(vm.floor(values), values)
    assert_same(vm.clip(values, 1, 16777219), np.uint32([1, 4, 16777217]))
    assert_same(vm.where(values, values, 9), np.uint32([9, 4, 16777217]))


@vm.fuse
def magnitude(a, b, gain=0.5):
    return np.sqrt(a * a + b * b) * gain + 1


def test_a_fused_formula_gives_exactly_numpys_result(put):
    expected = magnitude.__wrapped__(A, B)
    assert_same(magnitude(put(A), b=put(B)), expected)
    assert_same(vm.evaluate("sqrt(a*a + b*b)*0.5 + 1", a=put(A), b=B), expected)
    out = put(np.zeros(A.shape, np.uint8))
    assert vm.evaluate("sqrt(a*a + b*b)*0.5 + 1", {"a": A, "b": put(B)}, out=out) is out
    assert_same(out, expected.round().clip(0, 255).astype(np.uint8))


def test_a_formula_needs_no_temporary(device):
    a = vm.asarray(noise(1 << 16))
    for run in (lambda: magnitude(a, a), lambda: vm.evaluate("exp(-a*a) / (1 + abs(a))", a=a)):
        device.release_memory()
        before = device.stats()["peak_bytes"]
        run()
        assert device.stats()["peak_bytes"] - before == a.size * 4


def test_a_formula_is_one_launch(opencl):
    code = "import voxmill as vm; vm.evaluate('sqrt(a*a + b*b)*0.5 + 1', a=[1], b=[2])"
    traced = run_python("-c", code, VOXMILL_DEVICE=opencl.name, VOXMILL_TRACE=1).stderr
    assert [line.split(": ")[1] for line in traced.splitlines() if "voxmill: " in line] == ["map"]


@pytest.mark.parametrize(
    "text",
    [
        "-a ** 2 + 2 ** -1 * b",
        "a - b - 1e-1 / 2 / .5e+1",
        "(a > 0) & ~(b <= 3) | (a == b) ^ (a != 1)",
        "a // 7 % 3 + +b",
        "u << 1 + 1 & 255 >> 2 | (u >> 3 < 9)",
        "round(a, -1) + round(b) * isclose(a, b, 0.5)",
        "where(a < b, maximum(a, 0), clip(b, -1, 1)) * pi",
        "u + 2 * 3 - -1 * -2",
        "wide * (1 / 3) + 7 // 2",
    ],
)
def test_the_syntax_is_pythons(device, text):
    variables = {"a": A, "b": B, "u": noise(5, "uint8"), "wide": noise(5, "float64")}
    if not device.has_float64:
        variables["wide"] = noise(5)
    assert_same(vm.evaluate(text, variables), eval(text, vars(np), variables))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a +", "expected a number, a name or .* at character 4"),
        ("a + c", '"c" has no value at character 5'),
        ("(a", r'expected "\)"'),
        ("a a", "expected an operator at character 3"),
        ("1,5 * a", "expected an operator at character 2"),
        ("a * 2f", '"2f" is not a number'),
        ("0 < a < 1", "need parentheses"),
        ("label(a)", '"label" is not a pointwise function'),
        ("sqrt(a, a)", "sqrt takes 1"),
        ("(" * 5000 + "a", "nested too deeply"),
        ("1 + 2", "at least one array"),
    ],
    ids=lambda text: text[:12],
)
def test_a_wrong_formula_says_where(text, message):
    with pytest.raises(vm.Error, match=message):
        vm.evaluate(text, a=A)


def test_fused_functions_nest_loop_and_return_several_arrays(device):
    offset = vm.asarray(B)

    def steps(x, add):
        for step in range(60):
            x = x * x / (x * x + step + 1) + add
        return x, (x > 3).astype("uint8")

    fused = vm.fuse(lambda a: steps(offset * magnitude(a, 2), 0.25))(A)
    for result, expected in zip(fused, steps(B * magnitude.__wrapped__(A, 2), 0.25), strict=True):
        assert_same(result, expected)


def test_numpys_functions_and_methods_fuse(device):
    def formula(a):
        return np.where(a > 0, np.clip(a, None, 50), +a.round(1).clip(-9))

    assert_same(vm.fuse(formula)(A), formula(A))


def test_isclose_subtracts_large_integers_exactly():
    ids = vm.asarray(np.int64([2**62, -(2**62), 2**62, -1]), device="cpu")
    others = np.int64([2**62 + 1, -(2**62) - 2, -(2**62), 0])
    assert vm.isclose(ids, others, rtol=0, atol=1).tolist() == [True, False, False, True]


def test_what_cannot_be_fused_says_so():
    for function, message in [
        (lambda a: vm.gaussian_filter(a, 1), "only pointwise"),
        (lambda a: a if a > 0 else -a, "cannot branch"),
        (np.add.reduce, "cannot be fused"),
        (np.diff, "cannot be fused"),
    ]:
        with pytest.raises(TypeError, match=message):
            vm.fuse(function)(A)
