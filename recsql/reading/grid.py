"""The one shape that every source takes before its columns are understood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from recsql.errors import RecsqlError
from recsql.messages import quote, some
from recsql.settings import Column

Kind: TypeAlias = Literal["text", "integer", "number", "decimal", "time"]

SAMPLE_ROWS = 200
MAX_COLUMNS = 20_000


@dataclass(frozen=True)
class Grid:
    """Rows below the header, as a relation with columns `c0`, `c1`, ... and `row_index`.

    In text, an empty cell is '', and one that its line does not reach is null.
    """

    name: str
    query: str
    kinds: Sequence[Kind]
    header: Sequence[str] | None
    sample: Sequence[Sequence[str]]
    locate: Callable[[int], str] = lambda row: f"row {row + 1}"
    # Text and workbooks may hold titles, totals and cells beyond the last column (`extra`).
    from_text: bool = False
    is_sheet: bool = False
    # False where no cell can have spaces round it.
    padded: bool = True
    # The lines above the table.
    headings: Sequence[str] = ()
    # For text with quotes: a slower query, in which a quoted "NA" differs from a bare one.
    exact_query: Callable[[], str] | None = None
    # Takes the number of rows that the query gave, or 0 if that is not known.
    count_empty_lines: Callable[[int], int] = lambda rows: 0
    # The column that holds a DataFrame's index.
    index: int | None = None

    @property
    def relation(self) -> str:
        # DuckDB reads in parallel only while nothing asks for `row_index`.
        return f"(select *, row_number() over () - 1 as row_index from {self.query})"

    @property
    def width(self) -> int:
        return len(self.kinds)

    def values(self, at: int) -> list[str]:
        """The filled cells of a column in the sample."""
        return [row[at] for row in self.sample if row[at]]

    def repeats(self, *columns: int) -> bool:
        """Whether two rows of the sample are the same in these columns."""
        keys = [key for row in self.sample if any(key := tuple(row[at] for at in columns))]
        return len(set(keys)) < len(keys)

    def heading(self, at: int) -> str:
        return self.header[at] if self.header else ""

    def label(self, at: int) -> str:
        if self.heading(at):
            return quote(self.heading(at))
        return "the index" if at == self.index else f"column {at + 1}"

    def listing(self) -> str:
        if self.header:
            return f"Its columns are {some(name for name in self.header if name)}."
        return f"It has no header, and starts {some(self.sample[0] if self.sample else [])}."

    def find(self, column: Column, option: str) -> int:
        """A column by its name, by its name in any case, or by its position from 1."""
        name, header = str(column).strip(), self.header or []
        named = [at for at, heading in enumerate(header) if heading == name] or [
            at for at, heading in enumerate(header) if heading.lower() == name.lower()
        ]
        if len(named) > 1:
            raise RecsqlError(
                f"{self.name} has {len(named)} columns called {quote(name)}. "
                f"Give a position, such as {option} {named[0] + 1}."
            )
        if named:
            return named[0]
        if name.isdecimal() and 1 <= int(name) <= self.width:
            return int(name) - 1
        raise RecsqlError(f"{self.name} has no column {quote(name)} ({option}). {self.listing()}")


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise RecsqlError(
            f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save it with one row per rating: user, item, rating."
        )
