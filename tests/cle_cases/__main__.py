"""Record pyclesperanto's answers to the cases that have none. Delete the file to redo all."""

import json
import lzma
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from . import ANSWERS, CASES, answer, recorded


def ask(case):
    import pyclesperanto

    return answer(pyclesperanto, case)


def main():
    answers, worker = recorded(), ProcessPoolExecutor(1)
    try:
        for case in CASES:
            try:
                answers[case] = answers.get(case) or worker.submit(ask, case).result()
            except BrokenProcessPool:
                answers[case] = {"kind": "error", "type": "crash"}
                worker = ProcessPoolExecutor(1)
    finally:
        kept = {case: answers[case] for case in CASES if case in answers}
        ANSWERS.write_bytes(lzma.compress(json.dumps(kept, separators=",:").encode()))


if __name__ == "__main__":
    main()
