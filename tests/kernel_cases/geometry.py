"""Resampling and binning."""

import voxmill as vm
from support import noise
from transforms import tilted


def transformed(put, shape, dtype, **options):
    image = noise(shape, dtype)
    return vm.affine_transform(put(image), **tilted(image), **options)


CASES = [
    lambda put: transformed(put, (3, 11, 6), "uint16", order=1, mode="grid-constant"),
    lambda put: transformed(put, (9, 35), "int64", order=0, mode="wrap"),
    lambda put: vm.zoom(put(noise((2, 5, 4))), 1.5, mode="reflect", prefilter=False),
    lambda put: vm.map_coordinates(put(noise((2, 3))), noise((2, 50)) / 20, order=1, mode="mirror"),
    lambda put: vm.downscale_local_mean(put(noise((3, 19, 5), "uint8")), 2),
]
