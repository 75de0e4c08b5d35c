"""The numbers of the report, all aggregated in SQL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from recsql.analysis import evaluation, tuning
from recsql.analysis.stability import Stability
from recsql.engine.execution import run
from recsql.engine.session import Row
from recsql.fitting import splitting
from recsql.fitting.fits import Fits
from recsql.fitting.numbering import SIDES
from recsql.settings import DEFAULT_MODEL, MODELS, Settings
from recsql.storage.store import Store
from recsql.templates import numbered, sql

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
    models: Mapping[str, str]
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
    session, at, settings, unit = store.session, store.at, store.settings, store.unit()
    ratings, models = store.split_ratings(), sql.compared_models()
    ratings.require_sides()
    fits = Fits(ratings, settings.options, stored=store.fitted("train"))

    # The stored fit keeps only its last change, so the iterations are made again.
    states = numbered.bias_states(fits.data["ratings"], session.prefix(), fits.options)
    changes = run(session, [state["change"] for state in states[1:]], "Tracing the fit")
    model = session.row(f"select * from {store.relation('train', 'model')}")
    tested = numbered.given(f"(select * from {ratings.table} where split = 'test')")
    errors, scored = run(
        session, [evaluation.errors_step(fits, models, {}), fits.scored(models, tested)]
    )
    rating_range = session.row(sql.rating_range(ratings.table))
    data = session.row(sql.overview(at))
    stability = Stability(store, DEFAULT_MODEL)
    compared = stability.stored(), stability.at_seed(1)

    def test_errors(name: str, group: str) -> list[Row]:
        query = sql.model_errors(scored, models, settings.fit.clip, {name: group})
        return session.rows(f"select * from ({query}) {sql.reading_order([name])}")

    def side_facts(side: str) -> SideFacts:
        biases = store.relation("all", side)
        reach = (
            session.value(f"select max(greatest(abs(bias), abs(plain_bias))) from {biases}") or 1
        )
        bins = MANY_BINS if getattr(data, f"n_{side}s") > 200 else FEW_BINS
        moves = session.table(sql.bias_differences([fit[side] for fit in compared], side, at, unit))
        return SideFacts(
            by_experience=test_errors("band", sql.experience(side)),
            histogram=session.rows(sql.bias_histogram(biases, reach, bins)),
            bin_width=2 * reach / bins,
            extremes=session.rows(sql.extremes(at, side, LISTED, unit)),
            least_stable=[
                row
                for row in session.rows(f"select * from {moves} limit {LISTED}")
                if row.absolute_difference is not None
            ],
            typical_move=session.value(f"select median(absolute_difference) from {moves}"),
        )

    small = data.n_users <= MATRIX_USERS and data.n_items <= MATRIX_ITEMS
    cells = _matrix(store) if small else []
    return Facts(
        settings=settings,
        models={name: MODELS[name]["about"] for name in models},
        held_out=splitting.describe(settings.split),
        other_split=splitting.describe(stability.split_at(1)),
        data=data,
        training=model,
        settled=evaluation.has_settled(model),
        histogram=session.rows(sql.rating_histogram(ratings.table, rating_range)),
        metrics=session.rows(f"select * from {errors} {sql.reading_order()}"),
        gains=dict(session.tuples(sql.gains(errors))),
        segments=test_errors("segment", sql.segment()),
        predicted=session.rows(
            sql.predicted_against_actual(scored, DEFAULT_MODEL, settings.fit.clip, rating_range)
        ),
        changes=[session.value(f"select * from {change}") for change in changes],
        grid=session.rows(
            f"select * from {at}recsql_tuning where basis = {tuning.basis(store)} order by rmse"
        ),
        sides={side: side_facts(side) for side in SIDES},
        matrix=[list(row) for _, row in groupby(cells, lambda cell: cell.user_id)],
    )


def _matrix(store: Store) -> list[Row]:
    pairs, clip = sql.given(f"({sql.matrix_pairs(store.at)})"), store.settings.fit.clip
    data, fitted = {"ratings": sql.given(store.ratings)}, store.fitted("all")
    step = sql.prediction_step(pairs, DEFAULT_MODEL, data, fitted, "step_", clip, "item, rating")
    return store.session.rows(f"select * from ({sql.chain(step)}) {sql.matrix_order()}")
