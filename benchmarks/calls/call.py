"""The form of a timed call, and the images that it may use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxmill as vm
from rows import Inputs, ball, make_inputs, psf, rotation

Run = Callable[[Any, "Samples"], Any]


@dataclass(frozen=True)
class Call:
    """`run` gets voxmill's function and the samples."""

    name: str
    run: Run
    # The module of NumPy, SciPy or scikit-image with a function of this name, or "module:function".
    # On a GPU its counterpart in CuPy or cuCIM is taken.
    peer: str | None = None
    # For the peer's function, if its arguments differ.
    theirs: Run | None = None
    # Gets the module cv2, for 2D images on the CPU.
    opencv: Run | None = None
    # Tells apart several calls of one operation.
    variant: str = ""
    ndims: tuple[int, ...] = (2, 3)
    # The large images have this many times fewer pixels, since a peer would take minutes.
    fewer: int = 1
    # Makes a view or a footprint, in a time that does not depend on the image.
    is_instant: bool = False


def each(names: str, run: Run, peer: str | None = None, **options: Any) -> list[Call]:
    return [Call(name, run, peer, **options) for name in names.split()]


def _seeds(labels: NDArray[Any]) -> NDArray[Any]:
    """The first pixel of each label."""
    flat = labels.ravel()
    seeds = np.zeros_like(flat)
    starts = np.flatnonzero(np.diff(np.maximum.accumulate(flat), prepend=0))
    seeds[starts] = flat[starts]
    return seeds.reshape(labels.shape)


def _unit(image: NDArray[Any]) -> NDArray[Any]:
    return (image - image.min()) / np.ptp(image) * np.float32(0.98) + np.float32(0.01)


def _film(image: NDArray[Any]) -> NDArray[Any]:
    """Eight frames that drift, with the image's pixels in all."""
    part = image[: len(image) // 2, : image.shape[1] // 4]
    return np.stack([np.roll(part, (frame, frame // 2), (0, 1)) for frame in range(8)])


def _places(shape: tuple[int, ...]) -> NDArray[Any]:
    """A smooth warp, as coordinates."""
    grid = np.indices(shape, np.float32)
    return grid + 3 * np.sin(grid[::-1] / 40)


_RECIPES: dict[str, Callable[[Inputs], Any]] = {
    "a": lambda it: it.a,
    "u": lambda it: it.u,
    "m": lambda it: it.m,
    "labels": lambda it: it.labels,
    "b": lambda it: np.roll(it.a, (3, -5), (-2, -1)),
    "v": lambda it: np.roll(it.u, (3, -5), (-2, -1)),
    "n": lambda it: np.roll(it.m, (3, -5), (-2, -1)),
    "others": lambda it: np.roll(it.labels, (3, -5), (-2, -1)),
    "unit": lambda it: _unit(it.a),
    "byte": lambda it: (_unit(it.a) * 255).astype(np.uint8),
    "z": lambda it: (it.a + 1j * it.a[::-1]).astype(np.complex64),
    "half_spectrum": lambda it: it.a[..., : it.a.shape[-1] // 2 + 1].astype(np.complex64),
    "rgb": lambda it: np.stack([np.roll(_unit(it.a), 7 * step, -1) for step in range(3)], -1),
    "seeds": lambda it: _seeds(it.labels),
    "seed_mask": lambda it: _seeds(it.labels) > 0,
    "two_classes": lambda it: ((it.a < 90) + 2 * (it.a > 700)).astype(np.int32),
    "basins": lambda it: -it.a,
    "lowered": lambda it: it.a - 100,
    "places": lambda it: _places(it.a.shape),
    "indices": lambda it: np.random.default_rng(1).integers(0, it.a.size, it.a.size),
    "keys": lambda it: np.arange(it.labels.max() + 1, dtype=it.labels.dtype),
    "values": lambda it: np.arange(it.labels.max() + 1, dtype=np.float32),
    "square": lambda it: np.resize(it.a, (int(it.a.size**0.5) // 3,) * 2),
    "template": lambda it: it.a[(slice(0, 31 if it.a.ndim == 2 else 9),) * it.a.ndim].copy(),
    "film": lambda it: _film(it.a),
    "label_film": lambda it: _film(it.labels),
    "skeleton": lambda it: vm.skeletonize(it.m).numpy(),
    "grown": lambda it: vm.expand_labels(it.labels, 4).numpy(),
    "ball2": lambda it: ball(it.a.ndim, 2),
    "ball5": lambda it: ball(it.a.ndim, 5),
    "ball15": lambda it: ball(it.a.ndim, 15),
    "turn": lambda it: rotation(it.a.shape),
    "psf": lambda it: psf(it.a.ndim),
    "rough_psf": lambda it: psf(it.a.ndim) * (1 + ball(it.a.ndim, 7).astype(np.float32)) / 2,
    "weights": lambda it: np.random.default_rng(2).random((5,) * it.a.ndim, np.float32),
    "taps": lambda it: np.random.default_rng(2).random(9, np.float32),
}
# voxmill reads these on the host, and CuPy on the GPU.
_PARAMETERS = {"ball2", "ball5", "ball15", "turn", "psf", "rough_psf", "weights", "taps"}
_inputs = cache(make_inputs)


@cache
def _on_host(name: str, shape: tuple[int, ...]) -> Any:
    return _RECIPES[name](_inputs(shape))


class Samples:
    """Has an attribute for each recipe above, made on first use, where `put` takes it."""

    def __init__(self, shape: tuple[int, ...], put: Callable[[Any], Any]) -> None:
        self.shape, self.ndim, self.put = shape, len(shape), put
        self.made: dict[Any, Any] = {}

    def __getattr__(self, name: str) -> Any:
        sample = _on_host(name, self.shape)
        stays = name in _PARAMETERS and self.put is vm.asarray
        setattr(self, name, sample if stays else self.put(sample))
        return getattr(self, name)

    def once(self, make: Callable[[], Any]) -> Any:
        """Another input, which only the first call computes."""
        if make.__code__ not in self.made:
            self.made[make.__code__] = make()
        return self.made[make.__code__]
