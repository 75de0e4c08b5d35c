"""Times whole processes, and prints Markdown tables.

A child's peak memory starts from its parent's, so this module imports nothing heavy.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).parent
REAL = HERE.parents[2] / "shared" / "data"
RECSQL = Path(sys.executable).with_name("recsql")
# A contender that takes longer than this many seconds runs once.
SLOW = 15


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float

    def __str__(self):
        digits = 2 if self.seconds < 10 else 1
        return f"{self.seconds:.{digits}f} s, {self.gigabytes:.2f} GB"


@dataclass(frozen=True)
class Bench:
    folder: Path
    seed: int
    peers: str
    repeats: int

    def data(self, name):
        path = self.folder / f"{name}-{self.seed}.{'xlsx' if name == 'workbook' else 'csv'}"
        if not path.exists():
            output(sys.executable, HERE / "generate.py", name, self.seed, path)
        return path

    def peer(self, name, *arguments):
        return [self.peers, HERE / "peers" / f"with_{name}.py", *arguments]

    def new_database(self, name):
        path = self.folder / f"{name}.duckdb"
        path.unlink(missing_ok=True)
        return path

    def database(self, name):
        path = self.new_database(name)
        output(RECSQL, "load", self.data(name), "--db", path)
        return path

    def race(self, contenders):
        """Medians. Each contender is a command, or a function that gives several to run in turn.

        They take turns, so that a slow spell of the machine hits them all.
        """
        runs = {name: [] for name in contenders}
        for _ in range(self.repeats):
            for name, contender in contenders.items():
                if not runs[name] or runs[name][0].seconds < SLOW:
                    parts = list(map(timed, contender() if callable(contender) else [contender]))
                    total = sum(part.seconds for part in parts)
                    runs[name].append(Timing(total, max(part.gigabytes for part in parts)))
        return {
            name: Timing(median(it.seconds for it in done), median(it.gigabytes for it in done))
            for name, done in runs.items()
        }


def output(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout


def timed(command):
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = status
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode()}")
    return Timing(seconds, usage.ru_maxrss * 1024 / 1e9)


def table(title, headings, rows):
    print(f"\n## {title}\n")
    for cells in headings, ["---"] * len(headings):
        print("|", " | ".join(cells), "|")
    for cells in rows:
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def ratio(slower, faster):
    return f"{slower.seconds / faster.seconds:.1f}"
