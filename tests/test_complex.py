"""Complex arrays against NumPy, and their refusal wherever they have no meaning."""

import inspect
import itertools
import pickle

import numpy as np
import pytest

import voxmill as vm
from comparisons import table
from support import assert_same, noise
from voxmill._native import operations

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
ROWS = {row.name: row for row in reversed(table())}
SHAPE = (7, 19, 37)

# The operations of NumPy's names that take complex arrays.
ACCEPTED = """absolute add all angle any astype broadcast_to concatenate conjugate cumsum divide
equal exp expand_dims flatnonzero flip imag isclose isfinite isinf isnan log logical_and logical_not
logical_or logical_xor mean moveaxis multiply negative nonzero not_equal pad positive power ravel
real reciprocal reshape rint roll round sqrt square squeeze stack subtract sum swapaxes take
transpose where"""


@pytest.fixture(params=["complex64", "complex128"])
def dtype(request, device):
    if request.param == "complex128" and not device.has_float64:
        with pytest.raises(TypeError, match="has no float64: convert to complex64"):
            vm.zeros(3, "complex128")
        pytest.skip("the device has no float64")
    return np.dtype(request.param)


def assert_near(actual, expected, eps=None):
    """Each value to a few roundings of its own magnitude, and of the same type."""
    expected = np.asarray(expected)
    if expected.dtype.kind not in "fc":
        return np.testing.assert_array_equal(actual, expected)
    if isinstance(actual, vm.Array):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    real = np.finfo(expected.dtype)
    np.testing.assert_allclose(actual, expected, rtol=eps or 16 * real.eps, atol=real.tiny)


def made_complex(argument):
    if isinstance(argument, list):
        return list(map(made_complex, argument))
    if isinstance(argument, np.ndarray) and argument.dtype.kind == "f":
        return (argument + 1j * np.roll(argument, 1)).astype(np.complex64)
    return argument


@pytest.mark.parametrize("name", ACCEPTED.split())
def test_an_operation_gives_numpys_answer(device, name):
    row = ROWS[name]
    image = noise([it for it in row.shapes if len(it) in row.ndims][-1]) / 100 + 1
    arguments = made_complex(list(row.arguments(image)))
    options = next(filter(None, (it(image) if callable(it) else it for it in row.options)), {})
    oracle = np.ndarray.astype if name == "astype" else getattr(np, name)
    is_sum = name in ("sum", "mean", "cumsum")
    expected = oracle(*([arguments[0].astype(complex)] if is_sum else arguments), **options)
    actual = getattr(vm, name)(*arguments, **options)
    if name == "nonzero":
        actual, expected = vm.stack(actual), np.stack(expected)
    assert_near(actual, np.complex64(expected) if is_sum else expected, eps=1e-5)


def test_every_other_array_parameter_refuses_by_name():
    """Rows of the table give valid calls, in which one array at a time is made complex."""
    refusing = set()
    for row in table():
        if row.name in ACCEPTED.split() or row.name not in (declared := array_parameters()):
            continue
        shape = next(it for it in row.shapes if len(it) in row.ndims)
        image, operation = row.image(shape, row.dtypes[0], 0), getattr(vm, row.name)
        options = (it(image) if callable(it) else it for it in row.options)
        options = next(it for it in options if it is not None)
        call = inspect.signature(operation).bind_partial(*row.arguments(image), **options).arguments
        for parameter in declared[row.name]:
            given = call | {parameter: np.ones(shape, "complex64")}
            with vm.use("cpu"):
                try:
                    with pytest.raises(TypeError, match=f"^{row.name}: {parameter} is complex64"):
                        operation(**given)
                except BaseException as error:
                    error.add_note(f"in {row.name}, with a complex {parameter}")
                    raise
            refusing.add(row.name)
    assert {"gaussian_filter", "less", "sin", "sort", "label", "max", "matmul"} <= refusing


def array_parameters():
    """For each operation, the parameters that take real arrays only."""
    return {
        operation.name: [it[0] for it in operation.parameters if is_real_array(it)]
        for operation in operations()
    }


def is_real_array(parameter):
    _, annotation, _, _, allowed, _ = parameter
    return annotation.startswith("ArrayLike") and "complex" not in allowed


def test_only_the_tested_array_operations_take_complex_arrays():
    families = {it.family for it in operations() if it.name in ACCEPTED.split()}
    taking = {
        operation.name
        for operation in operations()
        if operation.family in families and any("complex" in it[4] for it in operation.parameters)
    }
    assert taking == set(ACCEPTED.split())


