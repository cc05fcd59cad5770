"""The modules around the wavelet transform, against dtcwt and against known motions."""

import inspect
from importlib import import_module

import numpy as np
import pytest
from scipy import ndimage as ndi

import old_dtcwt
import voxmill as vm
from support import noise
from voxmill import dtcwt
from voxmill.dtcwt import keypoint, plotting, registration, sampling

old_dtcwt.load()

MODULES = ["sampling", "keypoint", "registration", "utils", "plotting", "numpy.common"]
MODULES += [f"numpy.transform{it}d" for it in (1, 2, 3)]
METHODS = ["nearest", "bilinear", "lanczos"]
RNG = np.random.default_rng(0)
IMAGE = RNG.normal(size=(10, 14))
BANDS, OTHER = RNG.normal(size=(2, 9, 12, 6, 2)) @ [1, 1j]
# Some points lie outside, and some on a pixel or half way between two.
XS, YS = np.round(RNG.uniform(-20, 30, (2, 7, 8)), 1)
MOTION = RNG.normal(0, 0.05, (3, 4, 6))


def peer(module):
    return import_module(f"dtcwt.{module}")


def assert_like_the_peer(device, module, name, *arguments, wide_bound=1e-10):
    """In float32 on an Array, and natively also in float64 on NumPy's arrays."""

    def narrow(it):
        if not isinstance(it, np.ndarray) or it.dtype.kind not in "fc":
            return it
        return vm.asarray(it.astype("F" if it.dtype.kind == "c" else "f"))

    def parts(result):
        return result if isinstance(result, tuple | list) else [result]

    function = getattr(import_module(f"voxmill.dtcwt.{module}"), name)
    expected = parts(getattr(peer(module), name)(*arguments))
    cases = [(map(narrow, arguments), vm.Array, 2e-5), (arguments, np.ndarray, wide_bound)]
    for given, kind, bound in cases[: 1 if device.is_opencl else 2]:
        for found, wanted in zip(parts(function(*given)), expected, strict=True):
            assert (type(found), found.shape) == (kind, wanted.shape)
            assert found.dtype.kind == wanted.dtype.kind
            assert np.finfo(found.dtype).bits == (32 if kind is vm.Array else 64)
            np.testing.assert_allclose(np.asarray(found), wanted, 0, bound * np.abs(wanted).max())


@pytest.mark.parametrize("module", MODULES)
def test_a_module_has_the_peers_functions_and_their_parameters(module):
    ours, theirs = import_module(f"voxmill.dtcwt.{module}"), peer(module)

    def parameters(function):
        listed = inspect.signature(function).parameters.values()
        return [(it.name, it.default) for it in listed if it.kind != it.KEYWORD_ONLY]

    own = [it for it in vars(theirs).values() if getattr(it, "__module__", "") == theirs.__name__]
    public = [it for it in own if not it.__name__.startswith("_")]
    assert public
    for function in public:
        assert parameters(getattr(ours, function.__name__)) == parameters(function)


@pytest.mark.parametrize("method", METHODS)
def test_images_are_sampled_as_the_peer_samples_them(device, method):
    assert_like_the_peer(device, "sampling", "sample", IMAGE, XS, YS, method)
    assert_like_the_peer(device, "sampling", "rescale", IMAGE, (7, 19), method)
    assert_like_the_peer(device, "sampling", "upsample", IMAGE, method)


def test_highpasses_are_sampled_as_the_peer_samples_them(device):
    chosen = np.array([5, 0, 2])
    assert_like_the_peer(device, "sampling", "sample_highpass", BANDS, XS, YS, None, chosen)
    assert_like_the_peer(device, "sampling", "rescale_highpass", BANDS, (13, 8), "bilinear")
    assert_like_the_peer(device, "sampling", "upsample_highpass", BANDS, "bilinear")


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 2.0, "beta": 0.3},
        {"method": "bendale", "skip_levels": 0, "max_points": 20},
        {"method": "kingsbury", "refine_positions": False, "threshold": 0.3},
        {"upsample_highpasses": "bilinear", "upsample_keypoint_energy": "lanczos"},
    ],
)
def test_keypoints_are_the_peers(device, monkeypatch, options):
    monkeypatch.setattr(np, "product", np.prod, raising=False)
    image = np.random.default_rng(1).normal(size=(72, 88)).astype(np.float32)
    levels = dtcwt.Transform2d().forward(image, 3).highpasses
    expected = peer("keypoint").find_keypoints([it.astype(complex) for it in levels], **options)
    found = keypoint.find_keypoints(levels, **options)
    assert len(expected) >= 20
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(found, expected, 1e-4)


