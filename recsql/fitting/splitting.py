"""Checks that a split can be made and used, and says what to do where it cannot."""

from collections.abc import Collection

from recsql.engine.session import Session
from recsql.errors import RecsqlError
from recsql.messages import count
from recsql.settings import Split


def describe(split: Split) -> str:
    share = f"{split.test_size * 100:g}%"
    if split.test_from:
        return f"the ratings from {split.test_from.removesuffix(' 00:00:00')} on"
    return {
        "rating": f"about {share} of the ratings, by hash with seed {split.seed}",
        "user": f"about {share} of the users, by hash with seed {split.seed}",
        "within-user": f"{share} of each user's ratings, by hash with seed {split.seed}",
        "time": f"the latest {share} of the ratings",
        "latest": f"the latest {share} of each user's ratings",
        "given": "the given test rows",
    }[split.by]


def check_times(session: Session, ratings: str, split: Split) -> None:
    if split.needs_times and (untimed := session.count(f"{ratings} where rated_at is null")):
        raise RecsqlError(
            f"A split by time needs every rating's time, and that of {count(untimed, 'rating')} "
            "is absent or could not be read for certain.\nName the column with "
            f"{session.how('load', '--time COLUMN')}, or its spelling with "
            f"{session.how('load', '--time-format FORMAT')}. Or choose another split with "
            f"{session.how('split', '--by rating')}."
        )


def require_sides(session: Session, sides: Collection[str | None], split: Split) -> None:
    """Refuses a split whose rows have only these sides, unless it can be evaluated."""
    if None in sides:
        raise RecsqlError(
            "Some ratings are on neither side of the given split. Insert their sides into "
            "recsql_sides, or run `recsql split` to split by hash."
        )
    for side in "train", "test":
        if side not in sides:
            raise empty_side(session, side, split)


def empty_side(session: Session, side: str, split: Split) -> RecsqlError:
    if split.by == "given":
        advice = "Mark some rows for it, or run `recsql split` to split by hash"
    elif split.test_from:
        advice = f"Choose another day with {session.how('split', '--test-from DATE')}"
    else:
        advice = (
            f"Hold out {'less' if side == 'train' else 'more'} with "
            f"{session.how('split', '--test-size SHARE')}, "
            f"or try {session.how('split', '--seed 1')}"
        )
    return RecsqlError(f"The {side} side is empty when holding out {describe(split)}.\n{advice}.")


def sides_of(session: Session, relation: str) -> list[str | None]:
    return [side for (side,) in session.tuples(f"select distinct split from {relation}")]


def check_folds(session: Session, folded: str, folds: int, split: Split) -> None:
    found = [fold for (fold,) in session.tuples(f"select distinct fold from {folded}")]
    if len(found) < 2 or not set(range(folds)) <= set(found):
        larger = f"a larger share with {session.how('split', '--test-size SHARE')}"
        advice = larger if split.needs_times else "fewer --folds, or another seed"
        what = "users" if split.by == "user" else "ratings"
        raise RecsqlError(f"A fold is empty: there are too few {what}. Try {advice}.")
