"""The keyword arguments of the Python API, for type checkers. Defaults are in `settings`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypedDict

from recsql.settings import Column, Duplicates, Lambda, Model, Scale, SplitBy, require

if TYPE_CHECKING:
    from recsql.reading.sources import Source


class LoadOptions(TypedDict, total=False):
    user: Column | None
    item: Column | None
    rating: Column | None
    time: Column | None
    split_column: Column | None
    wide: bool
    header: bool | None
    sheet: Column | None
    ignore: Sequence[Column]
    missing: Sequence[str | float]
    time_format: str | None
    scale: Scale | None
    duplicates: Duplicates
    table: str | None
    test: "Source | None"
    items: "Source | None"
    append: bool
    replace: bool


class SplitOptions(TypedDict, total=False):
    by: SplitBy
    test_size: float
    seed: int


class IterationOptions(TypedDict, total=False):
    iterations: int
    recenter: bool
    clip: bool


class FitOptions(IterationOptions, total=False):
    lambda_user: Lambda
    lambda_item: Lambda


class RankingOptions(TypedDict, total=False):
    n: int
    min_ratings: int
    model: Model


class RunOptions(LoadOptions, SplitOptions, FitOptions, total=False):
    pass


class ScriptOptions(SplitOptions, FitOptions, RankingOptions, total=False):
    user: str
    item: str
    rating: str
    time: str | None
    split_column: str | None
    duplicates: Duplicates
    scale: Scale | None


def check_names(options: Mapping[str, object], declared: Any) -> None:
    """A mistyped keyword is an error, as it is for any function."""
    known = sorted(declared.__annotations__)
    for name in options:
        require(name in known, f"There is no option {name!r}. Choose from {', '.join(known)}.")


def part(options: Mapping[str, Any], settings: Any) -> dict[str, Any]:
    """The options that belong to one dataclass of settings."""
    return {it.name: options[it.name] for it in fields(settings) if it.name in options}
