"""Colour deconvolution, and the matrices of common stains."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._adapting import adapted, internal, on_host, supported
from ..._native import asarray
from ._channels import with_channels


def _matrices(name: str) -> tuple[NDArray[np.float64], NDArray[Any]]:
    # Importing must open no other device.
    with asarray(0, device="cpu").device:
        mixing = np.array(internal.stain_densities(name), np.float64)
    return mixing, np.linalg.inv(mixing)


rgb_from_ahx, ahx_from_rgb = _matrices("ahx")
rgb_from_bex, bex_from_rgb = _matrices("bex")
rgb_from_bpx, bpx_from_rgb = _matrices("bpx")
rgb_from_bro, bro_from_rgb = _matrices("bro")
rgb_from_fgx, fgx_from_rgb = _matrices("fgx")
rgb_from_gdx, gdx_from_rgb = _matrices("gdx")
rgb_from_hax, hax_from_rgb = _matrices("hax")
rgb_from_hdx, hdx_from_rgb = _matrices("hdx")
rgb_from_hed, hed_from_rgb = _matrices("hed")
rgb_from_hpx, hpx_from_rgb = _matrices("hpx")
rgb_from_rbd, rbd_from_rgb = _matrices("rbd")


def _applied(image: Any, matrix: Any, channel_axis: int, separates: bool) -> Any:
    image, axis = with_channels(image, channel_axis)
    stains = matrix if isinstance(matrix, str) else on_host(matrix, float).tolist()
    return internal.unit_stains(image, axis, stains, separates, supported(np.float64))


@adapted
def separate_stains(rgb: Any, conv_matrix: Any, *, channel_axis: int = -1) -> Any:
    """The amounts of three stains in an RGB image, by a matrix such as `hdx_from_rgb`."""
    return _applied(rgb, conv_matrix, channel_axis, True)


@adapted
def combine_stains(stains: Any, conv_matrix: Any, *, channel_axis: int = -1) -> Any:
    """The RGB image of some amounts of three stains, by a matrix such as `rgb_from_hdx`."""
    return _applied(stains, conv_matrix, channel_axis, False)


@adapted
def rgb2hed(rgb: Any, *, channel_axis: int = -1) -> Any:
    """The amounts of haematoxylin, eosin and DAB in an RGB image."""
    return _applied(rgb, "hed", channel_axis, True)


@adapted
def hed2rgb(hed: Any, *, channel_axis: int = -1) -> Any:
    """The RGB image of some amounts of haematoxylin, eosin and DAB."""
    return _applied(hed, "hed", channel_axis, False)
