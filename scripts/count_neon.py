"""Counts each primitive's NEON arithmetic, in the disassembly for aarch64 on its input.

It fails if a primitive that asks for SIMD on x86 has none.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

PRIMITIVES = Path(__file__).parent.parent / "crates" / "voxmill-core" / "src" / "primitives"
FUNCTION = re.compile(r"[0-9a-f]+ <(.*)>:")
MODULE = re.compile(r"primitives::(?!common)(\w+)::(\w+)")
# Moves, loads and stores use these registers in scalar code too. Apple writes `fmla.4s v0`
# for `fmla v0.4s`.
ARITHMETIC = re.compile(r"\t(?!mov|mvni|fmov|dup|ld|st)\w+(\tv\d+)?\.(16b|8h|4s|2d)")
ASKS_FOR_SIMD = re.compile(r"\bvectorised\(|for_every_simd!|impl Work for")


def name_of(family: str, module: str) -> str:
    return family if family == "network" else f"{family}/{module}"


def counted(lines: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    owners: set[str] = set()
    for line in lines:
        if function := FUNCTION.match(line):
            owners = {name_of(*it) for it in MODULE.findall(function[1])}
        elif ARITHMETIC.search(line):
            counts.update(owners)
    return counts


def main() -> int:
    sources = [it for it in PRIMITIVES.glob("*/**/*.rs") if ASKS_FOR_SIMD.search(it.read_text())]
    places = [it.relative_to(PRIMITIVES).with_suffix("").parts for it in sources]
    names = sorted({name_of(*it[:2]) for it in places if it[0] != "common"})
    counts = counted(sys.stdin)
    for name in names:
        print(f"{name:<28}{counts[name]:>8} NEON instructions")
    return int(not all(counts[name] for name in names))


if __name__ == "__main__":
    sys.exit(main())
