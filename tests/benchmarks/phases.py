"""Where `recsql run FILE` spends its time, by the progress that it reports. Prints JSON."""

import json
import os
import sys
import time
from collections import Counter
from contextlib import redirect_stdout

marks = [("Importing and connecting", time.perf_counter())]


def main(path):
    from recsql import cli
    from recsql.cli.terminal import Terminal

    def mark(self, text):
        if text:
            marks.append((text.rstrip(" %0123456789"), time.perf_counter()))

    Terminal.progress = mark
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):  # noqa: PTH123
        cli.run(["run", path])
    seconds = Counter()
    ends = [*(start for _, start in marks[1:]), time.perf_counter()]
    for (phase, start), end in zip(marks, ends, strict=True):
        seconds[phase] += end - start
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(sys.argv[1])
