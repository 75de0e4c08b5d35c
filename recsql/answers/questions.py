"""`predict` and `recommend`, from the fit on all ratings."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from recsql.errors import RecsqlError
from recsql.fitting import duplicates
from recsql.messages import count, quote
from recsql.reading import layout
from recsql.reading.sources import Source, open_source
from recsql.reading.staging import Staging
from recsql.settings import Model, Ranking, Reading
from recsql.storage.store import Store
from recsql.templates import sql

Id: TypeAlias = str | int | float

NAMED_UNKNOWNS = 3


def id_text(value: object) -> str:
    """196, 196.0 and " 196" are one id."""
    whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if whole else value).strip()  # type: ignore[call-overload]


class Answers:
    """With `new_ratings`, their users take the place of the stored ones, and nothing is stored."""

    def __init__(self, store: Store, new_ratings: Source | None) -> None:
        self.store, self.session = store, store.session
        self.fitted: Mapping[str, Any] = store.fitted("all")
        self.ratings = store.ratings
        self.new_users: str | None = None
        if new_ratings is not None:
            self._add_users(new_ratings)

    def _add_users(self, source: Source) -> None:
        session = self.session
        fit = session.row(f"select * from {self.fitted['model']}")
        staging = Staging(session, Reading(scale=self.store.current.fit.scale), self.store.ratings)
        staging.add(source, one_user=True)
        staging.finish()
        given = self._resolved(f"(select *, rowid as place from {staging.table})", strict=True)
        if repeated := duplicates.find(session, f"select * from {given}"):
            given = session.table(sql.settled(given, repeated.table))
        if session.count(f"{given} where rating not between {fit.scale_min} and {fit.scale_max}"):
            session.messages.warn(
                f"Some new ratings lie outside {fit.scale_min:g}..{fit.scale_max:g}, "
                "the range of the stored ones. Are they on the same scale?"
            )
        self._warn_unknown(given, "item")
        self.new_users = session.table(sql.new_user_biases(given, self.fitted))
        self.ratings = f"({sql.with_new_users(self.ratings, given, 'user_id, item_id')})"
        users = sql.with_new_users(self.fitted["user"], self.new_users, "*")
        self.fitted = {**self.fitted, "user": f"({users})"}

    def _only_new_user(self) -> str:
        users = self.session.tuples(f"select user_id from {self.new_users} limit 2")
        if len(users) > 1:
            raise RecsqlError(
                "The new ratings are of several users. Say whose prediction you want."
            )
        return str(users[0][0])

    def predict_one(self, user: Id | None, item: Id | None, model: Model) -> str:
        user = self._only_new_user() if user is None else user
        pair = f"{sql.text(id_text(user))} as user_id, {sql.text(id_text(item))} as item_id"
        return self._predict(f"(select {pair}, 0 as place)", model, strict=True)

    def predict_many(self, source: Source, model: Model) -> str:
        grid = open_source(self.session, source, Reading(), columns=2)
        pairs = self.session.table(sql.listed_pairs(grid, layout.of_pairs(grid)))
        for row in self.session.rows(f"select * from {pairs} where problem <> '' limit 1"):
            raise RecsqlError(f"{grid.name}, {grid.locate(row.place)}: the pair has {row.problem}.")
        return self._predict(pairs, model, strict=False)

    def _predict(self, asked: str, model: Model, *, strict: bool) -> str:
        pairs = self._resolved(asked, strict=strict)
        self._warn_unknown(pairs, "user")
        self._warn_unknown(pairs, "item")
        return f"{sql.predict_pairs(pairs, self.fitted, model)}\norder by pairs.place"

    def recommend(self, users: Sequence[Id] | None, ranking: Ranking) -> str:
        """For the users named; without any, for the new users, or else for everyone."""
        named = None
        if users is not None:
            ids = list(dict.fromkeys(map(id_text, users)))
            named = self.session.table(sql.listed_users(ids))
            self._warn_unknown(named, "user")
        wanted = named or self.new_users or self.fitted["user"]
        self.session.messages.progress("Ranking")
        best = sql.top_items(
            wanted, self.ratings, self.fitted, ranking.n, ranking.model, ranking.min_ratings
        )
        return str(sql.titled(best, self.store.at, named))

    def _resolved(self, pairs: str, *, strict: bool) -> str:
        """A table of the pairs with ids for titles. `strict` refuses a title of several items."""
        session, at = self.session, self.store.at
        table = session.table(sql.resolve_items(pairs, at))
        if strict:
            matches = session.rows(f"from ({sql.title_matches(table, at)}) order by all limit 10")
            if matches:
                name = matches[0].name
                options = (_item(it.item_id, it.title) for it in matches if it.name == name)
                raise RecsqlError(
                    f"The title {quote(name)} matches several items: {', '.join(options)}. "
                    "Give the id."
                )
        return table

    def _warn_unknown(self, pairs: str, side: str) -> None:
        session = self.session
        unknown = session.rows(sql.unknown_ids(pairs, side, self.fitted[side], NAMED_UNKNOWNS))
        for row in unknown:
            close = session.rows(sql.close_ids(row.id, side, self.store.at))
            offer = ", ".join(_item(it.id, it.title) for it in close)
            session.messages.warn(
                f"Unknown {side} {quote(row.id)}: it has no ratings, so its bias is taken as 0."
                + (f" Close to it: {offer}." if close else "")
            )
        if unknown and unknown[0].n_unknown > NAMED_UNKNOWNS:
            session.messages.warn(f"{count(unknown[0].n_unknown, f'unknown {side}')} in all.")


def _item(key: str, title: str | None) -> str:
    return f"{quote(key)} ({title})" if title else quote(key)
