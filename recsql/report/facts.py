"""The numbers of the report, all aggregated in SQL."""

from collections.abc import Sequence
from dataclasses import dataclass

from recsql.engine.session import Row
from recsql.fitting.numbering import SIDES
from recsql.report import lists, predictions
from recsql.report.lists import ListFacts
from recsql.report.predictions import PredictionFacts
from recsql.settings import Settings
from recsql.storage.store import Store
from recsql.templates import sql


@dataclass(frozen=True)
class Facts:
    """Purchases and plays have no `predictions`, and their `histogram` is of the items' users."""

    settings: Settings
    data: Row
    histogram: Sequence[Row]
    lists: ListFacts
    predictions: PredictionFacts | None


def gather(store: Store, model: str) -> Facts:
    session, settings = store.session, store.settings
    ratings = store.split_ratings(sql.families_for([model, *lists.compared(settings)]))
    ratings.require_sides()
    known = {side: session.table(f"from {store.known(side)}") for side in SIDES}
    data = session.row(sql.overview(ratings.table, known["user"], known["item"]))
    labels = session.table(sql.item_labels(store.at, known["item"]))
    histogram = session.rows(
        sql.band_histogram(known["item"])
        if settings.implicit
        else sql.rating_histogram(ratings.table, data)
    )
    with session.briefly():
        listed = lists.gather(store, ratings, data, known["user"], labels)
    predicted = (
        None if settings.implicit else predictions.gather(store, ratings, model, data, labels)
    )
    return Facts(settings, data, histogram, listed, predicted)
