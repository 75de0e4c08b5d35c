"""Finds the pairs that are rated more than once, and chooses the rating that counts."""

from dataclasses import dataclass

from recsql.errors import RecsqlError
from recsql.messages import count, quote
from recsql.session import Session
from recsql.settings import Duplicates, Reading
from recsql.templates import sql

ROWS_PER_PASS = 1_000_000
MAX_PASSES = 16


@dataclass(frozen=True)
class Repeated:
    table: str
    pairs: int
    dropped: int


def find(session: Session, rows: str, policy: Duplicates = Reading.duplicates) -> Repeated | None:
    """`rows` is a query from `in_order`. The table holds one row per repeated pair."""
    session.messages.progress("Looking for duplicates")
    suspects = _repeated_hashes(session, rows)
    if suspects is None:
        return None
    table = session.table(sql.repeated_pairs(rows, suspects, policy))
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


def _repeated_hashes(session: Session, rows: str) -> str | None:
    """A table of the pair hashes that occur twice, or None for the usual, clean input.

    Several passes over a share of the hashes each are faster than one, in a fraction of the memory.
    """
    hashes = session.table(sql.pair_hashes(rows))
    passes = min(session.count(hashes) // ROWS_PER_PASS + 1, MAX_PASSES)
    shares = [sql.hash_share(hashes, number, passes) for number in range(passes)]
    repeating = [share for share in shares if session.value(sql.has_repeats(share))]
    suspects = None
    for share in repeating:
        suspects = session.gather(suspects, sql.repeated_hashes(share))
    session.drop(hashes)
    return suspects


def _example(session: Session, table: str, condition: str) -> str:
    query = f"select * from {table} where {condition} order by user_id, item_id limit 1"
    for row in session.rows(query):
        return f"User {quote(row.user_id)} rated item {quote(row.item_id)} {row.n_rows} times"
    return ""
