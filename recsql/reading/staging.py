"""Reads sources into one checked scratch table, and accounts for every row."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from recsql.engine.session import Row, Session
from recsql.errors import RecsqlError
from recsql.messages import count, quote
from recsql.options import refuse
from recsql.reading import codes, layout, matrix, times, vocabulary
from recsql.reading.grid import Grid
from recsql.reading.sources import Source, open_source
from recsql.settings import Column, Reading
from recsql.templates import sql

# For each status that stops a load: what is wrong, and what mends it.
PROBLEMS = {
    "extra cell": (
        "there are more cells than columns ({extra} is left over)",
        "Put quotes round a cell that holds the delimiter, or give the column a heading.",
    ),
    "other delimiter": (
        "{first_cell} is one cell",
        "Write the row with the same delimiter as the others.",
    ),
    "no user": ("the rating {cell} has no user", "Fill it in, or remove the row."),
    "no item": ("the rating {cell} has no item", "Fill it in, or remove the row."),
    "not a number": (
        "the rating {cell} is not a number",
        'Correct it, or pass --missing {cell} if it means "not rated".',
    ),
    "infinite": (
        "the rating {cell} is infinite, or too large to compute with",
        'Correct it, or pass --missing {cell} if it means "not rated".',
    ),
    "off the scale": (
        "the rating {cell} is outside the scale",
        'Correct it, widen --scale, or pass --missing {cell} if it means "not rated".',
    ),
    "no side": ("the split {side_cell} is neither train nor test", "Correct it."),
}


@dataclass
class _Part:
    """One source among the staged rows."""

    grid: Grid
    mapping: str
    classified: str
    is_matrix: bool
    tally: Counter[str]
    staged: int = 0


class Staging:
    """`table` holds (user_id, item_id, rating, rated_at, bad_time, is_test) in the order read.

    `stored` is a table that the rows will join: its users are not reused for the rows of an
    anonymous matrix, and its ratings are not taken for codes, and show what the scale is.
    """

    def __init__(self, session: Session, reading: Reading, stored: str | None = None) -> None:
        self.session = session
        self.reading = reading
        self.table = ""
        self.missing = 0
        self._stored = stored
        self._parts: list[_Part] = []
        # The columns of the ids in the first long source: their headings, or their positions.
        self.columns: dict[str, Column] = {}
        self._timed = False
        # Whether the rows are purchases or plays, whose `rating` is a count.
        self.implicit = reading.implicit

    def add(self, source: Source, side: str | None = None, *, one_user: bool = False) -> None:
        """Stages a source, all of it on one `side` of the split if that is given."""
        session, reading = self.session, self.reading
        session.messages.progress("Reading")
        grid = open_source(session, source, reading, 2 if one_user else 3)
        found = layout.of_ratings(grid, reading, one_user=one_user)
        roles = found.roles
        rated = found.items or [roles["rating"]]
        rules = vocabulary.rules(reading, (cell for at in rated for cell in grid.values(at)))
        mapping = [f"{role}: {grid.label(at)}" for role, at in _in_order(roles)]
        tally = Counter({"heading": grid.headings})
        headings = None
        if found.items:
            wide = matrix.read(session, grid, found, rules, self._last_user(found))
            cells = wide.cells
            mapping += [] if "user" in roles else ["user: one per row"]
            mapping += [f"items: {count(wide.items, 'column')}"]
            mapping += [f"skipped: {_few(wide.skipped)}"] if wide.skipped else []
            tally.update({"not rated": wide.empty_cells, "heading": wide.headings})
        else:
            cells = sql.long_cells(grid, found, rules)
            ids = {role: at for role, at in roles.items() if role in ("user", "item")}
            self.columns = self.columns or {
                it: grid.heading(at) or at + 1 for it, at in ids.items()
            }
            if grid.header and grid.from_text:
                headings = {role: grid.heading(at).lower() for role, at in roles.items()}

        classified = sql.classified(cells, rules, headings, side or "split" in roles)
        time = None
        if "time" in roles:
            self._timed = True
            time = times.expression(session, grid, roles["time"], reading.time_format)
        rows = sql.staged(classified, time, rules, len(self._parts))
        self.table = session.gather(self.table, rows)
        self._parts.append(_Part(grid, "; ".join(mapping), classified, bool(found.items), tally))

    def finish(self) -> None:
        """Checks the rows, leaves only the ratings, and reports on each source."""
        session = self.session
        if not any(part.grid.is_sheet for part in self._parts):
            refuse(vars(self.reading), ["sheet"], "is for workbooks, and none was given.")
        if not self._timed:
            refuse(vars(self.reading), ["time_format"], "needs a time column. Name it with --time.")
        passed_over = False
        for row in session.rows(sql.staged_tally(self.table)):
            part = self._parts[row.source]
            if row.status in PROBLEMS:
                raise self._first_problem(part)
            part.staged += row.n
            part.tally[row.status] += row.n
            part.tally["bad time"] += row.bad_times if row.status == "loaded" else 0
            passed_over |= row.status != "loaded"
        if passed_over:
            session.execute(f"delete from {self.table} where status <> 'loaded'")

        names = ", ".join(part.grid.name for part in self._parts)
        if not any(part.tally["loaded"] for part in self._parts):
            raise RecsqlError(f"{names} holds no ratings ({self._parts[0].mapping}).")
        self.missing = sum(part.tally["not rated"] for part in self._parts)
        if self.reading.scale is None:
            values = session.rows(sql.extreme_ratings(self.table))
            full = any(part.is_matrix and not part.tally["not rated"] for part in self._parts)
            codes.check(names, values, full_matrix=full, settled=self._settled(values))
            if self._stored:
                query = f"select min(rating), max(rating) from {self._stored}"
                codes.check_beside(names, values, *session.tuples(query)[0])
        for part in self._parts:
            self._report(part)

    def _settled(self, values: Sequence[Row]) -> Collection[float]:
        if self._stored is None:
            return ()
        listed = ", ".join(sql.as_double(value.rating) for value in values)
        query = f"select distinct rating from {self._stored} where rating in ({listed})"
        return [rating for (rating,) in self.session.tuples(query)]

    def _last_user(self, found: layout.Layout) -> int:
        tables = [] if "user" in found.roles else filter(None, [self._stored, self.table])
        query = "select coalesce(max(try_cast(user_id as integer)), 0) from {}"
        return max((self.session.value(query.format(table)) for table in tables), default=0)

    def _first_problem(self, part: _Part) -> RecsqlError:
        listed = ", ".join(map(sql.text, PROBLEMS))
        row = self.session.row(
            f"select * exclude (status), cast(status as varchar) as status "
            f"from ({part.classified}) where status in ({listed}) limit 1"
        )
        cells = {name: quote(str(value or "").strip()) for name, value in vars(row).items()}
        cells["cell"] = quote(str(row.cell).strip())
        wrong, advice = (text.format(**cells) for text in PROBLEMS[row.status])
        column = f", column {quote(row.item_id)}" if part.is_matrix else ""
        where = f"{part.grid.name}, {part.grid.locate(row.row_index)}{column}"
        return RecsqlError(f"{where}: {wrong}.\n{advice}")

    def _report(self, part: _Part) -> None:
        tally, grid = part.tally, part.grid
        tally["blank"] += grid.count_empty_lines(0 if part.is_matrix else part.staged)
        counts = [count(tally["loaded"], "rating")]
        counts += [f"{tally['not rated']:,} not rated"] if tally["not rated"] else []
        counts += [count(tally[it], f"{it} row") for it in ("blank", "heading") if tally[it]]
        self.session.messages.note(f"Read {grid.name}: {', '.join(counts)}.\n  {part.mapping}")
        if tally["bad time"]:
            self.session.messages.note(
                f"  {count(tally['bad time'], 'time')} could not be read for certain and stay "
                'empty. --time-format (such as "%d/%m/%Y") settles it.'
            )


def _in_order(roles: Mapping[str, int]) -> list[tuple[str, int]]:
    return [(role, roles[role]) for role in layout.OPTIONS if role in roles]


def _few(labels: Sequence[str]) -> str:
    return ", ".join(labels[:8]) + (f" and {len(labels) - 8:,} more" if len(labels) > 8 else "")
