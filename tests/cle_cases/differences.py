"""The cases that `voxmill.cle` answers differently on purpose, and what it must give for them.

Each entry has the start of its row on the migration page, a pattern for its cases, and a check of
our value. A check also gets the peer's value and the case.
"""

import copy
import re

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

import voxmill as vm
from voxmill import cle

from . import evaluated
from .inputs import INPUTS

U2, V2, F2, F3, K2, L2, L3, M3, N2, P2, Q2, Q3, S2, S3, B3 = (
    INPUTS[name]
    for name in [
        "U2",
        "V2",
        "F2",
        "F3",
        "K2",
        "L2",
        "L3",
        "M3",
        "N2",
        "P2",
        "Q2",
        "Q3",
        "S2",
        "S3",
        "B3",
    ]
)


def close(actual, expected, share=1e-5):
    expected = np.asarray(expected, float)
    assert np.shape(actual) == expected.shape
    np.testing.assert_allclose(
        actual, expected, rtol=0, atol=share * np.abs(expected).max(initial=1)
    )


def equals(expected):
    return lambda ours, *_: close(ours, expected)


def same_as(other):
    """Another case that the peer gets right, or that has a check of its own."""
    return lambda ours, _, case: close(ours, evaluated(cle, other(case)))


def as_numpy(ours, _, case):
    names = {name: array.copy() for name, array in INPUTS.items()}
    names |= {"np": np, "push": np.atleast_1d, "pull": np.asarray, "copy_module": copy}
    case = case.replace("np.reciprocal(Q2", "np.reciprocal(1.0 * Q2").replace(
        "zeros((9", "np.zeros((9"
    )
    case = re.sub(r"^3 ([&|^]) G3", r"True \1 (G3 != 0)", case.replace("U2, float", "U2"))
    close(ours, eval(case, names), 1e-3 if "np.cbrt" in case else 1e-5)


def refused(kind):
    def check(ours, *_):
        assert isinstance(ours, kind)
        assert isinstance(ours, vm.Error)

    return check


def inner_equal(axis):
    """The peer is right but for the ends of one axis, where the image's own ends must be."""

    def check(ours, theirs, _):
        ours, theirs = (np.moveaxis(it, axis, 0) for it in (ours, theirs))
        close(ours[1:-1], theirs[1:-1])
        close(ours[[0, -1]], theirs[[0, -1]] / 0.75)

    return check


def shifted_by(shift, share=1e-5):
    return lambda ours, theirs, _: close(np.roll(ours, shift, range(ours.ndim)), theirs, share)


def shrunk(mask, radius):
    for step in range(radius):
        footprint = ndimage.generate_binary_structure(mask.ndim, mask.ndim if step % 2 else 1)
        mask = ndimage.minimum_filter(mask, footprint=footprint, mode="nearest")
    return mask


def image_and_radius(case):
    name, radius = re.search(r"\((\w+), radius=(\d)", case).groups()
    return name, int(radius)


def closed(ours, _, case):
    name, radius = image_and_radius(case)
    grown = evaluated(cle, f"dilate_labels({name}, radius={radius})").get()
    close(ours, grown * shrunk(grown > 0, radius))


def eroded(ours, _, case):
    name, radius = image_and_radius(case)
    left = INPUTS[name] * shrunk(INPUTS[name] > 0, radius)
    expected = np.unique(left, return_inverse=True)[1].reshape(left.shape)
    close(ours, cle.dilate_labels(expected, radius=radius * case.startswith("smooth")))


def same_topology(ours, theirs, case):
    facts = [(measure.label(it).max(), measure.euler_number(it)) for it in (ours, theirs)]
    assert facts[0] == facts[1]
    close(ours, vm.skeletonize(INPUTS[case[-3:-1]] > 0))


def centroids(ours, theirs, case):
    labels = (L2 if "L2" in case else M3).astype(int)
    labels = labels[(None,) * (3 - labels.ndim)]
    ids = range("True" not in case, labels.max() + 1)
    close(ours, np.transpose(ndimage.center_of_mass(labels + 1, labels, ids))[::-1])
    close(ours[0], theirs)


