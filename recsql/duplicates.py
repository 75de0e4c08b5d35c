"""Finds the pairs that are rated more than once, and chooses the rating that counts."""

from dataclasses import dataclass

from recsql.errors import RecsqlError
from recsql.fitting import Numbered, spans
from recsql.messages import count, quote
from recsql.session import Session
from recsql.settings import Duplicates, Reading
from recsql.templates import sql

MAX_BITMAP = 2**30
ROWS_PER_PASS = 1_000_000
MAX_PASSES = 16


@dataclass(frozen=True)
class Repeated:
    table: str
    pairs: int
    dropped: int


def find(session: Session, rows: str, policy: Duplicates = Reading.duplicates) -> Repeated | None:
    """`rows` is a query from `in_order`. The table has a row per repeated pair."""
    table = session.table(sql.repeated_pairs(rows, policy))
    pairs, dropped = session.tuples(f"select count(*), sum(n_rows - 1) from {table}")[0]
    if not pairs:
        return None
    if policy == "error":
        raise RecsqlError(
            f"{_example(session, table, 'true')} ({count(pairs, 'such pair')}).\n"
            "Pass --duplicates last or --duplicates mean to keep one rating of each."
        )
    if policy == "last" and (pair := _example(session, table, "undecided")):
        raise RecsqlError(
            f"{pair}, and the times cannot be read for certain, so the latest is unknown.\n"
            'Pass --time-format (such as "%d/%m/%Y %H:%M"), or --duplicates mean, or --ignore '
            "the time column to let the last row count."
        )
    return Repeated(table, pairs, dropped)


def settle(
    numbered: Numbered, rows: str, policy: Duplicates = Reading.duplicates
) -> Repeated | None:
    """Leaves each pair once in `numbered`, whose ratings `rows` gives `in_order`."""
    session, repeaters = numbered.session, _repeaters(numbered)
    if not session.count(repeaters):
        return None
    repeated = find(session, sql.rows_of(rows, repeaters, numbered.keys["user"]), policy)
    if repeated:
        numbered.use(f"({sql.settled(numbered.source, repeated.table)})")
    return repeated


def _repeaters(numbered: Numbered) -> str:
    """A table of the users who rated an item twice."""
    session, ratings = numbered.session, numbered.ratings
    users, items = numbered.sizes.values()
    session.messages.progress("Looking for duplicates")
    if users * items <= MAX_BITMAP:
        return session.table(sql.repeaters_by_bitmap(ratings, items))
    # Several passes over a share of the users each are faster than one, in far less memory.
    passes = min(session.count(ratings) // ROWS_PER_PASS + 1, MAX_PASSES)
    repeaters = ""
    for first, last in spans(users, passes):
        repeaters = session.gather(repeaters, sql.repeaters_by_count(ratings, first, last))
    return repeaters


def _example(session: Session, table: str, condition: str) -> str:
    query = f"select * from {table} where {condition} order by user_id, item_id limit 1"
    for row in session.rows(query):
        return f"User {quote(row.user_id)} rated item {quote(row.item_id)} {row.n_rows} times"
    return ""
