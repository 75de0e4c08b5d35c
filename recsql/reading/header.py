"""Where the table starts among a file's first rows, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import TypeAlias

from recsql.reading.vocabulary import (
    ALL_NAMES,
    is_missing,
    is_numeric,
    is_word,
    number,
    numbers,
    plain,
)
from recsql.settings import Reading

Cells: TypeAlias = Sequence[str]


def used_width(row: Cells) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell), default=0)


def find_start(rows: Sequence[Cells], reading: Reading) -> tuple[int, bool]:
    """The index of the table's first row, below any titles, and whether that row is a header."""
    unrated = {str(text).lower() for text in reading.missing if is_word(str(text))}
    rows = [["NA" if cell.lower() in unrated else cell for cell in row] for row in rows]
    widths = Counter(used_width(row) for row in rows if _filled(row) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    titles = [
        _is_title(row, below, width) for row, below in zip(rows, [*rows[1:], []], strict=True)
    ]

    given = [reading.user, reading.item, reading.rating, reading.time, reading.split_column]
    known = ALL_NAMES | {plain(name) for name in given if isinstance(name, str) and is_word(name)}
    above_data = takewhile(lambda at: titles[at] or not numbers(rows[at]), range(len(rows)))
    scores = {
        at: sum(plain(cell) in known for cell in rows[at] if cell)
        for at in above_data
        if not numbers(rows[at])
    }
    best = max(scores, key=lambda at: scores[at], default=None)
    if reading.header is not False and best is not None and scores[best] > 1:
        return best, True

    start = titles.index(False) if False in titles else 0
    # A row of group labels may stand above the headings of a matrix.
    above, below = [*rows[start : start + 2], []][:2]
    if not numbers([*above, *below]) and _filled(above) < len(set(filter(is_word, below))) - 1:
        start += 1
    if reading.header is not None:
        return start, reading.header
    return start, _is_header(rows[start], [row for row in rows[start + 1 :] if any(row)], known)


class Shape:
    """Where the rows of a table have numbers, by which a line elsewhere is known as one of them."""

    def __init__(self, body: Sequence[Cells], *, spaced: bool) -> None:
        """In a `spaced` table a space follows each delimiter. In others, that marks prose."""
        self._spaced = spaced
        self.width = max(map(len, body), default=0)
        columns = ([row[at] for row in body if at < len(row)] for at in range(min(self.width, 8)))
        reach = {at: max(map(abs, numbers(it))) for at, it in enumerate(columns) if is_numeric(it)}
        self._reach = {at: most for at, most in reach.items() if at < 3} or reach

    def is_row(self, cells: Cells) -> bool:
        """Whether a line inside a quoted cell is one of the table's."""
        prose = not self._spaced and any(cell.startswith(" ") for cell in cells[1:3])
        return not prose and self._fits(cells)

    def _fits(self, cells: Cells) -> bool:
        if not self._reach:
            return len(cells) == self.width > 1
        found = [cells[at].strip('# "') for at in self._reach if at < len(cells)]
        return (
            len(cells) >= min(self.width, 3)
            and len(found) == len(self._reach)
            and bool(numbers(found))
            and all(is_missing(cell) or number(cell) is not None for cell in found)
        )

    def could_be_rating(self, title: Cells, *, above_header: bool) -> bool:
        """A line above the table that fits it under some delimiter, or heads a block of it."""
        cells = title[: used_width(title)]
        if len(cells) == 1:
            if re.fullmatch(r"\S*\d:", cells[0]):
                return True
            # Above a header, "Survey wave 2" is a title.
            if above_header and re.match(r"[^\d,;|\t]+ \d+$", cells[0]):
                return False
            cells = re.split(
                r"::|[,;|\t]" if re.search(r"::|[,;|\t]", cells[0]) else " +", cells[0]
            )
        if not self._reach or len(cells) > self.width or not self._fits(cells):
            return False
        last, most = max(self._reach.items())
        value = number(cells[last].strip("# "))
        # A year is no rating, and what follows a comment's mark and a delimiter is no row.
        plausible = value is not None and (most > 10 or abs(value) <= 100)
        return plausible and all(cell.strip("#% ") for cell in cells[:2])


def _filled(row: Cells) -> int:
    return sum(map(bool, row))


def _is_title(row: Cells, below: Cells, width: int) -> bool:
    """A blank row, a comment, or a few words above a wider table."""
    filled = [cell for cell in row if cell]
    if not filled or row[0].startswith("# "):
        return True
    if row[0].startswith("#") and row[0] != "#" and not numbers(row[1:]):
        return True
    if len(filled) == 1:
        return width > 1 and number(filled[0]) is None
    set_apart = len(filled) == 2 and (not any(below) or row[0].endswith(":"))
    return (
        is_word(row[0])
        and used_width(row) < width - 1 + set_apart
        and (set_apart or not numbers(row))
    )


def _is_header(row: Cells, body: Sequence[Cells], known: set[str]) -> bool:
    if not body or all(used_width(line) == 1 for line in [row, *body]):
        return not numbers(row) and any(plain(cell) in known for cell in row)
    # R writes no heading over its row names, so headings are matched from the right.
    shift = int(all(len(line) == len(row) + 1 for line in body) and not numbers(row))
    columns = [
        [line[at + shift] for line in body if at + shift < len(line)] for at in range(len(row))
    ]
    over_numbers = [cell for cell, column in zip(row, columns, strict=True) if is_numeric(column)]
    if sum(map(is_word, over_numbers)) > len(numbers(over_numbers)):
        return True

    # Words over ids such as u17 and B0042.
    numbered = [all(re.search(r"\d", cell) for cell in column) for column in columns]
    if len(body) > 2 and len(row) > 1 and all(numbered) and not re.search(r"\d", "".join(row)):
        return all(map(is_word, row))

    # A matrix whose items have numbers for names.
    corner, *names = row[: used_width(row)]
    if plain(corner) in known and corner not in columns[0] and all(names):
        return True
    if len(names) < 2 or len(set(names)) < len(names) or not all(names):
        return False
    values = numbers(names)
    wordy = any(it and all(map(is_word, it)) for it in columns[1:])
    highest = max(numbers(cell for column in columns[1:] for cell in column), default=0)
    return (
        (not corner and all(columns[0]))
        or (is_word(corner) and is_numeric(columns[0]) and not wordy)
        or (len(values) == len(names) and min(values) > max(highest, 10))
        or (len(names) > 4 and numbers(row) == list(range(len(row))))
    )
