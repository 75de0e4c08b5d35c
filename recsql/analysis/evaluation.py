"""`evaluate`: errors on the split or over folds, and what they mean in words."""

from recsql.engine.session import Row, Session
from recsql.errors import RecsqlError
from recsql.fitting import splitting
from recsql.fitting.numbering import Numbered
from recsql.messages import count
from recsql.settings import Fit, Settings, Split
from recsql.storage.store import Store
from recsql.templates import sql

# The iteration has settled once its last change is below this share of the noise's deviation.
SETTLED = 0.002


def numbered(store: Store, split: Split | None = None) -> Numbered:
    """The stored ratings, under the stored split or another."""
    split = split or store.current.split
    splitting.check_times(store.session, store.ratings, split)
    return Numbered(store.session, store.ratings, split, store.sides)


def _groups(segments: bool) -> dict[str, str]:
    return {"segment": sql.segment()} if segments else {}


def of_stored_fit(store: Store, segments: bool) -> str:
    session, settings = store.session, store.current
    splitting.check_times(session, store.ratings, settings.split)
    session.messages.progress("Scoring")
    fitted = store.fitted("train")
    errors = session.table(sql.model_errors(f"{store.at}split_ratings", fitted, _groups(segments)))
    splitting.require_sides(splitting.sides_of(session, errors), settings.split)
    return _explained(session, errors, fitted["model"], settings, segments)


def of_new_fit(ratings: Numbered, fit: Fit, segments: bool) -> str:
    session = ratings.session
    splitting.require_sides(splitting.sides_of(session, ratings.ratings), ratings.split)
    fitted = ratings.fit_training(fit)
    session.messages.progress("Scoring")
    errors = session.table(sql.model_errors(ratings.ratings, fitted, _groups(segments)))
    settings = Settings(ratings.split, fit)
    return _explained(session, errors, fitted["model"], settings, segments)


def over_folds(ratings: Numbered, fit: Fit, folds: int, segments: bool) -> str:
    session, split, groups = ratings.session, ratings.split, _groups(segments)
    if split.by == "time":
        raise RecsqlError(
            "Folds would train on the future of a split by time. "
            "Leave out --folds, or choose another split with --by."
        )
    folded = session.table(sql.compact_folds(ratings.hashed, split, folds, False))
    splitting.check_folds(session, folded, folds, split)
    tables = []
    for fold in range(folds):
        rows = f"({sql.fold_split(folded, fold)})"
        fitted = ratings.fit_training(fit, rows, f"Fold {fold + 1} of {folds}")
        tables.append(session.table(sql.model_errors(rows, fitted, groups)))
        ratings.release(fitted)
    errors = session.table(sql.over_folds(tables, groups))
    whole = " of whole users" if split.by == "user" else ""
    session.messages.note(f"Means and standard deviations over {folds} folds{whole}.")
    return _ordered(session, errors, segments)


def _explained(
    session: Session, errors: str, model: str, settings: Settings, segments: bool
) -> str:
    session.messages.note(f"Held out {splitting.describe(settings.split)}.")
    describe_fit(session, model, settings.fit, "Training fit")
    return _ordered(session, errors, segments)


def _ordered(session: Session, errors: str, segments: bool) -> str:
    if not segments and (gains := _describe_gains(session, errors)):
        session.messages.note(gains)
    rows = f"select * from {errors}" + (" where split = 'test'" if segments else "")
    return str(sql.in_reading_order(rows, list(_groups(segments))))


def _describe_gains(session: Session, errors: str) -> str:
    gains = [
        f"{row.model} is {abs(row.gain):.1%} {'better' if row.gain >= 0 else 'worse'}"
        for row in session.rows(sql.gains(errors))
        if row.gain is not None
    ]
    return f"Test RMSE against the mean: {', '.join(gains)}." if gains else ""


def has_settled(model: Row) -> bool:
    return bool(model.last_change <= SETTLED * model.noise**0.5 + 1e-12)


def describe_fit(session: Session, model: str, fit: Fit, label: str) -> None:
    for row in session.rows(f"select * from {model}"):
        lambdas = " and ".join(
            f"{getattr(row, name):.4g} for {name[7:]}s{' (auto)' * (getattr(fit, name) == 'auto')}"
            for name in ("lambda_user", "lambda_item")
        )
        scale = f"clipped to {row.scale_min:g}..{row.scale_max:g}" if fit.clip else "not clipped"
        settled = has_settled(row)
        session.messages.note(
            f"{label}: lambdas {lambdas}; predictions {scale}.\n"
            f"  {'Settled' if settled else 'Still moving'} after "
            f"{count(row.iterations, 'iteration')} (last change {row.last_change:.1e})"
            f"{'.' if settled else '; more --iterations would settle it.'}"
        )
