"""The steps of the models' fits on numbered ratings."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from recsql.engine.execution import Step, run
from recsql.fitting.ratings import SplitRatings
from recsql.templates import numbered

# A step for each relation of some fits.
Fitted: TypeAlias = Mapping[str, Step]


class Fits:
    """The fits `on` all ratings, or on the training side of `rows`: by default, of the split.

    A family whose relations are among the `stored` ones, which go by id, is not fitted again.
    """

    def __init__(
        self,
        ratings: SplitRatings,
        options: Mapping[str, Any],
        on: str = "train",
        *,
        rows: str = "",
        stored: Fitted | None = None,
    ) -> None:
        self.session, self.options = ratings.session, options
        self.numbering = ratings.numbering
        self.prefix = self.session.prefix()
        self.split_ratings: Step = numbered.given(rows or ratings.table)
        seen = self.split_ratings
        if on == "train":
            seen = numbered.side_step(f"{self.prefix}training", seen, "train", ratings.columns)
        keys = self.numbering.hash_keys()
        self.data: Mapping[str, Step] = {"ratings": {**seen, "spans": self.numbering.spans}, **keys}
        self._fitted = self.numbering.fit(stored or {})

    def of(self, families: Iterable[str]) -> Fitted:
        for name in families:
            family = numbered.families()[name]
            if not family["relations"].keys() <= self._fitted.keys():
                known = self.of(family["needs"])
                self._fitted |= numbered.fit_steps(
                    [name], self.data, known, self.prefix, self.options
                )
        return self._fitted

    def keep(self, families: Sequence[str], label: str) -> Fitted:
        """Makes these fits now, as tables for several later runs."""
        kinds = [kind for name in families for kind in numbered.families()[name]["relations"]]
        fitted = self.of(families)
        tables = run(self.session, [fitted[kind] for kind in kinds], label)
        self._fitted |= zip(kinds, map(numbered.given, tables), strict=True)
        return self._fitted

    def scored(self, models: list[str], pairs: Step | None = None) -> Step:
        """The `pairs`, by default every rating, with these models' scores."""
        fitted = self.of(numbered.families_for(models))
        prefix = self.session.prefix()
        return numbered.scored(pairs or self.split_ratings, models, self.data, fitted, prefix)  # type: ignore[no-any-return]
