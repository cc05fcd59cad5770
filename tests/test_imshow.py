"""What `imshow` hands to matplotlib."""

import sys

import numpy as np
import pytest

import voxmill as vm
from support import noise


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure().subplots()


def test_labels_lie_over_the_projection(device, ax):
    image, labels = noise((3, 8, 9)), np.zeros((3, 8, 9), "uint32")
    labels[0, :2], labels[2, 5:] = 1, 4_000_000_000
    assert vm.imshow(image, labels, spacing=(9, 2, 1), ax=ax, vmax=1e3) is ax
    grey, colours = (it.get_array() for it in ax.images)
    np.testing.assert_array_equal(grey, image.max(0))
    np.testing.assert_array_equal(colours[..., 3] > 0, labels.any(0))
    assert tuple(colours[0, 0]) != tuple(colours[7, 0])
    assert (ax.get_aspect(), ax.images[0].get_clim()[1]) == (2, 1e3)
    ax.figure.draw_without_rendering()


def test_colours_masks_and_mistakes(ax, monkeypatch):
    vm.imshow(noise((8, 9, 3), "uint16"), ax=ax)
    vm.imshow(np.eye(400, dtype=bool) & (np.arange(400) < 2), ax=ax)
    assert (ax.images[0].get_array().max(), ax.images[1].get_clim()) == (1, (0, 1))
    for arguments in [(), (noise(5),), (noise((4, 5)), np.ones((5, 5), int))]:
        with pytest.raises(ValueError, match="imshow"):
            vm.imshow(*arguments, ax=ax)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"voxmill\[plot\]"):
        vm.imshow(noise((4, 5)))
