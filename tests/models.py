"""Model files, written without PyTorch."""

import itertools
import zlib

import numpy as np
import safetensors.numpy

from voxmill import _native

network_field = next(it for it in _native.internal_operations() if it.name == "network_field")


def random_tensors(widths=(16, 16, 16, 16)):
    a, b, c, d = widths
    sizes, tensors = [16, a, a, b, b, c, c, d, d, c, c, b, b, a, a, 16], {}
    random = np.random.default_rng(0)
    for index, (inputs, outputs) in enumerate(itertools.pairwise(sizes)):
        weights = random.normal(0, 0.4 / inputs**0.5, (outputs, inputs, 3, 3))
        tensors[f"layers.{index}.weight"] = weights.astype(np.float16)
        tensors[f"layers.{index}.bias"] = random.normal(0, 0.1, outputs).astype(np.float16)
    return tensors


def write_model(path, tensors, **changed):
    checksum = zlib.crc32(b"".join(tensors[name].tobytes() for name in sorted(tensors)))
    about = {"format": "voxmill-unet", "version": "1", "crc32": f"{checksum:08x}"} | changed
    safetensors.numpy.save_file(tensors, path, about)
    return path


def parts_of(field):
    """A field's signed bytes, along a new first axis."""
    biased = field.numpy() + np.uint64(0x8080808080808080)
    return np.moveaxis(biased.view(np.uint8).reshape(*biased.shape, 8), -1, 0).astype(int) - 128
