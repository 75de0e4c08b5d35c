"""How the page writes and lays out numbers, and picks the rows that its sentences name."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from recsql.engine.session import Row
from recsql.messages import count

# By the least count of each band, as `count_band` has them.
BANDS = {0: "none", 1: "1", 2: "2–4", 5: "5–19", 20: "20–99", 100: "100+"}
PAGE_LETTERS = 96


class Points:
    """Writes errors, biases and predictions. `places` are those for a scale like 1 to 5."""

    def __init__(self, unit: float) -> None:
        size = math.floor(math.log10(unit))
        self._more = max(-size, 0) - max(math.floor(math.log10(unit / 2)), 0)
        self._scientific = not -2 <= size <= 4

    def plain(self, number: float, places: int = 2, sign: str = "") -> str:
        form = ".2e" if self._scientific else f".{max(places + self._more, 0)}f"
        return format(number, f"{sign}z{form}").replace("-", "−")

    def signed(self, number: float, places: int = 2) -> str:
        return self.plain(number, places, "+")


def exact(number: float) -> str:
    """A number as it was given, less the rounding error of a sum."""
    return f"{number:z,.15g}".replace("-", "−")


def percent(share: float) -> str:
    """With enough decimals that only none is 0% and only all is 100%."""
    gap = min(abs(share), abs(1 - share))
    places = 1 if gap < 1e-12 else max(1, -math.floor(math.log10(gap)) - 2)
    return f"{100 * share:z.{places}f}%"


def tied(pick: Callable[[Iterable[float]], float], rows: Sequence[Row], name: str) -> list[Row]:
    """The rows with the lowest or the highest value, apart from rounding error."""
    end = pick(getattr(row, name) for row in rows)
    return [row for row in rows if math.isclose(getattr(row, name), end, abs_tol=1e-14)]


def in_words(names: Iterable[object]) -> str:
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last


def matrix_parts(headings: Sequence[str]) -> int:
    """In how many parts a matrix fits the page. A long heading wraps, but only between words."""
    widths = (max(6, min(len(it), 12), *map(len, it.split())) + 2 for it in headings)
    return min(math.ceil(sum(widths) / PAGE_LETTERS), len(headings))


def filters(points: Points) -> dict[str, Callable[..., Any]]:
    return {
        "count": lambda number, noun="": count(number, noun) if noun else f"{number:,}",
        "decimals": lambda number, places=2: f"{number:z.{places}f}",
        "short": lambda number: f"{number:.4g}" if abs(number) < 1000 else f"{number:,.0f}",
        "change": lambda share: f"{share:+z.1%}".replace("-", "−"),
        "band": lambda least: BANDS[int(least)],
        "points": points.plain,
        "signed": points.signed,
        "exact": exact,
        "percent": percent,
        "lowest": partial(tied, min),
        "highest": partial(tied, max),
        "matrix_parts": matrix_parts,
        "in_words": in_words,
    }
