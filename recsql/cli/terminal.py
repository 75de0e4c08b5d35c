"""What a person reads: notes, progress and tables. Users' text in them stays text."""

import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

from recsql.messages import Messages

# Control characters, and those that turn the direction of the text round.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
QUIET_SECONDS = 0.5
WIDE_CELL = 120
# Columns that a table leaves out where they are empty.
OPTIONAL = ("title", "prediction", "because", "because_title")


def harmless(text: str) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def discard(stream: TextIO) -> None:
    """Sends the rest of a stream nowhere, so that Python does not fail on it again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _tell(text: str) -> None:
    """A command goes on whether or not anyone listens."""
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def say(text: str) -> None:
    _tell(harmless(text) + "\n")


class Terminal(Messages):
    """Everything goes to standard error; progress only to a terminal, and only on long work."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._showing = False

    def note(self, text: str) -> None:
        self.progress("")
        say(text)

    def warn(self, text: str) -> None:
        self.note(f"Warning: {text}")

    def progress(self, text: str) -> None:
        long = time.monotonic() - self._started > QUIET_SECONDS
        if self._showing or (text and long and sys.stderr.isatty()):
            _tell(f"\r\x1b[K{text}")
            self._showing = bool(text)


def _cell(value: object, noise: float) -> str:
    if isinstance(value, float):
        tiny = noise < abs(value) < 5e-4
        return f"{value:.2e}" if tiny else f"{value:z.4f}"
    if isinstance(value, str):
        return value if value.isprintable() else harmless(value).translate({9: "\\t", 10: "\\n"})
    return "" if value is None else str(value).lower()


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(int(wcswidth(text)), 0)


def table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    """Lines with text to the left and numbers to the right."""
    columns = []
    for at, name in enumerate(names):
        values = [row[at] for row in rows]
        first = next((value for value in values if value is not None), None)
        if first is None and name in OPTIONAL:
            continue
        # What is this much smaller than the column's other numbers is a rounding error.
        largest = (
            max((abs(it) for it in values if it is not None), default=0)
            if isinstance(first, float)
            else 0
        )
        noise = 1e-12 * largest if 1e-15 < largest < 1 else 1e-12
        cells = [name, *(_cell(value, noise) for value in values)]
        widths = list(map(_width, cells))
        # A few long titles may stick out of the last column, and a huge cell out of any.
        fitting = max(WIDE_CELL, 4 * sum(widths) / len(widths))
        measured = widths[: 20 if name == names[-1] and name.endswith("title") else None]
        full = max(width for width in measured if width <= fitting)
        pad = str.ljust if isinstance(first, str | bool) else str.rjust
        padded = [pad(it, full + len(it) - width) for it, width in zip(cells, widths, strict=True)]
        columns.append([padded[0], "-" * full, *padded[1:]])
    return ("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))
