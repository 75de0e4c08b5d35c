"""Every command, once. The Python API and the CLI differ only in how they deliver the rows."""

import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, Generic, TypeVar, Unpack

from recsql.analysis import evaluation, tuning
from recsql.analysis.stability import Stability
from recsql.answers.questions import Answers, Id
from recsql.engine.execution import joining_as_written
from recsql.engine.files import check_target
from recsql.engine.session import Session
from recsql.errors import RecsqlError, UsageError
from recsql.fitting import splitting
from recsql.options import (
    FitOptions,
    IterationOptions,
    LoadOptions,
    RankingOptions,
    RunOptions,
    SplitOptions,
    check_names,
    part,
)
from recsql.reading.sources import Source, Table
from recsql.settings import (
    DEFAULT_MODEL,
    MAX_FOLDS,
    MAX_REPEATS,
    TUNING_FOLDS,
    Column,
    Fit,
    Model,
    Ranking,
    Reading,
    Settings,
    Side,
    Split,
    one_of,
    require,
    split_from,
    whole,
)
from recsql.storage import loading, refitting
from recsql.storage.store import Store
from recsql.templates import sql

Rows = TypeVar("Rows")


class Commands(ABC, Generic[Rows]):
    def __init__(self, session: Session, schema: str | None, *, keep: bool = True) -> None:
        """Without `keep`, `run` stores nothing and makes only the training fit."""
        self._session = session
        self._schema = schema
        self._keep = keep

    @abstractmethod
    def _deliver(self, query: str) -> Rows: ...

    @contextmanager
    def _reading(self) -> Iterator[Store]:
        """A store whose fit is that of its ratings."""
        with self._session.command():
            store = Store(self._session, self._schema)
            refitting.refresh(store)
            yield store

    @contextmanager
    def _writing(self, *, loading: bool = False) -> Iterator[Store]:
        with self._session.command(write=True, create=loading):
            store = Store(self._session, self._schema, loading=loading)
            try:
                yield store
            except RecsqlError as error:
                if loading and not store.written and not isinstance(error, UsageError):
                    error.add_note("Nothing was loaded.")
                raise

    def load(self, *sources: Source, **options: Unpack[LoadOptions]) -> Rows:
        """Loads files, DataFrames or a `table`, splits them and fits. One row of totals."""
        check_names(options, LoadOptions)
        request = _request(sources, options)
        with self._writing(loading=True) as store:
            return self._deliver(
                loading.load(store, request, loading.settings_after(store, request))
            )

    def run(
        self,
        *sources: Source,
        folds: int | None = None,
        segments: bool = False,
        report: str | os.PathLike[str] | None = None,
        **options: Unpack[RunOptions],
    ) -> Rows:
        """Loads, splits, fits and evaluates, with the options of all four. Rows as `evaluate`."""
        check_names(options, RunOptions)
        _check_folds(folds)
        request = _request(sources, options)
        split = split_from(part(options, Split), given=request.gives_split)
        settings = Settings(split, Fit(**part(options, Fit)))
        if self._keep or report is not None:
            with self._writing(loading=True) as store:
                self._guard(report, [*sources, request.test, request.items])
                scale = loading.settings_after(store, request).fit.scale
                fit = dataclasses.replace(settings.fit, scale=scale)
                loading.load(store, request, Settings(split, fit))
                rows = self._evaluate(store, folds, segments)
                if report is not None:
                    self._report(store, report, [*sources], options)
                return self._deliver(rows)
        with self._session.command():
            incoming = loading.Incoming(self._session, request, settings)
            incoming.summary()
            if folds:
                rows = evaluation.over_folds(incoming.numbered, settings.fit, folds, segments)
            else:
                self._session.drop(incoming.staged)
                rows = evaluation.of_new_fit(incoming.numbered, settings.fit, segments)
            return self._deliver(rows)

    def split(self, **options: Unpack[SplitOptions]) -> Rows:
        """Stores a new split and fits its training rows. One row per side."""
        check_names(options, SplitOptions)
        split = Split(**options)
        with self._writing() as store:
            session = self._session
            if split.by == "given" and not session.count(store.sides):
                raise RecsqlError("No split was given. Load one with --split-column or --test.")
            splitting.check_times(session, store.ratings, split)
            refitting.apply(store, dataclasses.replace(store.current, split=split))
            session.messages.note(f"Held out {splitting.describe(split)}.")
            sizes = session.table(sql.split_sizes(f"{store.at}split_ratings"))
            try:
                filled = splitting.sides_of(session, f"{sizes} where ratings > 0")
                splitting.require_sides(filled, split)
            except RecsqlError as error:
                session.messages.warn(str(error))
            return self._deliver(f"select * from {sizes}")

    def fit(self, **options: Unpack[FitOptions]) -> Rows:
        """Stores these settings, with defaults for the rest, and both fits. One row per fit."""
        check_names(options, FitOptions)
        fit = Fit(**options)
        with self._writing() as store:
            before = store.current.fit
            fit = dataclasses.replace(fit, scale=before.scale)
            refitting.apply(store, dataclasses.replace(store.current, fit=fit))
            for name, value in vars(before).items():
                if name not in options and value != getattr(fit, name):
                    self._session.messages.note(
                        f"{name} was {value}, and is back at its default, {getattr(fit, name)}."
                    )
            model = store.fitted("all")["model"]
            evaluation.describe_fit(self._session, model, fit, "Fit on all ratings")
            return self._deliver(f"select * from {store.at}model order by fitted_on")

    def evaluate(self, *, folds: int | None = None, segments: bool = False) -> Rows:
        """RMSE and MAE of each model on each side of the split, or over `folds`.

        `segments` parts the test rows by whether the fit saw their user and item.
        """
        _check_folds(folds)
        with self._reading() as store:
            return self._deliver(self._evaluate(store, folds, segments))

    def _evaluate(self, store: Store, folds: int | None, segments: bool) -> str:
        if folds:
            ratings = evaluation.numbered(store)
            return evaluation.over_folds(ratings, store.current.fit, folds, segments)
        return evaluation.of_stored_fit(store, segments)

    def biases(self, side: Side, *, train: bool = False) -> Rows:
        """One row per user or item, the highest bias first. `train` takes the training fit."""
        one_of("The side", side, Side)
        with self._reading() as store:
            if train:
                store.training_fit()
            view = f"{store.at}{'train_' * bool(train)}{side[:-1]}_biases"
            order = f"{sql.rounded('bias')} desc, {side[:-1]}_id"
            return self._deliver(f"select * from {view} order by {order}")

    def predict(
        self,
        user: Id | None = None,
        item: Id | None = None,
        *,
        pairs: Source | None = None,
        ratings: Source | None = None,
        model: Model = DEFAULT_MODEL,
    ) -> Rows:
        """The predicted rating and its parts, for one pair or for each row of `pairs`.

        An item is an id or a title. `ratings` are those of new users; with those of one user,
        `item` alone is enough.
        """
        one_of("--model", model, Model)
        one_pair = item is not None and (user is not None or ratings is not None)
        require(
            one_pair if pairs is None else user is None and item is None,
            "Give a user and an item, or else --pairs FILE.",
        )
        with self._reading() as store:
            answers = Answers(store, ratings)
            if pairs is not None:
                return self._deliver(answers.predict_many(pairs, model))
            return self._deliver(answers.predict_one(user, item, model))

    def recommend(
        self,
        *users: Id | Iterable[Id],
        all: bool = False,
        ratings: Source | None = None,
        **options: Unpack[RankingOptions],
    ) -> Rows:
        """The best `n` unrated items for some users, for `all`, or for those of new `ratings`."""
        check_names(options, RankingOptions)
        ranking = Ranking(**options)
        require(not (users and all), "Name some users or pass --all, not both.")
        require(
            users or all or ratings is not None, "Name a user, or pass --all or --ratings FILE."
        )
        named = [
            user
            for given in users
            for user in (
                [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
            )
        ]
        with self._reading() as store:
            query = Answers(store, ratings).recommend(named if users else None, ranking)
            with joining_as_written(self._session) if all else nullcontext():
                return self._deliver(query)

    def tune(
        self,
        *,
        lambda_user: tuning.Lambdas = None,
        lambda_item: tuning.Lambdas = None,
        folds: int = TUNING_FOLDS,
        apply: bool = False,
        **options: Unpack[IterationOptions],
    ) -> Rows:
        """One row per pair of lambdas, the best first. Options not given are the stored ones."""
        check_names(options, IterationOptions)
        Fit(**options)
        users = tuning.listed("--lambda-user", lambda_user)
        items = tuning.listed("--lambda-item", lambda_item)
        search = tuning.Search(users, items, folds, apply)
        with self._reading() as store:
            fit = dataclasses.replace(store.current.fit, **options)
            return self._deliver(tuning.tune(store, search, fit))

    def stability(
        self,
        side: Side,
        *,
        repeats: int | None = None,
        against: Source | None = None,
        split_column: Column | None = None,
        model: Model = DEFAULT_MODEL,
    ) -> Rows:
        """How far each bias moves between training fits, the least stable first.

        The stored split is compared with the next seed's, or with the one that `against` gives in
        its `split_column`. `repeats` gives the spread over that many seeds instead.
        """
        one_of("The side", side, Side)
        require(model in ("plain", "regularized"), "--model is plain or regularized.")
        require(
            (against is None) == (split_column is None), "--against and --split-column go together."
        )
        if repeats is not None:
            whole("--repeats", repeats, 2, MAX_REPEATS)
            require(against is None, "Pass --repeats or --against, not both.")
        with self._reading() as store:
            stability, one = Stability(store, model), side[:-1]
            if repeats:
                fits = [stability.at_seed(step)[one] for step in range(repeats)]
                return self._deliver(sql.bias_spreads(fits, one, store.at))
            first = stability.stored()
            if against is None or split_column is None:
                second = stability.at_seed(1)
            else:
                second = stability.of_file(against, split_column)
            return self._deliver(sql.bias_differences([first[one], second[one]], one, store.at))

    def report(self, output: str | os.PathLike[str]) -> None:
        """Writes one self-contained HTML page on the data, the models and their errors."""
        with self._reading() as store:
            self._guard(output, [])
            self._report(store, output, [], {})

    def _guard(self, output: str | os.PathLike[str] | None, sources: Iterable[object]) -> None:
        if output is not None:
            check_target(output, [self._session.path, *sources])

    def _report(
        self,
        store: Store,
        output: str | os.PathLike[str],
        sources: list[Source],
        options: Mapping[str, Any],
    ) -> None:
        from recsql.report import write_report

        write_report(store, output, sources, options)


def _request(sources: Iterable[Source], options: Mapping[str, Any]) -> loading.Request:
    table = [] if options.get("table") is None else [Table(options["table"])]
    reading = Reading(**part(options, Reading))
    return loading.Request([*sources, *table], reading, **part(options, loading.Request))


def _check_folds(folds: int | None) -> None:
    if folds is not None:
        whole("--folds", folds, 2, MAX_FOLDS)
