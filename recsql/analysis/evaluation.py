"""`evaluate`: errors on the split or over folds, and what they mean in words."""

from collections.abc import Mapping, Sequence

from recsql.analysis import ranking
from recsql.engine.execution import Step, run
from recsql.engine.session import Row, Session
from recsql.errors import RecsqlError
from recsql.fitting import splitting
from recsql.fitting.fits import Fits, Fitted
from recsql.fitting.ratings import SplitRatings
from recsql.messages import count
from recsql.settings import Evaluation, Fit, Settings
from recsql.templates import numbered, sql

# The iteration has settled once its last change is below this share of the noise's deviation.
SETTLED = 0.002


def fits_needed(options: Evaluation) -> list[str]:
    """The families whose training fits are read, where there are ratings to predict."""
    return list(sql.families_for(ranking.MODELS if options.ranking else [options.model]))


def evaluate(ratings: SplitRatings, settings: Settings, options: Evaluation, stored: Fitted) -> str:
    """Returns the query for the rows. Training fits that are not among the `stored` are made."""
    session = ratings.session
    if options.folds:
        folds = each_fold(ratings, settings, options.folds)
    else:
        ratings.require_sides()
        session.messages.note(f"Held out {splitting.describe(settings.split)}.")
        folds = [(Fits(ratings, settings.options, stored=stored), "Fitting and scoring")]
    if options.ranking:
        return ranking.evaluate(folds, options.n)

    groups = {"segment": sql.segment()} if options.segments else {}
    tables = []
    for fits, label in folds:
        wanted = [fits.of(["bias"])["model"], *error_steps(fits, options.model, groups)]
        model, *errors = run(session, wanted, label)
        tables += errors
    if options.folds:
        table = session.table(sql.over_folds(tables, groups))
    else:
        table = session.table(" union all ".join(f"from {it}" for it in tables))
        describe_fit(session, model, settings.fit, "Training fit")
    if not options.segments and (gains := _describe_gains(session, table)):
        session.messages.note(gains)
    where = "where split = 'test'" if options.segments else ""
    return f"select * from {table} {where} {sql.reading_order(list(groups))}"


def error_steps(fits: Fits, also: str, groups: Mapping[str, str]) -> list[Step]:
    """The bias models on both sides, and another model on the test rows alone."""
    usual = sql.compared_models()
    steps = [errors_step(fits, usual, groups)]
    if also not in usual:
        tested = numbered.given(f"(from {fits.split_ratings['name']} where split = 'test')")
        steps.append(errors_step(fits, [also], groups, tested))
    return steps


def errors_step(
    fits: Fits, models: Sequence[str], groups: Mapping[str, str], pairs: Step | None = None
) -> Step:
    return numbered.step(  # type: ignore[no-any-return]
        f"{fits.session.prefix()}errors",
        "Each model's errors.",
        numbered.model_errors,
        [fits.scored(list(models), pairs)],
        models=models,
        clip=fits.options["clip"],
        groups=groups,
    )


def each_fold(ratings: SplitRatings, settings: Settings, folds: int) -> list[tuple[Fits, str]]:
    """The training fits of each fold of all ratings, and a label for its progress."""
    session, split = ratings.session, ratings.split
    if split.needs_times:
        raise RecsqlError(
            "Folds would train on the future of a split by time. Leave out --folds, or choose "
            f"another split with {session.how('split', '--by rating')}."
        )
    relations = ratings.folds(folds)
    whole = " of whole users" if split.by == "user" else ""
    session.messages.note(f"Means and standard deviations over {folds} folds{whole}.")
    return [
        (Fits(ratings, settings.options, rows=rows), f"Fold {number} of {folds}")
        for number, rows in enumerate(relations, 1)
    ]


def _describe_gains(session: Session, errors: str) -> str:
    gains = [
        f"{row.model} is {abs(row.gain):.1%} {'better' if row.gain >= 0 else 'worse'}"
        for row in session.rows(sql.gains(errors))
        if row.gain is not None
    ]
    return f"Test RMSE against the mean: {', '.join(gains)}." if gains else ""


def has_settled(model: Row) -> bool:
    rounding = 1e-12 * (model.scale_max - model.scale_min)
    return bool(model.last_change <= SETTLED * model.noise**0.5 + rounding)


def describe_fit(session: Session, model: str, fit: Fit, label: str) -> None:
    for row in session.rows(f"select * from {model}"):
        lambdas = " and ".join(
            f"{getattr(row, name):.4g} for {name[7:]}s{' (auto)' * (getattr(fit, name) == 'auto')}"
            for name in ("lambda_user", "lambda_item")
        )
        scale = f"clipped to {row.scale_min:g}..{row.scale_max:g}" if fit.clip else "not clipped"
        more = session.how("fit", f"--iterations {min(5 * row.iterations, 1000)}")
        session.messages.note(
            f"{label}: mean {row.global_mean:.7g}; lambdas {lambdas}; predictions {scale}.\n"
            f"  {'Settled' if has_settled(row) else 'Still moving'} after "
            f"{count(row.iterations, 'iteration')} (last change {row.last_change:.1e})"
            f"{'.' if has_settled(row) else f'; try {more}.'}"
        )
