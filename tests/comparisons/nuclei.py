"""The recipe of segment_nuclei, from SciPy's and scikit-image's parts in float64."""

import numpy as np
from scipy import ndimage
from skimage import filters, measure, morphology, segmentation

from support import noise

from . import Comparison
from .segmentation import no_labels, nuclei, same_objects, spaced


class Picture:
    def __init__(self, image, spacing):
        raw, self.spacing = image.astype(np.longdouble), spacing
        order = np.unique(image, return_inverse=True)
        clean = ndimage.median_filter(order[1], (1, 3, 3)[-image.ndim :], mode="mirror")
        clean = order[0].astype(np.longdouble)[clean]
        low, span = clean.min(), np.ptp(clean) or 1
        self.values = ((clean - low) / span).astype(float)
        removed = (np.clip(raw, low, clean.max()) - clean) / span
        self.noise = float(np.abs(removed).mean()) / (0.73 if image.ndim > 1 else 0.56)
        self.diagonal = np.linalg.norm(image.shape * spacing)

    def smoothed(self, sigma, values=None):
        values = self.values if values is None else values
        return ndimage.gaussian_filter(values, sigma / self.spacing)

    def noise_after(self, sigma):
        return self.noise * np.minimum(self.spacing / (2 * np.sqrt(np.pi) * sigma), 1).prod() ** 0.5

    def window(self, width):
        return 2 * np.floor(width / 2 / self.spacing + 0.5).astype(int) + 1

    def background(self, smooth, diameter):
        return ndimage.grey_opening(smooth, tuple(self.window(3 * diameter)), mode="nearest")

    def depth(self, mask):
        if mask.all():
            return np.full(mask.shape, self.diagonal)
        return ndimage.distance_transform_edt(mask, self.spacing)

    def look(self, values):
        """Otsu's level, the mask's thickness, and whether one region is most of it."""
        level = filters.threshold_otsu(values)
        mask = ndimage.binary_fill_holes(values > level) if values.ndim > 1 else values > level
        areas, depth = np.bincount(measure.label(mask).ravel())[1:], self.depth(mask)
        depth = depth.astype(np.float32)
        deepest = measure.label(mask & (depth == ndimage.maximum_filter(depth, 5)))
        radii = np.sort(ndimage.maximum(depth, deepest, range(1, deepest.max() + 1))) * 1.0
        radius = radii[np.searchsorted(radii.cumsum(), radii.sum() / 2)] if radii.size else 1
        return level, 2 * float(radius), areas.max(initial=0) > areas.sum() / 2

    def typical_diameter(self):
        smooth = self.smoothed(1)
        flat = smooth - self.background(smooth, self.look(smooth)[1])
        level, whole, is_one = self.look(flat)
        inner_level, parts, _ = self.look(smooth - self.background(smooth, whole / 12))
        lost = flat - ndimage.uniform_filter(flat, self.window(whole / 4), mode="nearest")
        is_haze = whole > self.diagonal / 6 and (lost[flat > level] - 0.1 * level).sum() < 0
        return parts if is_one and (is_haze or inner_level > level / 2) else whole


def segment_nuclei(image, diameter=None, spacing=1):
    if image.size == 1:
        return no_labels(image)
    spacing = np.broadcast_to(spacing, image.ndim)[np.array(image.shape) > 1]
    finest, spacing = spacing.min(), spacing / spacing.min()
    picture = Picture(image.squeeze(), spacing)
    size = min(diameter / finest, picture.diagonal) if diameter else picture.typical_diameter()
    unit, outline_sigma = np.prod(size / spacing), max(0.035 * size, 0.7)

    body, body_noise = picture.smoothed(0.1 * size), picture.noise_after(0.1 * size)
    background = picture.background(body, size)
    background += np.percentile(body - background, 10)
    outline, body, blurred = (
        picture.smoothed(sigma) - background for sigma in (outline_sigma, 0.1 * size, 0.25 * size)
    )
    level, noise = filters.threshold_otsu(outline), 4 * picture.noise_after(outline_sigma)
    floor = max(0.2 * level, min(noise, level), 2**-23)
    nearby = ndimage.maximum_filter(body, picture.window(0.7 * size), mode="nearest")
    nearby = np.maximum(nearby, floor / 0.37)
    mask = morphology.remove_small_holes(outline > 0.37 * nearby, max_size=int(0.3 * unit))

    depth = picture.depth(mask) / size
    height = np.where(mask, picture.smoothed(0.5, depth) + 0.3 * body / nearby, -1)
    levelled = morphology.reconstruction(height - 0.04, height)
    is_centre = levelled > morphology.reconstruction(levelled - 1e-12, levelled)
    is_centre &= mask & (np.ptp(levelled) > 0)
    regions = segmentation.watershed(-height, measure.label(is_centre), mask=mask)

    slivers = np.minimum(min(3, size / 2) / spacing, np.divide(mask.shape, 3))
    for number, box in enumerate(ndimage.find_objects(regions), 1):
        own = regions[box] == number
        inside = body[box][own]
        is_sharp = blurred[box][own].mean() < 0.88 * inside.mean()
        edges = sum(
            it.start == 0 or it.stop == end for it, end in zip(box, mask.shape, strict=True)
        )
        regions[box][own] *= (
            (inside.max() > level or (depth[box][own].max() > 0.33 and is_sharp))
            and inside.max() > 10 * body_noise * 2 ** (edges / 2)
            and own.sum() > 0.2**mask.ndim * unit
            and (own.shape > slivers).all()
        )
    return segmentation.relabel_sequential(regions)[0].reshape(image.shape)


def few_nuclei(shape, dtype, seed):
    """A large image gets a few large ones, so that their tables stay small beside the pixels."""
    if np.prod(shape) < 1e5 or len(shape) < 3:
        return nuclei(shape, dtype, seed)
    radii = np.linalg.norm(np.indices(shape) % 32 - 16, axis=0)
    return ((radii < 11) * 900 + noise(shape, seed=seed) / 10).astype(dtype)


COMPARISONS = [
    Comparison(
        "segment_nuclei",
        segment_nuclei,
        [{}, {"diameter": 10}, spaced(diameter=7), spaced()],
        same_objects,
        few_nuclei,
        non_finite=ValueError,
        empty=no_labels,
    )
]
