"""Which column is what, and whether a grid is long or a matrix. Where that is open, it asks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from recsql.errors import RecsqlError
from recsql.messages import some
from recsql.reading import summaries, times
from recsql.reading.grid import Grid
from recsql.reading.vocabulary import (
    COUNTS,
    NAMES,
    TOTALS,
    is_numeric,
    is_word,
    number,
    numbers,
    plain,
    rules,
)
from recsql.settings import Reading

OPTIONS = {role: f"--{role}" for role in NAMES} | {"split": "--split-column"}
LONG = ("user", "item", "rating")
SMALL_SCALE = 10
WIDE_SCALE = 100
UNNAMED = ("", "id", "unnamed0", "index")


@dataclass(frozen=True)
class Layout:
    roles: Mapping[str, int]
    # The columns of a matrix that may be items. A long grid has none.
    items: Sequence[int] = ()
    skipped: Sequence[int] = ()
    # Columns in which a row of a matrix repeats the header only if it is the header again.
    telltales: Sequence[int] = ()
    # The rows of a matrix that sum up the others.
    summaries: Sequence[int] = ()
    # Whether the rows are purchases or plays. Their "rating" is then a count, if they have one.
    implicit: bool = False

    @property
    def ids(self) -> list[int]:
        return [self.roles[role] for role in ("user", "item") if role in self.roles]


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

    @property
    def width(self) -> int:
        return len(self.free) + len(self.roles.keys() - {"split"})

    @property
    def filled(self) -> list[int]:
        """The free columns that hold something besides the rows' numbers."""
        return [at for at in self.free if not _is_filler(self.grid, at)]

    def named(self, groups: Iterable[set[str]]) -> list[int]:
        """The free columns with the surest of these names, less those that are mostly empty."""
        names = {at: plain(self.grid.heading(at)) for at in self.free}
        found = ([at for at, name in names.items() if name in group] for group in groups)
        sizes = {at: len(self.grid.values(at)) for at in next(filter(None, found), [])}
        return [at for at, size in sizes.items() if 2 * size >= max(sizes.values())]

    def candidates(self, role: str) -> list[int]:
        return self.named(NAMES[role])

    def take(self, role: str, found: Sequence[int]) -> None:
        if role in self.roles or not found:
            return
        if len(found) > 1:
            labels = " and ".join(f"{self.grid.label(at)} (column {at + 1})" for at in found)
            raise RecsqlError(
                f"{self.grid.name}: {labels} could each be the {role}. "
                f"Choose one with {OPTIONS[role]}."
            )
        self.roles[role] = found[0]

    def take_named(self, roles: Iterable[str]) -> None:
        for role in roles:
            self.take(role, self.candidates(role))

    def take_time(self, named: Sequence[int]) -> None:
        self.take("time", named[:1])
        self.roles |= times.find(self.grid, self.roles.get("time"), self.free)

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


def of_ratings(
    grid: Grid, reading: Reading, *, one_user: bool = False, rated: bool = False
) -> Layout:
    """With `one_user`, no column of users is needed. `rated` rows do not turn out implicit."""
    if not grid.sample:
        raise RecsqlError(f"{grid.name} has a header and no rows.")
    columns = Columns(grid, reading)
    roles = columns.roles
    if reading.wide:
        return _matrix(columns, reading)
    narrow = one_user and len(columns.filled) + len(roles.keys() - {"time"}) <= 2
    if not roles.keys() & {"item", "rating"} and not (narrow and grid.header):
        # "Name" may head the users of a matrix; any other item's or rating's name means long.
        named = {*columns.candidates("item"), *columns.candidates("rating")}
        wide = named <= set(columns.candidates("user")) if grid.header else columns.width > 4
        if wide:
            return _matrix(columns, reading)

    if grid.header:
        _by_name(columns, reading, one_user=one_user)
    else:
        _by_position(columns, reading, one_user=one_user)
    bare = "rating" not in roles and not columns.filled and not (rated or reading.scale)
    implicit = reading.implicit or bare
    needed = LONG[one_user : 2 if implicit else 3]
    columns.require(needed, _advice(columns, reading, one_user=one_user, rated=rated))
    if bare and not grid.header and reading.header is None:
        _check_first_pair(grid, roles)
    return Layout(roles, implicit=implicit)


def _by_name(columns: Columns, reading: Reading, *, one_user: bool) -> None:
    grid, roles = columns.grid, columns.roles
    if reading.implicit:
        columns.take("rating", columns.named(COUNTS))
    columns.take_named(["rating"])
    if not one_user:
        columns.take_named(["user", "item"])
        columns.take_time(columns.candidates("time"))
        return
    # The catalogue will show which column names the items best. A "Name" may be a title.
    columns.take("item", columns.candidates("item")[:1])
    users = columns.candidates("user")
    columns.take(
        "user", [it for it in users if plain(grid.heading(it)) != "name" or grid.repeats(it)]
    )
    columns.take_time(columns.candidates("time"))
    if len(columns.filled) + len(roles.keys() & {"item", "rating"}) <= 2 and "user" not in roles:
        for role in ("item", "rating")[: 2 - reading.implicit]:
            columns.take(role, columns.filled[:1])
    headings = {at: plain(grid.heading(at)) for at in columns.free}
    columns.take("item", [at for at, it in headings.items() if it.endswith("title")][:1])
    columns.take("item", [at for at, it in headings.items() if it == "id"])


