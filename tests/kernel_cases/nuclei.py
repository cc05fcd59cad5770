"""The network, following its arrows, and drawing what it found."""

import tempfile
from pathlib import Path

import numpy as np

import voxmill as vm
from models import network_field, parts_of, random_tensors, write_model
from support import noise
from voxmill import _native


def narrow_network(put):
    """Only so narrow a one fits Oclgrind's local memory in the form for tensor cores."""
    channels = [noise((2, 3, 5)) / 50]
    with tempfile.TemporaryDirectory() as folder:
        model = write_model(Path(folder, "a.safetensors"), random_tensors((16, 32, 16, 16)))
        own, native = (
            parts_of(network_field(list(map(place, channels)), model, [1, 2, 3], 0, 2, 1))[:5]
            for place in (put, lambda it: vm.asarray(it, device="cpu"))
        )
    return np.abs(own - native) <= 1


def disc(put):
    y, x = np.indices((25, 29))
    labels = vm.segment_nuclei(put(np.hypot(y - 12, x - 13) < 10), 40).numpy()
    assert labels.max() == 1
    return labels[::6, ::13]


def picture(put):
    draw = next(it for it in _native.internal_operations() if it.name == "outline_picture")
    labels = np.uint32(noise((3, 4), "uint8") % 3).repeat(3, 0).repeat(3, 1)
    colours = [put(noise(labels.shape, "uint16", seed=it)) for it in range(3)]
    return draw(put(labels), colours, 19, 11, 5000, 60000)


CASES = [narrow_network, disc, picture]
