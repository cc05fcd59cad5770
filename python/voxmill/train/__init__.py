"""`voxmill train`: making a model for `segment_nuclei` from folders of images and labels."""

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from .._errors import Error

_DESCRIPTION = """\
Train a model for `voxmill segment --model`. It starts from the built-in one. A folder holds images/
and labels/, with files of the same names, or several folders that do. In a label image each object
has its own number, the ground has 0, and every object must be outlined.
"""


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is no whole number of at least 0")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("voxmill train", description=_DESCRIPTION)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER")
    add("--out", required=True, type=Path, metavar="FILE", help="such as cells.safetensors")
    add("--overwrite", action="store_true", help="replace that file if it exists")
    add("--channel", type=_count, metavar="C", help="the channel to train on, counted from 0")
    add(
        "--hold-out",
        action="append",
        default=[],
        metavar="PATTERN",
        help="images to score and not train on, as collection/file: 'mine/well3*'. May be repeated",
    )
    start = parser.add_mutually_exclusive_group().add_argument
    start("--model", type=Path, metavar="FILE", help="start from this model")
    start("--from-scratch", action="store_true", help="start from random weights")
    add("--steps", type=_count, metavar="N", help="by default 1000, or 22000 from scratch")
    add("--minutes", type=float, metavar="M", help="take fewer steps if they would take longer")
    add("--batch", type=_count, metavar="N", help="crops a step: by default 8, or 208 from scratch")
    add("--synthetic", type=_count, metavar="N", help="images to generate: 0, or 4000 from scratch")
    add("--seed", type=_count, default=0, metavar="N", help="for all that is random. By default 0")
    add("--device", metavar="NAME", help="PyTorch's name for it. By default a GPU, else the CPU")
    return parser


def main(arguments: Sequence[str]) -> int:
    """Run the command, and give its exit status."""
    options = _parser().parse_args(arguments)
    # Into a file, Windows writes an encoding that lacks most of the letters that a name may have.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if not all(map(find_spec, ["safetensors", "scipy", "torch"])):
            raise ValueError("training needs more packages: pip install 'voxmill[train]'")
        from ._command import run

        run(options)
    except (Error, OSError, ValueError) as error:
        print(f"voxmill: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