def _by_position(columns: Columns, reading: Reading, *, one_user: bool) -> None:
    """User, item, rating and time, unless the values speak for another order."""
    grid, roles, free = columns.grid, columns.roles, columns.free
    width = columns.width
    if width > 4:
        return
    if one_user and width <= 2 and "user" not in roles:
        counted = width == 2 and (not reading.implicit or not grid.repeats(0))
        columns.take_in_order(["item", "rating"] if counted or width == 1 else LONG)
        return
    unaided = not roles.keys() & set(LONG) and not reading.implicit
    if unaided and _could_be_matrix(grid, free):
        raise _undecided(grid, "its columns fit one small scale")
    if width == 3 and free and "rating" not in roles and times.look_like_times(grid, free[-1]):
        columns.take("time", free[-1:])
    columns.take_in_order(NAMES)
    small = [at for at in free[1:] if numbers(grid.values(at)) and _is_small(grid, at)]
    rating = roles.get("rating")
    doubtful = unaided and rating is None
    if rating in free and not reading.implicit:
        values = numbers(grid.values(rating))
        large = 2 * sum(abs(it) > SMALL_SCALE for it in values) > len(values)
        doubtful = large or roles.get("time") in small
    if doubtful and small:
        raise RecsqlError(
            f"{grid.name}: {grid.label(small[-1])} looks like ratings, but the usual order is "
            f"user, item, rating, time. {grid.listing()}\nNumber the columns with --user, --item "
            "and --rating, or pass --implicit if these are purchases or plays."
        )


def _check_first_pair(grid: Grid, roles: Mapping[str, int]) -> None:
    """Without numbers below it, nothing tells an unusual header from a row."""
    first = grid.sample[0]
    alone = all(grid.values(at).count(first[at]) == 1 for at in roles.values())
    if alone and not re.search(r"\d", "".join(first)):
        raise RecsqlError(
            f"{grid.name} starts {some(first)}.\nIf that is a header, name its columns with --user "
            "and --item. Else pass --no-header."
        )


def _advice(columns: Columns, reading: Reading, *, one_user: bool, rated: bool) -> str:
    """The ways on where a role has no column, each only if it could work."""
    grid, roles = columns.grid, columns.roles
    advice = "Name it with {}."
    if "rating" not in roles and not (reading.implicit or rated):
        advice += " For purchases, plays or clicks, pass --implicit."
    rated_columns = [
        at for at in range(1, grid.width) if grid.values(at) and _is_small(grid, at, WIDE_SCALE)
    ]
    if len(rated_columns) > 1 and not grid.repeats(roles.get("user", 0)):
        advice += " If each column is an item, pass --wide."
    if "rating" in roles and not one_user and not ("user" in roles and grid.repeats(roles["user"])):
        advice += " One person's own ratings are for `recsql recommend --ratings FILE`."
    return advice


def _undecided(grid: Grid, reason: str) -> RecsqlError:
    numeric = sum(bool(numbers(grid.values(at))) for at in range(1, grid.width))
    return RecsqlError(
        f"{grid.name}: cannot tell whether a row is one rating or one user, as {reason}. "
        f"{grid.listing()}\nFor one rating per row, name or number the columns with --user, "
        "--item and --rating; for purchases or plays, with --user and --item beside --implicit."
        + (" For a matrix of users by items, pass --wide." if numeric > 1 else "")
    )


def _is_small(grid: Grid, at: int, reach: float = SMALL_SCALE) -> bool:
    cells = grid.values(at)
    return not any(map(is_word, cells)) and all(abs(it) <= reach for it in numbers(cells))


def _could_be_matrix(grid: Grid, free: Sequence[int]) -> bool:
    if len(free) < 3 or not all(_is_small(grid, at) for at in free[1:]):
        return False
    return _is_small(grid, free[0]) or (len(grid.sample) > 1 and not grid.repeats(free[0]))


def _is_filler(grid: Grid, at: int) -> bool:
    if plain(grid.heading(at)) not in UNNAMED:
        return False
    numbering = at == grid.index or bool(grid.heading(at)) or _counts_rows(grid, at)
    return not grid.values(at) or (bool(grid.header) and numbering)


def _counts_rows(grid: Grid, at: int) -> bool:
    """Its numbers run on from 0 or 1, down to the last row or to a few rows of totals."""
    values = numbers(grid.values(at))
    if len(values) < max(3, len(grid.sample) - summaries.LAST) or values[0] not in (0, 1):
        return False
    return all(number(row[at]) == values[0] + n for n, row in enumerate(grid.sample[: len(values)]))


