"""Compare denoise_dtcwt with scikit-image's denoise_wavelet on the photographs in its wheel.

Both estimate the noise, and take colours one by one. scikit-image runs with its default wavelet and
with a smoother one. The exit status is 1 if voxmill's PSNR is not the highest on every photograph.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage import data, restoration

import voxmill as vm

PHOTOGRAPHS = [
    *("astronaut", "brick", "camera", "cell", "chelsea", "clock", "coffee", "coins", "grass"),
    *("gravel", "hubble_deep_field", "immunohistochemistry", "microaneurysms", "moon", "page"),
    *("retina", "rocket", "stereo_motorcycle", "text"),
]
SIGMAS = [10, 30]
WAVELETS = ["db1", "sym4"]


def photograph_called(name: str) -> NDArray[np.uint8]:
    """Of a stereo pair, the left one."""
    image = getattr(data, name)()
    return image[0] if isinstance(image, tuple) else image


def psnr(image: NDArray[Any], truth: NDArray[Any]) -> float:
    return float(10 * np.log10(255**2 / np.mean((image - truth.astype(float)) ** 2)))


def psnrs(photograph: NDArray[np.uint8], sigma: float, wavelets: list[str]) -> list[float]:
    """voxmill's, and then scikit-image's with each wavelet."""
    noisy = (photograph + np.random.default_rng(0).normal(0, sigma, photograph.shape)).astype("f")
    axis = -1 if photograph.ndim == 3 else None
    theirs = [restoration.denoise_wavelet(noisy, wavelet=it, channel_axis=axis) for it in wavelets]
    ours = vm.denoise_dtcwt(noisy, channel_axis=axis).numpy()
    return [psnr(image, photograph) for image in (ours, *theirs)]


def main() -> int:
    print(vm.current_device().name)
    least = np.inf
    for sigma in SIGMAS:
        table = np.array([psnrs(photograph_called(it), sigma, WAVELETS) for it in PHOTOGRAPHS])
        print(f"sigma {sigma}: mean PSNR of voxmill {table[:, 0].mean():.2f} dB")
        for wavelet, column in zip(WAVELETS, table.T[1:], strict=True):
            leads = table[:, 0] - column
            closest = PHOTOGRAPHS[leads.argmin()]
            print(
                f"  {wavelet}: {column.mean():.2f} dB; least lead {leads.min():.2f}, on {closest}"
            )
            least = min(least, leads.min())
    return 0 if least > 0 else 1


if __name__ == "__main__":
    sys.exit(main())
