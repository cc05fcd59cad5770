"""The dual-tree complex wavelet transform against the package dtcwt, and its own properties."""

import itertools

import numpy as np
import pytest
import pywt

import old_dtcwt
import voxmill as vm
from support import assert_same, noise
from voxmill import dtcwt

peer = old_dtcwt.load()

BIORTS = ["antonini", "legall", "near_sym_a", "near_sym_b", "near_sym_b_bp"]
QSHIFTS = [f"qshift_{it}" for it in ("06", "a", "b", "c", "d", "32", "b_bp")]
BOUNDS = {"float32": 1e-5, "float64": 1e-10}
SHAPES = {1: (86, 3), 2: (37, 50), 3: (10, 12, 14)}


@pytest.fixture(params=BOUNDS)
def dtype(request, device):
    return request.param


def both(ndim, *filters, **options):
    """Ours and the peer's, whose 1D transform must not see the bandpass filters that it lacks."""
    name, plain = f"Transform{ndim}d", [it.removesuffix("_bp") for it in filters if ndim == 1]
    return getattr(dtcwt, name)(*filters, **options), getattr(peer, name)(
        *(plain or filters), **options
    )


def assert_near(actual, expected, dtype, bound=None, scale=None):
    assert actual.dtype == (np.result_type(dtype, 1j) if np.iscomplexobj(expected) else dtype)
    assert actual.shape == expected.shape
    tolerance = (bound or BOUNDS[dtype]) * (scale or np.abs(expected).max())
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=0, atol=tolerance)


def parts(pyramid):
    return [pyramid.lowpass, *pyramid.highpasses, *(pyramid.scales or ())]


def assert_both_ways(ours, theirs, x, nlevels=3):
    """The inverse gets random coefficients, since those of an image would hide paired faults."""
    found = ours.forward(vm.asarray(x), nlevels, True)
    expected = theirs.forward(x.astype(float), nlevels, True)
    largest = max(np.abs(it).max() for it in parts(expected))
    for actual, wanted in zip(parts(found), parts(expected), strict=True):
        # Each level is held to its own size, unless it is a constant's and so next to nothing.
        own = np.abs(wanted).max()
        assert_near(actual, wanted, x.dtype.name, scale=own if own > 1e-4 * largest else largest)
    lowpass, *levels = (noise(it.shape, it.dtype, 3) for it in parts(found)[: 1 + nlevels])
    back = ours.inverse(dtcwt.Pyramid(vm.asarray(lowpass), levels))
    wide = peer.Pyramid(lowpass.astype(float), [it.astype(complex) for it in levels])
    assert_near(back, theirs.inverse(wide), x.dtype.name)
    return found


@pytest.mark.parametrize(
    ("kind", "name"), [*zip(["biort"] * 5 + ["qshift"] * 7, BIORTS + QSHIFTS, strict=True)]
)
def test_named_filters(kind, name):
    ours, theirs = (getattr(package.coeffs, kind)(name) for package in (dtcwt, peer))
    for actual, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-14, strict=True)


@pytest.mark.parametrize("ndim", SHAPES)
def test_every_pair_of_filters(dtype, ndim):
    x = noise(SHAPES[ndim], dtype)
    for biort, qshift in itertools.product(BIORTS, QSHIFTS):
        ours, theirs = both(ndim, biort, qshift)
        pyramid = assert_both_ways(ours, theirs, x)
        if ndim != 2 or "_bp" not in biort + qshift:
            # That set was designed to about 8 digits.
            is_rough = qshift == "qshift_32" and dtype == "float64"
            assert_near(ours.inverse(pyramid), x, dtype, 5e-8 if is_rough else None)


