"""From sources to ratings that can be fitted: staged, checked, numbered, and each pair once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from recsql.engine.session import Session
from recsql.errors import RecsqlError
from recsql.fitting import duplicates, splitting
from recsql.fitting.ratings import SplitRatings
from recsql.messages import count, quote
from recsql.reading.sources import Source
from recsql.reading.staging import Staging
from recsql.settings import Reading, Split
from recsql.templates import sql

NO_SIDES = "(select '' as user_id, '' as item_id, '' as split where false)"


@dataclass(frozen=True)
class Request:
    """What to read. With `one_user`, an item and a rating make a row."""

    sources: Sequence[Source]
    reading: Reading
    test: Source | None = None
    one_user: bool = False

    @property
    def gives_split(self) -> bool:
        return self.test is not None or self.reading.split_column is not None


@dataclass(frozen=True)
class Stored:
    """The tables that new rows are judged beside, and whether the rows will join them."""

    ratings: str
    sides: str
    joined: bool


class Intake:
    """`prepare` may change the staged table before its pairs are compared."""

    def __init__(
        self,
        session: Session,
        request: Request,
        split: Split,
        families: Iterable[str] = (),
        stored: Stored | None = None,
        prepare: Callable[[str], None] | None = None,
    ) -> None:
        reading = request.reading
        self.staging = staging = Staging(session, reading, stored.ratings if stored else None)
        for source in request.sources:
            side = None if request.test is None else "train"
            staging.add(source, side, one_user=request.one_user)
        if request.test is not None:
            staging.add(request.test, "test")
        staging.finish()
        if prepare:
            prepare(staging.table)

        onto = stored if stored and stored.joined else None
        sides = onto.sides if onto else NO_SIDES
        if request.gives_split:
            sides = _given_sides(session, staging.table, onto.sides if onto else None)
        rows = sql.in_order(onto.ratings if onto else None, staging.table)
        source = f"({rows})" if onto else staging.table
        families = [*families, *(["personal"] if staging.implicit else [])]
        self.ratings = SplitRatings(session, source, split, sides, families)
        policy = "sum" if staging.implicit else reading.duplicates
        self.repeated = duplicates.settle(self.ratings, rows, policy)
        if self.repeated and not staging.implicit:
            duplicates.check(session, self.repeated, reading.duplicates)
            kept = "their mean" if reading.duplicates == "mean" else "the latest"
            session.messages.note(
                f"{count(self.repeated.dropped, 'duplicate')}: of each user's ratings of one item, "
                f"{kept} counts."
            )
        splitting.check_times(session, self.ratings.source, split)


def _given_sides(session: Session, staged: str, stored: str | None) -> str:
    sides = session.table(sql.given_sides(staged, stored))
    for user, item in session.tuples(sql.on_both_sides(sides)):
        raise RecsqlError(
            f"User {quote(user)} and item {quote(item)} are on both sides of the split, "
            "train and test. Remove the pair from one."
        )
    return sides
