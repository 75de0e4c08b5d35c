"""Groups of options that several commands share. The defaults shown are those of `settings`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, get_args

import click

from recsql.settings import (
    DEFAULT_DATABASE,
    Duplicates,
    Fit,
    Lambda,
    Model,
    Ranking,
    Reading,
    Side,
    SourceColumns,
    Split,
    SplitBy,
)

Command: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Any], Any]


def option(*names: str, about: str, shown: object = None, **more: Any) -> Decorator:
    """An option that is passed on only when given, so that its default is declared once."""
    text = about if shown is None else f"{about}  [default: {shown}]"
    unset = {} if more.get("required") or more.get("multiple") else {"default": None}
    return click.option(*names, help=text, **unset, **more)


def flag(*names: str, about: str) -> Decorator:
    return option(*names, about=about, is_flag=True)


def group(*decorators: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def choice(choices: object) -> click.Choice[str]:
    return click.Choice(get_args(choices))


def parse_lambda(text: str) -> Lambda:
    try:
        return "auto" if text.strip() == "auto" else float(text)
    except ValueError:
        raise ValueError(f"{text!r} is neither a number nor auto.") from None


def parse_lambdas(text: str) -> list[Lambda]:
    return [parse_lambda(part) for part in text.split(",")]


def database(default: str = DEFAULT_DATABASE) -> Decorator:
    return group(
        option(
            "--db",
            metavar="PATH",
            envvar="RECSQL_DB",
            about="The database (RECSQL_DB).",
            shown=default,
        ),
        option(
            "--schema",
            metavar="NAME",
            envvar="RECSQL_SCHEMA",
            about="The schema of recsql's tables in it (RECSQL_SCHEMA).",
        ),
        option("--threads", type=int, metavar="N", about="Threads to use.", shown="all cores"),
        option(
            "--memory-limit", metavar="SIZE", about="Such as 4GB. Beyond it, work spills to disk."
        ),
    )


output = group(
    option(
        "--format",
        type=click.Choice(["table", "csv", "json"]),
        about="How rows are printed.",
        shown="table",
    ),
    option(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        about="Write to a .csv, .json or .parquet file.",
    ),
    flag("--raw", about="In CSV, leave text that a spreadsheet would run as it is."),
)
side = click.argument("side", type=choice(Side))
scale = option(
    "--scale",
    type=(float, float),
    metavar="MIN MAX",
    about="The rating scale.",
    shown="the ratings' range",
)
duplicates = option(
    "--duplicates",
    type=choice(Duplicates),
    about="What counts of a pair rated twice.",
    shown=Reading.duplicates,
)
split_column = option("--split-column", metavar="COL", about="A column that says train or test.")
new_ratings = option("--ratings", metavar="FILE", about="Ratings of new users, who are not stored.")
model = option("--model", type=choice(Model), about="The model.", shown=Ranking.model)

load = group(
    click.argument("files", nargs=-1),
    *(
        option(
            f"--{role}", metavar="COL", about=f"The {role} column: a name, or a position from 1."
        )
        for role in ("user", "item", "rating", "time")
    ),
    flag("--wide", about="A matrix: a row per user and a column per item."),
    option(
        "--header/--no-header", about="Whether the first row names the columns.", shown="found out"
    ),
    option("--sheet", metavar="NAME", about="The sheet of a workbook.", shown="the first"),
    option("--ignore", metavar="COL", multiple=True, about="Leave out a column. Repeatable."),
    option(
        "--missing",
        metavar="TEXT",
        multiple=True,
        about='A cell that means "not rated". Repeatable.',
    ),
    option("--time-format", metavar="FORMAT", about='How times are written, such as "%d/%m/%Y".'),
    scale,
    duplicates,
    split_column,
    option("--test", metavar="FILE", about="Test ratings; FILES are then the training ratings."),
    option("--items", metavar="FILE", about="The items' titles and other columns."),
    option("--table", metavar="NAME", about="Read a table or view of the database."),
    flag("--append", about="Add to the ratings in the database."),
    flag("--replace", about="Replace the ratings in the database."),
)
source_columns = group(
    *(
        option(
            f"--{role}",
            metavar="COL",
            about=f"The {role} column.",
            shown=getattr(SourceColumns, role),
        )
        for role in ("user", "item", "rating", "time")
    ),
    scale,
    duplicates,
    split_column,
)
split = group(
    option(
        "--test-size",
        type=float,
        metavar="SHARE",
        about="The share held out.",
        shown=Split.test_size,
    ),
    option("--seed", type=int, about="The seed of the hash.", shown=Split.seed),
    option("--by", type=choice(SplitBy), about="What is held out.", shown=Split.by),
)
iteration = group(
    option(
        "--iterations",
        type=int,
        metavar="N",
        about="Iterations of the refinement.",
        shown=Fit.iterations,
    ),
    option("--recenter/--no-recenter", about="Recenter after each iteration.", shown="recenter"),
    option("--clip/--no-clip", about="Clip predictions to the scale.", shown="clip"),
)
fit = group(
    *(
        option(
            f"--lambda-{it}",
            type=parse_lambda,
            metavar="NUMBER",
            about=f"How hard {it} biases are shrunk.",
            shown=Fit.lambda_user,
        )
        for it in ("user", "item")
    ),
    iteration,
)
grid = group(
    *(
        option(
            f"--lambda-{it}",
            type=parse_lambdas,
            metavar="A,B,...",
            about=f"The {it} lambdas to try.",
            shown="five round the automatic one",
        )
        for it in ("user", "item")
    ),
    iteration,
)
evaluate = group(
    option("--folds", type=int, metavar="K", about="Cross-validate over K folds of all ratings."),
    flag("--segments", about="Part the test rows by known and unseen users and items."),
)
ranking = group(
    option("-n", type=int, metavar="N", about="Items per user.", shown=Ranking.n),
    option(
        "--min-ratings",
        type=int,
        metavar="N",
        about="Only items with at least N ratings.",
        shown=Ranking.min_ratings,
    ),
    model,
)
