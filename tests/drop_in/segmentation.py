import numpy as np
from scipy import ndimage as ndi

from ._calls import Call, alike

NAMES = """chan_vese checkerboard_level_set clear_border disk_level_set expand_labels
find_boundaries flood flood_fill inverse_gaussian_gradient join_segmentations mark_boundaries
morphological_chan_vese morphological_geodesic_active_contour random_walker relabel_sequential slic
watershed"""

LABELS = ("uint8",)
# Labels that come from floats.
NEARLY = alike(share=0.001)


def seeds(s):
    low, high = np.quantile(s.image, [0.1, 0.9])
    return (s.image < low) + 2 * (s.image > high).astype(np.int32)


def markers(s):
    return ndi.label(s.image == ndi.minimum_filter(s.image, 9))[0]


def tolerance(s):
    return 30 if s.dtype == np.uint8 else 0.12


def with_maps(result):
    return result[0], *(np.asarray(it) for it in result[1:])


def watched(f, s):
    seen = []
    return f(s.volume, 2, "disk", iter_callback=lambda it: seen.append(it.copy())), seen


CALLS = [
    Call("chan_vese", lambda f, s: f(s.image, max_num_iter=20), NEARLY, side=1024),
    Call(
        "chan_vese",
        lambda f, s: f(
            s.image, 0.1, 2, init_level_set="disk", max_num_iter=3, extended_output=True
        ),
        alike(1e-3),
        ("uint8",),
    ),
    Call("checkerboard_level_set", lambda f, s: f((s.side, 31), 4), dtypes=LABELS, side=None),
    Call("disk_level_set", lambda f, s: f((s.side, 31, 12)), dtypes=LABELS, side=None),
    Call("clear_border", lambda f, s: f(s.labels), dtypes=LABELS),
    Call(
        "clear_border",
        lambda f, s: f(s.image > s.image.mean(), 2, 0, s.made(lambda s: s.other > s.other.min())),
    ),
    Call("expand_labels", lambda f, s: f(s.labels, 4), dtypes=LABELS),
    Call("expand_labels", lambda f, s: f(s.labels3d, 3, (2, 1, 1)), dtypes=LABELS),
    Call("find_boundaries", lambda f, s: f(s.labels), dtypes=LABELS),
    Call("find_boundaries", lambda f, s: f(s.labels3d, 2, "outer"), dtypes=LABELS),
    Call("find_boundaries", lambda f, s: f(s.labels, mode="subpixel"), dtypes=LABELS),
    Call("flood", lambda f, s: f(s.image, (20, 20), tolerance=tolerance(s))),
    Call("flood", lambda f, s: f(s.mask, (-1, 3), footprint=np.tri(3)), dtypes=LABELS),
    Call(
        "flood_fill", lambda f, s: f(s.image, (20, 20), 1, tolerance=tolerance(s), connectivity=1)
    ),
    Call("inverse_gaussian_gradient", lambda f, s: f(s.image)),
    Call("join_segmentations", lambda f, s: f(s.labels, s.made(markers)), dtypes=LABELS),
    Call(
        "join_segmentations",
        lambda f, s: with_maps(f(s.labels * 3, s.made(markers), True)),
        dtypes=LABELS,
    ),
    Call("mark_boundaries", lambda f, s: f(s.rgb, s.labels)),
    Call(
        "mark_boundaries",
        lambda f, s: f(s.image, s.labels, (1, 0, 0), (0, 0, 1), "subpixel"),
        dtypes=LABELS,
    ),
    # With an even number of smoothings, the original's next call starts as this one did.
    Call("morphological_chan_vese", lambda f, s: f(s.image, 10), NEARLY, side=1024),
    Call("morphological_chan_vese", watched, NEARLY, ("float32",)),
    Call(
        "morphological_geodesic_active_contour",
        lambda f, s: f(s.made(lambda s: s.image / s.image.max()), 10, balloon=-1),
        NEARLY,
        side=1024,
    ),
    Call("random_walker", lambda f, s: f(s.image, s.made(seeds)), NEARLY, side=512),
    Call(
        "random_walker",
        lambda f, s: f(
            s.rgb,
            s.made(lambda s: seeds(s) - (s.labels == 1) * 3),
            20,
            "bf",
            return_full_prob=True,
            spacing=(2, 1),
            channel_axis=-1,
        ),
        dtypes=LABELS,
    ),
    Call("relabel_sequential", lambda f, s: f(s.made(lambda s: s.labels * 3))[0], dtypes=LABELS),
    Call("relabel_sequential", lambda f, s: with_maps(f(s.labels * 3, 5)), dtypes=LABELS),
    Call("slic", lambda f, s: f(s.rgb, s.side), NEARLY, side=1024),
    Call(
        "slic",
        lambda f, s: f(
            s.volume, 12, 0.1, sigma=1, spacing=(2, 1, 1), slic_zero=True, channel_axis=None
        ),
        NEARLY,
    ),
    Call("slic", lambda f, s: f(s.rgb, 9, mask=s.mask, start_label=0), NEARLY),
    Call("watershed", lambda f, s: f(s.image, s.made(markers))),
    Call("watershed", lambda f, s: f(s.volume, connectivity=2, mask=s.mask3d)),
    Call("watershed", lambda f, s: f(s.image, 20, compactness=0.01)),
    Call("watershed", lambda f, s: f(s.image, s.made(markers), watershed_line=True)),
    Call("watershed", lambda f, s: f(s.image, 20, compactness=0.01, watershed_line=True)),
]
