"""What Python gets from the operations' declarations."""

import inspect
import pickle
import runpy

import numpy as np
import pytest
import skimage
from scipy import ndimage, signal

import voxmill as vm
from support import ROOT, assert_same, noise
from voxmill._native import operations

IMAGE = noise((6, 7))
LABELS = np.ones((6, 7), np.uint8)


def test_generated_files_are_current():
    for path, make in runpy.run_path(ROOT / "scripts" / "generate.py")["FILES"].items():
        assert (ROOT / path).read_text(encoding="utf-8") == make(), "run scripts/generate.py"


def peer_of(name):
    """SciPy's function of that name, else scikit-image's, else NumPy's."""
    packages = "restoration filters measure morphology exposure feature segmentation transform"
    packages += " metrics registration"
    modules = [ndimage, *(getattr(skimage, it) for it in packages.split()), np.fft, np, signal]
    if name in ("sum", "mean", "median", "minimum", "maximum", "histogram", "square", "label"):
        modules = [skimage.measure, np]
    return next((getattr(module, name) for module in modules if hasattr(module, name)), None)


# Defaults that differ on purpose. These assume values from 0 to 1:
OWN_DEFAULTS = {("denoise_tv_chambolle", "weight"), ("blob_log", "threshold")}
OWN_DEFAULTS |= {("denoise_nl_means", "h")}
OWN_DEFAULTS |= {("richardson_lucy", "clip"), ("wiener", "clip")}
# None stands for infinity, or for a spacing of 1:
OWN_DEFAULTS |= {("expand_labels", "spacing")}
OWN_DEFAULTS |= {("peak_local_max", it) for it in ("num_peaks", "num_peaks_per_label", "p_norm")}
OWN_DEFAULTS |= {("marching_cubes", "spacing")}
# None stands for all axes, which are 2 where scikit-image takes only 2D:
OWN_DEFAULTS |= {("convex_hull_object", "connectivity")}
# A last axis holds channels only if that is said:
OWN_DEFAULTS |= {("slic", "channel_axis")}
# These are required, or have another spelling:
OWN_DEFAULTS |= {(f"threshold_{it}", "image") for it in ("otsu", "yen", "isodata", "multiotsu")}
OWN_DEFAULTS |= {("flood", "tolerance"), ("flood_fill", "tolerance")}
LEVEL_SETS = "chan_vese", "morphological_chan_vese", "morphological_geodesic_active_contour"
OWN_DEFAULTS |= {(it, "init_level_set") for it in LEVEL_SETS}
OWN_DEFAULTS |= {("morphological_geodesic_active_contour", "threshold")}
OWN_DEFAULTS |= {("where", "x"), ("where", "y"), ("histogram", "density")}


@pytest.mark.parametrize("name", [it.name for it in operations() if peer_of(it.name)])
def test_parameters_have_the_peers_names_places_and_defaults(name):
    peer, ours = peer_of(name), inspect.signature(getattr(vm, name)).parameters
    if isinstance(peer, np.ufunc):
        assert list(ours)[peer.nin] == "out"
        return
    theirs = inspect.signature(peer).parameters
    aliases = {"out": "output", "spacing": "sampling"}
    for position, (own, parameter) in enumerate(ours.items()):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and position < len(theirs):
            assert list(theirs)[position] in (own, aliases.get(own))
        if own not in theirs:
            is_added = (name, own) in [("richardson_lucy", "mode"), ("wiener", "mode")]
            assert is_added or own in (*aliases, *aliases.values()) or "kwargs" in theirs
        elif (default := theirs[own].default) is not np._NoValue and (
            name,
            own,
        ) not in OWN_DEFAULTS:
            is_type = own == "dtype" and isinstance(default, type)
            assert np.all(
                parameter.default == (np.dtype(default) if is_type else np.asarray(default))
            )


def test_a_function_is_an_ordinary_documented_one():
    assert vm.gaussian_filter.__doc__.startswith("Smooths with a Gaussian")
    assert "sigma : a number of at least 0, or a list of them" in vm.gaussian_filter.__doc__
    assert pickle.loads(pickle.dumps(vm.gaussian_filter)) is vm.gaussian_filter
    assert all(hasattr(vm, name) for name in vm.__all__)


def test_parameters_may_be_numpy_values_or_any_sequence(device):
    expected = vm.maximum_filter(IMAGE, (2, 3)).numpy()
    for size in ([2, 3], np.array([2, 3]), (np.uint8(2), np.int64(3)), range(2, 4)):
        assert_same(vm.maximum_filter(IMAGE, size), expected)


