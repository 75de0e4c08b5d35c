"""Mutates the example files, and prints each input that ends in anything but a clear refusal.

python tests/fuzz_reading.py SECONDS [SEED]
"""

import random
import sys
import tempfile
import time
import traceback
from pathlib import Path

from staged import read
from support import DATA, ROOT

from recsql import RecsqlError

PIECES = [
    *(bytes([byte]) for byte in b"\",;\t|:\n\r \\#'{}[]0-./\0\xe9"),
    *"::|\r\n|\ufeff|é|²|٣|NA|inf|1e999|3/4/2026|99999999999999999999|user|rating|Total".encode().split(
        b"|"
    ),
]
OPTIONS = [{}] * 6 + [{"wide": True}, {"header": False}, {"user": 2}, {"time": 3}, {"ignore": [1]}]
OPTIONS += [{"implicit": True}, {"implicit": True, "wide": True}, {"missing": ["", "NA", 99]}]


def mutated(content, rng):
    for _ in range(rng.randint(1, 5)):
        start = rng.randint(0, len(content))
        end = start + rng.choice([0, 0, 1, 3, 20, 500])
        copied = content[rng.randint(0, len(content)) :][: rng.randint(0, 30)]
        content = (
            content[:start] + rng.choice([b"", copied, *rng.sample(PIECES, 4)]) + content[end:]
        )
    return content


def main(seconds, seed=0):
    rng, deadline = random.Random(seed), time.monotonic() + seconds
    files = sorted([*(ROOT / "tests" / "inputs").rglob("*.*"), *DATA.glob("*.csv")])
    examples = [path.read_bytes()[:400] for path in files]
    tried, faults = 0, set()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        while time.monotonic() < deadline:
            content, options = mutated(rng.choice(examples), rng), rng.choice(OPTIONS)
            path.write_bytes(content)
            tried += 1
            try:
                read(path, **options)
            except Exception as error:
                # A refusal of ours names the file first; one passed on from DuckDB does not.
                ours = str(error).startswith((str(path), "User ", "--no-header"))
                if isinstance(error, RecsqlError) and ours:
                    continue
                fault = traceback.extract_tb(error.__traceback__)[-1][:3], str(error)[:40]
                if fault not in faults:
                    faults.add(fault)
                    print(f"{content!r} {options}\n  {fault[0]}: {error!r}")
    print(f"{tried} inputs, {len(faults)} faults")
    return len(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
