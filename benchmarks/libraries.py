"""How each library computes each row. A missing library raises ImportError and is left out."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module, resources
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any

import numpy as np

import npp
import old_dtcwt
import voxmill as vm
import voxmill.dtcwt as voxmill_dtcwt
from rows import PROPERTIES, Inputs, ball, psf, rotation


@dataclass
class Library:
    version: str
    calls: dict[str, Callable[[], Any]]
    device: str = "CPU"
    wait: Callable[[], None] = lambda: None
    to_host: Callable[[Any], Any] = np.asarray
    # Gives the result of `props` scikit-image's column names. It is not timed.
    to_table: Callable[[Any], dict[str, Any]] = field(default=dict)
    # Nor is making a list of the lowpass and the complex levels of `dtcwt`.
    to_levels: Callable[[Any], list[Any]] = field(
        default=lambda it: [*map(np.asarray, (it.lowpass, *it.highpasses))]
    )


def _shared_calls(
    data: Inputs, ndimage: Any, restoration: Any, put: Callable[[Any], Any] = np.asarray
) -> dict[str, Any]:
    """`put` takes a small parameter to where the library wants it."""
    ball5, turn, blur = map(put, (ball(data.a.ndim, 5), rotation(data.a.shape), psf(data.a.ndim)))
    # voxmill takes the few negative pixels for 0 when it deconvolves, and the peers do not.
    light = data.a.clip(0)
    return {
        "rotate": lambda: ndimage.affine_transform(data.a, turn, order=1),
        "deconvolve": lambda: restoration.richardson_lucy(light, blur, num_iter=10, clip=False),
        "mean11": lambda: ndimage.uniform_filter(data.a, 11, mode="nearest"),
        "tophat21": lambda: ndimage.white_tophat(data.u, 21, mode="nearest"),
        "ball5": lambda: ndimage.maximum_filter(data.u, footprint=ball5, mode="nearest"),
        "median3": lambda: ndimage.median_filter(data.u, 3, mode="nearest"),
        "median5": lambda: ndimage.median_filter(data.u, 5, mode="nearest"),
        "edt": lambda: ndimage.distance_transform_edt(data.m),
        "fill": lambda: ndimage.binary_fill_holes(data.m),
    }


def _wavelet_calls(
    image: Any, forward: Callable[[Any], Any], inverse: Callable[[Any], Any]
) -> dict[str, Any]:
    pyramid = cache(partial(forward, image))
    return {"dtcwt": lambda: forward(image), "dtcwt back": lambda: inverse(pyramid())}


def _dtcwt_calls(image: Any, package: Any) -> dict[str, Any]:
    transform = package.Transform2d()
    forward = partial(transform.forward, nlevels=4)
    return _wavelet_calls(image, forward, transform.inverse) if image.ndim == 2 else {}


def voxmill(host: Inputs) -> Library:
    data, device = host.converted(vm.asarray), vm.current_device()
    other, image = data.a + 1, data.a.to(storage="image")
    # The peers take the outside of the image for black.
    like_peers = SimpleNamespace(richardson_lucy=partial(vm.richardson_lucy, mode="constant"))
    calls = {
        "copy": data.a.copy,
        "fused": lambda: vm.evaluate("sqrt(a*a + b*b)*0.5 + 1", a=data.a, b=other),
        "image": lambda: image.fill(1),
        "gauss2": lambda: vm.gaussian_filter(data.a, 2, mode="nearest"),
        "gauss10": lambda: vm.gaussian_filter(data.a, 10, mode="nearest"),
        **_shared_calls(data, vm, like_peers),
        "otsu": lambda: data.a > vm.threshold_otsu(data.a),
        "label": lambda: vm.label(data.m),
        "props": lambda: vm.regionprops_table(data.labels, data.a, PROPERTIES),
        "segment": lambda: vm.voronoi_otsu(data.a, spot_sigma=3, outline_sigma=1),
        **_dtcwt_calls(data.a, voxmill_dtcwt),
        "push": lambda: vm.asarray(host.a),
        "pull": data.a.numpy,
    }
    return Library(vm.__version__, calls, device.name, device.synchronize)


def _scikit_image_calls(
    data: Inputs, ndimage: Any, skimage: Any, put: Callable[[Any], Any]
) -> dict[str, Any]:
    filters, measure = skimage.filters, skimage.measure
    return {
        "gauss2": lambda: filters.gaussian(data.a, 2, mode="nearest", preserve_range=True),
        "gauss10": lambda: filters.gaussian(data.a, 10, mode="nearest", preserve_range=True),
        **_shared_calls(data, ndimage, skimage.restoration, put),
        "otsu": lambda: data.a > filters.threshold_otsu(data.a),
        "label": lambda: measure.label(data.m),
        "props": lambda: measure.regionprops_table(data.labels, data.a, PROPERTIES),
    }


def cucim(host: Inputs) -> Library:
    import cucim.skimage.filters
    import cucim.skimage.measure
    import cucim.skimage.restoration
    import cupy
    from cucim.core.operations.morphology import distance_transform_edt
    from cupyx.scipy import ndimage

    data = host.converted(cupy.asarray)
    calls = _scikit_image_calls(data, ndimage, cucim.skimage, cupy.asarray)
    calls["edt"] = lambda: distance_transform_edt(data.m)
    calls |= {"push": lambda: cupy.asarray(host.a), "pull": lambda: cupy.asnumpy(data.a)}
    return Library(
        f"{cucim.__version__} with CuPy {cupy.__version__}",
        calls,
        cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(),
        cupy.cuda.Device().synchronize,
        cupy.asnumpy,
        lambda table: {name: cupy.asnumpy(column) for name, column in table.items()},
    )


def nvidia_npp(host: Inputs) -> Library:
    import cupy

    calls = npp.calls(cupy, host.converted(cupy.asarray)) if host.a.ndim == 2 else {}
    device = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    return Library(npp.version(), calls, device, cupy.cuda.Device().synchronize, cupy.asnumpy)


def pyclesperanto(backend: str, host: Inputs, package: str = "pyclesperanto") -> Library:
    cle = import_module(package)

    if backend not in cle.list_available_backends():
        raise ImportError(f"no {backend} backend")
    cle.select_backend(backend)
    device = cle.select_device(vm.current_device().name)
    cle.wait_for_kernel_to_finish(True)
    data, axes = host.converted(cle.push), "zyx"[-host.a.ndim :]

    def each_axis(name: str, value: float) -> dict[str, float]:
        return {f"{name}_{axis}": value for axis in axes}

    def to_table(table: Any) -> dict[str, Any]:
        names = {"area": "area"} | {
            f"intensity_{it}": f"{it}_intensity" for it in ("mean", "min", "max")
        }
        names |= {f"centroid-{index}": f"centroid_{axis}" for index, axis in enumerate(axes)}
        return {ours: np.asarray(table[theirs]) for ours, theirs in names.items()}

    # From input to output, along x, y and z, with pixel centres at halves.
    turn = np.linalg.inv(rotation((1, *host.a.shape)[-3:]))[[2, 1, 0, 3]][:, [2, 1, 0, 3]]
    turn[:3, 3] += 0.5 - turn[:3, :3].sum(axis=1) / 2
    # Its deconvolution is left out: at seconds a call, it is never the fastest.
    calls = {
        "rotate": lambda: cle.affine_transform(data.a, None, turn.ravel().tolist(), True),
        "gauss2": lambda: cle.gaussian_blur(data.a, **each_axis("sigma", 2)),
        "gauss10": lambda: cle.gaussian_blur(data.a, **each_axis("sigma", 10)),
        "ball5": lambda: cle.maximum_filter(
            data.u, connectivity="sphere", **each_axis("radius", 5)
        ),
        "mean11": lambda: cle.mean_filter(data.a, **each_axis("radius", 5)),
        "tophat21": lambda: cle.top_hat(data.u, **each_axis("radius", 10)),
        "median3": lambda: cle.median(data.u, **each_axis("radius", 1)),
        "median5": lambda: cle.median(data.u, **each_axis("radius", 2)),
        "otsu": lambda: cle.threshold_otsu(data.a),
        "label": lambda: cle.connected_component_labeling(data.m, connectivity="box"),
        "props": lambda: cle.labels_statistics(label=data.labels, intensity=data.a),
        "segment": lambda: cle.voronoi_otsu_labeling(data.a, spot_sigma=3, outline_sigma=1),
        "push": lambda: cle.push(host.a),
        "pull": lambda: cle.pull(data.a),
    }
    # In 0.25.1 this gives a nearly constant image on CUDA, and the right one on OpenCL.
    if backend == "cuda":
        del calls["rotate"]
    return Library(cle.__version__, calls, device.name, to_host=cle.pull, to_table=to_table)


def pytorch_wavelets(host: Inputs) -> Library:
    # It loads its filters through a module that setuptools has dropped.
    stand_in = SimpleNamespace(
        resource_stream=lambda at, name: (resources.files(at) / name).open("rb")
    )
    sys.modules.setdefault("pkg_resources", stand_in)
    import pytorch_wavelets
    import torch

    forward = pytorch_wavelets.DTCWTForward(J=4).cuda()
    inverse, calls = pytorch_wavelets.DTCWTInverse().cuda(), {}
    if host.a.ndim == 2:
        calls = _wavelet_calls(torch.from_numpy(host.a).cuda()[None, None], forward, inverse)

    def to_host(tensor: Any) -> Any:
        return tensor[0, 0].cpu().numpy()

    def to_levels(result: Any) -> list[Any]:
        levels = (to_host(torch.view_as_complex(it.contiguous())) for it in result[1])
        return [to_host(result[0]), *(np.moveaxis(it, 0, -1) for it in levels)]

    name = f"{version('pytorch_wavelets')} with PyTorch {torch.__version__}"
    device, wait = torch.cuda.get_device_name(), torch.cuda.synchronize
    return Library(name, calls, device, wait, to_host, to_levels=to_levels)


def scikit_image(data: Inputs) -> Library:
    import scipy
    import skimage

    calls = _scikit_image_calls(data, scipy.ndimage, skimage, np.asarray)
    return Library(f"{skimage.__version__} with SciPy {scipy.__version__}", calls)


def opencv(data: Inputs) -> Library:
    import cv2

    edge, footprint, mask = cv2.BORDER_REPLICATE, ball(2, 5).view(np.uint8), data.m.view(np.uint8)
    box, turn = np.ones((21, 21), np.uint8), rotation(data.a.shape[-2:])[[1, 0]][:, [1, 0, 2]]
    backwards = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    calls = {
        "gauss2": lambda: cv2.GaussianBlur(data.a, (17, 17), 2, borderType=edge),
        "gauss10": lambda: cv2.GaussianBlur(data.a, (81, 81), 10, borderType=edge),
        "ball5": lambda: cv2.dilate(data.u, footprint, borderType=edge),
        "mean11": lambda: cv2.blur(data.a, (11, 11), borderType=edge),
        "tophat21": lambda: cv2.morphologyEx(data.u, cv2.MORPH_TOPHAT, box, borderType=edge),
        "median3": lambda: cv2.medianBlur(data.u, 3),
        "median5": lambda: cv2.medianBlur(data.u, 5),
        "rotate": lambda: cv2.warpAffine(data.a, turn, data.a.shape[::-1], flags=backwards),
        "label": lambda: cv2.connectedComponents(mask)[1],
        "edt": lambda: cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
    }
    return Library(cv2.__version__, calls if data.a.ndim == 2 else {})


def diplib(data: Inputs) -> Library:
    import diplib as dip

    ndim, edge = data.a.ndim, ["zero order"]
    images = data.converted(lambda array: dip.Image(array, None))
    footprint = dip.SE(dip.Image(ball(ndim, 5), None))
    features = ["Size", "Center", "Minimum", "Maximum", "Mean", "MinVal", "MaxVal"]

    def to_table(table: Any) -> dict[str, Any]:
        names = {"area": "Size", "centroid-0": "Center", "intensity_mean": "Mean"}
        return {ours: np.array(table[theirs])[:, -1] for ours, theirs in names.items()}

    calls = {
        "gauss2": lambda: dip.Gauss(images.a, 2, 0, "FIR", edge, 4),
        "gauss10": lambda: dip.Gauss(images.a, 10, 0, "FIR", edge, 4),
        "ball5": lambda: dip.Dilation(images.u, footprint, edge),
        "mean11": lambda: dip.Uniform(images.a, dip.Kernel(11, "rectangular"), edge),
        "tophat21": lambda: dip.Tophat(images.u, dip.SE(21, "rectangular"), boundaryCondition=edge),
        "median3": lambda: dip.MedianFilter(images.u, dip.Kernel(3, "rectangular"), edge),
        "median5": lambda: dip.MedianFilter(images.u, dip.Kernel(5, "rectangular"), edge),
        "edt": lambda: dip.EuclideanDistanceTransform(images.m, "object"),
        "fill": lambda: dip.FillHoles(images.m, 1),
        "props": lambda: dip.MeasurementTool.Measure(images.labels, images.a, features),
    }
    # In 3D, DIPlib 3.6 finds more regions with 26 neighbours than with 6, which cannot be right.
    if ndim == 2:
        calls["label"] = lambda: dip.Label(images.m, ndim)
    return Library(dip.__version__, calls, to_table=to_table)


def cc3d(data: Inputs) -> Library:
    import cc3d

    neighbours = 3**data.m.ndim - 1
    calls = {"label": lambda: cc3d.connected_components(data.m, connectivity=neighbours)}
    return Library(version("connected-components-3d"), calls)


def edt(data: Inputs) -> Library:
    import edt

    return Library(version("edt"), {"edt": lambda: edt.edt(data.m, parallel=0)})


def dtcwt(data: Inputs) -> Library:
    return Library(version("dtcwt"), _dtcwt_calls(data.a, old_dtcwt.load()))


Loader = Callable[[Inputs], Library]
GPU_PEERS: dict[str, Loader] = {
    "cuCIM": cucim,
    "NPP": nvidia_npp,
    "cle CUDA": partial(pyclesperanto, "cuda"),
    "cle OpenCL": partial(pyclesperanto, "opencl"),
    "pytorch_wavelets": pytorch_wavelets,
}
CPU_PEERS: dict[str, Loader] = {
    "scikit-image": scikit_image,
    "OpenCV": opencv,
    "DIPlib": diplib,
    "cc3d": cc3d,
    "edt": edt,
    "dtcwt": dtcwt,
}
