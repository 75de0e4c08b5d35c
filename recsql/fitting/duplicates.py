"""Finds the pairs that are rated more than once, and leaves the rating that counts."""

from dataclasses import dataclass

from recsql.engine.session import Session
from recsql.errors import RecsqlError
from recsql.fitting.numbering import spans
from recsql.fitting.ratings import SplitRatings
from recsql.messages import count, quote
from recsql.templates import sql

MAX_BITS = 2**34
MAX_BITS_PER_RATING = 1000
BITS_PER_PASS = 2**28
ROWS_PER_PASS = 1_000_000
MAX_PASSES = 16


@dataclass(frozen=True)
class Repeated:
    """`table` has a row per repeated pair."""

    table: str
    pairs: int
    dropped: int


def settle(ratings: SplitRatings, rows: str, policy: str) -> Repeated | None:
    """Leaves each pair once in `ratings`, whose rows the query `rows` gives `in_order`."""
    session, repeaters = ratings.session, _repeaters(ratings)
    if not session.count(repeaters):
        return None
    theirs = sql.rows_of(rows, repeaters, ratings.numbering.keys["user"])
    table = session.table(sql.repeated_pairs(theirs, policy))
    ratings.use(f"({sql.settled(ratings.source, table)})")
    return Repeated(table, *session.tuples(f"select count(*), sum(n_rows - 1) from {table}")[0])


def check(session: Session, repeated: Repeated, policy: str) -> None:
    """Refuses what the policy does not settle."""
    if policy == "error":
        raise RecsqlError(
            f"{_example(session, repeated.table, 'true')} ({count(repeated.pairs, 'such pair')}).\n"
            "Pass --duplicates last or --duplicates mean to keep one rating of each."
        )
    if pair := _example(session, repeated.table, "undecided"):
        raise RecsqlError(
            f"{pair}, and a time is absent or cannot be read for certain, so the latest is "
            'unknown.\nPass --time-format (such as "%d/%m/%Y %H:%M"), or --duplicates mean, or '
            "--ignore the time column to let the last row count."
        )


def _repeaters(ratings: SplitRatings) -> str:
    """A table of the users who rated an item twice."""
    session, table = ratings.session, ratings.table
    users, items = ratings.numbering.sizes.values()
    session.messages.progress("Looking for duplicates")
    rows, bits = session.count(table), users * items
    dense = bits <= min(rows * MAX_BITS_PER_RATING, MAX_BITS)
    # Several passes over a share of the users each are faster than one, in far less memory.
    passes = min(bits // BITS_PER_PASS if dense else rows // ROWS_PER_PASS, MAX_PASSES - 1) + 1
    repeaters = ""
    for first, last in spans(users, passes):
        share = f"(select * from {table} where user_id between {first} and {last})"
        query = sql.repeaters_by_bitmap(share, items) if dense else sql.repeaters_by_count(share)
        repeaters = session.gather(repeaters, query)
    return repeaters


def _example(session: Session, table: str, condition: str) -> str:
    query = f"select * from {table} where {condition} order by user_id, item_id limit 1"
    for row in session.rows(query):
        return f"User {quote(row.user_id)} rated item {quote(row.item_id)} {row.n_rows} times"
    return ""
