"""`voxmill.ndimage` and `voxmill.skimage` against the originals."""

import inspect
from importlib import import_module
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import voxmill as vm
from drop_in import original, tables
from drop_in._calls import Samples, plain
from voxmill._adapting import adapted, on_device

TABLES = tables()
SIDE = 45
NAMES = [(module, name) for module, table in TABLES.items() for name in table.NAMES.split()]
CALLS = [
    pytest.param(module, call, id=f"{module}.{call.name}-{number}")
    for module, table in TABLES.items()
    for number, call in enumerate(table.CALLS)
]


def own(module, name):
    return getattr(import_module(f"voxmill.{module}"), name)


def parameters(function):
    def shown(default):
        return default.__name__ if inspect.isroutine(default) else repr(default)

    listed = inspect.signature(function).parameters.values()
    return [(it.name, it.kind, shown(it.default)) for it in listed]


@pytest.mark.parametrize(("module", "name"), NAMES)
def test_a_name_has_the_originals_signature_and_a_call(module, name):
    assert name in import_module(f"voxmill.{module}").__all__
    assert parameters(own(module, name)) == parameters(getattr(original(module), name))
    assert own(module, name).__doc__
    assert name in {call.name for call in TABLES[module].CALLS}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("module", "call"), CALLS)
def test_a_call_gives_what_the_original_gives(device, module, call):
    is_slow = device.is_opencl and not device.is_gpu
    for dtype in call.dtypes[-1:] if is_slow else call.dtypes:
        theirs = getattr(original(module), call.name)
        expected = plain(call.run(theirs, Samples(SIDE, dtype, np.array)))
        found = call.run(own(module, call.name), Samples(SIDE, dtype, np.array))
        assert not isinstance(found, vm.Array)
        call.compare(plain(found), expected, dtype == "float32")

    # Arrays of the last type give the same, and images stay on their device.
    if device.has_float64:
        samples = Samples(SIDE, dtype, lambda it: vm.asarray(it, device=device))
        with vm.use("cpu"):
            found = call.run(own(module, call.name), samples)
        if call.side and isinstance(expected, np.ndarray) and expected.size >= SIDE**2:
            assert found.device == device
        call.compare(plain(found), expected, dtype == "float32")


@pytest.mark.parametrize(("module", "name"), NAMES)
def test_a_name_that_is_not_flat_says_where_it_is(module, name):
    if name not in vm.__all__:
        with pytest.raises(AttributeError, match=rf"it is in .*voxmill\.{module}\b"):
            getattr(vm, name)


def test_numpy_arrays_are_read_in_place_and_never_written():
    image = np.arange(90_000.0).reshape(300, 300)
    with vm.use("cpu"):
        shared = on_device(image)
        image[0, 0] = -1
        assert shared[0, 0].item() == -1
        shared[1] = 0
        assert image[1].all()

        # Neither the input nor one result is handed out twice.
        results = adapted(lambda it: [on_device(it), *[on_device(it) + 1] * 2])(image)
    assert_array_equal(results, [image, image + 1, image + 1])
    assert not any(np.shares_memory(*pair) for pair in combinations([image, *results], 2))
    assert all(it.flags.writeable for it in results)
