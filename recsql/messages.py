"""Where notes, warnings and progress go."""

import logging
import warnings
from collections.abc import Iterable


class Messages:
    """The Python API's way: notes go to the `recsql` logger, and warnings are Python's."""

    def note(self, text: str) -> None:
        logging.getLogger("recsql").info(text)

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=2)

    def progress(self, text: str) -> None:
        """Says what is being done. An empty text means that the work is over."""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quote(text: object, limit: int = 60) -> str:
    whole = str(text)
    return f'"{whole if len(whole) <= limit else whole[:limit] + "..."}"'


def some(texts: Iterable[object], limit: int = 12) -> str:
    quoted = [quote(text) for text in texts]
    rest = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest
