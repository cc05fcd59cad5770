"""Sliding windows, footprints and ranks."""

import numpy as np

import voxmill as vm
from support import noise
from windows import ragged

CASES = [
    lambda put: vm.uniform_filter(put(noise((19, 2, 21), "uint8")), (17, 1, 26), mode="wrap"),
    lambda put: vm.minimum_filter(put(noise((40, 23), "int16")), (9, 20), mode="constant"),
    lambda put: vm.correlate(put(noise((2, 19, 5))), noise((2, 35, 2)) / 1e4, mode="mirror"),
    lambda put: vm.ndimage.gaussian_filter(put(noise((12, 5), "uint8")), 0.3, mode="constant"),
    lambda put: vm.variance_filter(put(noise((7, 70), "float64")), (2, 3), mode="constant"),
    lambda put: vm.grey_dilation(put(noise(300, "uint8")), structure=np.arange(5) - 2),
    lambda put: vm.median_filter(put(noise((3, 5, 6), "int8")), 3, mode="constant"),
    lambda put: vm.median_filter(put(noise((4, 3), "int16")), (12, 11), mode="constant"),
    lambda put: vm.median_filter(put(noise((5, 3))), footprint=ragged(2)),
    lambda put: vm.rank_filter(put(noise((3, 5), "uint8") % 4), 50, (40, 4), mode="nearest"),
    lambda put: vm.median_filter(put(noise((3, 4))), (12, 11)),
    lambda put: vm.median_filter(put(noise((3, 2), "int64") % 4), (33, 2)),
    lambda put: vm.white_tophat(put(noise((18, 7), "uint16")), 3),
    lambda put: vm.maximum_filter(put(noise((3, 5, 6), "uint8")), footprint=ragged(3)),
    lambda put: vm.rolling_ball(put(noise((11, 13))), radius=10),
    lambda put: vm.mode_filter(put(noise((3, 2), "uint8") % 3), (33, 2)),
    lambda put: vm.mode_filter(put(noise((2, 5, 6), "uint16") % 3), 2),
]
