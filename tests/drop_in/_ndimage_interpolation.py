"""Calls of the functions of `voxmill.ndimage` that interpolate."""

import numpy as np

from ._calls import Call, alike

NAMES = """
affine_transform geometric_transform map_coordinates rotate shift spline_filter spline_filter1d zoom
"""

MATRIX = np.array([[0.9137, 0.2213], [-0.3171, 1.1219]])
# In two modes SciPy continues the image by only 12 pixels before it finds a spline's coefficients.
PADDED = alike(2e-5)


def wavy(s):
    y, x = np.indices(s.image.shape, np.float32)
    return np.stack([y + 3 * np.sin(x / 9) + 0.01, x + 2 * np.cos(y / 7)])


def four_axes(s):
    return s.image[:24, :30].reshape(4, 6, 5, 6).copy()


CALLS = [
    Call("affine_transform", lambda f, s: f(s.image, s.put(MATRIX), (-3.3, 5.1))),
    Call(
        "affine_transform",
        lambda f, s: f(s.image, MATRIX, -9.3, (70, 60), order=4, mode="grid-constant", cval=2),
        PADDED,
    ),
    Call(
        "affine_transform", lambda f, s: f(s.image, [1.3, 0.7], output=np.int16, order=0, cval=2.5)
    ),
    Call("geometric_transform", lambda f, s: f(s.image, lambda p: (p[1] / 2, p[0])), side=None),
    Call("map_coordinates", lambda f, s: f(s.image, s.made(wavy))),
    Call("map_coordinates", lambda f, s: f(s.image, s.made(wavy), order=2, mode="grid-wrap")),
    Call("rotate", lambda f, s: f(s.image, 31)),
    Call("rotate", lambda f, s: f(s.volume, 31, (2, 0), False, order=1, mode="mirror")),
    Call("shift", lambda f, s: f(s.image, (2.37, -4.61))),
    Call("shift", lambda f, s: f(s.made(four_axes), (0.37, 1, -2.61, 0), order=1, mode="reflect")),
    Call("shift", lambda f, s: f(s.made(lambda s: s.image + 1j * s.other), 1.37, cval=1 - 2j)),
    Call("spline_filter", lambda f, s: f(s.image), alike(1e-9)),
    Call("spline_filter", lambda f, s: f(s.volume, 5, np.float32, "grid-wrap"), alike(2e-5)),
    Call("spline_filter1d", lambda f, s: f(s.image), alike(1e-9)),
    Call("zoom", lambda f, s: f(s.image, 1.5, mode="mirror")),
    Call("zoom", lambda f, s: f(s.volume, 1.3, order=5, mode="nearest", grid_mode=True), PADDED),
]
