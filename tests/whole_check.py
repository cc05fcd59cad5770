"""Runs `voxmill check`, and fails unless it passes and launches every kernel."""

import re

from support import ROOT, run_python

done = run_python("-m", "voxmill", "check", "--device", "opencl", VOXMILL_TRACE=1, timeout=3600)
print(done.stdout)
assert done.returncode == 0, re.sub(r"(?m)^voxmill: \w+: .*s\n", "", done.stderr)

sources = "".join(path.read_text() for path in ROOT.glob("crates/*/src/**/*.cl"))
kernels = set(re.findall(r"^(?:KERNEL |__kernel void |REDUCTION\()(\w+)", sources, re.M))
forgotten = kernels - set(re.findall(r"^voxmill: (\w+): ", done.stderr, re.M))
# Only a device with float64 adds up in SciPy's order.
if "float64: false" in done.stdout:
    forgotten.discard("correlate")
# A device either has tensor cores or has none.
assert forgotten in ({"convolve_matrices"}, {"convolve_columns"}), f"no case has {forgotten}"
