"""The dual-tree complex wavelet transform, with the interface of the package `dtcwt`.

`import voxmill.dtcwt as dtcwt` runs a script written for that. NumPy input gives NumPy
coefficients, and a voxmill Array keeps everything on its device.
"""

from . import coeffs, compat, defaults, keypoint, numpy, plotting, registration, sampling, utils
from ._backends import pop_backend, preserve_backend_stack, push_backend
from ._pyramid import Pyramid
from ._transforms import Transform1d, Transform2d, Transform3d

backend_name = "numpy"

__all__ = [
    "Pyramid",
    "Transform1d",
    "Transform2d",
    "Transform3d",
    "backend_name",
    "coeffs",
    "compat",
    "defaults",
    "keypoint",
    "numpy",
    "plotting",
    "pop_backend",
    "preserve_backend_stack",
    "push_backend",
    "registration",
    "sampling",
    "utils",
]
