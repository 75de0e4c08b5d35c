"""`tune`: a grid of lambdas, judged by cross-validation inside the training rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TypeAlias

from recsql.analysis import evaluation
from recsql.engine.execution import in_parallel, run_steps
from recsql.engine.session import Row, Session
from recsql.errors import ReadOnlyError
from recsql.fitting import splitting
from recsql.fitting.numbering import Numbered
from recsql.settings import MAX_FOLDS, MAX_GRID_CELLS, Fit, Lambda, checked_lambda, require, whole
from recsql.storage import refitting
from recsql.storage.store import Store
from recsql.templates import sql

Cell: TypeAlias = tuple[Lambda, Lambda]
Lambdas: TypeAlias = Lambda | Iterable[Lambda] | None

AUTOMATIC: Cell = ("auto", "auto")
AROUND_AUTOMATIC = (1 / 4, 1 / 2, 1, 2, 4)
# A batch holds one bias per cell and id, so it has fewer cells where there are many ids.
BATCH_CELLS = 32
BATCH_BIASES = 16_000_000
# Up to here, whole fits side by side use the cores better than one fit does.
PARALLEL_RATINGS = 3_000_000


@dataclass(frozen=True)
class Search:
    """The lambdas of each side, or None for a range round the automatic one."""

    users: Sequence[Lambda] | None
    items: Sequence[Lambda] | None
    folds: int
    apply: bool

    def __post_init__(self) -> None:
        whole("--folds", self.folds, 0, MAX_FOLDS)
        require(self.folds != 1, "--folds is 2 or more, or 0 to skip the cross-validation.")
        require(
            self.folds or not self.apply,
            "--folds 0 sorts by the test rows, so its winner cannot be applied. Use --folds 5.",
        )
        cells = len(self.users or AROUND_AUTOMATIC) * len(self.items or AROUND_AUTOMATIC)
        require(
            cells <= MAX_GRID_CELLS,
            f"The grid has {cells:,} cells, and the limit is {MAX_GRID_CELLS:,}.",
        )


def listed(option: str, values: Lambdas) -> Sequence[Lambda] | None:
    if values is None:
        return None
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    lambdas = list(dict.fromkeys(checked_lambda(option, value) for value in several))
    require(lambdas, f"{option} needs at least one value.")
    return lambdas


def basis(store: Store) -> str:
    """What a grid's errors depend on, as a literal: a stored grid is shown only while it holds."""
    checksum = store.session.value(f"select max(checksum) from {store.at}recsql_fit")
    return str(sql.text(f"{checksum} {store.current.split}"))


def tune(store: Store, search: Search, fit: Fit) -> str:
    """Returns the query for the rows of `tune`. Only the lambdas of `fit` are not used."""
    session, split = store.session, store.current.split
    try:
        session.make_writable()
        writable = True
    except ReadOnlyError:
        if search.apply:
            raise
        writable = False
    splitting.check_times(session, store.ratings, split)
    users, items = _axes(store, search, fit)
    cells: list[Cell] = list(product(users, items))
    if search.folds or not (search.users or search.items):
        cells = list(dict.fromkeys([AUTOMATIC, *cells]))
    folds = min(search.folds, 1) if split.by == "time" else search.folds

    def work(own: Session, share: slice) -> list[tuple[object, ...]]:
        return list(_errors(own, store, fit, cells, folds, share))

    small = session.count(store.ratings) <= PARALLEL_RATINGS
    shares = in_parallel(session, work) if small else [work(session, slice(None))]
    errors = [row for share in shares for row in share]
    automatic = [at for at, cell in enumerate(cells) if "auto" in cell]
    table = session.table(sql.tuning_table(errors, folds, automatic))

    best = session.row(f"select * from {table} limit 1")
    winner = cells[best.cell]
    _describe(store, best, winner, (users, items), search)
    keep = sql.store_tuning(store.at, table, search.folds, basis(store))
    if search.apply:
        chosen = replace(fit, lambda_user=winner[0], lambda_item=winner[1])
        refitting.apply(store, replace(store.current, fit=chosen), keep)
        session.messages.note("Stored these settings and fitted again.")
    elif writable:
        store.write(keep, store.current)
    else:
        session.messages.note("The database cannot be written, so `report` will lack this grid.")
    return f"select * exclude (cell) from {table}"


