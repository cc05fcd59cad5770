"""Inputs and comparisons that the tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import ndimage

import voxmill as vm

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "nuclei.tif"
# Otherwise root would write where nobody may.
IS_ROOT = sys.platform == "linux" and os.geteuid() == 0
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * IS_ROOT

INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
DTYPES = ["bool", *INTEGERS, "float32", "float64"]
STORAGES = ["buffer", "image"]
HIDDEN = os.environ.get("VOXMILL_OPENCL_DISABLE", "").split(",")
MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]

# From one pixel up to several tiles of every kernel, at sizes that no tile divides.
SHAPES = [
    (1,),
    (2,),
    (37,),
    (2311,),
    (1, 1),
    (1, 53),
    (47, 1),
    (3, 2),
    (67, 531),
    (1, 1, 1),
    (5, 1, 3),
    (1, 19, 33),
    (41, 3, 1),
    (19, 37, 71),
]


def noise(shape, dtype="float32", seed=0):
    """Random values over the whole of an integer type, or around 0 for a float."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind == "f":
        return random.normal(0, 100, shape).astype(dtype)
    if dtype.kind == "c":
        return (random.normal(0, 100, shape) + 1j * random.normal(0, 100, shape)).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def blobs(shape, sigma=3.0, seed=0):
    """Bright, partly touching blobs on a noisy floor, as float32."""
    random = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(random.normal(size=shape), sigma, mode="wrap")
    field = field / (field.std() or 1)
    return (np.clip(field - 0.6, 0, 2) * 1000 + random.normal(100, 10, shape)).astype(np.float32)


def expected_storage(array, written=False):
    """What holds a small array of 1 to 3 axes, or what a kernel gets for it."""
    if array.dtype == np.int8 and getattr(array.storage, "normalized", False):
        return array.physical_storage  # The one format here that NVIDIA's driver does not offer.
    is_possible = array.device.is_opencl and "images" not in HIDDEN and array.dtype.itemsize < 8
    is_writable = not written or array.ndim < 3 or "3d_image_writes" not in HIDDEN
    return "image" if array.storage != "buffer" and is_possible and is_writable else "buffer"


def assert_same(actual, expected):
    """Equal in shape, type and every value."""
    assert isinstance(actual, vm.Array)
    np.testing.assert_array_equal(actual.numpy(), np.asarray(expected), strict=True)


def assert_close(actual, expected, source=0):
    """Within 1e-5 of the largest finite magnitude in the source or the result."""
    values = np.abs(np.concatenate([np.ravel(expected), np.ravel(source).astype(float), [0]]))
    assert np.shape(actual) == np.shape(expected)
    tolerance = 1e-5 * values[np.isfinite(values)].max()
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=0, atol=tolerance)


def run_python(*arguments, cwd=ROOT, obeys_modes=False, timeout=900, **environment):
    """Runs a fresh interpreter, with some environment variables changed."""
    paths = filter(None, [os.environ.get("PYTHONPATH"), str(ROOT / "tests")])
    environment["PYTHONPATH"] = os.pathsep.join(paths)
    return subprocess.run(
        [*AS_A_USER * obeys_modes, sys.executable, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        timeout=timeout,
        cwd=cwd,
    )


def output_of(code, **environment):
    done = run_python("-c", code, **environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