def portion_deviations(labels):
    shares = cle.generate_partial_touching_area_matrix(labels).get()
    return [column[column > 0].std() for column in shares.T]


def neighbour_table(ours, theirs, case):
    assert ours.keys() == theirs.keys()
    deviations = portion_deviations(L2 if "L2" in case else M3)
    theirs["standard_deviation_touch_portion"] = ([0] if "True" in case else []) + deviations[1:]
    for name, column in theirs.items():
        suffix = re.match(r"minimum_touch_(?:count|portion)(.*)", name)
        has_any = np.greater(theirs[f"touching_neighbor_count{suffix[1]}"], 0) if suffix else 1
        np.testing.assert_allclose(ours[name], np.multiply(column, has_any), rtol=1e-5, atol=1e-6)


STATISTICS = {
    "median": lambda it: np.sort(it)[len(it) // 2],
    "mode": lambda it: min(it, key=lambda value: (-list(it).count(value), value), default=0),
    "standard_deviation": np.std,
    **{"maximum": np.max, "minimum": np.min, "mean": np.mean},
}


def of_neighbours(ours, _, case):
    name, arguments = re.match(r"(\w+?)_of_touching_neighbors\w*(.*)", case).groups()
    values, other, _, radius, ignores = (*evaluated(cle, arguments), None, 1, True)[:5]
    radius, ignores = (radius or 1, ignores is not False)
    if "_map" in case:
        labels, values = other.get(), cle.read_map_values(values, other).get()
        touches = cle.generate_touch_matrix(labels).get() > 0
        touches[0] &= not ignores
    else:
        labels, values, below = np.arange(len(other))[None], values.get()[0], np.tril(other.get())
        touches = below + below.T > 0
    itself = np.eye(len(values), dtype=bool)
    members = np.linalg.matrix_power(touches | itself, radius) & ~(itself & (name == "mode"))
    expected = np.array([STATISTICS[name](values[column]) for column in members.T])
    close(ours, expected[labels] * ((labels > 0) | ("_map" not in case)))


def equalised(ours, _, case):
    """Moving every value moves the result alike, and the peer is right where the least is 0."""
    lowered = cle.clahe(N2 - N2.min(), None, 6, 0.05).get()
    assert np.abs(ours - lowered.astype(int) - N2.min()).max() <= 1
    assert np.ptp(ours) > 0.9 * np.ptp(N2)


def deskewed_finer(ours, theirs, case):
    plain = evaluated(cle, case.replace(", scale_factor=1.5", "")).get()
    assert ours.shape == theirs.shape
    assert ours.sum() == pytest.approx(plain.sum() * 1.5**3, rel=0.35)


def lattice(ours, *_):
    assert (ours.shape, ours.min(), ours.max()) == ((24, 30), 1, 9)
    assert ours[[0, 0, 8, 16], [0, 20, 5, 10]].tolist() == [1, 3, 4, 8]


_LOW, _HIGH = np.percentile(U2, [10, 80])
_GAPS = np.pad(np.linalg.norm(P2[:, None].astype(float) - P2[:, :3, None], axis=0), (1, 0))
_CUBE = ndimage.generate_binary_structure(3, 1)

DIFFERENCES = [
    ("Indexing", r"^\(?F3(\[|.__setitem__\(np.s_\[)4\]", refused(IndexError)),
    ("Indexing", r"^\(?(F3|U2)(\[|.__setitem__)", as_numpy),
    ("`push`", r"^push\(", as_numpy),
    ("More is accepted", r"^np\.|^3 [&|^] G3|deepcopy|out=zeros", as_numpy),
    ("More is accepted", r"from_dlpack\(U2, copy=False", equals(np.ones(U2.shape))),
    ("More is accepted", r"^pad\(", equals(np.pad(U2, [(0, 0), (0, 2)]))),
    ("More is accepted", r"^(range|gather)\(", equals(F3[1:3, :, 6:1:-2])),
    ("More is accepted", r"^affine_transform\(U2\)", equals(U2)),
    ("More is accepted", r"affine_transform_deskew", same_as(lambda _: "deskew_y(F3)")),
    ("More is accepted", r"^artificial_tissue", lattice),
    (
        "Reductions with `dtype=`",
        r"^[UQ]2\.\w+\(.*dtype=",
        lambda ours, theirs, _: close(ours, np.trunc(theirs)),
    ),
    ("Inputs of another type", r"^fft.fft\(U2", same_as(lambda _: "fft.fft(U2 * 1)")),
    (
        "Inputs of another type",
        r"^pointlist_to",
        same_as(lambda _: "pointlist_to_labelled_spots(P2 * 1)"),
    ),
    ("Inputs of another type", r"^erode_connected_labels\(M3", eroded),
    (
        "`percentile`",
        r"^percentile",
        lambda ours, _, case: close(ours, eval("np." + case.replace("F3)", "F3, 50)"))),
    ),
    ("`percentile`", r"^normalize", equals(np.clip((U2 - _LOW) / (_HIGH - _LOW), 0, 1))),
    (
        "`mean_filter`",
        r"^mean_(filter|box)",
        equals(ndimage.correlate(U2.astype(int), np.ones((3, 5)), mode="nearest") // 15),
    ),
    ("`convolve`", r"^convolve", equals(ndimage.correlate(F2, K2[:2, :2], mode="nearest"))),
    ("`clahe`", r"^clahe\(N2", equalised),
    ("`clahe`", r"^clahe\(N3", lambda ours, theirs, _: close(ours, theirs, 4e-3)),
    ("`skeletonize`", r"^skeletonize", same_topology),
    ("`bounding_box`", r"^bounding_box", same_as(lambda _: "bounding_box(S2 > 0)")),
    ("`block_enumerate`", r"^block_enumerate", equals([0, 1, 2, 0])),
    ("`circular_shift`", r"^circular_shift", equals(np.roll(F3, 8, 1))),
    ("Interpolation", r"^make_isotropic\(U2", inner_equal(0)),
    ("Interpolation", r"^make_isotropic\(F3", inner_equal(0)),
    ("Interpolation", r"^make_anisotropic", inner_equal(2)),
    (
        "`deskew_x`",
        r"^deskew_x.*voxel_size_x",
        same_as(lambda _: "deskew_x(F3, None, 30, 0.8, 0.8)"),
    ),
    ("`deskew_x`", r"^deskew_y.*voxel_size_x", same_as(lambda _: "deskew_y(F3)")),
    ("`deskew_x`", r"^deskew_.*scale_factor", deskewed_finer),
    ("`fft.convolve`", r"^fft.convolve", equals(ndimage.convolve(F3, INPUTS["K3"], mode="wrap"))),
    ("`fft.deconvolve`", r"^fft.deconvolve.*regularization", shifted_by(2, 0.03)),
    ("`fft.deconvolve`", r"^fft.deconvolve", shifted_by(2)),
    ("`label`", r"^label\(", equals(ndimage.label(Q3 > 2, _CUBE)[0])),
    (
        "`masked_voronoi_labeling`",
        r"^masked_voronoi",
        lambda ours, *_: close(ours > 0, cle.masked_voronoi_labeling((S3 > 0) * B3, B3).get() > 0),
    ),
    ("`closing_labels`", r"^closing_labels", closed),
    ("`erode_connected_labels`", r"^(erode|smooth)_connected", eroded),
    ("`centroids_of_labels`", r"^centroids_of", centroids),
    ("`generate_distance_matrix`", r"^generate_distance", equals(_GAPS)),
    (
        "Standard deviations",
        r"^standard_deviation_(partial|touch)",
        lambda ours, _, case: close(ours, portion_deviations(L2 if "L2" in case else L3)),
    ),
    (
        "`labels_neighbors_statistics`",
        r"^(labels_neighbors|statistics_of_labelled_n)",
        neighbour_table,
    ),
    ("`*_of_touching_neighbors`", r"_of_touching_neighbors", of_neighbours),
]