def _axes(store: Store, search: Search, fit: Fit) -> list[Sequence[Lambda]]:
    if search.users and search.items:
        return [search.users, search.items]
    automatic = replace(fit, lambda_user="auto", lambda_item="auto")
    if automatic == store.current.fit:
        fitted = store.fitted("train")
    else:
        fitted = evaluation.numbered(store).fit_training(automatic)
    for centres in store.session.tuples(f"select lambda_user, lambda_item from {fitted['model']}"):
        return [
            given or [float(f"{centre * factor:.2g}") for factor in AROUND_AUTOMATIC]
            for given, centre in zip([search.users, search.items], centres, strict=True)
        ]
    raise splitting.empty_side("train", store.current.split)


def _errors(
    session: Session, store: Store, fit: Fit, cells: Sequence[Cell], folds: int, share: slice
) -> Iterator[tuple[object, ...]]:
    """Rows of (cell, split, lambda_user, lambda_item, rmse) from a share of the fits.

    One fit is on all training rows, and scores `train` and `test`. Each other leaves out one fold
    of them, which it scores as `fold`.
    """
    split = store.current.split
    ratings = Numbered(session, store.ratings, split, store.sides)
    sides = splitting.sides_of(session, ratings.ratings)
    # Only the textbook table needs test rows.
    splitting.require_sides([*sides, "test"] if folds else sides, split)
    if folds:
        folded = session.table(sql.compact_folds(ratings.hashed, split, folds, True))
        splitting.check_folds(session, folded, folds, split)

    size = max(1, min(BATCH_CELLS, BATCH_BIASES // sum(ratings.sizes.values())))
    for fold in [*range(folds), None][share]:
        rows = scored = ratings.ratings
        if fold is not None:
            rows = f"({sql.fold_split(folded, fold)})"
            scored = f"(select * replace ('fold' as split) from {rows} where split = 'test')"
        training = ratings.training(rows)
        label = "Training rows" if fold is None else f"Fold {fold + 1} of {folds}"
        for first in range(0, len(cells), size):
            prefix, batch = session.prefix(), cells[first : first + size]
            steps = sql.grid_steps(training, scored, prefix, fit, batch, ratings.ranges)
            run_steps(session, steps, f"{label}, cells {first + 1}-{first + len(batch)}")
            yield from session.tuples(
                f"select * replace (cell + {first} as cell) from {prefix}errors"
            )
            session.drop_all(prefix)
        session.drop(training)


def _describe(
    store: Store, best: Row, winner: Cell, axes: Sequence[Sequence[Lambda]], search: Search
) -> None:
    messages = store.session.messages
    if not search.folds:
        way = "test RMSE, which is no honest way to choose"
    elif store.current.split.by == "time":
        way = "RMSE on the latest training rows"
    else:
        way = f"{search.folds}-fold cross-validation inside the training rows"
    messages.note(
        f"Best by {way}: lambda_user {best.lambda_user:.4g}, lambda_item {best.lambda_item:.4g}"
        f"{' (the automatic fit)' if winner == AUTOMATIC else ''}."
    )
    for side, value, axis in zip(("user", "item"), winner, axes, strict=True):
        fixed = [it for it in axis if it != "auto"]
        if len(fixed) > 1 and value != 0 and value in (min(fixed), max(fixed)):
            beyond = "smaller" if value == min(fixed) else "larger"
            messages.note(
                f"The winner lies on the edge of the grid: try {beyond} values of --lambda-{side}."
            )
