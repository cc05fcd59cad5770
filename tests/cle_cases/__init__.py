"""Cases that run with pyclesperanto or with `voxmill.cle`, and the former's recorded answers.

pyclesperanto compiles for minutes, so `python -m cle_cases` in `tests` records them once.
"""

import copy
import json
import lzma
import operator
import warnings
from pathlib import Path

import numpy as np

from . import arrays, operations
from .inputs import INPUTS

CASES = list(dict.fromkeys([*operations.CASES, *arrays.CASES]))
ANSWERS = Path(__file__).with_name("answers.json.xz")


def recorded():
    return json.loads(lzma.decompress(ANSWERS.read_bytes())) if ANSWERS.exists() else {}


def evaluated(cle, case):
    names = {name: getattr(cle, name) for name in dir(cle)}
    names |= {name: cle.push(array) for name, array in INPUTS.items() if name in case}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return eval(case, names | {"np": np, "operator": operator, "copy_module": copy})


def answer(cle, case):
    """The case's value or exception, as plain data that keeps its kind, type and shape."""
    try:
        return plain(cle, evaluated(cle, case))
    except Exception as error:
        builtin = next(it for it in type(error).__mro__ if it.__module__ == "builtins")
        return {"kind": "error", "type": builtin.__name__, "text": str(error)[:100]}


def plain(cle, value):
    if isinstance(value, cle.Array | np.ndarray | np.generic):
        kind = "Array" if isinstance(value, cle.Array) else "NumPy"
        array = np.asarray(value)
        values = (
            [float(str(it)) for it in array.flat]
            if array.dtype.kind == "f"
            else array.ravel().tolist()
        )
        return {
            "kind": kind,
            "type": array.dtype.name,
            "shape": list(array.shape),
            "values": values,
        }
    if isinstance(value, list | tuple):
        return {"kind": type(value).__name__, "items": [plain(cle, it) for it in value]}
    if isinstance(value, dict):
        return {
            "kind": "dict",
            "keys": list(value),
            "items": [plain(cle, it) for it in value.values()],
        }
    if isinstance(value, bool | int | float):
        return {"kind": type(value).__name__, "values": [value]}
    return {"kind": "text", "value": str(value)}
