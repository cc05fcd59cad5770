"""The `voxmill` command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    # Python's own handler would only run once the whole command had returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
