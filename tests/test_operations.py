"""Every operation against SciPy, scikit-image or NumPy, from the table in comparisons/."""

import os
import zlib

import numpy as np
import pytest

import voxmill as vm
from comparisons import table
from support import SHAPES, STORAGES
from voxmill._native import operations

TABLE = table()
each_comparison = pytest.mark.parametrize("row", TABLE, ids=lambda row: row.name)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")


def calls(row, image):
    made = [options(image) if callable(options) else options for options in row.options]
    return [options for options in made if options is not None]


def seed_of(row):
    return zlib.crc32(row.name.encode())


def usual_shapes(row):
    return [shape for shape in row.shapes if len(shape) in row.ndims]


def on_device(argument, storage):
    if isinstance(argument, list):
        return [on_device(item, storage) for item in argument]
    return vm.asarray(argument, storage=storage) if isinstance(argument, np.ndarray) else argument


def compare(row, image, options, storage="buffer", oracle=None):
    arguments, operation = row.arguments(image), getattr(vm, row.name)
    given, oracle = [on_device(argument, storage) for argument in arguments], oracle or row.oracle
    try:
        if isinstance(oracle, type):
            with pytest.raises(oracle, match=f"^{row.name}: "):
                operation(*given, **options)
            return
        actual, expected = operation(*given, **options), oracle(*arguments, **options)
        for pair in zip(*map(as_tuple, (actual, expected)), strict=True):
            row.check(*pair, image)
    except BaseException as error:
        error.add_note(f"on {image.dtype} {image.shape} in {storage} storage with {options}")
        raise


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


def test_every_operation_has_a_comparison():
    assert {row.name for row in TABLE} == {operation.name for operation in operations()}


@each_comparison
def test_options(device, row):
    used = set()
    for shape in usual_shapes(row):
        image = row.image(shape, row.dtypes[0], 0)
        used |= {
            at for at, it in enumerate(row.options) if not callable(it) or it(image) is not None
        }
        for options in calls(row, image):
            for storage in STORAGES if device.is_opencl else ["buffer"]:
                compare(row, image, options, storage)
    assert used == set(range(len(row.options))), "a call applies to no shape"


@each_comparison
def test_odd_shapes(device, row):
    """Fixed shapes and random ones, many smaller than the windows, each with a random call."""
    random = np.random.default_rng(seed_of(row))
    drawn = [
        tuple(random.choice([1, 2, 3, 5, 8, 17, 33], ndim).tolist()) for ndim in [*row.ndims] * 3
    ]
    for seed, shape in enumerate(it for it in SHAPES + drawn if len(it) in row.ndims):
        image = row.image(shape, row.dtypes[0], seed)
        options = calls(row, image)
        compare(row, image, options[random.integers(len(options))])


@each_comparison
def test_types_with_their_ends(device, row):
    dtypes = [dtype for dtype in row.dtypes[1:] if dtype != "float64" or device.has_float64]
    # A CPU driver takes about a second to compile for a type, so there the operations share them.
    if device.is_opencl and not device.is_gpu and not os.environ.get("VOXMILL_TEST_ALL_TYPES"):
        dtypes = dtypes[seed_of(row) % max(len(dtypes), 1) :][:1]
    for dtype in [row.dtypes[0], *dtypes]:
        image = row.image(usual_shapes(row)[-1], dtype, 1)
        if image.dtype.kind in "iu":
            image = planted(image, [np.iinfo(dtype).min, np.iinfo(dtype).max] * 2)
        compare(row, image, calls(row, image)[0])


def planted(image, values):
    """A copy with these values in the first pixel and in random others."""
    image, random = image.copy(), np.random.default_rng(image.size)
    places = [0, *1 + random.choice(image.size - 1, len(values) - 1, replace=False)]
    image.flat[places] = np.array(values, image.dtype)
    return image


@pytest.mark.parametrize(
    "row", [row for row in TABLE if "float32" in row.dtypes], ids=lambda row: row.name
)
def test_nan_and_infinities(device, row):
    for values in ([np.nan] * 2, [np.inf, -np.inf], [-np.inf, np.nan, np.inf]):
        image = planted(row.image(usual_shapes(row)[-1], "float32", 2), values)
        compare(row, image, calls(row, image)[0], oracle=row.non_finite)


@each_comparison
def test_empty_arrays(device, row):
    for shape in [(0,), (4, 0), (0, 3, 5)]:
        if len(shape) in row.ndims:
            image = np.zeros(shape, row.dtypes[0])
            compare(row, image, calls(row, image)[0], oracle=row.empty)


LARGE = {1: (2**18,), 2: (512, 512), 3: (64, 64, 64)}


def costs(device, row, ndim, storage, most_calls=None):
    """For each call on a large image: bits downloaded and float32 images held, per pixel."""
    image = row.image(LARGE[ndim], row.dtypes[0], 3)
    with device:
        arguments = [on_device(argument, storage) for argument in row.arguments(image)]
    for options in calls(row, image)[:most_calls]:
        device.release_memory()
        before = device.stats()
        with device:
            result = getattr(vm, row.name)(*arguments, **options)
        after = device.stats()
        del result
        downloaded = after["bytes_downloaded"] - before["bytes_downloaded"] - row.host_bytes
        held = after["peak_bytes_in_use"] - after["bytes_in_use"]
        yield 8 * downloaded / image.size, held / max(4, image.itemsize) / image.size, options


@pytest.mark.parametrize("operation", operations(), ids=lambda it: it.name)
def test_transfers_and_temporaries(opencl, operation):
    """Scalars and small tables alone cross to the host, and tiles are sized by the real need."""
    declared, in_buffers = operation.temporaries, []
    native = next(it for it in vm.devices() if not it.is_opencl)
    for row in (it for it in TABLE if it.name == operation.name and not it.is_sequential):
        # Tiles are buffers, and an image would add its copy to the peak.
        in_images = [*costs(opencl, row, max(row.ndims), "image", declared and 1)]
        if declared:
            in_buffers += costs(opencl, row, max(row.ndims), "buffer")
            for ndim in row.ndims[-2:]:
                in_buffers += costs(native, row, ndim, "buffer")
        assert [options for bits, _, options in in_images + in_buffers if bits >= 1] == []
    if declared:
        peak = max(held for _, held, _ in in_buffers)
        # Blocks are rounded up by a sixteenth at most, and the default is 2.
        assert peak * 15 / 16 <= declared <= max(2, 2 * peak + 1)
