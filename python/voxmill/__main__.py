"""The `voxmill` command."""

import sys

from ._native import run_command


def main() -> int:
    if sys.argv[1:2] == ["train"]:
        from .train import main as train

        return train(sys.argv[2:])
    return run_command(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
