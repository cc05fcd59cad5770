"""Time the Pipeline panel from a move of a Gaussian's slider to the redrawn canvas.

The image is 2048 x 2048 and uint16. The exit status is 1 if the median is over 100 ms. Without a
display, run it as `xvfb-run -a python benchmarks/napari_redraw.py`: OpenGL then draws on the CPU.
"""

import argparse
import statistics
import sys
import time

import napari
import numpy as np
from qtpy.QtCore import QEventLoop
from vispy import gloo

import voxmill as vm
from voxmill.napari._pipeline_panel import PipelinePanel

SIDE, TARGET_MS = 2048, 100


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--moves", type=int, default=30)
    arguments = parser.parse_args()
    device = vm.use(arguments.device)
    image = np.random.default_rng(0).integers(0, 4096, (SIDE, SIDE), "uint16")
    viewer = napari.Viewer()
    viewer.window.resize(1280, 900)
    viewer.add_image(image)
    panel = PipelinePanel(viewer)
    viewer.window.add_dock_widget(panel)
    canvas = viewer.window._qt_viewer.canvas
    loop, stamps = QEventLoop(), dict[str, float]()

    def on_result(is_busy: bool) -> None:
        if not is_busy:
            stamps["shown"] = time.perf_counter()

    def on_draw(event: object) -> None:
        if "shown" in stamps and "drawn" not in stamps:
            gloo.finish()
            stamps["drawn"] = time.perf_counter()
            loop.quit()

    panel.work.busy.connect(on_result)
    canvas.events.draw.connect(on_draw, position="last")
    panel.editor.add("gaussian_filter")
    loop.exec()
    assert panel.editor.form
    slider = panel.editor.form.controls["sigma"].slider
    rows = []
    # The first moves warm the caches. Sigma goes from 0.5 to 9.5.
    for position in [30, 40, *np.linspace(5, 95, arguments.moves).astype(int).tolist()]:
        stamps.clear()
        start, used = time.perf_counter(), time.process_time()
        slider.setValue(position)
        loop.exec()
        shown, drawn = stamps["shown"], stamps["drawn"]
        rows.append((time.process_time() - used, shown - start, drawn - shown, drawn - start))
    assert np.array_equal(viewer.layers[-1].data, vm.gaussian_filter(image, position / 10))
    print(f"{device.name}, drawn by {gloo.gl.glGetParameter(gloo.gl.GL_RENDERER)}")
    for name, times in zip(
        ["all cores' time", "to the layer", "drawing", "in all"],
        zip(*rows[2:], strict=True),
        strict=True,
    ):
        median = 1000 * statistics.median(times)
        print(f"{name:<15} median {median:5.1f} ms, longest {1000 * max(times):5.1f} ms")
    viewer.close()
    return int(median > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
