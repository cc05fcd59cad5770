"""The package dtcwt 0.14.0, which needs two functions back that NumPy 2 has dropped."""

import logging
from typing import Any

import numpy as np


def load() -> Any:
    vars(np).setdefault("asfarray", lambda a, dtype=float: np.asarray(a, _inexact(dtype)))
    vars(np).setdefault("issubsctype", lambda a, b: np.issubdtype(getattr(a, "dtype", a), b))
    import dtcwt
    import dtcwt.compat

    # It warns of every odd size.
    logging.getLogger().addFilter(lambda record: "dtcwt" not in record.pathname.split("/")[-3:])
    return dtcwt


def _inexact(dtype: Any) -> Any:
    return dtype if np.issubdtype(dtype, np.inexact) else float
