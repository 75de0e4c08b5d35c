"""Finds the pairs that are rated more than once, and chooses the rating that counts."""

from dataclasses import dataclass

from recsql.engine.session import Session
from recsql.errors import RecsqlError
from recsql.fitting.numbering import Numbered, spans
from recsql.messages import count, quote
from recsql.settings import Duplicates, Reading
from recsql.templates import sql

MAX_BITS = 2**34
MAX_BITS_PER_RATING = 1000
BITS_PER_PASS = 2**28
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
    rows, bits = session.count(ratings), users * items
    dense = bits <= min(rows * MAX_BITS_PER_RATING, MAX_BITS)
    # Several passes over a share of the users each are faster than one, in far less memory.
    passes = min(bits // BITS_PER_PASS if dense else rows // ROWS_PER_PASS, MAX_PASSES - 1) + 1
    repeaters = ""
    for first, last in spans(users, passes):
        share = f"(select * from {ratings} where user_id between {first} and {last})"
        query = sql.repeaters_by_bitmap(share, items) if dense else sql.repeaters_by_count(share)
        repeaters = session.gather(repeaters, query)
    return repeaters


def _example(session: Session, table: str, condition: str) -> str:
    query = f"select * from {table} where {condition} order by user_id, item_id limit 1"
    for row in session.rows(query):
        return f"User {quote(row.user_id)} rated item {quote(row.item_id)} {row.n_rows} times"
    return ""
