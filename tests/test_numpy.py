"""What lets an Array stand in for NumPy's: creation, methods, protocols, exchange and display."""

import base64
import copy
import io
import pickle
import re

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, signal, special
from skimage import filters, measure

import voxmill as vm
import voxmill.cle
import voxmill.dtcwt
from support import DTYPES, assert_close, assert_same, noise, output_of

IMAGE = noise((4, 5, 6), "int16") // 99
REALS = noise((5, 6))


def test_filled_arrays(device):
    for dtype in DTYPES if not device.is_opencl else ["bool", "int16", "float32"]:
        for shape in [(), 7, (0, 2), (3, 4, 5)]:
            assert_same(vm.zeros(shape, dtype), np.zeros(shape, dtype))
            assert_same(vm.ones(shape, dtype, storage="image"), np.ones(shape, dtype))
            assert_same(vm.full(shape, 2.5, dtype), np.full(shape, 2.5, dtype))
    assert vm.zeros(1).dtype == vm.ones(1).dtype == vm.full(1, 0.5).dtype == np.float32
    for value in (True, 2**62 + 1, np.int16(-3), [1, 2, 3], np.int16([[1], [2]])):
        assert_same(vm.full((2, 3), value), np.full((2, 3), value))
    with pytest.raises(OverflowError, match="300 does not fit uint8"):
        vm.full(2, 300, "uint8")


def test_the_like_forms_take_after_an_array(put):
    array = put(IMAGE)
    with vm.use("cpu"):
        made = [vm.zeros_like(array), vm.ones_like(array), vm.full_like(array, 7.9)]
        for result, value in zip(made, (0, 1, 7), strict=True):
            assert_same(result, np.full_like(IMAGE, value))
        made.append(vm.empty_like(array, "float32", shape=3))
    assert {(it.device, it.storage) for it in made} == {(array.device, array.storage)}
    assert (made[-1].shape, made[-1].dtype) == ((3,), np.float32)
    assert_same(vm.ones_like(IMAGE), np.ones_like(IMAGE))
    rgba = vm.zeros((2, 4), "uint8", storage=vm.Texture(4, normalized=True))
    assert vm.ones_like(rgba).storage == rgba.storage
    assert vm.ones_like(rgba, "float32").storage == "image"


def test_arange(device):
    for arguments in [(5,), (0,), (5, 2), (2, 70_001, 7), (10, -10, -3), (2**62, 2**62 + 3)]:
        assert_same(vm.arange(*arguments), np.arange(*arguments))
    for arguments in [(300, None, None, "uint8"), (2**24, 2**24 + 9, 1, "float32")]:
        assert_same(vm.arange(*arguments), np.arange(*arguments[:3]).astype(arguments[3]))
    for arguments in [
        (0.5, 9, 1.6, "int64"),
        (2**63, 2**63 + 2, 1, "u8"),
    ]:
        assert_same(vm.arange(*arguments), np.arange(*arguments))
    if device.has_float64:
        assert_same(vm.arange(0.3, 7, 0.1, "float64"), np.arange(0.3, 7, 0.1))
    reals = vm.arange(-1, stop=np.float32(900), step=0.013, storage="image")
    assert (reals.dtype, reals.storage) == (np.float32, "image")
    assert_close(reals, np.arange(-1, 900, 0.013))
    for arguments in [(0, 1, 0), (np.nan,), (np.inf,)]:
        with pytest.raises(ValueError, match="never lead"):
            vm.arange(*arguments)


def assert_agree(actual, expected, source):
    """A number on the host, or arrays on the device, with NumPy's values."""
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_agree(*pair, source)
        return
    assert isinstance(actual, vm.Array if np.ndim(expected) else int | float)
    if expected.dtype.kind == "f":
        assert_close(actual, expected, source)
    else:
        np.testing.assert_array_equal(actual, expected, strict=bool(expected.ndim))


