"""The benchmark's input, its rows, and what it means for two results to agree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxmill as vm

GPU_SHAPES = [(256, 512, 512), (8192, 8192)]
CPU_SHAPES = [(64, 256, 256), (2048, 2048)]
PROPERTIES = ["label", "area", "centroid", "bbox"]
PROPERTIES += ["intensity_mean", "intensity_min", "intensity_max"]


@dataclass
class Inputs:
    """Bright blobs on a noisy floor, on the host or on a library's device."""

    a: Any  # float32
    u: Any  # the same as uint16
    m: Any  # a > 400
    labels: Any  # of m

    def converted(self, convert: Callable[[Any], Any]) -> "Inputs":
        return Inputs(*map(convert, (self.a, self.u, self.m, self.labels)))


def make_inputs(shape: tuple[int, ...]) -> Inputs:
    random = np.random.default_rng(0)
    field = vm.gaussian_filter(random.standard_normal(shape, np.float32), 5).numpy()
    a = np.clip(field / field.std() - 1.2, 0, 1) * 2000 + 100
    a += 20 * random.standard_normal(shape, np.float32)
    return Inputs(a, a.clip(0).astype(np.uint16), a > 400, vm.label(a > 400).numpy())


def ball(ndim: int, radius: int) -> NDArray[np.bool_]:
    return ((np.indices((2 * radius + 1,) * ndim) - radius) ** 2).sum(axis=0) <= radius**2


def rotation(shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Half a radian about z and the centre, from output to input, in homogeneous form."""
    ndim, centre = len(shape), (np.array(shape) - 1) / 2
    matrix = np.eye(ndim + 1)
    matrix[-3:-1, -3:-1] = [[np.cos(0.5), -np.sin(0.5)], [np.sin(0.5), np.cos(0.5)]]
    matrix[:ndim, ndim] = centre - matrix[:ndim, :ndim] @ centre
    return matrix


def psf(ndim: int) -> NDArray[np.float32]:
    """A Gaussian of sigma 2, 15 pixels wide."""
    weights = np.exp(-((np.indices((15,) * ndim) - 7) ** 2).sum(axis=0) / 8)
    return (weights / weights.sum()).astype(np.float32)


def _same(ours: Any, theirs: Any) -> str | None:
    return None if np.array_equal(ours, theirs) else "values differ"


def _close(ours: Any, theirs: Any) -> str | None:
    error = np.abs(ours - theirs).max() / np.abs(ours).max()
    return None if error < 1e-4 else f"off by {error:.1e} of the largest value"


def _close_inside(ours: Any, theirs: Any) -> str | None:
    """Libraries end the image at different places, and some round the weights to 8 bits."""
    share = np.mean(np.abs(ours - theirs) < 5e-3 * np.abs(ours).max())
    return None if share >= 0.99 else f"only {share:.2%} of pixels agree"


def _close_levels(ours: Any, theirs: Any) -> str | None:
    return next(filter(None, (_close(*pair) for pair in zip(ours, theirs, strict=True))), None)


def _same_mask(ours: Any, theirs: Any) -> str | None:
    share = np.mean(ours == (theirs != 0))
    return None if share >= 0.999 else f"only {share:.2%} of pixels agree"


def _overlaps(ours: Any, theirs: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    either = (ours > 0) | (theirs > 0)
    keys = ours[either].astype(np.int64) << 32 | theirs[either].astype(np.int64)
    pairs, counts = np.unique(keys, return_counts=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts


def _same_regions(ours: Any, theirs: Any) -> str | None:
    first, second, _ = _overlaps(ours, theirs)
    is_one_to_one = len(first) == len(set(first) - {0}) == len(set(second) - {0})
    return None if is_one_to_one else "regions differ"


def _similar_objects(ours: Any, theirs: Any) -> str | None:
    """Libraries grow seeds by different metrics, so objects match at half their union."""
    first, second, shared = _overlaps(ours, theirs)
    union = np.bincount(first, shared)[first] + np.bincount(second, shared)[second] - shared
    matches = np.sum((first > 0) & (second > 0) & (shared / union > 0.5))
    score = 2 * matches / (len(set(first) - {0}) + len(set(second) - {0}))
    return None if score >= 0.95 else f"only {score:.1%} of objects match"


def _same_table(ours: Any, theirs: Any) -> str | None:
    if not {"area", "centroid-0", "intensity_mean"} <= set(theirs):
        return "columns are missing"
    for name, column in theirs.items():
        if np.shape(column) != ours[name].shape or not np.allclose(ours[name], column, 1e-3, 1e-3):
            return f"{name} differs"
    return None


# Each row, and why a peer's result differs from voxmill's, if it does.
ROWS: dict[str, Callable[[Any, Any], str | None]] = {
    "gauss2": _close,
    "gauss10": _close,
    "mean11": _close,
    "tophat21": _same,
    "ball5": _same,
    "median3": _same,
    "median5": _same,
    "otsu": _same_mask,
    "label": _same_regions,
    "edt": _close,
    "fill": _same,
    "props": _same_table,
    "rotate": _close_inside,
    "deconvolve": _close,
    "segment": _similar_objects,
    "dtcwt": _close_levels,
    "dtcwt back": _close,
    "push": _same,
    "pull": _same,
}
# These have no peer, and are judged against the copy.
OWN_ROWS = ["copy", "fused", "image"]
GPU_ONLY_ROWS = {"push", "pull"}
# Left out of the mean: one repeats another, and on the CPU the only peer is plain NumPy.
SIDE_ROWS = {"gpu": {"dtcwt back"}, "cpu": {"dtcwt", "dtcwt back"}}
