"""What the tests of files share."""

import numpy as np
import pytest

import support
import voxmill as vm

INTEGERS, TYPES = support.INTEGERS, support.DTYPES
# JPEG leaves the rounding of the inverse transform and of the colour conversion to the decoder.
JPEG_ROUNDING = 3


def noise(shape, dtype="uint8"):
    """In either byte order."""
    return support.noise(shape, np.dtype(dtype).newbyteorder("=")).astype(dtype)


def labels_in_runs(shape, dtype):
    """Values of up to 24 bits, in runs of 25 of which half are background."""
    values = noise(np.prod(shape) // 25 + 1, "uint32") >> 8
    return np.resize((values * (values % 2)).repeat(25), shape).astype(dtype)


def shape_of(axes):
    return tuple({"T": 2, "Z": 5, "C": 4, "Y": 21, "X": 37, "S": 3}[axis] for axis in axes)


def assert_same(found, wanted):
    dtype = wanted.dtype.newbyteorder("=")
    wanted = wanted.astype(np.float32 if dtype == np.float16 else dtype)
    np.testing.assert_array_equal(found, wanted, strict=True)


def assert_reads(path, data, axes, **part):
    """The whole image, and some boxes of it."""
    scan = vm.io.read(path, **part)
    assert scan.axes == axes
    assert_same(scan.data, data)
    rng = np.random.default_rng(data.size)
    for _ in range(3 if data.size and data.ndim else 0):
        ends = [sorted(rng.choice(length + 1, 2, replace=False)) for length in data.shape]
        region = tuple(slice(*it) if rng.random() < 0.7 else slice(None) for it in ends)
        assert_same(vm.io.read(path, region=region, **part).data, data[region])
    return scan


def assert_calibration(scan, spacing, unit):
    assert scan.spacing == (spacing and pytest.approx(spacing, rel=1e-9, abs=0))
    assert scan.unit == unit


def assert_refused(path, words, kind=ValueError, **part):
    with pytest.raises(kind, match=words) as caught:
        vm.io.read(path, **part)
    assert isinstance(caught.value, vm.Error)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)
