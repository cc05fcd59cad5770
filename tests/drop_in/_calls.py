"""The form of a call, the images that it may use, and how its results are compared."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import GeneratorType

import numpy as np
from scipy import ndimage as ndi
from scipy import sparse

import voxmill as vm


def plain(result):
    """With NumPy arrays for Arrays, and lists for generators."""
    if isinstance(result, vm.Array):
        return result.numpy()
    if isinstance(result, dict):
        return {key: plain(value) for key, value in result.items()}
    if isinstance(result, GeneratorType):
        return [plain(it) for it in result]
    return type(result)(map(plain, result)) if type(result) in (list, tuple) else result


def alike(tolerance=None, share=0.0):
    """The same types and shapes, and values that differ on at most a share of the pixels.

    Whole numbers must be equal. Floats may differ by `tolerance` times the largest, by default by
    1e-9 from float64 and 2e-5 from anything that went through float32.
    """

    def compare(found, expected, is_narrow):
        if sparse.issparse(expected):
            assert type(found) is type(expected)
            found, expected = found.toarray(), expected.toarray()
        if isinstance(expected, dict):
            assert list(found) == list(expected)
            found, expected = list(found.values()), list(expected.values())
        if isinstance(expected, list | tuple):
            assert isinstance(found, list if isinstance(expected, list) else tuple)
            assert len(found) == len(expected)
            for own, theirs in zip(found, expected, strict=True):
                compare(own, theirs, is_narrow)
        elif not isinstance(expected, np.ndarray | np.generic | int | float | complex):
            assert found == expected
        else:
            assert isinstance(found, np.ndarray) == isinstance(expected, np.ndarray)
            found, expected = np.asarray(found), np.asarray(expected)
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            if expected.dtype == object:
                return compare(list(found), list(expected), is_narrow)
            limit = 0
            if expected.dtype.kind in "fc":
                scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
                limit = (tolerance or (2e-5 if is_narrow else 1e-9)) * scale
                differs = ~np.isclose(found, expected, 0, limit, equal_nan=True)
            else:
                differs = found != expected
            message = f"{found[differs][:4]} and {expected[differs][:4]}, with a limit of {limit}"
            assert differs.sum() <= share * differs.size, f"{differs.mean():.2%} differ: {message}"

    return compare


USUAL = alike()


@dataclass
class Call:
    """`run` gets the function and the `Samples`. A name's first call is the one that is timed."""

    name: str
    run: Callable
    compare: Callable = USUAL
    # The types of the samples' images, of which OpenCL on a CPU takes only the last.
    dtypes: tuple = ("uint8", "float64", "float32")
    # The side of the images that are timed; or None if the function has no pixels to work on.
    side: int | None = 2048


def _texture(shape, seed, sigma=3.0):
    """Smooth blobs with some noise, from 0 to 1."""
    rng = np.random.default_rng(seed)
    blobs = ndi.gaussian_filter(rng.standard_normal(shape, np.float32), sigma)
    image = blobs / blobs.std() + 0.1 * rng.standard_normal(shape)
    return (image - image.min()) / np.ptp(image)


@cache
def _sample(name, side, dtype):
    flat = (side, side + 7)
    deep = (max(side // 32, 9), max(side // 8, 14), max(side // 8, 14) + 3)

    def typed(image):
        is_float = np.dtype(dtype).kind == "f"
        return (image if is_float else np.rint(image * np.iinfo(dtype).max)).astype(dtype)

    def mask(shape):
        smooth = ndi.gaussian_filter(_texture(shape, 0), 1)
        return smooth > np.quantile(smooth, 0.7)

    return {
        "image": lambda: typed(_texture(flat, 0)),
        "other": lambda: typed(_texture(flat, 1)),
        "moved": lambda: typed(ndi.shift(_texture(flat, 0), (1.5, -2.25), order=1, mode="mirror")),
        "rgb": lambda: typed(np.stack([_texture(flat, seed) for seed in (0, 1, 2)], -1)),
        "volume": lambda: typed(_texture(deep, 0)),
        "mask": lambda: mask(flat),
        "labels": lambda: ndi.label(mask(flat))[0],
        "mask3d": lambda: mask(deep),
        "labels3d": lambda: ndi.label(mask(deep))[0],
    }[name]()


class Samples:
    """Has `image`, `other`, `moved`, `rgb`, `volume`, `mask`, `labels`, `mask3d` and `labels3d`.

    `put` gives them the form that the function under test takes.
    """

    def __init__(self, side, dtype, put):
        self.side, self.dtype, self.put, self._made = side, np.dtype(dtype), put, {}
        self.host = self if put is np.array else Samples(side, dtype, np.array)

    def __getattr__(self, name):
        setattr(self, name, self.put(_sample(name, self.side, self.dtype.name)))
        return getattr(self, name)

    def made(self, make):
        """Another input, which `make` computes once from the samples as NumPy arrays."""
        if make.__code__ not in self._made:
            self._made[make.__code__] = self.put(make(self.host))
        return self._made[make.__code__]
