"""`stability`: how far the biases move when the training rows change."""

from collections.abc import Mapping
from dataclasses import replace

from recsql.engine.execution import run
from recsql.errors import RecsqlError
from recsql.fitting.fits import Fits
from recsql.fitting.intake import Intake, Request
from recsql.fitting.numbering import SIDES
from recsql.fitting.ratings import SplitRatings
from recsql.reading.sources import Source
from recsql.settings import MODELS, Comparison, Reading, Split
from recsql.storage.store import Store
from recsql.templates import sql


def compare(store: Store, side: str, options: Comparison, reading: Reading) -> str:
    """Returns the query for the rows of `stability`."""
    stability, rest = Stability(store, options.model), (side, store.at, store.unit())
    if options.repeats:
        fits = [stability.at_seed(step)[side] for step in range(options.repeats)]
        return str(sql.bias_spreads(fits, *rest))
    first = stability.stored()
    if options.against is None:
        second = stability.at_seed(1)
    else:
        second = stability.of_file(options.against, reading)
    return str(sql.bias_differences([first[side], second[side]], *rest))


class Stability:
    """Training fits, each as {side: relation of (id, bias)}."""

    def __init__(self, store: Store, model: str) -> None:
        self.store, self.session = store, store.session
        self._column = MODELS[model]["bias"]

    def split_at(self, step: int) -> Split:
        """The split whose seed comes `step` after the stored one.

        No seed moves a given split or one by time, so their repeats are split by rating.
        """
        split = self.store.settings.split
        by = "rating" if split.by == "given" or split.needs_times else split.by
        return replace(split, by=by, seed=split.seed + step, test_from=None)

    def stored(self) -> Mapping[str, str]:
        self.store.require_training_fit()
        return {side: self._biases(self.store.relation("train", side), side) for side in SIDES}

    def at_seed(self, step: int) -> Mapping[str, str]:
        split = self.split_at(step)
        if split == self.store.settings.split:
            return self.stored()
        return self._fit(self.store.split_ratings(split=split))

    def of_file(self, source: Source, reading: Reading) -> Mapping[str, str]:
        """The fit on the rows that a file marks as training rows."""
        request = Request(
            [source], replace(reading, scale=reading.scale or self.store.settings.scale)
        )
        ratings = Intake(
            self.session, request, Split(by="given"), stored=self.store.beside()
        ).ratings
        if not self.session.count(f"{ratings.table} where split = 'train'"):
            raise RecsqlError("The second split has no training rows.")
        return self._fit(ratings)

    def _biases(self, relation: str, side: str) -> str:
        return f"(select {side}_id as id, {self._column} as bias from {relation})"

    def _fit(self, ratings: SplitRatings) -> Mapping[str, str]:
        fitted = Fits(ratings, self.store.settings.options).of(["bias"])
        named = [
            ratings.numbering.recoded(fitted[side], f"{side}_id {self._column}", back=True)
            for side in SIDES
        ]
        tables = run(self.session, named, "Fitting other training rows")
        ratings.release()
        return {side: self._biases(table, side) for side, table in zip(SIDES, tables, strict=True)}
