"""Tells the extension how to start the command, in which it checks a driver that may crash."""

import sys
from pathlib import Path

from ._native import set_command

_CODE = (
    "import sys; sys.path.append(sys.argv.pop(1)); "
    "from voxmill.__main__ import main; sys.exit(main())"
)

# In a frozen or an embedding program, the executable is that program.
if Path(sys.executable or "").name.lower().startswith(("python", "pypy")):
    set_command([sys.executable, "-P", "-c", _CODE, str(Path(__file__).parent.parent)])
