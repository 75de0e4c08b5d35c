"""Every option with its default, its limits and its check."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, get_args

from recsql.errors import UsageError

Lambda: TypeAlias = float | Literal["auto"]
Column: TypeAlias = str | int
Scale: TypeAlias = tuple[float, float]
Side: TypeAlias = Literal["users", "items"]
Model: TypeAlias = Literal["mean", "plain", "regularized"]
SplitBy: TypeAlias = Literal["rating", "user", "within-user", "time", "given"]
Duplicates: TypeAlias = Literal["last", "mean", "error"]
Dialect: TypeAlias = Literal["duckdb", "postgres", "spark", "snowflake", "bigquery"]

DEFAULT_MODEL: Model = "regularized"
TUNING_FOLDS = 5
SCRIPT_SCHEMA = "recsql"
DEFAULT_DATABASE = "ratings.duckdb"

MAX_ITERATIONS = 1_000
MAX_FOLDS = 100
MAX_REPEATS = 100
MAX_GRID_CELLS = 2_500
MAX_LAMBDA = 1e12
MAX_RATING = 1e100


def require(condition: object, message: str) -> None:
    if not condition:
        raise UsageError(message)


def one_of(option: str, value: object, choices: object) -> None:
    names = get_args(choices)
    require(value in names, f"{option} is one of {', '.join(names)}, not {value!r}.")


def whole(option: str, value: object, low: int, high: int = 2**31 - 1) -> int:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise UsageError(f"{option} is a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def checked_lambda(option: str, value: object) -> Lambda:
    if value == "auto":
        return "auto"
    if not isinstance(value, Real) or not 0 <= float(value) <= MAX_LAMBDA:
        raise UsageError(f"{option} is auto or a number from 0 to {MAX_LAMBDA:g}, not {value!r}.")
    return float(value)


def checked_scale(scale: Sequence[float] | None) -> Scale | None:
    if scale is None:
        return None
    require(
        len(scale) == 2
        and all(isinstance(end, Real) and math.isfinite(end) for end in scale)
        and scale[0] < scale[1],
        f"--scale is the lowest rating and then the highest, not {scale!r}.",
    )
    return float(scale[0]), float(scale[1])


def name_parts(name: str) -> list[str]:
    """The parts of `schema.table`. One in double quotes may hold dots, and keeps its quotes."""
    return re.findall(r'"(?:[^"]|"")+"|[^.]+', name)


def _store(settings: object, **values: object) -> None:
    """Puts checked values, as plain Python types, into a frozen dataclass."""
    vars(settings).update(values)


@dataclass(frozen=True)
class Split:
    """Which ratings are held out."""

    by: SplitBy = "rating"
    test_size: float = 0.2
    seed: int = 0

    def __post_init__(self) -> None:
        one_of("--by", self.by, SplitBy)
        require(
            isinstance(self.test_size, Real) and 0 < self.test_size < 1,
            f"--test-size is a share between 0 and 1, such as 0.2, not {self.test_size!r}.",
        )
        seed = whole("--seed", self.seed, -(2**63), 2**63 - 1)
        _store(self, test_size=float(self.test_size), seed=seed)


def split_from(options: Mapping[str, Any], *, given: bool) -> Split:
    """The split that options ask for, where the data may bring its own."""
    if not given:
        require(options.get("by") != "given", "--by given needs --split-column or --test.")
        return Split(**options)
    require(
        options.get("by", "given") == "given" and "test_size" not in options,
        "A given split is used as it is, so it goes without --by and --test-size.",
    )
    return Split(**{**options, "by": "given"})


@dataclass(frozen=True)
class Fit:
    """How the biases are fitted. The scale is given to `load`."""

    lambda_user: Lambda = "auto"
    lambda_item: Lambda = "auto"
    iterations: int = 10
    recenter: bool = True
    clip: bool = True
    scale: Scale | None = None

    def __post_init__(self) -> None:
        _store(
            self,
            lambda_user=checked_lambda("--lambda-user", self.lambda_user),
            lambda_item=checked_lambda("--lambda-item", self.lambda_item),
            iterations=whole("--iterations", self.iterations, 1, MAX_ITERATIONS),
            recenter=bool(self.recenter),
            clip=bool(self.clip),
            scale=checked_scale(self.scale),
        )


@dataclass(frozen=True)
class Settings:
    """What a database stores beside its ratings."""

    split: Split = Split()
    fit: Fit = Fit()


@dataclass(frozen=True)
class Reading:
    """How a file or table is read. A column is a name, or a position from 1."""

    user: Column | None = None
    item: Column | None = None
    rating: Column | None = None
    time: Column | None = None
    split_column: Column | None = None
    wide: bool = False
    header: bool | None = None
    sheet: Column | None = None
    ignore: Sequence[Column] = ()
    missing: Sequence[str | float] = ()
    time_format: str | None = None
    scale: Scale | None = None
    duplicates: Duplicates = "last"

    def __post_init__(self) -> None:
        one_of("--duplicates", self.duplicates, Duplicates)
        require(
            not self.wide or (self.item is None and self.rating is None),
            "--wide takes its items from the columns, so it goes without --item and --rating.",
        )
        _store(
            self,
            scale=checked_scale(self.scale),
            ignore=_several(self.ignore),
            missing=_several(self.missing),
        )


def _several(values: object) -> tuple[object, ...]:
    one = isinstance(values, str) or not isinstance(values, Sequence)
    return (values,) if one else tuple(values)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Ranking:
    """Which items are recommended."""

    n: int = 10
    min_ratings: int = 1
    model: Model = DEFAULT_MODEL

    def __post_init__(self) -> None:
        one_of("--model", self.model, Model)
        minimum = whole("--min-ratings", self.min_ratings, 0)
        _store(self, n=whole("-n", self.n, 1), min_ratings=minimum)


@dataclass(frozen=True)
class SourceColumns:
    """The columns of a warehouse table."""

    user: str = "user_id"
    item: str = "item_id"
    rating: str = "rating"
    time: str | None = None
    split_column: str | None = None
    duplicates: Duplicates = Reading.duplicates

    def __post_init__(self) -> None:
        one_of("--duplicates", self.duplicates, Duplicates)
