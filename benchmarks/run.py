"""Time voxmill and every installed peer on the same rows, and check that their results agree.

On an OpenCL device the peers are the GPU libraries, and on the native device the CPU ones. The
exit status is 1 if any result disagrees.
"""

import statistics
import sys
from typing import Any

import libraries
import voxmill as vm
from harness import milliseconds, parser_with_device, shapes_for
from libraries import Library
from rows import GPU_ONLY_ROWS, OWN_ROWS, ROWS, SIDE_ROWS, Inputs, make_inputs


def result_on_host(library: Library, row: str) -> Any:
    result = library.calls[row]()
    if row == "dtcwt":
        return library.to_levels(result)
    return library.to_table(result) if row == "props" else library.to_host(result)


def peak_of_segment(inputs: Inputs) -> float:
    """The most memory that the device holds for the segment row, in units of its input."""
    device = vm.current_device()
    device.release_memory()
    vm.voronoi_otsu(vm.asarray(inputs.a), spot_sigma=3, outline_sigma=1)
    return device.stats()["peak_bytes"] / inputs.a.nbytes


class Report:
    def __init__(self) -> None:
        self.times: dict[tuple[str, int], dict[str, float]] = {}
        self.libraries: dict[str, str] = {}
        self.notes: list[str] = []
        self.disagreements: list[str] = []

    def measure(self, name: str, library: Library, rows: list[str], ndim: int) -> dict[str, Any]:
        """Times the rows that a library has, and returns their results."""
        self.libraries[name] = f"{name} {library.version} on {library.device}"
        results = {}
        for row in (row for row in rows if row in library.calls):
            results[row] = result_on_host(library, row)
            elapsed = milliseconds(library.calls[row], library.wait)
            self.times.setdefault((row, ndim), {})[name] = elapsed
            print(f"{name} {row} {ndim}D: {elapsed:.3f} ms", file=sys.stderr, flush=True)
        return results

    def print(self, side_rows: set[str]) -> None:
        names = list(self.libraries)
        print("", *self.libraries.values(), sep="\n")
        print("\n| Row | " + " | ".join(f"{name}, ms" for name in names) + " | Copies | Speed-up |")
        print("|---" * (len(names) + 3) + "|")
        order, ratios = [*OWN_ROWS, *ROWS], []
        for row, ndim in sorted(self.times, key=lambda key: (order.index(key[0]), -key[1])):
            times = self.times[row, ndim]
            cells = [f"{float(f'{times[name]:.3g}'):g}" if name in times else "" for name in names]
            peers = [elapsed for name, elapsed in times.items() if name != "voxmill"]
            ratio = min(peers, default=0) / times["voxmill"]
            ratios += [ratio] if peers and row not in side_rows else []
            cells.append(f"{times['voxmill'] / self.times['copy', ndim]['voxmill']:.1f}")
            cells.append(f"{ratio:.1f}" if peers else "")
            print(f"| {row} {ndim}D | " + " | ".join(cells) + " |")
        if ratios:
            mean = statistics.geometric_mean(ratios)
            print(f"\nSpeed-up over the fastest peer: {mean:.1f} (geometric mean)", end=", ")
            print(f"at least {min(ratios):.1f}. Results that disagree: {len(self.disagreements)}.")
        print(*dict.fromkeys(self.notes + self.disagreements), sep="\n")


def run_shape(
    shape: tuple[int, ...], rows: list[str], peers: dict[str, libraries.Loader], report: Report
) -> None:
    inputs, ndim = make_inputs(shape), len(shape)
    if "segment" in rows:
        peak = peak_of_segment(inputs)
        report.notes.append(f"Peak memory of segment at {shape}: {peak:.2f} times the input.")
    ours = report.measure("voxmill", libraries.voxmill(inputs), [*OWN_ROWS, *rows], ndim)
    vm.current_device().release_memory()
    for name, load in peers.items():
        try:
            theirs = report.measure(name, load(inputs), rows, ndim)
        except ImportError as error:
            report.notes.append(f"Left out {name}: {error}.")
            continue
        for row, result in theirs.items():
            if difference := ROWS[row](ours[row], result):
                report.disagreements.append(f"{name} disagrees on {row} {ndim}D: {difference}.")


def main() -> int:
    parser = parser_with_device(__doc__)
    parser.add_argument("--rows", nargs="+", choices=list(ROWS), help="by default all")
    parser.add_argument("--no-peers", action="store_true", help="time voxmill alone")
    options = parser.parse_args()

    device = vm.use(options.device or vm.current_device())
    rows = options.rows or [row for row in ROWS if device.is_opencl or row not in GPU_ONLY_ROWS]
    peers = libraries.GPU_PEERS if device.is_opencl else libraries.CPU_PEERS
    report = Report()
    for shape in shapes_for(device, options.shrink):
        run_shape(shape, rows, {} if options.no_peers else peers, report)
    report.print(SIDE_ROWS["gpu" if device.is_opencl else "cpu"])
    return 1 if report.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
