"""Comparisons of two label images, from how many pixels each two labels share."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._adapting import adapted, internal
from ..._errors import BadValueError, MissingExtraError
from ._errors import pair

_Pairs = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


def _pairs(first: Any, second: Any, ignored: Any, table: Any = None) -> _Pairs:
    """The rows, columns and values of a contingency table. Ignored labels have the value 0."""
    if table is not None:
        listed = table.tocoo()
        return listed.row, listed.col, listed.data
    found = internal.label_pair_counts(*pair(first, second))
    rows, counts = found["first"] - 1, found["count"].astype(np.float64)
    for label in () if ignored is None else ignored:
        counts[rows == label] = 0
    return rows, found["second"] - 1, counts


def _totals(ids: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    """For each pair, the total of all with its id."""
    if ids.max(initial=0) > 4 * len(ids):
        ids = np.unique(ids, return_inverse=True)[1]
    return np.asarray(np.bincount(ids, counts)[ids])


@adapted
def contingency_table(
    im_true: Any,
    im_test: Any,
    *,
    ignore_labels: Any = None,
    normalize: bool = False,
    sparse_type: str = "matrix",
) -> Any:
    """How many pixels each two labels share, in one of SciPy's sparse containers."""
    if sparse_type not in ("array", "matrix"):
        raise BadValueError(f"`sparse_type` must be 'array' or 'matrix', not {sparse_type!r}")
    try:
        container = getattr(import_module("scipy.sparse"), f"csr_{sparse_type}")
    except ImportError:
        raise MissingExtraError("contingency_table needs SciPy for its sparse result") from None
    rows, columns, counts = _pairs(im_true, im_test, ignore_labels)
    return container((counts / counts.sum() if normalize else counts, (rows, columns)))


@adapted
def adapted_rand_error(
    image_true: Any = None,
    image_test: Any = None,
    *,
    table: Any = None,
    ignore_labels: Any = (0,),
    alpha: float = 0.5,
) -> Any:
    """The error, precision and recall of which pairs of pixels have the same label."""
    if not 0 <= alpha <= 1:
        raise BadValueError(f"alpha is {alpha}, and must be between 0 and 1")
    rows, columns, counts = _pairs(image_true, image_test, ignore_labels, table)
    sizes = counts, _totals(rows, counts), _totals(columns, counts)
    both, true, test = ((counts * (size - 1)).sum() for size in sizes)
    return 1 - both / (alpha * true + (1 - alpha) * test), both / true, both / test


@adapted
def variation_of_information(
    image0: Any = None, image1: Any = None, *, table: Any = None, ignore_labels: Any = ()
) -> Any:
    """The entropy of the second segmentation given the first, and the reverse, in bits."""
    listed = _pairs(image0, image1, ignore_labels, table)
    rows, columns, counts = (it[listed[2] > 0] for it in listed)
    shares = counts / counts.sum()
    return np.array(
        [(shares * np.log2(_totals(it, counts) / counts)).sum() for it in (rows, columns)]
    )
