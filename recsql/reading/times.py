"""How a column of times is written. What one cell leaves open, the whole column may settle."""

import re

import duckdb

from recsql.engine.session import Session
from recsql.errors import UsageError
from recsql.reading.grid import Grid
from recsql.reading.vocabulary import numbers
from recsql.templates import sql

# Numbers that are no count from 1970 if the whole column lies in one of these ranges.
NUMBER_STYLES = (("days", 20_000, 80_000), ("digits", 19e6, 21e6), ("digits", 19e12, 21e12))


def expression(session: Session, grid: Grid, at: int, time_format: str | None) -> str:
    """The SQL that reads the column's cells."""
    if not time_format:
        style, order = _number_style(session, grid, at), _date_order(session, grid, at)
        return str(sql.time_from(grid.kinds[at], style, order, None))
    try:
        session.probe(f"select try_strptime('', {sql.text(time_format)})")
    except duckdb.Error as error:
        raise UsageError(f"--time-format: {str(error).splitlines()[0]}") from error
    return str(sql.time_from(grid.kinds[at], None, None, time_format))


def _number_style(session: Session, grid: Grid, at: int) -> str | None:
    seen = numbers(grid.values(at))
    for style, low, high in NUMBER_STYLES:
        if seen and low <= min(seen) and max(seen) <= high:
            outside = (
                f"{grid.relation} where try_cast(c{at} as double) not between {low} and {high}"
            )
            return None if session.count(outside) else style
    return None


def _date_order(session: Session, grid: Grid, at: int) -> str | None:
    if not any(re.match(r"\d\d?[-/.] ?\d\d?[-/.]", cell) for cell in grid.values(at)):
        return None
    seen = session.row(sql.date_orders(grid.relation, f"cast(c{at} as varchar)"))
    if bool(seen.day_first) == bool(seen.month_first):
        return None
    return "%d/%m" if seen.day_first else "%m/%d"
