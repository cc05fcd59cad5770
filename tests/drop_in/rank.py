import numpy as np
from skimage.morphology import ball, disk

from ._calls import Call, alike

NAMES = """autolevel autolevel_percentile enhance_contrast enhance_contrast_percentile entropy
equalize geometric_mean gradient gradient_percentile majority maximum mean mean_bilateral
mean_percentile median minimum modal noise_filter otsu percentile pop pop_bilateral pop_percentile
subtract_mean subtract_mean_percentile sum sum_bilateral sum_percentile threshold
threshold_percentile"""

LOPSIDED = np.tri(4, 5, 1, np.uint8)


def calls_of(name):
    shares = (
        {"p0": 0.2} if name in ("percentile", "threshold_percentile") else {"p0": 0.1, "p1": 0.85}
    )
    options = (
        shares if "percentile" in name else {"s0": 30, "s1": 12} if "bilateral" in name else {}
    )
    # Two splits may be exactly as good, and then the original's rounding decides.
    compare = alike(share=0.01 if name == "otsu" else 0)

    def usual(f, s):
        return f(s.image, s.put(disk(5)), **options)

    def in_a_mask(f, s):
        image = s.made(lambda s: s.image >> 4 if s.dtype == np.uint16 else s.image)
        return f(image, LOPSIDED, mask=s.mask, shift_x=1, shift_y=-1, **options)

    yield Call(name, usual, compare, ("float32", "uint8"), side=1024)
    if name in ("entropy", "gradient_percentile", "minimum", "modal", "sum_percentile", "equalize"):
        yield Call(name, in_a_mask, compare, ("uint8", "uint16"))
    if name in ("median", "noise_filter"):
        yield Call(name, lambda f, s: f(s.volume, ball(1), shift_z=1), compare, ("uint8",))


CALLS = [call for name in NAMES.split() for call in calls_of(name)]
