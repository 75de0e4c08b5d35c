"""The ratings and the fits that answer a question."""

from collections.abc import Mapping
from dataclasses import replace

from recsql.answers import own_ratings
from recsql.engine.execution import Step, run
from recsql.errors import UsageError
from recsql.reading.sources import Source
from recsql.settings import Reading
from recsql.storage.store import Store
from recsql.templates import sql


class Asking:
    """The stored ones, unless new users take the place of the stored users of their ids."""

    def __init__(self, store: Store, on: str = "all") -> None:
        self.store, self.session = store, store.session
        self.fitted = dict(store.fitted(on))
        self.ratings = store.ratings
        if on == "train":
            store.require_training_fit()
            training = f"(from {store.at}split_ratings where split = 'train')"
            self.ratings = f"(from {store.ratings} semi join {training} using (user_id, item_id))"
        self.new_ratings: str | None = None

    @property
    def data(self) -> Mapping[str, Step]:
        return {"ratings": sql.given(self.ratings)}

    def known(self, side: str) -> str:
        """A relation with the ids of one side that the fits know."""
        if side in self.fitted:
            return f"({sql.select_of(self.fitted[side])})"
        return f"({sql.users_of(self.ratings)})" if side == "user" else self.store.known(side)

    def add_users(self, source: Source, reading: Reading) -> None:
        """Nothing is stored."""
        if self.store.settings.implicit:
            reading = replace(reading, implicit=True)
        elif reading.implicit:
            raise UsageError("--implicit is for purchases or plays; the database holds ratings.")
        self.new_ratings = given = own_ratings.read(self.store, source, reading)
        columns = "user_id, item_id, rating, rated_at"
        self.ratings = f"({sql.with_new_users(self.ratings, given, columns)})"
        for kind, step in sql.new_user_steps(sql.given(given), self.fitted).items():
            (table,) = run(self.session, [sql.kept(step, f"{self.session.prefix()}new")])
            reads = [self.fitted[kind], sql.given(table)]
            self.fitted[kind] = sql.step(
                f"all_{kind}",
                "With the new users.",
                sql.with_new_users,
                reads,
                inline=True,
                columns="*",
            )
