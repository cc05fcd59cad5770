"""Matrix products."""

from support import noise

from . import Comparison
from .reductions import exact_or_close


def product(a, b):
    return a.astype(float) @ b if a.dtype.kind == "f" else a @ b


def with_matrix(image):
    return image, noise((image.shape[-1], 21), image.dtype, 5)


def with_own_transpose(image):
    return image, image.swapaxes(-1, -min(image.ndim, 2))


COMPARISONS = [
    Comparison("matmul", product, check=exact_or_close, arguments=with_matrix),
    Comparison(
        "matmul", product, check=exact_or_close, arguments=with_own_transpose, dtypes=["float32"]
    ),
]
