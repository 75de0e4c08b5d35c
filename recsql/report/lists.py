"""What the report says of the lists: how good they are, and some examples."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from recsql.analysis import ranking
from recsql.answers.asking import Asking
from recsql.answers.lists import recommend
from recsql.answers.similar import items_like
from recsql.engine.execution import joining_as_written
from recsql.engine.session import Row, Session
from recsql.errors import RecsqlError
from recsql.fitting.fits import Fits
from recsql.fitting.ratings import SplitRatings
from recsql.messages import Messages
from recsql.settings import MODELS, Length, Listing, Recommending, Settings
from recsql.storage.store import Store
from recsql.templates import sql

USERS, ITEMS, SHOWN = 3, 4, 5
# Beyond this many users with test rows, the lists are judged on a sample of them.
JUDGED_USERS = 20_000


@dataclass(frozen=True)
class ExampleUser:
    user_id: str
    n_likes: int
    liked: Sequence[Row]
    listed: Sequence[Row]


@dataclass(frozen=True)
class ExampleItem:
    label: str
    n_likes: int
    similar: Sequence[Row]


@dataclass(frozen=True)
class ListFacts:
    """There are no `metrics` and no `comparison` where no test rating is a like."""

    length: int
    # The lists of about one user in so many were judged.
    one_in: int
    liked_from: dict[str, float]
    metrics: Sequence[Row]
    comparison: str
    users: Sequence[ExampleUser]
    items: Sequence[ExampleItem]


def compared(settings: Settings) -> list[str]:
    return [name for name in ranking.MODELS if not (settings.implicit and "score" in MODELS[name])]


def gather(store: Store, ratings: SplitRatings, data: Row, users: str, labels: str) -> ListFacts:
    session, length = store.session, Length().n
    one_in = -(-data.n_test_users // JUDGED_USERS)
    tables = _measured(store, ratings, length, one_in)
    if not tables and one_in > 1:
        one_in, tables = 1, _measured(store, ratings, length, 1)
    metrics = [session.row(f"from {table}") for table in tables]
    together = " union all ".join(f"from {table}" for table in tables)
    comparison = ranking.comparison(session, f"({together})", length) if tables else ""
    liked_from = {
        on: session.value(f"select liked_from from {store.relation(on, 'threshold')}")
        for on in ("all", "train")
    }
    with _unheard(session):
        examples = _users(store, users, data.n_items, labels), _items(store, labels)
    return ListFacts(length, one_in, liked_from, metrics, comparison, *examples)


def _measured(store: Store, ratings: SplitRatings, length: int, one_in: int) -> list[str]:
    """No tables where these users have no test like. The fits stay those of all training rows."""
    rows = f"({sql.user_sample(ratings.table, one_in)})" if one_in > 1 else ""
    fits = Fits(ratings, store.settings.options, rows=rows, stored=store.fitted("train"))
    try:
        return ranking.measure(fits, compared(store.settings), {"n": length}, "Judging the lists")
    except RecsqlError:
        return []


class _Silence(Messages):
    def note(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        pass


@contextmanager
def _unheard(session: Session) -> Iterator[None]:
    """No one asked for the examples by name, so it is the page that says why one is short."""
    messages, session.messages = session.messages, _Silence()
    try:
        yield
    finally:
        session.messages = messages


def _users(store: Store, users: str, n_items: int, labels: str) -> list[ExampleUser]:
    session = store.session
    likes = f"({sql.likes(store.ratings, store.relation('all', 'threshold'))})"
    table = session.table(sql.example_users(likes, users, n_items, USERS))
    chosen = session.tuples(f"select user_id, n_likes from {table} order by n_likes, user_id")
    if not chosen:
        return []
    liked = session.rows(sql.example_likes(likes, table, labels, SHOWN))
    with joining_as_written(session):
        query = recommend(Asking(store), [user for user, _ in chosen], Recommending(n=SHOWN))
    listed = session.rows(sql.example_lists(f"({query})", labels))
    return [
        ExampleUser(
            user,
            n_likes,
            [row for row in liked if row.user_id == user],
            [row for row in listed if row.user_id == user],
        )
        for user, n_likes in chosen
    ]


def _items(store: Store, labels: str) -> list[ExampleItem]:
    chosen = store.session.rows(sql.most_liked(store.relation("all", "likes"), labels, ITEMS))
    if not chosen:
        return []
    query = items_like(store, [item.item_id for item in chosen], Listing(n=SHOWN))
    similar = store.session.rows(sql.example_similar(f"({query})", labels))
    return [
        ExampleItem(item.label, item.n_likes, [it for it in similar if it.item_id == item.item_id])
        for item in chosen
    ]
