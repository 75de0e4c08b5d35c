"""Which column is what, and whether a grid is long or a matrix. Where that is open, it asks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from recsql.errors import RecsqlError
from recsql.reading.grid import Grid
from recsql.reading.vocabulary import NAMES, TOTALS, is_numeric, is_word, number, numbers, plain
from recsql.settings import Reading

OPTIONS = {role: f"--{role}" for role in NAMES} | {"split": "--split-column"}
LONG = ("user", "item", "rating")
SMALL_SCALE = 10


@dataclass(frozen=True)
class Layout:
    roles: Mapping[str, int]
    # The columns of a matrix that may be items. A long grid has none.
    items: Sequence[int] = ()
    skipped: Sequence[int] = ()
    # Columns in which a row of a matrix repeats the header only if it is the header again.
    telltales: Sequence[int] = ()


class Columns:
    """The columns of a grid that have no role yet."""

    def __init__(self, grid: Grid, reading: Reading) -> None:
        self.grid = grid
        given = {role: getattr(reading, role) for role in NAMES} | {"split": reading.split_column}
        self.roles = {
            role: grid.find(column, OPTIONS[role])
            for role, column in given.items()
            if column is not None
        }
        if len(set(self.roles.values())) < len(self.roles):
            raise RecsqlError(f"{grid.name}: two options name the same column. {grid.listing()}")
        self._ignored = {grid.find(column, "--ignore") for column in reading.ignore}

    @property
    def free(self) -> list[int]:
        taken = self._ignored | set(self.roles.values())
        return [at for at in range(self.grid.width) if at not in taken]

    def candidates(self, role: str) -> list[int]:
        """The free columns with the surest of a role's usual names."""
        names = {at: plain(self.grid.heading(at)) for at in self.free}
        found = ([at for at, name in names.items() if name in group] for group in NAMES[role])
        return next(filter(None, found), [])

    def take_named(self, roles: Iterable[str]) -> None:
        for role in roles:
            found = [] if role in self.roles else self.candidates(role)
            if len(found) > 1 and role != "time":
                labels = " and ".join(f"{self.grid.label(at)} (column {at + 1})" for at in found)
                raise RecsqlError(
                    f"{self.grid.name}: {labels} could each be the {role}. "
                    f"Choose one with {OPTIONS[role]}, or pass --wide if each column is an item."
                )
            if found:
                self.roles[role] = found[0]

    def take_in_order(self, roles: Iterable[str]) -> None:
        open_roles = [role for role in roles if role not in self.roles]
        self.roles |= dict(zip(open_roles, self.free, strict=False))

    def require(self, roles: Iterable[str], advice: str) -> Layout:
        if lacking := [role for role in roles if role not in self.roles]:
            options = [OPTIONS[role] for role in lacking]
            raise RecsqlError(
                f"{self.grid.name}: no column is known as the {' or the '.join(lacking)}. "
                f"{self.grid.listing()}\n{advice.format(' and '.join(options))}"
            )
        return Layout(self.roles)


def of_ratings(grid: Grid, reading: Reading, *, one_user: bool = False) -> Layout:
    """With `one_user`, two columns of item and rating are enough."""
    if not grid.sample:
        raise RecsqlError(f"{grid.name} has a header and no rows.")
    columns = Columns(grid, reading)
    if reading.wide:
        return _matrix(columns, sure=True)
    if one_user and len([at for at in columns.free if grid.heading(at) or not grid.header]) == 2:
        columns.take_named(["item", "rating"])
        columns.take_in_order(["item", "rating"])
        return Layout(columns.roles)

    asked_long = "item" in columns.roles or "rating" in columns.roles
    if grid.header:
        # "Name" may head the users of a matrix; any other item's or rating's name means long.
        named = {*columns.candidates("item"), *columns.candidates("rating")}
        if not asked_long and named <= set(columns.candidates("user")):
            return _matrix(columns, sure=False)
        columns.take_named(NAMES)
    else:
        width = len(columns.free) + len(columns.roles.keys() - {"split"})
        if not asked_long and width > 4:
            return _matrix(columns, sure=False)
        if not columns.roles.keys() & set(LONG) and _could_be_matrix(grid, columns.free):
            raise _undecided(grid, "its columns fit one small scale")
        columns.take_in_order(NAMES if width <= 4 else [])
    needed = LONG[1:] if one_user else LONG
    return columns.require(needed, "Name it with {}, or pass --wide if each column is an item.")


