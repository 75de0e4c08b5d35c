"""Keeps each stored fit in step with the ratings, the split and the settings."""

from collections.abc import Collection, Iterable, Sequence

from recsql.errors import ReadOnlyError, RecsqlError
from recsql.fitting import duplicates
from recsql.fitting.fits import Fits
from recsql.fitting.ratings import SplitRatings
from recsql.messages import count
from recsql.settings import Settings
from recsql.storage.store import FitName, Store
from recsql.templates import numbered, sql

LABELS = {"all": "Fitting all ratings", "train": "Fitting the training rows"}


def refresh(store: Store, needs: Collection[FitName] = ()) -> None:
    """Before an answer: fits again if SQL has changed the ratings, and makes what it `needs`."""
    session = store.session
    if store.needs_upkeep() and _writable(store) is None:
        store.upkeep()
    checksum = store.checksum()
    stale = any(stamp != checksum for stamp in store.stamps.values())
    kept = store.kept_fits(store.settings, needs)
    if not stale and set(kept) <= store.stamps.keys():
        return
    if (refusal := _writable(store)) is None:
        if stale:
            session.messages.note("The ratings have changed since the last fit: fitting again.")
        apply(store, store.settings, needs=needs)
    elif stale:
        raise ReadOnlyError(
            f"The ratings have changed since the last fit, and it cannot be made again. {refusal}"
        ) from refusal
    elif lacking := [it for it in kept if it in needs and it not in store.stamps]:
        session.messages.note("The database cannot be written, so this fit is made and not kept.")
        ratings = _ratings(store, store.settings, lacking)
        parts = fit_rows(store, ratings, store.settings, lacking, checksum)
        rows = session.table(sql.all_fit_rows(*(f"({part})" for part in parts)))
        store.fit_table = f"(from {store.fit_table} union all by name from {rows})"
        store.stamps |= dict.fromkeys(lacking, checksum)


def _writable(store: Store) -> ReadOnlyError | None:
    """Opens the database for writing, or says why it cannot be."""
    try:
        store.session.make_writable()
    except ReadOnlyError as error:
        return error
    return None


def apply(
    store: Store,
    settings: Settings,
    outcome: str = "",
    also: Sequence[str] = (),
    needs: Iterable[FitName] = (),
) -> None:
    """Stores settings with their fits, and runs `also` in the same transaction.

    A fit that is stored already, of these ratings and for these settings, is not made again.
    """
    session, at, checksum = store.session, store.at, store.checksum()
    if settings != store.settings:
        store.refuse_foreign()
    fits = store.kept_fits(settings, needs)
    due = [
        fit for fit in fits if store.stamps.get(fit) != checksum or _changes(store, settings, fit)
    ]
    changes = []
    if due:
        ratings = _ratings(store, settings, due)
        if checksum not in store.stamps.values() and (settling := _settled(store, ratings)):
            changes += settling
            checksum = session.value(sql.checksum(ratings.source, store.sides))
        rows = fit_rows(store, ratings, settings, due, checksum)
        changes += sql.store_fits(at, due, rows, len(due) < len(fits))
    store.write([*changes, *also], settings, dict.fromkeys(fits, checksum), outcome)


def _settled(store: Store, ratings: SplitRatings) -> list[str]:
    """Leaves each pair once in `ratings`, and returns the statements that do so in the table."""
    implicit = store.settings.implicit
    repeated = duplicates.settle(
        ratings, sql.in_order(store.ratings, None), "sum" if implicit else "last"
    )
    if repeated and not implicit:
        store.session.messages.warn(
            f"`ratings` held {count(repeated.pairs, 'pair')} more than once. The latest rating "
            "counts; the earlier ones are now in the table recsql_superseded."
        )
    return list(sql.settle(store.at, repeated.table, not implicit)) if repeated else []


def _changes(store: Store, settings: Settings, fit: FitName) -> bool:
    (name, on), before, after = fit, store.settings.options, settings.options
    family = sql.families()[name]
    return (
        (on == "train" and settings.split != store.settings.split)
        or any(before[option] != after[option] for option in family["options"])
        or any(_changes(store, settings, (needed, on)) for needed in family["needs"])
    )


def _ratings(store: Store, settings: Settings, fits: Iterable[FitName]) -> SplitRatings:
    if not store.session.count(store.ratings):
        raise RecsqlError("The table `ratings` is empty. Run `recsql load FILE`.")
    families = [name for name, _ in fits]
    return SplitRatings(store.session, store.ratings, settings.split, store.sides, families)


def fit_rows(
    store: Store, ratings: SplitRatings, settings: Settings, due: Sequence[FitName], checksum: str
) -> list[str]:
    """Makes these fits in scratch tables, and returns queries for their rows of `recsql_fit`."""
    tables = {}
    for on, label in LABELS.items():
        families = [name for name, rows in due if rows == on]
        kinds = [kind for name in families for kind in sql.families()[name]["relations"]]
        stored = {kind: step for kind, step in store.fitted(on).items() if kind not in kinds}
        tables[on] = Fits(ratings, settings.options, on, stored=stored).keep(families, label)
    stamp = numbered.given(f"(select {sql.text(checksum)} as checksum)")
    steps = numbered.fit_row_steps(due, tables, ratings.numbering.steps, stamp)
    return [numbered.select_of(step) for step in steps]
