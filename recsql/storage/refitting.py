"""Keeps the stored fit in step with the ratings, the split and the settings."""

from collections.abc import Sequence

from recsql.errors import ReadOnlyError, RecsqlError
from recsql.fitting import duplicates
from recsql.fitting.numbering import Numbered
from recsql.messages import count
from recsql.settings import Settings
from recsql.storage.store import Store
from recsql.templates import sql


def refresh(store: Store) -> None:
    """Fits again if SQL has changed the ratings since the stored fit."""
    if store.is_current():
        return
    try:
        store.session.make_writable()
    except ReadOnlyError as error:
        raise ReadOnlyError(
            f"The ratings have changed since the last fit, and it cannot be made again. {error}"
        ) from error
    store.session.messages.note("The ratings have changed since the last fit: fitting again.")
    store.write(_refit(store, store.current, stale=True), store.current)


def apply(store: Store, settings: Settings, also: Sequence[str] = ()) -> None:
    """Stores new settings with their fits, and runs `also` in the same transaction.

    What is stored already is not computed again.
    """
    stale = not store.is_current()
    if settings != store.settings:
        store.refuse_foreign()
    if stale or settings != store.settings:
        store.write([*_refit(store, settings, stale=stale), *also], settings)
    elif also:
        store.write(also, settings)


def _refit(store: Store, settings: Settings, *, stale: bool) -> list[str]:
    """Fits, and returns the statements that store the result."""
    session, at = store.session, store.at
    ratings, changes = store.ratings, []
    if not session.count(ratings):
        raise RecsqlError("The table `ratings` is empty. Run `recsql load FILE`.")
    numbered = Numbered(session, ratings, settings.split, store.sides)
    if stale and (repeated := duplicates.settle(numbered, sql.in_order([ratings]))):
        session.messages.warn(
            f"`ratings` held {count(repeated.pairs, 'pair')} more than once. The latest rating "
            "counts; the earlier ones are now in the table recsql_superseded."
        )
        changes = [sql.keep_superseded(at, repeated.table), *sql.settle(ratings, repeated.table)]

    checksum = session.value(sql.checksum(numbered.source, store.sides))
    only_split = not stale and settings.fit == store.current.fit
    rows = numbered.fit_rows(settings.fit, ["train"] if only_split else ["all", "train"])
    return [*changes, *sql.store_fit(at, rows, checksum)]
