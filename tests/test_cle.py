"""`voxmill.cle` against pyclesperanto: its names, and its recorded answers."""

import inspect
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import ndimage

import cle_cases
import voxmill as vm
from cle_cases.comparing import difference
from cle_cases.differences import DIFFERENCES
from cle_cases.inputs import INPUTS
from support import ROOT, noise, output_of
from voxmill import cle

RECORDED = cle_cases.recorded()
GROUPS = [cle_cases.CASES[start : start + 50] for start in range(0, len(cle_cases.CASES), 50)]


def value_of(answer):
    if "items" in answer:
        items = [value_of(it) for it in answer["items"]]
        return dict(zip(answer["keys"], items, strict=True)) if "keys" in answer else items
    if answer["kind"] == "error":
        return None
    return np.reshape(answer["values"], answer.get("shape", ()))


def check(case):
    """The topic of the difference, if there is one."""
    found = difference(cle_cases.answer(cle, case), RECORDED[case])
    if not found:
        return None
    topic, verify = next(
        ((it[0], it[2]) for it in DIFFERENCES if re.search(it[1], case)), (None, None)
    )
    assert topic, found
    try:
        ours = cle_cases.evaluated(cle, case)
    except vm.Error as error:
        ours = error
    verify(ours.get() if isinstance(ours, cle.Array) else ours, value_of(RECORDED[case]), case)
    return topic


@pytest.mark.parametrize("cases", GROUPS, ids=lambda cases: cases[0][:24])
def test_answers_are_the_peers_or_the_listed_right_ones(device, cases):
    for case in cases:
        try:
            check(case)
        except Exception as error:
            error.add_note(case)
            raise


def test_the_migration_page_has_each_difference_and_each_is_one():
    with vm.use("cpu"):
        topics = set(map(check, cle_cases.CASES)) - {None}
    assert topics == {it[0] for it in DIFFERENCES}
    page = (ROOT / "docs" / "migrating.md").read_text(encoding="utf-8")
    assert [it for it in topics if f"\n| {it}" not in page] == []


SURVEY = """
import inspect, types, {} as cle
def of(owner, prefix):
    for name in dir(owner):
        it = getattr(owner, name)
        home = getattr(it, "__module__", None) or ""
        if name[0] == "_" or isinstance(it, types.ModuleType) or home == "typing":
            continue
        print(prefix + name)
        if inspect.isfunction(it):
            forms = [(p.name, p.kind, p.default) for p in inspect.signature(it).parameters.values()]
            categories = not prefix and getattr(it, "categories", None)
            print(prefix + name, forms, sorted(categories or ()))
array = cle.push([1])
for owner, prefix in [(cle, ""), (cle.fft, "fft."), (cle.transform, "transform.")]:
    of(owner, prefix)
for owner in (array, array.device, cle.AffineTransform()):
    of(type(owner), type(owner).__name__.strip("_") + ".")
for name in dir(array):
    if name[:2] == "__" and inspect.isfunction(getattr(type(array), name, None)):
        print(name)
"""


def test_every_public_name_and_signature_is_here():
    theirs, ours = (
        set(output_of(SURVEY.format(it)).splitlines()) for it in ("pyclesperanto", "voxmill.cle")
    )
    assert len(theirs) > 800
    # These are only imported into its two modules.
    incidental = re.compile(r"(fft|transform)\.(plugin_function|Device)")
    assert [it for it in theirs - ours if not incidental.match(it)] == []


def test_every_operation_has_a_case():
    called = set(re.findall(r"(\w+)\(", " ".join(cle_cases.CASES)))
    takes_images = [
        it
        for it, function in cle.operations().items()
        if "device" in inspect.signature(function).parameters
    ]
    assert set(takes_images) - called == {"execute", "native_execute", "wait_for_kernel_to_finish"}


def test_no_result_shares_memory_with_an_input():
    with vm.use("cpu"):
        for case in cle_cases.operations.CASES:
            names = [it for it in INPUTS if re.search(rf"\b{it}\b", case)]
            if names and re.fullmatch(
                r"(?!set|paste|scatter|copy_.*slice|write_v|morph)[\w.]+\([^:]*\)", case
            ):
                result, *inputs = cle_cases.evaluated(cle, f"({case}), {', '.join(names)},")
                if isinstance(result, cle.Array):
                    result.fill(77)
                for name, array in zip(names, inputs, strict=True):
                    np.testing.assert_array_equal(array, INPUTS[name], case)


