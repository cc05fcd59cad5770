"""The kernels that move elements."""

import numpy as np

import voxmill as vm
from support import noise

IMAGE, MASK = noise((5, 7, 9), "int16"), noise((5, 7, 9), "bool")


def assigned(key, value):
    def case(put):
        array = put(IMAGE)
        array[key] = value
        return array

    return case


CASES = [
    lambda put: put(noise((67, 70))).T.copy(),
    lambda put: put(noise((3, 50), "float64")).T.copy(),
    lambda put: vm.pad(put(noise((6, 8), "uint8")), (4, 20), "reflect"),
    lambda put: put(IMAGE)[:, ::2, 1:] - put(IMAGE)[0, 0, 1:],
    lambda put: vm.arange(3, 70, 2, device=put(MASK).device),
    lambda put: vm.Pipeline("subtract 30000 | power 3")(put(IMAGE)),
    lambda put: put(IMAGE)[MASK],
    lambda put: vm.nonzero(put(MASK)),
    lambda put: put(IMAGE)[:, [-1, 2, 2]],
    assigned(MASK, 7),
    assigned(MASK[..., 0], IMAGE[MASK[..., 0]] // 2),
    assigned(np.s_[[0, 4, 0, -1], :, [1, 2, 1, 2]], IMAGE[0, :4, :7]),
]
