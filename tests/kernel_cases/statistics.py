"""The kernels that reduce, sort and multiply."""

import voxmill as vm
from support import noise

CASES = [
    lambda put: vm.sum(put(noise((3, 301), "int8")), 1),
    lambda put: vm.var(put(noise((35, 5))), 0),
    lambda put: vm.argmax(put(noise((2100, 3), "uint16")), 0),
    lambda put: vm.prod(put(noise((2, 9)) / 100), 1),
    lambda put: vm.cumsum(put(noise((3, 77), "uint8")), 1),
    lambda put: vm.cumsum(put(noise((2100, 17))), 0),
    lambda put: vm.sort(put(noise((3, 19))), 1),
    lambda put: vm.argsort(put(noise((2, 5, 3), "int64")), 1),
    lambda put: vm.argsort(put(noise(4100, "uint16"))),
    lambda put: vm.percentile(put(noise(4100, "uint8")), range(0, 100, 5)),
    lambda put: vm.percentile(put(noise(4100, "int16")), [1, 1.1, 70]),
    lambda put: vm.unique(put(noise(70, "uint8")), return_inverse=True)[1],
    lambda put: vm.histogram(put(noise(99)), 2100, weights=put(noise(99, "int16")))[0],
    lambda put: vm.matmul(put(noise((17, 9), "int32")), put(noise((2, 9, 18), "int32"))),
    lambda put: vm.matmul(put(noise((3, 40), "int32")), put(noise(40, "int32"))),
    lambda put: vm.matmul(put(noise((9, 131), "int32")), put(noise((131, 3), "int32"))),
    lambda put: vm.histogram(put(noise(99)), 7)[0],
    lambda put: vm.flatnonzero(put(noise(66_000, "uint8") > 252)),
    lambda put: vm.mean_squared_error(put(noise(99)), put(noise(99, "uint8"))),
]
