"""The Python API: every command is a method, and its rows are a DataFrame."""

from typing import TYPE_CHECKING, Any, Self

import duckdb

from recsql.commands import Commands
from recsql.engine.connection import Resources
from recsql.engine.session import Database, Session
from recsql.messages import Messages
from recsql.reading.sources import Source

if TYPE_CHECKING:
    import pandas as pd


class Recommender(Commands["pd.DataFrame"]):
    """Ratings and their fit in one database. `recsql.connect` makes one."""

    def _deliver(self, query: str) -> "pd.DataFrame":
        return self._session.connection.execute(query).df()

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """The DuckDB connection, for SQL of your own."""
        return self._session.connection

    def query(self, sql: str, parameters: object = None) -> "pd.DataFrame":
        """Runs SQL, after fitting again if the ratings have changed."""
        with self._reading():
            pass
        return self.connection.execute(sql, parameters).df()

    def close(self) -> None:
        """Closes the database. A connection that the caller gave stays open."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(
    database: Database = ":memory:",
    *,
    schema: str | None = None,
    read_only: bool = False,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Recommender:
    """Opens a file, a database in memory, or the caller's own DuckDB connection.

    A file that does not exist is created by the first `load`.
    """
    resources = Resources(threads, memory_limit)
    return Recommender(Session(database, resources, Messages(), read_only=read_only), schema)


def run(
    *sources: Source, threads: int | None = None, memory_limit: str | None = None, **options: Any
) -> "pd.DataFrame":
    """`Recommender.run` without a database: it keeps nothing, and makes only the training fit."""
    session = Session(":memory:", Resources(threads, memory_limit), Messages())
    with Recommender(session, None, keep=False) as recommender:
        return recommender.run(*sources, **options)
