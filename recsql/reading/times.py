"""Which columns hold times, and how they are written. A column settles what a cell cannot."""

import re
from collections.abc import Mapping, Sequence

import duckdb

from recsql.engine.session import Session
from recsql.errors import UsageError
from recsql.reading.grid import Grid
from recsql.reading.vocabulary import is_missing, numbers, plain
from recsql.templates import sql

# Numbers that are no count from 1970 if the whole column lies in one of these ranges.
NUMBER_STYLES = (("days", 20_000, 80_000), ("digits", 19e6, 21e6), ("digits", 19e12, 21e12))
DATE = (
    r"(?i)\d{1,4}([-/.]) ?(\d\d?|[a-z]{3})\1 ?\d|(\w+, )?(\d\d? [a-z]{3,9}|[a-z]{3,9} \d\d?,) \d{4}"
)
CLOCK = r"(?i)\d\d?:\d\d(:\d\d(\.\d+)?)?(\s?[ap]m)?$"
EPOCH = r"[1-9]\d{8}(\d(\d{3}){0,3})?(\.\d+)?$"
# The date of a user or an item, and not of their meeting.
OTHER_DATES = r"birth|dob|born|release|publi|premier|launch|join|sign|regist|since|expir"


def _holds(grid: Grid, at: int, pattern: str) -> bool:
    cells = [cell for cell in grid.values(at) if not is_missing(cell)]
    return sum(bool(re.match(pattern, cell)) for cell in cells) > len(cells) / 2


def look_like_times(grid: Grid, at: int) -> bool:
    return _holds(grid, at, DATE) or _holds(grid, at, EPOCH)


def find(grid: Grid, named: int | None, free: Sequence[int]) -> dict[str, int]:
    """The `time`, if need be by its values, and the `clock` if the time of day stands apart."""

    def is_time(at: int) -> bool:
        name = plain(grid.heading(at))
        counted = min(numbers(grid.values(at)), default=0) >= NUMBER_STYLES[0][1]
        says_so = (counted and name.endswith(("date", "stamp"))) or (
            re.search("date|time|ed(at|on)$|ts$", name) and _holds(grid, at, EPOCH)
        )
        return bool(says_so or _holds(grid, at, DATE)) and not re.search(OTHER_DATES, name)

    time = named
    if named is None or _holds(grid, named, CLOCK):
        time = next(filter(is_time, free), named)
    if time is None:
        return {}
    if any(re.search(r"[1-9]\d?:\d|:\d?[1-9]|^\d{9}", cell) for cell in grid.values(time)):
        return {"time": time}
    beside = [at for at in free if abs(at - time) == 1 or "time" in plain(grid.heading(at))]
    clocks = [at for at in [named, *beside] if at is not None and _holds(grid, at, CLOCK)]
    return {"time": time} | ({"clock": clocks[0]} if clocks and clocks[0] != time else {})


def expression(
    session: Session, grid: Grid, roles: Mapping[str, int], time_format: str | None
) -> str:
    """The SQL that reads a row's time."""
    time = _of_column(session, grid, roles["time"], time_format)
    return str(sql.with_clock(time)) if "clock" in roles else time


def _of_column(session: Session, grid: Grid, at: int, time_format: str | None) -> str:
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
    # Days take many more values than years.
    if seen.year_first and seen.n_firsts < 3 * seen.n_lasts + 3:
        return "%y/%m" if seen.n_lasts >= max(3 * seen.n_firsts, 13) else None
    if bool(seen.day_first) == bool(seen.month_first):
        return None
    return "%d/%m" if seen.day_first else "%m/%d"