def test_the_parts_of_registration_that_the_peer_can_run_agree(device):
    first, second = BANDS[..., 1], OTHER[..., 1]
    for name, *arguments in [
        ("confidence", first, second, 0.1),
        ("velocityfield", MOTION, (7, 9), "bilinear"),
        ("warp", IMAGE, MOTION, "bilinear"),
        ("warphighpass", BANDS, MOTION, "bilinear"),
        ("normsample", IMAGE, XS / 16, YS / 16, "bilinear"),
        ("normsamplehighpass", BANDS, XS / 16, YS / 16, "bilinear"),
        ("phasegradient", first, second, tuple(registration.EXPECTED_SHIFTS[1])),
    ]:
        # The peer's coordinates are float32.
        assert_like_the_peer(device, "registration", name, *arguments, wide_bound=2e-6)


def shifted(x, y):
    return 5.3 + 0 * x, -3.6 + 0 * y


def rotated(x, y):
    cos, sin = np.cos(np.deg2rad(3)), np.sin(np.deg2rad(3))
    x, y = x - x.mean(), y - y.mean()
    return (cos - 1) * x - sin * y, sin * x + (cos - 1) * y


def waved(x, y):
    return 3 * np.sin(y / 40) + np.cos(x / 50), 2.5 * np.cos(x / 45 + 1)


def moved_pair(motion, shape):
    """Two views of a larger texture. The second shows at each pixel what the motion leads to."""
    rng, margin = np.random.default_rng(2), 24
    whole = [it + 2 * margin for it in shape]
    texture = sum(ndi.gaussian_filter(rng.normal(size=whole), it) * it for it in (1, 2, 4, 8))
    y, x = np.indices(shape)
    right, down = motion(x, y)
    reference = ndi.map_coordinates(texture, [y + down + margin, x + right + margin])
    images = [texture[margin:-margin, margin:-margin], reference]
    return [it.astype(np.float32) for it in images], (right, down)


def error_of(motion, shape=(250, 301)):
    """The mean over all pixels, in pixels."""
    images, (right, down) = moved_pair(motion, shape)
    avecs = registration.estimatereg(*(dtcwt.Transform2d().forward(it, 6) for it in images))
    x, y = registration.velocityfield(avecs, shape, "bilinear")
    return np.hypot(x * shape[1] - right, y * shape[0] - down).mean()


@pytest.mark.parametrize("motion", [shifted, rotated, waved])
def test_registration_recovers_a_known_motion(device, motion):
    assert error_of(motion) < 0.25


def test_a_warped_source_and_its_pyramid_look_like_the_reference(device):
    images, _ = moved_pair(shifted, (100, 122))
    source, reference = (dtcwt.Transform2d().forward(vm.asarray(it), 4) for it in images)
    avecs = registration.estimatereg(source, reference)
    assert (avecs.shape, avecs.device) == ((13, 16, 6), device)
    warped = registration.warp(images[0], avecs).numpy()
    assert (warped - images[1])[10:-10, 10:-10].std() < 0.1 * images[1].std()
    pyramid = registration.warptransform(source, avecs, [2])
    assert pyramid.highpasses[1] is source.highpasses[1]
    before, after, wanted = (
        it.highpasses[2].numpy()[3:-3, 3:-3] for it in (source, pyramid, reference)
    )
    # A band is slightly aliased, so no interpolation of it is exact.
    assert (after - wanted).std() < (before - wanted).std() / 3


