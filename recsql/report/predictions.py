"""What the report says of the predicted ratings: their errors, the biases and their fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from recsql.analysis import evaluation, tuning
from recsql.analysis.stability import Stability
from recsql.engine.execution import run
from recsql.engine.session import Row
from recsql.fitting.fits import Fits
from recsql.fitting.numbering import SIDES
from recsql.fitting.ratings import SplitRatings
from recsql.settings import DEFAULT_MODEL, MODELS, Split
from recsql.storage.store import Store
from recsql.templates import numbered, sql

LISTED = 6
FEW_BINS, MANY_BINS = 9, 31
# The most users or items for which the page has every bias, and for which it has the matrix.
EVERY_BIAS, MATRIX = 100, 30
BIAS_COLUMNS = {name: model["bias"] for name, model in MODELS.items() if model.get("bias")}


@dataclass(frozen=True)
class SideFacts:
    by_experience: Sequence[Row]
    histogram: Sequence[Row]
    bin_width: float
    spreads: Mapping[str, float]
    extremes: Sequence[Row]
    least_stable: Sequence[Row]
    typical_move: float | None
    # By the rows that the fit is on, where there are few enough.
    every_bias: Mapping[str, Sequence[Row]]


@dataclass(frozen=True)
class PredictionFacts:
    model: str
    # The row of `model` of the fit on "all" ratings, and of that on the "train" rows.
    fits: Mapping[str, Row]
    settled: bool
    other_split: Split
    metrics: Sequence[Row]
    gains: Mapping[str, float | None]
    segments: Sequence[Row]
    predicted: Sequence[Row]
    changes: Sequence[float]
    grid: tuning.StoredGrid | None
    sides: Mapping[str, SideFacts]
    matrix: Sequence[Sequence[Row]]


def gather(
    store: Store, ratings: SplitRatings, model: str, data: Row, labels: str
) -> PredictionFacts:
    session, clip, unit = store.session, store.settings.fit.clip, store.unit()
    fits = Fits(ratings, store.settings.options, stored=store.fitted("train"))
    usual = sql.compared_models()
    models = list(dict.fromkeys([*usual, model]))
    fitted = {on: session.row(f"from {store.relation(on, 'model')}") for on in ("train", "all")}

    # The stored fit keeps only its last change, so the iterations are made again.
    states = numbered.bias_states(fits.data["ratings"], session.prefix(), fits.options)
    changes = run(session, [state["change"] for state in states[1:]], "Tracing the fit")
    training, tested = (
        numbered.given(f"(from {ratings.table} where split = '{side}')")
        for side in ("train", "test")
    )
    wanted = [evaluation.errors_step(fits, usual, {}, training), fits.scored(models, tested)]
    training_errors, scored = run(session, wanted, "Scoring")
    errors = session.table(
        f"from {training_errors} union all from ({sql.model_errors(scored, models, clip)})"
    )
    stability = Stability(store, DEFAULT_MODEL)
    compared = stability.stored(), stability.at_seed(1)

    def test_errors(name: str, group: str) -> list[Row]:
        query = sql.model_errors(scored, models, clip, {name: group})
        return session.rows(f"select * from ({query}) {sql.reading_order([name])}")

    def side_facts(side: str) -> SideFacts:
        biases, size = store.relation("all", side), getattr(data, f"n_{side}s")
        reach = session.value(sql.bias_reach(biases, BIAS_COLUMNS)) or 1
        bins = MANY_BINS if size > 200 else FEW_BINS
        pair = [fit[side] for fit in compared]
        moves = session.table(sql.bias_differences(pair, side, store.at, unit))
        return SideFacts(
            by_experience=test_errors("band", sql.count_band(f"scored.n_{side}_ratings")),
            histogram=session.rows(sql.bias_histogram(biases, BIAS_COLUMNS, reach, bins)),
            bin_width=2 * reach / bins,
            spreads=vars(session.row(sql.bias_deviations(biases, BIAS_COLUMNS))),
            extremes=session.rows(sql.extremes(biases, side, labels, LISTED, unit)),
            least_stable=session.rows(sql.least_stable(moves, side, labels, LISTED, unit)),
            typical_move=session.value(f"select median(absolute_difference) from {moves}"),
            every_bias={
                on: session.rows(
                    sql.every_bias(biases, store.relation(on, side), BIAS_COLUMNS, side, labels)
                )
                for on in fitted
                if size <= EVERY_BIAS
            },
        )

    return PredictionFacts(
        model=model,
        fits=fitted,
        settled=evaluation.has_settled(fitted["train"]),
        other_split=stability.split_at(1),
        metrics=session.rows(f"select * from {errors} {sql.reading_order()}"),
        gains=dict(session.tuples(sql.gains(errors))),
        segments=test_errors("segment", sql.segment()),
        predicted=session.rows(sql.predicted_against_actual(scored, model, clip, data)),
        changes=[session.value(f"select * from {change}") for change in changes],
        grid=tuning.stored_grid(store),
        sides={side: side_facts(side) for side in SIDES},
        matrix=_matrix(store, model, labels) if max(data.n_users, data.n_items) <= MATRIX else [],
    )


def _matrix(store: Store, model: str, labels: str) -> list[list[Row]]:
    session, clip = store.session, store.settings.fit.clip
    pairs = sql.given(session.table(sql.matrix_pairs(store.at, store.known("user"), labels)))
    data, fitted = {"ratings": sql.given(store.ratings)}, store.fitted("all")
    step = sql.prediction_step(pairs, model, data, fitted, "step_", clip, "label, rating, split")
    order = ", ".join(sql.natural_order(f"{side}_id") for side in SIDES)
    cells = session.rows(f"select * from ({sql.chain(step)}) order by {order}")
    return [list(row) for _, row in groupby(cells, lambda cell: cell.user_id)]