def _undecided(grid: Grid, reason: str) -> RecsqlError:
    return RecsqlError(
        f"{grid.name}: cannot tell whether a row is one rating or one user, as {reason}. "
        f"{grid.listing()}\nFor one rating per row, name or number the columns with --user, "
        "--item and --rating. For a matrix of users by items, pass --wide."
    )


def _is_small(grid: Grid, at: int) -> bool:
    cells = grid.values(at)
    return not any(map(is_word, cells)) and all(abs(it) <= SMALL_SCALE for it in numbers(cells))


def _repeats(grid: Grid, *columns: int) -> bool:
    keys = [key for row in grid.sample if any(key := tuple(row[at] for at in columns))]
    return len(set(keys)) < len(keys)


def _could_be_matrix(grid: Grid, free: Sequence[int]) -> bool:
    if len(free) < 3 or not all(_is_small(grid, at) for at in free[1:]):
        return False
    return _is_small(grid, free[0]) or (len(grid.sample) > 1 and not _repeats(grid, free[0]))


def _counts_rows(grid: Grid, at: int) -> bool:
    values = numbers(grid.values(at))
    return len(values) > 2 and values in (
        list(range(len(grid.sample))),
        list(range(1, len(grid.sample) + 1)),
    )


def _user_column(columns: Columns) -> int | None:
    """The first column of a matrix, if it holds names or ids rather than ratings."""
    grid = columns.grid
    filled = [at for at in columns.free if grid.values(at) or grid.heading(at)]
    if grid.index in filled and (grid.heading(grid.index) or not _counts_rows(grid, grid.index)):
        return grid.index
    for at in filled[:2]:
        cells = grid.values(at)
        if cells and not is_numeric(cells) and not re.match(r"\d+[-/.]\d+[-/.]\d", cells[0]):
            return at if at == filled[0] or _counts_rows(grid, filled[0]) else None
    if not filled:
        return None
    first, others = filled[0], numbers(cell for at in filled[1:] for cell in grid.values(at))
    values = numbers(grid.values(first))
    unnamed = bool(grid.header) and plain(grid.heading(first)) in ("", "id", "unnamed0", "index")
    beyond = bool(values) and max(values) > 2 * max([*others, SMALL_SCALE / 2])
    if unnamed or _counts_rows(grid, first) or (beyond and not grid.header):
        return first
    if beyond and plain(grid.heading(first)).endswith(("id", "no", "nr", "number")):
        return first
    return grid.index


def _matrix(columns: Columns, *, sure: bool) -> Layout:
    grid = columns.grid
    columns.take_named(["time", "user"])
    if "user" not in columns.roles and (found := _user_column(columns)) is not None:
        columns.roles["user"] = found
        if sure and _repeats(grid, found):
            raise RecsqlError(
                f"{grid.name}: {grid.label(found)} repeats, so it may not hold the users.\n"
                "Name the users' column with --user, or leave this one out with --ignore."
            )
    user = columns.roles.get("user")

    def is_item(at: int) -> bool:
        heading = grid.heading(at)
        if at == grid.index or re.match(TOTALS, heading):
            return False
        return not (plain(heading) in ("", "id", "unnamed0") and _counts_rows(grid, at))

    items = [at for at in columns.free if is_item(at)]
    if not sure:
        rated = [at for at in items if grid.heading(at) or grid.values(at)]
        if user is not None and _repeats(grid, user):
            raise _undecided(grid, f"{grid.label(user)} repeats")
        wordy = [at for at in rated if grid.values(at) and not numbers(grid.values(at))]
        if len(rated) - len(wordy) < 2:
            raise _undecided(grid, "it has no usual column names and no two columns of ratings")
        if not columns.roles and _could_be_long(grid, rated):
            raise _undecided(grid, f"{grid.label(rated[0])} repeats and could hold users")
    if not items:
        raise RecsqlError(f"{grid.name} has no columns of ratings. {grid.listing()}")

    telltales = [at for at in [user, items[0]] if at is not None and grid.header]
    if all(number(grid.heading(at)) is not None for at in telltales):
        telltales = []
    skipped = sorted(set(columns.free) - {*items, grid.index})
    return Layout(columns.roles, items, skipped, telltales)


def _could_be_long(grid: Grid, columns: Sequence[int]) -> bool:
    """Its first two columns look like users and items: always filled, and never the same pair."""
    return (
        len(columns) > 2
        and len(grid.sample) > 3
        and all(len(grid.values(at)) == len(grid.sample) for at in columns[:3])
        and _repeats(grid, columns[0])
        and not _repeats(grid, *columns[:2])
        and (len(columns) <= 4 or not all(_is_small(grid, at) for at in columns[:2]))
        and len(columns) <= SMALL_SCALE
    )