def test_other_refusals(device, tmp_path):
    z, x = vm.ones((4, 4), "complex64"), vm.ones((4, 4))
    refused = {
        r"gaussian_filter: sigma is \(0.0\+1.0j\), and must be real": lambda: vm.gaussian_filter(
            x, 1j
        ),
        "var: dtype is complex64": lambda: vm.var(x, dtype="complex64"),
        "take: indices is complex64": lambda: vm.take(x, z),
        "no order": lambda: z < 1,
        "takes real numbers": lambda: z // 2,
        "invert takes real": lambda: ~z,
        "evaluate: x is complex64": lambda: vm.evaluate("sin(x * 1j)", x=x),
        "add: float32 cannot hold complex": lambda: vm.add(z, z, out=x),
        "sum: float32 cannot hold complex": lambda: vm.sum(z, out=vm.zeros(())),
        "cannot update a float32": lambda: x.__imul__(1j),
        "fill: .* is complex": lambda: x.fill(1j),
        "no imaginary part": lambda: setattr(x, "imag", 1),
        "arange: .* must be real": lambda: vm.arange(3j),
        "texture holds real numbers": lambda: z.to(storage=vm.Texture(4)),
        "file cannot hold complex64": lambda: vm.io.write(tmp_path / "z.tif", z),
    }
    for message, call in refused.items():
        with pytest.raises(TypeError, match=message):
            call()
    for value, key in itertools.product([1j, z, z.numpy(), [1j] * 4], [..., [0, 1, 2, 3]]):
        with pytest.raises(TypeError, match="float32 cannot hold complex"):
            x[key] = value
    with pytest.raises(IndexError, match="integers or bool"):
        x[z]
    assert_same(x, np.ones((4, 4), "float32"))
    assert not list(tmp_path.iterdir())


def test_views_copies_and_assignment(put, dtype):
    host = noise((5, 67, 131), dtype)
    array, mask = put(host), host.real > 20
    keys = [..., 2, np.s_[::-1, 3:, ::2], np.s_[:, [5, 1, 5]], mask, np.s_[:, mask[0]], (1, 2, 3)]
    for key in keys:
        assert_same(array[key], host[key])
    assert_same(array.T.copy(), host.T)
    assert_same(array.T.reshape(-1), host.T.reshape(-1))
    assert_same(array.T * 2, host.T * 2)
    for key, value in zip(keys[1:], [1j, host[:, 3:, ::2], 3, 2 - 1j, 0.5, 7j], strict=True):
        array[key] = value
        host[key] = np.copy(value)
        assert_same(array, host)
    array[mask], host[mask] = host[mask][::-1], host[mask][::-1]
    array[0], host[0] = array[1].real, host[1].real
    assert_same(array, host)


def test_parts_are_views_that_write_through(put, dtype):
    host = noise((2, 3, 2, 5, 7), dtype)
    array = put(host)
    before = array.copy()
    for z in (array, host):
        z.real *= 2
        z[1].imag[..., ::2] = 5
        z.imag[0] = z.real[1]
        z.T.real[3] = -1
    assert_same(array, host)
    assert_same(array.imag, host.imag)
    assert_same(before, noise(host.shape, dtype))
    one = put(np.array([1 + 2j], dtype))
    one.real = 4
    assert_same(one, np.array([4 + 2j], dtype))
    plane = put(host[0, 0, 0])
    assert_same(vm.maximum_filter(plane.imag, 1, out=plane.real), host[0, 0, 0].imag)
    assert_same(plane, host[0, 0, 0].imag * dtype.type(1 + 1j))
    assert_same(plane.real.imag, np.zeros_like(host[0, 0, 0].imag))


def test_creation_and_exchange(device, dtype):
    assert_same(vm.zeros((2, 3), dtype), np.zeros((2, 3), dtype))
    assert_same(vm.ones((0, 3), dtype, storage="image"), np.ones((0, 3), dtype))
    assert_same(vm.full(3, 0.1 + 0.2j, dtype), np.full(3, 0.1 + 0.2j, dtype))
    assert_same(vm.full(3, 2j), np.full(3, 2j, "complex64"))
    host = noise((3, 4), dtype)
    array = vm.asarray(host.astype(dtype.newbyteorder()), storage="image")
    assert (array.storage, array.physical_storage) == ("image", "buffer")
    for copy in pickle.loads(pickle.dumps(array)), vm.from_dlpack(host), array.to(device="cpu"):
        assert_same(copy, host)
    np.testing.assert_array_equal(np.from_dlpack(array), host, strict=True)
    assert str(array) == str(host)
    assert f"dtype={dtype}" in repr(array)
    assert "<img" in array._repr_html_()
    assert complex(array[1, 2]) == array[1, 2].item() == host[1, 2]
    array.fill(1 - 2j)
    assert_same(array, np.full_like(host, 1 - 2j))
    assert_same(vm.pad(host, 2, constant_values=1j), np.pad(host, 2, constant_values=1j))
    assert_same(vm.pad(host, 5, "wrap"), np.pad(host, 5, "wrap"))