REDUCTIONS = ["sum", "prod", "mean", "std", "var", "min", "max", "argmin", "argmax", "any", "all"]
CALLS = [
    *(
        f"a.{name}()"
        for name in [*REDUCTIONS, "cumsum", "nonzero", "ravel", "flatten", "transpose"]
    ),
    *(f"a.{name}(1, keepdims=True)" for name in REDUCTIONS),
    *(f"np.{name}(a, axis=-1)" for name in [*REDUCTIONS, "cumsum", "sort", "flip", "median"]),
    *["a.T", "a.reshape(2, -1)", "a.reshape((6, 20), order='F')", "a.transpose(1, 0, 2)"],
    *["a.transpose([2, 0, 1])", "a.swapaxes(0, 1)", "a[:1].squeeze(0)", "a.take([3, 1], 1)"],
    *["a.clip(max=9)", "a.clip(-3, 4)", "a.round(-1)", "a.std(0, ddof=1)", "a.sum(0, 'int16')"],
    *["+a", "a << 2", "a >> 1", "1 << abs(a) % 9", "a[0] @ a[1].T", "IMAGE[0].T @ a[1]"],
    *["np.sqrt(abs(a))", "np.maximum(IMAGE[0], a)", "IMAGE - a", "np.int16(3) < a", "IMAGE == a"],
    *["np.add(a, 1, dtype='int32')", "np.less(a, 1.5, dtype=bool)", "np.matmul(a, a[0].T)"],
    *["np.add.reduce(a)", "np.add.reduce(a, None)", "np.maximum.reduce(a, (0, 2), keepdims=True)"],
    *["np.minimum.reduce(a, 1)", "np.multiply.reduce(a)", "np.add.accumulate(a)", "np.ptp(a, 0)"],
    *["np.logical_and.reduce(a)", "np.logical_or.reduce(a, -1)", "np.amax(a)", "np.around(a, -1)"],
    *["np.where(a > 0, a, 0)", "np.where(a > 0)", "np.concatenate([IMAGE, a], 1)", "np.unique(a)"],
    *["np.stack((a, a))", "np.pad(a, 2, 'edge')", "np.clip(a, 0, None)", "np.percentile(a, 30, 0)"],
]


def test_methods_operators_and_numpys_functions_run_on_the_device():
    # They only pass calls on, so one device shows it for all.
    array = vm.asarray(IMAGE, device="cpu")
    for call in CALLS:
        try:
            assert_agree(*(eval(call, globals(), {"a": a}) for a in (array, IMAGE)), IMAGE)
        except BaseException as error:
            error.add_note(call)
            raise


def test_numpy_pulls_no_pixels_for_what_voxmill_has(opencl):
    array, before = vm.asarray(noise((300, 300))), opencl.stats()["bytes_downloaded"]
    joined = np.concatenate([np.where(array > 0, np.sqrt(array), REALS[0, 0]), array.T])
    np.add(joined, np.max(joined), out=joined)
    assert (np.shape(joined), np.ndim(joined), joined.device) == ((600, 300), 2, opencl)
    assert opencl.stats()["bytes_downloaded"] - before < array.size // 8


def test_python_protocols(put):
    array = put(IMAGE)
    assert (array.itemsize, array.nbytes) == (IMAGE.itemsize, IMAGE.nbytes)
    assert array.tolist() == IMAGE.tolist()
    assert set(array[0, 0]) == set(IMAGE[0, 0])
    assert (int(IMAGE[1, 2, 3]) in array, 999 in array) == (True, False)
    for duplicate in (copy.copy(array), copy.deepcopy([array])[0], array.flatten(), +array):
        assert duplicate.storage == array.storage
        duplicate[...] = 0
    assert_same(array, IMAGE)
    array[1].sort(0)
    assert_same(array[1], np.sort(IMAGE[1], 0))
    assert_same(array[2:], IMAGE[2:])
    for call in (lambda: iter(array[0, 0, 0]), lambda: range(array[0, 0, :1])):
        with pytest.raises(TypeError):
            call()


def test_second_names():
    for name in ("abs", "mod", "true_divide", "bitwise_not"):
        assert getattr(vm, name) is getattr(vm, getattr(np, name).__name__)
    assert vm.around is vm.round


