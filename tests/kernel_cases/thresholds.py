"""The kernels of local moments."""

import voxmill as vm
from support import noise

CASES = [
    lambda put: vm.threshold_sauvola(put(noise((3, 10))), (9, 5), r=100),
    lambda put: vm.structural_similarity(
        put(noise((5, 7))), put(noise((5, 7), seed=1)), win_size=3, data_range=500, full=True
    )[1],
]
