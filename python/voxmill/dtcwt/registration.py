"""The motion between two images, from the phases of their 2D pyramids.

The method is that of Chen and Kingsbury, IEEE Transactions on Image Processing 21(1), 2012. A
motion (`avecs`) has six numbers a for each block of the image. With x and y from 0 to 1, the block
moves by a0 + a2 x + a4 y of the image's width, and by a1 + a3 x + a5 y of its height.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._adapting import internal
from .._creation import zeros
from .._errors import BadValueError
from ._arguments import as_bands, as_channels, count, delivered, sampling_method, to_device
from ._pyramid import Pyramid
from .sampling import DTHETA_DX_2D, DTHETA_DY_2D, rescale, sample, sample_highpass

__all__ = ["estimatereg", "velocityfield", "warp", "warptransform"]

EXPECTED_SHIFTS = np.stack([DTHETA_DX_2D, DTHETA_DY_2D], axis=1)

# The fewest samples along an axis with which a level tells of motion.
_FEWEST_SAMPLES = 4
# The sigma of the window in which motion is affine, in samples of a step's coarsest level. It
# shrinks from step to step, so that featureless parts keep the motion of their wider surroundings.
_FIRST_WINDOW, _LAST_WINDOW = 16, 1.5


def _image_shape(pyramid: Any) -> tuple[int, ...]:
    known = getattr(pyramid, "shape", None)
    if known is not None:
        return tuple(known)
    for level, bands in enumerate(pyramid.highpasses, 1):
        if bands is not None:
            return tuple(it << level for it in bands.shape[:2])
    raise BadValueError("the pyramid has no highpass")


def _default_steps(highpasses: Sequence[Any]) -> list[list[int]]:
    """Pairs of levels from coarse to fine, each twice. The first level is too noisy to help."""
    usable = [n for n, it in enumerate(highpasses) if n and min(it.shape[:2]) >= _FEWEST_SAMPLES]
    if not usable:
        raise BadValueError(
            f"registration needs a second level of {_FEWEST_SAMPLES} samples a side"
        )
    pairs = [[it, it - 1] for it in reversed(usable[1:])]
    steps = [usable[-1:], *(it for it in pairs for _ in range(2))]
    return [*steps, steps[-1]]


def estimatereg(
    source: Any, reference: Any, regshape: Any = None, levels: Iterable[Iterable[int]] | None = None
) -> Any:
    """The motion with which `warp` makes the source look like the reference.

    It has `regshape` blocks, by default of 8 by 8 pixels. `levels` lists the levels that each step
    uses, from 0 for the finest. Motion of up to half a sample of the coarsest is found.
    """
    depth, shape = len(source.highpasses), _image_shape(source)
    bands, is_host = to_device([*source.highpasses, *reference.highpasses])
    shapes = [it if it is None else it.shape for it in bands]
    if len(shape) != 2 or shapes[:depth] != shapes[depth:]:
        raise BadValueError("source and reference must be 2D pyramids of the same shapes")
    steps = _default_steps(bands[:depth]) if levels is None else [list(it) for it in levels]
    if not all(step and all(0 <= it < depth for it in step) for step in steps):
        raise BadValueError(f"levels is {steps}, and each step needs levels from 0 to {depth - 1}")
    blocks = [-(-it // 8) for it in shape] if regshape is None else regshape[:2]
    blocks = [count("regshape", it) for it in blocks]
    real = np.finfo(bands[-1].dtype).dtype
    motion = zeros((*blocks, 6), real, device=bands[-1].device)
    windows = np.geomspace(_LAST_WINDOW, _FIRST_WINDOW, len(steps))[::-1]
    for step, window in zip(steps, windows, strict=True):
        first, *others = (
            internal.motion_evidence(bands[it], bands[depth + it], motion, shape, it) for it in step
        )
        sigma = window * 2 ** (max(step) + 1)
        motion = internal.motion_fitted(sum(others, first), motion, shape, sigma)
    return delivered(motion, is_host)


def velocityfield(avecs: ArrayLike, shape: Any, method: str | None = None) -> tuple[Any, Any]:
    """The motion along x and y in arrays of a shape, as shares of the width and the height."""
    (motion,), is_host = to_device([avecs])
    field = rescale(internal.cell_velocities(motion), shape, method)
    return delivered(field[..., 0], is_host), delivered(field[..., 1], is_host)


def warp(I: ArrayLike, avecs: ArrayLike, method: str | None = None) -> Any:  # noqa: E741
    """The image, with each pixel read from where the motion takes it."""
    (image, motion), is_host = to_device([I, avecs])
    channels, method = as_channels(image), sampling_method(method)
    warped = internal.motion_warped(channels, motion, channels.shape[:2], None, method, None)
    return delivered(warped.reshape(image.shape), is_host)


def _warped_bands(
    highpass: Any, avecs: Any, method: str | None, shape: Any = None, level: int | None = None
) -> Any:
    (image, motion), is_host = to_device([highpass, avecs])
    (image, bands), shape = as_bands(image), shape or image.shape[:2]
    warped = internal.motion_warped(image, motion, shape, level, sampling_method(method), bands)
    return delivered(warped, is_host)


def warphighpass(Yh: ArrayLike, avecs: ArrayLike, method: str | None = None) -> Any:
    """The same for a highpass."""
    return _warped_bands(Yh, avecs, method)


def warptransform(
    t: Any, avecs: ArrayLike, levels: Iterable[int], method: str | None = None
) -> Pyramid:
    """A pyramid in which these levels are warped. It shares the other arrays with `t`."""
    highpasses, shape = list(t.highpasses), _image_shape(t)
    for level in (range(len(highpasses))[it] for it in levels):
        highpasses[level] = _warped_bands(t.highpasses[level], avecs, method, shape, level)
    return Pyramid(t.lowpass, highpasses, t.scales, shape=getattr(t, "shape", None))


def normsample(Yh: ArrayLike, xs: ArrayLike, ys: ArrayLike, method: str | None = None) -> Any:
    """`sample`, with coordinates as shares of the width and the height."""
    (image, x, y), is_host = to_device([Yh, xs, ys])
    return delivered(sample(image, x * image.shape[1], y * image.shape[0], method), is_host)


def normsamplehighpass(
    Yh: ArrayLike, xs: ArrayLike, ys: ArrayLike, method: str | None = None
) -> Any:
    """`sample_highpass`, with coordinates as shares of the width and the height."""
    (image, x, y), is_host = to_device([Yh, xs, ys])
    samples = sample_highpass(image, x * image.shape[1], y * image.shape[0], method)
    return delivered(samples, is_host)


def phasegradient(sb1: ArrayLike, sb2: ArrayLike, w: Any = None) -> tuple[Any, ...]:
    """How two subbands' phase changes along y, along x, and from the first to the second.

    `w` is the change that is expected along x and along y, a row of `EXPECTED_SHIFTS`.
    """
    bands, is_host = to_device([sb1, sb2])
    expected = (0.0, 0.0) if w is None else tuple(map(float, w))
    changes = internal.subband_phase_gradients(*bands, expected)
    return tuple(delivered(it, is_host) for it in changes)


def confidence(sb1: ArrayLike, sb2: ArrayLike, epsilon: float = 1e-6) -> Any:
    """How far each difference of phase can be trusted. `epsilon` is about the cube of the noise."""
    bands, is_host = to_device([sb1, sb2])
    return delivered(internal.subband_confidence(*bands, epsilon), is_host)


def qtildematrices(t_ref: Any, t_target: Any, levels: Iterable[int]) -> list[Any]:
    """For each level, every sample's equations: the upper triangle of Q, and then q."""
    pairs = (to_device([t_ref.highpasses[it], t_target.highpasses[it]]) for it in levels)
    return [delivered(internal.motion_equations(*bands), is_host) for bands, is_host in pairs]


def solvetransform(Qtilde_vec: ArrayLike) -> Any:
    """The six numbers a for which Q a + q is 0, from such equations or their sums."""
    (equations,), is_host = to_device([Qtilde_vec])
    return delivered(internal.motion_solved(equations), is_host)
