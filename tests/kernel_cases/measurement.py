"""Region properties, pairs of labels and look-up tables."""

import numpy as np

import voxmill as vm
from comparisons.measurement import HULL, WEIGHTED
from support import noise

FLAT = noise((19, 13), "uint8") // 100 * np.uint32(128)
SOLID = noise((2, 5, 7), "uint8") // 64 * np.uint32(1_000_000_000)


def table(operation, *images, **options):
    return lambda put: list(operation(*map(put, images), **options).values())


CASES = [
    table(vm.regionprops_table, FLAT, properties=[*HULL, "perimeter", "inertia_tensor"]),
    table(vm.regionprops_table, FLAT, noise(FLAT.shape, "int8"), properties=WEIGHTED),
    table(vm.regionprops_table, SOLID, properties=["surface_area"], spacing=(3, 1, 1)),
    table(vm.regionprops_table, SOLID, noise(SOLID.shape), properties=WEIGHTED),
    table(vm.contact_table, SOLID),
    table(vm.overlap_table, FLAT, FLAT[::-1]),
    lambda put: vm.map_array(put(FLAT), [128, 3], np.uint8([5, 6])),
    lambda put: vm.map_array(put(SOLID), [10**9, 3 * 10**9], [5, 6]),
]
