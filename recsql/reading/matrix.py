"""Decides, from all its rows, which columns of a matrix are items."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from recsql.engine.session import Row, Session
from recsql.errors import RecsqlError
from recsql.messages import quote
from recsql.reading.grid import Grid
from recsql.reading.layout import SMALL_SCALE, Layout
from recsql.reading.vocabulary import Rules
from recsql.templates import sql


@dataclass(frozen=True)
class Matrix:
    cells: str
    items: int
    skipped: Sequence[str]
    empty_cells: int
    headings: int


def read(session: Session, grid: Grid, layout: Layout, rules: Rules, last_user: int) -> Matrix:
    everything = sql.matrix_cells(grid, layout, rules, list(layout.items))
    columns = session.rows(sql.matrix_columns(everything, rules))
    rated = [column for column in columns if column.most is not None]
    if not rated:
        raise RecsqlError(f"{grid.name} has no column with a number in it. {grid.listing()}")
    for column in rated:
        _check_column(grid, column)
    if rules.scale is None:
        _check_scale(grid, rated)

    items = [column.column_index for column in rated]
    names = [grid.heading(at) for at in range(grid.width)]
    if not grid.header:
        for place, at in enumerate(layout.items, 1):
            names[at] = str(place)
    skipped = [
        column.column_index
        for column in columns
        if column.most is None and (grid.heading(column.column_index) or column.word)
    ]
    return Matrix(
        cells=sql.matrix_ratings(sql.matrix_cells(grid, layout, rules, items, last_user), names),
        items=len(items),
        skipped=[grid.label(at) for at in sorted([*layout.skipped, *skipped])],
        empty_cells=sum(column.empty for column in rated),
        headings=rated[0].headings,
    )


def _ignore(grid: Grid, column: Row) -> str:
    return (
        f"--ignore {shlex.quote(grid.heading(column.column_index) or str(column.column_index + 1))}"
    )


def _check_column(grid: Grid, column: Row) -> None:
    label = grid.label(column.column_index)
    if column.word is not None:
        raise RecsqlError(
            f"{grid.name}: {label} mixes numbers with words such as {quote(column.word)}.\n"
            f'Pass --missing {quote(column.word.strip())} if that means "not rated", '
            f"or {_ignore(grid, column)} if the column is no item."
        )
    if grid.header and not grid.heading(column.column_index):
        raise RecsqlError(
            f"{grid.name}: {label} holds numbers and has no heading.\n"
            f"Give it one, or pass {_ignore(grid, column)}."
        )


def _check_scale(grid: Grid, columns: Sequence[Row]) -> None:
    """A column is off the scale if all of it, or most of many values, lie far above the usual."""
    usual = sorted(column.most for column in columns)[(len(columns) - 1) // 2]
    for column in columns:
        mostly = column.n_values > 3 and column.middle > max(2 * usual, SMALL_SCALE)
        if mostly or column.least > max(1.5 * usual, SMALL_SCALE):
            raise RecsqlError(
                f"{grid.name}: {grid.label(column.column_index)} runs from {column.least:g} to "
                f"{column.most:g}, off the scale of the other columns. {grid.listing()}\n"
                f"Pass {_ignore(grid, column)} if it is no item, --user if it holds the users, or "
                "--scale MIN MAX if these are ratings. For one rating per row, name the columns "
                "with --user, --item and --rating."
            )
