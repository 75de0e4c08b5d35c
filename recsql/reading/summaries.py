"""Knows the rows and columns of a matrix that sum up the others, by their values."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import accumulate, product
from typing import TypeAlias

from recsql.reading.vocabulary import number, numbers

Tally: TypeAlias = Counter[float]

# Summaries stand among the first and last few rows or columns.
FIRST, LAST = 3, 8
# A median or an extreme is often some rating, so it takes this many to show that it is meant.
RARELY = 30
FEW = 5
HINTS = r"(?i)total|sum|mean|average|avg|median|count|number|std|dev|\b(sd|n|min|max)(imum)?\b"


def _sum(tally: Tally) -> float:
    return sum(value * n for value, n in tally.items())


def _mean(tally: Tally) -> float:
    return _sum(tally) / tally.total()


def _deviation(tally: Tally, lost: int) -> float:
    mean = _mean(tally)
    squares = sum((value - mean) * (value - mean) * n for value, n in tally.items())
    return math.sqrt(squares / max(tally.total() - lost, 1))


def _median(tally: Tally) -> float:
    values = sorted(tally)
    reached = list(zip(values, accumulate(tally[value] for value in values), strict=True))
    middles = (tally.total() + 1) // 2, tally.total() // 2 + 1
    return sum(next(value for value, n in reached if n >= middle) for middle in middles) / 2


# Each with the number of cells that must agree with it before chance is no explanation.
STATISTICS: Sequence[tuple[Callable[[Tally], float], int]] = (
    (_sum, 3),
    (_mean, 3),
    (lambda tally: _deviation(tally, 1), 3),
    (lambda tally: _deviation(tally, 0), 3),
    (Counter.total, 4),
    (_median, RARELY),
    (min, RARELY),
    (max, RARELY),
)


def _unlike_ratings(values: Collection[float], highest: float) -> bool:
    return max(values) > min(highest + 1, 10) or any(value % 0.5 for value in values)


def is_doubtful(name: str, cells: Sequence[str], highest: float) -> bool:
    """Whether a line that sums up the others may do so by chance: a few cells, like ratings."""
    values = numbers(cells)
    hinted = re.search(HINTS, name)
    return len(values) <= FEW and not hinted and not _unlike_ratings(values, max(highest, 4))


def _sums_up(name: str, cells: Sequence[str], tallies: Sequence[Tally]) -> bool:
    """Whether the cells are one statistic of their tallies, as far as they are written out."""
    pairs = [(number(cell), tally) for cell, tally in zip(cells, tallies, strict=True) if tally]
    filled = [(value, tally) for value, tally in pairs if value is not None]
    written = {value for value, _ in filled}
    if not filled or 2 * len(filled) < len(pairs):
        return False
    digits = max(len(repr(value).removesuffix(".0").partition(".")[2]) for value in written)
    slack = 0.51 * 10 ** -min(digits, 6) if digits else 1e-9
    hinted = bool(re.search(HINTS, name))
    # Where two summaries cross, a cell may differ or be empty. What could be ratings gets no such
    # allowance, and if they are all the same they may be of one user who likes everything.
    highest = max(max(tally) for _, tally in filled)
    unlike = _unlike_ratings(written, highest)
    lenient = hinted or unlike or len(filled) > 12
    if not (hinted or unlike or len(written) > 1) or (len(filled) < len(pairs) and not lenient):
        return False
    for statistic, needed in STATISTICS:
        allowed, telling = len(filled) // 4 if lenient and needed < RARELY else 0, 0
        for value, tally in filled:
            if abs(value - statistic(tally)) <= slack:
                telling += len(tally) > 1 or value not in tally
            elif (allowed := allowed - 1) < 0:
                break
        else:
            if telling >= (2 if hinted else needed):
                return True
    return False


def among(
    edges: Mapping[int, tuple[str, Sequence[str]]],
    first: Sequence[int],
    last: Sequence[int],
    totals: Sequence[Tally],
    rating: Callable[[str], float | None],
) -> set[int]:
    """Which lines, rows or columns, sum up those between them.

    `edges` has the name and cells of the `first` and `last` lines, which count from the outside.
    `totals` has the ratings of all lines, for each place in a line.
    """
    values = {key: list(map(rating, cells)) for key, (_, cells) in edges.items()}
    found: set[int] = set()
    for lead, trail in product(range(len(first) + 1), range(len(last) + 1)):
        outer = {*first[:lead], *last[:trail]}
        inner = [total - tally(values[key][at] for key in outer) for at, total in enumerate(totals)]
        if max((it.total() for it in inner), default=0) > 1:
            summing = {key for key in outer if _sums_up(*edges[key], inner)}
            # What is left out besides them is a column of ids, at most.
            if len(outer - summing) <= min(lead, 1) + len(summing) // 2:
                found = max(found, summing, key=len)
    return found


def tally(values: Iterable[float | None]) -> Tally:
    return Counter(value for value in values if value is not None)


def columns(
    names: Callable[[int], str],
    rows: Sequence[Sequence[str]],
    candidates: Sequence[int],
    rating: Callable[[str], float | None],
) -> set[int]:
    """The `candidates` that sum up the others in these rows."""
    rows = rows[:40]
    first, last = candidates[:FIRST], candidates[: -LAST - 1 : -1]
    edges = {at: (names(at), [row[at] for row in rows]) for at in [*first, *last]}
    totals = [tally(rating(row[at]) for at in candidates if row[at]) for row in rows]
    return among(edges, first, last, totals, rating)
