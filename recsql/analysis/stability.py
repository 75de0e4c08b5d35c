"""`stability`: how far the biases move when the training rows change."""

from collections.abc import Mapping
from dataclasses import replace

from recsql.analysis import evaluation
from recsql.errors import RecsqlError
from recsql.fitting import duplicates
from recsql.fitting.numbering import SIDES, Numbered
from recsql.reading.sources import Source
from recsql.reading.staging import Staging
from recsql.settings import Column, Model, Reading, Split
from recsql.storage.store import Store
from recsql.templates import sql


class Stability:
    """Training fits, each as {side: relation of (id, bias)}."""

    def __init__(self, store: Store, model: Model) -> None:
        self.store, self.session = store, store.session
        self.column = sql.bias_columns()[model]

    def split_at(self, step: int) -> Split:
        """The split whose seed comes `step` after the stored one.

        No seed moves a given split or one by time, so their repeats are split by rating.
        """
        split = self.store.current.split
        by = "rating" if split.by in ("given", "time") else split.by
        return replace(split, by=by, seed=split.seed + step)

    def stored(self) -> Mapping[str, str]:
        fitted = self.store.training_fit()
        return {
            side: f"(select {side}_id as id, {self.column} as bias from {fitted[side]})"
            for side in SIDES
        }

    def at_seed(self, step: int) -> Mapping[str, str]:
        split = self.split_at(step)
        if split == self.store.current.split:
            return self.stored()
        return self._fit(evaluation.numbered(self.store, split))

    def of_file(self, source: Source, split_column: Column) -> Mapping[str, str]:
        """The fit on the rows that a file marks as training rows."""
        session, settings = self.session, self.store.current
        reading = Reading(split_column=split_column, scale=settings.fit.scale)
        staging = Staging(session, reading, self.store.ratings)
        staging.add(source)
        staging.finish()
        session.execute(f"delete from {staging.table} where is_test")
        rows = staging.table
        if not session.count(rows):
            raise RecsqlError("The second split has no training rows.")
        if repeated := duplicates.find(session, sql.in_order([], rows)):
            rows = f"({sql.settled(rows, repeated.table)})"
        training = f"(select *, 'train' as split from {rows})"
        return self._fit(Numbered(session, training, replace(settings.split, by="given")))

    def _fit(self, ratings: Numbered) -> Mapping[str, str]:
        fitted = ratings.fit_training(self.store.current.fit)
        tables = {
            side: self.session.table(
                f"select id, {self.column} as bias "
                f"from ({sql.named_biases(fitted[side], side, ratings.keys[side])})"
            )
            for side in SIDES
        }
        ratings.release(fitted)
        self.session.drop(ratings.ratings, *ratings.keys.values())
        return tables
