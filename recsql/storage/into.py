"""`--into`: lists as a table of the database."""

from recsql.errors import RecsqlError
from recsql.messages import count
from recsql.options import require
from recsql.settings import name_parts
from recsql.storage.store import Store, relation_names
from recsql.templates import sql

ABOUT = "Lists written with --into, which may replace them."


def checked(store: Store, name: str | None) -> str | None:
    """The table's full name, if it is free or an earlier `--into` made it."""
    if name is None:
        return None
    parts = [sql.stored_name(part) for part in name_parts(name)]
    require(1 <= len(parts) <= 2, "--into is a table's name, with or without its schema.")
    schema, table = [store.schema, *parts][-2:]
    reserved = table.lower() in relation_names() or table.lower().startswith("recsql_")
    taken = any(
        row.name == table.lower()
        and row.schema_name.lower() == schema.lower()
        and not row.temporary
        and row.comment != sql.mark() + ABOUT
        for row in store.session.rows(sql.existing_objects())
    )
    if taken or (reserved and schema.lower() == store.schema.lower()):
        raise RecsqlError(
            f"--into replaces only a table that it made itself, and the name {name} is taken. "
            "Choose another."
        )
    return ".".join(map(sql.quoted, [store.catalog, schema, table]))


def write(store: Store, table: str, query: str) -> str:
    """Returns the query for a row that says what was written."""
    session = store.session
    with session.transaction("The lists were stored."):
        session.execute(*sql.define("table", table, f"as {query}", ABOUT))
    rows = session.count(table)
    session.messages.note(f"Wrote {count(rows, 'row')} to the table {table}.")
    return f"select {sql.as_integer(rows)} as rows_written"
