"""What a script written for the package dtcwt relies on, and what bad arguments give."""

import inspect
import pickle

import numpy as np
import pytest

import old_dtcwt
import voxmill as vm
import voxmill.dtcwt as dtcwt
from support import noise
from voxmill.dtcwt.compat import dtwaveifm2, dtwavexfm2
from voxmill.dtcwt.numpy.lowlevel import coldfilt, colfilter, colifilt

peer = old_dtcwt.load()


def test_signatures_are_the_peers():
    names = [f"Transform{n}d{it}" for n in "123" for it in ("", ".forward", ".inverse")]
    names += [f"compat.{it}" for it in peer.compat.__all__]
    names += [f"numpy.lowlevel.{it}" for it in ("colfilter", "coldfilt", "colifilt")]
    for name in [*names, "Pyramid", "numpy.Transform2d", "coeffs.biort", "coeffs.qshift"]:
        ours, theirs = (inspect.signature(eval(name, vars(it))).parameters for it in (dtcwt, peer))
        positional = [(it.name, it.default) for it in ours.values() if it.kind < it.KEYWORD_ONLY]
        assert positional == [(it.name, it.default) for it in theirs.values()], name


def edited_image(package):
    transform = package.Transform2d(biort="near_sym_b", qshift=package.coeffs.qshift("qshift_b"))
    pyramid = transform.forward(noise((40, 52), "uint8"), nlevels=4, include_scale=True)
    for level in pyramid.highpasses:
        level[np.abs(level) < 30] = 0
    pyramid.highpasses[1][:, :, 2] *= 1j
    pyramid.lowpass[:] = 0
    flat = package.Pyramid(pyramid.scales[0], [np.zeros(pyramid.highpasses[0].shape)])
    return [transform.inverse(pyramid, np.ones((6, 9))), transform.inverse(flat), flat.lowpass]


def signals(package):
    low, levels, scales = package.compat.dtwavexfm(list(range(22)), 3, include_scale=True)
    shrunk = package.compat.dtwaveifm(low, [it * 0.5 for it in levels], gain_mask=[0, 1, 2])
    return [low, *levels, *scales, shrunk, package.Transform1d().forward([1, 2], 0).lowpass]


def volumes(package):
    low, levels = package.compat.dtwavexfm3(noise((8, 12, 16), "float64"), 2, ext_mode=8)
    return [low, *levels, package.compat.dtwaveifm3(2 * low, levels, ext_mode=8)]


def rows(package):
    with package.preserve_backend_stack():
        package.push_backend("numpy")
        return [*package.compat.dtwavexfm2b(np.arange(9.0) ** 2, 2, "near_sym_b_bp")[1]]


@pytest.mark.parametrize("script", [edited_image, signals, volumes, rows])
def test_a_script_gives_the_same(device, script):
    for actual, expected in zip(script(dtcwt), script(peer), strict=True):
        assert type(actual) is np.ndarray
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9, strict=True)


def test_the_shape_outlasts_unpacking_and_pickling(device):
    image = noise((37, 50))
    lowpass, highpasses = pickle.loads(pickle.dumps(dtwavexfm2(image)))
    assert [it.shape[:2] for it in highpasses] == [(19, 25), (10, 13), (5, 7)]
    assert dtwaveifm2(lowpass, highpasses).shape == (37, 50)
    assert dtwaveifm2(lowpass, list(highpasses)).shape == (38, 50)
    for transform, shape in [(dtcwt.Transform1d(), (8, 1)), (dtcwt.Transform2d(), (7,))]:
        assert transform.inverse(transform.forward(noise(shape))).shape == shape


def test_editing_on_the_device_changes_nothing_else(device):
    image, transform = vm.asarray(noise((8, 8))), dtcwt.Transform2d()
    transform.forward(image, 0).lowpass[...] = 0
    pyramid = transform.forward(image, 2, include_scale=True)
    pyramid.lowpass[...] = 0
    for level in pyramid.highpasses:
        level *= 0
    assert image.all()
    assert pyramid.scales[-1].all()
    assert not transform.inverse(pyramid).any()


def test_the_stack_of_back_ends():
    with dtcwt.preserve_backend_stack():
        dtcwt.push_backend("opencl")
        dtcwt.push_backend("numpy")
        dtcwt.pop_backend()
        assert dtcwt.backend_name == "opencl"
    assert dtcwt.backend_name == "numpy"


ONE, TWO, THREE = dtcwt.Transform1d(), dtcwt.Transform2d(), dtcwt.Transform3d()
IMAGE, BIORT = np.ones((16, 24), np.float32), dtcwt.coeffs.biort("legall")


