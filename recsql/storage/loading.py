"""`load`: stages, checks and fits in scratch tables, and then writes everything at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from recsql.engine.session import Session
from recsql.errors import RecsqlError
from recsql.fitting import duplicates
from recsql.fitting.numbering import Numbered
from recsql.fitting.splitting import check_times
from recsql.messages import count, quote
from recsql.reading import items
from recsql.reading.sources import Source
from recsql.reading.staging import Staging
from recsql.settings import Reading, Settings, require
from recsql.storage.store import Store
from recsql.templates import sql

NO_SIDES = "(select '' as user_id, '' as item_id, '' as split where false)"


@dataclass(frozen=True)
class Request:
    """What one `load` or `run` is asked to read."""

    sources: Sequence[Source]
    reading: Reading
    test: Source | None = None
    items: Source | None = None
    append: bool = False
    replace: bool = False

    def __post_init__(self) -> None:
        require(not (self.append and self.replace), "Pass --append or --replace, not both.")
        require(
            self.test is None or self.reading.split_column is None,
            "Give the split with --test or with --split-column, not both.",
        )

    @property
    def gives_split(self) -> bool:
        return self.test is not None or self.reading.split_column is not None


class Incoming:
    """The ratings as they will be after a load: checked, each pair once, and numbered.

    `onto` is the store that they are appended to.
    """

    def __init__(
        self, session: Session, request: Request, settings: Settings, onto: Store | None = None
    ) -> None:
        require(request.sources, "Name a ratings file, or a table with --table.")
        self.session = session
        stored = [onto.ratings] if onto else []
        reading = replace(request.reading, scale=settings.fit.scale)
        staging = Staging(session, reading, *stored)
        for source in request.sources:
            staging.add(source, None if request.test is None else "train")
        if request.test is not None:
            staging.add(request.test, "test")
        staging.finish()
        self.staged, self._missing = staging.table, staging.missing

        self.sides = onto.sides if onto else NO_SIDES
        if request.gives_split:
            self.sides = self._given_sides(self.sides if onto else None)
        rows = sql.in_order(stored, self.staged)
        ratings = f"({rows})" if onto else self.staged
        self.numbered = Numbered(session, ratings, settings.split, self.sides)
        self.repeated = duplicates.settle(self.numbered, rows, reading.duplicates)
        if self.repeated:
            kept = "their mean" if reading.duplicates == "mean" else "the latest"
            session.messages.note(
                f"{count(self.repeated.dropped, 'duplicate')}: of each user's ratings of one item, "
                f"{kept} counts."
            )
        check_times(session, self.numbered.source, settings.split)

    def _given_sides(self, stored: str | None) -> str:
        sides = self.session.table(sql.given_sides(self.staged, stored))
        for user, item in self.session.tuples(sql.on_both_sides(sides)):
            raise RecsqlError(
                f"User {quote(user)} and item {quote(item)} are on both sides of the split, "
                "train and test. Remove the pair from one."
            )
        return sides

    def summary(self) -> str:
        """Reports the totals, and returns the query for the row of `load`."""
        users, items = self.numbered.sizes.values()
        dropped = self.repeated.dropped if self.repeated else 0
        return _summary(self.session, self.numbered.ratings, users, items, self._missing, dropped)


def _summary(
    session: Session, ratings: str, users: int, items: int, missing: int = 0, dropped: int = 0
) -> str:
    table = session.table(sql.load_summary(ratings, users, items, missing, dropped))
    row = session.row(f"select * from {table}")
    session.messages.note(
        f"{count(row.ratings, 'rating')} by {count(users, 'user')} of {count(items, 'item')}, "
        f"from {row.lowest:g} to {row.highest:g}, with mean {row.mean_rating:.4g}."
    )
    return f"select * exclude (lowest, highest) from {table}"


def settings_after(store: Store, request: Request) -> Settings:
    """The split and the fit's options stay. A scale and a given split belong to their ratings."""
    split, fit = store.current.split, store.current.fit
    adding = request.append and store.settings is not None
    if request.gives_split:
        split = replace(split, by="given")
    elif split.by == "given" and not adding:
        split = Settings().split
    scale = request.reading.scale or (fit.scale if adding else None)
    return Settings(split, replace(fit, scale=scale))


def load(store: Store, request: Request, settings: Settings) -> str:
    """Returns the query for the row of `load`."""
    session, at = store.session, store.at
    store.refuse_foreign()
    occupied = store.settings is not None and session.count(store.ratings) > 0
    if occupied and not request.sources and request.items is not None:
        return _load_items(store, request.items)
    if occupied and request.sources and not (request.append or request.replace):
        raise RecsqlError(
            f"{session.path or 'The database'} already holds ratings. Pass --append to add to "
            "them, --replace to start again, or --db to name another database."
        )
    adding = occupied and request.append
    if adding:
        _check_append(store, request, settings)

    incoming = Incoming(session, request, settings, store if adding else None)
    listed = None if request.items is None else items.read(session, request.items)
    summary = incoming.summary()
    checksum = session.value(sql.checksum(incoming.numbered.source, incoming.sides))
    item_keys = incoming.numbered.keys["item"]

    changes = []
    if not adding:
        changes += sql.clear_ratings(at)
    if incoming.repeated:
        repeated = incoming.repeated.table
        once = f"({sql.without_pairs(incoming.staged, repeated)})"
        changes += [*sql.settle(store.ratings, repeated), sql.insert_ratings(store.ratings, once)]
    else:
        changes.append(sql.insert_ratings(store.ratings, incoming.staged))
    if request.gives_split:
        changes += sql.store_sides(at, incoming.sides)
    if listed:
        _check_titles(session, listed, item_keys)
        changes += sql.define_items(at, f"as select * from {listed}")
    changes.append(sql.add_items(at, item_keys))
    changes += sql.store_fit(at, incoming.numbered.fit_rows(settings.fit), checksum)
    store.write(changes, settings)
    return summary


def _check_append(store: Store, request: Request, settings: Settings) -> None:
    given = store.current.split.by == "given"
    if given and not request.gives_split:
        raise RecsqlError(
            "The stored split is a given one, so new rows must bring their side: pass "
            "--split-column or --test. Or run `recsql split` first, to split by hash."
        )
    if request.gives_split and not store.session.count(store.sides):
        raise RecsqlError(
            "The stored ratings have no given split for the new rows to join. "
            "Load them all together, with --replace."
        )
    if scale := settings.fit.scale:
        low, high = store.session.tuples(f"select min(rating), max(rating) from {store.ratings}")[0]
        if low < scale[0] or high > scale[1]:
            raise RecsqlError(f"The stored ratings run from {low:g} to {high:g}, beyond --scale.")


def _load_items(store: Store, source: Source) -> str:
    session = store.session
    listed = items.read(session, source)
    rated = session.table(f"select distinct item_id as id from {store.ratings}")
    _check_titles(session, listed, rated)
    changes = sql.define_items(store.at, f"as select * from {listed}")
    store.write([*changes, sql.add_items(store.at, rated)], store.current)
    users = session.value(f"select count(distinct user_id) from {store.ratings}")
    return _summary(session, store.ratings, users, session.count(rated))


def _check_titles(session: Session, listed: str, item_keys: str) -> None:
    query = f"select count(*), min(id) from {item_keys} anti join {listed} on id = item_id"
    unlisted, example = session.tuples(query)[0]
    if unlisted:
        session.messages.warn(
            f"The items file lacks {count(unlisted, 'rated item')}, such as {quote(example)}."
        )
