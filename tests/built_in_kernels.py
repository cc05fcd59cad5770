"""Runs every kernel on tiny inputs and compares with the native device. See test_oclgrind.py.

KERNEL_CASES may name one file of kernel_cases/.
"""

import os
import runpy
from pathlib import Path

import numpy as np

import voxmill as vm

FOLDER = Path(__file__).with_name("kernel_cases")

DEVICE = vm.use("opencl")
NARROWER = {} if DEVICE.has_float64 else {"float64": "float32", "complex128": "complex64"}


def put(array, **options):
    array = np.asarray(array)
    return vm.asarray(array.astype(NARROWER.get(array.dtype.name, array.dtype)), **options)


print(DEVICE.name)
for file in sorted(FOLDER.glob(os.environ.get("KERNEL_CASES", "*") + ".py")):
    for number, case in enumerate(runpy.run_path(file)["CASES"]):
        simulated = np.asarray(case(lambda array: put(array, storage="image")))
        native = np.asarray(case(lambda array: put(array, device="cpu")))
        np.testing.assert_allclose(
            simulated, native, rtol=1e-6, atol=1e-4, err_msg=f"{file.stem}, case {number}"
        )