def inverse_with(lowpass=lambda it: it, levels=lambda it: it, **options):
    pyramid = TWO.forward(IMAGE)
    changed = lowpass(pyramid.lowpass), levels(list(pyramid.highpasses))
    return TWO.inverse(dtcwt.Pyramid(*changed, **options))


ERRORS = {
    ValueError: {
        r"nlevels is 8, and must be at most 7 for shape \(16, 24\)": lambda: TWO.forward(IMAGE, 8),
        "nlevels is -1": lambda: TWO.forward(IMAGE, -1),
        'biort is "haar", and must be one of antonini': lambda: dtcwt.Transform2d("haar"),
        'qshift is "legall", and must be one of': lambda: dtcwt.Transform1d(qshift="legall"),
        "biort has 3 filters": lambda: dtcwt.Transform2d(BIORT[:3]),
        r"biort\[0\] has 2 weights, and must have an odd": lambda: dtcwt.Transform3d([[1, 1]] * 4),
        r"biort\[0\] has 129 weights": lambda: dtcwt.Transform3d([np.ones(129)] * 4),
        r"biort\[3\] holds NaN": lambda: dtcwt.Transform2d([*BIORT[:3], [np.nan]]),
        r"qshift\[0\] has shape \(2, 2\)": lambda: dtcwt.Transform2d(qshift=[np.eye(2)] * 8),
        r"qshift\[1\] 4, and they": lambda: dtcwt.Transform2d(qshift=[[1] * 2, [1] * 4] * 4),
        "ext_mode is 6": lambda: dtcwt.Transform3d(ext_mode=6).forward(np.ones((6, 6, 6))),
        "its length must be a multiple of 2": lambda: ONE.forward(np.ones(7)),
        "each length must be a multiple of 2": lambda: THREE.forward(np.ones((4, 5, 4))),
        "a multiple of 4": lambda: dtcwt.Transform3d(ext_mode=8).forward(np.ones((4, 6, 4))),
        r"X has shape \(2, 2, 2\), and must have 2 axes": lambda: TWO.forward(np.ones((2, 2, 2))),
        "must have 3 axes": lambda: THREE.forward(IMAGE),
        "none of them empty": lambda: TWO.forward(IMAGE[:0]),
        r"highpasses\[2\] needs \(4, 6\)": lambda: inverse_with(lowpass=lambda it: it[:2]),
        r"level 2 gives .* of highpasses\[0\]": lambda: inverse_with(levels=lambda it: it[::2]),
        r"must have \(y, x, 6\)": lambda: inverse_with(levels=lambda it: [a[..., :5] for a in it]),
        r"highpasses\[1\] is missing": lambda: inverse_with(levels=lambda it: [it[0], None, it[2]]),
        r"the \(16, 20\) of the pyramid's shape": lambda: inverse_with(shape=(16, 20)),
        r"lowpass has shape \(4, 6\), and must have 3": lambda: THREE.inverse(TWO.forward(IMAGE)),
        r"must have shape \(6, 3\)": lambda: TWO.inverse(TWO.forward(IMAGE), np.ones((3, 6))),
        "gain_mask holds inf": lambda: ONE.inverse(ONE.forward(IMAGE), [1, np.inf, 1]),
        "colfilter: h has 0 weights": lambda: colfilter(IMAGE, []),
        "coldfilt: .* a multiple of 4": lambda: coldfilt(IMAGE[:6], [1, 2], [2, 1]),
        "colifilt: ha has 3 weights": lambda: colifilt(IMAGE, [1, 2, 3], [1, 2, 3]),
        "must be numpy or opencl": lambda: dtcwt.push_backend("tf"),
    },
    TypeError: {
        "X is complex64, and must be real": lambda: TWO.forward(IMAGE * 1j),
        "lowpass is complex64": lambda: inverse_with(lowpass=lambda it: it * 1j),
        "nlevels is 2.5": lambda: TWO.forward(IMAGE, 2.5),
        "an array of numbers": lambda: TWO.forward("text"),
        "biort is 3": lambda: dtcwt.Transform2d(3),
        "must have a lowpass": lambda: TWO.inverse(IMAGE),
    },
    IndexError: {"no back end has been pushed": dtcwt.pop_backend},
}


@pytest.mark.parametrize(("error", "message"), [(it, text) for it in ERRORS for text in ERRORS[it]])
def test_errors(device, error, message):
    with pytest.raises(error, match=message) as caught:
        ERRORS[error][message]()
    assert isinstance(caught.value, vm.Error)


def test_coefficients_on_two_devices_are_an_error(opencl):
    pyramid = TWO.forward(vm.asarray(IMAGE))
    pyramid.lowpass = pyramid.lowpass.to(device="cpu")
    with pytest.raises(ValueError, match=r"^inverse: .*device"):
        TWO.inverse(pyramid)
