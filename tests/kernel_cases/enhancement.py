"""The kernels of edges, tensors, denoising and contrast."""

import voxmill as vm
from support import blobs, noise

PLANE, VOLUME = blobs((11, 13), 1) / 100, blobs((4, 10, 5), 1) / 100

CASES = [
    lambda put: vm.laplace(put(VOLUME), mode=["wrap", "constant", "mirror"]),
    lambda put: vm.hessian_matrix_eigvals(vm.hessian_matrix(put(VOLUME), 0)),
    lambda put: vm.structure_tensor(put(PLANE / 10), 0, order="xy"),
    lambda put: vm.frangi(put(PLANE), [0.8, 1]),
    lambda put: vm.canny(put(PLANE), 0, mode="nearest"),
    lambda put: vm.canny(put(VOLUME), 0, mode="nearest"),
    lambda put: vm.denoise_bilateral(put(VOLUME), 3, 2, mode="wrap"),
    lambda put: vm.denoise_bilateral(put(VOLUME[:, :, :2]), 11, 2, mode="reflect", channel_axis=2),
    lambda put: vm.denoise_nl_means(put(PLANE), 3, 1, 5),
    lambda put: vm.denoise_nl_means(put(VOLUME[:2, :3, :2]), 3, 1, 5, fast_mode=False),
    lambda put: vm.local_statistic(put(noise((5, 7), "uint8")), "otsu", 3),
    lambda put: vm.local_statistic(put(noise((2, 3, 5), "uint8")), "mean_percentile", 2),
    lambda put: vm.local_statistic(put(noise((3, 5), "uint16")), "modal", 2),
    lambda put: vm.slic(put(PLANE), 4, max_num_iter=1),
    lambda put: vm.denoise_tv_chambolle(put(VOLUME), eps=0.1, max_num_iter=5),
    lambda put: vm.denoise_tv_chambolle(put(PLANE), max_num_iter=3),
    lambda put: vm.equalize_adapthist(put(VOLUME), (3, 6, 12), 0.1, 20),
    lambda put: vm.equalize_adapthist(put(PLANE), 13, 0, 5000),
    lambda put: vm.rescale_intensity(put(noise(77, "int16")), out_range="int8"),
]
