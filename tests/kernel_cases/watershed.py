"""The watershed, the contraction of a winding plateau, and peaks within labels."""

import numpy as np

import voxmill as vm
from support import noise


def winding(put):
    mask, markers = np.zeros((127, 18), bool), np.zeros((127, 18), np.uint8)
    mask[::2], mask[1::4, -1], mask[3::4, 0] = True, True, True
    markers[[0, -1], [0, -1]] = 1, 2
    return vm.watershed(put(markers * 0), put(markers), 2, mask=put(mask))


CASES = [
    lambda put: vm.watershed(
        put(noise((3, 7, 9), "uint8") // 64), put(noise((3, 7, 9), "uint8") // 240), 2
    ),
    lambda put: vm.watershed(put(noise((9, 11), "int64")), put(noise((9, 11), "uint8") // 240)),
    winding,
    lambda put: vm.peak_local_max(
        put(noise((3, 7, 9))), 1, exclude_border=0, labels=put(noise((3, 7, 9), "uint8") % 3)
    ),
]
