"""Runs steps, and whole fits side by side, with DuckDB's planner set for the job."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any, TypeAlias, TypeVar

import duckdb

from recsql.engine import blocks
from recsql.engine.session import Session
from recsql.settings import Resources
from recsql.templates import sql

Result = TypeVar("Result")
# As sql/macros/support/steps.sql makes them.
Step: TypeAlias = Mapping[str, Any]

# On small data the optimizer's other passes take longer than a step does, and the steps are
# written in the order in which they should be joined.
USEFUL_PASSES = frozenset(
    {
        "column_lifetime",
        "common_subexpressions",
        "cte_inlining",
        "filter_pushdown",
        "statistics_propagation",
        "unused_columns",
    }
)
MAX_WORKERS = 6


def run(session: Session, wanted: Sequence[Step], label: str = "") -> list[str]:
    """Makes a scratch table of each wanted step, and returns their names.

    The tables that they need are made on the way, and dropped after their last use. The ids
    of a heavy step must be numbered.
    """
    tables = [
        sql.kept(step, f"{session.prefix()}rows") if step["inline"] else step for step in wanted
    ]
    steps = sql.plan(tables)
    cut = {name for step in steps if step["heavy"] for name in blocks.cut_tables(step)}
    with _lean(session, USEFUL_PASSES):
        for done, step in enumerate(steps):
            if label:
                session.messages.progress(f"{label} {done / len(steps):.0%}")
            if step["heavy"]:
                blocks.run(session, step)
            elif step["name"] in cut:
                query = f"select * from ({sql.select_of(step)}) order by {step['by']}"
                session.table(query, step["name"])
            else:
                session.table(sql.select_of(step), step["name"])
            session.drop(*step["frees"])
    return [step["name"] for step in tables]


def in_parallel(session: Session, work: Callable[[Session, slice], Result]) -> list[Result]:
    """Calls `work` once per thread, with a session of its own and its share of the jobs.

    DuckDB plans a query on one core, and runs it on one unless its tables are large. Another
    connection sees neither this one's scratch tables nor the caller's open transaction.
    """
    workers = min(session.value("select current_setting('threads')"), MAX_WORKERS)
    if session.in_transaction or workers == 1:
        return [work(session, slice(None))]
    from concurrent.futures import ThreadPoolExecutor

    def job(worker: int) -> Result:
        with sessions[worker].command("tune"):
            # For a grid's wide rows, a hash table is the faster way to group.
            sessions[worker].set({"perfect_ht_threshold": 0})
            return work(sessions[worker], slice(worker, None, workers))

    with _lean(session, USEFUL_PASSES), ExitStack() as stack:
        cursors = [stack.enter_context(session.connection.cursor()) for _ in range(workers)]
        sessions = [Session(cursor, Resources(), session.messages) for cursor in cursors]
        pool = stack.enter_context(ThreadPoolExecutor(workers))
        # After Ctrl-C or an error, the other workers stop at their next statement.
        for own in sessions:
            stack.callback(own.close)
        return list(pool.map(job, range(workers)))


def joining_as_written(session: Session) -> AbstractContextManager[None]:
    """For a query whose sizes DuckDB misjudges, so that it would hash the larger side."""
    return _planning(session, {"join_order", "build_side_probe_side"}, ordered=True)


def _lean(session: Session, useful: frozenset[str]) -> AbstractContextManager[None]:
    """No step's rows need an order, so the parts of a union can run side by side."""
    passes = {name for (name,) in session.tuples("select name from duckdb_optimizers()")}
    return _planning(session, passes - useful, ordered=False)


@contextmanager
def _planning(session: Session, skipped: set[str], *, ordered: bool) -> Iterator[None]:
    """These settings hold for a whole database, so they are never made in the caller's."""
    if session.borrowed:
        yield
        return
    session.set({"preserve_insertion_order": ordered, "disabled_optimizers": ",".join(skipped)})
    try:
        yield
    finally:
        with suppress(duckdb.Error):
            session.set({"preserve_insertion_order": True, "disabled_optimizers": ""})
