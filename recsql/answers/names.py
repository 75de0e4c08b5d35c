"""Users and items as people name them: by title, as recsql's CSV guards them, or wrongly."""

from typing import TypeAlias

from recsql.errors import RecsqlError
from recsql.messages import count, quote
from recsql.reading.vocabulary import as_text, plain
from recsql.storage.store import Store
from recsql.templates import sql

Id: TypeAlias = str | int | float

NAMED_UNKNOWNS = 3
YEARS = ("year", "releaseyear", "yearreleased", "originalpublicationyear")


def id_text(value: object) -> str:
    return as_text(value).strip()


def title_matches(store: Store, table: str) -> str:
    """A scratch table of the items that each name in a table's `item_id` could mean."""
    session = store.session
    years = [it for it in session.columns(f"{store.at}items") if plain(it) in YEARS]
    year = sql.quoted(years[0]) if years else "null"
    return session.table(sql.title_matches(table, store.known("item"), store.at, year))


def resolve_items(store: Store, table: str, *, strict: bool) -> dict[str, str]:
    """Puts ids for the titles in a scratch table.

    Returns each title of several items, with a list of them. `strict` refuses such a title.
    """
    session, matches = store.session, title_matches(store, table)
    session.execute(sql.rename_items(table, matches))
    several: dict[str, list[str]] = {}
    for row in session.rows(
        f"from {matches} qualify count(*) over (partition by name) > 1 order by all"
    ):
        several.setdefault(row.name, []).append(_item(row.item_id, row.title))
    listed = {name: ", ".join(items[:10]) for name, items in several.items()}
    for name, items in listed.items() if strict else ():
        raise RecsqlError(f"The title {quote(name)} matches several items: {items}. Give the id.")
    return listed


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