@pytest.mark.parametrize(
    ("ndim", "shape"),
    [
        *((1, it) for it in [(2, 1), (4, 2), (6, 70), (40002, 1), (300, 5), (10, 2100)]),
        *((2, it) for it in [(1, 1), (2, 2), (1, 7), (9, 2), (3, 1100), (1101, 3), (264, 523)]),
        *((3, it) for it in [(2, 2, 2), (2, 38, 4), (22, 2, 6), (4, 38, 150), (16, 24, 32)]),
    ],
    ids=str,
)
def test_tiny_sizes_and_many_tiles(device, ndim, shape):
    x = noise(shape)
    for filters in [(), ("near_sym_b", "qshift_d")]:
        ours, theirs = both(ndim, *filters)
        assert_near(ours.inverse(assert_both_ways(ours, theirs, x, 4)), x, "float32")


def test_random_sizes_come_back_at_their_own_shape(device):
    random = np.random.default_rng(0)
    for ndim in [2] * 40 + [1, 3] * 8:
        shape = random.integers(1, 70, 2) if ndim == 2 else 2 * random.integers(1, 12, ndim)
        x, transform = noise(tuple(shape)), both(ndim)[0]
        assert_near(transform.inverse(transform.forward(x, random.integers(6))), x, "float32")


@pytest.mark.parametrize("ndim", SHAPES)
@pytest.mark.parametrize(("odd", "even"), [((1, 3, 9, 5), (2, 4, 6, 2)), ((127,) * 4, (128,) * 4)])
def test_the_users_own_filters(dtype, ndim, odd, even):
    """They are not symmetric, and their trees agree or oppose at random."""
    random = np.random.default_rng(ndim)
    biort = tuple(random.normal(size=(length, 1)) for length in odd)
    qshift = tuple(random.normal(size=(length, 1)) for length in np.repeat(even, 2))
    ours, theirs = (getattr(it, f"Transform{ndim}d")(biort, qshift) for it in (dtcwt, peer))
    assert_both_ways(ours, theirs, noise(SHAPES[ndim], dtype), 2)


@pytest.mark.parametrize("shape", [(12, 20, 8), (4, 16, 28)])
def test_extending_to_multiples_of_eight(dtype, shape):
    x, (ours, theirs) = noise(shape, dtype), both(3, ext_mode=8)
    assert_near(ours.inverse(assert_both_ways(ours, theirs, x, 4)), x, dtype)


@pytest.mark.parametrize("shape", [(16, 24, 32), (10, 14, 6)])
def test_discarding_level_1_is_zeroing_it(dtype, shape):
    """The peer's own inverse mixes up the axes there."""
    x, (ours, theirs) = noise(shape, dtype), both(3)
    found = ours.forward(x, 3, True, discard_level_1=True)
    expected = theirs.forward(x.astype(float), 3, True)
    assert found.highpasses[0] is None
    for actual, wanted in zip(parts(found), parts(expected), strict=True):
        if actual is not None:
            assert_near(actual, wanted, dtype)
    expected.highpasses[0][:] = 0
    assert_near(ours.inverse(found), theirs.inverse(expected), dtype)


@pytest.mark.parametrize(("ndim", "filters"), [(1, ()), (2, ()), (2, (BIORTS[-1], QSHIFTS[-1]))])
def test_gain_masks(dtype, ndim, filters):
    x, (ours, theirs) = noise((40, 52), dtype), both(ndim, *filters)
    gains = np.random.default_rng(0).normal(size=(6, 3) if ndim == 2 else 3)
    expected = theirs.inverse(theirs.forward(x.astype(float)), gains)
    assert_near(ours.inverse(ours.forward(x), gains), expected, dtype)


def test_filters_by_themselves(dtype):
    random = np.random.default_rng(0)
    ours, theirs = dtcwt.numpy.lowlevel, peer.numpy.lowlevel
    for shape, length in itertools.product([(4, 1), (12, 5), (44, 130)], [1, 2, 3, 4, 6, 19, 32]):
        x, (a, b) = noise(shape, dtype), random.normal(size=(2, length))
        assert_near(ours.colfilter(x[1:], a), theirs.colfilter(x[1:].astype(float), a), dtype)
        for name, sign in itertools.product(["coldfilt", "colifilt"] * (length % 2 == 0), [1, -1]):
            expected = getattr(theirs, name)(x.astype(float), a, sign * b)
            assert_near(getattr(ours, name)(x, a, sign * b), expected, dtype)


