"""Users and items as people name them: by title, as recsql's CSV guards them, or wrongly."""

from typing import TypeAlias

from recsql.errors import RecsqlError
from recsql.messages import count, quote
from recsql.reading.vocabulary import as_text
from recsql.storage.store import Store
from recsql.templates import sql

Id: TypeAlias = str | int | float

NAMED_UNKNOWNS = 3


def id_text(value: object) -> str:
    return as_text(value).strip()


def resolve_items(store: Store, table: str, *, strict: bool) -> None:
    """Puts ids for the titles in a scratch table. `strict` refuses a title of several items."""
    session = store.session
    matches = session.table(sql.title_matches(table, store.known("item"), store.at))
    session.execute(sql.rename_items(table, matches))
    several = f"from {matches} qualify count(*) over (partition by name) > 1"
    if strict and (found := session.rows(f"{several} order by all limit 10")):
        name = found[0].name
        options = (_item(it.item_id, it.title) for it in found if it.name == name)
        raise RecsqlError(
            f"The title {quote(name)} matches several items: {', '.join(options)}. Give the id."
        )


def resolve_users(store: Store, table: str) -> None:
    if store.session.count(f"{table} where starts_with(user_id, '''')"):
        store.session.execute(sql.resolve_users(table, store.known("user")))


def warn_unknown(store: Store, table: str, side: str, known: str, effect: str) -> None:
    """Names the ids of one side of a table that are not among the `known`."""
    session = store.session
    unknown = session.rows(sql.unknown_ids(table, side, known, NAMED_UNKNOWNS))
    for row in unknown:
        close = session.rows(sql.close_ids(row.id, side, store.known(side), store.at))
        offer = ", ".join(_item(it.id, it.title) for it in close)
        session.messages.warn(
            f"Unknown {side} {quote(row.id)}: it has no ratings, so {effect}."
            + (f" Close to it: {offer}." if close else "")
        )
    if unknown and unknown[0].n_unknown > NAMED_UNKNOWNS:
        session.messages.warn(f"{count(unknown[0].n_unknown, f'unknown {side}')} in all.")


def _item(key: str, title: str | None) -> str:
    return f"{quote(key)} ({title})" if title else quote(key)