def test_a_ufunc_fills_its_out(put):
    for make in (put, np.copy):
        out = make(np.ones((2, 5, 6), np.float32))
        assert np.add(put(REALS), 1, out=out) is out
        np.negative(REALS, out=out[0], where=put(REALS > 0))
        np.testing.assert_array_equal(out, [np.where(REALS > 0, -REALS, REALS + 1), REALS + 1])
        whole = make(np.zeros((5, 6), np.int16))
        with pytest.raises(TypeError, match="result cannot go from float32 to int16"):
            np.add(put(REALS), 1, out=whole)
        np.add(put(REALS), 1, out=whole, casting="unsafe")
        np.testing.assert_array_equal(whole, (REALS + 1).astype(np.int16))


def test_a_numpy_array_is_updated_in_place(put):
    total = alias = np.ones((5, 6))
    total += put(REALS)
    assert total is alias
    np.testing.assert_array_equal(total, 1 + REALS.astype(np.float64))


def test_numpy_scalars_do_not_make_float64(put):
    assert_same(np.float64(2) * put(REALS), 2 * REALS)
    assert_same(np.float64(2) < put(REALS), REALS > 2)


def test_a_ufunc_that_voxmill_lacks_is_refused(device):
    array = vm.asarray(REALS)
    for call, message in [
        (lambda: np.arcsinh(array), "voxmill has no arcsinh: .* .numpy()"),
        (lambda: special.erf(array), "voxmill has no erf"),
        (lambda: np.add.at(array, [0], 1), "voxmill has no add.at"),
        (lambda: np.subtract.reduce(array), "voxmill has no subtract.reduce"),
        (lambda: np.add.reduce(array, initial=1), "initial"),
        (lambda: np.add(array, 1, dtype="int16"), "operand cannot go from float32 to int16"),
        (lambda: np.sqrt(array > 0, dtype="int16"), "dtype is int16, and must be float32"),
        (lambda: np.add(array, 1, signature="ff->f"), "takes no signature"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()


def test_numpy_cannot_write_to_a_copy_unnoticed():
    array = vm.ones((2, 2), device="cpu")
    for call in (np.copyto, np.fill_diagonal, lambda a, _: np.cumprod(a, 0, None, a)):
        with pytest.raises(ValueError, match="read-only"):
            call(array, 0)


def test_other_array_types_keep_their_say():
    class Other:
        def __array_ufunc__(self, *arguments, **options):
            return "theirs"

        __array_function__ = __array_ufunc__

    array = vm.zeros(2, device="cpu")
    assert np.add(array, Other()) == np.concatenate([array, Other()]) == "theirs"


def test_host_libraries_take_an_array(put):
    array = put(REALS)
    for call in [
        lambda a: np.pad(a, 1, "mean"),
        lambda a: np.histogram(a, "auto")[0],
        lambda a: np.allclose(a, REALS) and np.array_equal(REALS, a),
        lambda a: np.convolve(a[0], a[1]),
        lambda a: np.linalg.norm(np.diff(a)),
        lambda a: np.zeros_like(a),
        lambda a: np.isposinf(a),
        lambda a: np.max(a, where=a < 0, initial=-999),
        lambda a: round(a[1, 2]),
        lambda a: np.arange(30.0).reshape(5, 6)[a > 0],
        lambda a: ndimage.median_filter(a, 3),
        lambda a: signal.convolve2d(a, a),
        lambda a: filters.gaussian(a),
        lambda a: measure.label(a > 0),
    ]:
        result = call(array)
        assert not isinstance(result, vm.Array)
        np.testing.assert_array_equal(result, call(REALS))


@pytest.mark.parametrize("storage", ["buffer", "image", vm.Texture(2, normalized=True)], ids=str)
def test_a_pickle_keeps_elements_storage_and_device(device, storage):
    array = vm.asarray(IMAGE[..., :2], storage=storage)[::-2]
    with vm.use("cpu"):
        loaded = pickle.loads(pickle.dumps(array))
    assert_same(loaded, IMAGE[::-2, :, :2])
    assert (loaded.storage, loaded.device) == (storage, device)


def test_a_pickle_from_a_missing_device_goes_to_the_current_one(opencl):
    name = opencl.name.encode()
    saved = pickle.dumps(vm.asarray([1, 2])).replace(name, b"?" * len(name))
    code = f"import pickle; a = pickle.loads({saved!r}); print(a, a.device.name)"
    assert output_of(code, VOXMILL_DEVICE="cpu") == "[1 2] native CPU"


def test_dlpack_copies_both_ways(put):
    for image in (IMAGE.T[::-1], REALS > 0, np.array(2.5, np.float32)):
        array = put(image)
        exported = np.from_dlpack(array)
        np.testing.assert_array_equal(exported, image, strict=True)
        imported = vm.from_dlpack(exported, storage=array.storage)
        exported[...] = 0
        assert_same(array, image)
        assert_same(imported, image)
        assert (imported.device, imported.storage) == (array.device, array.storage)
    assert vm.from_dlpack(array) is array
    assert vm.from_dlpack(array, copy=True) is not array
    assert "dltensor" in repr(array.__dlpack__(dl_device=array.__dlpack_device__()))
    for call in [
        lambda: np.from_dlpack(array, copy=False),
        lambda: vm.from_dlpack(IMAGE, copy=False),
        lambda: array.__dlpack__(dl_device=(2, 99)),
    ]:
        with pytest.raises(BufferError):
            call()


def test_text_is_numpys_and_pulls_only_the_corners(put):
    for shape in [(), (0, 2), (3, 4), (7, 300), (20, 30, 400), (2, 8, 5, 9, 7)]:
        image = noise(shape)
        array = put(image)
        before = array.device.stats()["bytes_downloaded"]
        assert str(array) == str(image)
        assert array.device.stats()["bytes_downloaded"] - before <= 4 * 7**image.ndim
        assert np.array2string(image, separator=", ", prefix="Array(") in repr(array)
    array = put(np.int16([1, 2]))
    facts = f"dtype=int16, storage={array.storage!r}, device={array.device.name!r}"
    assert repr(array) == f"Array([1, 2], shape=(2,), {facts})"
    assert f"{array[1]:03d} {array}" == "002 [1 2]"


def picture(array):
    encoded = re.search('base64,(.*?)"', array._repr_html_())[1]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))))


