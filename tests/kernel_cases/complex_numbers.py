"""The kernels that move and compute complex numbers."""

from support import noise

CASES = [
    lambda put: put(noise((3, 7), "complex64")) * put(noise(7, "complex64", 1)),
    lambda put: put(noise((3, 7), "complex128")).T.copy(),
]
