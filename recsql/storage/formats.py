"""The formats of a database, and the way from each to the next."""

import json
from dataclasses import asdict

from recsql.engine.session import Row, Session
from recsql.errors import RecsqlError
from recsql.settings import Fit, Settings, Split
from recsql.templates import sql

FORMAT_VERSION = 2
# Nothing depends on these names, so where the user has taken one, it stays theirs.
ADDED_NAMES = frozenset({"similar_items", "similar_to"})


def settings_text(settings: Settings) -> str:
    return json.dumps(asdict(settings))


def read_settings(row: Row) -> Settings:
    """From the row of `recsql_settings`."""
    if row.format_version > FORMAT_VERSION:
        raise RecsqlError(
            f"This database has format {row.format_version}, from a newer recsql; "
            f"this one reads format {FORMAT_VERSION}. Upgrade recsql."
        )
    stored = json.loads(row.settings)
    scale = stored["fit"].pop("scale") if row.format_version == 1 else stored.pop("scale")
    split, fit = Split(**stored.pop("split")), Fit(**stored.pop("fit"))
    return Settings(split, fit, scale and tuple(scale), **stored)


def migrate(session: Session, at: str, schema: str) -> None:
    """From format 1, inside the caller's transaction, who then makes the views again."""
    for name in "ratings", "recsql_superseded":
        _replace_check(session, at, schema, name)
    session.execute(*sql.define_table(at, "recsql_fit", f"as {sql.format_1_fit(at)}"))


def _replace_check(session: Session, at: str, schema: str, name: str) -> None:
    """DuckDB cannot drop a constraint, so the table is made again, with what the user added."""
    statements = [row[0] for row in session.tuples(sql.table_statements(at, schema, name))]
    create = statements[0].replace("CHECK(isfinite(rating))", sql.finite_check())
    rows = session.table(f"select * from {at}{name}")
    session.execute(f"drop table {at}{name}", create, f"insert into {at}{name} from {rows}")
    session.execute(*statements[1:])
    session.drop(rows)