def test_sampling_is_spacing(device):
    table = vm.regionprops_table(LABELS, properties=["area"], sampling=(2, 3))
    assert table["area"].tolist() == [6 * 7 * 6]
    with pytest.raises(TypeError, match="either spacing or sampling"):
        vm.regionprops_table(LABELS, spacing=1, sampling=1)


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("gaussian_filter", {"sigma": -2}, ValueError, "sigma is -2, and must be a number of at"),
        ("gaussian_filter", {"sigma": np.nan}, ValueError, "sigma is NaN"),
        ("gaussian_filter", {"sigma": 1e30}, ValueError, "sigma 1e30 has a radius"),
        ("gaussian_filter", {"sigma": "2"}, TypeError, 'sigma is "2"'),
        ("gaussian_filter", {"sigma": None}, TypeError, "sigma is None"),
        ("gaussian_filter", {"sigma": object()}, TypeError, "sigma: expected numbers or text"),
        ("gaussian_filter", {"sigma": (1, 2, 3)}, ValueError, "sigma has 3 values"),
        ("gaussian_filter", {"sigma": 1, "mode": "edge"}, ValueError, "one of reflect, constant"),
        ("gaussian_filter", {"sigma": 1, "axes": 2}, ValueError, "axes holds 2"),
        ("gaussian_filter", {"sigma": 1, "axes": (1, -1)}, ValueError, "axis 1 twice"),
        ("gaussian_filter", {"sigma": 1, "order": 99}, ValueError, "order is 99"),
        ("gaussian_filter", {"sigma": 1, "out": "nonsense"}, TypeError, "out: "),
        ("maximum_filter", {}, ValueError, "either size or footprint"),
        ("maximum_filter", {"size": 0}, ValueError, "size is 0"),
        ("maximum_filter", {"size": 2.5}, TypeError, "size is 2.5, and must be a whole number"),
        ("maximum_filter", {"size": 10**12}, ValueError, "size is 1000000000000"),
        ("maximum_filter", {"size": 3, "origin": 2}, ValueError, "origin is 2"),
        ("maximum_filter", {"footprint": np.ones(3)}, ValueError, r"footprint has shape \(3,\)"),
        ("maximum_filter", {"footprint": np.zeros((3, 3))}, ValueError, "footprint is all false"),
        ("histogram", {"bins": 0}, ValueError, "bins is 0"),
        ("histogram", {"bins": 2**40}, ValueError, "bins is 1099511627776"),
        ("histogram", {"bins": [3, 1]}, ValueError, "edges in order"),
        ("histogram", {"range": (2, 1)}, ValueError, "range is"),
        ("histogram", {"range": (0, np.inf)}, ValueError, "range is"),
        ("label", {"connectivity": 3}, ValueError, "connectivity is 3"),
        ("label", {"connectivity": "shpere"}, TypeError, 'connectivity is "shpere"'),
        ("voronoi_otsu", {"spacing": (1, 0)}, ValueError, "spacing is"),
        ("segment_nuclei", {"diameter": 0}, ValueError, "diameter is 0"),
        ("regionprops_table", {}, TypeError, "holds float32"),
    ],
)
def test_an_error_names_the_operation_and_the_argument(device, name, options, error, message):
    with pytest.raises(error, match=f"^{name}: .*{message}") as caught:
        getattr(vm, name)(IMAGE, **options)
    assert isinstance(caught.value, vm.Error)


def test_wrong_images_are_refused(device):
    for call, message in [
        (lambda: vm.label(np.ones((2, 2, 2, 2), bool)), "must have 1 to 3 axes"),
        (lambda: vm.segment_nuclei(np.float32([1, np.nan, 3])), "^segment_nuclei: .* NaN"),
        (lambda: vm.regionprops_table(LABELS, IMAGE.T), r"has shape \(7, 6\)"),
        (lambda: vm.regionprops_table(LABELS, properties=["intensity_max"]), "intensity image"),
        (lambda: vm.regionprops_table(LABELS, properties=["aera"]), "one of label, area"),
        (lambda: vm.regionprops_table(np.int64([2**32])), "ids go up to"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_a_number_reaches_out_too(device):
    image = np.uint8([200, 201, 250])
    for out in (vm.zeros((), "int32"), np.zeros((), np.int32)):
        assert vm.sum(image, out=out) is out
        assert out.item() == 651
        assert vm.mean(image[:2] + np.uint8([0, 2]), out=out).item() == 202
    with pytest.raises(ValueError, match=r"^max: out has shape"):
        vm.max(image, out=vm.zeros(3))


def test_the_first_of_several_results_goes_to_out(device):
    mask, out = np.arange(5) > 1, np.zeros(5)
    distances, indices = vm.distance_transform_edt(mask, return_indices=True, out=out)
    assert distances is out
    assert (out.tolist(), indices.tolist()) == ([0, 0, 1, 2, 3], [[0, 1, 1, 1, 1]])
    assert vm.distance_transform_edt(mask, return_indices=True, out="uint8")[0].dtype == np.uint8


def test_a_list_of_arrays_is_stacked_where_they_are(opencl):
    elements = vm.hessian_matrix(noise((40, 50)), use_gaussian_derivatives=False)
    before = opencl.stats()["bytes_downloaded"]
    with vm.use("cpu"):
        found = vm.hessian_matrix_eigvals(list(elements))
    assert (found.device, opencl.stats()["bytes_downloaded"]) == (opencl, before)
    assert_same(found, vm.hessian_matrix_eigvals(elements).numpy())


def test_the_benchmark_can_call_every_operation():
    import cases

    with vm.use("cpu") as cpu:
        found = {(it.name, it.variant): it for it in cases.of_operations(cpu, shrink=16)}
        assert {name for name, _ in found} == {it.name for it in operations()}
        for case in found.values():
            call, _ = case.sides["voxmill"]()
            assert call() is not None