def test_result_types():
    """Double precision comes only from an array that has it."""
    with vm.use("cpu"):
        z, wide = vm.ones(2, "complex64"), vm.ones(2, "float64")
        narrow = [z + 1.5, z * np.complex128(1j), z / vm.ones(2, "int64"), vm.ones(2, "bool") * 1j]
        assert {it.dtype.name for it in narrow} == {"complex64"}
        double = [z + wide, 1j * wide, vm.where(True, z, wide), vm.concatenate([z, wide])]
        assert {it.dtype.name for it in double} == {"complex128"}
        assert_same(vm.evaluate("x * (1j / 3 + 0.1)", x=wide), np.ones(2) * (1j / 3 + 0.1))
        host = np.array([0, 1j, 2.7 - 1j, -3])
        for target in ["bool", "int16", "float32", "complex64"]:
            assert_same(vm.asarray(host).astype(target), host.astype(target))
        assert_same(vm.arange(3).astype("complex64"), np.arange(3, dtype="complex64"))
        assert_same(vm.add(wide, 1, out=z), np.full(2, 2, "complex64"))
        assert vm.mean(wide, dtype="complex128") == vm.mean(z * 0.5, dtype="complex128") == 1 + 0j


def special_values(dtype):
    real = np.finfo(dtype)
    parts = [0.0, -0.0, 1, -4, 0.3, real.max / 2, -real.tiny * 8, np.inf, -np.inf, np.nan]
    return np.array([complex(*pair) for pair in itertools.product(parts, repeat=2)], dtype)


def test_zeros_extremes_and_nan(device, dtype):
    host = special_values(dtype)
    z = vm.asarray(host)
    for function in (np.isnan, np.isinf, np.isfinite):
        assert_same(function(z), function(host))
    for function in (np.abs, np.angle):
        assert_near(function(z), function(host))
    for part in (np.real, np.imag):
        assert_near(part(np.sqrt(z)), part(np.sqrt(host)))
    assert_same(z[:, None] == z, host[:, None] == host)
    finite = host[np.isfinite(host)]
    expected = (finite[:, None].astype(np.clongdouble) / finite).astype(dtype)
    actual = (vm.asarray(finite)[:, None] / finite).numpy()
    np.testing.assert_array_equal(np.isfinite(actual), np.isfinite(expected))
    assert_near(actual[np.isfinite(actual)], expected[np.isfinite(actual)])


def test_powers(device):
    host = np.array([0, 1j, -2, 1 + 1j, 0.5 - 3j], "complex64")
    z = vm.asarray(host)
    assert_same(z**3, host * host * host)
    assert_near(z[1:] ** -2, host[1:] ** -2)
    exponents = np.array([0, 0.5, 2 + 1j], "complex64")[:, None]
    assert_near(z**exponents, host**exponents)


def test_a_fused_filter_is_one_pass(device, dtype):
    def restored(image, kernel, shift):
        power = kernel.real**2 + np.imag(kernel) ** 2
        return image * kernel.conj() / (power + 0.1) * np.exp(-2j * np.pi * shift)

    arguments = noise(SHAPE, dtype), noise(SHAPE[1:], dtype, 1), np.float32([0.25] * SHAPE[2])
    assert_near(vm.fuse(restored)(*arguments), restored(*arguments), eps=1e-5)


def test_sums_along_axes(device):
    host = noise(SHAPE, "complex64") + np.complex64(1e4 - 1e4j)
    for name, axis in [("sum", (0, 2)), ("mean", 1)]:
        expected = getattr(host.astype(complex), name)(axis).astype("complex64")
        assert_near(getattr(vm.asarray(host), name)(axis), expected)
    assert vm.sum(np.array([1, complex(2, np.inf)], "complex64")) == complex(3, np.inf)
    assert vm.sum(host[:0]) == 0j


def test_a_kernel_takes_complex_numbers_as_float2(opencl):
    source = """__kernel void turn(__global float2* z, float2 by) {
        const size_t at = get_global_id(1) * get_global_size(0) + get_global_id(0);
        z[at] = (float2)(-z[at].y, z[at].x) + by;
    }"""
    host = noise((5, 2), "complex64")
    z = vm.asarray(host)
    vm.Kernel(source, "turn")(z, 1 + 2j)
    assert_same(z, host * 1j + (1 + 2j))
    for parameter in ["__global float* z", "__read_only image2d_t z", "IMAGE_z_TYPE z"]:
        with pytest.raises(TypeError, match=r"z (takes|is) .*complex64"):
            vm.Kernel(f"__kernel void k({parameter}) {{}}", "k")(z)
