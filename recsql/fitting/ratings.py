"""Numbered ratings under a split, and under its folds."""

from collections.abc import Iterable

from recsql.engine.session import Session
from recsql.fitting import splitting
from recsql.fitting.numbering import SIDES, Numbering
from recsql.settings import Split
from recsql.templates import numbered


class SplitRatings:
    """`source` has the columns of the table `ratings`, and `sides` those of a given split.

    The ratings' times are carried along only if one of the `families` reads them.
    """

    def __init__(
        self, session: Session, source: str, split: Split, sides: str, families: Iterable[str]
    ) -> None:
        session.messages.progress("Splitting")
        self.session, self.source, self.split, self.sides = session, source, split, sides
        self.numbering = Numbering(session, dict.fromkeys(SIDES, source), split.seed)
        timed = any(numbered.families()[name]["needs_times"] for name in families)
        self.columns = "user_id item_id rating" + " rated_at" * timed
        self._table = ""

    def use(self, source: str) -> None:
        """Takes these ratings, of the same users and items, in place of the earlier ones."""
        self.session.drop(*filter(None, [self._table]))
        self.source, self._table = source, ""

    @property
    def _hashed(self) -> str:
        ratings, keys = (
            numbered.with_sides(self.source, self.sides, self.split),
            self.numbering.keys,
        )
        return f"({numbered.hashed_ratings(ratings, *keys.values(), self.split.by)})"

    @property
    def table(self) -> str:
        """The `columns` and `split`, made when first needed."""
        if not self._table:
            rows = f"({numbered.split_hashed(self._hashed, self.split)})"
            self._table = self.session.table(numbered.rating_columns(rows, f"{self.columns} split"))
        return self._table

    def require_sides(self, *, test: bool = True) -> None:
        sides = splitting.sides_of(self.session, self.table)
        splitting.require_sides(self.session, sides if test else [*sides, "test"], self.split)

    def folds(self, number: int, *, training: bool = False) -> list[str]:
        """Relations like `table`, each testing on one fold of all or of the `training` rows."""
        query = numbered.compact_folds(self._hashed, self.split, number, training, self.columns)
        folded = self.session.table(query)
        splitting.check_folds(self.session, folded, number, self.split)
        return [f"({numbered.fold_split(folded, fold)})" for fold in range(number)]

    def release(self) -> None:
        self.session.drop(*filter(None, [self._table]), *self.numbering.keys.values())
