"""Delimited text as a grid.

DuckDB reads the rows, with every option given: its sniffer sees only the start of a file. What its
strict reader refuses (ragged quoted rows, backslash escapes, aligned columns) is first written
again as regular CSV.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import duckdb

from recsql.engine.session import Session
from recsql.errors import RecsqlError
from recsql.messages import quote
from recsql.reading import header
from recsql.reading.grid import SAMPLE_ROWS, Grid, check_width
from recsql.reading.text import MAX_LINE, Text
from recsql.reading.vocabulary import ALL_NAMES, NOBODY, numbers, plain
from recsql.settings import Reading
from recsql.templates import sql

# In order of preference: a row such as "a;b;4,5" splits evenly at its comma too.
DELIMITERS = ("::", "\t", ";", "|", ",", " ")
SPACES = " \t\r\n\xa0\u200b\u202f\u3000\ufeff"
SAMPLE_CELLS = 50_000
# In a regular copy, a cell that its line does not reach. Unicode keeps it out of all text.
ABSENT = "\uffff"
# Beside an id, one of these marks a CSV that recsql wrote, and whose formulas it guarded.
OWN_COLUMNS = {"prediction", "plain_bias", "bias_repeat", "mean_bias", "similar_id"}


class _QuotingError(Exception):
    """The quotes of the row that starts on a line do not fit the dialect."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool = True
    backslash: bool = False

    def records(self, lines: Iterable[str], *, strict: bool) -> Iterator[tuple[int, list[str]]]:
        """Each row with the number of its first line. An empty line is an empty row."""
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        if not self.quoted:
            for at, line in enumerate(lines, 1):
                text = line.rstrip("\r\n")
                yield at, text.split(self.delimiter.strip(" ") or None) if text else []
            return
        if self.backslash:
            lines = (re.sub(r'\\(["\\])', _doubled, line) for line in lines)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        # Spaces after a closing quote are padding.
        delimiter = re.escape(self.delimiter)
        lines = (
            re.sub(f'(?<=[^"{delimiter} ]") +(?={delimiter}|\r?$)', "", line)
            if '" ' in line and self.delimiter != " "
            else line
            for line in lines
        )
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict)
        at = 1
        try:
            for row in reader:
                yield at, row
                at = reader.line_num + 1
        except csv.Error as error:
            if strict:
                raise _QuotingError(at) from error