@pytest.mark.parametrize("ndim", SHAPES)
def test_arrays_of_any_storage_type_and_layout(put, ndim):
    shape = SHAPES[ndim]
    x, (ours, theirs) = noise((*shape[:-1], 2 * shape[-1]), "uint16"), both(ndim)
    found = ours.forward(put(x)[::-1, ..., ::2])
    for actual, expected in zip(
        parts(found), parts(theirs.forward(x[::-1, ..., ::2])), strict=True
    ):
        assert isinstance(actual, vm.Array)
        assert_near(actual, expected, "float32")
    found.lowpass = found.lowpass.to(storage="image")
    assert_near(ours.inverse(found), x[::-1, ..., ::2], "float32")


@pytest.mark.parametrize("ndim", SHAPES)
def test_nothing_leaves_the_device_and_a_new_size_compiles_nothing(opencl, ndim):
    transform = both(ndim)[0]
    transform.inverse(transform.forward(vm.asarray(noise(SHAPES[ndim]))))
    x, before = vm.asarray(noise((18, 26, 22)[: max(ndim, 2)])), opencl.stats()
    assert transform.inverse(transform.forward(x)).device == opencl
    for counter in ("bytes_downloaded", "programs_compiled", "programs_loaded"):
        assert opencl.stats()[counter] == before[counter]


@pytest.mark.parametrize("ndim", [1, 2])
def test_nan_stays_near_and_is_the_same_on_every_device(device, ndim):
    x, (ours, theirs) = noise((200, 120)), both(ndim)
    x[100, 60], x[0, -1] = np.nan, np.inf
    found, native = (ours.forward(vm.asarray(x, device=it), 2) for it in (device, "cpu"))
    with np.errstate(invalid="ignore"):
        expected = theirs.forward(x.astype(float), 2)
    for actual, twin, wanted in zip(*map(parts, (found, native, expected)), strict=True):
        is_spoiled = ~np.isfinite(actual.numpy())
        assert_same(~vm.isfinite(twin), is_spoiled)
        assert (is_spoiled >= ~np.isfinite(wanted)).all()
        assert is_spoiled.sum() <= 3 * (~np.isfinite(wanted)).sum()
        assert_near(actual.numpy()[~is_spoiled], wanted[~is_spoiled], "float32")


def test_the_bands_energy_hardly_depends_on_a_shift(device):
    """A real wavelet transform of the same length shows that the measure can tell."""
    y, x = np.indices((128, 128))
    complex_energy, real_energy = [], []
    for shift in range(8):
        square = (
            (y >= 30 + shift) & (y < 70 + shift) & (x >= 35 + shift) & (x < 83 + shift)
        ).astype(np.float32)
        levels = dtcwt.Transform2d("near_sym_b", "qshift_b").forward(square).highpasses
        complex_energy.append([(np.abs(it) ** 2).sum(axis=(0, 1)) for it in levels])
        real_energy.append(
            [np.square(it).sum(axis=(1, 2)) for it in pywt.wavedec2(square, "db7", level=3)[1:]]
        )
    ours, real = (np.ptp(it, axis=0) / np.mean(it, axis=0) for it in (complex_energy, real_energy))
    assert ours.max() < 0.15
    assert real.max(axis=1).min() > 0.5


def test_each_band_answers_to_its_own_angle(device):
    y, x = np.indices((128, 128))
    for band, angle in enumerate(np.radians([15, 45, 75, 105, 135, 165])):
        across = (y * np.cos(angle) + x * np.sin(angle)) / max(
            abs(np.cos(angle)), abs(np.sin(angle))
        )
        level = dtcwt.Transform2d().forward(np.cos(0.55 * across).astype(np.float32)).highpasses[2]
        assert np.abs(level).sum(axis=(0, 1)).argmax() == band
