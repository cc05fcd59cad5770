import numpy as np

from ._calls import Call

NAMES = """
compare_images crop dtype_limits img_as_bool img_as_float img_as_float32 img_as_float64 img_as_int
img_as_ubyte img_as_uint invert map_array montage random_noise regular_grid view_as_blocks
view_as_windows
"""


def every_kind(f, s):
    """The ends of each type's range, and values between them."""
    steps = np.linspace(0, 1, 41)
    types = [np.iinfo(it) for it in ("u1", "i1", "u2", "i2", "u4", "i4")]
    whole = [(it.min + steps * (it.max - it.min)).astype(it.dtype) for it in types]
    return [f(s.put(it)) for it in [*whole, steps > 0.5, 2 * steps - 1, np.uint16([0, 7, 200])]]


def same_statistics(found, expected, is_narrow):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    # Both add noise to one image. The limits are about five standard errors.
    assert abs(found.mean() - expected.mean()) < 0.015
    assert abs((found - expected).std() - 0.1 * np.sqrt(2)) < 0.01


def blocks(s):
    return s.made(lambda s: s.image[: s.side // 4 * 4, : s.side // 8 * 8].copy())


def keys(s):
    return s.made(lambda s: np.unique(s.labels)[1:])


def values(s):
    return s.made(lambda s: (np.unique(s.labels)[1:] % 7 + 3).astype(s.dtype))


CALLS = [
    Call("regular_grid", lambda f, s: f((3, 200, 90), 40), dtypes=("uint8",), side=None),
    *(Call(name, lambda f, s: f(s.image)) for name in NAMES.split() if name.startswith("img_as")),
    *(
        Call(f"img_as_{name}", every_kind, dtypes=("float64",), side=None)
        for name in ("int", "ubyte")
    ),
    Call("compare_images", lambda f, s: f(s.image, s.other)),
    Call("compare_images", lambda f, s: f(s.image, s.other, method="blend")),
    Call("compare_images", lambda f, s: f(s.image, s.other, method="checkerboard", n_tiles=(4, 7))),
    Call("crop", lambda f, s: f(s.image, ((1, 2), (3, 0))), side=None),
    Call("crop", lambda f, s: f(s.volume, 2, copy=True)),
    Call("dtype_limits", lambda f, s: f(s.image), side=None),
    Call("invert", lambda f, s: f(s.image)),
    Call("map_array", lambda f, s: f(s.labels, keys(s), values(s))),
    Call("montage", lambda f, s: f(s.volume)),
    Call("montage", lambda f, s: f(s.volume[:7])),
    Call("montage", lambda f, s: f(s.volume, grid_shape=(3, 4), padding_width=2)),
    Call("montage", lambda f, s: f(s.rgb.reshape(-1, 5, s.side + 7, 3), (1, 0, 1), channel_axis=3)),
    Call("random_noise", lambda f, s: f(s.image), same_statistics),
    *(
        Call("random_noise", lambda f, s, mode=mode: f(s.image, mode, rng=7))
        for mode in ("gaussian", "speckle", "poisson", "s&p")
    ),
    Call("view_as_blocks", lambda f, s: f(blocks(s), (4, 8)), side=None),
    Call("view_as_windows", lambda f, s: f(s.image, (3, 5), 2), side=None),
]