def test_arrays_convert_without_a_copy(device):
    own = vm.zeros((2, 3), "uint8")
    wrapped = cle.push(own)
    wrapped.fill(3)
    assert vm.asarray(wrapped) is own
    assert vm.gaussian_filter(wrapped, 1).numpy() == pytest.approx(3)
    assert (pickle.loads(pickle.dumps(wrapped)) == 3).all()
    assert pickle.loads(pickle.dumps(cle.gaussian_blur)) is cle.gaussian_blur


def test_the_peers_known_faults_are_absent(device):
    ids = np.uint32([[16777216, 16777217, 0, 16777218, 16777219]])
    assert cle.flip(ids).tolist() == ids[:, ::-1].tolist()
    assert cle.translate(ids, translate_x=1).tolist() == [[0, *ids[0, :-1]]]
    assert (cle.push(ids) == 16777217).tolist() == [[0, 1, 0, 0, 0]]
    assert cle.maximum_images(ids, ids).tolist() == ids.tolist()
    assert cle.dilate_labels(ids, radius=1)[0, 2] == 16777218
    with pytest.raises(OverflowError):
        cle.push(np.int64([2**31 + 5]))
    assert cle.sum_z_projection(np.full((300, 1, 2), 65535, "uint16")).tolist() == [19660500] * 2
    assert cle.multiply_images(*[np.uint32([4e9, 3])] * 2).tolist() == [2**32 - 1, 9]
    with_nan = np.float32([[np.nan, 1], [3, 100]])
    assert np.isnan(
        [cle.maximum_of_all_pixels(it) for it in (with_nan, with_nan[::-1, ::-1])]
    ).all()
    assert (cle.mode(np.full((4, 4), 1000, "uint16")) == 1000).all()
    assert (cle.make_isotropic(np.full((2, 3, 3), 1000.0), current_spacing_z=4) == 1000).all()
    assert cle.labels_statistics([[0, 2, 2, 0, 7]])["label"] == [2, 7]
    assert cle.labels_statistics([[0, 0]])["label"] == []
    assert cle.labels_statistics(np.uint32([[0, 4e9]]))["area"] == [1]
    image = cle.push(cle.push(INPUTS["F2"]), mtype="image")
    assert (image.mtype, cle.flip(image).tolist()) == ("image", INPUTS["F2"][::-1, ::-1].tolist())


def test_outputs_and_mistakes(device):
    image = noise((9, 11), "uint8")
    expected, own, filled = (
        ndimage.median_filter(image, 3, mode="nearest"),
        cle.push(image),
        image * 0,
    )
    assert cle.median(own, own) is own
    cle.median(image, filled)
    assert own.tolist() == filled.tolist() == expected.tolist()
    for words, call in {
        "output has shape": lambda: cle.median(image, cle.create((3, 3))),
        "connectivity is 'shpere'": lambda: cle.median(image, connectivity="shpere"),
        "sigma is": lambda: cle.gaussian_blur(image, sigma_x=-2),
        '"c" has no value': lambda: cle.evaluate("a + c", {"a": image}),
    }.items():
        with pytest.raises(ValueError, match=words):
            call()


def test_octagons_grow_as_by_repeated_filters(device):
    rng = np.random.default_rng(0)
    for shape in [(70,), (40, 53), (9, 17, 21)]:
        seeds = np.where(rng.random(shape) < 0.01, rng.integers(1, 2**32, shape), 0).astype(
            "uint32"
        )
        mask = rng.random(shape) < 0.7
        regions = ndimage.label(seeds, np.ones((3,) * len(shape)))[0]
        for ours, labels, within, steps in [
            (cle.dilate_labels(seeds, radius=3), seeds, True, 3),
            (cle.masked_voronoi_labeling(seeds, mask), regions * mask, mask, 200),
        ]:
            for step in range(steps):
                footprint = ndimage.generate_binary_structure(len(shape), 1 if step % 2 else 3)
                near = ndimage.maximum_filter(labels, footprint=footprint, mode="nearest")
                labels = np.where(labels > 0, labels, near * within)
            np.testing.assert_array_equal(ours, labels)