def test_the_summed_equations_give_a_small_shift(device):
    images, _ = moved_pair(lambda x, y: (0.8 + 0 * x, -0.5 + 0 * y), (128, 160))
    pyramids = [dtcwt.Transform2d().forward(it, 3) for it in images]
    (equations,) = registration.qtildematrices(*pyramids, [2])
    wide = [dtcwt.Pyramid(None, [it.highpasses[2].astype(complex)]) for it in pyramids]
    (expected,) = peer("registration").qtildematrices(*wide, [0])
    np.testing.assert_allclose(equations, expected, 0, 1e-5 * np.abs(expected).max())
    a = registration.solvetransform(equations[2:-2, 2:-2].sum(axis=(0, 1)))
    at_centre = (a[:2] + a[2:4] / 2 + a[4:] / 2) * [160, 128]
    np.testing.assert_allclose(at_centre, [0.8, -0.5], atol=0.1)


def test_blank_images_have_no_motion_and_bad_input_is_refused(device):
    blank = dtcwt.Transform2d().forward(np.zeros((32, 32), np.float32), 3)
    assert not registration.estimatereg(blank, blank).any()
    wider = dtcwt.Transform2d().forward(np.zeros((32, 48), np.float32), 3)
    for call, words in [
        (lambda: registration.estimatereg(blank, wider), "same shapes"),
        (lambda: registration.estimatereg(blank, blank, levels=[[3]]), "from 0 to 2"),
        (lambda: registration.estimatereg(blank, blank, (0, 4)), "no shape"),
        (lambda: registration.warp(IMAGE, MOTION[..., :5]), "must be 6"),
        (lambda: sampling.sample(IMAGE, XS, YS[1:]), "the same"),
        (lambda: sampling.upsample_highpass(BANDS[..., :4]), r"\(y, x, 6\)"),
        (lambda: keypoint.find_keypoints([BANDS]), "no level"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()


def test_cells_are_paired_as_the_peer_pairs_them(device):
    assert_like_the_peer(device, "numpy.transform1d", "c2q1d", BANDS[0])
    assert_like_the_peer(device, "numpy.transform2d", "q2c", IMAGE)
    assert_like_the_peer(device, "numpy.transform2d", "c2q", BANDS[..., :2], np.array([2, 3]))
    assert_like_the_peer(device, "numpy.transform3d", "cube2c", BANDS.real[1:])
    assert_like_the_peer(device, "numpy.transform3d", "c2cube", BANDS.reshape(9, 6, 3, 4))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("drawedge", (200, np.array([4, 6]), 3, 11)),
        ("drawcirc", (4, 2, 1, -2, 14)),
        ("reflect", (np.arange(-9, 12), -0.5, 3.5)),
        ("reflect", (XS, 1, 4)),
        ("asfarray", ([1, 2],)),
        ("as_column_vector", ([1, 2],)),
        ("stacked_2d_matrix_vector_prod", (BANDS.reshape(9, 4, 3, 6), OTHER[:, :4])),
        ("stacked_2d_vector_matrix_prod", (OTHER[:, :4], BANDS.reshape(9, 4, 6, 3))),
        ("stacked_2d_matrix_matrix_prod", (BANDS.reshape(9, 4, 3, 6), OTHER.reshape(9, 4, 6, 3))),
    ],
)
def test_a_utility_gives_what_the_peers_gives(name, arguments):
    found, expected = (getattr(it, name)(*arguments) for it in (dtcwt.utils, peer("utils")))
    np.testing.assert_allclose(found, expected, atol=1e-12, strict=True)


def test_arrows_start_at_the_centres_of_their_blocks():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    arrows = plotting.overlay_quiver(noise((36, 48), "uint8"), BANDS, 2, 0.5)
    assert len(pyplot.gca().collections) == 6
    assert list(arrows.X[:2]) == [1.5, 5.5]
    np.testing.assert_allclose(arrows.U + 1j * arrows.V, BANDS[..., 5].ravel())
    pyplot.close()
