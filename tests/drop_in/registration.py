"""Calls of `voxmill.skimage.registration`."""

from scipy import ndimage as ndi

from ._calls import Call, alike

NAMES = "optical_flow_ilk optical_flow_tvl1 phase_cross_correlation"

# The rounding of float32 builds up over hundreds of rounds.
ITERATED = alike(1e-3)


def moved_volume(s):
    return ndi.shift(s.volume, (0.3, -0.6, 0.4), order=1, mode="mirror")


CALLS = [
    Call("optical_flow_ilk", lambda f, s: f(s.image, s.moved), ITERATED, side=1024),
    Call(
        "optical_flow_ilk",
        lambda f, s: f(s.volume, s.made(moved_volume), radius=3, gaussian=True, dtype=float),
        alike(1e-9),
    ),
    Call("optical_flow_tvl1", lambda f, s: f(s.image, s.moved), ITERATED, side=1024),
    Call(
        "optical_flow_tvl1",
        lambda f, s: f(s.image, s.moved, tol=0.03, dtype=float),
        alike(1e-9),
    ),
    Call(
        "optical_flow_tvl1",
        lambda f, s: f(s.volume, s.made(moved_volume), num_iter=3, prefilter=True, dtype=float),
        alike(1e-9),
    ),
    Call("phase_cross_correlation", lambda f, s: f(s.image, s.moved)[:2]),
    Call(
        "phase_cross_correlation",
        lambda f, s: f(s.image, s.moved, upsample_factor=8, normalization=None)[0],
    ),
    Call(
        "phase_cross_correlation",
        lambda f, s: f(
            s.image,
            s.moved[5:36, 9:],
            reference_mask=s.made(lambda s: ~s.mask),
            moving_mask=s.made(lambda s: s.other[5:36, 9:] > s.other.mean()),
        ),
    ),
]