def test_threads_and_dask(device):
    import dask.array

    stack = noise((8, 20, 30))

    def smooth(block):
        return cle.pull(cle.gaussian_blur(block, sigma_x=1, sigma_y=1, device=chosen))

    chosen = cle.get_device()
    expected, lazy = smooth(stack), dask.array.from_array(stack, (1, -1, -1))
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_allclose(list(pool.map(smooth, stack)), expected, atol=1e-3)
    np.testing.assert_allclose(lazy.map_blocks(smooth, dtype="f4").compute(), expected, atol=1e-3)
    np.testing.assert_array_equal(smooth(lazy), expected)


def test_kernels_run_for_arrays_on_any_device(device, opencl, tmp_path):
    (tmp_path / "add.cl").write_text(
        "__constant sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
        "__kernel void add(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst, float step) {\n"
        "  const int x = get_global_id(0), y = get_global_id(1);\n"
        "  const float value = READ_IMAGE(src, sampler, POS_src_INSTANCE(x, y, 0, 0)).x;\n"
        "  WRITE_IMAGE(dst, POS_dst_INSTANCE(x, y, 0, 0), value + N * step);\n}"
    )
    source, target = (cle.push(INPUTS["F2"], device=device) for _ in range(2))
    parameters = {"src": source, "dst": target, "step": 0.5}
    cle.execute(
        tmp_path / "script.py",
        "add.cl",
        "add",
        source.shape,
        parameters=parameters,
        constants={"N": 4},
    )
    np.testing.assert_array_equal(target, INPUTS["F2"] + 2)
    plain = "__kernel void twice(__global float* a) { a[get_global_id(0)] *= 2; }"
    cle.native_execute(None, plain, "twice", (1, 1, source.size), parameters={"a": source})
    np.testing.assert_array_equal(source, INPUTS["F2"] * 2)


def test_devices_backends_and_categories():
    code = """
import voxmill.cle as cle
cle.select_backend("opencl")
cle.wait_for_kernel_to_finish()
assert cle.select_device("no such name").name == cle.list_available_devices()[0]
assert cle.select_device("native") == cle.push([1]).device == cle.get_device()
print(len(cle.operations("filter")), cle.operation("label").__name__, cle.get_backend_name())
"""
    assert output_of(code).split() == ["82", "label", "opencl"]


def test_imshow_draws_on_the_given_axes():
    from matplotlib.figure import Figure

    axes = Figure().subplots()
    cle.imshow(INPUTS["F3"], "stack", max_display_intensity=5, plot=axes, colorbar=True)
    cle.imshow(INPUTS["Q2"], labels=True, plot=axes, alpha=0.5)
    assert (axes.get_title(), axes.images[0].get_clim()[1], axes.images[1].get_alpha()) == (
        "stack",
        5,
        0.5,
    )


@pytest.mark.parametrize("shape", [(70,), (9, 67), (5, 7, 33)])
def test_components_join_all_values_other_than_zero(device, shape):
    image = noise(shape, "uint8") // 64 * (noise(shape, "uint8", 1) > 128)
    expected = ndimage.label(image)[0]
    np.testing.assert_array_equal(cle.connected_component_labeling(image, None, "sphere"), expected)


@pytest.mark.parametrize(
    "call",
    ["absolute()", "absolute(a, input_image=a)", "absolute(a, b=1)", "absolute(a, *[None] * 3)"],
)
def test_wrong_arguments_are_type_errors(call):
    with pytest.raises(TypeError, match="argument"):
        eval(call, vars(cle) | {"a": np.ones(3)})


def test_the_statistics_of_many_labels_are_lists_of_floats(device):
    y, x = np.indices((99, 135))
    labels, image = np.uint32(1 + y // 3 * 45 + x // 3) * (x * y % 7 > 0), noise(x.shape) + 900
    table, ids = cle.labels_statistics(labels, image), np.unique(labels)[1:]
    assert {type(value) for column in table.values() for value in column} == {float}
    assert table["area"] == ndimage.sum_labels(labels > 0, labels, ids).tolist()
    assert table["bbox_depth"] == [1] * len(ids)
    for name, weights in {"centroid": np.ones(x.shape), "mass_center": image}.items():
        centres = np.zeros((ids[-1] + 1, 2))
        centres[ids] = ndimage.center_of_mass(weights, labels, ids)
        radii = np.linalg.norm(np.stack([y, x], axis=2) - centres[labels], axis=2)
        for kind, fold in {"sum": ndimage.sum_labels, "max": ndimage.maximum}.items():
            expected = fold(radii, labels, ids)
            np.testing.assert_allclose(table[f"{kind}_distance_to_{name}"], expected, atol=1e-4)
