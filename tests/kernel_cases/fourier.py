"""Each form in which the Fourier kernel loads and stores, with small values."""

import voxmill as vm
from comparisons.fourier import bell
from support import noise


def small(*shape):
    return noise(shape) / 1000


CASES = [
    lambda put: vm.fftn(put(small(3, 17, 40))),
    lambda put: vm.fftn(put(small(3, 5)), axes=[0]),
    lambda put: vm.irfftn(vm.rfftn(put(small(9, 36)))),
    lambda put: vm.irfftn(vm.rfftn(put(small(5, 3)), (4, 6), (1, 0)), (3, 7), (1, 0)),
    lambda put: vm.ifftn(put(small(3299))),
    lambda put: vm.irfftn(vm.rfftn(put(small(3, 263))), (3, 263)),
    lambda put: vm.ifftn(vm.fftn(put(small(2 * 151)))),
    lambda put: vm.ifftn(vm.fftn(put(small(263)))),
    lambda put: vm.fftconvolve(put(small(800, 2)), put(small(4, 2))),
    lambda put: vm.richardson_lucy(put(abs(small(5, 61))), put(bell((21, 22), 1).astype("f")), 1),
]