def test_a_thumbnail_is_a_small_projection(put):
    stack = noise((5, 700, 400))
    stack[2, 0, :6:3] = np.nan, np.inf
    array = put(stack)
    before = array.device.stats()["bytes_downloaded"]
    shown = picture(array)
    assert array.device.stats()["bytes_downloaded"] - before < stack.size // 8
    expected = np.where(np.isfinite(stack), stack, -np.inf)[:, ::3, ::3].max(0)
    expected = (expected - expected.min()) / np.ptp(expected) * 255
    np.testing.assert_allclose(shown, np.dstack([expected] * 3), atol=0.51)


def test_thumbnails_of_labels_colours_and_what_is_no_image():
    with vm.use("cpu"):
        colours = picture(vm.arange(100, dtype="uint32")[None])[0]
        assert (colours[0].max(), len(np.unique(colours, axis=0))) == (0, 100)
        rgba = noise((9, 8, 4), "uint8")
        np.testing.assert_array_equal(picture(vm.asarray(rgba)), rgba[..., :3])
        masks = noise((2, 3, 1, 9, 8), "bool")
        np.testing.assert_array_equal(picture(vm.asarray(masks))[..., 0], masks[0, 0, 0] * 255)
        for value, level in [(0.0, 0), (7.0, 255), (np.nan, 255)]:
            assert (picture(vm.full((2, 2), value)) == level).all()
        assert [vm.zeros(shape)._repr_html_() for shape in [(), 5, (0, 5)]] == [None] * 3


def test_a_masked_array_is_refused_wherever_it_would_lose_its_mask():
    masked, own = np.ma.masked_array([1.0, 100.0], [False, True]), vm.ones(2, device="cpu")
    calls = [
        lambda: own + masked,
        lambda: np.add(own, masked),
        lambda: vm.asarray(masked, "float32"),
        lambda: vm.asarray([masked, masked]),
        lambda: vm.mean(masked),
        lambda: own.__setitem__(..., masked),
        lambda: own[masked > 0],
        lambda: vm.Pipeline("mean")(masked),
        lambda: voxmill.cle.push(masked),
        lambda: voxmill.dtcwt.Transform1d().forward(masked),
    ]
    for call in calls:
        with pytest.raises(TypeError, match="no mask"):
            call()
    assert (own + np.ma.masked_array([1.0, 2.0])).tolist() == [2, 3]