def _doubled(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"


def _dialect(lines: Sequence[str], columns: int) -> Dialect:
    """The delimiter that cuts the most lines into the same number of cells, `columns` or more.

    One that sets a usual column name apart counts double, and a space half: it is also in titles.
    """
    marks = DELIMITERS if columns > 1 else DELIMITERS[:-1]
    uncommented = [line for line in lines if not line.startswith("# ")]
    cut = {
        dialect: [row for _, row in dialect.records(uncommented, strict=False)]
        for dialect in (Dialect(mark, quoted=mark != "::") for mark in marks)
    }

    def score(dialect: Dialect) -> float:
        widths = Counter(len(row) for row in cut[dialect] if len(row) > 1)
        evenness = max(
            (n if width >= columns else n * 0.6 for width, n in widths.items()), default=0
        )
        cells = (cell for row in cut[dialect][:10] if len(row) > 1 for cell in row[:10])
        named = any(plain(cell) in ALL_NAMES and not re.search("[,;|:\t]", cell) for cell in cells)
        return evenness * (2 if named else 1) / (2 if dialect.delimiter == " " else 1)

    best = max(cut, key=score)
    return best if score(best) else Dialect(",")


def read(
    session: Session,
    text: Text,
    name: str,
    reading: Reading,
    columns: int,
    *,
    sheet: bool = False,
) -> Grid:
    """`columns` is the fewest that the file should have. A `sheet` is a workbook's, as CSV."""
    lines = list(_bounded(text.lines(), 2 * MAX_LINE))
    dialect = Dialect(",") if sheet else _dialect(lines, columns)
    if not text.has_quotes:
        dialect = replace(dialect, quoted=False)
    rows = _sample(text, dialect)
    if not any(map(any, rows)):
        raise RecsqlError(f"{name} is empty.")
    check_width(name, max(map(len, rows)))

    start, has_header = header.find_start(rows, reading)
    skip = start + has_header
    names = _aligned(rows[start], rows[skip:]) if has_header else None
    width = len(names) if names else max(map(header.used_width, rows[skip:]))
    spaced = any(line.partition(dialect.delimiter)[2][:1] == " " for line in lines[start:][:1])
    shape = header.Shape([row for row in rows[skip:] if any(row)], spaced=spaced)
    for at, row in enumerate(rows[:start], 1):
        if "\n" not in "".join(row) and shape.could_be_rating(row, above_header=has_header):
            raise RecsqlError(
                f"{name}, {'row' if sheet else 'line'} {at}: {quote(_shown(row))} stands above the "
                "table, but could be data.\nRemove it, or write it as a full row like the others, "
                "below a header."
            )
    guarded = bool(names and {"user_id", "item_id"} & {*names} and OWN_COLUMNS & {*names})

    def unguarded(query: str) -> str:
        return str(sql.without_guards(query, width)) if guarded else query

    def exact() -> str:
        return unguarded(_rewritten(session, text, name, dialect, skip, width, shape)[0])

    query = direct = _direct(session, text, dialect, skip, width, shape)
    if query is None:
        query, dialect = _rewritten(session, text, name, dialect, skip, width, shape)
        rows = _sample(text, dialect)
        names = _aligned(rows[start], rows[skip:]) if has_header else None

    def locate(index: int) -> str:
        records = enumerate(dialect.records(text.lines(), strict=False), 1)
        filled = ((row, line) for row, (line, cells) in islice(records, skip, None) if cells)
        row, line = next(islice(filled, index, None))
        return f"row {row}" if sheet else f"line {line}"

    return Grid(
        name=name,
        query=unguarded(query),
        kinds=["text"] * width,
        header=names,
        sample=[_fitted(row, width) for row in rows[skip:] if any(row) and row != names],
        locate=locate,
        from_text=True,
        padded=text.has_spaces
        or text.has_quotes
        or not text.is_ascii
        or (text.has_tabs and dialect.delimiter != "\t"),
        headings=[_shown(row) for row in rows[:start] if row],
        exact_query=exact if direct and dialect.quoted else None,
        count_empty_lines=lambda read: text.count_empty_lines(read + sum(map(bool, rows[:skip]))),
    )


def _shown(row: Sequence[str]) -> str:
    return ", ".join(filter(None, row))


def _bounded(lines: Iterable[str], size: int) -> Iterator[str]:
    for line in islice(lines, SAMPLE_ROWS):
        yield line
        if (size := size - len(line)) < 0:
            return


def _sample(text: Text, dialect: Dialect) -> list[list[str]]:
    rows: list[list[str]] = []
    cells = 0
    for _, row in islice(dialect.records(text.lines(), strict=False), SAMPLE_ROWS):
        rows.append([cell.strip(SPACES) for cell in row])
        if (cells := cells + len(row)) > SAMPLE_CELLS and len(rows) > 20:
            break
    return rows


def _fitted(row: Sequence[str], width: int, filler: str = "") -> list[str]:
    return [*row[:width], *[filler] * (width - len(row))]


def _aligned(names: list[str], body: Sequence[Sequence[str]]) -> list[str]:
    """R's write.table puts no heading over its row names. Rows of ratings it merely numbers."""
    rows = [row for row in body if row]
    firsts = [row[0] for row in rows]
    one_short = all(len(row) == len(names) + 1 for row in rows) and any(row[-1] for row in rows)
    long = sum(plain(name) in ALL_NAMES for name in names) > 1
    distinct = sorted(set(numbers(firsts))) if long else set(firsts)
    return ["", *names] if one_short and len(distinct) == len(firsts) else names


def _buffer_size(path: Path) -> int:
    """More than the longest line. A thread reads one buffer, best a row group's worth or more."""
    size = path.stat().st_size
    return min(size + 1024, MAX_LINE * (2 if size < 32 * MAX_LINE else 4))


def sql_path(path: Path) -> str:
    """A path as a literal in which DuckDB sees no pattern."""
    return str(sql.text(re.sub(r"[*?[]", r"[\g<0>]", str(path.absolute()))))


def _direct(
    session: Session, text: Text, dialect: Dialect, skip: int, width: int, shape: header.Shape
) -> str | None:
    """The query for a file that DuckDB reads as it is."""
    path = text.path
    query = str(sql.read_delimited(sql_path(path), dialect, skip, width, _buffer_size(path)))
    if dialect.delimiter == " " and (
        text.has_tabs or text.has_quotes or _holds(text, b"  ", b"\n ")
    ):
        return None
    if dialect.quoted:
        # DuckDB would keep as text the quotes that come after two spaces.
        if text.has_spaces and _holds(text, b'  "'):
            return None
        try:
            ((rows,),) = session.probe(f"select count(*) from {query}")
            if skip + rows + text.count_empty_lines(skip + rows) < text.line_count:
                deque(_unswallowed(dialect.records(text.lines(), strict=False), dialect, shape), 0)
        except (duckdb.InvalidInputException, duckdb.NotImplementedException, _QuotingError):
            return None
    return query


def _unswallowed(
    records: Iterable[tuple[int, list[str]]], dialect: Dialect, shape: header.Shape
) -> Iterator[list[str]]:
    """The rows. A cell of several lines that are rows themselves was opened by a stray quote."""
    for at, row in records:
        if "\n" in (whole := dialect.delimiter.join(row)):
            fit = [shape.is_row(it.split(dialect.delimiter)) for it in whole.splitlines() if it]
            if sum(fit) > max(len(fit) / 2, 1):
                raise _QuotingError(at)
        yield row


def _holds(text: Text, *needles: bytes) -> bool:
    return any(needle in b"\n" + block for block in text.blocks() for needle in needles)


def _rewritten(
    session: Session,
    text: Text,
    name: str,
    dialect: Dialect,
    skip: int,
    width: int,
    shape: header.Shape,
) -> tuple[str, Dialect]:
    """The query for a regular copy of the rows, and the dialect that could read them."""
    dialects = [dialect, replace(dialect, backslash=True)]
    if dialect.delimiter in "\t|":
        dialects.append(replace(dialect, quoted=False))
    copy, lines = session.scratch_file(), []
    # A space of no width, which is trimmed from ids, sets a quoted "NA" apart from a bare one.
    quoted_id = re.compile(f'(?<!")"({"|".join(map(re.escape, NOBODY))})"(?!")')
    for attempt in dialects:
        try:
            with copy.open("w", encoding="utf-8", newline="") as file:
                marked = (quoted_id.sub('"\\1\u200b"', line) for line in text.lines())
                records = attempt.records(marked if attempt.quoted else text.lines(), strict=True)
                csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(
                    [*_fitted(row, width, ABSENT), "".join(row[width:])]
                    for row in islice(_unswallowed(records, attempt, shape), skip, None)
                    if row
                )
        except _QuotingError as error:
            lines.append(error.args[0])
        else:
            return str(sql.read_regular(sql_path(copy), width, _buffer_size(copy))), attempt
    raise RecsqlError(
        f'{name}, line {max(lines)}: a quote (") is opened and not closed where its cell ends.\n'
        'Close it, or write a quote inside a quoted cell as "".'
    )
