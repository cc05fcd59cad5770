"""Fitting a transform that is chosen by name."""

from typing import Any

from ..._adapting import plainly_signed
from ..._errors import BadValueError
from ._base import Transform
from ._epipolar import EssentialMatrixTransform, FundamentalMatrixTransform
from ._nonlinear import PiecewiseAffineTransform, PolynomialTransform
from ._projective import AffineTransform, ProjectiveTransform
from ._rigid import EuclideanTransform, SimilarityTransform

_KINDS: dict[str, type[Transform]] = {
    "euclidean": EuclideanTransform,
    "similarity": SimilarityTransform,
    "affine": AffineTransform,
    "piecewise-affine": PiecewiseAffineTransform,
    "projective": ProjectiveTransform,
    "fundamental": FundamentalMatrixTransform,
    "essential": EssentialMatrixTransform,
    "polynomial": PolynomialTransform,
}


@plainly_signed
def estimate_transform(ttype: str, src: Any, dst: Any, *args: Any, **kwargs: Any) -> Any:
    """The named kind of transform that best brings `src` to `dst`, or a `FailedEstimation`."""
    if ttype.lower() not in _KINDS:
        raise BadValueError(f"ttype is {ttype!r}, and must be one of {', '.join(_KINDS)}")
    return _KINDS[ttype.lower()].from_estimate(src, dst, *args, **kwargs)
