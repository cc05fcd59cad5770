"""The wavelet kernels both ways, with ends that are cropped and tiles that are part full."""

from support import noise
from voxmill import dtcwt


def round_trip(transform, shape):
    return lambda put: transform.inverse(transform.forward(put(noise(shape) / 100), 2))


CASES = [
    round_trip(dtcwt.Transform1d(), (22, 3)),
    round_trip(dtcwt.Transform2d(), (21, 70)),
    round_trip(dtcwt.Transform2d(), (8, 12)),
    round_trip(dtcwt.Transform3d(), (2, 6, 10)),
]
