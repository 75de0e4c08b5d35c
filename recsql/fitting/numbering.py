"""Ids as dense integers, which join and group several times faster than text."""

from collections.abc import Mapping

from recsql.engine.execution import Step
from recsql.engine.session import Session
from recsql.templates import numbered

SIDES = ("user", "item")
# See sql/duckdb/speed/spans.sql. Each span costs a scan, so beyond a few a hash table is faster.
MAX_SPAN = 1_000_000
MAX_SPANS = 8


def spans(size: int, parts: int) -> list[tuple[int, int]]:
    """The numbers 1..size as even spans, each its first and last."""
    return [(size * part // parts + 1, size * (part + 1) // parts) for part in range(parts)]


class Numbering:
    """A code for each user and item, beside their hash keys for a seed.

    Codes sort as their ids do, so ties between them break alike.
    """

    def __init__(self, session: Session, ids: Mapping[str, str], seed: int) -> None:
        """`ids` gives each side a relation that holds its ids."""
        self.session, self._seed = session, seed
        self.keys = {
            side: session.table(numbered.numbered_keys(ids[side], side, seed)) for side in SIDES
        }
        self.sizes = {side: session.count(keys) for side, keys in self.keys.items()}
        self.spans = {
            side: spans(size, -(-size // MAX_SPAN))
            for side, size in self.sizes.items()
            if MAX_SPAN < size <= MAX_SPAN * MAX_SPANS
        }
        self.steps: dict[str, Step] = {side: numbered.given(it) for side, it in self.keys.items()}

    def hash_keys(self) -> dict[str, Step]:
        """The keys of seed 0, as a model's `data` has them."""
        return {
            f"{side}_keys": numbered.step(
                f"{self.session.prefix()}{side}_keys",
                "Hash keys by code.",
                numbered.keys_by_code,
                [keys],
                side=side,
                seed=self._seed,
            )
            for side, keys in self.steps.items()
        }

    def fit(self, stored: Mapping[str, Step]) -> dict[str, Step]:
        """The relations of some fits, with codes for their ids."""
        return {
            kind: self.recoded(stored[kind], columns)
            for family in numbered.families().values()
            for kind, columns in family["relations"].items()
            if kind in stored
        }

    def recoded(self, step: Step, columns: str, *, back: bool = False) -> Step:
        """A step with these columns, and codes for its ids; with `back`, ids for its codes."""
        return numbered.step(  # type: ignore[no-any-return]
            f"{self.session.prefix()}recoded",
            "Ids and codes, exchanged.",
            numbered.recoded,
            [step, *self.steps.values()],
            columns=columns,
            back=back,
        )