def _ascends(grid: Grid, at: int) -> bool:
    """Like row numbers from which some rows are gone."""
    values = numbers(grid.values(at))
    return len(values) > 4 and values == sorted(set(values)) and all(it % 1 == 0 for it in values)


def _user_column(columns: Columns, reading: Reading) -> int | None:
    """The first column of a matrix, if it holds names or ids rather than ratings."""
    grid = columns.grid
    filled = [at for at in columns.free if grid.values(at) or grid.heading(at)]
    if grid.index in filled and (grid.heading(grid.index) or not _counts_rows(grid, grid.index)):
        return grid.index
    for at in filled[:2]:
        cells = grid.values(at)
        if cells and not is_numeric(cells) and not re.match(times.DATE, cells[0]):
            numbered = _counts_rows(grid, filled[0]) or _ascends(grid, filled[0])
            return at if at == filled[0] or numbered else None
    if not filled:
        return None
    rating = rules(reading, grid, []).rating
    first = filled[0]
    others = summaries.tally(rating(it) for at in filled[1:] for it in grid.values(at))
    values = numbers(grid.values(first))
    unnamed = bool(grid.header) and plain(grid.heading(first)) in UNNAMED
    if unnamed or _counts_rows(grid, first):
        return first
    beyond = bool(values) and max(values) > 2 * max([*others, SMALL_SCALE / 2])
    # Counts have no scale that ids could stand out from, but they are seldom all different.
    distinct = len(set(values) - {0}) == len(grid.sample)
    says_so = plain(grid.heading(first)).endswith(("id", "no", "nr", "number"))
    if not (distinct if reading.implicit else beyond and (says_so or not grid.header)):
        return grid.index
    sums_up = first in summaries.columns(grid.heading, grid.sample, filled, rating)
    return grid.index if sums_up else first


def _matrix(columns: Columns, reading: Reading) -> Layout:
    grid, sure = columns.grid, reading.wide
    # A column of ratings is an item, whatever it is called.
    columns.take_time(
        [at for at in columns.candidates("time") if not _is_small(grid, at, WIDE_SCALE)]
    )
    columns.take_named(["user"])
    if "user" not in columns.roles and (found := _user_column(columns, reading)) is not None:
        columns.roles["user"] = found
        if sure and grid.repeats(found):
            raise RecsqlError(
                f"{grid.name}: {grid.label(found)} repeats, so it may not hold the users.\n"
                "Name the users' column with --user, or leave this one out with --ignore."
            )
    user = columns.roles.get("user")

    def is_item(at: int) -> bool:
        heading = grid.heading(at)
        if at == grid.index or re.match(TOTALS, heading):
            return False
        leads = user is not None and user != grid.index and at < user
        if leads and _ascends(grid, at):
            return False
        # Further right, a few ratings may run 1, 2, 3 by chance.
        telling = leads or plain(heading) in UNNAMED or len(grid.values(at)) > 5
        return not (telling and (bool(grid.header) or leads) and _counts_rows(grid, at))

    items = [at for at in columns.free if is_item(at)]
    if not sure:
        rated = [at for at in items if grid.heading(at) or grid.values(at)]
        if user is not None and grid.repeats(user):
            raise _undecided(grid, f"{grid.label(user)} repeats")
        wordy = [at for at in rated if grid.values(at) and not numbers(grid.values(at))]
        if len(rated) - len(wordy) < 2:
            raise _undecided(grid, "it has no usual column names and no two columns of ratings")
        for at in [] if grid.header else wordy:
            if grid.repeats(at) and any(map(is_word, grid.values(at))):
                raise _undecided(grid, f"{grid.label(at)} holds names that repeat")
        if not columns.roles.keys() - {"time", "clock"} and _could_be_long(grid, rated, reading):
            raise _undecided(grid, f"{grid.label(rated[0])} could hold users")
    if not items:
        raise RecsqlError(f"{grid.name} has no columns of ratings. {grid.listing()}")

    telltales = [at for at in [user, items[0]] if at is not None and grid.header]
    if all(number(grid.heading(at)) is not None for at in telltales):
        telltales = []
    skipped = sorted(set(columns.free) - {*items, grid.index})
    return Layout(columns.roles, items, skipped, telltales, implicit=reading.implicit)


def _could_be_long(grid: Grid, columns: Sequence[int], reading: Reading) -> bool:
    """Its first two columns look like users and items: always filled, and no pair rated twice."""
    if any(len(grid.values(at)) < len(grid.sample) for at in columns[:3]):
        return False
    small = all(_is_small(grid, at) for at in columns[:2])
    if len(columns) == 2:
        return reading.implicit or not small
    return (
        len(grid.sample) > 3
        and grid.repeats(columns[0])
        and (reading.implicit or not grid.repeats(*columns[:2]))
        and (len(columns) <= 4 or not small)
        and len(columns) <= SMALL_SCALE
    )
