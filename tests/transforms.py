"""Oracles and matrices for the operations that resample."""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

import voxmill as vm
from support import assert_same

MODES = ["constant", "grid-constant", "reflect", "nearest", "mirror", "grid-wrap", "wrap"]


def about_centre(image, matrix):
    centre = (np.array(image.shape) - 1) / 2
    return {"matrix": matrix, "offset": centre - matrix @ centre}


def tilted(image):
    """A map that mixes all axes, and leaves the image on every side."""
    matrix = 1.13 * Rotation.from_rotvec([0.5, 0.2, -0.3]).as_matrix()[-image.ndim :, -image.ndim :]
    options = about_centre(image, matrix)
    return {**options, "offset": options["offset"] + 0.013}


def turned_in_plane(image, angle=0.5):
    matrix = np.eye(image.ndim)
    matrix[-2:, -2:] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return about_centre(image, matrix)


def reflected_coefficients(image, axes):
    """SciPy's own are off by up to 4e-4 on axes under 5 long, so it gets nine copies of each."""
    for axis in axes:
        widths = [(0, 8 * length * (it == axis)) for it, length in enumerate(image.shape)]
        longer = ndimage.spline_filter1d(
            np.pad(image, widths, "symmetric"), 3, axis, mode="reflect"
        )
        image = longer.take(range(image.shape[axis]), axis)
    return image


def oracle_of(function):
    """SciPy's function in float64, without the faults that voxmill does not share."""

    def oracle(image, *others, order=3, mode="constant", cval=0, prefilter=True, **options):
        # Rounding can put the last sample past the edge. Inside, these modes are the same.
        is_inside = function is ndimage.zoom and not options.get("grid_mode")
        mode = "mirror" if is_inside and mode in ("constant", "wrap") else mode
        options |= {"order": order, "mode": mode}
        if order == 0:
            # SciPy moves values through float64, so it gets their places instead.
            places = np.arange(image.size, dtype=float).reshape(image.shape)
            chosen = function(places, *others, cval=image.size, **options).astype(int)
            return np.append(image, np.array(cval).astype(image.dtype))[chosen]
        image = image.astype(float)
        if order == 3 and prefilter and mode == "reflect" and image.size:
            axes = options.get("axes", (0, 1)) if function is ndimage.rotate else range(image.ndim)
            image, prefilter = reflected_coefficients(image, np.mod(axes, image.ndim)), False
        return function(image, *others, cval=cval, prefilter=prefilter, **options)

    return oracle


affine_transform = oracle_of(ndimage.affine_transform)


def isotropic(image, spacing, voxel_size=None, order=1):
    steps = (voxel_size or np.min(spacing)) / np.broadcast_to(spacing, image.ndim)
    shape = np.maximum(np.floor(image.shape / steps + 0.5), np.minimum(image.shape, 1))
    if order:
        image = ndimage.gaussian_filter(
            image.astype(float), (steps - 1).clip(0) / 2, mode="nearest"
        )
    centres = [
        (np.arange(length) + 0.5) * step - 0.5 for length, step in zip(shape, steps, strict=True)
    ]
    positions = np.meshgrid(*centres, indexing="ij")
    return oracle_of(ndimage.map_coordinates)(image, positions, order=order, mode="nearest")


def deskewed(image, angle, spacing, rotate=False, order=1, cval=0):
    """Inverts the documented map from a plane and a row to the result's voxels."""
    step, row, _ = np.broadcast_to(spacing, 3)
    sine, cosine, step = (
        np.sin(np.radians(angle)),
        np.cos(np.radians(angle)),
        np.sign(angle) * step / row,
    )
    forward = np.eye(3)
    forward[:2, :2] = [[0, -sine], [step, cosine]] if rotate else [[1, 0], [step * cosine, 1]]
    corners = forward @ (np.indices((2, 2, 2)).reshape(3, -1).T * np.subtract(image.shape, 1)).T
    shape, matrix = (
        np.ceil(np.ptp(corners, axis=1).round(6)).astype(int) + 1,
        np.linalg.inv(forward),
    )
    options = {"order": order, "mode": "grid-constant", "cval": cval}
    return affine_transform(image, matrix, matrix @ corners.min(axis=1), tuple(shape), **options)


def sheared_lines(image, angle, spacing):
    """`deskewed`, line by line: SciPy spreads NaN along the other axes, with a weight of 0."""
    shear = spacing[0] / spacing[1] * np.cos(np.radians(angle))
    result = np.empty(deskewed(image, angle, spacing).shape)
    for plane, column in np.ndindex(image.shape[::2]):
        rows, line = (
            np.arange(result.shape[1]) - plane * shear,
            image[plane, :, column].astype(float),
        )
        result[plane, :, column] = ndimage.map_coordinates(line, [rows], None, 1, "grid-constant")
    return result


def assert_ties_agree():
    """Tenths put many positions within a rounding error of a tie or an edge."""
    random, ids = np.random.default_rng(0), np.arange(1, 316, dtype=np.uint32).reshape(5, 7, 9)
    for mode in MODES * 4:
        matrix, offset = random.integers(-9, 10, (3, 3)) / 10, random.integers(-20, 60, 3) / 10
        arguments = (ids, matrix, offset, (9, 20, 40), None, 0, mode)
        assert_same(vm.affine_transform(*arguments), ndimage.affine_transform(*arguments))
    large = np.arange(1, 120_001, dtype=np.uint32).reshape(300, 400)
    cases = [turned_in_plane(large, angle) for angle in (np.pi / 2, np.pi, np.pi / 6, np.pi / 4)]
    cases += [{"matrix": [[0.9, 0.1], [-0.3, 0.7]]}, {"matrix": [0.3, 0.7], "offset": 0.2}]
    for options in cases:
        expected = ndimage.affine_transform(large, order=0, **options)
        assert_same(vm.affine_transform(large, order=0, **options), expected)
