"""A recommender that lives in the database."""

from importlib import import_module
from typing import TYPE_CHECKING

from recsql.errors import RecsqlError, UsageError

if TYPE_CHECKING:
    from recsql.api import Recommender, connect, run
    from recsql.warehouse import sql

__all__ = ["Recommender", "RecsqlError", "UsageError", "connect", "run", "sql"]


def __getattr__(name: str) -> object:
    """DuckDB is imported on first use, so that `recsql --help` does without it."""
    if name not in __all__:
        raise AttributeError(f"module 'recsql' has no attribute {name!r}")
    return getattr(import_module("recsql.warehouse" if name == "sql" else "recsql.api"), name)
