"""The numbers of the report, all aggregated in SQL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from recsql.analysis import evaluation, tuning
from recsql.analysis.stability import Stability
from recsql.engine.execution import run_steps
from recsql.engine.session import Row
from recsql.fitting import splitting
from recsql.fitting.numbering import SIDES
from recsql.settings import DEFAULT_MODEL, Settings
from recsql.storage.store import Store
from recsql.templates import sql

LISTED = 6
FEW_BINS, MANY_BINS = 9, 31
MATRIX_USERS, MATRIX_ITEMS = 30, 12


@dataclass(frozen=True)
class SideFacts:
    by_experience: Sequence[Row]
    histogram: Sequence[Row]
    bin_width: float
    extremes: Sequence[Row]
    least_stable: Sequence[Row]
    typical_move: float | None


@dataclass(frozen=True)
class Facts:
    settings: Settings
    held_out: str
    other_split: str
    data: Row
    training: Row
    settled: bool
    histogram: Sequence[Row]
    metrics: Sequence[Row]
    gains: Mapping[str, float | None]
    segments: Sequence[Row]
    predicted: Sequence[Row]
    changes: Sequence[float]
    grid: Sequence[Row]
    sides: Mapping[str, SideFacts]
    matrix: Sequence[Sequence[Row]]


def gather(store: Store) -> Facts:
    session, at, settings = store.session, store.at, store.current
    numbered = evaluation.numbered(store)
    splitting.require_sides(splitting.sides_of(session, numbered.ratings), settings.split)

    # The stored fit keeps only its last change, so the training fit is made again, traced.
    prefix, training = session.prefix(), numbered.training()
    run_steps(
        session,
        sql.traced_fit_steps(training, prefix, settings.fit, numbered.ranges),
        "Tracing the fit",
    )
    session.drop(training)
    fitted = sql.fitted(prefix, settings.fit.clip)
    model = session.row(f"select * from {fitted['model']}")
    tested = f"(select * from {numbered.ratings} where split = 'test')"
    errors = session.table(sql.model_errors(numbered.ratings, fitted))
    rating_range = session.row(sql.rating_range(numbered.ratings))
    data = session.row(sql.overview(at))
    stability = Stability(store, DEFAULT_MODEL)
    fits = stability.stored(), stability.at_seed(1)

    def test_errors(name: str, group: str) -> list[Row]:
        query = sql.model_errors(tested, fitted, {name: group})
        return session.rows(sql.in_reading_order(query, [name]))

    def side_facts(side: str) -> SideFacts:
        biases = store.fitted("all")[side]
        reach = (
            session.value(f"select max(greatest(abs(bias), abs(plain_bias))) from {biases}") or 1
        )
        bins = MANY_BINS if getattr(data, f"n_{side}s") > 200 else FEW_BINS
        moves = session.table(sql.bias_differences([fit[side] for fit in fits], side, at))
        return SideFacts(
            by_experience=test_errors("band", sql.experience(side)),
            histogram=session.rows(sql.bias_histogram(biases, reach, bins)),
            bin_width=2 * reach / bins,
            extremes=session.rows(sql.extremes(at, side, LISTED)),
            least_stable=[
                row
                for row in session.rows(f"select * from {moves} limit {LISTED}")
                if row.absolute_difference is not None
            ],
            typical_move=session.value(f"select median(absolute_difference) from {moves}"),
        )

    small = data.n_users <= MATRIX_USERS and data.n_items <= MATRIX_ITEMS
    cells = session.rows(sql.filled_matrix(at, store.fitted("all"))) if small else []
    return Facts(
        settings=settings,
        held_out=splitting.describe(settings.split),
        other_split=splitting.describe(stability.split_at(1)),
        data=data,
        training=model,
        settled=evaluation.has_settled(model),
        histogram=session.rows(sql.rating_histogram(numbered.ratings, rating_range)),
        metrics=session.rows(sql.in_reading_order(f"select * from {errors}")),
        gains=dict(session.tuples(sql.gains(errors))),
        segments=test_errors("segment", sql.segment()),
        predicted=session.rows(sql.predicted_against_actual(tested, fitted, rating_range)),
        changes=[
            session.value(f"select * from {prefix}change_{n + 1}")
            for n in range(settings.fit.iterations)
        ],
        grid=session.rows(
            f"select * from {at}recsql_tuning where basis = {tuning.basis(store)} order by rmse"
        ),
        sides={side: side_facts(side) for side in SIDES},
        matrix=[list(row) for _, row in groupby(cells, lambda cell: cell.user_id)],
    )
