"""Fits ratings in scratch tables. Nothing here writes to the database."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from recsql.engine.execution import in_any_order, run_steps
from recsql.engine.session import Session
from recsql.settings import Fit, Split
from recsql.templates import sql

SIDES = ("user", "item")
# DuckDB joins and groups by array index while the ids span at most 2^20 values. Each span costs
# a scan of the ratings, so beyond a few of them a hash table is the faster way.
MAX_SPAN = 1_000_000
MAX_SPANS = 8


def spans(size: int, parts: int) -> list[tuple[int, int]]:
    """The numbers 1..size as even spans, each its first and last."""
    return [(size * part // parts + 1, size * (part + 1) // parts) for part in range(parts)]


class Numbered:
    """Ratings whose ids are dense integers, which join and group several times faster than text.

    `ratings` has the columns of that table. A given split comes from the relation `sides`, or
    without one from a column `split`.
    """

    def __init__(self, session: Session, ratings: str, split: Split, sides: str = "") -> None:
        session.messages.progress("Splitting")
        self.session = session
        self.split = split
        self._sides = sides
        self.keys = {
            side: session.table(sql.numbered_keys(ratings, side, split.seed)) for side in SIDES
        }
        self.sizes = {side: session.count(keys) for side, keys in self.keys.items()}
        self.ranges = {
            side: spans(size, math.ceil(size / MAX_SPAN))
            for side, size in self.sizes.items()
            if MAX_SPAN < size <= MAX_SPAN * MAX_SPANS
        }
        self._ratings = ""
        self.use(ratings)

    def use(self, ratings: str) -> None:
        """Takes these ratings, of the same users and items, in place of the earlier ones."""
        if self._ratings:
            self.session.drop(self._ratings)
        self._ratings = ""
        self.source = ratings
        if self._sides:
            ratings = sql.with_sides(ratings, self._sides, self.split)
        self.hashed = f"({sql.hashed_ratings(ratings, *self.keys.values(), self.split.by, 'code')})"

    @property
    def ratings(self) -> str:
        """A table of (user_id, item_id, rating, split), made when it is first needed."""
        if not self._ratings:
            self._ratings = self.session.table(sql.compact_split(self.hashed, self.split))
        return self._ratings

    def training(self, ratings: str | None = None) -> str:
        """A table of the training rows of `ratings`, by default those of the split."""
        query = sql.side_of(ratings or self.ratings, "train")
        with in_any_order(self.session):
            return self.session.table(query)

    def fit(self, ratings: str, fit: Fit, label: str) -> Mapping[str, Any]:
        prefix = self.session.prefix()
        run_steps(self.session, sql.fit_steps(ratings, prefix, fit, self.ranges), label)
        return dict(sql.fitted(prefix, fit.clip))

    def fit_training(
        self, fit: Fit, ratings: str | None = None, label: str = "Fitting the training rows"
    ) -> Mapping[str, Any]:
        training = self.training(ratings)
        fitted = self.fit(training, fit, label)
        self.session.drop(training)
        return fitted

    def release(self, fitted: Mapping[str, Any]) -> None:
        self.session.drop(fitted["model"], fitted["user"], fitted["item"])

    def fit_rows(self, fit: Fit, fits: Iterable[str] = ("all", "train")) -> dict[str, str]:
        """Fits, as queries for the rows that `recsql_fit` stores of each."""
        return {
            fitted_on: sql.fit_rows(
                fitted_on,
                self.fit_training(fit)
                if fitted_on == "train"
                else self.fit(self.ratings, fit, "Fitting all ratings"),
                self.keys,
            )
            for fitted_on in fits
        }
