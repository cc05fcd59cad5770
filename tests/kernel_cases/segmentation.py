"""The kernels behind `voxmill segment`."""

import numpy as np

import voxmill as vm
from support import blobs, noise
from voxmill import cle

PROPERTIES = ["label", "area", "centroid", "bbox", "intensity_min", "intensity_std"]


def written_through_a_view(put):
    array = put(noise((5, 7), "int16"))
    array[::-2, 1:] = array[:3, :-1] // 3
    return array


def measured(labels, image):
    return lambda put: list(vm.regionprops_table(put(labels), put(image), PROPERTIES).values())


CASES = [
    written_through_a_view,
    lambda put: [vm.sum(put(noise(1031))), vm.max(put(noise(77, "uint8")))],
    lambda put: vm.histogram(put(noise(301, "uint16")), 5000)[0],
    lambda put: vm.gaussian_filter(put(noise((3, 19, 21), "uint8")), 1, mode="constant"),
    lambda put: vm.gaussian_filter(put(noise((41, 250), "float64")), 1, mode="wrap"),
    lambda put: vm.maximum_filter(put(noise((2, 90))), (1, 140), mode="mirror"),
    lambda put: vm.maximum_filter(put(noise((5, 6, 7), "int8")), footprint=np.eye(3)[None]),
    lambda put: vm.label(put(noise((5, 9, 13), "uint8") % 3)),
    lambda put: vm.label(put(noise((90, 101)) > 0), connectivity=1),
    lambda put: vm.binary_closing(
        put(noise((9, 10, 45), "uint8") > 200), mask=put(noise((9, 10, 45)) > 0), border_value=1
    ),
    lambda put: vm.peak_local_max(put(noise((41, 67), "uint8") // 128), 2),
    lambda put: vm.blob_log(put(blobs((21, 37))), 1, 3, 2, threshold=0.5)[:, 2].sum(),
    lambda put: vm.moments(put(noise((129, 65), "uint8") // 255).astype("float32"), 1),
    lambda put: vm.distance_transform_edt(put(noise((17, 18, 19), "uint8") > 9)),
    lambda put: vm.map_array(
        put(noise((9, 31), "int8")), put(noise(300, "int8", 1)), put(noise(300, "int16"))
    ),
    lambda put: vm.voronoi_otsu(put(blobs((10, 11, 19))), 0, 0, spacing=(2, 1, 1)),
    lambda put: vm.voronoi_otsu(put(blobs((40, 70))), 0, 0),
    measured(noise((2, 19, 70), "uint8") // 9, noise((2, 19, 70))),
    measured(noise((9, 31), "uint32"), noise((9, 31), "float64")),
]
CASES += [
    lambda put: vm.asarray(cle.extend_labeling_via_voronoi(put(noise((3, 7, 9), "uint8") // 250))),
    lambda put: (
        vm.asarray(cle.mean_extension_map(cle.label(put(noise((3, 7, 9), "uint8") // 200)))) > 1
    ),
]
