"""`tune --ranking`: a grid of the personal model's settings, by nDCG inside the training rows."""

from collections.abc import Iterator
from dataclasses import replace

from recsql.analysis import ranking, tuning
from recsql.engine.session import Session
from recsql.fitting import splitting
from recsql.fitting.fits import Fits
from recsql.fitting.ratings import SplitRatings
from recsql.settings import Search
from recsql.storage import refitting
from recsql.storage.store import Store
from recsql.templates import sql


def tune(store: Store, search: Search) -> str:
    """Returns the query for the rows of `tune`."""
    session, settings = store.session, store.settings
    if search.apply:
        tuning.can_store(store, search)
    splitting.check_times(session, store.ratings, settings.split)
    scores = tuning.shared_out(store, lambda own, share: _scores(own, store, search, share))
    table = session.table(sql.list_tuning_table(scores, search.folds, settings.fit))
    best = session.row(f"select * from {table} limit 1")
    session.messages.note(
        f"Best by {tuning.judged_by(store, search, 'nDCG')}: "
        f"similar_items {best.similar_items}, recency {best.recency}."
    )
    if not settings.split.needs_times and session.count(
        f"{store.ratings} where rated_at is not null"
    ):
        session.messages.note(
            "This split does not reward recency. To tune for what users like next, first run "
            "`recsql split --by latest`."
        )
    if search.apply:
        fit = replace(settings.fit, similar_items=best.similar_items, recency=best.recency)
        refitting.apply(store, replace(settings, fit=fit), "The winner was stored.")
        session.messages.note("Stored these settings and fitted again.")
    return f"select * from {table}"


def _scores(
    session: Session, store: Store, search: Search, share: slice
) -> Iterator[tuple[object, ...]]:
    """Rows of (similar_items, recency, split, ndcg) from a share of the fits."""
    settings = store.settings
    ratings = SplitRatings(session, store.ratings, settings.split, store.sides, ["personal"])
    ratings.require_sides()
    folds = tuning.folds_of(store, search)
    samples = [("fold", rows) for rows in (ratings.folds(folds, training=True) if folds else [])]
    jobs = [
        (*it, kept) for it in [*samples, ("test", ratings.table)] for kept in search.similar_items
    ]
    for number, (split, rows, kept) in list(enumerate(jobs, 1))[share]:
        label = f"Fit {number} of {len(jobs)}"
        with session.briefly():
            fits = Fits(ratings, settings.options | {"similar_items": kept}, rows=rows)
            fits.keep(["personal"], label)
            for recency in search.recency:
                (table,) = ranking.measure(
                    fits, ["personal"], {"n": search.n, "recency": recency}, label
                )
                yield kept, recency, split, session.value(f"select ndcg from {table}")
