"""The kernels of regions, distances, reconstruction and thinning."""

import numpy as np

import voxmill as vm
from support import noise


def reconstructed(mask, **options):
    return lambda put: vm.reconstruction(put(mask // 2), put(mask), **options)


CASES = [
    lambda put: vm.binary_fill_holes(put(noise((5, 9, 13)) > -50)),
    lambda put: vm.remove_small_objects(put(noise((9, 41), "uint8") // 4), max_size=5),
    lambda put: vm.local_maxima(put(noise((9, 21), "uint8") // 64)),
    lambda put: vm.distance_transform_edt(put(noise(301) < 200)),
    lambda put: vm.distance_transform_edt(put(noise((140, 5)) < 250), (1, 1e4)),
    lambda put: vm.distance_transform_edt(
        put(np.arange(1100).reshape(550, 2) % 1099), None, False, True
    ),
    lambda put: vm.distance_transform_edt(put(noise((3, 18, 35)) < 250), None, False, True),
    reconstructed(noise((4, 7, 9), "uint32")),
    reconstructed(noise((9, 11), "uint64")),
    reconstructed(noise((18, 35), "uint32"), footprint=np.array([[0, 0, 0], [1, 1, 0], [0, 1, 0]])),
    lambda put: vm.skeletonize(put(noise((9, 70)) > -70)),
    lambda put: vm.skeletonize(put(noise((3, 4, 5)) > -70)),
]
