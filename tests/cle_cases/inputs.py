"""The arrays that the cases name. A digit gives the number of axes."""

import numpy as np
from scipy import ndimage

_rng = np.random.RandomState(3)  # The one generator whose stream NumPy keeps fixed.


def _reals(shape, low, high):
    return (_rng.randint(low * 64, high * 64, shape) / 64).astype("float32")


def _blobs(shape, count, sigma):
    spots = np.zeros(shape)
    spots[tuple(_rng.randint(0, length, count) for length in shape)] = 1
    image = ndimage.gaussian_filter(spots, sigma)
    return np.round(image / image.max() * 900) + _rng.randint(10, 30, shape)


def _labels(shape, count, reach):
    """Cells that touch each other and the background, numbered without gaps."""
    centres = np.array([_rng.randint(0, length, count) for length in shape], float).T
    distances = np.linalg.norm(np.indices(shape).T[..., None, :] - centres - 0.1, axis=-1).T
    labels = np.where(distances.min(0) < reach, distances.argmin(0) + 1, 0)
    return np.unique(labels, return_inverse=True)[1].reshape(shape).astype("uint32")


def _spots(shape, count):
    spots = np.zeros(shape, "uint32")
    spots.flat[_rng.permutation(spots.size)[:count]] = np.arange(1, count + 1)
    return spots


SMALL, DEEP, WIDE, LARGE = (7, 9), (4, 6, 7), (18, 22), (9, 12, 14)
_points = _reals((3, 6), 0, 4)
_ends = np.pad(np.linalg.norm(_points[:, None] - _points[..., None], axis=0), (1, 0))
_touch = np.triu(_rng.rand(7, 7) < 0.45, 1)

INPUTS = {
    # Intensities: unsigned, signed, float, positive float, and few distinct values.
    "U2": _rng.randint(0, 200, SMALL).astype("uint8"),
    "V2": _rng.randint(1, 200, SMALL).astype("uint8"),
    "U3": _rng.randint(0, 200, DEEP).astype("uint16"),
    "I2": _rng.randint(-90, 90, SMALL).astype("int16"),
    "F1": _reals(8, -3, 9),
    "F2": _reals(SMALL, -3, 9),
    "F3": _reals(DEEP, -3, 9),
    "G3": _reals(DEEP, 1, 4),
    "Q2": _rng.randint(0, 4, SMALL).astype("uint8"),
    "R2": _rng.randint(0, 4, SMALL).astype("uint8"),
    "Q3": _rng.randint(0, 4, DEEP).astype("float32"),
    "R3": _rng.randint(0, 4, DEEP).astype("float32"),
    "ODD": np.float32([[0.5, -0.5, 1.5, 2.5, np.nan, np.inf, -np.inf, 300, -7.7]]),
    # Bright blobs, masks and labels, all of the larger shapes.
    "N2": _blobs(WIDE, 6, 1.8).astype("uint16"),
    "N3": _blobs(LARGE, 6, 1.5).astype("float32"),
    "B2": (_blobs(WIDE, 7, 1.8) > 300).astype("uint8"),
    "B3": (_blobs(LARGE, 7, 1.6) > 250).astype("float32"),
    "L2": _labels(WIDE, 8, 4.6),
    "M2": _labels(WIDE, 5, 3.5),
    "L3": _labels(LARGE, 7, 4.2),
    "M3": _labels(LARGE, 4, 3).astype("float32"),
    "S2": _spots(WIDE, 5),
    "S3": _spots(LARGE, 6),
    # Kernels and footprints.
    "K2": np.float32([[1, 0, 2], [0, 3, 1], [0.5, 0, 0]]),
    "K3": _reals((3, 3, 5), 0, 2),
    "E2": np.uint8([[0, 1, 1], [0, 1, 0], [0, 0, 0]]),
    "E3": (_rng.rand(3, 3, 3) < 0.4).astype("uint8"),
    # Point lists, a distance matrix, a touch matrix and a value for each of its labels.
    "P2": np.uint8([[1, 4, 0, 7], [2, 0, 5, 3]]),
    "P3": _points,
    "DIST": _ends.astype("float32"),
    "TOUCH": (_touch | _touch.T).astype("uint32"),
    "VALUES": np.float32([[7, 2, 5.5, 2, 9, 1, 5.5]]),
}
